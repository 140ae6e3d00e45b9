"""Counting the n-grams of a running text.

The places in the text are kept sorted by the n-gram that starts there. Going up one order sorts
only within each n-gram's places, by the n-gram that starts one word later.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rescorer.io.progress import progress
from rescorer.kernels.compiled import kernel, prefetch
from rescorer.kernels.threads import in_parallel
from rescorer.tokens import BEGIN, END

_PLACE = 0xFFFFFFFF  # the low half of an entry; the high half is what it is sorted by
_PLACES_A_TASK = 1 << 16
_FEW = 24  # places that are sorted by insertion
_AHEAD = 24


class Counted(NamedTuple):
    """The distinct n-grams of one order, sorted. All are int32."""

    prefix: np.ndarray  # the row, one order down, of all its words but the last
    suffix: np.ndarray  # and of all but the first
    word: np.ndarray  # the last
    seen: np.ndarray  # how often


def count_ngrams(text: np.ndarray, size: int, order: int) -> list[Counted]:
    """`text` is int32 ids below `size`, each sentence between BEGIN and END. It is overwritten."""
    seen = occurrences(text, size)
    starts = np.append(0, np.cumsum(seen)).astype(np.int32)
    entries = np.empty(len(text) if order > 1 else 0, np.int64)
    if order > 1:
        _sort_by_word(text, starts.copy(), entries)
    nothing = np.zeros(size, np.int32)
    orders = [Counted(nothing, nothing, np.arange(size, dtype=np.int32), seen.copy())]
    orders[0].seen[BEGIN] = 0
    for length in range(2, order + 1):
        longer, starts = _extended(
            length, orders[-1].word, starts, seen, entries, text, length < order
        )
        orders.append(longer)
        seen = longer.seen
    return orders


def _extended(
    length: int,
    word: np.ndarray,
    starts: np.ndarray,
    seen: np.ndarray,
    entries: np.ndarray,
    row_at: np.ndarray,
    again: bool,
) -> tuple[Counted, np.ndarray]:
    """The n-grams of this `length`. Row r of the order below has the places
    `entries[starts[r]:][:seen[r]]`, and `row_at` gives the row at each place. If the order is to
    be extended `again`, those are brought up to date."""
    tasks = list(_tasks(starts[: len(word)], len(entries)))

    def sort(task: slice) -> int:
        rows = word[task], starts[task], seen[task]
        _key_by_suffix(*rows, entries, row_at)
        many = np.flatnonzero(seen[task] > _FEW)
        for start, count in zip(rows[1][many].tolist(), rows[2][many].tolist(), strict=True):
            entries[start : start + count].sort()
        return _count_distinct(*rows, entries)

    sizes = progress(in_parallel(sort, tasks), f"Sorting {length}-grams", "blocks", len(tasks))
    firsts = np.cumsum([0, *sizes]).tolist()
    longer = Counted(*(np.empty(firsts[-1], np.int32) for _ in Counted._fields))
    new_starts = np.empty(firsts[-1] * again, np.int32)

    def fill(at: int) -> None:
        rows = tasks[at].start, tasks[at].stop, word, starts, seen
        _list_distinct(*rows, entries, firsts[at], *longer, new_starts, row_at)

    filled = in_parallel(fill, range(len(tasks)))
    list(progress(filled, f"Counting {length}-grams", "blocks", len(tasks)))
    return longer, new_starts


def _tasks(starts: np.ndarray, places: int) -> Iterator[slice]:
    """Runs of rows with about equal numbers of places."""
    cuts = np.searchsorted(
        starts, np.arange(_PLACES_A_TASK, places, _PLACES_A_TASK, dtype=np.int32)
    )
    edges = sorted({0, *cuts.tolist(), len(starts)})
    return map(slice, edges, edges[1:])


def occurrences(values: np.ndarray, size: int) -> np.ndarray:
    """As `np.bincount`, in a third of the memory. Unlike `np.add.at`, it lets other threads run."""
    counts = np.zeros(size, np.int32)
    _count(values, counts)
    return counts


@kernel
def _count(values: np.ndarray, counts: np.ndarray) -> None:
    for index in range(len(values)):
        counts[values[index]] += 1


@kernel
def _sort_by_word(text: np.ndarray, cursor: np.ndarray, entries: np.ndarray) -> None:
    for place in range(len(text)):
        entries[cursor[text[place]]] = place
        cursor[text[place]] += 1


@kernel
def _key_by_suffix(
    word: np.ndarray, starts: np.ndarray, seen: np.ndarray, entries: np.ndarray, row_at: np.ndarray
) -> None:
    """It also sorts the places of each row that has few."""
    for row in range(len(word)):
        begin = starts[row]
        for at in range(begin, begin + seen[row] * (word[row] != END)):
            prefetch(row_at, entries[min(at + _AHEAD, len(entries) - 1)] & _PLACE)
            place = entries[at] & _PLACE
            entry, to = np.int64(row_at[place + 1]) << 32 | place, at
            while seen[row] <= _FEW and to > begin and entries[to - 1] > entry:
                entries[to] = entries[to - 1]
                to -= 1
            entries[to] = entry


@kernel
def _count_distinct(
    word: np.ndarray, starts: np.ndarray, seen: np.ndarray, entries: np.ndarray
) -> int:
    count = 0
    for row in range(len(word)):
        last = -1
        for at in range(starts[row], starts[row] + seen[row] * (word[row] != END)):
            count += entries[at] >> 32 != last
            last = entries[at] >> 32
    return count


@kernel
def _list_distinct(
    begin: int,
    end: int,
    word: np.ndarray,
    starts: np.ndarray,
    seen: np.ndarray,
    entries: np.ndarray,
    first: int,
    new_prefix: np.ndarray,
    new_suffix: np.ndarray,
    new_word: np.ndarray,
    new_seen: np.ndarray,
    new_starts: np.ndarray,
    row_at: np.ndarray,
) -> None:
    new = first - 1
    for row in range(begin, end):
        last = -1
        for at in range(starts[row], starts[row] + seen[row] * (word[row] != END)):
            ahead = entries[min(at + _AHEAD, len(entries) - 1)]
            prefetch(word, ahead >> 32)
            if entries[at] >> 32 != last:
                new, last = new + 1, entries[at] >> 32
                new_prefix[new], new_suffix[new], new_word[new] = row, last, word[last]
                new_seen[new] = 0
                if len(new_starts):
                    new_starts[new] = at
            new_seen[new] += 1
            if len(new_starts):
                prefetch(row_at, ahead & _PLACE)
                row_at[entries[at] & _PLACE] = new
