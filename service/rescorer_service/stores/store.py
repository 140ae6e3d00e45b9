"""The contract of a conversation store."""

import hashlib
import secrets
from abc import ABC, abstractmethod
from typing import NamedTuple

from rescorer.errors import InputError
from rescorer.lm.state import State
from rescorer.records import Name


class Key(NamedTuple):
    owner: str
    conversation: str


class Saved(NamedTuple):
    state: State | None
    version: object  # changes with every save; None if nothing is saved


NOTHING = Saved(None, None)


class StoreAway(Exception):
    """The store cannot be reached, or cannot write, for now."""


class TooManyConversations(Exception):
    """The owner has as many live conversations as are allowed."""


class Store(ABC):
    """Keeps each state for `ttl` seconds after its last save, and at most `most` for an owner."""

    def __init__(self, ttl: float, most: int) -> None:
        self.ttl = ttl
        self.most = most

    @abstractmethod
    async def load(self, key: Key) -> Saved: ...

    @abstractmethod
    async def save(self, key: Key, state: State, version: object) -> bool:
        """Save, only if `version` is still the one saved. May raise TooManyConversations."""

    @abstractmethod
    async def delete(self, key: Key) -> None: ...

    @abstractmethod
    async def sweep(self) -> None:
        """Drop what has expired, and try a write. Called every few seconds."""

    @abstractmethod
    async def close(self) -> None: ...


def hashed(name: Name) -> str:
    """How an id is stored: it may be long, or may be a telephone number."""
    return hashlib.blake2b(str(name).encode(errors="replace"), digest_size=16).hexdigest()


def new_version() -> bytes:
    return secrets.token_bytes(8)


def decode_state(saved: bytes) -> State | None:
    """A state that this release cannot read starts its conversation afresh."""
    try:
        return State.from_bytes(saved)
    except InputError:
        return None
