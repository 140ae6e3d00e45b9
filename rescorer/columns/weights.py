"""How score columns are weighted, for each kind of first pass, and how sure the result is."""

import math
import operator
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from rescorer.columns.guard import LENIENT, Guard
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
LM_COLUMNS = ("lm", "words", "oov", "unigram")  # the others offset the first, and move with it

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
    guard: Guard = LENIENT

    def chance_listed(self, share: float, scores: dict[str, float]) -> float:
        """That the list holds the right text, going by its winner's share and columns."""
        logit = sum(map(operator.mul, self.listed, listed_features(share, scores)))
        return 1 / (1 + math.exp(min(-logit, 700)))


UNTUNED = Tuning({}, guard=Guard(written_margin=2.0))


def general_tunings(lm: float, unigram: float, words: float, margin: float) -> dict[str, Tuning]:
    """For a general model. `unigram` and `words` are in proportion to `lm`."""

    def weights(share: float) -> Weights:
        offsets = {"unigram": unigram, "words": words, "oov": -_UNKNOWN_MARGIN}
        return {name: round(share * lm * value, 4) for name, value in ({"lm": 1} | offsets).items()}

    guard = Guard(margin=margin, written_margin=_WRITTEN_MARGIN)
    return {
        TOTAL: Tuning(weights(1), guard=guard),
        PARTS: Tuning(weights(1 / 2) | {"first_pass_lm": 1 - lm / 2}, guard=guard),
        POSTERIOR: Tuning(weights(1 / 3), guard=guard),
        RANKS: Tuning(weights(1 / 4), guard=_RANK_GUARD),
    }


# Set by judgement, on the safe side of the benchmark: a decoder that punctuates has a better LM
# than a trigram, and with no scores nothing shows which calls were close.
_WRITTEN_MARGIN = 4.0
_RANK_GUARD = Guard(margin=8.0, written_margin=8.0, context=0.5)  # less than the step of one rank
GENERAL_TUNINGS = general_tunings(0.4, -0.9, 0, 0.25)  # python -m fitting.untuned


def with_lm_weight(weights: Weights, lm: float, unknown_advantage: float = 0.0) -> Weights:
    """What it means to change the LM's weight: its offsets change in proportion."""
    factor = lm / weights["lm"] if weights["lm"] else 0.0
    moved = {name: factor * weights[name] for name in LM_COLUMNS if name in weights}
    if not weights["lm"]:
        moved["oov"] = highest_oov_weight(lm, unknown_advantage)
    return weights | moved | {"lm": lm}


def overridden(weights: Weights, overrides: Weights | None, unknown_advantage: float) -> Weights:
    """With a record's own `weights`. One that sets `first_pass` or `words` has written a formula
    of its own, so it gets no guard, and no `unigram` with its `lm`, unless it sets those too."""
    if not overrides:
        return weights
    is_own = "first_pass" in overrides or "words" in overrides
    if "lm" in overrides:
        weights = with_lm_weight(weights, overrides["lm"], unknown_advantage)
        weights |= {"unigram": 0.0} if is_own else {}
    return weights | ({"guard": 0.0} if is_own else {}) | overrides


def weighted_sum(scores: Mapping[str, np.ndarray], weights: Mapping[str, float]) -> np.ndarray:
    """Of the columns that are known so far, by candidate."""
    return np.sum([weights[name] * column for name, column in scores.items()], axis=0)


@kernel
def rank(
    columns: np.ndarray, weights: np.ndarray, confidence_scale: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From [columns, hypotheses]: the order, best first and stable; the scores; their softmax."""
    totals = np.zeros(columns.shape[1])
    for column in range(len(weights)):
        for index in range(len(totals)):
            totals[index] += weights[column] * columns[column, index]
    order, shares = best_first(totals), np.zeros(len(totals))
    for index in range(len(totals)):
        shares[index] = np.exp(confidence_scale * (totals[index] - totals[order[0]]))
    whole = total_of(shares)
    for index in range(len(totals)):
        shares[index] /= whole
    return order, totals, shares


def listed_features(share: float, scores: dict[str, float]) -> list[float]:
    """What the winner's share and columns say about whether the right text is in the list."""
    length = scores["words"] + 1
    return [1.0, share, math.log(length), max(scores["lm"] / length, -20), min(scores["oov"], 3)]
