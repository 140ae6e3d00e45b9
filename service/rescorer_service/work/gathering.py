"""Giving a slow model, in one call, all the records that arrived during its last one."""

import asyncio
from collections import deque
from typing import NamedTuple

from rescorer.engine import Rescorer
from rescorer.lm.state import State
from rescorer.records import Record
from rescorer.results import Result
from rescorer_service.work.queues import Queue, is_quick

_MOST_RECORDS = 256  # in a call


class _Waiting(NamedTuple):
    model: Rescorer
    record: Record
    state: State | None
    answer: "asyncio.Future[Result]"


class Gathering:
    """Makes one call at a time, on `queue`. A record that finds the model idle does not wait."""

    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._waiting: deque[_Waiting] = deque()
        self._working: asyncio.Task[None] | None = None

    async def rescore(self, model: Rescorer, record: Record, state: State | None) -> Result:
        answer: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiting(model, record, state, answer))
        if self._working is None or self._working.done():
            self._working = asyncio.create_task(self._work())
        return await answer

    async def _work(self) -> None:
        while self._waiting:
            await self._answer(self._take())
            await asyncio.sleep(0)  # so that the next turns of these conversations can join

    def _take(self) -> list[_Waiting]:
        """The oldest record, and others for its model. A long one goes alone, to bound memory."""
        taken = [first := self._waiting.popleft()]
        if is_quick(first.model, first.record):
            for _ in range(len(self._waiting)):
                one = self._waiting.popleft()
                fits = len(taken) < _MOST_RECORDS and one.model is first.model
                (taken if fits and is_quick(one.model, one.record) else self._waiting).append(one)
        return taken

    async def _answer(self, taken: list[_Waiting]) -> None:
        turns = [(one.record, one.state) for one in taken]
        try:
            outcomes = await self._queue.run(taken[0].model.rescore_batch, turns)
        except Exception as error:
            if len(taken) > 1:  # so that no request fails for another's sake
                for one in taken:
                    await self._answer([one])
            elif not taken[0].answer.cancelled():
                taken[0].answer.set_exception(error)
            return
        for one, outcome in zip(taken, outcomes, strict=True):
            if one.answer.cancelled():
                continue
            if isinstance(outcome, Result):
                one.answer.set_result(outcome)
            else:
                one.answer.set_exception(outcome)
