"""From score columns to an order, with confidences."""

from typing import NamedTuple

import numpy as np

from rescorer.columns.weights import Tuning, Weights, rank
from rescorer.engine.scoring import Scored

_FOREIGN_SHARE = 0.4  # of unknown words, in every hypothesis


class Ranking(NamedTuple):
    weights: Weights  # those in force, in the order of the columns
    order: list[int]  # the candidates, best first
    # The rest are by candidate.
    rows: list[list[float]]  # of the columns
    totals: list[float]
    shares: np.ndarray  # they sum to 1
    confidences: list[float]


def rank_candidates(scored: Scored, tuning: Tuning, warnings: list[str]) -> Ranking:
    scores, in_force = scored.candidates.scores, _weights_in_force(scored, warnings)
    weights = {name: float(in_force[name]) for name in scores}
    columns = np.array([*scores.values()])
    by_score, totals, shares = rank(columns, np.array([*weights.values()]), tuning.confidence_scale)
    order, rows, confidences = by_score.tolist(), columns.T.tolist(), shares.tolist()
    if tuning.listed:
        winning = dict(zip(scores, rows[order[0]], strict=True))
        listed = tuning.chance_listed(confidences[order[0]], winning)
        confidences = [listed * share for share in confidences]
    return Ranking(weights, order, rows, totals.tolist(), shares, confidences)


def _is_foreign(scores: dict[str, np.ndarray]) -> bool:
    """Whether the LM knows so few of the words that its opinion is worthless."""
    unknown = scores["oov"].item(0)
    if unknown < 2 or unknown < _FOREIGN_SHARE * scores["words"][0] + 0.5:  # could be two names
        return False
    return bool((scores["oov"] >= _FOREIGN_SHARE * scores["words"]).all())


def _weights_in_force(scored: Scored, warnings: list[str]) -> Weights:
    scores = scored.candidates.scores
    if not _is_foreign(scores):
        return scored.weights
    rate = scores["oov"].sum() / scores["words"].sum()
    warnings.append(
        f"{rate:.0%} of the words are unknown to the language model, so the decoder's order was "
        "kept; is the model for another language, or for word pieces?"
    )
    weights = dict.fromkeys(scored.weights, 0.0) | {"phrases": scored.weights["phrases"]}
    by_first_pass = scores["first_pass"] + scores.get("first_pass_lm", 0)
    if (np.diff(by_first_pass) <= 0).all():
        weights |= {"first_pass": 1.0, "first_pass_lm": 1.0}
    elif (np.diff(scores["first_pass"]) <= 0).all():
        weights["first_pass"] = 1.0
    return weights  # with no weight at all, every hypothesis ties and the order stands
