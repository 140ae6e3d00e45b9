"""Word classes by the exchange algorithm (Kneser and Ney, 1993).

Each word in turn moves to the class under which a class bigram finds the text likeliest.
"""

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from rescorer.kernels.compiled import inner, kernel

_MOST_PASSES = 12
_SETTLED = 0.01  # the share of words that still move when it is time to stop


def induce_classes(words: np.ndarray, size: int, count: int, seed: int = 0) -> np.ndarray:
    """A class below `count` for each of `size` words. Word 0 has class 0 to itself.

    Words are numbered roughly by falling frequency. Each seed finds another local optimum.
    """
    count = min(count, size)
    before = np.roll(words, 1)
    after = sparse.csr_array((np.ones(len(words), np.int64), (before, words)), shape=(size, size))
    classes = np.random.default_rng(seed).integers(1, count, size)
    classes[0] = 0
    pairs = np.bincount(classes[before] * count + classes[words], minlength=count * count)
    pairs = pairs.reshape(count, count)
    sides = (_rows(after), _rows(after.T.tocsr()))
    tallies = np.stack([pairs.T, pairs])
    n_log_n = xlogy(*[np.arange(len(words) + 1.0)] * 2)
    for _ in range(_MOST_PASSES):
        if _exchange(sides, classes, tallies, n_log_n) <= _SETTLED * size:
            break
    return np.unique(classes, return_inverse=True)[1].astype(np.int32)


Rows = tuple[np.ndarray, np.ndarray, np.ndarray]


def _rows(matrix: sparse.csr_array) -> Rows:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data


@kernel
def _exchange(
    sides: tuple[Rows, Rows], classes: np.ndarray, tallies: np.ndarray, n_log_n: np.ndarray
) -> int:
    """One pass; returns how many words moved. Side 0 is what follows, and side 1 what precedes.

    `tallies[side, neighbour, c]` counts class `neighbour` on that side of class c.
    """
    count, moves = tallies.shape[1], 0
    totals = tallies[0].sum(axis=0)
    near, gain = np.zeros((2, count), np.int64), np.zeros(count)
    for word in range(1, len(classes)):
        near[:] = 0
        repeats = frequency = 0
        for side in range(2):
            bounds, neighbours, times = sides[side]
            for index in range(bounds[word], bounds[word + 1]):
                frequency += side * times[index]
                if neighbours[index] == word:
                    repeats = times[index]
                else:
                    near[side, classes[neighbours[index]]] += times[index]
        old = classes[word]
        _shift(tallies, near, repeats, old, -1)
        totals[old] -= frequency

        for new in range(count):
            gain[new] = 2 * (n_log_n[totals[new]] - n_log_n[totals[new] + frequency])
            # The pair (new, new) grows from both sides at once; the loop below takes each alone.
            both, after, before = tallies[0, new, new], near[0, new], near[1, new]
            gain[new] += n_log_n[both + after + before + repeats] + n_log_n[both]
            gain[new] -= n_log_n[both + after] + n_log_n[both + before]
        for side in range(2):
            for neighbour in range(count):
                added = near[side, neighbour]
                if added:
                    row = tallies[side, neighbour]
                    for new in range(count):
                        gain[new] += n_log_n[row[new] + added] - n_log_n[row[new]]

        best = 1 + int(np.argmax(gain[1:]))
        _shift(tallies, near, repeats, best, 1)
        totals[best] += frequency
        classes[word] = best
        moves += best != old
    return moves


@inner
def _shift(tallies: np.ndarray, near: np.ndarray, repeats: int, own: int, sign: int) -> None:
    """Add a word's bigrams to class `own`, or take them away."""
    for side in range(2):
        tallies[side, own, own] += sign * repeats
        for neighbour in range(tallies.shape[1]):
            if near[side, neighbour]:
                tallies[side, neighbour, own] += sign * near[side, neighbour]
                tallies[1 - side, own, neighbour] += sign * near[side, neighbour]
