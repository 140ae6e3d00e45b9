"""Azure Speech: detailed results and batch transcriptions.

The service's own choice comes first even when a later entry has a higher `Confidence`, so the
order of the list is the prior.
"""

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
from rescorer.formats.source import Source
from rescorer.records import Name, Record

_TICKS_PER_SECOND = 1e7


class _Timed(Output, kw_only=True):
    offset: float | str | None = None  # ticks; in a batch result, an ISO 8601 duration
    duration: float | str | None = None
    offset_in_ticks: float | None = None
    duration_in_ticks: float | None = None

    @property
    def start(self) -> float | None:
        return _seconds(self.offset_in_ticks, self.offset)

    @property
    def end(self) -> float | None:
        length = _seconds(self.duration_in_ticks, self.duration)
        return None if self.start is None or length is None else round(self.start + length, 7)


class _Word(_Timed):
    word: str


class _Entry(Output):
    lexical: str
    display: str | None = None
    words: list[_Word] | None = None


class _Phrase(_Timed):
    recognition_status: Name | None = None
    n_best: list[_Entry] | None = None
    speaker_id: Name | None = None
    speaker: Name | None = None
    recognized_phrases: "list[_Phrase] | None" = None


def read(source: Source) -> Iterator[Record]:
    return as_records(source, _utterances(source), one_recording=True)


def _utterances(source: Source) -> Iterator[Utterance]:
    for place, document in documents(source, _Phrase):
        batch = document.recognized_phrases
        # A batch result lists one channel after another.
        for phrase in [document] if batch is None else sorted(batch, key=lambda it: it.start or 0):
            speaker = phrase.speaker if phrase.speaker_id is None else phrase.speaker_id
            yield place, {**_heard(phrase, place), "offset": phrase.start, "speaker": speaker}


def _heard(phrase: _Phrase, place: str) -> Fields:
    if phrase.n_best:
        return {"hypotheses": [_hypothesis(entry) for entry in phrase.n_best]}
    if phrase.n_best is None and phrase.recognition_status in (None, "Success", 0):
        raise InputError(f"{place}: no `NBest`; ask Azure for the detailed output format")
    return nothing_heard(
        f"Azure gave no words: its status is {str(phrase.recognition_status)[:40]}"
    )


def _hypothesis(entry: _Entry) -> Fields:
    words = [{"word": it.word, "start": it.start, "end": it.end} for it in entry.words or []]
    return {"text": entry.lexical, "display": entry.display, "words": words or None}


def _seconds(*spellings: float | str | None) -> float | None:
    for ticks in spellings:
        if isinstance(ticks, float) or (isinstance(ticks, str) and ticks.isdecimal()):
            return float(ticks) / _TICKS_PER_SECOND
    return None
