"""Receiving request bodies, within a size, a time and a share of memory."""

import asyncio

from starlette.exceptions import HTTPException
from starlette.types import Receive

from rescorer_service.errors import overloaded

UPLOAD_SECONDS = 120
_SMALL_BYTES = 1 << 16  # such a body is taken even when large ones have used up the budget
_BODIES_HELD = 4  # the budget, in bodies of the largest size


class Uploads:
    def __init__(self, most_mb: int) -> None:
        self._most = most_mb * 1_000_000
        self._held = 0

    async def read(self, receive: Receive, declared: bytes | None) -> bytes:
        """The whole body. Pass it to `release` when the request is over."""
        if declared and int(declared) > self._most:
            raise self._too_large()
        message = await receive()
        body = message.get("body", b"")
        if message.get("more_body") or message["type"] != "http.request":
            body = await self._read_rest(receive, body)
        self._held += len(body)
        return body

    def release(self, body: bytes) -> None:
        self._held -= len(body)

    async def _read_rest(self, receive: Receive, first: bytes) -> bytes:
        chunks, size = [first], len(first)
        self._held += size
        try:
            async with asyncio.timeout(UPLOAD_SECONDS):
                while (message := await receive())["type"] == "http.request":
                    chunks.append(message["body"])
                    size += len(chunks[-1])
                    self._held += len(chunks[-1])
                    if size > self._most:
                        raise self._too_large()
                    if size > _SMALL_BYTES and self._held > self._most * _BODIES_HELD:
                        raise overloaded("too many large bodies are waiting")
                    if not message.get("more_body"):
                        return await _joined(chunks, size)
            raise HTTPException(400, "the connection closed before the body ended")
        except TimeoutError:
            raise HTTPException(408, f"the body took over {UPLOAD_SECONDS} seconds") from None
        finally:
            self._held -= size

    def _too_large(self) -> HTTPException:
        return HTTPException(413, f"the body is over the limit of {self._most:,} bytes")


async def _joined(chunks: list[bytes], size: int) -> bytes:
    """Copying megabytes would hold up the event loop, and `join` lets other threads run."""
    return await asyncio.to_thread(b"".join, chunks) if size > 1 << 20 else b"".join(chunks)
