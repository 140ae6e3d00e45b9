"""How score columns are weighted, for each kind of first pass, and how sure the result is."""

import math
import operator
from dataclasses import dataclass, field

import numpy as np

from rescorer.kernels.compiled import kernel, total_of
from rescorer.kernels.sorting import best_first

Weights = dict[str, float]

TOTAL = "total"  # one score per hypothesis, the decoder's own LM included
PARTS = "parts"  # acoustic and LM scores: the two LMs share one LM's weight
ACOUSTIC = "acoustic"  # no LM score: ours stands alone
POSTERIOR = "posterior"  # a lattice of log posteriors; until tuned, it is weighed as a total
RANKS = "ranks"  # no scores: `first_pass` is -ln(rank)
REPLACED = "replaced"  # the decoder's LM is at hand, and `old_lm` takes it out again
COMBINED = "combined"  # several recognizers: `first_pass` has weighed everything, word by word

# Cautious where the decoder's own LM is still in the score, since ours is then a second opinion.
DEFAULTS: dict[str, Weights] = {
    TOTAL: {"first_pass": 1.0, "first_pass_lm": 0.0, "lm": 0.2, "words": 0.5},
    POSTERIOR: {"first_pass": 1.0, "first_pass_lm": 0.0, "lm": 0.2, "words": 0.5},
    PARTS: {"first_pass": 1.0, "first_pass_lm": 0.5, "lm": 0.5, "words": 0.0},
    ACOUSTIC: {"first_pass": 1.0, "first_pass_lm": 0.0, "lm": 1.0, "words": 0.0},
    RANKS: {"first_pass": 1.0, "first_pass_lm": 0.0, "lm": 0.1, "words": 0.2},
    REPLACED: {"first_pass": 1.0, "first_pass_lm": 1.0, "old_lm": -1.0, "lm": 1.0, "words": 0.0},
    COMBINED: {"first_pass": 1.0, "first_pass_lm": 0.0, "lm": 0.0, "words": 0.0},
}
FIRST_PASS_COLUMNS = ("first_pass", "first_pass_lm", "words")

_UNKNOWN_MARGIN = 1.0  # nats


def highest_oov_weight(lm_weight: float, unknown_advantage: float) -> float:
    """The `oov` weight at which an unknown word costs a little more than the rarest known one."""
    return -max(lm_weight, 0.0) * (unknown_advantage + _UNKNOWN_MARGIN)


@dataclass(frozen=True)
class Tuning:
    """What `tune` found for one kind of first pass.

    Confidences are softmax(confidence_scale * score), times the chance that the list holds the
    right text at all: a logistic function, with weights `listed`, of `listed_features`.
    """

    weights: Weights
    confidence_scale: float = 1.0
    listed: list[float] = field(default_factory=list)  # empty: the list is taken to be complete
    # For the lattice search, which cannot see the columns that need a whole hypothesis.
    search: "Tuning | None" = None

    def chance_listed(self, share: float, scores: dict[str, float]) -> float:
        """That the list holds the right text, going by its winner's share and columns."""
        logit = sum(map(operator.mul, self.listed, listed_features(share, scores)))
        return 1 / (1 + math.exp(min(-logit, 700)))


# For the built-in model, chosen on dev so that it helps even a decoder that knew its domain.
GENERAL_TUNINGS = {
    TOTAL: Tuning(
        {"lm": 0.3, "unigram": -0.24, "words": 0.15, "oov": -1.0}, search=Tuning(DEFAULTS[TOTAL])
    ),
    POSTERIOR: Tuning(
        {"lm": 0.1, "unigram": -0.09, "words": -0.1, "oov": -0.3},
        search=Tuning(DEFAULTS[POSTERIOR] | {"lm": 0.05, "words": 0.1}),
    ),
    RANKS: Tuning({"lm": 0.1, "unigram": -0.08, "words": 0.0, "oov": -0.3}),
}


def overridden(weights: Weights, overrides: Weights | None) -> Weights:
    """`unigram` is a correction to `lm` at its own weight, so setting `lm` alone clears it."""
    if not overrides:
        return weights
    return weights | ({"unigram": 0.0} if "lm" in overrides else {}) | overrides


@kernel
def rank(
    columns: np.ndarray, weights: np.ndarray, confidence_scale: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From [columns, hypotheses]: the order, best first and stable; the scores; their softmax."""
    totals = np.zeros(columns.shape[1])
    for column in range(len(weights)):
        for index in range(len(totals)):
            totals[index] += weights[column] * columns[column, index]
    order = best_first(totals)
    shares = np.exp(confidence_scale * (totals - totals[order[0]]))
    return order, totals, shares / total_of(shares)


def listed_features(share: float, scores: dict[str, float]) -> list[float]:
    """What the winner's share and columns say about whether the right text is in the list."""
    length = scores["words"] + 1
    return [1.0, share, math.log(length), max(scores["lm"] / length, -20), min(scores["oov"], 3)]
