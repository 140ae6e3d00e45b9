"""What a FastAPI route is given, and what it gives back."""

from typing import Annotated

import msgspec
from fastapi import Depends, Request
from starlette.responses import Response

from rescorer_service.http.call import Call


async def _call(request: Request) -> Call:
    return request.scope["call"]


ThisCall = Annotated[Call, Depends(_call)]


def json_reply(value: object) -> Response:
    """Bytes are taken to be JSON already."""
    body = value if isinstance(value, bytes) else msgspec.json.encode(value)
    return Response(body, media_type="application/json")
