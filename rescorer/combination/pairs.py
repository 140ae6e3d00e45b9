"""What a row's pairs of words show: how typical the row is, and where it loops."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rescorer.features.keys import combine
from rescorer.kernels.compiled import inner
from rescorer.kernels.hashing import new_table, set_default
from rescorer.tokens import Sentences

_LOOP_WORDS = 4  # at the least; a phrase that long loops if it is said twice, a shorter one thrice

# The oddness counts the pairs that few rows have, less those that most have.
_ROW = np.dtype([("oddness", "f8"), ("repeats", "i8")])
# By word, for the pair that ends in it. A pair's first use keeps the count of its holders.
_PAIR = np.dtype([("first", "i8"), ("is_new", "i8"), ("holders", "i8"), ("last_holder", "i8")])


class Loop(NamedTuple):
    """Words `begin:end` of the row say a phrase of `period` words over and over."""

    row: int
    begin: int
    end: int
    period: int


def order_and_loops(sentences: Sentences) -> tuple[list[int], list[Loop]]:
    """The rows, the most typical first; and their loops."""
    keys, bounds = sentences
    rows = np.zeros(len(bounds) - 1, _ROW)
    _count(keys, bounds, new_table(len(keys)), np.zeros(len(keys), _PAIR), rows)
    counted, loops = rows.tolist(), list[Loop]()
    for row, (_, repeats) in enumerate(counted):
        if repeats > 1:
            loops += _loops(row, keys[bounds[row] : bounds[row + 1]].tolist())
    return sorted(range(len(rows)), key=lambda row: counted[row][0]), loops


@inner
def _count(
    keys: np.ndarray, bounds: np.ndarray, table: np.ndarray, pairs: np.ndarray, rows: np.ndarray
) -> None:
    for row in range(len(rows)):
        before = 0
        for at in range(bounds[row], bounds[row + 1]):
            own = pairs[at]
            own.first, before = set_default(table, combine(before, keys[at]), at), keys[at]
            first = pairs[own.first]
            own.is_new, first.last_holder = first.last_holder <= row, row + 1
            first.holders += own.is_new
    for row in range(len(rows)):
        for at in range(bounds[row], bounds[row + 1]):
            own, tally = pairs[at], rows[row]
            tally.oddness += own.is_new * (len(rows) / 2 - pairs[own.first].holders)
            tally.repeats += 1 - own.is_new


def _loops(row: int, keys: list[int]) -> Iterator[Loop]:
    last_seen: dict[tuple[int, int], int] = {}
    period = run = 0
    loop = None
    for at, pair in enumerate(pairwise(keys), 1):
        before, last_seen[pair] = last_seen.get(pair, at), at
        if period and keys[at] == keys[at - period]:
            run += 1
        else:
            period, run = at - before, 2
        if period and run + period >= max(_LOOP_WORDS, period * (3 if period < 4 else 2)):
            loop = (loop or Loop(row, at + 1 - run - period, 0, period))._replace(end=at + 1)
        elif loop:
            yield loop
            loop = None
    if loop:
        yield loop
