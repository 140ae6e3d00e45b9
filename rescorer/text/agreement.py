"""How far a list's hypotheses agree on each word."""

import numpy as np

from rescorer.kernels.compiled import kernel
from rescorer.kernels.hashing import new_table, set_default


@kernel
def word_beliefs(
    keys: np.ndarray, bounds: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For the first `len(shares)` sentences: a table from each word to where it first stands, and
    at that place the share of the sentences that hold it. At -1, for any other word, it is 0."""
    size = bounds[len(shares)]
    place_of, beliefs, last_holder = new_table(size), np.zeros(size + 1), np.zeros(size, np.int64)
    for sentence in range(len(shares)):
        for position in range(bounds[sentence], bounds[sentence + 1]):
            place = set_default(place_of, keys[position], position)
            beliefs[place] += shares[sentence] * (last_holder[place] <= sentence)
            last_holder[place] = sentence + 1
    return place_of, beliefs
