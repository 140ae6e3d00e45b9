"""Edit distance and alignment of arrays of word keys.

Myers's bit-vector algorithm (1999) fills 64 rows of the table in one step. Common beginnings and
endings are set aside first, which leaves only a few words of most pairs of hypotheses.
"""

import numpy as np

from rescorer import limits
from rescorer.kernels.compiled import ONE, inner, kernel
from rescorer.tokens import Sentences

# The steps of an alignment. A deletion is a word of the first sequence that the second lacks.
MATCH, SUBSTITUTION, DELETION, INSERTION = range(4)
GAP = -1

_BAND = 64
_ZERO = np.uint64(0)


def distances(reference: np.ndarray, sentences: Sentences) -> np.ndarray:
    """The edit distance from `reference` to each sentence."""
    limits.ALIGNMENT.check(len(reference) * len(sentences.keys))
    return _distances(reference, *sentences)


def pairwise_distances(sentences: Sentences) -> np.ndarray:
    """The symmetric matrix of edit distances between sentences."""
    limits.ALIGNMENT.check(len(sentences.keys) ** 2 / 2)
    return _pairwise_distances(*sentences)


def align(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A cheapest alignment, as rows of (index in `a`, index in `b`). GAP stands for no word."""
    return index_pairs(edit_steps(_alone(a), _alone(b))[0])


def edit_steps(
    first: Sentences, second: Sentences, gaps_first: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Align sentence i of `first` with sentence i of `second`: `steps[bounds[i]:bounds[i + 1]]`.

    Among equally cheap alignments, words are paired where they can be. `gaps_first` settles ties
    as jiwer does instead, on which published counts of each kind of error depend.
    """
    if len(first.bounds) != len(second.bounds):
        raise ValueError("the two sides differ in their number of sentences")
    limits.ALIGNMENT.check((np.diff(first.bounds) * np.diff(second.bounds)).max(initial=0))
    return _edit_steps(*first, *second, gaps_first)


def index_pairs(steps: np.ndarray) -> np.ndarray:
    """The positions in the two sequences that each step joins."""
    has_word = np.stack([steps != INSERTION, steps != DELETION], axis=1)
    return np.where(has_word, np.cumsum(has_word, axis=0) - 1, GAP)


def _alone(keys: np.ndarray) -> Sentences:
    return Sentences(keys, np.array([0, len(keys)]))


@kernel
def _distances(reference: np.ndarray, keys: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    found = np.empty(len(bounds) - 1, np.int64)
    slopes = np.empty(len(keys), np.int8)
    for i in range(len(found)):
        found[i] = _distance(reference, keys[bounds[i] : bounds[i + 1]], slopes)
    return found


@kernel
def _pairwise_distances(keys: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    count = len(bounds) - 1
    found = np.zeros((count, count), np.int64)
    slopes = np.empty(len(keys), np.int8)
    for i in range(count):
        a = keys[bounds[i] : bounds[i + 1]]
        for j in range(i):
            found[i, j] = found[j, i] = _distance(a, keys[bounds[j] : bounds[j + 1]], slopes)
    return found


@kernel
def _edit_steps(
    a_keys: np.ndarray,
    a_bounds: np.ndarray,
    b_keys: np.ndarray,
    b_bounds: np.ndarray,
    gaps_first: bool,
) -> tuple[np.ndarray, np.ndarray]:
    steps = np.full(len(a_keys) + len(b_keys), MATCH, np.uint8)
    bounds = np.zeros(len(a_bounds), np.int64)
    for i in range(len(bounds) - 1):
        a, b = a_keys[a_bounds[i] : a_bounds[i + 1]], b_keys[b_bounds[i] : b_bounds[i + 1]]
        head, tail = _common_ends(a, b)
        middle = _trace(
            a[head : len(a) - tail], b[head : len(b) - tail], steps[bounds[i] + head :], gaps_first
        )
        bounds[i + 1] = bounds[i] + head + middle + tail
    return steps[: bounds[-1]], bounds


@inner
def _common_ends(a: np.ndarray, b: np.ndarray) -> tuple[int, int]:
    shorter = min(len(a), len(b))
    head = tail = 0
    while head < shorter and a[head] == b[head]:
        head += 1
    while head + tail < shorter and a[len(a) - 1 - tail] == b[len(b) - 1 - tail]:
        tail += 1
    return head, tail


@inner
def _distance(a: np.ndarray, b: np.ndarray, slopes: np.ndarray) -> int:
    head, tail = _common_ends(a, b)
    a, b = a[head : len(a) - tail], b[head : len(b) - tail]
    slopes[: len(b)] = 1
    for top in range(0, len(a), _BAND):
        _fill_band(a[top : top + _BAND], b, slopes, None)
    distance = len(a)
    for j in range(len(b)):
        distance += slopes[j]
    return distance


@kernel
def _trace(a: np.ndarray, b: np.ndarray, steps: np.ndarray, gaps_first: bool) -> int:
    """Write the steps and return their number. Only the top edge of each band is kept; the way
    back fills the band again, so memory is a 64th of the table."""
    if len(a) == 0 and len(b) == 0:
        return 0
    edges = np.ones(((len(a) + _BAND - 1) // _BAND, len(b)), np.int8)
    for band in range(1, len(edges)):
        for j in range(len(b)):  # assigning the row at once would take seconds to compile
            edges[band, j] = edges[band - 1, j]
        _fill_band(a[(band - 1) * _BAND : band * _BAND], b, edges[band], None)

    moves = np.empty((len(b), 3), np.uint64)
    i, j, count = len(a), len(b), 0
    for band in range(len(edges) - 1, -1, -1):
        top = band * _BAND
        _fill_band(a[top:i], b[:j], edges[band], moves)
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
