"""The routes. Their docstrings are what /docs shows."""

from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Depends, Path, Request
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.responses import PlainTextResponse, Response

from rescorer.evaluation.wer import WordErrors
from rescorer.records import Record
from rescorer.results import Result
from rescorer_service import examples, metrics
from rescorer_service.call import Call
from rescorer_service.conversations import Conversations
from rescorer_service.lanes import Lanes
from rescorer_service.models import LiveModel
from rescorer_service.openapi import Specification
from rescorer_service.rescoring import Rescoring
from rescorer_service.schemas import Failure, Health, Readiness, Turn, TurnReceipt
from rescorer_service.wer import Pairs, count_errors


async def _call(request: Request) -> Call:
    return request.scope["call"]


ThisCall = Annotated[Call, Depends(_call)]
Conversation = Annotated[str, Path(openapi_examples={"A call": {"value": "call-17"}})]


def _json(body: bytes) -> Response:
    return Response(body, media_type="application/json")


def _encoded(value: object) -> Response:
    return _json(msgspec.json.encode(value))


def rescoring_routes(rescoring: Rescoring, lanes: Lanes, spec: Specification) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["rescoring"])
    one = spec.with_multipart(spec.with_query(spec.operation(Result, Record, examples.RECORDS)))
    many = spec.operation(spec.list_of(Result, Failure), list[Record], examples.BATCHES)

    @router.post("/rescore", openapi_extra=one)
    async def rescore(call: ThisCall) -> Response:
        """Rerank one N-best list or lattice.

        The body is a record. With `format`, it is that decoder's own output, and the other query
        parameters set the record's fields. As multipart, `record` is either of those, `audio` is
        an audio file, and `context` is a record whose fields are laid over the first.
        """
        return _json(await rescoring.one(call))

    @router.post("/rescore/batch", openapi_extra=spec.with_query(many, skip="id"))
    async def rescore_batch(call: ThisCall) -> Response:
        """Rerank a list of records, in order. A bad record fails alone, as `{id, error}`."""
        return _json(await rescoring.batch(call))

    @router.post("/wer", openapi_extra=spec.operation(WordErrors, Pairs, examples.PAIRS))
    async def word_error_rate(call: ThisCall) -> Response:
        """Count the word errors of hypotheses against their references."""
        with lanes.choose(call.body, slow=True) as lane:
            return _encoded(await lane.run(count_errors, call.body))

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
        return _encoded(await rescoring.remember(call, id))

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
        return _encoded(models.current.model.describe())

    @router.get("/healthz", openapi_extra=spec.operation(Health, guarded=False))
    async def health() -> Response:
        """Say that the process is alive."""
        return _encoded(Health("ok"))

    @router.get("/readyz", openapi_extra=spec.operation(Readiness, guarded=False))
    async def readiness() -> Response:
        """Say that the model is loaded and warm. The port does not open before it is."""
        return _encoded(Readiness("ready", "away" if conversations.away else "ok"))

    @router.get("/metrics", response_class=PlainTextResponse, openapi_extra=spec.operation())
    def prometheus_metrics() -> Response:
        """Report latency and what rescoring did, summed over the workers."""
        return Response(metrics.render(), media_type=CONTENT_TYPE_LATEST)

    return router
