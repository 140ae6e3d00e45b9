"""From records to a model: the n-gram, the context parts, the columns and the weights."""

import logging
from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

from rescorer.columns.pretrained.column import Pretrained
from rescorer.engine import Rescorer
from rescorer.engine.first_pass import has_several_sources
from rescorer.errors import InputError, import_extra
from rescorer.io.files import FilePath
from rescorer.lm.combined import LanguageModel
from rescorer.records import Record
from rescorer.storage.loading import open_model
from rescorer.storage.registry import part_classes
from rescorer.text.styles import Style, check_style
from rescorer.training.combiner import with_combiner
from rescorer.training.language_model import LmTrainer
from rescorer.training.reading import read_dev, read_for_training
from rescorer.training.references import Transcribed
from rescorer.training.reranking import FEW_DEV_LISTS, LEAST_LISTS, with_reranker
from rescorer.training.respelling import with_adapted_judge
from rescorer.training.split import folds
from rescorer.training.tune import fit_weights

log = logging.getLogger(__name__)

CONTEXTS = ("time", "place", "prosody", "topic", "memory")

_LEAST_TO_SPLIT = 20  # records
_DEV_SHARE, _MOST_DEV_RECORDS = 10, 20_000  # one part in ten, but no more than this


def train(
    records: Transcribed,
    dev: Transcribed | None = None,
    *,
    order: int = 3,
    smoothing: str = "kneser-ney",
    context: str | Collection[str] = "auto",
    base: FilePath | None = None,
    min_count: int = 1,
    settings: Mapping[str, Any] | None = None,
    normalisation: Style = "standard",
) -> Rescorer:
    """Train on a file, records or sentences, and choose on `dev`, or else on a share set aside.

    `context` is "auto", "none" or some of CONTEXTS. `base` is an LM to adapt, or "builtin".
    `settings` are the parts' own options, such as `{"neural": True}`.
    `normalisation` says how the decoder's errors are counted.
    """
    check_style(normalisation)
    contexts, settings = _contexts(context), settings or {}
    _check_names(settings)
    if settings.get("neural"):
        import_extra("torch", "neural")  # before any long work
    pretrained = Pretrained.open(settings["pretrained"]) if settings.get("pretrained") else None
    given = open_model(base).lm if base else None
    everything, more_text = read_for_training(records, given.ngram.vocabulary if given else None)
    heard = [one for one in everything if one.hypotheses or one.lattice]
    combining = sum(map(has_several_sources, heard))
    decoded = len(heard) - combining
    if context == "auto" and combining == len(everything):
        contexts -= {"topic"}  # it would slow each combination by a half, and mend no more words
    if settings.get("corrections") and decoded < LEAST_LISTS:
        raise InputError(f"corrections need {LEAST_LISTS} or more records with decoder output")
    if dev is not None:
        fitting, held_out = everything, read_dev(dev)
    elif contexts or given or settings or decoded or combining:
        fitting, held_out = _split(everything)
    else:
        fitting, held_out = everything, []
    if settings.get("neural") and not held_out:
        log.warning("The model has no neural part: too few records to set a dev set aside")

    trainer = LmTrainer(
        everything, more_text, held_out, order, smoothing, min_count, given, contexts, settings
    )
    model = Rescorer(trainer.fit(fitting, keep_all=context != "auto"))
    if context != "auto":
        _warn_of_missing(contexts, model)

    refit = partial(trainer.refit, model.lm)
    if combining or any(map(has_several_sources, held_out)):
        model = with_combiner(model, fitting, held_out, refit)
    dev_lists = list(filter(_has_one_decoder, held_out))
    enough = decoded >= LEAST_LISTS and any(map(_has_one_decoder, fitting))
    if reranked := enough and settings.get("reranker", True):
        corrections = bool(settings.get("corrections"))
        # So few lists of its own are worth more to learn from: the folds will judge it anyway.
        is_few = dev is None and len(dev_lists) < FEW_DEV_LISTS
        learned_on, judged_on = (everything, []) if is_few else (fitting, dev_lists)
        model = with_reranker(model, learned_on, judged_on, refit, corrections, normalisation)
    if pretrained:
        model = model.with_column(pretrained)
    if dev_lists and (pretrained or not reranked):
        model = fit_weights(model, dev_lists, normalisation=normalisation)
    elif pretrained:
        log.warning("The pretrained model's weight is not tuned: dev has no decoder output")
    if decoded and not dev_lists and not reranked:
        log.warning("The weights are not tuned: no dev record has decoder output")
    model = with_adapted_judge(model, held_out)
    if fitting is not everything:  # the choices are made, so the n-gram may now learn from all
        parts, gates, combiner = model.lm.parts, model.lm.gates, model.combiner
        columns, tunings, proposers = model.columns, model.tunings, model.proposers
        del model, refit  # so that two large n-grams are not held at once
        lm = LanguageModel(trainer.ngram(everything), parts, gates)
        model = Rescorer(lm, columns, tunings, proposers=proposers, combiner=combiner)
    return model


def _has_one_decoder(record: Record) -> bool:
    return record.decoded and not has_several_sources(record)


def _contexts(context: str | Collection[str]) -> frozenset[str]:
    names = context.split(",") if isinstance(context, str) else context
    wanted = frozenset(name.strip().lower() for name in names)
    if wanted in ({"auto"}, {"none"}):
        return frozenset(CONTEXTS if "auto" in wanted else ())
    if unknown := wanted - set(CONTEXTS):
        raise InputError(
            f"unknown context {min(unknown)!r}; use auto, none, or some of {','.join(CONTEXTS)}"
        )
    return wanted


def _check_names(settings: Mapping[str, Any]) -> None:
    of_parts = (name for part in part_classes() for name in part.settings)
    known = sorted({"reranker", "corrections", "pretrained", *of_parts}) if settings else []
    if unknown := set(settings) - set(known):
        raise InputError(f"unknown setting {min(unknown)!r}; there are {', '.join(known)}")


def _split(records: list[Record]) -> tuple[list[Record], list[Record]]:
    if len(records) < _LEAST_TO_SPLIT:
        return records, []
    held = (folds(records, max(_DEV_SHARE, len(records) // _MOST_DEV_RECORDS)) == 0).tolist()
    log.info("No dev set given: %s of %s records are set aside", f"{sum(held):,}", f"{len(held):,}")
    return (
        [record for record, out in zip(records, held, strict=True) if not out],
        [record for record, out in zip(records, held, strict=True) if out],
    )


def _warn_of_missing(contexts: frozenset[str], model: Rescorer) -> None:
    present = "_".join(model.contexts).split("_")
    for name in sorted(contexts.difference(present)):
        log.warning("The model has no %s context: the data holds too little of it", name)
