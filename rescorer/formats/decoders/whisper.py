"""The JSON of Whisper, faster-whisper, WhisperX, OpenAI's API and the `transformers` pipeline.

Each segment is a record with one hypothesis.
"""

from bisect import bisect_right
from collections.abc import Iterator
from math import exp

from msgspec import Struct

from rescorer.errors import InputError
from rescorer.formats.decoders.common import Fields, Utterance, as_records, documents
from rescorer.formats.decoders.turns import timed_word, turns, utterance
from rescorer.formats.source import Source
from rescorer.records import Name, Record
from rescorer.text.scripts import cut

# OpenAI's API gives the language's name, where the others give its tag.
_LANGUAGES = (
    "english:en chinese:zh mandarin:zh cantonese:yue spanish:es french:fr german:de italian:it "
    "portuguese:pt dutch:nl russian:ru japanese:ja korean:ko arabic:ar hindi:hi turkish:tr "
    "polish:pl swedish:sv ukrainian:uk vietnamese:vi indonesian:id thai:th"
)
_MOST_CHARACTERS = 6  # in a word of a script that has no spaces
_TAGS = dict(pair.split(":") for pair in _LANGUAGES.split())


class _Word(Struct):
    word: str | None = None
    text: str = ""  # whisper-timestamped
    start: float | None = None  # WhisperX cannot time some numerals
    end: float | None = None
    probability: float | None = None
    score: float | None = None  # WhisperX
    confidence: float | None = None  # whisper-timestamped
    speaker: Name | None = None


_OldWord = tuple[float, float, str, float]  # faster-whisper's, while it was a named tuple


class _Segment(Struct):
    text: str | None = None
    start: float | None = None
    words: list[_Word | _OldWord] | None = None
    speaker: Name | None = None
    language: str | None = None


class _Chunk(Struct):
    text: str
    timestamp: tuple[float | None, float | None] = (None, None)
    language: str | None = None


class _Token(Struct):
    token: str
    logprob: float


class _Transcript(_Segment):
    """A whole transcript, or one of a list of segments."""

    segments: list[_Segment] | None = None
    chunks: list[_Chunk] | None = None
    logprobs: list[_Token] | None = None  # of OpenAI's later models, which give no times
    task: str | None = None
    error: object = None


def read(source: Source) -> Iterator[Record]:
    return as_records(source, _utterances(source), one_recording=True)


def _utterances(source: Source) -> Iterator[Utterance]:
    for place, transcript in documents(source, _Transcript):
        if transcript.text is None and transcript.segments is None:
            cause = "the service sent an error" if transcript.error else "no `text` or `segments`"
            raise InputError(f"{place}: not Whisper's transcript: {cause}")
        for number, segment in enumerate(_segments(transcript), 1):
            if segment.text is None:
                raise InputError(f"{place}, segment {number}: it has no `text`")
            name = (segment.language or transcript.language or "").strip().lower()
            language = "en" if transcript.task == "translate" else _TAGS.get(name, name or None)
            for fields in _turns(segment, segment.text):
                yield f"{place}, segment {number}", {**fields, "language": language}


def _segments(transcript: _Transcript) -> list[_Segment]:
    chunks = transcript.chunks or []
    if not all(_is_word(chunk.text) for chunk in chunks):
        return [_Segment(one.text, one.timestamp[0], language=one.language) for one in chunks]
    if chunks and not any(chunk.text.isspace() for chunk in chunks):  # else they are letters
        transcript.words = [_Word(chunk.text, "", *chunk.timestamp) for chunk in chunks]
        transcript.language = transcript.language or chunks[0].language
    if not (segments := transcript.segments):
        transcript.text = transcript.text or ""
        transcript.words = transcript.words or _from_tokens(
            transcript.text, transcript.logprobs or []
        )
        return [transcript]
    if transcript.words and not any(segment.words for segment in segments):  # OpenAI's API
        starts = [segment.start or 0 for segment in segments[1:]]
        for segment in segments:
            segment.words = []
        for word in map(_named, transcript.words):
            middle = ((word.start or 0) + (word.end or 0)) / 2
            segments[bisect_right(starts, middle)].words.append(word)  # type: ignore[union-attr]
    return segments


def _is_word(text: str) -> bool:
    return len(text.split()) <= 1 and len(cut(text).split()) <= _MOST_CHARACTERS


def _from_tokens(text: str, tokens: list[_Token]) -> list[_Word | _OldWord]:
    """As in Whisper, a word's confidence is the mean of its tokens', leaving out punctuation."""
    groups: list[list[float]] = []
    for one in tokens:
        if one.token[:1].isspace() or not groups:
            groups.append([])
        if any(map(str.isalnum, one.token)):
            groups[-1].append(exp(min(one.logprob, 0)))
    if len(groups) != len(spellings := text.split()):
        return []
    means = (sum(group) / len(group) if group else None for group in groups)
    return [_Word(word, probability=mean) for word, mean in zip(spellings, means, strict=True)]


def _turns(segment: _Segment, text: str) -> list[Fields]:
    listed = list(map(_named, segment.words or ()))
    words = [
        timed_word(word.word or word.text, word.start, word.end, _confidence(word))
        for word in listed
    ]
    # WhisperX also labels each word, but less steadily than the segment.
    if segment.speaker is None and any(word.speaker is not None for word in listed):
        return turns(text, words, [word.speaker for word in listed])
    return [utterance(text, words, segment.start, speaker=segment.speaker)]


def _named(word: _Word | _OldWord) -> _Word:
    return word if isinstance(word, _Word) else _Word(word[2], "", word[0], word[1], word[3])


def _confidence(word: _Word) -> float | None:
    if word.probability is not None:
        return word.probability
    return word.confidence if word.score is None else word.score
