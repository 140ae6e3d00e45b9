"""The routes but `/v1/rescore`, which is in `rescore.py`. Their docstrings are what /docs shows."""

from typing import Annotated, Any

from fastapi import APIRouter, Path
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.responses import PlainTextResponse, Response

from rescorer.evaluation.wer import WordErrors
from rescorer.records import Record
from rescorer.results import Result
from rescorer_service import metrics
from rescorer_service.api import examples
from rescorer_service.api.openapi import Specification
from rescorer_service.api.replies import ThisCall, json_reply
from rescorer_service.api.schemas import Failure, Health, Readiness, Turn, TurnReceipt
from rescorer_service.api.wer import Pairs, count_errors
from rescorer_service.work.conversations import Conversations
from rescorer_service.work.models import LiveModel
from rescorer_service.work.queues import Queues
from rescorer_service.work.rescoring import Rescoring


class _AnyText(PathConvertor):
    regex = "(?s:.*)"


# Starlette's own `{id:path}` stops at a newline, which an id in a record may hold.
register_url_convertor("path", _AnyText())


Conversation = Annotated[str, Path(openapi_examples={"A call": {"value": "call-17"}})]


def rescoring_routes(rescoring: Rescoring, queues: Queues, spec: Specification) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["rescoring"])
    many = spec.operation(spec.list_of(Result, Failure), list[Record], examples.BATCHES)

    @router.post("/rescore/batch", openapi_extra=spec.with_query(many, skip="id"))
    async def rescore_batch(call: ThisCall) -> Response:
        """Rerank a list of records, in order. A bad record fails alone, as `{id, error}`."""
        return json_reply(await rescoring.batch(call))

    @router.post("/wer", openapi_extra=spec.operation(WordErrors, Pairs, examples.PAIRS))
    async def word_error_rate(call: ThisCall) -> Response:
        """Count the word errors of hypotheses against their references."""
        with queues.choose(call.body, slow=True) as queue:
            return json_reply(await queue.run(count_errors, call.body))

    return router


def conversation_routes(
    rescoring: Rescoring, conversations: Conversations, spec: Specification
) -> APIRouter:
    router = APIRouter(prefix="/v1/conversations", tags=["conversations"])
    deletion = spec.operation()
    deletion["responses"]["503"] = spec.refusal("The conversation store is away")

    @router.post(
        "/{id:path}/turns", openapi_extra=spec.operation(TurnReceipt, Turn, examples.TURNS)
    )
    async def add_turn(id: Conversation, call: ThisCall) -> Response:
        """Tell a conversation what was really said: a correction, or the other party's words."""
        return json_reply(await rescoring.remember(call, id))

    @router.delete("/{id:path}", status_code=204, openapi_extra=deletion)
    async def delete_conversation(id: Conversation, call: ThisCall) -> Response:
        """Forget a conversation. One that is not known is already forgotten."""
        await conversations.forget(call.owner, id)
        return Response(status_code=204)

    return router


def status_routes(
    models: LiveModel, conversations: Conversations, spec: Specification
) -> APIRouter:
    router = APIRouter(tags=["status"])

    @router.get("/v1/model", openapi_extra=spec.operation(dict[str, Any]))
    async def model() -> Response:
        """Describe the model being served: its size, contexts and weights."""
        return json_reply(models.current.describe())

    @router.get("/healthz", openapi_extra=spec.operation(Health, guarded=False))
    async def health() -> Response:
        """Say that the process is alive."""
        return json_reply(Health("ok"))

    @router.get("/readyz", openapi_extra=spec.operation(Readiness, guarded=False))
    async def readiness() -> Response:
        """Say that the model is loaded and warm. The port does not open before it is."""
        return json_reply(Readiness("ready", "away" if conversations.away else "ok"))

    @router.get("/metrics", response_class=PlainTextResponse, openapi_extra=spec.operation())
    def prometheus_metrics() -> Response:
        """Report latency and what rescoring did, summed over the workers."""
        return Response(metrics.render(), media_type=CONTENT_TYPE_LATEST)

    return router
