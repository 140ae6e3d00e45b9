"""Moving a conversation on by a turn, without losing a turn that arrives beside it."""

import asyncio
import logging
import math
import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar
from weakref import WeakValueDictionary

from starlette.exceptions import HTTPException

from rescorer.lm.state import State
from rescorer.records import Name
from rescorer_service import metrics
from rescorer_service.errors import overloaded
from rescorer_service.stores.store import Key, Store, StoreAway, TooManyConversations, hashed

log = logging.getLogger(__name__)

Output = TypeVar("Output")
Step = Callable[[State | None], Awaitable[tuple[Output, State | None]]]

_UNREAD = "the conversation store is away: earlier turns were not used, and this one was not kept"
_UNSAVED = "the conversation store is away: this turn was not kept"
_FULL = (
    "this turn was not kept: a new conversation is over the limit of {:,} live conversations; "
    "delete those that have ended"
)
_ATTEMPTS = 40
_SWEEP_SECONDS = 2
_FULL_LOG_SECONDS = 60


class Conversations:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.away = False
        self._failed_at = self._logged_full_at = -math.inf
        self._locks: WeakValueDictionary[Key, asyncio.Lock] = WeakValueDictionary()

    async def advance(self, owner: str, name: Name, step: Step[Output]) -> tuple[Output, list[str]]:
        """Run `step` on the state, keep the state it returns, and give its output with warnings.

        Within a worker, turns queue. If another worker saves first, `step` runs again. A step
        that returns no state writes nothing.
        """
        key = Key(owner, hashed(name))
        async with self._locks.setdefault(key, asyncio.Lock()):
            for attempt in range(_ATTEMPTS):
                try:
                    saved = await self.store.load(key)
                except StoreAway as error:
                    self._lose_turn(error)
                    return (await step(None))[0], [_UNREAD]
                output, state = await step(saved.state)
                try:
                    if state is None or await self.store.save(key, state, saved.version):
                        return output, []
                except StoreAway as error:
                    self._lose_turn(error)
                    return output, [_UNSAVED]
                except TooManyConversations:
                    self._report_full()
                    return output, [_FULL.format(self.store.most)]
                await asyncio.sleep(random.uniform(0, 0.001 * attempt))
        raise overloaded("too many turns of this conversation arrived at once")

    async def forget(self, owner: str, name: Name) -> None:
        key = Key(owner, hashed(name))
        try:
            async with self._locks.setdefault(key, asyncio.Lock()):
                await self.store.delete(key)
        except StoreAway as error:
            self._lose_turn(error)
            message = "the conversation store is away, so nothing was deleted"
            raise HTTPException(503, message, {"Retry-After": "2"}) from None

    async def keep_tidy(self) -> None:
        """Sweep the store until cancelled, and log when it goes away or comes back."""
        while True:
            try:
                await self.store.sweep()
            except StoreAway as error:
                self._report_away(error)
            else:
                if self.away and time.monotonic() - self._failed_at > _SWEEP_SECONDS:
                    log.info("the conversation store is back")
                    self.away = False
            await asyncio.sleep(_SWEEP_SECONDS)

    def _lose_turn(self, error: StoreAway) -> None:
        metrics.FORGOTTEN.inc()
        self._report_away(error)

    def _report_away(self, error: StoreAway) -> None:
        if not self.away:
            log.warning("the conversation store is away (%s); serving without it", error)
        self.away, self._failed_at = True, time.monotonic()

    def _report_full(self) -> None:
        metrics.FORGOTTEN.inc()
        if time.monotonic() - self._logged_full_at > _FULL_LOG_SECONDS:
            self._logged_full_at = time.monotonic()
            log.warning("a key is at --max-conversations; its new ones are served without memory")
