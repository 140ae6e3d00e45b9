"""Many N-best lists as flat arrays, for fitting on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

WILDEST = 100  # times a column's typical size; some decoders mark a hypothesis with -1e10
_ABSURD = 1e6


@dataclass(frozen=True)
class Lists:
    """List i is rows `bounds[i]:bounds[i + 1]`, the decoder's choice first."""

    errors: np.ndarray  # of each row, against the reference
    bounds: np.ndarray

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def owner(self) -> np.ndarray:
        return np.repeat(np.arange(len(self)), np.diff(self.bounds))

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.bounds[:-1])

    def relative(self, columns: np.ndarray) -> np.ndarray:
        """Each row less the first of its list: only differences within a list matter."""
        return columns - columns[self.bounds[:-1]][self.owner]

    def softmax(self, scores: np.ndarray) -> np.ndarray:
        shares = np.exp(scores - np.maximum.reduceat(scores, self.bounds[:-1])[self.owner])
        return shares / self.sums(shares)[self.owner]

    def winners(self, scores: np.ndarray) -> np.ndarray:
        """The best row of each list, the earliest among equals."""
        best = np.flatnonzero(scores == np.maximum.reduceat(scores, self.bounds[:-1])[self.owner])
        return best[np.searchsorted(best, self.bounds[:-1])]

    def errors_under(self, scores: np.ndarray) -> int:
        return int(self.errors[self.winners(scores)].sum())

    def expected_errors(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        """A `linear.Loss`: the errors expected if each list is sampled by softmax."""
        shares = self.softmax(scores.sum(axis=0))
        expected = self.sums(shares * self.errors)
        return expected.sum(), shares * (self.errors - expected[self.owner])


def typical_sizes(differences: np.ndarray) -> np.ndarray:
    """For each column, a usual size of its non-zero values, or 0.

    It is the median, unless that would make many values look wild. Absurd ones do not count.
    """
    sizes = np.zeros(differences.shape[1])
    for index, column in enumerate(np.abs(differences).T):
        if len(values := column[column > 1e-9]):
            low = np.percentile(values, 25)
            median, high = np.percentile(values[values < _ABSURD * low], (50, 99))
            sizes[index] = max(median, high / 10)
    return sizes


def is_clear_gain(gains: np.ndarray, margin: float = 1.0) -> bool:
    """Whether paired gains add up to more than `margin` standard errors of their sum."""
    return bool(gains.sum() > margin * np.sqrt(len(gains)) * gains.std())
