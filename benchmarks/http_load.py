"""A load generator for loopback, light enough not to be what is measured."""

import asyncio
import re
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import msgspec
import uvloop

_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)
_ANSWER_SECONDS = 120
NO_ANSWER = 0


@dataclass
class Tally:
    statuses: Counter[int] = field(default_factory=Counter)
    latencies: list[float] = field(default_factory=list)
    seconds: float = 0.0

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds

    @property
    def failed(self) -> int:
        return sum(count for status, count in self.statuses.items() if status not in (200, 204))


def request(path: str, body: object = b"", method: str = "POST") -> bytes:
    data = body if isinstance(body, bytes) else msgspec.json.encode(body)
    head = f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(data)}\r\n\r\n".encode() + data


def drive(
    port: int, requests: Iterable[bytes], connections: int = 16, rate: float | None = None
) -> Tally:
    """Send each request once, with no retry: as fast as they are answered, or at `rate` a second.

    At a set rate, latency runs from when a request was due, so a stall counts against every
    request that it delays.
    """
    tally, numbered = Tally(), enumerate(requests)

    async def connection(began: float) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for number, data in numbered:
            due = began + number / rate if rate else time.perf_counter()
            if (wait := due - time.perf_counter()) > 0:
                await asyncio.sleep(wait)
                due = min(due, time.perf_counter())  # timers may fire a little early
            writer.write(data)
            try:
                async with asyncio.timeout(_ANSWER_SECONDS):
                    head = await reader.readuntil(b"\r\n\r\n")
                    length = _LENGTH.search(head)
                    await reader.readexactly(int(length[1]) if length else 0)
            except (OSError, EOFError):
                head = b""
            tally.latencies.append(time.perf_counter() - due)
            tally.statuses[int(head[9:12] or NO_ANSWER)] += 1
            if not head or b"connection: close" in head.lower():
                writer.close()
                reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.close()

    async def run() -> None:
        began = time.perf_counter()
        await asyncio.gather(*(connection(began) for _ in range(connections)))
        tally.seconds = time.perf_counter() - began

    uvloop.run(run())
    return tally
