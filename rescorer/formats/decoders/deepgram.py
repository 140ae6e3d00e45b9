"""Deepgram: the response for a recording, or the messages of a stream."""

from collections.abc import Iterator

from msgspec import Struct

from rescorer.errors import InputError
from rescorer.formats.decoders.common import Fields, Utterance, as_records, documents, ranked
from rescorer.formats.decoders.turns import (
    commonest,
    in_spoken_order,
    timed_word,
    turns,
    utterance,
    voice,
)
from rescorer.formats.source import Source
from rescorer.records import Name, Record


class _Word(Struct):
    word: str
    punctuated_word: str | None = None
    start: float | None = None
    end: float | None = None
    confidence: float | None = None
    speaker: int | None = None


class _Alternative(Struct):
    transcript: str | None = None
    words: list[_Word] | None = None


class _Channel(Struct):
    alternatives: list[_Alternative]
    detected_language: str | None = None


class _Utterance(_Alternative):
    start: float | None = None
    channel: int | None = None
    speaker: int | None = None


class _Results(Struct):
    channels: list[_Channel]
    utterances: list[_Utterance] | None = None


class _Message(_Alternative):
    results: _Results | None = None  # for a recording; the rest is a stream's
    type: str | None = None
    channel: _Channel | list[int] | None = None  # a list in the messages that hold no words
    channel_index: tuple[int, int] | None = None  # which one, and of how many
    start: float | None = None
    is_final: bool | None = None
    event: str | None = None  # of a `TurnInfo` message
    audio_window_start: float | None = None
    err_code: Name | None = None


def read(source: Source) -> Iterator[Record]:
    return as_records(source, _utterances(source), one_recording=True)


def _utterances(source: Source) -> Iterator[Utterance]:
    for place, message in documents(source, _Message):
        if message.results:
            for number, fields in enumerate(_recorded(message.results), 1):
                yield f"{place}, utterance {number}", fields
        elif isinstance(message.channel, _Channel):
            index, count = message.channel_index or (0, 1)
            found = _heard(message.channel, index if count > 1 else None, message.is_final is False)
            for fields in found:
                start = message.start if fields["offset"] is None else fields["offset"]
                yield place, {**fields, "offset": start, "partial": message.is_final is False}
        elif message.type == "TurnInfo":
            fields = utterance(
                message.transcript or "", _words(message), message.audio_window_start
            )
            yield place, {**fields, "partial": message.event != "EndOfTurn"}
        elif message.err_code or message.type == "Error":
            raise InputError(f"{place}: Deepgram sent an error, and no transcript")
        elif not message.type:
            raise InputError(f"{place}: no transcript from Deepgram: it has no `results`")


def _recorded(results: _Results) -> list[Fields]:
    several = len(results.channels) > 1
    if not results.utterances:
        found = (
            _heard(channel, index if several else None)
            for index, channel in enumerate(results.channels)
        )
        return in_spoken_order(fields for records in found for fields in records)
    languages = dict(enumerate(channel.detected_language for channel in results.channels))
    return in_spoken_order(
        utterance(
            one.transcript or "",
            _words(one),
            one.start,
            speaker=voice(one.channel if several else None, one.speaker),
            language=languages.get(one.channel or 0),
        )
        for one in results.utterances
    )


def _heard(channel: _Channel, index: int | None, whole: bool = False) -> list[Fields]:
    """A list of alternatives cannot be cut into turns, and a partial result stays `whole`."""
    first, *others = channel.alternatives or [_Alternative()]
    speakers = [word.speaker for word in first.words or ()]
    text, language = first.transcript or "", channel.detected_language
    if not (others or whole):
        return turns(text, _words(first), speakers, index, language=language)
    hypotheses = [
        {"text": one.transcript or "", "words": _words(one) or None} for one in (first, *others)
    ]
    speaker = voice(index, commonest(speakers))
    fields = utterance(text, _words(first), speaker=speaker, language=language)
    return [{**fields, "hypotheses": ranked(hypotheses)}]


def _words(alternative: _Alternative) -> list[Fields]:
    return [
        timed_word(word.punctuated_word or word.word, word.start, word.end, word.confidence)
        for word in alternative.words or ()
    ]
