"""NIST sclite's alignment: its costs and its tie-breaking, with its markup on either side."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rescorer import limits
from rescorer.errors import located
from rescorer.evaluation.fragments import fragment_matches
from rescorer.evaluation.markup import JOIN, NOTHING, OPTIONAL, WORD, Network
from rescorer.kernels.compiled import inner, kernel
from rescorer.text.alignment import DELETION, INSERTION, MATCH, SUBSTITUTION

_ANNOTATION = re.compile(r"(?<=[^\s\\]);\S*|(?<=\S)\*(?!\S)|\\")

# By kind of item. Single precision, as in sclite, whose rounding settles some ties.
_SKIP_COSTS = np.array([3, 2, 0.001, 0], np.float32)
_SUBSTITUTION_COST, _NEVER = np.float32(4), np.float32(np.inf)
_BOTH, _ROW, _COLUMN, _RIVAL = range(4)  # which way a cell was reached


class Path(NamedTuple):
    """An alignment's steps, and the words of each side that it went through."""

    steps: np.ndarray
    reference: list[str]
    hypothesis: list[str]


def fold(text: str) -> str:
    """What sclite compares: ASCII letters in lower case, without `;tags` or a closing `*`."""
    return _ANNOTATION.sub("", text.encode(errors="replace").lower().decode())


def align(
    references: Sequence[str],
    hypotheses: Sequence[str],
    split: Callable[[str], list[str]],
    name: Callable[[int], str],
    bounded: bool,
    fragments: bool,
) -> Iterator[Path]:
    """`split` turns a stretch of text without markup into the units to compare."""
    cells = 0
    for place, pair in enumerate(zip(references, hypotheses, strict=True)):
        with located(f"utterance {name(place)[:80]}"):
            rows, columns = (Network(text, split) for text in pair)
            cells = len(rows.words) * len(columns.words) + (cells if bounded else 0)
            limits.SCLITE_ALIGNMENT.check(cells)
        likes = fragment_matches(rows.words, columns.words, fragments)
        steps, said, heard = _cheapest_path(*rows.arrays(), *columns.arrays(), *likes).T
        yield Path(steps.astype(np.uint8), rows.spell(said), columns.spell(heard))


@kernel
def _cheapest_path(
    row_keys: np.ndarray,
    rows: np.ndarray,
    column_keys: np.ndarray,
    columns: np.ndarray,
    group: np.ndarray,
    likes: np.ndarray,
) -> np.ndarray:
    """Rows of (step, reference item, hypothesis item): -1 is a gap, and 0 a forgiven one."""
    ways = _fill(row_keys, rows, column_keys, columns, group, likes)
    i, j = len(row_keys) - 1, len(column_keys) - 1
    path = np.empty((i + j, 3), np.int64)
    first = len(path)
    while i > 0 or j > 0:
        way = ways[i, j >> 2] >> (j & 3) * 2 & 3
        if rows[0, i] == JOIN:
            i = rows[2 if way == _RIVAL else 1, i]
            continue
        if columns[0, j] == JOIN:
            j = columns[2 if way == _RIVAL else 1, j]
            continue
        if way == _BOTH:
            is_match = row_keys[i] == column_keys[j] or likes[group[i], j]
            kind, step = WORD, (MATCH if is_match else SUBSTITUTION, i, j)
        elif way == _ROW:
            kind = rows[0, i]
            step = (MATCH, i, 0) if kind == OPTIONAL else (DELETION, i, -1)
        else:
            kind = columns[0, j]
            step = (MATCH, 0, j) if kind == OPTIONAL else (INSERTION, -1, j)
        if kind != NOTHING:
            first -= 1
            path[first, 0], path[first, 1], path[first, 2] = step
        i, j = i if way == _COLUMN else rows[1, i], j if way == _ROW else columns[1, j]
    return path[first:]


@kernel
def _fill(
    row_keys: np.ndarray,
    rows: np.ndarray,
    column_keys: np.ndarray,
    columns: np.ndarray,
    group: np.ndarray,
    likes: np.ndarray,
) -> np.ndarray:
    """The way into each cell, four to a byte. A row's costs are kept only while it is needed."""
    height, width = len(row_keys), len(column_keys)
    last_use = np.zeros(height, np.int64)
    for i in range(height):
        last_use[rows[1, i]] = last_use[rows[2, i]] = i
    ways = np.zeros((height, (width + 3) // 4), np.uint8)
    dropped = np.empty(0, np.float32)
    costs = [np.full(width, _NEVER)]  # the first row follows itself, from where nothing leads
    for i in range(height):
        above, rival = costs[rows[1, i]], costs[rows[2, i]]
        row = np.empty(width, np.float32)
        if rows[0, i] == JOIN:
            for j in range(width):
                row[j] = min(above[j], rival[j])
                ways[i, j >> 2] |= (_RIVAL if rival[j] < above[j] else _ROW) << (j & 3) * 2
        else:
            row[0] = above[0] + _SKIP_COSTS[rows[0, i]] if i else 0
            _fill_row(
                row_keys[i], rows[0, i], likes[group[i]], column_keys, columns, above, row, ways[i]
            )
        if i == 0:
            costs.pop()
        costs.append(row)
        for earlier in rows[1:, i]:
            if last_use[earlier] == i:
                costs[earlier] = dropped if i else row
    return ways


@inner
def _fill_row(
    key: int,
    kind: int,
    likes: np.ndarray,
    keys: np.ndarray,
    columns: np.ndarray,
    above: np.ndarray,
    row: np.ndarray,
    ways: np.ndarray,
) -> None:
    ways[0] = _ROW
    skip, cost = _SKIP_COSTS[kind], row[0]
    for j in range(1, len(keys)):
        # Unsigned, since a signed index is tested for being negative.
        at, before, other_kind = np.uint64(j), np.uint64(columns[1, j]), np.uint64(columns[0, j])
        left = cost if columns[1, j] == j - 1 else row[before]
        if other_kind == JOIN:
            cost = min(left, row[columns[2, j]])
            way = _COLUMN if cost == left else _RIVAL
        else:
            is_match = (key == keys[at]) | likes[at]
            both = above[before] if is_match else above[before] + _SUBSTITUTION_COST
            if kind == NOTHING or other_kind == NOTHING:
                both = _NEVER
            across = left + _SKIP_COSTS[other_kind]
            cost = min(min(both, above[at] + skip), across)
            way = (cost != both) * (_COLUMN if cost == across else _ROW)
        row[at] = cost
        ways[j >> 2] |= way << (j & 3) * 2
