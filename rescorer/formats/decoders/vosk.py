"""Vosk's results, as `Result()` returns them, one after another."""

from collections.abc import Iterator

from rescorer.errors import InputError
from rescorer.formats.decoders.common import (
    Fields,
    Output,
    Utterance,
    as_records,
    documents,
    nothing_heard,
)
from rescorer.formats.decoders.turns import timed_word
from rescorer.formats.source import Source
from rescorer.records import Name, Record


class _Word(Output):
    word: str
    start: float
    end: float
    conf: float | None = None


class _Alternative(Output):
    text: str | None = None
    confidence: float | None = None  # despite its name, the path's total log score
    result: tuple[_Word, ...] = ()


class _Result(_Alternative):
    alternatives: list[_Alternative] | None = None
    partial: str | None = None
    partial_result: tuple[_Word, ...] = ()
    id: Name | None = None


def read(source: Source) -> Iterator[Record]:
    return as_records(source, _utterances(source), one_recording=True)


def _utterances(source: Source) -> Iterator[Utterance]:
    for place, result in documents(source, _Result):
        if result.alternatives is None and result.text is None:
            if result.partial is None:
                raise InputError(f"{place}: not Vosk's output: it has no `alternatives` or `text`")
            heard = _hypothesis(_Alternative(result.partial, result=result.partial_result))
            yield place, {"hypotheses": [heard], "id": result.id, "partial": True}
            continue
        alternatives = result.alternatives or [result]
        fields = nothing_heard()  # silence comes with a score that is only a placeholder
        if any(alternative.text for alternative in alternatives):
            fields = {"hypotheses": [_hypothesis(alternative) for alternative in alternatives]}
        offset = alternatives[0].result[0].start if alternatives[0].result else None
        yield place, {**fields, "id": result.id, "offset": offset}


def _hypothesis(alternative: _Alternative) -> Fields:
    words = [timed_word(one.word, one.start, one.end, one.conf) for one in alternative.result]
    text = (alternative.text or "").strip()
    return {"text": text, "score": alternative.confidence, "words": words or None}
