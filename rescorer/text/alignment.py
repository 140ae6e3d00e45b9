"""Edit distance and alignment of arrays of word keys.

Myers's bit-vector algorithm (1999) fills 64 rows of the table in one step. Common beginnings and
endings are set aside first, which leaves only a few words of most pairs of hypotheses.
"""

from itertools import pairwise

import numpy as np

from rescorer import limits
from rescorer.kernels.compiled import ONE, inner
from rescorer.tokens import Sentences

# The steps of an alignment. A deletion is a word of the first sequence that the second lacks.
MATCH, SUBSTITUTION, DELETION, INSERTION = range(4)
GAP = -1

_BAND = 64
_ZERO = np.uint64(0)


def distances(reference: np.ndarray, sentences: Sentences) -> np.ndarray:
    """The edit distance from `reference` to each sentence."""
    keys, bounds = sentences
    limits.ALIGNMENT.check(len(reference) * len(keys))
    found = np.empty(len(bounds) - 1, np.int64)
    _distances(reference, keys, bounds, np.empty(len(keys), np.int8), found)
    return found


def distances_from_first(count: int, sentences: Sentences) -> np.ndarray:
    """A row of `distances` from each of the first `count` sentences."""
    keys, bounds = sentences
    limits.ALIGNMENT.check(bounds.item(count) * len(keys) / max(count, 1))
    found = np.empty((count, len(bounds) - 1), np.int64)
    _distance_rows(keys, bounds, np.empty(len(keys), np.int8), found)
    return found


def pairwise_distances(sentences: Sentences) -> np.ndarray:
    """The symmetric matrix of edit distances between sentences."""
    keys, bounds = sentences
    limits.ALIGNMENT.check(len(keys) ** 2 / 2)
    found, slopes = np.zeros((len(bounds) - 1,) * 2, np.int64), np.empty(len(keys), np.int8)
    for at, (begin, end) in enumerate(pairwise(bounds.tolist())):
        _distances(keys[begin:end], keys, bounds, slopes, found[at, :at])
    return found + found.T


def align(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A cheapest alignment, as rows of (index in `a`, index in `b`). GAP stands for no word."""
    return index_pairs(steps_of(a, b))


def steps_of(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The steps of a cheapest alignment."""
    first, second = (Sentences(keys, np.array([0, len(keys)])) for keys in (a, b))
    return edit_steps(first, second)[0]


def edit_steps(
    first: Sentences, second: Sentences, gaps_first: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Align sentence i of `first` with sentence i of `second`: `steps[bounds[i]:bounds[i + 1]]`.

    Among equally cheap alignments, words are paired where they can be. `gaps_first` settles ties
    as jiwer does instead, on which published counts of each kind of error depend.
    """
    if len(first.bounds) != len(second.bounds):
        raise ValueError("the two sides differ in their number of sentences")
    cells, width = _largest(first.bounds, second.bounds)
    limits.ALIGNMENT.check(cells)
    steps = np.zeros(len(first.keys) + len(second.keys), np.uint8)  # all MATCH so far
    bounds = np.zeros(len(first.bounds), np.int64)
    edges, moves = np.empty(cells // _BAND + width, np.int8), np.empty((width, 3), np.uint64)
    _edit_steps(*first, *second, gaps_first, edges, moves, steps, bounds)
    return steps[: bounds[-1]], bounds


def index_pairs(steps: np.ndarray) -> np.ndarray:
    """The positions in the two sequences that each step joins."""
    has_word = np.stack([steps != INSERTION, steps != DELETION], axis=1)
    return np.where(has_word, np.cumsum(has_word, axis=0) - 1, GAP)


@inner
def _largest(a_bounds: np.ndarray, b_bounds: np.ndarray) -> tuple[int, int]:
    """The most cells, and the most columns, in the table of any pair."""
    cells = width = 0
    for i in range(len(a_bounds) - 1):
        columns = b_bounds[i + 1] - b_bounds[i]
        cells, width = max(cells, columns * (a_bounds[i + 1] - a_bounds[i])), max(width, columns)
    return cells, width


@inner
def _distances(
    reference: np.ndarray,
    keys: np.ndarray,
    bounds: np.ndarray,
    slopes: np.ndarray,
    found: np.ndarray,
) -> None:
    for i in range(len(found)):
        a, b, _ = _middles(reference, keys[bounds[i] : bounds[i + 1]])
        slopes[: len(b)] = 1
        for top in range(0, len(a), _BAND):
            _fill_band(a[top : top + _BAND], b, slopes, None)
        found[i] = len(a)
        for j in range(len(b)):
            found[i] += slopes[j]


@inner
def _distance_rows(
    keys: np.ndarray, bounds: np.ndarray, slopes: np.ndarray, found: np.ndarray
) -> None:
    for i in range(len(found)):
        _distances(keys[bounds[i] : bounds[i + 1]], keys, bounds, slopes, found[i])


@inner
def _edit_steps(
    a_keys: np.ndarray,
    a_bounds: np.ndarray,
    b_keys: np.ndarray,
    b_bounds: np.ndarray,
    gaps_first: bool,
    edges: np.ndarray,
    moves: np.ndarray,
    steps: np.ndarray,
    bounds: np.ndarray,
) -> None:
    for i in range(len(bounds) - 1):
        whole = a_keys[a_bounds[i] : a_bounds[i + 1]]
        a, b, head = _middles(whole, b_keys[b_bounds[i] : b_bounds[i + 1]])
        count = _trace(a, b, gaps_first, edges, moves, steps[bounds[i] + head :])
        bounds[i + 1] = bounds[i] + len(whole) - len(a) + count


@inner
def _middles(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Both without their common beginning and ending, and the length of the beginning."""
    shorter = min(len(a), len(b))
    head = tail = 0
    while head < shorter and a[head] == b[head]:
        head += 1
    while head + tail < shorter and a[len(a) - 1 - tail] == b[len(b) - 1 - tail]:
        tail += 1
    return a[head : len(a) - tail], b[head : len(b) - tail], head


@inner
def _trace(
    a: np.ndarray,
    b: np.ndarray,
    gaps_first: bool,
    edges: np.ndarray,
    moves: np.ndarray,
    steps: np.ndarray,
) -> int:
    """Write the steps and return their number. Only the top edge of each band is kept, one after
    another in `edges`; the way back fills the band again, so memory is a 64th of the table."""
    bands = (len(a) + _BAND - 1) // _BAND
    for band in range(bands):
        edge = edges[band * len(b) :]
        for j in range(len(b)):
            edge[j] = edges[(band - 1) * len(b) + j] if band else 1
        if band:
            _fill_band(a[(band - 1) * _BAND : band * _BAND], b, edge, None)

    i, j, count = len(a), len(b), 0
    for band in range(bands - 1, -1, -1):
        top = band * _BAND
        _fill_band(a[top:i], b[:j], edges[band * len(b) :], moves)
        while i > top and j > 0:
            row = ONE << np.uint64(i - 1 - top)
            if gaps_first and moves[j - 1, 1] & row:
                step = DELETION
            elif gaps_first and j > 1 and moves[j - 2, 2] & row:
                step = INSERTION
            elif a[i - 1] == b[j - 1]:
                step = MATCH
            elif not moves[j - 1, 0] & row:
                step = SUBSTITUTION
            else:
                step = DELETION if moves[j - 1, 1] & row else INSERTION
            steps[count] = step
            count += 1
            i -= step != INSERTION
            j -= step != DELETION
    steps[count : count + i + j] = DELETION if i else INSERTION
    count += i + j
    for k in range(count // 2):
        steps[k], steps[count - 1 - k] = steps[count - 1 - k], steps[k]
    return count


@inner
def _fill_band(a: np.ndarray, b: np.ndarray, slopes: np.ndarray, moves: np.ndarray | None) -> None:
    """Fill the rows of up to 64 words `a`.

    `slopes[j]` comes in as the rise into column j along the band's top edge, and leaves as that
    along its bottom. `moves[j]` gets the rows that equal their diagonal neighbour, those that
    exceed the cell above, and those that fall short of it.
    """
    last = np.uint64(len(a) - 1)
    rises, falls = ~_ZERO, _ZERO
    for j in range(len(b)):
        top_rises, top_falls = np.uint64(slopes[j] > 0), np.uint64(slopes[j] < 0)
        equal = top_falls
        for i in range(len(a)):
            equal |= np.uint64(a[i] == b[j]) << np.uint64(i)
        level = (((equal & rises) + rises) ^ rises) | equal | falls
        right_rises, right_falls = falls | ~(level | rises), level & rises
        slopes[j] = np.int8(right_rises >> last & ONE) - np.int8(right_falls >> last & ONE)
        right_rises = right_rises << ONE | top_rises
        right_falls = right_falls << ONE | top_falls
        rises, falls = right_falls | ~(level | right_rises), level & right_rises
        if moves is not None:
            moves[j, 0], moves[j, 1], moves[j, 2] = level, rises, falls
