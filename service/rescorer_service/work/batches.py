"""The records of one request to `/v1/rescore/batch`."""

import asyncio
from collections import defaultdict
from functools import partial
from typing import NamedTuple

from rescorer.engine import Rescorer
from rescorer.errors import InputError
from rescorer.lm.state import State
from rescorer.records import Name, Record
from rescorer.results import Result
from rescorer_service.api.schemas import Failure
from rescorer_service.errors import readable
from rescorer_service.work.conversations import Conversations, Step
from rescorer_service.work.gathering import Gathering
from rescorer_service.work.queues import Queue, is_quick


class _Item(NamedTuple):
    place: int
    model: Rescorer
    record: Record


class Batch:
    """`add` each record, then `rescore`. `outcomes` is in their order."""

    def __init__(self, queue: Queue, conversations: Conversations, owner: str) -> None:
        self.outcomes: list[Result | Failure | None] = []
        self._queue = queue
        self._conversations = conversations
        self._owner = owner
        self._turns: dict[Name, list[_Item]] = defaultdict(list)  # by conversation
        self._alone: list[_Item] = []

    def add(self, model: Rescorer, record: Record) -> None:
        name = record.conversation
        items = self._alone if name is None else self._turns[name]
        items.append(_Item(len(self.outcomes), model, record))
        self.outcomes.append(None)

    async def rescore(self, gather: bool) -> None:
        """With `gather`, all conversations advance side by side, and share calls to the model."""
        if not gather:
            await self._queue.run(self._in_thread, self._alone, None)
            for name, items in self._turns.items():
                await self._advance(name, partial(self._queue.run, self._in_thread, items))
            return
        step = partial(self._gathered, Gathering(self._queue))
        ended = await asyncio.gather(
            *(step([item], None) for item in self._alone),
            *(self._advance(name, partial(step, items)) for name, items in self._turns.items()),
            return_exceptions=True,  # so that no work outlives the request
        )
        if failure := next((one for one in ended if isinstance(one, BaseException)), None):
            raise failure

    async def _advance(self, name: Name, step: Step[None]) -> None:
        _, warnings = await self._conversations.advance(self._owner, name, step)
        for item in self._turns[name]:
            if isinstance(outcome := self.outcomes[item.place], Result):
                outcome.warnings = outcome.warnings + warnings

    def _in_thread(self, items: list[_Item], state: State | None) -> tuple[None, State | None]:
        newer = None
        for item in items:
            try:
                newer = self._keep(item, item.model.rescore(item.record, newer or state)) or newer
            except InputError as error:
                self._fail(item, error)
        return None, newer

    async def _gathered(
        self, gathering: Gathering, items: list[_Item], state: State | None
    ) -> tuple[None, State | None]:
        newer = None
        for item in items:
            try:
                alone = not is_quick(item.model, item.record)
                result = await gathering.rescore(item.model, item.record, newer or state, alone)
                newer = self._keep(item, result) or newer
            except InputError as error:
                self._fail(item, error)
        return None, newer

    def _keep(self, item: _Item, result: Result) -> State | None:
        """Returns the conversation's next state, if the record moves it on."""
        state = None if item.record.conversation is None or item.record.partial else result.state
        self.outcomes[item.place] = result.followed_by(None)  # a batch has no room for them all
        return state

    def _fail(self, item: _Item, error: InputError) -> None:
        self.outcomes[item.place] = Failure(item.record.id, readable(str(error)))
