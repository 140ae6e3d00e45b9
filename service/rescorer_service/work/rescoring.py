"""Serving records and turns: choosing a queue, carrying the conversation, counting the result."""

from functools import partial

import msgspec

from rescorer.engine import Rescorer
from rescorer.engine.reading import NOTHING_TO_RESCORE
from rescorer.errors import InputError
from rescorer.lm.state import State
from rescorer.records import Record
from rescorer.results import Result
from rescorer_service import metrics
from rescorer_service.api import parsing
from rescorer_service.api.schemas import Turn, TurnReceipt
from rescorer_service.http.call import Call
from rescorer_service.profiles.copies import Profiles
from rescorer_service.settings import Settings
from rescorer_service.work.batches import Batch
from rescorer_service.work.conversations import Conversations
from rescorer_service.work.gathering import Gathering
from rescorer_service.work.models import LiveModel
from rescorer_service.work.queues import Queue, Queues, is_quick
from rescorer_service.work.turns import remember

_QUICK_TURN_BYTES = 2_000


class Rescoring:
    """Each request uses one model from start to end, even if another goes live meanwhile."""

    def __init__(
        self,
        settings: Settings,
        models: LiveModel,
        conversations: Conversations,
        profiles: Profiles,
        queues: Queues,
    ) -> None:
        self._models = models
        self._conversations = conversations
        self._profiles = profiles
        self._queues = queues
        self._on_loop, self._in_thread = Gathering(queues.short), Gathering(queues.gathered)
        self._parser = parsing.Parser(settings)

    async def one(self, call: Call) -> bytes:
        with self._queues.choose(call.body, slow=False) as queue:
            record = await queue.run(self._parser.one, await parsing.read_form(call), call.query)
        if not record.decoded:
            raise InputError(
                f"{NOTHING_TO_RESCORE}; for a recognizer's own output, add ?format=auto"
            )
        model = await self._profiles.model_for(call.owner, record, self._models.current)
        with self._queues.choose(call.body, slow=not is_quick(model, record)) as queue:
            step = partial(self._rescore, queue, model, record)
            if record.conversation is None:
                result, _ = await step(None)
            else:
                result, warnings = await self._conversations.advance(
                    call.owner, record.conversation, step
                )
                result.warnings = result.warnings + warnings
            metrics.count_result(result)
            return await queue.run(result.to_json)

    async def batch(self, call: Call) -> bytes:
        model = self._models.current
        with self._queues.choose(call.body, slow=True) as queue:
            items = await queue.run(self._parser.batch, call.body, call.query)
            batch = Batch(queue, self._conversations, call.owner)
            for item in items:
                if isinstance(item, Record):
                    batch.add(await self._profiles.model_for(call.owner, item, model), item)
                else:
                    batch.outcomes.append(item)
            await batch.rescore(gather=model.slow)
            for outcome in batch.outcomes:
                if isinstance(outcome, Result):
                    metrics.count_result(outcome)
                else:
                    metrics.FAILED_RECORDS.inc()
            return await queue.run(msgspec.json.encode, batch.outcomes)

    async def remember(self, call: Call, conversation: str) -> TurnReceipt:
        model = self._models.current
        with self._queues.choose(call.body, slow=len(call.body) > _QUICK_TURN_BYTES) as queue:
            turn = await queue.run(parsing.read_as, Turn, call.body)
            if not conversation.strip():
                return TurnReceipt(turn.id, False, ["an empty id names no conversation"])
            step = partial(queue.run, remember, model, turn)
            unusable, unkept = await self._conversations.advance(call.owner, conversation, step)
        return TurnReceipt(turn.id, not (unusable or unkept), unusable + unkept)

    async def _rescore(
        self, queue: Queue, model: Rescorer, record: Record, state: State | None
    ) -> tuple[Result, State | None]:
        """The result, and the state to keep if there is one."""
        if queue is not self._queues.short:
            result = await queue.run(model.rescore, record, state)
        elif model.slow:
            with self._queues.gathered:
                result = await self._in_thread.rescore(model, record, state)
        else:
            result = await self._on_loop.rescore(model, record, state)
        if record.conversation is None or record.partial:
            return result, None
        return result, await queue.run(getattr, result, "state")
