"""The weights, for one kind of first pass, that make the fewest errors on judged lists."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.optimize import minimize

from rescorer.columns.guard import Guard
from rescorer.columns.unigram import Unigram
from rescorer.columns.weights import (
    FIRST_PASS_COLUMNS,
    POSTERIOR,
    RANKS,
    TOTAL,
    Tuning,
    Weights,
    highest_oov_weight,
)
from rescorer.engine import Rescorer
from rescorer.training.calibration import fit_confidence_scale, fit_listed
from rescorer.training.guard_fit import strictest_guard
from rescorer.training.judged import Judged, Pool
from rescorer.training.lists import WILDEST, is_clear_gain, typical_sizes

_RIDGES = (0.3, 0.1, 0.03)  # each fit starts from the last, and follows the true errors closer
FEW_LISTS = range(20, 300)  # enough to cross-validate on, and few enough to need it
_FOLDS = 5
_BOUNDS = {
    "first_pass": (0.05, None),
    "lm": (0, None),
    "oov": (None, 0),
    "phrases": (0, None),
    "reranker": (0, None),
}


class WeightFit:
    """The records of one kind of first pass. Each list pools its candidates from all rounds."""

    def __init__(self, model: Rescorer, rounds: list[list[Judged]]) -> None:
        self._model, self._rounds, self._kind = model, rounds, rounds[0][0].kind
        self._words = max(sum(one.words for one in rounds[0]), 1)
        self._pooled = Pool.of([list(versions) for versions in zip(*rounds, strict=True)])
        self._latest = self._pooled if len(rounds) == 1 else Pool.of([[one] for one in rounds[-1]])
        self._decoder_total = np.concatenate([one.decoder_total for one in rounds[-1]])

    def tuning(self) -> Tuning:
        tuning = self._calibrated(self._best_weights())
        unseen = (column.name for column in self._model.columns if not isinstance(column, Unigram))
        names = [name for name in unseen if name in self._latest.columns]  # by the lattice search
        if not names:
            return tuning
        blind = [[one.without(names) for one in judged] for judged in self._rounds]
        return replace(tuning, search=WeightFit(self._model, blind).tuning())

    def _best_weights(self) -> Weights:
        unfitted = [self._first_pass_weights(), self._model.weights[self._kind]]

        def errors(weights: Weights) -> int:
            return int(self.errors_by_list(weights).sum())

        fallback = min(unfitted, key=errors)
        few = len(self._pooled.lists) in FEW_LISTS
        if few and not is_clear_gain(self.errors_by_list(fallback) - self._held_out_errors()):
            return fallback
        return min([unfitted[0], *self._least_risk(), unfitted[1]], key=errors)

    def _held_out_errors(self) -> np.ndarray:
        """Each list's errors, under weights fitted on the other stretches of lists."""
        errors = []
        for held in np.array_split(np.arange(len(self._rounds[0])), _FOLDS):
            begin, end = held[0], held[-1] + 1
            rest = WeightFit(self._model, [lists[:begin] + lists[end:] for lists in self._rounds])
            weights = next(rest._least_risk(), self._model.weights[self._kind])
            errors.append(self._pooled.errors_by_list(weights, rest._guard(weights))[begin:end])
        return np.concatenate(errors)

    def _calibrated(self, weights: Weights) -> Tuning:
        (lists, columns, _), guard = self._latest, self._guard(weights)
        scores = self._latest.scores(weights, guard)
        scale = fit_confidence_scale(lists, scores)
        if "phrases" not in columns:  # so that a boost means the same odds under any weights
            weights = weights | {"phrases": 1 / scale}
        return Tuning(weights, scale, fit_listed(lists, scale * scores, columns), guard=guard)

    def errors_by_list(self, weights: Weights) -> np.ndarray:
        """Under the guard that these weights would get."""
        return self._pooled.errors_by_list(weights, self._guard(weights))

    def _guard(self, weights: Weights) -> Guard:
        is_few = len(self._pooled.lists) < FEW_LISTS.stop
        errors = partial(self._pooled.errors_by_list, weights)
        return strictest_guard(errors, self._model.tuning(self._kind).guard, is_few)

    def report(self, weights: Weights) -> str:
        lists, columns, _ = self._pooled
        before = lists.errors[lists.bounds[:-1]].sum() / self._words
        after = self.errors_by_list(weights).sum() / self._words
        start = f"Dev WER {before:.2%}"
        if after >= before:
            return f"{start}: no gain from rescoring, so the first pass is kept"
        shown = ", ".join(f"{name} {weights[name]:.3g}" for name in columns)
        return (
            f"{start} -> {after:.2%} on {len(lists):,} lists, with weights ({self._kind}): {shown}"
        )

    def _first_pass_weights(self) -> Weights:
        """Weights that make the decoder's own choices: its total, regressed on its parts."""
        lists, columns, _ = self._latest
        weights = dict.fromkeys(self._model.weights[self._kind], 0.0)
        weights |= dict.fromkeys(("first_pass", "phrases", "edits", "guard"), 1.0)
        if self._kind in (TOTAL, POSTERIOR, RANKS):
            return weights
        if np.isnan(self._decoder_total).any():
            return weights | {"first_pass_lm": 1.0}
        names = [name for name in FIRST_PASS_COLUMNS if name in columns]
        table = lists.relative(np.column_stack([*(columns[n] for n in names), self._decoder_total]))
        fitted = np.linalg.lstsq(table[:, :-1], table[:, -1])[0]
        if fitted[0] <= 1e-9:
            return weights | {"first_pass_lm": 1.0}
        return weights | dict(zip(names, (fitted / fitted[0]).round(9).tolist(), strict=True))

    def _least_risk(self) -> Iterator[Weights]:
        """Weights that minimise the expected errors, a smooth stand-in for the errors.

        `lm` brings along the least `oov` penalty that keeps unknown words from being a bargain,
        and the weight fitted for `oov` can only add to it.
        """
        lists, columns, _ = self._pooled
        current = self._model.weights[self._kind]
        penalty = highest_oov_weight(1.0, self._model.lm.ngram.unknown_advantage)
        columns = columns | {"lm": columns["lm"] + penalty * columns["oov"]}
        table = lists.relative(np.column_stack(list(columns.values())))
        sizes = typical_sizes(table)
        varies = sizes > 0
        names = [name for name, kept in zip(columns, varies, strict=True) if kept]
        if not names:
            return
        table = (table[:, varies] / sizes[varies]).clip(-WILDEST, WILDEST)

        def loss(weights: np.ndarray, ridge: float) -> tuple[float, np.ndarray]:
            risk, slopes = lists.expected_errors(table @ weights)
            return risk + ridge * weights @ weights, slopes @ table + 2 * ridge * weights

        fitted = np.array([name in ("first_pass", "lm") for name in names], float)
        bounds = [_BOUNDS.get(name, (None, None)) for name in names]
        for ridge in _RIDGES:
            fitted = minimize(loss, fitted, (ridge,), "L-BFGS-B", jac=True, bounds=bounds).x
            raw = dict(zip(names, (fitted / sizes[varies]).tolist(), strict=True))
            unit = raw.get("first_pass", 1.0)
            weights = current | {"oov": 0.0} | {name: raw[name] / unit for name in names}
            yield weights | {"oov": weights["oov"] + penalty * weights["lm"]}
