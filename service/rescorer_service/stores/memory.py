"""Conversations of a single worker, kept as objects."""

import time
from collections import OrderedDict, defaultdict

from rescorer.lm.state import State
from rescorer_service.stores.store import NOTHING, Key, Saved, Store, TooManyConversations

_Entries = OrderedDict[str, tuple[Saved, float]]  # with their expiry times, soonest first


class MemoryStore(Store):
    def __init__(self, ttl: float, most: int) -> None:
        super().__init__(ttl, most)
        self._by_owner: dict[str, _Entries] = defaultdict(OrderedDict)

    async def load(self, key: Key) -> Saved:
        return self._live(key)

    async def save(self, key: Key, state: State, version: object) -> bool:
        if self._live(key).version is not version:
            return False
        entries = self._by_owner[key.owner]
        if version is None:
            _drop_expired(entries)
            if len(entries) >= self.most:
                raise TooManyConversations
        entries[key.conversation] = Saved(state, object()), time.monotonic() + self.ttl
        entries.move_to_end(key.conversation)
        return True

    async def delete(self, key: Key) -> None:
        self._by_owner[key.owner].pop(key.conversation, None)

    async def sweep(self) -> None:
        for entries in self._by_owner.values():
            _drop_expired(entries)

    async def close(self) -> None:
        self._by_owner.clear()

    def _live(self, key: Key) -> Saved:
        saved, expires = self._by_owner[key.owner].get(key.conversation, (NOTHING, 0))
        return saved if expires > time.monotonic() else NOTHING


def _drop_expired(entries: _Entries) -> None:
    while entries and next(iter(entries.values()))[1] <= time.monotonic():
        entries.popitem(last=False)
