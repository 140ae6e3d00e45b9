"""The record: a line of a corpus, a line of batch input and the body of a request."""

from datetime import date
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from rescorer import limits
from rescorer.errors import InputError
from rescorer.timestamps import parse_timestamp

LARGEST = 1e12  # Bounds keep NaN and infinity out, and every sum finite.
Number = Annotated[float, Meta(ge=-LARGEST, le=LARGEST)]
Amount = Annotated[float, Meta(ge=0, le=LARGEST)]
Name = str | int


class Strict(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """Unknown fields fail the first, fast decode; `parse_record` turns them into warnings."""


class Word(Strict, gc=False):
    """A word, in seconds from the start of the utterance's audio."""

    word: str
    start: Number | None = None
    end: Number | None = None
    pos: str | None = None
    confidence: Number | None = None

    def __post_init__(self) -> None:
        if self.start is not None and self.end is not None and self.end < self.start:
            raise InputError(f"the word ends ({self.end}) before it starts ({self.start})")


class Hypothesis(Strict, gc=False):
    """One entry of an N-best list. Scores are natural logs, and higher is better."""

    text: str = None  # type: ignore[assignment]  # filled from `words` when left out
    score: Number | None = None
    acoustic: Number | None = None
    lm: Number | None = None
    words: list[Word] | None = None
    display: str | None = None  # returned in place of `text`, which is what is scored
    source: str | None = None  # the recognizer that gave it

    def __post_init__(self) -> None:
        if self.text is None:
            if self.words is None:
                raise InputError("a hypothesis needs `text` or `words`")
            self.text = " ".join(word.word for word in self.words)

    @property
    def shown(self) -> str:
        """The text that results return."""
        return self.display or self.text


class LatticeSource(Strict):
    """A lattice as the decoder wrote it."""

    format: Literal["slf", "kaldi"] = "slf"
    data: str | None = None
    path: str | None = None
    symbols: dict[int, str] | None = None
    frame_shift: Annotated[float, Meta(gt=0, le=10)] | None = None


class Audio(Strict):
    """The utterance's sound. `base64` holds the file's bytes, encoded only in JSON."""

    base64: bytes | None = None
    path: str | None = None
    channel: Annotated[int, Meta(ge=0, le=1024)] | None = None
    start: Amount | None = None
    end: Amount | None = None

    def __post_init__(self) -> None:
        if self.end is not None and self.end < (self.start or 0):
            raise InputError(f"the audio ends ({self.end}) before it starts ({self.start})")


class Volume(Strict):
    """A level track: one value in decibels every `step` seconds."""

    step: Annotated[float, Meta(ge=1e-4, le=10)]
    db: list[Number]


class Phrase(Strict):
    text: str
    boost: Number | None = None
    sounds_like: list[str] | None = None


class Record(Strict, gc=False):
    """One utterance and what is known of its moment. Every field is optional."""

    id: Name | None = None
    hypotheses: list[Hypothesis] | None = None
    lattice: LatticeSource | None = None
    scale: Annotated[float, Meta(gt=0, le=LARGEST)] | None = None

    text: str | None = None
    words: list[Word] | None = None

    timestamp: str | None = None
    room: str | dict[str, Amount] | None = None
    regions: list[Number] | dict[str, Number] | None = None
    audio: Audio | None = None
    volume: Volume | None = None
    conversation: Name | None = None
    speaker: Name | None = None
    offset: Number | None = None
    prompt: str | None = None
    phrases: list[str | Phrase] | None = None
    respell: bool = True  # whether words that the decoder did not offer may be brought in
    language: str | None = None  # a BCP 47 tag
    partial: bool = False  # the speaker has not finished
    profile: Name | None = None
    ordered: bool = False  # the list is in the decoder's own order, whatever its scores say

    weights: dict[str, Number] | None = None
    top: Annotated[int, Meta(ge=1, le=limits.HYPOTHESES.most)] | None = None
    explain: bool = False
    beam: Amount | None = None  # for lattices; 0 searches without pruning
    mbr: bool = False
    return_lattice: Literal["slf", "kaldi"] | None = None

    warnings: list[str] = []  # from reading the record; passed on to its result
    read_from: str | None = None  # the file and line, set by readers, for error messages

    def __post_init__(self) -> None:
        if self.conversation is not None:  # 7 is "7", and a blank one is none
            self.conversation = name if (name := str(self.conversation)).strip() else None
        if self.hypotheses:
            limits.HYPOTHESES.check(len(self.hypotheses))
        if self.phrases:
            limits.PHRASES.check(len(self.phrases))
        if self.timestamp:
            parse_timestamp(self.timestamp)

    @property
    def decoded(self) -> bool:
        return bool(self.hypotheses or self.lattice)

    @property
    def reference(self) -> str | None:
        """What was really said. Only training and evaluation may ask."""
        if self.text is None and self.words is not None:
            return " ".join(word.word for word in self.words)
        return self.text

    @property
    def transcribed(self) -> bool:
        """Whether it has a reference that is not blank."""
        return bool((self.reference or "").strip())


RecordLike = Record | dict[str, Any]

_DECODER = msgspec.json.Decoder(Record, strict=False)
_NESTED: dict[str, type[Struct]] = {
    "hypotheses": Hypothesis,
    "words": Word,
    "lattice": LatticeSource,
    "audio": Audio,
    "volume": Volume,
    "phrases": Phrase,
}
_MOST_WARNINGS = 20


def parse_record(source: bytes | str | RecordLike) -> Record:
    """Check JSON text or a dict, and return it as a Record."""
    if isinstance(source, Record):
        return source
    try:
        if isinstance(source, bytes | str):
            return _DECODER.decode(source)
        return msgspec.convert(source, Record, strict=False)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return _parse_leniently(parse_json(source) if isinstance(source, bytes | str) else source)


def parse_phrases(phrases: list[Any]) -> list[str | Phrase]:
    """Check a list of texts, dicts and `Phrase`s."""
    try:
        return msgspec.convert(phrases, list[str | Phrase], strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"phrases: {error}") from None


def parse_json(text: bytes | str) -> Any:
    try:
        return msgspec.json.decode(text)
    except RecursionError:
        raise InputError("not valid JSON: nested too deeply") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        marks = (b"NaN", b"Infinity") if isinstance(text, bytes) else ("NaN", "Infinity")
        hint = "; numbers must be finite, not NaN or Infinity"
        found = any(mark in text for mark in marks)  # type: ignore[operator]
        raise InputError(f"not valid JSON: {error}{hint if found else ''}") from None


def _parse_leniently(fields: Any) -> Record:
    unknown: dict[str, None] = {}
    try:
        record = msgspec.convert(_known_fields(fields, Record, "", unknown), Record, strict=False)
    except msgspec.ValidationError as error:
        kind = type(error.__cause__) if isinstance(error.__cause__, InputError) else InputError
        message = str(error).replace("`float` >= -1000000000000.0", "a finite number")
        raise kind(message) from None
    names = list(unknown)[:_MOST_WARNINGS]
    record.warnings = record.warnings + [f"unknown field {name!r} was ignored" for name in names]
    return record


def _known_fields(value: Any, kind: type[Struct], prefix: str, unknown: dict[str, None]) -> Any:
    """`value` as plain data, with field names in lower case and the unknown ones set aside."""
    if not isinstance(value, dict):
        return {"text": value} if kind is Hypothesis and isinstance(value, str) else value
    kept = {}
    for written, item in value.items():
        name = str(written).strip().lower()
        if name not in kind.__struct_fields__ or (name != written and name in value):
            unknown[f"{prefix}{written}"[:80]] = None
        elif name not in _NESTED:
            if item is not None:
                kept[name] = _plain(name, item)
        elif isinstance(item, list):
            kept[name] = [_known_fields(one, _NESTED[name], f"{name}.", unknown) for one in item]
        else:
            kept[name] = _known_fields(item, _NESTED[name], f"{name}.", unknown)
    return kept


def _plain(name: str, value: Any) -> Any:
    """NumPy's values, Python's dates and room numbers, as the record's fields hold them."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, date):
        return value.isoformat()
    if name == "timestamp" and type(value) in (int, float):
        return str(value)  # to be told that an epoch number needs a zone
    return str(value) if name == "room" and type(value) is int else value
