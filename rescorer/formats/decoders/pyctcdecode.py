"""The beams of pyctcdecode's `decode_beams`, or of `Wav2Vec2ProcessorWithLM.decode`, as JSON."""

from collections.abc import Iterator
from typing import Any

from rescorer.errors import InputError, located
from rescorer.formats.decoders.common import Fields, Output, Utterance, as_records, convert
from rescorer.formats.source import Source
from rescorer.records import Record, parse_json


class _Offsets(Output):
    word: str
    start_offset: float
    end_offset: float


class _Beam(Output):
    text: str
    logit_score: float
    lm_score: float  # the total: logit_score, the weighted LM, and word and hotword bonuses
    text_frames: list[tuple[str, tuple[float, float]]] | None = None
    word_offsets: list[_Offsets] | None = None


def read(source: Source) -> Iterator[Record]:
    return as_records(source, _utterances(source))


def _utterances(source: Source) -> Iterator[Utterance]:
    for place, text in source.json_texts():
        with located(place):
            lists = _lists(parse_json(text))
        for items in lists:
            beams = [convert(_named(item), _Beam, place) for item in items]
            fused = any(beam.lm_score != beam.logit_score for beam in beams)
            hypotheses = [_hypothesis(beam, fused, source.frame_shift) for beam in beams]
            yield place, {"hypotheses": hypotheses}


def _lists(value: Any) -> list[list[Any]]:
    """The beams of each utterance in one JSON value."""
    if isinstance(value, dict):  # from transformers: a list for each field, or one beam
        columns = {name: column for name, column in value.items() if isinstance(column, list)}
        if "text" not in columns:
            return [[value]]
        if len(set(map(len, columns.values()))) == 1:
            rows = zip(*columns.values(), strict=True)
            return [[dict(zip(columns, row, strict=True)) for row in rows]]
    elif isinstance(value, list) and value:
        is_batch = all(isinstance(it, list) and it and not isinstance(it[0], str) for it in value)
        return value if is_batch else [value]
    raise InputError("not pyctcdecode's output: expected a list of beams")


def _named(beam: Any) -> Any:
    """A tuple has the LM's state as its second item, unless it crossed between processes."""
    if isinstance(beam, list) and len(beam) in (4, 5):
        names = ("text", "text_frames", "logit_score", "lm_score")
        return dict(zip(names, [beam[0], *beam[-3:]], strict=True))
    return beam


def _hypothesis(beam: _Beam, fused: bool, frame_shift: float | None) -> Fields:
    hypothesis: Fields = {"text": beam.text, "score": beam.lm_score}
    if fused:
        hypothesis |= {"acoustic": beam.logit_score, "lm": beam.lm_score - beam.logit_score}
    frames = beam.text_frames or [
        (word.word, (word.start_offset, word.end_offset)) for word in beam.word_offsets or []
    ]
    if frames and frame_shift:
        hypothesis["words"] = [
            {
                "word": word,
                "start": round(start * frame_shift, 6),
                "end": round(end * frame_shift, 6),
            }
            for word, (start, end) in frames
        ]
    return hypothesis
