"""The results of CTranslate2's `Whisper.generate`, with their attributes as JSON fields."""

from collections.abc import Iterator

from rescorer.errors import InputError
from rescorer.formats.decoders.common import Output, Utterance, as_records, documents
from rescorer.formats.decoders.subwords import LengthPenalty, as_text, summed_beams
from rescorer.formats.source import Source
from rescorer.records import Name, Record


class _Result(Output):
    sequences: tuple[list[str] | str, ...] = ()
    sequences_ids: tuple[list[int], ...] = ()
    scores: list[float] | None = None
    text: tuple[str, ...] = ()
    length_penalty: LengthPenalty = 1.0
    id: Name | None = None


def read(source: Source) -> Iterator[Record]:
    return as_records(source, _utterances(source))


def _utterances(source: Source) -> Iterator[Utterance]:
    for place, result in documents(source, _Result):
        texts = [as_text(beam) for beam in result.text or result.sequences]
        if not texts:
            raise InputError(f"{place}: not CTranslate2's output: it has no `sequences` or `text`")
        tokens = result.sequences_ids or [one for one in result.sequences if isinstance(one, list)]
        lengths = [len(beam) for beam in tokens]
        fields = summed_beams(texts, result.scores, lengths, result.length_penalty, place)
        yield place, {**fields, "id": result.id}
