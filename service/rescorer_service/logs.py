"""One JSON object a line, on standard error. No line holds speech, a key or a conversation's id."""

import asyncio
import logging
import sys
import threading
import time
import traceback

import msgspec

# A pipe keeps a write of up to 4,096 bytes whole, so lines of several workers do not mix.
_LINES_PER_WRITE = 16
_FLUSH_SECONDS = 0.1


def configure() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("rescorer_service").setLevel(logging.INFO)
    logging.getLogger("python_multipart").disabled = True  # it quotes the bytes that it refuses
    logging.getLogger("python_multipart.multipart").disabled = True
    threading.excepthook = _log_end_of_thread


def _log_end_of_thread(ended: threading.ExceptHookArgs) -> None:
    if ended.exc_type is not EOFError:  # how Uvicorn's thread in a worker ends with the parent
        logging.getLogger(__name__).error("a thread failed", exc_info=ended.exc_value)


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": round(record.created, 3),
            "level": record.levelname.lower(),
            "message": record.getMessage().encode(errors="replace").decode(),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's own message may quote the request, so only its kind and place go out.
            frames = traceback.extract_tb(error.__traceback__)
            line["exception"] = type(error).__name__
            line["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return msgspec.json.encode(line).decode()


class _Line(msgspec.Struct, gc=False):
    time: float
    level: str
    request_id: str
    method: str
    route: str
    status: int
    ms: float


class RequestLog:
    """A line for each request. It bypasses `logging`, which costs as much as rescoring a list."""

    def __init__(self) -> None:
        self._lines: list[_Line] = []
        self._encoder = msgspec.json.Encoder()

    def add(self, request_id: str, method: str, route: str, status: int, seconds: float) -> None:
        if not self._lines:
            asyncio.get_running_loop().call_later(_FLUSH_SECONDS, self.flush)
        now, ms = int(time.time() * 1e3) / 1e3, int(seconds * 1e5) / 100
        self._lines.append(_Line(now, "info", request_id, method, route, status, ms))
        if len(self._lines) >= _LINES_PER_WRITE:
            self.flush()

    def flush(self) -> None:
        lines, self._lines = self._lines, []
        if lines:
            sys.stderr.write(self._encoder.encode_lines(lines).decode())
