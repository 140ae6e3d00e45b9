"""Reading a list's scores. They should be log probabilities, but are often something else."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescorer.columns.weights import ACOUSTIC, PARTS, RANKS, TOTAL
from rescorer.records import Hypothesis

_ROUNDING = 0.02  # of probabilities that sum to 1
_LEAST_PROBABILITY = 1e-12
_LEAST_MEAN_SUM = 2.0  # of "probabilities" that can only be each token's
_BY_RANK = "so rank served as the prior"


class GivenScores(NamedTuple):
    kind: str
    columns: dict[str, np.ndarray]
    totals: np.ndarray  # the decoder's order is by these, the highest first
    warnings: Sequence[str] = ()


def as_logs(hypotheses: Sequence[Hypothesis], scale: float) -> GivenScores:
    """The scores as they are. A part counts only if every hypothesis has it."""
    score = _column([hypothesis.score for hypothesis in hypotheses], scale)
    if score is not None and hypotheses[0].acoustic is None and hypotheses[0].lm is None:
        return GivenScores(TOTAL, {"first_pass": score}, score)
    acoustic = _column([hypothesis.acoustic for hypothesis in hypotheses], scale)
    lm = _column([hypothesis.lm for hypothesis in hypotheses], 1.0)
    own_lm = {} if lm is None else {"first_pass_lm": lm}
    if acoustic is not None:
        total = score if score is not None else acoustic if lm is None else acoustic + lm
        in_part = lm is None and any(one.lm is not None for one in hypotheses)
        warnings = ["only some hypotheses have `lm`, so it was left out"] if in_part else []
        kind = ACOUSTIC if lm is None else PARTS
        return GivenScores(kind, {"first_pass": acoustic} | own_lm, total, warnings)
    if score is not None:
        return GivenScores(TOTAL, {"first_pass": score} | own_lm, score)
    ranked = _scored_in_part(hypotheses)
    return ranked._replace(columns=ranked.columns | own_lm)


def read_scores(hypotheses: Sequence[Hypothesis], scale: float, ordered: bool) -> GivenScores:
    """`as_logs`, unless they plainly are not. An `ordered` list keeps its order."""
    given = as_logs(hypotheses, scale)
    if given.kind == RANKS or len(hypotheses) == 1:
        return _by_rank(np.arange(len(hypotheses)), given.warnings) if ordered else given
    first, last = given.totals.item(0), given.totals.item(-1)
    if first >= 0 and last >= 0:
        given = _from_positive(given, scale)
    elif scale == 1 and given.kind == TOTAL and len(hypotheses) > 2 and -1 < last < first < 0:
        given = _from_means(given, len(hypotheses[0].text.split()))
    return _in_list_order(given) if ordered else given


def _from_positive(given: GivenScores, scale: float) -> GivenScores:
    """Log likelihoods may be positive too, but then their list does not begin with the lowest."""
    values = given.totals / scale
    lowest, highest, total = values.min(), values.max(), values.sum()
    if not 0 <= lowest < highest < np.inf:
        return given
    are_shares = highest <= 1 and given.kind != PARTS
    if values[0] == lowest and not (are_shares and abs(total - 1) <= _ROUNDING):
        warning = (
            f"the scores are positive and the first is the lowest, as with costs, {_BY_RANK}; "
            "negate costs, or else sort the list"
        )
        return _by_rank(np.arange(len(values)), [warning])
    if not are_shares:
        return given
    if total > 1 + _ROUNDING:
        warning = f"the scores are between 0 and 1, as confidences are, {_BY_RANK}"
        return _by_rank(np.argsort(-values, kind="stable"), [warning])
    logs = scale * np.log(values.clip(_LEAST_PROBABILITY))
    warning = "the scores are probabilities, so their logs were used"
    return GivenScores(given.kind, given.columns | {"first_pass": logs}, logs, [warning])


def _from_means(given: GivenScores, words: int) -> GivenScores:
    """Different texts cannot all be nearly certain, so such scores are means over their tokens."""
    if given.totals.max() >= 0 or np.exp(given.totals).sum() < _LEAST_MEAN_SUM or words < 2:
        return given
    sums = given.totals * words
    warning = "the scores look like means for each token, so they were multiplied by the length"
    return GivenScores(TOTAL, given.columns | {"first_pass": sums}, sums, [warning])


def _in_list_order(given: GivenScores) -> GivenScores:
    """What outscores the decoder's choice was put behind it for being short. It is set as far
    behind as it was ahead."""
    places = np.arange(len(given.totals))
    if given.kind == RANKS:
        return _by_rank(places, given.warnings)
    ahead = np.maximum(given.totals - given.totals[0], 0)
    columns = given.columns | {"first_pass": given.columns["first_pass"] - 2 * ahead}
    return GivenScores(given.kind, columns, np.where(np.isfinite(ahead), -places, np.nan), given[3])


def _scored_in_part(hypotheses: Sequence[Hypothesis]) -> GivenScores:
    """Those with a score are sorted among their own places, and the others keep theirs."""
    order = np.arange(len(hypotheses))
    for name in ("score", "acoustic"):
        values = np.array([getattr(one, name) for one in hypotheses], float)
        if len(places := np.flatnonzero(~np.isnan(values))):
            if not 0 <= values[places[0]] == values[places].min():  # costs keep their order
                order[places] = places[np.argsort(-values[places], kind="stable")]
            return _by_rank(order, [f"only some hypotheses have `{name}`, {_BY_RANK} for all"])
    return _by_rank(order, [])


def _by_rank(order: np.ndarray, warnings: Sequence[str]) -> GivenScores:
    prior = np.empty(len(order))
    prior[order] = 0.0 - np.log(np.arange(1, len(order) + 1))
    return GivenScores(RANKS, {"first_pass": prior}, prior, warnings)


def _column(values: list[float | None], scale: float) -> np.ndarray | None:
    if None in values:
        return None
    column = np.array(values, float)
    return column if scale == 1 else scale * column
