"""The fourth stage: from score columns to an order, with confidences."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rescorer.columns.weights import Tuning, Weights, rank
from rescorer.engine.scoring import Scored
from rescorer.proposals.candidates import Lead

_FOREIGN_SHARE = 0.4  # of unknown words, in every hypothesis


class Decision(NamedTuple):
    weights: Weights  # those in force, in the order of the columns
    order: list[int]  # the candidates, best first
    # The rest are by candidate.
    rows: list[list[float]]  # of the columns
    totals: list[float]
    shares: np.ndarray  # they sum to 1
    confidences: list[float]
    warnings: Sequence[str]


def decide(scored: Scored, tuning: Tuning) -> Decision:
    scores, (in_force, warnings) = scored.candidates.scores, _weights_in_force(scored)
    if leads := scored.candidates.leads:
        scores = {**scores, "edits": _edits_column(scores, in_force, leads, tuning)}
    weights = {name: float(in_force[name]) for name in scores}
    columns = np.array([*scores.values()])
    by_score, totals, shares = rank(columns, np.array([*weights.values()]), tuning.confidence_scale)
    order, rows, confidences = by_score.tolist(), columns.T.tolist(), shares.tolist()
    if scored.candidates.combination:  # the right text may be none of the candidates
        listed = min(np.exp(scores["first_pass"][: scored.candidates.decoded]).sum().item(), 1.0)
        confidences = [listed * share for share in confidences]
    elif tuning.listed:
        winning = dict(zip(scores, rows[order[0]], strict=True))
        listed = tuning.chance_listed(confidences[order[0]], winning)
        confidences = [listed * share for share in confidences]
    return Decision(weights, order, rows, totals.tolist(), shares, confidences, warnings)


def _edits_column(
    scores: Mapping[str, np.ndarray], weights: Weights, leads: Sequence[Lead], tuning: Tuning
) -> np.ndarray:
    """What each candidate needs, beyond the other columns, to lead by the odds that it was given.

    A proposer that judges has weighed the language model already, so its word is final. Only a
    text that the decoder offered too keeps its own score, if that is higher.
    """
    totals = np.sum([weights[name] * column for name, column in scores.items()], axis=0)
    granted: dict[int, float] = {}
    for candidate, over, odds, stands_alone in leads:
        floor = granted.get(candidate, totals[candidate] if stands_alone else -np.inf)
        granted[candidate] = max(floor, totals[over] + odds / tuning.confidence_scale)
    column = np.zeros(len(totals))
    column[list(granted)] = np.array(list(granted.values())) - totals[list(granted)]
    return column


def _is_foreign(scores: Mapping[str, np.ndarray]) -> bool:
    """Whether the LM knows so few of the words that its opinion is worthless."""
    unknown = scores["oov"].item(0)
    if unknown < 2 or unknown < _FOREIGN_SHARE * scores["words"][0] + 0.5:  # could be two names
        return False
    return bool((scores["oov"] >= _FOREIGN_SHARE * scores["words"]).all())


def _weights_in_force(scored: Scored) -> tuple[Weights, Sequence[str]]:
    """And a warning, if they are not the model's."""
    scores, asked = scored.candidates.scores, scored.reading.weights
    if not _is_foreign(scores):
        return asked, ()
    rate = scores["oov"].sum() / scores["words"].sum()
    warning = (
        f"{rate:.0%} of the words are unknown to the language model, so the decoder's order was "
        "kept; is the model for another language, or for word pieces?"
    )
    weights = dict.fromkeys(asked, 0.0) | {name: asked[name] for name in ("phrases", "edits")}
    by_first_pass = scores["first_pass"] + scores.get("first_pass_lm", 0)
    if (np.diff(by_first_pass) <= 0).all():
        weights |= {"first_pass": 1.0, "first_pass_lm": 1.0}
    elif (np.diff(scores["first_pass"]) <= 0).all():
        weights["first_pass"] = 1.0
    return weights, [warning]  # with no weight at all, every hypothesis ties and the order stands
