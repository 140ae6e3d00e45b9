"""The log odds that a pair is right: boosted trees, and a linear adjustment that users can refit.

`python -m fitting.judge` fits both.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rescorer.kernels.compiled import ONE, kernel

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
        return _odds(*self, evidence)


@cache
def forest(manner: str) -> Forest:
    with np.load(FILE) as arrays:
        return Forest(*(arrays[f"{manner}_{name}"] for name in Forest._fields))


@cache
def shipped_weights() -> np.ndarray:
    with np.load(FILE) as arrays:
        return arrays["weights"]


@kernel
def _odds(
    columns: np.ndarray,
    thresholds: np.ndarray,
    leaves: np.ndarray,
    summing: np.ndarray,
    evidence: np.ndarray,
) -> np.ndarray:
    odds, nodes = np.empty(len(evidence)), np.empty(len(leaves), np.uint64)
    seen = np.empty(len(summing) + 1, np.float32)
    for row in range(len(evidence)):
        nodes[:] = seen[-1] = 0
        for column in range(len(summing)):
            seen[column] = evidence[row, column]
            seen[-1] += seen[column] * summing[column]
        for _ in range(DEPTH):  # level by level, so that no step waits for the one before
            for tree in range(len(nodes)):
                node = nodes[tree]
                above = seen[columns[tree, node]] > thresholds[tree, node]
                nodes[tree] = node + node + ONE + np.uint64(above)
        total = 0.0
        for tree in range(len(nodes)):
            total += leaves[tree, nodes[tree] - np.uint64(_SPLITS)]
        odds[row] = total
    return odds
