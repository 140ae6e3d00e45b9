"""Every route, declared once for both clients."""

import uuid
from collections.abc import Callable, Coroutine, Iterable, Sequence
from dataclasses import replace
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, overload

import msgspec

from rescorer.client.bodies import counts_once, decoders_text, encoded, plain, segment
from rescorer.client.calls import Call, Reply
from rescorer.client.replies import Failure, Profile, TurnReceipt, WordErrors
from rescorer.errors import InputError
from rescorer.records import Name, Phrase, Record, RecordLike
from rescorer.results import Result

if TYPE_CHECKING:
    from rescorer.client.sending import AsyncClient, Client

Arguments = ParamSpec("Arguments")
Output = bytes | str | dict[str, Any] | list[Any]  # a decoder's own, as written or as parsed


class route(Generic[Arguments, Reply]):
    """Turns a method that describes a call into one that makes it, with the client's `send`."""

    def __init__(self, describe: Callable[Concatenate[Any, Arguments], Call[Reply]]) -> None:
        @wraps(describe)
        def method(client: Any, /, *given: Arguments.args, **named: Arguments.kwargs) -> Any:
            return client.send(describe(client, *given, **named))

        self._method = method

    @overload
    def __get__(self, client: "Client", owner: type) -> Callable[Arguments, Reply]: ...
    @overload
    def __get__(
        self, client: "AsyncClient", owner: type
    ) -> Callable[Arguments, Coroutine[Any, Any, Reply]]: ...
    def __get__(self, client: Any, owner: type) -> Any:
        return self._method.__get__(client, owner)


class Routes:
    @route
    def best_text(
        self, record: RecordLike, fallback: str | None = None, *, timeout: float = 1.0
    ) -> Call[str]:
        """The rescored text or, if the service gives none in time, the decoder's own.

        That is `fallback`, or else the best-scored of the record's hypotheses.
        """
        fields = plain(record)
        if fallback is None and not fields.get("hypotheses"):
            raise InputError("a record with no `hypotheses` needs a `fallback`: the decoder's text")
        return Call(
            "POST",
            "/v1/rescore",
            lambda body: _as(Result)(body).text,
            encoded(fields),
            repeatable=counts_once(fields),
            timeout=timeout,
            fallback=lambda: decoders_text(fields) if fallback is None else fallback,
        )

    @route
    def rescore(self, record: RecordLike, audio: bytes | None = None) -> Call[Result]:
        """Rerank one record. `audio` is the content of an audio file."""
        fields = plain(record)
        body = encoded(fields)
        parts = body if audio is None else {"record": body, "audio": audio}
        return Call("POST", "/v1/rescore", _as(Result), parts, repeatable=counts_once(fields))

    @route
    def rescore_many(self, records: Iterable[RecordLike]) -> Call[list[Result | Failure]]:
        """Rerank one batch, in order. A bad record fails alone."""
        batch = plain(list(records))
        once = all(map(counts_once, batch))
        return Call("POST", "/v1/rescore/batch", _outcomes, encoded(batch), repeatable=once)

    @route
    def rescore_output(
        self, output: Output, format: str, context: RecordLike | None = None, **reading: Any
    ) -> Call[Result]:
        """Rerank a decoder's own output for one utterance, with the record fields in `context`."""
        fields = plain(context or {})
        parts = {"record": _written(output), "context": encoded(fields)}
        query = {"format": format, **reading}
        return Call("POST", "/v1/rescore", _as(Result), parts, query, counts_once(fields))

    @route
    def rescore_segments(
        self, output: Output, format: str, **query: Any
    ) -> Call[list[Result | Failure]]:
        """Rerank a decoder's own output that may hold several utterances."""
        call = Call("POST", "/v1/rescore/batch", _outcomes, _written(output))
        return replace(call, query={"format": format, **query}, repeatable=False)

    @route
    def wer(
        self, references: Sequence[str], hypotheses: Sequence[str], **options: Any
    ) -> Call[WordErrors]:
        """Count the errors of texts paired by position."""
        pairs = {"references": references, "hypotheses": hypotheses, **options}
        return Call("POST", "/v1/wer", _as(WordErrors), encoded(plain(pairs)))

    @route
    def add_turn(
        self, conversation: Name, text: str, *, id: Name | None = None, speaker: Name | None = None
    ) -> Call[TurnReceipt]:
        """Tell a conversation what was really said. It replaces the turn with that `id`."""
        path = f"/v1/conversations/{segment(conversation)}/turns"
        turn = encoded(plain({"id": id, "speaker": speaker, "text": text}))
        return Call("POST", path, _as(TurnReceipt), turn, repeatable=id is not None)

    @route
    def delete_conversation(self, conversation: Name) -> Call[None]:
        return Call("DELETE", f"/v1/conversations/{segment(conversation)}", _nothing)

    @route
    def set_phrases(self, profile: Name, phrases: Iterable[str | Phrase | dict]) -> Call[Profile]:
        """Replace a profile's phrases."""
        if isinstance(phrases, str):
            raise InputError("`phrases` takes a list of phrases, not one text")
        body = encoded(plain(list(phrases)))
        return Call("PUT", f"{_profile(profile)}/phrases", _as(Profile), body)

    @route
    def phrases(self, profile: Name) -> Call[list[str | Phrase]]:
        return Call("GET", f"{_profile(profile)}/phrases", _as(list[str | Phrase]))

    @route
    def set_document(self, profile: Name, name: str, text: str) -> Call[Profile]:
        """Give a profile a text to learn terms from. It replaces the one of that name."""
        return Call("PUT", _document(profile, name), _as(Profile), encoded({"text": text}))

    @route
    def delete_document(self, profile: Name, name: str) -> Call[None]:
        return Call("DELETE", _document(profile, name), _nothing)

    @route
    def add_feedback(
        self, profile: Name, records: RecordLike | Iterable[RecordLike]
    ) -> Call[Profile]:
        """Teach a profile: a record as it was sent, with the right `text`, or several."""
        batch = plain([records] if isinstance(records, Record | dict) else list(records))
        for record in batch:
            if record.get("id") is None:  # so that a retry does not count it twice
                record["id"] = uuid.uuid4().hex
        return Call("POST", f"{_profile(profile)}/feedback", _as(Profile), encoded(batch))

    @route
    def feedback(self, profile: Name) -> Call[list[Record]]:
        """All of a profile's feedback, as `train` takes it."""
        lines = msgspec.json.Decoder(Record).decode_lines
        return Call("GET", f"{_profile(profile)}/feedback", lines)

    @route
    def profile(self, profile: Name) -> Call[Profile]:
        return Call("GET", _profile(profile), _as(Profile))

    @route
    def delete_profile(self, profile: Name) -> Call[None]:
        return Call("DELETE", _profile(profile), _nothing)

    @route
    def model(self) -> Call[dict[str, Any]]:
        """The served model's fingerprint, size, contexts and weights."""
        return Call("GET", "/v1/model", _as(dict[str, Any]))

    @route
    def health(self) -> Call[dict[str, Any]]:
        return Call("GET", "/healthz", _as(dict[str, Any]))

    @route
    def readiness(self) -> Call[dict[str, Any]]:
        return Call("GET", "/readyz", _as(dict[str, Any]))

    @route
    def metrics(self) -> Call[str]:
        """In Prometheus's text format."""
        return Call("GET", "/metrics", bytes.decode)


def _as(shape: type[Reply]) -> Callable[[bytes], Reply]:
    return partial(msgspec.json.decode, type=shape)


def _nothing(body: bytes) -> None:
    return None


def _outcomes(body: bytes) -> list[Result | Failure]:
    return list(map(_outcome, msgspec.json.decode(body, type=list[msgspec.Raw])))


def _outcome(item: msgspec.Raw) -> Result | Failure:
    try:
        return msgspec.json.decode(item, type=Result)
    except msgspec.ValidationError:
        return msgspec.json.decode(item, type=Failure)


def _written(output: Output) -> bytes:
    if isinstance(output, bytes):
        return output
    return output.encode() if isinstance(output, str) else encoded(plain(output))


def _profile(name: Name) -> str:
    return f"/v1/profiles/{segment(name)}"


def _document(profile: Name, name: str) -> str:
    return f"{_profile(profile)}/documents/{segment(name)}"
