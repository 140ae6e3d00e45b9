"""AssemblyAI's transcript of a recording. Its times are in milliseconds."""

from collections.abc import Iterator

from msgspec import Struct

from rescorer.errors import InputError
from rescorer.formats.decoders.common import Fields, Utterance, as_records, documents
from rescorer.formats.decoders.turns import in_spoken_order, timed_word, turns, utterance
from rescorer.formats.source import Source
from rescorer.records import Name, Record


class _Word(Struct):
    text: str
    start: float
    end: float
    confidence: float | None = None
    speaker: Name | None = None  # with several channels, it names the channel too: `1A`
    channel: Name | None = None


class _Utterance(_Word):
    words: list[_Word] | None = None


class _Transcript(Struct):
    status: str | None = None
    text: str | None = None
    words: list[_Word] | None = None
    utterances: list[_Utterance] | None = None
    sentences: list[_Utterance] | None = None  # from the routes of these names
    paragraphs: list[_Utterance] | None = None
    language_code: str | None = None


def read(source: Source) -> Iterator[Record]:
    return as_records(source, _utterances(source), one_recording=True)


def _utterances(source: Source) -> Iterator[Utterance]:
    for place, transcript in documents(source, _Transcript):
        language = (transcript.language_code or "").replace("_", "-") or None
        for number, fields in enumerate(_records(transcript, place), 1):
            yield f"{place}, utterance {number}", {**fields, "language": language}


def _records(transcript: _Transcript, place: str) -> list[Fields]:
    if (transcript.status or "completed").lower() != "completed":
        raise InputError(f"{place}: no transcript: its status is {transcript.status!r:.40}")
    if listed := transcript.utterances or transcript.sentences or transcript.paragraphs:
        return in_spoken_order(
            utterance(one.text, _words(one.words), one.start / 1000, speaker=_speaker(one))
            for one in listed
        )
    if transcript.text is None and transcript.status is None:
        raise InputError(f"{place}: not AssemblyAI's transcript: it has no `text`")
    speakers = [_speaker(word) for word in transcript.words or ()]
    return turns(transcript.text or "", _words(transcript.words), speakers)


def _speaker(word: _Word) -> Name | None:
    return word.channel if word.speaker is None else word.speaker


def _words(words: list[_Word] | None) -> list[Fields]:
    return [
        timed_word(it.text, it.start / 1000, it.end / 1000, it.confidence) for it in words or ()
    ]
