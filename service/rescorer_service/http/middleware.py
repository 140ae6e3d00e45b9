"""The layer around every route: request id, key, body, errors, log and metrics."""

import itertools
import re
import secrets
import time
from collections.abc import Awaitable

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rescorer.errors import InputError
from rescorer_service import metrics
from rescorer_service.errors import error_response
from rescorer_service.http.access import Access
from rescorer_service.http.call import Call
from rescorer_service.http.uploads import Uploads
from rescorer_service.logs import RequestLog
from rescorer_service.settings import Settings

_GUARDED = ("/v1/", "/metrics")
_REQUEST_ID = re.compile(rb"[\w.-]{1,64}")


class Middleware:
    """Wraps an ASGI app, whose routes find their `Call` in `scope["call"]`."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._access = Access(settings)
        self._uploads = Uploads(settings.max_body_mb)
        self._log = None if settings.quiet else RequestLog()
        self._ids = map(f"{secrets.token_hex(6)}-{{}}".format, itertools.count(1))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._serve(scope, receive, send)
            return
        await self._app(scope, receive, send)  # start-up and shutdown
        if self._log:
            self._log.flush()

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()
        headers, path, method = dict(scope["headers"]), scope["path"], scope["method"]
        given_id = headers.get(b"x-request-id")
        call = Call(
            given_id.decode() if given_id and _REQUEST_ID.fullmatch(given_id) else next(self._ids)
        )
        status = 0

        def send_with_id(message: Message) -> Awaitable[None]:
            nonlocal status
            if not status:
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", call.id.encode())]
            return send(message)

        try:
            if path.startswith(_GUARDED):
                call.owner = self._access.owner(headers)
                call.body = await self._uploads.read(receive, headers.get(b"content-length"))
                if headers.get(b"content-encoding", b"identity") != b"identity":
                    raise InputError("the body has a Content-Encoding; send it uncompressed")
                call.content_type = headers.get(b"content-type", b"")
                call.query = scope["query_string"]
            scope["call"] = call
            await self._app(scope, receive, send_with_id)
        except Exception as error:
            if not status:  # else FastAPI has already answered with the same `error_response`
                await error_response(error, call.id)(scope, receive, send_with_id)
        finally:
            self._uploads.release(call.body)

        # The route's pattern, not its path: a path may hold a conversation's id.
        route = getattr(scope.get("route"), "path", "other")
        seconds = time.perf_counter() - began
        metrics.count_request(route, status, seconds)
        if self._log:
            self._log.add(call.id, method, route, status, seconds)
