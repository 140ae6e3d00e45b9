"""How a failure becomes a response."""

import logging

import msgspec
from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.responses import Response

from rescorer.errors import InputError

log = logging.getLogger(__name__)


class Problem(Struct):
    """Why a request was refused. It never quotes speech."""

    error: str


def overloaded(reason: str) -> HTTPException:
    return HTTPException(429, f"{reason}; try again shortly", {"Retry-After": "1"})


def error_response(error: Exception, request_id: str) -> Response:
    if isinstance(error, MemoryError):
        error = overloaded("memory ran short")
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
        if headers and "Allow" in headers:
            message = f"this route does not take that method; try {headers['Allow']}"
    elif isinstance(error, InputError):
        status, message, headers = 422, str(error), None
    else:
        log.error("request %s failed", request_id, exc_info=error)
        status, message, headers = 500, f"internal error; the log has request {request_id}", None
    body = msgspec.json.encode(Problem(readable(message)))
    return Response(body, status, headers, "application/json")


def readable(message: str) -> str:
    """A message that can be sent, whatever name or id of the client's it quotes."""
    return message[:1000].encode(errors="replace").decode()
