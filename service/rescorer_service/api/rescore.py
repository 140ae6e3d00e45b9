"""`POST /v1/rescore`. It is plain ASGI, because FastAPI's routing and dependencies take about as
long as rescoring a list does. `app.py` sends its requests here and all others to FastAPI."""

from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from rescorer.records import Record
from rescorer.results import Result
from rescorer_service.api import examples
from rescorer_service.api.openapi import Specification
from rescorer_service.work.rescoring import Rescoring

_JSON = (b"content-type", b"application/json")
_ABOUT = {
    "tags": ["rescoring"],
    "summary": "Rescore",
    "operationId": "rescore_v1_rescore_post",
    "description": """Rescore one transcript, N-best list or lattice, or combine several sources.

The body is a record. With `format`, it is that decoder's own output, and the other query
parameters set the record's fields. As multipart, `record` is either of those, `audio` is
an audio file, and `context` is a record whose fields are laid over the first.""",
}


class RescoreRoute:
    path = "/v1/rescore"

    def __init__(self, rescoring: Rescoring, spec: Specification) -> None:
        self._rescoring = rescoring
        operation = spec.operation(Result, Record, examples.RECORDS)
        spec.add_post(self.path, _ABOUT | spec.with_multipart(spec.with_query(operation)))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["route"] = self  # as FastAPI does, for the log and the metrics
        if scope["method"] != "POST":
            raise HTTPException(405, headers={"Allow": "POST"})
        body = await self._rescoring.one(scope["call"])
        headers = [_JSON, (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": body})
