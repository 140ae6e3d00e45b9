"""The fourth stage: from score columns to an order, with confidences."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct

from rescorer.columns.weights import ACOUSTIC, Tuning, Weights, rank
from rescorer.engine.comparing import differences_of
from rescorer.engine.foreign import OF_ONE_LANGUAGE, why_doubted, why_left_out
from rescorer.engine.scoring import Scored
from rescorer.lm.combined import LanguageModel
from rescorer.proposals.candidates import Lead


class Decision(Struct, frozen=True):
    weights: Weights  # those in force, in the order of the columns
    order: list[int]  # the candidates, best first
    # The rest are by candidate.
    rows: list[list[float]]  # of the columns
    totals: list[float]
    shares: np.ndarray  # they sum to 1
    confidences: list[float]
    warnings: Sequence[str]
    differences: np.ndarray | None  # what the guard saw, if it looked


def decide(scored: Scored, tuning: Tuning, lm: LanguageModel, is_tuning: bool = False) -> Decision:
    """While tuning, the differences are worked out whatever the present guard needs."""
    scores, in_force, guard = scored.candidates.scores, scored.reading.weights, tuning.guard
    differences = doubt = None
    if warning := why_left_out(scored, lm):
        in_force = _without_lm(in_force, scores)
    weights = {name: float(in_force[name]) for name in scores}
    columns = np.array([*scores.values()])
    if not warning and (in_force["guard"] or is_tuning) and _has_rivals(scored):
        doubt = why_doubted(scored, lm) if guard.unknown or is_tuning else None
        differences = differences_of(scored, lm, bool(doubt), is_tuning or guard.reads_contexts)
        if np.count_nonzero(taken := guard.column(differences, weights, columns)):
            weights["guard"], columns = in_force["guard"], np.concatenate((columns, taken[None]))
    if leads := scored.candidates.leads:
        edits = _edits_column(np.array([*weights.values()]) @ columns, leads, tuning)
        weights["edits"], columns = in_force["edits"], np.concatenate((columns, edits[None]))
    by_score, totals, shares = rank(columns, np.array([*weights.values()]), tuning.confidence_scale)
    order, rows, confidences = by_score.tolist(), columns.T.tolist(), shares.tolist()
    if scored.candidates.combination:  # the right text may be none of the candidates
        listed = min(np.exp(scores["first_pass"][: scored.candidates.decoded]).sum().item(), 1.0)
        confidences = [listed * share for share in confidences]
    elif tuning.listed:
        winning = dict(zip(weights, rows[order[0]], strict=True))
        listed = tuning.chance_listed(confidences[order[0]], winning)
        confidences = [listed * share for share in confidences]
    if doubt and guard.unknown and order[0] == 0:
        warning = doubt
    warnings = [warning] if warning else ()
    return Decision(
        weights, order, rows, totals.tolist(), shares, confidences, warnings, differences
    )


def _has_rivals(scored: Scored) -> bool:
    """Whether the first candidate is a decoder's answer, with others of the decoder's behind it.

    The best path by acoustic scores alone is no one's answer.
    """
    candidates = scored.candidates
    if candidates.kind == ACOUSTIC and scored.reading.searched:
        return False
    return candidates.decoded > 1 and not candidates.combination


def _edits_column(totals: np.ndarray, leads: Sequence[Lead], tuning: Tuning) -> np.ndarray:
    """What each candidate needs, beyond the other columns, to lead by the odds that it was given.

    A proposer that judges has weighed the language model already, so its word is final. Only a
    text that the decoder offered too keeps its own score, if that is higher.
    """
    granted: dict[int, float] = {}
    for candidate, over, odds, stands_alone in leads:
        floor = granted.get(candidate, totals[candidate] if stands_alone else -np.inf)
        granted[candidate] = max(floor, totals[over] + odds / tuning.confidence_scale)
    column = np.zeros(len(totals))
    column[list(granted)] = np.array(list(granted.values())) - totals[list(granted)]
    return column


def _without_lm(asked: Weights, scores: Mapping[str, np.ndarray]) -> Weights:
    """Weights that leave the decoder's order, but for phrases and a user's own columns."""
    weights = asked | dict.fromkeys(OF_ONE_LANGUAGE, 0.0) | {"first_pass": 1.0}
    if "first_pass_lm" in scores:
        total = scores["first_pass"] + scores["first_pass_lm"]
        if total.argmax() == 0:
            return weights | {"first_pass_lm": 1.0}
    # With no weight at all, every hypothesis ties and the order stands.
    return weights | {"first_pass": float(scores["first_pass"].argmax() == 0)}
