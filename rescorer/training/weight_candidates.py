"""Sets of score weights worth trying: the decoder's own, and those of least risk."""

from collections.abc import Iterator

import numpy as np

from rescorer.columns.weights import (
    FIRST_PASS_COLUMNS,
    POSTERIOR,
    RANKS,
    TOTAL,
    Weights,
    highest_oov_weight,
)
from rescorer.engine import Rescorer
from rescorer.training.judged import Pool
from rescorer.training.linear import fit_linear
from rescorer.training.lists import WILDEST, typical_sizes

_RIDGES = (0.6, 0.2, 0.06)  # each fit starts from the last, and follows the true errors closer
_BOUNDS = {
    "first_pass": (0.05, None),
    "lm": (0, None),
    "oov": (None, 0),
    "phrases": (0, None),
    "reranker": (0, None),
}


def decoders_weights(model: Rescorer, kind: str, pool: Pool, totals: np.ndarray) -> Weights:
    """Weights that make the decoder's own choices: its `totals`, regressed on their parts."""
    lists, columns, _ = pool
    weights = dict.fromkeys(model.weights[kind], 0.0)
    weights |= dict.fromkeys(("first_pass", "phrases", "edits", "guard"), 1.0)
    if kind in (TOTAL, POSTERIOR, RANKS):
        return weights
    if np.isnan(totals).any():
        return weights | {"first_pass_lm": 1.0}
    names = [name for name in FIRST_PASS_COLUMNS if name in columns]
    table = lists.relative(np.column_stack([*(columns[name] for name in names), totals]))
    fitted = np.linalg.lstsq(table[:, :-1], table[:, -1])[0]
    if fitted[0] <= 1e-9:
        return weights | {"first_pass_lm": 1.0}
    return weights | dict(zip(names, (fitted / fitted[0]).round(9).tolist(), strict=True))


def least_risk_weights(model: Rescorer, kind: str, pool: Pool) -> Iterator[Weights]:
    """Weights that minimise the expected errors, a smooth stand-in for the errors.

    `lm` brings along the least `oov` penalty that keeps unknown words from being a bargain, and
    the weight fitted for `oov` can only add to it.
    """
    lists, columns, _ = pool
    penalty = highest_oov_weight(1.0, model.lm.ngram.unknown_advantage)
    columns = columns | {"lm": columns["lm"] + penalty * columns["oov"]}
    table = lists.relative(np.column_stack(list(columns.values())))
    sizes = typical_sizes(table)
    varies = sizes > 0
    names = [name for name, kept in zip(columns, varies, strict=True) if kept]
    if not names:
        return
    table = (table[:, varies] / sizes[varies]).clip(-WILDEST, WILDEST)
    fitted = np.array([name in ("first_pass", "lm") for name in names], float)
    bounds = [_BOUNDS.get(name, (None, None)) for name in names]
    for ridge in _RIDGES:
        fitted = fit_linear([table], lists.expected_errors, fitted, ridge, bounds=bounds)
        raw = dict(zip(names, (fitted / sizes[varies]).tolist(), strict=True))
        unit = raw.get("first_pass", 1.0)
        weights = model.weights[kind] | {"oov": 0.0} | {name: raw[name] / unit for name in names}
        yield weights | {"oov": weights["oov"] + penalty * weights["lm"]}
