"""One call to the service, and when to try it again. Nothing here waits or opens a socket."""

import logging
import random
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any, Generic, TypeVar

import httpx
import msgspec

log = logging.getLogger("rescorer.client")

Reply = TypeVar("Reply")

_FIRST_PAUSE = 0.05  # seconds; it doubles with each retry
_TURNED_AWAY = (429, 503)  # the service did nothing
_LOST_BY_PROXY = (502, 504)  # the service may have done the work
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)


class ServiceError(Exception):
    """The service refused a call, or gave no usable answer. `status` is None if it gave none."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Call(Generic[Reply]):
    method: str
    path: str
    read: Callable[[bytes], Reply]
    body: bytes | Mapping[str, bytes] | None = None  # JSON, or the parts of a multipart body
    query: Mapping[str, Any] = field(default_factory=dict)
    repeatable: bool = True  # whether doing it twice is the same as doing it once
    timeout: float | None = None  # in place of the client's
    fallback: Callable[[], Reply] | None = None  # in place of a ServiceError


class Attempts(Generic[Reply]):
    """Send `request()` and pass what comes of it to `note`, until that gives no pause."""

    def __init__(self, call: Call[Reply], url: str, timeout: float, retries: int) -> None:
        self._call, self._url, self._retries = call, url, retries
        self._deadline = time.monotonic() + (timeout if call.timeout is None else call.timeout)
        self._made = 0
        self._outcome: httpx.Response | httpx.RequestError

    def request(self) -> dict[str, Any]:
        """The arguments of httpx's `request`."""
        call = self._call
        self._made += 1
        left = max(self._deadline - time.monotonic(), 0.001)
        arguments = {"method": call.method, "url": call.path, "params": call.query, "timeout": left}
        if isinstance(call.body, Mapping):
            return arguments | {"files": call.body}
        return arguments | {"content": call.body, "headers": {"Content-Type": "application/json"}}

    def note(self, outcome: httpx.Response | httpx.RequestError) -> float | None:
        """Seconds to wait before the next attempt. None if this one was the last."""
        self._outcome = outcome
        if self._made > self._retries or not self._may_repeat(outcome):
            return None
        # The random share keeps clients that were refused together from returning together.
        pause = _FIRST_PAUSE * 2 ** min(self._made - 1, 6) * random.uniform(0.5, 1)
        if isinstance(outcome, httpx.Response):
            pause += _seconds_asked(outcome.headers.get("Retry-After", ""))
        return pause if time.monotonic() + pause < self._deadline else None

    def reply(self) -> Reply:
        try:
            return self._read(self._outcome)
        except ServiceError as error:
            if self._call.fallback is None:
                raise
            log.warning("kept the decoder's text: %s", error)
            return self._call.fallback()

    def _may_repeat(self, outcome: httpx.Response | httpx.RequestError) -> bool:
        if isinstance(outcome, httpx.RequestError):
            return self._call.repeatable or isinstance(outcome, _NEVER_SENT)
        status = outcome.status_code
        return status in _TURNED_AWAY or (self._call.repeatable and status in _LOST_BY_PROXY)

    def _read(self, outcome: httpx.Response | httpx.RequestError) -> Reply:
        if isinstance(outcome, httpx.RequestError):
            cause = "timed out" if isinstance(outcome, httpx.TimeoutException) else outcome
            raise ServiceError(f"no answer from {self._url}: {cause}") from outcome
        status = outcome.status_code
        if not outcome.is_success:
            raise ServiceError(f"{self._url} answered {status}: {_reason(outcome)}", status)
        try:
            return self._call.read(outcome.content)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise ServiceError(f"{self._url} did not answer as Rescorer does", status) from None


def _seconds_asked(retry_after: str) -> float:
    """The header holds seconds or a date."""
    with suppress(ValueError):
        return max(0.0, float(retry_after))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return 0.0


def _reason(refusal: httpx.Response) -> str:
    if refusal.status_code == httpx.codes.UNAUTHORIZED:
        return "set RESCORER_API_KEY to one of its keys"
    with suppress(ValueError, KeyError, TypeError):
        return refusal.json()["error"]
    return refusal.reason_phrase
