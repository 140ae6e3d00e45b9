"""Training the reranker, and keeping it only if it helps."""

import logging
from collections.abc import Callable, Sequence

import numpy as np

from rescorer.engine import Rescorer
from rescorer.io.progress import progress
from rescorer.lm.combined import LanguageModel
from rescorer.records import Record
from rescorer.text.styles import Style
from rescorer.training.cross_fitting import CrossFit
from rescorer.training.lists import is_clear_gain
from rescorer.training.tune import judge, report, tuned_on
from rescorer.training.weight_fit import WeightFit

log = logging.getLogger(__name__)

LEAST_LISTS = 50

# With fewer dev lists, the training lists' out-of-fold scores join them. Those are a poorer guide
# where the folds lack some of the model's parts.
_ENOUGH_DEV, _ENOUGH_DEV_FOR_SLOW_PARTS = 500, 100


def with_reranker(
    model: Rescorer,
    train: Sequence[Record],
    dev: Sequence[Record],
    refit: Callable[[Sequence[Record]], LanguageModel],
    corrections: bool,
    style: Style = "standard",
) -> Rescorer:
    """`model` tuned, with a reranker if that gains. `refit` trains its LM on other records."""
    plain_dev = list(judge(model, progress(dev, "Scoring dev"), {}, style))
    cross = CrossFit(model, train, lambda some: Rescorer(refit(some)), corrections, style=style)
    reranked_dev = list(judge(cross.reranking, progress(dev, "Scoring dev"), {}, style))
    alike = len(cross.fold_models[0].lm.parts) == len(model.lm.parts)
    if len(dev) < (_ENOUGH_DEV if alike else _ENOUGH_DEV_FOR_SLOW_PARTS):
        plain_dev += cross.plain
        reranked_dev += cross.held_out()
    return _better(tuned_on(model, [plain_dev]), tuned_on(cross.reranking, [reranked_dev]))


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
