"""The log odds that a pair is right: boosted trees, and a linear adjustment that users can refit.

`python -m fitting.judge` fits both.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rescorer.kernels.compiled import ONE, inner

FILE = Path(__file__).with_name("judge.npz")
DEPTH = 6
# What the adjustment weighs. Each but the first two is 0 where the record cannot tell.
CIRCUMSTANCES = (
    "bias",
    "the trees' odds",
    "the words have confidences",
    "the recognizer's doubt",
    "there are other hypotheses",
    "share of them without the heard words",
    "one of them has the term",
    "gain under the model's own n-gram",
)

_SPLITS = 2**DEPTH - 1


class Forest(NamedTuple):
    """Complete trees, a row each. Node n leads to 2n + 1, or to 2n + 2 if above its threshold.

    They see the evidence, and as a last column a weighted sum of it: trees alone are poor at
    adding up many small things.
    """

    columns: np.ndarray
    thresholds: np.ndarray
    leaves: np.ndarray
    summing: np.ndarray

    def odds(self, evidence: np.ndarray) -> np.ndarray:
        """Of each row. Columns beyond the evidence are not read."""
        odds = np.empty(len(evidence))
        _fill_odds(*self, evidence, np.empty(len(self.summing) + 1, np.float32), odds)
        return odds


@cache
def forest(manner: str) -> Forest:
    with np.load(FILE) as arrays:
        return Forest(*(arrays[f"{manner}_{name}"] for name in Forest._fields))


@cache
def shipped_weights() -> np.ndarray:
    with np.load(FILE) as arrays:
        return arrays["weights"]


@inner
def _fill_odds(
    columns: np.ndarray,
    thresholds: np.ndarray,
    leaves: np.ndarray,
    summing: np.ndarray,
    evidence: np.ndarray,
    seen: np.ndarray,
    odds: np.ndarray,
) -> None:
    for row in range(len(evidence)):
        summed = np.float32(0)
        for column in range(len(summing)):
            value = seen[column] = evidence[row, column]
            summed += value * summing[column]
        seen[-1], total = summed, 0.0
        for tree in range(np.uint64(len(leaves))):
            node = np.uint64(0)
            for _ in range(DEPTH):
                node += node + ONE + np.uint64(seen[columns[tree, node]] > thresholds[tree, node])
            total += leaves[tree, node - np.uint64(_SPLITS)]
        odds[row] = total
