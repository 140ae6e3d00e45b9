"""Error counts. Every rate that the package reports is a view of a tally of alignment steps."""

import numpy as np

from rescorer.kernels.compiled import inner
from rescorer.results import ErrorCounts


class Counts(ErrorCounts):
    @staticmethod
    def of(tallies: np.ndarray) -> "Counts":
        """Add up rows of (matches, substitutions, deletions, insertions), one to a sentence."""
        matches, substitutions, deletions, insertions = tallies.sum(axis=0).tolist()
        errors, words = substitutions + deletions + insertions, matches + substitutions + deletions
        wrong = int(np.count_nonzero(errors_of(tallies)))
        return Counts(
            wer=errors / words if words else None,
            errors=errors,
            words=words,
            substitutions=substitutions,
            deletions=deletions,
            insertions=insertions,
            sentences=len(tallies),
            sentence_errors=wrong,
            ser=wrong / len(tallies) if len(tallies) else None,
        )


def errors_of(tallies: np.ndarray) -> np.ndarray:
    return tallies[..., 1] + tallies[..., 2] + tallies[..., 3]


def words_of(tallies: np.ndarray) -> np.ndarray:
    return tallies[..., 0] + tallies[..., 1] + tallies[..., 2]


def tally(steps: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """How often each sentence's alignment takes each of the four steps."""
    tallies = np.zeros((len(bounds) - 1, 4), np.int64, order="F")  # so that columns add up quickly
    _count(steps, bounds, tallies.T)
    return tallies


@inner
def _count(steps: np.ndarray, bounds: np.ndarray, by_step: np.ndarray) -> None:
    for sentence in range(len(bounds) - 1):
        for at in range(bounds[sentence], bounds[sentence + 1]):
            by_step[steps[np.uint64(at)], sentence] += 1
