"""Fitting a reranker on the decoder's past output.

A model flatters the records that it was trained on. So each record is scored by a language
model, and corrected by rules, that were fitted on the other folds.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from math import inf

import numpy as np

from rescorer.columns.reranker.column import Reranker
from rescorer.columns.reranker.features import HASH_BITS, Features, Measure
from rescorer.columns.weights import Tuning
from rescorer.engine import Rescorer
from rescorer.io.progress import progress
from rescorer.lm.corpus import reference_of
from rescorer.ngram.files.converted import general_english
from rescorer.proposals.corrections import SOURCES, Corrections
from rescorer.records import Record
from rescorer.text.styles import Style
from rescorer.training.calibration import fit_confidence_scale
from rescorer.training.judged import Judged, flatten
from rescorer.training.reranker_fit import RerankerWeights, fit_reranker
from rescorer.training.split import folds
from rescorer.training.weight_fit import WeightFit

_FOLDS = 5
_MOST_LISTS_A_FOLD = 4_000


class CrossFit:
    """Of the records, those with the commonest kind of first pass are used, fold by fold.

    `refit` gives `model` as it would be if trained on some of the records alone.
    """

    def __init__(
        self,
        model: Rescorer,
        records: Sequence[Record],
        refit: Callable[[Sequence[Record]], Rescorer],
        corrections: bool,
        column: type[Reranker] = Reranker,
        style: Style = "standard",
    ) -> None:
        self._model, self._corrections, self._style = model, corrections, style
        self.fold_models: list[Rescorer] = []
        self._outputs: list[list[tuple[list[str], str]]] = []
        self.held: list[list[Record]] = []  # by fold, in the order of the calls to `refit`
        held, plain = self.held, []
        placed = list(zip(records, folds(records, _FOLDS).tolist(), strict=True))
        filled = sorted({fold for record, fold in placed if record.decoded})
        for fold in progress(filled, "Cross-fitting", "folds"):
            held.append([one for one, at in placed if at == fold and one.decoded])
            del held[-1][_MOST_LISTS_A_FOLD:]
            self.fold_models.append(refit([one for one, at in placed if at != fold]))
            self._outputs.append([])
            outcomes = self.fold_models[-1].walk(held[-1], tuning=True)
            for record, (_, candidates) in zip(held[-1], outcomes, strict=True):
                plain.append(Judged.of(record, candidates, self._style))
                texts = [one.text for one in candidates.hypotheses[:SOURCES]]
                self._outputs[-1].append((texts, reference_of(record)))
        self.kind = Counter(one.kind for one in plain).most_common(1)[0][0]
        self.plain = [one for one in plain if one.kind == self.kind]  # with no reranker

        prompted = any(one.prompt for one in records)
        self._blank, self._tuning = _blank(model, self.plain, column, prompted)
        gathering = progress(list(enumerate(held)), "Gathering features", "folds")
        self._gathered = [self._gather(fold, inside) for fold, inside in gathering]

    @cached_property
    def reranking(self) -> Rescorer:
        """The model with a reranker fitted on all the folds, and weights for tuning to start at."""
        learned = self._fit(None)
        trained = replace(self._trained(learned), corrections=self._mine(None))
        weights = learned.column_weights | {trained.name: 1.0}
        weights["lm"] = max(weights["lm"], 0.0)  # or a word would lose by having been said
        start = Tuning(weights, search=self._tuning)
        return self._model.with_column(trained).with_tunings({self.kind: start})

    def held_out(self, enough: float = inf) -> list[Judged]:
        """The first of the `plain` lists, each scored by a reranker of the other folds."""
        lists: list[Judged] = []
        for fold, gathered in enumerate(progress(self._gathered, "Validating", "folds")):
            if len(lists) < enough:
                unseen = self._trained(self._fit(fold))
                lists += [
                    one._replace(columns=one.columns | {unseen.name: unseen.weigh(own)})
                    for one, own in gathered
                ]
        return lists

    def _gather(self, fold: int, records: list[Record]) -> list[tuple[Judged, Features]]:
        column = replace(self._blank, corrections=self._mine(fold))
        model = self.fold_models[fold].with_tunings({self.kind: self._tuning}).with_column(column)
        return [
            (
                Judged.of(record, candidates, self._style),
                column.features(candidates, model.moment(record)),
            )
            for record, (_, candidates) in zip(
                records, model.walk(records, tuning=True), strict=True
            )
            if candidates.kind == self.kind
        ]

    def _mine(self, left_out: int | None) -> Corrections | None:
        lists = (one for fold, some in enumerate(self._outputs) if fold != left_out for one in some)
        return Corrections.mine(lists) if self._corrections else None

    def _fit(self, left_out: int | None) -> RerankerWeights:
        kept = [one for fold, some in enumerate(self._gathered) if fold != left_out for one in some]
        return fit_reranker([one for one, _ in kept], [one for _, one in kept], self._blank.prior)

    def _trained(self, learned: RerankerWeights) -> Reranker:
        _, measures, patterns = learned
        return replace(self._blank, measure_weights=measures, pattern_weights=patterns)


def _blank(
    model: Rescorer, lists: list[Judged], kind: type[Reranker], prompted: bool
) -> tuple[Reranker, Tuning]:
    """A reranker that only keeps proposals from winning, and the tuning that it starts from."""
    tuning = WeightFit(model, [lists]).tuning()
    flat, columns = flatten([[one] for one in lists])
    column = kind(
        sharpness=fit_confidence_scale(flat, columns["first_pass"]),
        prior={name: tuning.confidence_scale * tuning.weights[name] for name in columns},
        measure_weights=-1e6 * (np.arange(len(Measure)) == Measure.CORRECTED),
        pattern_weights=np.zeros(1 << HASH_BITS, np.float32),
        prompted=prompted,
        general=general_english().checksum,
    )
    return column, replace(tuning, weights=tuning.weights | {column.name: 1.0})
