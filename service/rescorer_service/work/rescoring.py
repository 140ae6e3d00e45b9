"""Serving records and turns: choosing a queue, carrying the conversation, counting the result."""

from collections import defaultdict
from functools import partial

import msgspec

from rescorer.engine import Rescorer
from rescorer.errors import InputError
from rescorer.lm.state import State
from rescorer.records import Name, Record
from rescorer.results import Result
from rescorer_service import metrics
from rescorer_service.api import parsing
from rescorer_service.api.schemas import Failure, Turn, TurnReceipt
from rescorer_service.errors import readable
from rescorer_service.http.call import Call
from rescorer_service.settings import Settings
from rescorer_service.work.conversations import Conversations
from rescorer_service.work.models import LiveModel
from rescorer_service.work.queues import Queue, Queues

Outcome = Result | Failure


class Rescoring:
    """Each request uses one model from start to end, even if another goes live meanwhile."""

    def __init__(
        self, settings: Settings, models: LiveModel, conversations: Conversations, queues: Queues
    ) -> None:
        self._models = models
        self._conversations = conversations
        self._queues = queues
        self._parser = parsing.Parser(settings)

    async def one(self, call: Call) -> bytes:
        model, quick_bytes = self._models.current
        with self._queues.choose(call.body, slow=False) as queue:
            record = await queue.run(self._parser.one, await parsing.read_form(call), call.query)
        extras = record.lattice or record.audio or record.mbr or record.explain
        slow = bool(extras) or len(call.body) > quick_bytes
        with self._queues.choose(call.body, slow) as queue:
            if record.conversation is None:
                result = await queue.run(model.rescore, record)
            else:
                step = partial(queue.run, _rescore_turn, model, record)
                result, warnings = await self._conversations.advance(
                    call.owner, record.conversation, step
                )
                result.warnings = result.warnings + warnings
            metrics.count_result(result)
            return await queue.run(result.to_json)

    async def batch(self, call: Call) -> bytes:
        model = self._models.current.model
        with self._queues.choose(call.body, slow=True) as queue:
            items = await queue.run(self._parser.batch, call.body, call.query)
            done: dict[int, Outcome] = {
                at: item for at, item in enumerate(items) if isinstance(item, Failure)
            }
            for name, records in _by_conversation(items).items():
                turns = await self._rescore_in_order(
                    queue, model, call.owner, name, list(records.values())
                )
                done.update(zip(records, turns, strict=True))
            for outcome in done.values():
                if isinstance(outcome, Result):
                    metrics.count_result(outcome)
                else:
                    metrics.FAILED_RECORDS.inc()
            return await queue.run(msgspec.json.encode, [done[at] for at in range(len(items))])

    async def remember(self, call: Call, conversation: str) -> TurnReceipt:
        model, quick_bytes = self._models.current
        with self._queues.choose(call.body, slow=len(call.body) > quick_bytes) as queue:
            turn = await queue.run(parsing.read_as, Turn, call.body)
            step = partial(queue.run, _remember, model, turn)
            _, warnings = await self._conversations.advance(call.owner, conversation, step)
        return TurnReceipt(turn.id, not warnings, warnings)

    async def _rescore_in_order(
        self, queue: Queue, model: Rescorer, owner: str, name: Name | None, records: list[Record]
    ) -> list[Outcome]:
        """The records of a batch that are in one conversation, or in none."""
        step = partial(queue.run, _rescore_each, model, records)
        if name is None:
            return (await step(None))[0]
        outcomes, warnings = await self._conversations.advance(owner, name, step)
        for outcome in outcomes:
            if isinstance(outcome, Result):
                outcome.warnings = outcome.warnings + warnings
        return outcomes


def _rescore_turn(model: Rescorer, record: Record, state: State | None) -> tuple[Result, State]:
    result = model.rescore(record, state)
    return result, result.state


def _rescore_each(
    model: Rescorer, records: list[Record], state: State | None
) -> tuple[list[Outcome], State | None]:
    outcomes: list[Outcome] = []
    for record in records:
        try:
            result = model.rescore(record, state)
        except InputError as error:
            outcomes.append(Failure(record.id, readable(str(error))))
        else:
            state = None if record.conversation is None else result.state
            result.followed_by(None)  # frees the scores, which a large batch has no room for
            outcomes.append(result)
    return outcomes, state


def _remember(model: Rescorer, turn: Turn, state: State | None) -> tuple[None, State]:
    return None, model.remember(state, turn.id, turn.speaker, turn.text)


def _by_conversation(items: list[Record | Failure]) -> dict[str | None, dict[int, Record]]:
    """The records of each conversation, by their places in the batch."""
    groups: dict[str | None, dict[int, Record]] = defaultdict(dict)
    for place, item in enumerate(items):
        if isinstance(item, Record):
            groups[None if item.conversation is None else str(item.conversation)][place] = item
    return groups
