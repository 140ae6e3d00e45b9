"""NeMo's beams file: `text<TAB>score`, the same number of lines for each utterance."""

from collections.abc import Iterator

from rescorer.errors import InputError
from rescorer.formats.decoders.common import Utterance, as_records, list_size, read_score
from rescorer.formats.source import Source
from rescorer.formats.table import split_at_tabs
from rescorer.records import Record


def read(source: Source) -> Iterator[Record]:
    return as_records(source, _utterances(source))


def _utterances(source: Source) -> Iterator[Utterance]:
    numbers, texts, scores = [], [], []
    for number, line in source.lines():
        if line.isspace():
            continue
        *text, score = split_at_tabs(line.rstrip())
        if not text:
            raise InputError(f"{source.place(number)}: expected a text, a tab and a score")
        numbers.append(number)
        texts.append(" ".join(text).strip())
        scores.append(read_score(score, source.place(number)))
    size = list_size(scores, source.list_size, str(source))
    warnings = []
    if not source.list_size and (source.body is None or size < len(scores)):
        warnings = [f"taken as lists of {size}, going by the scores; --list-size makes sure"]
    for first in range(0, len(scores), size):
        beams = [{"text": texts[at], "score": scores[at]} for at in range(first, first + size)]
        yield source.place(numbers[first]), {"hypotheses": beams, "warnings": warnings}
