"""Training the reranker, and keeping it only if it helps."""

import logging
from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace

from rescorer.columns.reranker.column import Reranker
from rescorer.engine import Rescorer
from rescorer.engine.first_pass import has_several_sources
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
# where the folds lack some of the model's parts, so they then join only a few.
_ENOUGH_DEV, FEW_DEV_LISTS = 500, 100
_PLAIN_LOSS = 3.0  # standard errors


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
    lists = [replace(one, hypotheses=None) if has_several_sources(one) else one for one in train]
    cross = CrossFit(model, lists, lambda some: Rescorer(refit(some)), corrections, style=style)
    reranked_dev = list(judge(cross.reranking, progress(dev, "Scoring dev"), {}, style))
    alike = len(cross.fold_models[0].lm.parts) == len(model.lm.parts)
    if len(dev) < (_ENOUGH_DEV if alike else FEW_DEV_LISTS):
        plain_dev += cross.plain
        reranked_dev += cross.held_out()
    return _better(tuned_on(model, [plain_dev]), tuned_on(cross.reranking, [reranked_dev]))


def is_worth_keeping(gains: np.ndarray, has_weight: bool) -> bool:
    """`gains` are the errors that a reranker removes from each list, beside tuned weights alone.

    Few lists cannot show the gain that it nearly always brings. It then stays unless it plainly
    loses, or tuning gave it no weight, which means that it did not beat the first pass.
    """
    if len(gains) >= _ENOUGH_DEV:
        return is_clear_gain(gains)
    return has_weight and not is_clear_gain(-gains, _PLAIN_LOSS)


def _better(
    plain: tuple[Rescorer, dict[str, WeightFit]], reranking: tuple[Rescorer, dict[str, WeightFit]]
) -> Rescorer:
    before, after = (
        np.concatenate([fit.errors_by_list(model.weights[kind]) for kind, fit in fits.items()])
        for model, fits in (plain, reranking)
    )
    has_weight = any(reranking[0].weights[kind][Reranker.name] for kind in reranking[1])
    helps = is_worth_keeping(before - after, has_weight)
    verdict = "kept" if helps else "dropped: no clear gain"
    log.info(
        "Reranker: %d errors on held-out lists, from %d; %s", after.sum(), before.sum(), verdict
    )
    report(*(reranking if helps else plain))
    return (reranking if helps else plain)[0]
