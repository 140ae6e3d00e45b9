"""The contract of a profile store: named items, numbered in the order in which they were written.

A worker that knows a profile up to some number reads only what came after it.
"""

import secrets
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Sequence
from typing import NamedTuple

from rescorer.errors import LimitError
from rescorer.profiles import limits
from rescorer_service.stores.store import StoreAway

FORMAT = 1  # of the tables, the keys and the items together
PAGE_ITEMS, PAGE_BYTES = 1000, 4 << 20  # a read stops once it has this much


class Key(NamedTuple):
    owner: str
    profile: str


class Version(NamedTuple):
    epoch: str  # new when the profile is created or loses an item: read it again from the start
    number: int  # of the last item written


class Item(NamedTuple):
    name: str
    brief: bytes  # what a worker needs in order to rescore
    full: bytes = b""  # what only fitting and export need


class Page(NamedTuple):
    version: Version
    items: list[tuple[int, Item]]  # each with its number; none once the last has been read


class StoreFull(StoreAway):
    """There is no room, so nothing was written."""


class ProfileStore(ABC):
    """A write is whole or absent, and on disk when it returns. Any call may raise `StoreAway`."""

    def __init__(self, most: int) -> None:
        self.most = most  # profiles for each owner
        self.warnings: list[str] = []  # reasons why a write may not last

    @abstractmethod
    async def version(self, key: Key) -> Version | None:
        """None if there is no such profile. Asked on every request that names one."""

    @abstractmethod
    async def read(self, key: Key, after: int, full: bool) -> Page | None:
        """The next items in order. `full` is empty in each, unless asked for."""

    @abstractmethod
    async def write(self, key: Key, items: Sequence[Item], epoch: str | None = None) -> None:
        """Add the items, which have distinct names, or replace those of the same names.

        With `epoch`, nothing is written unless it is still the profile's, and no limit applies.
        """

    @abstractmethod
    async def remove(self, key: Key, name: str | None) -> None:
        """Erase an item or, with None, the profile. Either counts in `removals`."""

    @abstractmethod
    async def removals(self, owner: str) -> int:
        """A number that changes whenever something of this owner's is erased."""

    @abstractmethod
    async def claim(self, key: Key, holder: str, seconds: float) -> bool:
        """Take or renew the sole right to fit a profile. 0 seconds gives it up."""

    @abstractmethod
    async def tidy(self) -> bool:
        """Called at the start and every few seconds. Says whether profiles are kept here."""

    @abstractmethod
    async def close(self) -> None: ...

    async def pages(self, key: Key, after: int, full: bool) -> AsyncIterator[Page]:
        """Reads up to the last item, or until the profile is gone."""
        while page := await self.read(key, after, full):
            yield page
            if not page.items or (after := page.items[-1][0]) >= page.version.number:
                return

    def check_count(self, profiles: int) -> None:
        if profiles > self.most:
            raise LimitError(f"a new profile is over the limit of {self.most:,} profiles")


def check_growth(items: int, size: int, items_before: int, size_before: int) -> None:
    """A profile that is past a limit may still shrink."""
    limits.PROFILE_ITEMS.check(items * (items > items_before))
    limits.PROFILE_BYTES.check(size * (size > size_before))


def check_format(found: int) -> None:
    if found > FORMAT:
        raise StoreAway(f"it has format {found}, and this release reads {FORMAT}; upgrade Rescorer")


def new_epoch() -> str:
    return secrets.token_hex(8)
