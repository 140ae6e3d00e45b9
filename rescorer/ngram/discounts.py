"""Chen and Goodman's estimate of the discounts in modified Kneser-Ney smoothing."""

import numpy as np


def counts_of_counts(counts: np.ndarray) -> np.ndarray:
    """How many of the counts are 1, 2, 3 and 4."""
    return np.bincount(np.minimum(counts, 5), minlength=5)[1:5].astype(float)


def estimated_discounts(seen: np.ndarray) -> np.ndarray:
    """What to take from counts of 1, of 2, and of more, given `counts_of_counts` with no 0."""
    times = np.arange(1, 4)
    return times - (times + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:-1]
