"""Amazon Transcribe batch jobs run with `ShowAlternatives`. They give ranks, and no scores."""

from collections.abc import Iterator

from rescorer.errors import InputError
from rescorer.formats.decoders.common import Fields, Output, Utterance, as_records, documents
from rescorer.formats.source import Source
from rescorer.records import Record


class _Item(Output):
    content: str
    start_time: float | None = None  # punctuation has no times
    end_time: float | None = None
    confidence: float | None = None


class _Alternative(Output):
    transcript: str
    items: tuple[_Item, ...] = ()


class _Segment(Output):
    alternatives: list[_Alternative]
    start_time: float | None = None


class _Results(Output):
    segments: list[_Segment] | None = None


class _Job(Output):
    results: _Results


def read(source: Source) -> Iterator[Record]:
    return as_records(source, _utterances(source), one_recording=True)


def _utterances(source: Source) -> Iterator[Utterance]:
    for place, job in documents(source, _Job):
        if job.results.segments is None:
            raise InputError(f"{place}: no `results.segments`; run the job with ShowAlternatives")
        for number, segment in enumerate(job.results.segments, 1):
            hypotheses = [_hypothesis(one) for one in segment.alternatives] or [{"text": ""}]
            fields = {"hypotheses": hypotheses, "offset": segment.start_time}
            yield f"{place}, segment {number}", fields


def _hypothesis(alternative: _Alternative) -> Fields:
    words = [
        {
            "word": it.content,
            "start": it.start_time,
            "end": it.end_time,
            "confidence": it.confidence,
        }
        for it in alternative.items
        if it.start_time is not None
    ]
    return {"text": alternative.transcript, "words": words or None}
