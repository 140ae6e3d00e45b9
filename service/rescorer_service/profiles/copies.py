"""A worker's copies of the profiles in use. Every request checks its copy against the store."""

import asyncio
import logging
from collections import OrderedDict
from contextlib import suppress
from weakref import WeakValueDictionary

from rescorer.engine import Rescorer
from rescorer.profiles import Profile
from rescorer.profiles.warm_up import warm_up
from rescorer.records import Record
from rescorer_service.profiles.fitter import Fitter
from rescorer_service.profiles.items import Copy, profile_key
from rescorer_service.profiles.store import Key, Page, ProfileStore
from rescorer_service.stores.store import StoreAway
from rescorer_service.work.models import LiveModel

log = logging.getLogger(__name__)

_MOST_BYTES = 300 << 20  # past this, the copies that were used longest ago are dropped
_TIDY_SECONDS = 2
_UNKNOWN = "the profile is not known, so it was not used"
_AWAY = "the profile store is away, so the profile was not used"
_STALE = "the profile store is away, so the profile may lack its latest changes"


class Profiles:
    def __init__(self, store: ProfileStore, models: LiveModel) -> None:
        self.store = store
        self._models = models
        self._fitter = Fitter(store, self.current)
        self._copies: OrderedDict[Key, Copy] = OrderedDict()
        self._size = 0
        self._locks: WeakValueDictionary[Key, asyncio.Lock] = WeakValueDictionary()
        self._removals: dict[str, int] = {}

    @property
    def shared(self) -> Rescorer:
        return self._models.current

    async def model_for(self, owner: str, record: Record, shared: Rescorer) -> Rescorer:
        """`shared` with the record's profile. If that cannot be had, the record gets a warning."""
        name, record.profile = record.profile, None  # or the engine would warn that it is unused
        if name is None or name == "":
            return shared
        key = profile_key(owner, name)
        try:
            if copy := await self.current(key, shared):
                return copy.profile.model
            warning = _UNKNOWN
        except StoreAway:
            copy = self._copies.get(key)
            shared, warning = (copy.profile.model, _STALE) if copy else (shared, _AWAY)
        record.warnings = [*record.warnings, warning]
        return shared

    async def current(self, key: Key, shared: Rescorer | None = None) -> Copy | None:
        """The profile with all that has been acknowledged, or None if there is none."""
        shared, version = shared or self.shared, await self.store.version(key)
        if version is None:
            self.forget(key)
            return None
        copy = self._copies.get(key)
        if copy and copy.version == version and copy.profile.shared is shared:
            self._copies.move_to_end(key)
        else:
            async with self._locks.setdefault(key, asyncio.Lock()):
                copy = await self._caught_up(key, shared)
        if copy and copy.pending:
            self._fitter.want(key, copy.version)
        return copy

    def forget(self, key: Key) -> None:
        if copy := self._copies.pop(key, None):
            self._size -= copy.size

    async def keep_tidy(self) -> None:
        """Until cancelled: fit what is due, and drop the copies of what others have erased."""
        fitting, has_warned = asyncio.create_task(self._fitter.run()), False
        try:
            while True:
                with suppress(StoreAway):
                    if await self.store.tidy() and not has_warned:
                        has_warned = True
                        for warning in self.store.warnings:
                            log.warning("%s", warning)
                with suppress(StoreAway):
                    await self._drop_erased()
                await asyncio.sleep(_TIDY_SECONDS)
        finally:
            fitting.cancel()
            self._fitter.stop()

    async def _caught_up(self, key: Key, shared: Rescorer) -> Copy | None:
        copy = self._copies.get(key)
        if copy is None or copy.profile.shared is not shared:
            copy = Copy(Profile(shared))
        while pages := [one async for one in self.store.pages(key, copy.version.number, False)]:
            if _continue(copy, pages):
                if pages[-1].version != copy.version:
                    copy = await asyncio.to_thread(_updated, copy, pages)
                    self._keep(key, copy)
                return copy
            copy = Copy(Profile(shared))
        self.forget(key)
        return None

    def _keep(self, key: Key, copy: Copy) -> None:
        self.forget(key)
        self._copies[key] = copy
        self._size += copy.size
        while self._size > _MOST_BYTES and len(self._copies) > 1:
            self.forget(next(iter(self._copies)))

    async def _drop_erased(self) -> None:
        for owner in {key.owner for key in self._copies}:
            removals = await self.store.removals(owner)
            if removals == self._removals.get(owner):
                continue
            for key, copy in [pair for pair in self._copies.items() if pair[0].owner == owner]:
                version = await self.store.version(key)
                if version is None or version.epoch != copy.version.epoch:
                    self.forget(key)
                await asyncio.sleep(0)
            if not self._locks:  # else a copy that is being made may be of what was erased
                self._removals[owner] = removals


def _continue(copy: Copy, pages: list[Page]) -> bool:
    """Whether the pages follow on from the copy, with nothing erased or lost in between."""
    epoch = copy.version.epoch or pages[0].version.epoch
    return all(one.epoch == epoch and one.number >= copy.version.number for one, _ in pages)


def _updated(copy: Copy, pages: list[Page]) -> Copy:
    updated = copy.updated(pages)
    warm_up(updated.profile)
    _ = updated.pending, updated.size, updated.profile.model  # worked out here, off the event loop
    return updated
