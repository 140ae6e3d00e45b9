"""What the decoders' readers share. A reader describes utterances; `as_records` checks them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import Any, TypeVar

import msgspec

from rescorer.errors import InputError, located
from rescorer.formats.json_values import parse_output
from rescorer.formats.jsonl import read_record
from rescorer.formats.source import Lines, Source
from rescorer.records import Record

Fields = dict[str, Any]  # of a record or a hypothesis, as they would be in JSON
Utterance = tuple[str, Fields]  # where it stands in the input, and its record
Shape = TypeVar("Shape")
_NESTING = (dict, list)
_FIELDS: dict[str, str] = {}  # of every `Output`, under their plain names


@lru_cache(maxsize=1024)
def _plain_name(name: str) -> str:
    return name.lower().replace("_", "")


class Output(msgspec.Struct):
    """A piece of a decoder's JSON. `startTime`, `StartTime` and `start_time` are one field.

    A format with only one spelling uses a plain `Struct`, which is read several times as fast.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        for name in cls.__annotations__:
            if (other := _FIELDS.setdefault(_plain_name(name), name)) != name:
                raise TypeError(f"spell the field {name} as another Output does: {other}")


def documents(
    source: Source, shape: type[Shape], lines: Lines | None = None, telltale: str | None = None
) -> Iterator[tuple[str, Shape]]:
    """Each JSON object of the source, with its place. An array stands for its items.

    Text that holds `telltale` spells its fields as `shape` does, and so is read as fast as a
    plain `Struct`. Those are all single transcripts, in which NaN is a time that is unknown.
    """
    is_exact = not issubclass(shape, Output)
    for place, text in source.json_texts(lines):
        is_direct = is_exact or (telltale is not None and telltale in text)
        if is_direct and (document := _decoded(text, shape)) is not None:
            yield place, document
            continue
        with located(place):
            value = parse_output(text, nan_is_null=is_exact)
        if isinstance(value, list):
            for number, item in enumerate(value, 1):
                yield f"{place}, item {number}", convert(item, shape, f"{place}, item {number}")
        else:
            yield place, convert(value, shape, place)


def _decoded(text: str, shape: type[Shape]) -> Shape | None:
    try:
        return msgspec.json.decode(text, type=shape, strict=False)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None


def convert(value: Any, shape: type[Shape], place: str) -> Shape:
    try:
        named = _with_field_names(value) if issubclass(shape, Output) else value
        return msgspec.convert(named, shape, strict=False)
    except (msgspec.ValidationError, UnicodeError, RecursionError) as error:
        raise InputError(f"{place}: not this decoder's output: {error}") from None


def _with_field_names(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            _FIELDS.get(_plain_name(name[:80]), name): _with_field_names(item)
            if type(item) in _NESTING
            else item
            for name, item in value.items()
            if item is not None  # SDKs write null for what the services leave out
        }
    return [_with_field_names(item) for item in value] if isinstance(value, list) else value


def as_records(
    source: Source, utterances: Iterable[Utterance], *, one_recording: bool = False
) -> Iterator[Record]:
    """Those without an id take the file's name, numbered if there are several.

    The utterances of `one_recording` form a conversation. A request names its own of both.
    Partial results count only in a request: a file also holds the final ones that replace them.
    """
    rest = (one for one in utterances if source.is_request or not one[1].get("partial"))
    first = list(islice(rest, 2 if source.path else 0))
    for number, (place, fields) in enumerate(chain(first, rest), 1):
        if not source.is_request and fields.get("id") is None:
            numbered = f"{source.stem}-{number}" if source.stem else str(number)
            fields["id"] = source.stem if len(first) == 1 else numbered
        if not source.is_request and one_recording:
            fields["conversation"] = str(source)
        yield read_record(fields, place, None)


def nothing_heard(warning: str | None = None) -> Fields:
    return {"hypotheses": [{"text": ""}], "warnings": [warning] if warning else []}


def ranked(hypotheses: list[Fields]) -> list[Fields]:
    """A service's alternatives, without the empty placeholders that may follow its choice."""
    return (hypotheses[:1] or [{"text": ""}]) + [one for one in hypotheses[1:] if one["text"]]


def read_score(text: str, place: str) -> float:
    try:
        score = float(text)
    except ValueError:
        score = math.nan
    if not math.isfinite(score):
        raise InputError(f"{place}: expected a finite score, such as -12.5")
    return score


def list_size(scores: Sequence[float], stated: int | None, place: str) -> int:
    """The length of the lists in a flat run of them. Each is best first, so a rise begins one."""
    rises = [at for at in range(1, len(scores)) if scores[at] > scores[at - 1]]
    size = stated or math.gcd(len(scores), *rises) or 1
    if len(scores) % size:
        raise InputError(f"{place}: {len(scores)} hypotheses do not make whole lists of {size}")
    if size == 1 and rises and not stated:
        raise InputError(
            f"{place}: the scores do not show where each list ends; is one short? Give --list-size"
        )
    return size
