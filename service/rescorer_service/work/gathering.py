"""Giving the model, in one call, all the records that are waiting for it.

A slow column then scores them as a batch. Any model gains a little, because each stage's code
stays in the processor's cache from one record to the next.
"""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from rescorer.engine import Rescorer
from rescorer.lm.state import State
from rescorer.records import Record
from rescorer.results import Result
from rescorer_service.work.queues import Queue

_MOST_RECORDS = 256  # in a call
# Of the event loop, before a call: answers go out, and requests that have come meanwhile join it.
_TURNS_TO_JOIN = 3


class _Waiting(NamedTuple):
    model: Rescorer
    turn: tuple[Record, State | None]
    answer: "asyncio.Future[Result]"


class Gathering:
    """Makes one call at a time, on `queue`. No record waits for others to arrive."""

    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._calls: dict[object, list[_Waiting]] = {}  # oldest first
        self._working: asyncio.Task[None] | None = None

    def rescore(
        self, model: Rescorer, record: Record, state: State | None, alone: bool = False
    ) -> "asyncio.Future[Result]":
        """A record that may need much memory should go `alone`."""
        loop = asyncio.get_running_loop()
        waiting = _Waiting(model, (record, state), loop.create_future())
        self._calls.setdefault(object() if alone else model, []).append(waiting)
        if self._working is None:
            self._working = loop.create_task(self._work())
        return waiting.answer

    async def _work(self) -> None:
        while self._calls:
            for _ in range(_TURNS_TO_JOIN):
                await asyncio.sleep(0)
            waiting = self._calls.pop(next(iter(self._calls)))
            for start in range(0, len(waiting), _MOST_RECORDS):
                await self._answer(waiting[start : start + _MOST_RECORDS])
        self._working = None

    async def _answer(self, taken: list[_Waiting]) -> None:
        outcomes: Sequence[Result | Exception]
        try:
            turns = [one.turn for one in taken]
            outcomes = await self._queue.run(taken[0].model.rescore_batch, turns)
        except Exception as error:
            if len(taken) > 1:  # so that no request fails for another's sake
                for one in taken:
                    await self._answer([one])
                return
            outcomes = [error]
        for (_, _, answer), outcome in zip(taken, outcomes, strict=True):
            if answer.cancelled():
                continue
            if isinstance(outcome, Result):
                answer.set_result(outcome)
            else:
                answer.set_exception(outcome)
