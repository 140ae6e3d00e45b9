"""Amazon Transcribe: a batch job's output, or a stream's events. They give ranks, and no scores."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence

from rescorer.errors import InputError
from rescorer.formats.decoders.common import (
    Fields,
    Output,
    Utterance,
    as_records,
    documents,
    ranked,
)
from rescorer.formats.decoders.turns import commonest, in_spoken_order, timed_word, turns, voice
from rescorer.formats.source import Source
from rescorer.records import Name, Record


class _Item(Output, gc=False):
    content: str = ""
    confidence: float | None = None
    alternatives: "tuple[_Item, ...]" = ()  # where a job's own items keep those two
    type: str | None = None
    start_time: float | None = None
    end_time: float | None = None
    speaker_label: Name | None = None
    speaker: Name | None = None  # in a stream

    @property
    def is_word(self) -> bool:
        return self.start_time is not None and self.type != "punctuation"


class _Alternative(Output):
    transcript: str
    items: tuple[_Item, ...] = ()


class _Segment(Output):
    """Of a job run with `ShowAlternatives`, or of a stream."""

    alternatives: list[_Alternative] | None = None
    start_time: float | None = None
    channel_label: Name | None = None
    channel_id: Name | None = None
    is_partial: bool = False
    language_code: str | None = None


class _Channel(Output):
    channel_label: Name | None = None
    items: tuple[_Item, ...] = ()


class _Labels(Output):
    segments: tuple[_Item, ...] = ()  # of speakers
    channels: tuple[_Channel, ...] = ()


class _Results(Output):
    transcripts: tuple[_Alternative, ...] = ()
    items: tuple[_Item, ...] = ()
    segments: list[_Segment] | None = None
    speaker_labels: _Labels | None = None
    channel_labels: _Labels | None = None
    language_code: str | None = None


class _Stream(Output):
    results: list[_Segment] | None = None


class _Message(_Segment):
    results: _Results | None = None
    transcript: _Stream | None = None
    transcript_event: "_Message | None" = None


def read(source: Source) -> Iterator[Record]:
    return as_records(source, _utterances(source), one_recording=True)


def _utterances(source: Source) -> Iterator[Utterance]:
    for place, document in documents(source, _Message, telltale='"start_time"'):
        message = document.transcript_event or document
        if (job := message.results) and (job.transcripts or job.items or job.segments is not None):
            for number, fields in enumerate(_job(job), 1):
                yield f"{place}, segment {number}", {**fields, "language": job.language_code}
        elif message.transcript and message.transcript.results is not None:
            yield from ((place, _listed(one, _own_speaker)) for one in message.transcript.results)
        elif message.alternatives is not None:
            yield place, _listed(message, _own_speaker)
        else:
            raise InputError(
                f"{place}: no transcript from Amazon; a job's is the file at its TranscriptFileUri"
            )


def _job(job: _Results) -> list[Fields]:
    speaker_of = _speakers(job.speaker_labels.segments if job.speaker_labels else ())
    channels = job.channel_labels.channels if job.channel_labels else ()
    if job.segments:
        labels = {_key(it): one.channel_label for one in channels for it in one.items if it.is_word}
        for segment in job.segments:
            items = segment.alternatives[0].items if segment.alternatives else ()
            found = commonest(labels.get(_key(item)) for item in items)
            segment.channel_label = segment.channel_label or found
        return in_spoken_order(_listed(segment, speaker_of) for segment in job.segments)
    if len(channels) > 1:
        apart = (_turns("", one.items, speaker_of, one.channel_label) for one in channels)
        return in_spoken_order(fields for records in apart for fields in records)
    text = " ".join(one.transcript for one in job.transcripts)
    return _turns(text, job.items or (channels[0].items if channels else ()), speaker_of, None)


def _turns(
    text: str, items: Sequence[_Item], speaker_of: Callable, channel: Name | None
) -> list[Fields]:
    text = text or "".join(f"{' ' * item.is_word}{_said(item).content}" for item in items)
    spoken = [item for item in items if item.is_word]
    return turns(text, _words(spoken), list(map(speaker_of, spoken)), channel)


def _listed(segment: _Segment, speaker_of: Callable) -> Fields:
    alternatives = segment.alternatives or []
    spoken = [[item for item in one.items if item.is_word] for one in alternatives]
    hypotheses = [
        {"text": one.transcript, "words": _words(items) or None}
        for one, items in zip(alternatives, spoken, strict=True)
    ]
    speakers = map(speaker_of, (spoken and spoken[0]) or [_Item(start_time=segment.start_time)])
    return {
        "hypotheses": ranked(hypotheses),
        "offset": segment.start_time,
        "speaker": voice(segment.channel_label or segment.channel_id, commonest(speakers)),
        "language": segment.language_code,
        "partial": segment.is_partial,
    }


def _speakers(stretches: Sequence[_Item]) -> Callable[[_Item], Name | None]:
    """Gives an item's own label, or else that of the last stretch to begin by its middle."""
    stretches = sorted(stretches, key=lambda one: one.start_time or 0)
    starts = [one.start_time or 0 for one in stretches[1:]]

    def speaker_of(item: _Item) -> Name | None:
        if (own := _own_speaker(item)) is not None or not stretches:
            return own
        middle = ((item.start_time or 0) + (item.end_time or item.start_time or 0)) / 2
        return stretches[bisect_right(starts, middle)].speaker_label

    return speaker_of


def _own_speaker(item: _Item) -> Name | None:
    return item.speaker if item.speaker_label is None else item.speaker_label


def _said(item: _Item) -> _Item:
    return item.alternatives[0] if item.alternatives else item


def _key(item: _Item) -> tuple[float | None, str]:
    return item.start_time, _said(item).content


def _words(spoken: Sequence[_Item]) -> list[Fields]:
    return [
        timed_word(said.content, item.start_time, item.end_time, said.confidence)
        for item, said in zip(spoken, map(_said, spoken), strict=True)
    ]
