"""A running service, standing in for a model during an evaluation."""

import http.client
import time
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import quote, urlsplit

import msgspec
from msgspec import Struct, structs

from rescorer.errors import InputError
from rescorer.formats.source import Source
from rescorer.io.files import open_binary
from rescorer.records import Name, Record
from rescorer.results import Result

_TIMEOUT_SECONDS = 300
_TRIES_WHEN_BUSY = 5


class _Problem(Struct):
    error: str


@dataclass
class Service:
    """Conversations go by names that only this run uses, so that live ones are left alone."""

    url: str
    api_key: str | None = field(default=None, repr=False)
    run: str = field(default_factory=lambda: f"eval-{uuid.uuid4().hex[:12]}")
    conversations: set[Name] = field(default_factory=set)

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid or not self.url.isascii() or set(self.url) & set("@? "):
            raise InputError("the service's address must look like http://127.0.0.1:8000")
        if self.api_key and not (self.api_key.isascii() and self.api_key.isprintable()):
            raise InputError("the API key holds characters that cannot be sent")

    def rescore(self, record: Record, state: None = None) -> Result:
        answer = self._call("POST", "/v1/rescore", msgspec.json.encode(self._to_send(record)))
        try:
            return msgspec.json.decode(answer, type=Result)  # with no state: the service keeps it
        except msgspec.DecodeError:
            raise InputError(f"{self.url} did not answer with a result") from None

    def noting_conversations(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if record.conversation is not None:
                self.conversations.add(record.conversation)
            yield record

    def close(self) -> None:
        """Delete the conversations that this run made."""
        try:
            for name in self.conversations:
                self._call("DELETE", "/v1/conversations/" + quote(f"{self.run}-{name}", safe=""))
        except InputError:
            pass  # they expire on their own
        finally:
            self._connection.close()

    def _to_send(self, record: Record) -> Record:
        """The record with its files inside it, and without its reference."""
        sent = structs.replace(record, text=None, words=None, read_from=None)
        if record.conversation is not None:
            sent.conversation = f"{self.run}-{record.conversation}"
        if record.audio and record.audio.path:
            with open_binary(record.audio.path) as stream:
                sent.audio = structs.replace(record.audio, path=None, base64=stream.read())
        if record.lattice and record.lattice.path:
            text = "".join(line for _, line in Source(record.lattice.path).lines())
            sent.lattice = structs.replace(record.lattice, path=None, data=text)
        return sent

    @cached_property
    def _connection(self) -> http.client.HTTPConnection:
        """It follows no redirect and uses no proxy, so the key goes only where it was sent."""
        parts = urlsplit(self.url)
        secure = parts.scheme == "https"
        connect = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        return connect(parts.netloc, timeout=_TIMEOUT_SECONDS)

    def _call(self, method: str, route: str, body: bytes | None = None) -> bytes:
        for _ in range(_TRIES_WHEN_BUSY):
            status, answer = self._exchange(method, route, body)
            if status != http.client.TOO_MANY_REQUESTS:
                break
            time.sleep(1)
        if status < http.client.MULTIPLE_CHOICES:
            return answer
        try:
            reason = msgspec.json.decode(answer, type=_Problem).error
        except msgspec.DecodeError:
            reason = http.client.responses.get(status, "")
        if status == http.client.UNAUTHORIZED:
            reason = "set RESCORER_API_KEY to one of its keys"
        raise InputError(f"{self.url} answered {status}: {reason}")

    def _exchange(self, method: str, route: str, body: bytes | None) -> tuple[int, bytes]:
        headers = {"Content-Type": "application/json"}
        if self.api_key:
            headers["Authorization"] = f"Bearer {self.api_key}"
        path = urlsplit(self.url).path.rstrip("/") + route
        reused = self._connection.sock is not None
        try:
            self._connection.request(method, path, body, headers)
            response = self._connection.getresponse()
            return response.status, response.read()
        except (OSError, http.client.HTTPException) as error:
            self._connection.close()
            if reused and isinstance(error, ConnectionError):  # it was closed while idle
                return self._exchange(method, route, body)
            raise InputError(f"no answer from {self.url}: {error}") from None
