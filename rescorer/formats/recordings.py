"""The utterances of one recording, taken together."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from rescorer.errors import InputError
from rescorer.limits import Limit
from rescorer.records import Hypothesis, Record
from rescorer.text.scripts import has_unspaced

_SEGMENTS = Limit(20_000, "segments in a request for one result")


def by_recording(records: Iterable[Record]) -> dict[str, list[Record]]:
    """Under the name of their file, where it is one recording; else each under its id."""
    found: dict[str, list[Record]] = {}
    for number, record in enumerate(records, 1):
        name = str(number if record.id is None else record.id)
        file = str(record.conversation)
        if (record.read_from or "").startswith(f"{file}, line"):  # a segment, named `stem-2`
            stem = Path(file.removesuffix(".gz")).stem
            name = name if name.rpartition("/")[2] == stem else name.rpartition("-")[0] or stem
        found.setdefault(name, []).append(record)
    return found


def plain_name(name: str) -> str:
    """What two files of one recording share: `ann/Call.aws` and `call` are both `call`."""
    return name.rpartition("/")[2].partition(".")[0].casefold()


def joined(records: Sequence[Record]) -> Record:
    """One record. Of several, it has the first hypotheses end to end, and the context of all."""
    if len(records) == 1:
        return records[0]
    firsts = [record.hypotheses[0] for record in records if record.hypotheses]
    words = [word for one in firsts for word in one.words or ()]
    text = _end_to_end(one.text for one in firsts)
    shown = _end_to_end(one.shown for one in firsts)
    first = records[0]
    return replace(
        first,
        hypotheses=[
            Hypothesis(text, words=words or None, display=shown if shown != text else None)
        ],
        speaker=first.speaker if all(one.speaker == first.speaker for one in records) else None,
        language=first.language if all(one.language == first.language for one in records) else None,
        warnings=list(dict.fromkeys(warning for one in records for warning in one.warnings)),
    )


def _end_to_end(texts: Iterable[str]) -> str:
    """With a space at each seam, unless the text on both sides is written without spaces."""
    pieces: list[str] = []
    for text in filter(None, texts):
        if pieces and not (has_unspaced(pieces[-1][-2:]) and has_unspaced(text[:2])):
            pieces.append(" ")
        pieces.append(text)
    return "".join(pieces)


def as_one(records: Iterable[Record], may_join: bool = True) -> Record:
    """The record that a request for a single result means.

    Final results stand in place of partial ones, and the segments of one transcript are joined.
    """
    finals: list[Record] = []
    partial = None
    for count, record in enumerate(records, 1):
        _SEGMENTS.check(count)
        if record.partial:
            partial = record
            continue
        finals.append(record)
        if len(finals) > 1 and not (
            may_join and all(map(_is_unnamed_segment, (finals[0], record)))
        ):
            raise InputError("the body holds several utterances; post it to /v1/rescore/batch")
    if finals:
        return joined(finals)
    if partial:
        return partial
    raise InputError("the body holds no utterance")


def is_segment(record: Record) -> bool:
    """Whether joining it to others loses nothing: it has one hypothesis, and no score."""
    hypotheses = record.hypotheses or ()
    return len(hypotheses) == 1 and hypotheses[0].score is None


def _is_unnamed_segment(record: Record) -> bool:
    return record.id is None and is_segment(record)
