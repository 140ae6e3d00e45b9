"""Training the reranker on the decoder's past output, and keeping it only if it helps.

A model flatters the records that it was trained on. So each training record is scored by a
language model, and corrected by rules, that were fitted on the other folds.
"""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from rescorer.columns.reranker.column import Reranker
from rescorer.columns.reranker.features import HASH_BITS, Features, Measure
from rescorer.columns.weights import Tuning
from rescorer.engine import Rescorer
from rescorer.io.progress import progress
from rescorer.lm.combined import LanguageModel
from rescorer.lm.corpus import reference_of
from rescorer.ngram.files.converted import general_english
from rescorer.proposals.corrections import SOURCES, Corrections
from rescorer.records import Record
from rescorer.training.calibration import fit_confidence_scale
from rescorer.training.lists import is_clear_gain
from rescorer.training.reranker_fit import Learned, fit_reranker
from rescorer.training.split import folds
from rescorer.training.tune import judge, report, tuned_on
from rescorer.training.weight_fit import Judged, WeightFit, flatten

log = logging.getLogger(__name__)

LEAST_LISTS = 50

_FOLDS = 5
_MOST_LISTS_A_FOLD = 4_000
# With fewer dev lists, the training lists' out-of-fold scores join them. Those are a poorer guide
# where the folds lack some of the model's parts.
_ENOUGH_DEV, _ENOUGH_DEV_FOR_SLOW_PARTS = 500, 100


def with_reranker(
    model: Rescorer,
    train: Sequence[Record],
    dev: Sequence[Record],
    refit: Callable[[Sequence[Record]], LanguageModel],
    corrections: bool,
) -> Rescorer:
    """`model` tuned, with a reranker if that gains. `refit` trains its LM on other records."""
    plain_dev = list(judge(model, progress(dev, "Scoring dev"), {}))
    fold_of = folds(train, _FOLDS)
    held, models, plain, outputs = [], [], [], []
    for fold in progress(np.unique(fold_of), "Cross-fitting", "folds"):
        inside = [one for one, at in zip(train, fold_of, strict=True) if at == fold and one.decoded]
        held.append(inside[:_MOST_LISTS_A_FOLD])
        models.append(
            Rescorer(refit([one for one, at in zip(train, fold_of, strict=True) if at != fold]))
        )
        scored = zip(held[-1], models[-1].walk(held[-1], tuning=True), strict=True)
        found = [(record, candidates) for record, (_, candidates) in scored]
        plain += [Judged.of(*pair) for pair in found]
        outputs.append(
            [([h.text for h in c.hypotheses[:SOURCES]], reference_of(r)) for r, c in found]
        )
    kind = Counter(one.kind for one in plain).most_common(1)[0][0]
    of_kind = [one for one in plain if one.kind == kind]
    column, tuning = _blank(model, of_kind, any(one.prompt for one in train))

    def mine(left_out: int | None) -> Corrections | None:
        lists = (one for fold, some in enumerate(outputs) if fold != left_out for one in some)
        return Corrections.mine(lists) if corrections else None

    judged, features = [], []
    for fold, fold_model in enumerate(progress(models, "Gathering features", "folds")):
        fold_column = replace(column, corrections=mine(fold))
        gathered = _gather(fold_model.with_tunings({kind: tuning}), fold_column, held[fold], kind)
        judged.append([one for one, _ in gathered])
        features.append([one for _, one in gathered])

    def fit(chosen: Sequence[int]) -> Learned:
        lists = [one for fold in chosen for one in judged[fold]]
        return fit_reranker(lists, [one for fold in chosen for one in features[fold]], column.prior)

    every_fold = range(len(held))
    learned = fit(every_fold)
    trained = replace(_trained(column, learned), corrections=mine(None))
    start = Tuning(learned.column_weights | {column.name: 1.0}, search=tuning)
    reranking = model.with_column(trained).with_tunings({kind: start})
    reranked_dev = list(judge(reranking, progress(dev, "Scoring dev"), {}))
    alike = len(models[0].lm.parts) == len(model.lm.parts)
    if len(dev) < (_ENOUGH_DEV if alike else _ENOUGH_DEV_FOR_SLOW_PARTS):
        plain_dev += of_kind
        for fold in progress(every_fold, "Validating", "folds"):
            unseen = _trained(column, fit([at for at in every_fold if at != fold]))
            reranked_dev += [
                one._replace(columns=one.columns | {column.name: unseen.weigh(own)})
                for one, own in zip(judged[fold], features[fold], strict=True)
            ]
    return _better(tuned_on(model, [plain_dev]), tuned_on(reranking, [reranked_dev]))


def _blank(model: Rescorer, lists: list[Judged], prompted: bool) -> tuple[Reranker, Tuning]:
    """A reranker that only keeps proposals from winning, and the tuning that it starts from."""
    tuning = WeightFit(model, [lists]).tuning()
    flat, columns = flatten([[one] for one in lists])
    column = Reranker(
        sharpness=fit_confidence_scale(flat, columns["first_pass"]),
        prior={name: tuning.confidence_scale * tuning.weights[name] for name in columns},
        measure_weights=-1e6 * (np.arange(len(Measure)) == Measure.CORRECTED),
        pattern_weights=np.zeros(1 << HASH_BITS, np.float32),
        prompted=prompted,
        general=general_english().checksum,
    )
    return column, replace(tuning, weights=tuning.weights | {column.name: 1.0})


def _gather(
    model: Rescorer, column: Reranker, records: list[Record], kind: str
) -> list[tuple[Judged, Features]]:
    scored = model.with_column(column).walk(records, tuning=True)
    return [
        (Judged.of(record, candidates), column.features(candidates, model.moment(record)))
        for record, (_, candidates) in zip(records, scored, strict=True)
        if candidates.kind == kind
    ]


def _trained(column: Reranker, learned: Learned) -> Reranker:
    return replace(
        column, measure_weights=learned.measure_weights, pattern_weights=learned.pattern_weights
    )


def _better(
    plain: tuple[Rescorer, dict[str, WeightFit]], reranking: tuple[Rescorer, dict[str, WeightFit]]
) -> Rescorer:
    """The reranker must remove more errors than one standard error of the difference."""
    before, after = (
        np.concatenate([fit.errors_by_list(model.weights[kind]) for kind, fit in fits.items()])
        for model, fits in (plain, reranking)
    )
    helps = is_clear_gain(before - after)
    verdict = "kept" if helps else "dropped: no clear gain"
    log.info(
        "Reranker: %d errors on held-out lists, from %d; %s", after.sum(), before.sum(), verdict
    )
    report(*(reranking if helps else plain))
    return (reranking if helps else plain)[0]
