"""The weights, for one kind of first pass, that make the fewest errors on judged lists."""

from dataclasses import replace
from functools import partial

import numpy as np

from rescorer.columns.guard import Guard
from rescorer.columns.unigram import Unigram
from rescorer.columns.weights import Tuning, Weights
from rescorer.engine import Rescorer
from rescorer.training.calibration import fit_confidence_scale, fit_listed
from rescorer.training.guard_fit import strictest_guard
from rescorer.training.judged import Judged, Pool
from rescorer.training.lists import is_clear_gain
from rescorer.training.weight_candidates import decoders_weights, least_risk_weights

FEW_LISTS = range(20, 300)  # enough to cross-validate on, and few enough to need it
_FOLDS = 5


class WeightFit:
    """The records of one kind of first pass. Each list pools its candidates from all rounds."""

    def __init__(self, model: Rescorer, rounds: list[list[Judged]]) -> None:
        self._model, self._rounds, self._kind = model, rounds, rounds[0][0].kind
        self._words = max(sum(one.words for one in rounds[0]), 1)
        self._pooled = Pool.of([list(versions) for versions in zip(*rounds, strict=True)])
        self._latest = self._pooled if len(rounds) == 1 else Pool.of([[one] for one in rounds[-1]])

    def tuning(self) -> Tuning:
        tuning = self._calibrated(self._best_weights())
        unseen = (column.name for column in self._model.columns if not isinstance(column, Unigram))
        names = [name for name in unseen if name in self._latest.columns]  # by the lattice search
        if not names:
            return tuning
        blind = [[one.without(names) for one in judged] for judged in self._rounds]
        return replace(tuning, search=WeightFit(self._model, blind).tuning())

    def _best_weights(self) -> Weights:
        model, kind = self._model, self._kind
        totals = np.concatenate([one.decoder_total for one in self._rounds[-1]])
        decoders, present = decoders_weights(model, kind, self._latest, totals), model.weights[kind]

        def errors(weights: Weights) -> int:
            return int(self.errors_by_list(weights).sum())

        fallback = min(decoders, present, key=errors)
        few = len(self._pooled.lists) in FEW_LISTS
        if few and not is_clear_gain(self.errors_by_list(fallback) - self._held_out_errors()):
            return fallback
        return min(decoders, *least_risk_weights(model, kind, self._pooled), present, key=errors)

    def _held_out_errors(self) -> np.ndarray:
        """Each list's errors, under weights fitted on the other stretches of lists."""
        errors = []
        for held in np.array_split(np.arange(len(self._rounds[0])), _FOLDS):
            begin, end = held[0], held[-1] + 1
            rest = WeightFit(self._model, [lists[:begin] + lists[end:] for lists in self._rounds])
            fitted = least_risk_weights(self._model, self._kind, rest._pooled)
            weights = next(fitted, self._model.weights[self._kind])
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
