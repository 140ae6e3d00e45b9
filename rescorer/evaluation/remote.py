"""A running service, standing in for a model during an evaluation."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from msgspec import structs

from rescorer.client import Client, ServiceError
from rescorer.errors import InputError
from rescorer.formats.source import Source
from rescorer.io.files import open_binary
from rescorer.records import Name, Record
from rescorer.results import Result

_MOST_AT_ONCE, _SECONDS = 64, 900  # so that a slow model still answers in time
_OVER_A_LIMIT = 413, 422  # a batch that is refused so has changed nothing, and is sent in halves


@dataclass
class Service:
    """Conversations go by names that only this run uses, so that live ones are left alone."""

    url: str
    run: str = field(default_factory=lambda: f"eval-{uuid.uuid4().hex[:12]}")
    conversations: set[Name] = field(default_factory=set)

    def __post_init__(self) -> None:
        Client(self.url).close()  # a bad address or key is reported before any record is read

    def rescore_batch(self, turns: Sequence[tuple[Record, None]]) -> list[Result | InputError]:
        """The results have no state: the service keeps it."""
        sendable = [self._to_send(record) for record, _ in turns]
        answers = iter(self._rescore([one for one in sendable if isinstance(one, Record)]))
        return [next(answers) if isinstance(one, Record) else one for one in sendable]

    def _rescore(self, records: list[Record]) -> list[Result | InputError]:
        if len(records) <= _MOST_AT_ONCE:
            try:
                return self._send(records) if records else []
            except ServiceError as error:
                if error.status not in _OVER_A_LIMIT or len(records) == 1:
                    return [InputError(str(error))] * len(records)
        half = len(records) // 2
        return self._rescore(records[:half]) + self._rescore(records[half:])

    def _send(self, records: list[Record]) -> list[Result | InputError]:
        return [
            one if isinstance(one, Result) else InputError(f"{self.url}: {one.error}")
            for one in self._client.rescore_many(records)
        ]

    def noting_conversations(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if record.conversation is not None:
                self.conversations.add(record.conversation)
            yield record

    def close(self) -> None:
        """Delete the conversations that this run made. Any that are left expire."""
        with self._client as client, suppress(ServiceError):
            for name in self.conversations:
                client.delete_conversation(f"{self.run}-{name}")

    def _to_send(self, record: Record) -> Record | InputError:
        """The record with its files inside it, and without its reference."""
        sent = structs.replace(record, text=None, words=None, read_from=None)
        if record.conversation is not None:
            sent.conversation = f"{self.run}-{record.conversation}"
        try:
            if record.audio and record.audio.path:
                with open_binary(record.audio.path) as stream:
                    sent.audio = structs.replace(record.audio, path=None, base64=stream.read())
            if record.lattice and record.lattice.path:
                text = "".join(line for _, line in Source(record.lattice.path).lines())
                sent.lattice = structs.replace(record.lattice, path=None, data=text)
        except InputError as error:
            return error
        return sent

    @cached_property
    def _client(self) -> Client:
        """Made on first use, so that each process of a job has its own."""
        return Client(self.url, timeout=_SECONDS, retries=5)
