"""NeMo's beams: a file of `text<TAB>score`, or `NBestHypotheses` as JSON.

A transducer ranks by score over length and writes the raw score, so the order is kept.
"""

from collections.abc import Iterator
from itertools import chain, islice, pairwise
from math import gcd

from rescorer.errors import InputError, located
from rescorer.formats.cells import split_at_tabs
from rescorer.formats.decoders.common import (
    Output,
    Utterance,
    as_records,
    convert,
    list_size,
    read_score,
)
from rescorer.formats.json_values import parse_output
from rescorer.formats.source import Lines, Source
from rescorer.records import Name, Record

_FEWEST_WORDS = 3  # shorter rivals, such as `no` and `go on`, need not look alike


class _Hypothesis(Output):
    text: str
    score: float


class _List(Output):
    n_best_hypotheses: list[_Hypothesis]
    id: Name | None = None


def read(source: Source) -> Iterator[Record]:
    lines = (pair for pair in source.lines() if not pair[1].isspace())
    head = list(islice(lines, 1))
    is_json = any(line.lstrip()[0] in "[{" and "\t" not in line.strip() for _, line in head)
    return as_records(source, (_marked if is_json else _unmarked)(source, chain(head, lines)))


def _marked(source: Source, lines: Lines) -> Iterator[Utterance]:
    for place, text in source.json_texts(lines):
        with located(place):
            value = parse_output(text)
        for item in _lists(value):
            found = convert(item, _List, place)
            beams = [{"text": one.text, "score": one.score} for one in found.n_best_hypotheses]
            yield place, {"id": found.id, "hypotheses": beams or [{"text": ""}], "ordered": True}


def _lists(value: object) -> list[object]:
    """One `NBestHypotheses`, the bare list that it holds, or an array of either."""
    if not isinstance(value, list):
        return [value]
    is_bare = any(isinstance(item, dict) and "text" in item for item in value[:1])
    items = [value] if is_bare else value
    return [{"n_best_hypotheses": item} if isinstance(item, list) else item for item in items]


def _unmarked(source: Source, lines: Lines) -> Iterator[Utterance]:
    numbers, texts, scores = [], [], []
    for number, line in lines:
        *text, score = split_at_tabs(line.rstrip())
        if not text:
            raise InputError(f"{source.place(number)}: expected a text, a tab and a score")
        numbers.append(number)
        texts.append(" ".join(text).strip())
        scores.append(read_score(score, source.place(number)))
    size = _size(texts, scores, source)
    warnings = []
    if not source.list_size and (not source.is_request or size < len(scores)):
        warnings = [f"taken as lists of {size}, going by scores and texts; --list-size makes sure"]
    for first in range(0, len(scores), size):
        one = slice(first, first + size)
        if seam := _seam(texts[one], scores[one]):
            raise InputError(
                f"{source.place(numbers[first + seam])}: another utterance seems to begin here, in "
                f"a list of {size}; for lists that vary in length, save NBestHypotheses as JSON"
            )
        beams = [
            {"text": text, "score": it} for text, it in zip(texts[one], scores[one], strict=True)
        ]
        fields = {"hypotheses": beams, "ordered": True, "warnings": warnings}
        yield source.place(numbers[first]), fields


def _size(texts: list[str], scores: list[float], source: Source) -> int:
    try:
        return list_size(scores, source.list_size, str(source))
    except InputError:  # a transducer's scores also rise within a list, but its texts stay alike
        breaks = [at for at in range(1, len(texts)) if not _alike(texts[at - 1], texts[at])]
        size = gcd(len(texts), *breaks)
        if source.list_size or size == 1 or len(breaks) + 1 != len(texts) // size:
            raise
        return size


def _seam(texts: list[str], scores: list[float]) -> int | None:
    """Where a list turns into another utterance's: alike before, alike after, and not across.

    A decoder that is merely unsure mixes its guesses, and so shows no such place.
    """
    breaks = [at for at in range(1, len(texts)) if not _alike(texts[at - 1], texts[at])]
    if not breaks or max(len(text.split()) for text in texts) < _FEWEST_WORDS:
        return None
    runs = [set().union(*map(_trigrams, texts[a:b])) for a, b in pairwise([0, *breaks, None])]
    if len(breaks) == 1 and not runs[0] & runs[1]:
        return breaks[0]
    rises = all(scores[at] > scores[at - 1] for at in breaks)
    apart = all(3 * len(a & b) < min(len(a), len(b)) for a, b in pairwise(runs))
    return breaks[0] if rises and apart else None


def _alike(before: str, text: str) -> bool:
    if before[:8] == text[:8] or before[-8:] == text[-8:]:
        return True
    short, long = sorted((before.split(), text.split()), key=len)
    fewer, more = sorted(map(_trigrams, (before, text)), key=len)
    return set(short) <= set(long) or 2 * len(fewer & more) >= len(fewer)


def _trigrams(text: str) -> set[str]:
    letters = f" {''.join(text.lower().split())} "
    return {letters[at : at + 3] for at in range(len(letters) - 2)}
