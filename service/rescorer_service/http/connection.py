"""A client's connection. Uvicorn would keep one that stalls for ever, until no file is left for
anyone else, and it has no public hook for this: `pyproject.toml` bounds its version."""

import asyncio
import math
import sys
import time
from contextlib import suppress
from functools import cache
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from rescorer_service.http import uploads

STALL_SECONDS = 30.0  # to send a request's headers, or to take any more of a reply
HEAD_BYTES = 1_000_000
_MOST_CONNECTIONS = 10_000
_SPARE_FILES = 256  # for the model, the store and the log


class Connection(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._since = time.monotonic()  # when the client last got anywhere
        self._unread = 0
        self._head_bytes = 0
        super().connection_made(cast(asyncio.Transport, _JoinedWrites(transport)))
        self._check_later()
        if len(self.connections) > most_connections():
            self._make_room()

    def connection_lost(self, exc: Exception | None) -> None:
        self._check.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        if self.timeout_keep_alive_task or self._has_request():  # a request begins, or goes on
            self._since = time.monotonic()
        super().data_received(data)
        if self.scope and "method" not in self.scope:  # its headers have not ended
            self._head_bytes += len(data)
            if self._head_bytes > HEAD_BYTES:
                self.send_400_response(f"the headers are over the limit of {HEAD_BYTES:,} bytes")

    def on_response_complete(self) -> None:
        self._since, self._head_bytes = time.monotonic(), 0
        super().on_response_complete()

    def _check_later(self) -> None:
        self._check = self.loop.call_later(STALL_SECONDS / 6, self._drop_if_stalled)

    def _drop_if_stalled(self) -> None:
        unread = self.transport.get_write_buffer_size()
        if unread != self._unread:
            self._since, self._unread = time.monotonic(), unread
        if time.monotonic() - self._since > self._patience():
            self.transport.abort()  # `close` would wait for the reply to be read
        else:
            self._check_later()

    def _patience(self) -> float:
        if self._unread:
            return STALL_SECONDS
        if self._has_request():  # `uploads.py` times a body only from its first byte
            return uploads.UPLOAD_SECONDS + STALL_SECONDS if self.cycle.more_body else math.inf
        return math.inf if self.timeout_keep_alive_task else STALL_SECONDS  # Uvicorn ends a rest

    def _make_room(self) -> None:
        """Drop a tenth of the connections: those that have kept us waiting longest."""
        others = cast(set[Connection], self.connections)
        waiting = sorted(filter(Connection._awaits_client, others), key=lambda one: one._since)
        for one in waiting[: len(others) // 10 + 1]:
            others.discard(one)
            one.transport.abort()

    def _has_request(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _awaits_client(self) -> bool:
        return not self._has_request() or self.cycle.more_body or self.flow.write_paused


@cache
def most_connections() -> int:
    """How many this process can hold, once it has asked for the files that they take."""
    if sys.platform == "win32":
        return _MOST_CONNECTIONS
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _MOST_CONNECTIONS + _SPARE_FILES
    if 0 <= soft < wanted:  # a negative limit is none
        with suppress(ValueError, OSError):
            allowed = min(wanted, hard) if hard >= 0 else wanted
            resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
            soft = allowed
        return max(soft - _SPARE_FILES, soft // 2)
    return _MOST_CONNECTIONS


class _JoinedWrites:
    """A transport that holds what is written until the event loop's next turn. Uvicorn writes a
    response's head and body apart, and one system call saves a tenth of a short request."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._soon = asyncio.get_running_loop().call_soon
        self._held: list[bytes] = []
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        if not self._held:
            self._soon(self._flush)
        self._held.append(data)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def _flush(self) -> None:
        held, self._held = self._held, []
        if held and not self._transport.is_closing():
            self._transport.writelines(held)
