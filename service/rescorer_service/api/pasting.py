"""`POST /v1/read`, through which the page reads what was pasted into it."""

import msgspec
from fastapi import APIRouter, Request
from starlette.responses import Response

from rescorer.errors import InputError
from rescorer.formats.pasted import read_pasted
from rescorer.formats.typed_list import Numbers
from rescorer.limits import Limit
from rescorer_service.api.json_shape import check_shape_if_json
from rescorer_service.api.replies import json_reply
from rescorer_service.work.queues import Queue

_PASTE = Limit(20_000_000, "bytes of pasted text")


def pasting_routes() -> APIRouter:
    router = APIRouter(include_in_schema=False)
    queue = Queue(threads=1, places=16)

    @router.post("/v1/read")
    async def read(request: Request) -> Response:
        body, numbers = request.scope["call"].body, request.query_params.get("numbers")
        _PASTE.check(len(body))
        with queue:
            return json_reply(await queue.run(_read, body, numbers))

    return router


def _read(body: bytes, numbers: str | None) -> bytes:
    try:
        choice = msgspec.convert(numbers or None, Numbers | None)
    except msgspec.ValidationError as error:
        raise InputError(f"query: {error}") from None
    check_shape_if_json(body)
    return msgspec.json.encode(read_pasted(body, choice))
