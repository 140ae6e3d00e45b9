"""Fitting profiles one at a time, in a process of low priority that ends when it has no work."""

import asyncio
import logging
import os
import pickle
import secrets
import signal
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from functools import lru_cache

from rescorer.engine import Rescorer
from rescorer.jobs import process_pool
from rescorer.profiles.fit import Fit, basis_of
from rescorer.records import parse_record
from rescorer_service.profiles.items import Copy, feedback_lines, fit_item
from rescorer_service.profiles.store import Item, Key, ProfileStore, Version
from rescorer_service.stores.store import StoreAway

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
_QUIET_SECONDS, _LONGEST_WAIT = 0.5, 60  # a fit waits for a burst of feedback to end
_CLAIM_SECONDS = 10  # how long a killed worker keeps others from fitting its profile
_RETRY_SECONDS = 3
_IDLE_SECONDS = 20
_NICENESS = 10


class Fitter:
    """It fits what this worker has seen to be due, so a restart or a new model loses no work."""

    def __init__(self, store: ProfileStore, current: Callable[[Key], Awaitable[Copy | None]]):
        self._store, self._current = store, current
        self._holder = secrets.token_hex(8)
        # The version that was seen, when to begin, and the latest time to which that may move.
        self._wanted: dict[Key, tuple[Version | None, float, float]] = {}
        self._pool: ProcessPoolExecutor | None = None
        self._process = 0

    def want(self, key: Key, version: Version | None, wait: float = _QUIET_SECONDS) -> None:
        now = time.monotonic()
        seen, begin, latest = self._wanted.pop(key, (None, now + wait, now + _LONGEST_WAIT))
        begin = begin if version == seen else min(max(begin, now + wait), latest)
        self._wanted[key] = version, begin, latest

    async def run(self) -> None:
        """Until cancelled. The profile that was used last goes first."""
        worked = time.monotonic()
        while True:
            now, wanted = time.monotonic(), reversed(self._wanted.items())
            if (key := next((key for key, (_, begin, _) in wanted if begin <= now), None)) is None:
                if now > worked + _IDLE_SECONDS:
                    self.stop()
                await asyncio.sleep(_POLL_SECONDS)
                continue
            try:
                is_done = await self._fit(key)
            except StoreAway:
                is_done = False
            except BrokenExecutor:
                log.error("the process that fits profiles died; another will take its place")
                self._process, is_done = 0, False
            except Exception as error:  # one profile must not stop the fitting of the others
                log.error("a profile could not be fitted", exc_info=error)
                is_done = True
            self._wanted.pop(key, None)
            if not is_done:
                self.want(key, None, _RETRY_SECONDS)
            worked = time.monotonic()

    def stop(self) -> None:
        """Without waiting for a fit, which may take a minute."""
        if self._process:
            with suppress(ProcessLookupError):
                os.kill(self._process, signal.SIGTERM)
        if self._pool:
            self._pool.shutdown(wait=False, cancel_futures=True)
        self._pool, self._process = None, 0

    async def _fit(self, key: Key) -> bool:
        """Whether nothing more is due for the profile."""
        if not ((copy := await self._current(key)) and copy.pending):
            return True
        if not await self._store.claim(key, self._holder, _CLAIM_SECONDS):
            return False
        try:
            pages = self._store.pages(key, 0, full=True)
            read = [(page.version, feedback_lines(page)) async for page in pages]
            if read and read[0][0].epoch == read[-1][0].epoch:
                (epoch, through), lines = read[-1][0], [lines for _, lines in read]
                if item := await self._in_process(key, copy.profile.shared, lines, through):
                    await self._store.write(key, [item], epoch)
        finally:
            with suppress(StoreAway):
                await self._store.claim(key, self._holder, 0)
        return not ((copy := await self._current(key)) and copy.pending)

    async def _in_process(
        self, key: Key, shared: Rescorer, lines: list[bytes], through: int
    ) -> Item | None:
        """None if the profile was erased meanwhile, or another worker has taken it over."""
        loop = asyncio.get_running_loop()
        if self._pool is None or not self._process:
            self.stop()
            self._pool = process_pool(1)
            self._process = await asyncio.wrap_future(
                await asyncio.to_thread(self._pool.submit, _step_back)
            )
        model = await asyncio.to_thread(pickle.dumps, shared)
        fitting = loop.run_in_executor(self._pool, _fitted, model, lines, through)
        try:
            while not (await asyncio.wait([fitting], timeout=_CLAIM_SECONDS / 4))[0]:
                with suppress(StoreAway):
                    if not await self._store.claim(key, self._holder, _CLAIM_SECONDS):
                        self.stop()
                        return None
            return fitting.result()
        except BrokenExecutor:
            raise
        except Exception as error:  # an empty fit keeps it from being tried again at once
            log.error("a profile could not be fitted, and serves unfitted", exc_info=error)
            return fit_item(Fit(basis_of(shared)), through)
        finally:
            fitting.cancel()


def _step_back() -> int:
    os.nice(_NICENESS)
    os.environ["TQDM_DISABLE"] = "1"
    return os.getpid()


def _fitted(model: bytes, lines: list[bytes], through: int) -> Item:
    from threadpoolctl import threadpool_limits

    from rescorer.profiles.fitting import fit_feedback

    feedback = [parse_record(line) for some in lines for line in some.splitlines()]
    with threadpool_limits(1):
        return fit_item(fit_feedback(_loaded(model), feedback), through)


@lru_cache(1)
def _loaded(model: bytes) -> Rescorer:
    return pickle.loads(model)
