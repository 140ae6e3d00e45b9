"""Azure Speech: simple and detailed results, and batch and fast transcriptions.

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
    ranked,
)
from rescorer.formats.decoders.turns import timed_word, voice
from rescorer.formats.source import Source
from rescorer.records import Name, Record

_TICKS_PER_SECOND = 1e7


class _Timed(Output, kw_only=True):
    offset: float | str | None = None  # ticks; in a batch result, an ISO 8601 duration
    duration: float | str | None = None
    offset_in_ticks: float | None = None
    duration_in_ticks: float | None = None
    offset_milliseconds: float | None = None
    duration_milliseconds: float | None = None

    def count_in_milliseconds(self) -> None:
        """Fast transcription first gave these under the names that elsewhere hold ticks."""
        if isinstance(self.offset, float) and isinstance(self.duration, float):
            self.offset_milliseconds, self.duration_milliseconds = self.offset, self.duration
            self.offset = self.duration = None

    @property
    def start(self) -> float | None:
        return _seconds(self.offset_milliseconds, self.offset_in_ticks, self.offset)

    @property
    def end(self) -> float | None:
        length = _seconds(self.duration_milliseconds, self.duration_in_ticks, self.duration)
        return None if self.start is None or length is None else round(self.start + length, 7)


class _Word(_Timed):
    word: str = ""
    display_text: str = ""
    text: str = ""
    confidence: float | None = None


class _Entry(Output):
    lexical: str | None = None  # Whisper models give only `display`
    display: str | None = None
    words: tuple[_Word, ...] = ()
    display_words: tuple[_Word, ...] = ()


class _Phrase(_Timed):
    recognition_status: Name | None = None
    n_best: list[_Entry] | None = None
    display_text: str | None = None  # of a simple result
    text: str | None = None  # of a fast transcription, as are `words`
    words: tuple[_Word, ...] = ()
    speaker_id: Name | None = None
    speaker: Name | None = None
    channel: Name | None = None
    locale: str | None = None


class _Document(_Phrase):
    recognized_phrases: list[_Phrase] | None = None
    phrases: list[_Phrase] | None = None


def read(source: Source) -> Iterator[Record]:
    return as_records(source, _utterances(source), one_recording=True)


def _utterances(source: Source) -> Iterator[Utterance]:
    for place, document in documents(source, _Document):
        batch = document.recognized_phrases if document.phrases is None else document.phrases
        for timed in (one for phrase in document.phrases or () for one in (phrase, *phrase.words)):
            timed.count_in_milliseconds()
        if batch == []:
            yield place, nothing_heard()
        several = len({phrase.channel for phrase in batch or ()}) > 1
        # A batch result lists one channel after another.
        for phrase in [document] if batch is None else sorted(batch, key=lambda it: it.start or 0):
            named = phrase.speaker if phrase.speaker_id is None else phrase.speaker_id
            speaker = voice(phrase.channel if several else None, named)
            context = {"offset": phrase.start, "speaker": speaker, "language": phrase.locale}
            yield place, _heard(phrase, place) | context


def _heard(phrase: _Phrase, place: str) -> Fields:
    if phrase.n_best:
        return {"hypotheses": ranked([_hypothesis(entry, place) for entry in phrase.n_best])}
    succeeded = phrase.recognition_status in (None, "Success", 0)
    text = phrase.display_text if phrase.text is None else phrase.text
    if succeeded and text is not None:
        return {"hypotheses": [_hypothesis(_Entry(text, words=phrase.words), place)]}
    if succeeded and phrase.n_best is None:
        raise InputError(f"{place}: not Azure's result: it has no `NBest` or `DisplayText`")
    return nothing_heard(
        f"Azure gave no words: its status is {str(phrase.recognition_status)[:40]}"
    )


def _hypothesis(entry: _Entry, place: str) -> Fields:
    if entry.lexical is None and entry.display is None:
        raise InputError(f"{place}: an entry of `NBest` has no `Lexical` or `Display`")
    words = [
        timed_word(it.word or it.display_text or it.text, it.start, it.end, it.confidence)
        for it in entry.words or entry.display_words
    ]
    text = entry.lexical or entry.display or ""
    return {"text": text, "display": entry.display, "words": words or None}


def _seconds(milliseconds: float | None, *spellings: float | str | None) -> float | None:
    for ticks in spellings:
        if isinstance(ticks, float) or (isinstance(ticks, str) and ticks.isdecimal()):
            return float(ticks) / _TICKS_PER_SECOND
    return None if milliseconds is None else milliseconds / 1000
