"""The fewest errors of any path through a lattice."""

import numpy as np

from rescorer import limits
from rescorer.features.keys import encode
from rescorer.kernels.compiled import inner, kernel
from rescorer.lattice import Lattice

# A cost is one integer: its errors in the high bits, and how many are deletions and insertions
# below, so the best cost tells its own story and no path has to be traced back.
_FIELD = 1 << 20
_SUBSTITUTION = _FIELD * _FIELD
_DELETION = _SUBSTITUTION + _FIELD
_INSERTION = _SUBSTITUTION + 1


def lattice_oracle(lattice: Lattice, reference: np.ndarray) -> list[int]:
    """The matches, substitutions, deletions and insertions of the path nearest the reference."""
    limits.WORDS.check(len(reference))
    limits.ORACLE.check(len(lattice.label) * len(reference))
    links = lattice.source, lattice.target, lattice.label
    cost = _least_cost(lattice.node_count, *links, *encode(lattice.labels), reference)
    errors, gaps = divmod(cost, _SUBSTITUTION)
    deletions, insertions = divmod(gaps, _FIELD)
    substitutions = errors - deletions - insertions
    matches = len(reference) - substitutions - deletions
    return [matches, substitutions, deletions, insertions]


@kernel
def _least_cost(
    node_count: int,
    source: np.ndarray,
    target: np.ndarray,
    label: np.ndarray,
    keys: np.ndarray,
    bounds: np.ndarray,
    reference: np.ndarray,
) -> int:
    """`costs[node][j]` is the least cost of reaching the node having used j reference words."""
    unreached = np.empty(0, np.int64)
    costs = [unreached] * node_count
    row = np.empty(len(reference) + 1, np.int64)
    costs[0] = np.empty(len(row), np.int64)
    for j in range(len(row)):
        costs[0][j] = j * _DELETION
    for link in range(len(source)):
        if link and source[link] != source[link - 1]:
            costs[source[link - 1]] = unreached  # all its links are done
        start, best = costs[source[link]], costs[target[link]]
        for j in range(len(row)):
            row[j] = start[j]
        for key in keys[bounds[label[link]] : bounds[label[link] + 1]]:
            _advance(row, key, reference)
        if not len(best):
            costs[target[link]], row = row, np.empty(len(row), np.int64)
        for j in range(len(best)):
            best[j] = min(best[j], row[j])
    return costs[-1][-1]


@inner
def _advance(row: np.ndarray, key: int, reference: np.ndarray) -> None:
    diagonal = row[0]
    row[0] += _INSERTION
    for j in range(1, len(row)):
        both = diagonal if reference[j - 1] == key else diagonal + _SUBSTITUTION
        diagonal = row[j]
        row[j] = min(both, diagonal + _INSERTION, row[j - 1] + _DELETION)
