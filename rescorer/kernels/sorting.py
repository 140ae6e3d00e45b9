"""Sorting inside kernels. NumPy's own takes Numba over a second to compile."""

import numpy as np

from rescorer.kernels.compiled import kernel


@kernel
def best_first(scores: np.ndarray) -> np.ndarray:
    """The indexes from the highest score down, the earliest among equals. It is a merge sort."""
    count, width = len(scores), 1
    order, merged = np.empty(count, np.int64), np.empty(count, np.int64)
    for index in range(count):
        order[index] = index
    while width < count:
        for begin in range(0, count, 2 * width):
            left, middle = begin, min(begin + width, count)
            right, end = middle, min(middle + width, count)
            for at in range(begin, end):
                if left == middle or (right < end and scores[order[right]] > scores[order[left]]):
                    merged[at], right = order[right], right + 1
                else:
                    merged[at], left = order[left], left + 1
        order, merged, width = merged, order, 2 * width
    return order
