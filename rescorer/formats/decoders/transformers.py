"""The beams of Hugging Face `generate`, as JSON, with the decoded `text` beside the token ids."""

from collections.abc import Iterator
from itertools import dropwhile
from typing import Annotated

from msgspec import Meta

from rescorer.errors import InputError
from rescorer.formats.decoders.common import Output, Utterance, as_records, documents, list_size
from rescorer.formats.decoders.subwords import LengthPenalty, as_text, summed_beams
from rescorer.formats.source import Source
from rescorer.records import Name, Record

_WHISPER_SPECIAL_IDS = range(50256, 51866)


class _Beams(Output):
    sequences: tuple[list[int] | str, ...] = ()
    text: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    sequences_scores: list[float] | None = None
    beam_indices: tuple[list[int], ...] = ()
    length_penalty: LengthPenalty = 1.0
    num_return_sequences: Annotated[int, Meta(ge=1)] | None = None
    id: Name | None = None


def read(source: Source) -> Iterator[Record]:
    return as_records(source, _utterances(source))


def _utterances(source: Source) -> Iterator[Utterance]:
    for place, beams in documents(source, _Beams):
        decoded = beams.text or beams.texts or [it for it in beams.sequences if isinstance(it, str)]
        if not decoded:
            raise InputError(f"{place}: add `text`, the result of `batch_decode(sequences)`")
        texts, scores = [as_text(text) for text in decoded], beams.sequences_scores or []
        lengths = [sum(index >= 0 for index in indices) for indices in beams.beam_indices] or [
            _generated_length(ids) for ids in beams.sequences if isinstance(ids, list)
        ]
        if len(scores) not in (0, len(texts)):
            raise InputError(f"{place}: the texts and scores differ in number")
        stated = beams.num_return_sequences or source.list_size
        size = list_size(scores or [0.0] * len(texts), stated, place)  # a batch comes flat
        for first in range(0, len(texts), size):
            one = slice(first, first + size)
            fields = summed_beams(
                texts[one], scores[one], lengths[one], beams.length_penalty, place
            )
            batched = beams.id is not None and size < len(texts)
            name = f"{beams.id}-{first // size + 1}" if batched else beams.id
            yield place, {**fields, "id": name}


def _generated_length(ids: list[int]) -> int:
    """Without the prompt and the padding. The end mark counts."""
    length = len(list(dropwhile(lambda token: token in _WHISPER_SPECIAL_IDS, ids[1:])))
    padding = next((count for count, token in enumerate(reversed(ids)) if token != ids[-1]), 0)
    return length - max(padding - 1, 0)
