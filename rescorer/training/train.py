"""From records to a model: the n-gram, the context parts, the columns and the weights."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from rescorer.columns.pretrained import Pretrained
from rescorer.engine import Rescorer
from rescorer.errors import InputError, import_extra, located
from rescorer.features.keys import Sentences, encode
from rescorer.features.place import with_packed_regions
from rescorer.files import FilePath
from rescorer.lm.combined import LanguageModel
from rescorer.lm.corpus import Corpus, Fitting, reference_of
from rescorer.lm.estimate import estimate_over, vocabulary_of
from rescorer.lm.interpolate import fit_share, interpolate
from rescorer.lm.ngram import Ngram
from rescorer.loading import open_model, untrained
from rescorer.progress import progress
from rescorer.records import Record, RecordLike, parse_record
from rescorer.registry import PARTS, registered
from rescorer.training.split import folds

log = logging.getLogger(__name__)

CONTEXTS = ("time", "place", "prosody", "topic", "memory")

_LEAST_TO_SPLIT = 20  # records
_DEV_SHARE, _MOST_DEV_RECORDS = 10, 20_000  # one part in ten, but no more than this


def train(
    records: Iterable[RecordLike | str],
    dev: Iterable[RecordLike | str] | None = None,
    *,
    order: int = 3,
    smoothing: str = "kneser-ney",
    context: str | Collection[str] = "auto",
    base: FilePath | None = None,
    min_count: int = 1,
    settings: Mapping[str, Any] | None = None,
) -> Rescorer:
    """Train on records or plain sentences, and choose on `dev`, or else on a share set aside.

    `context` is "auto", "none" or some of CONTEXTS. `base` is an LM to adapt, or "builtin".
    `settings` are the parts' own options, such as `{"neural": True}`.
    """
    contexts, settings = _contexts(context), settings or {}
    if settings.get("neural"):
        import_extra("torch", "neural")  # before any long work
    pretrained = Pretrained.open(settings["pretrained"]) if settings.get("pretrained") else None
    given = open_model(base).lm if base else None
    everything = _references(records, "the corpus")
    vocabulary, sentences = vocabulary_of([reference_of(one) for one in everything], min_count)
    if given:
        vocabulary = given.ngram.vocabulary.extended(vocabulary.words[3:])
    outside = next((part for part in given.parts if part.essential), None) if given else None

    def estimate(sentences: Sentences, share: float | None) -> tuple[Ngram, float | None]:
        ngram = estimate_over(vocabulary, sentences, order, smoothing)
        if not given or outside:
            return ngram, None
        if share is None:
            share = fit_share(ngram, given.ngram, _sentences(held_out)) if held_out else 0.5
            log.info("Mixing: %.3f of the corpus, %.3f of the base", share, 1 - share)
        return interpolate(ngram, given.ngram, share), share

    needs_dev = bool(contexts or given or settings) or any(map(_is_decoded, everything))
    if dev is not None:
        fitting, held_out = everything, _references(dev, "the dev set")
    else:
        fitting, held_out = _split(everything) if needs_dev else (everything, [])
    ngram, share = estimate(sentences if fitting is everything else _sentences(fitting), None)
    log.info("N-gram: %s words, %s n-grams", f"{len(vocabulary):,}", f"{sum(ngram.counts):,}")

    model = Rescorer(LanguageModel(ngram))
    if held_out and (contexts or outside or settings):
        from rescorer.training.combine import combine

        job = Fitting(
            ngram, Corpus.of(fitting, ngram), Corpus.of(held_out, ngram), contexts, settings
        )
        parts = [registered(PARTS, name).fit(job) for name in progress(PARTS, "Fitting", "parts")]
        found = [part for part in [outside, *parts] if part]
        asked_for = [] if context == "auto" else [p.name for p in found if p.name not in settings]
        model = Rescorer(combine(ngram, found, job.dev, asked_for)) if found else model
    elif outside:
        model = Rescorer(LanguageModel(ngram, (outside,), {outside.name: [0.0]}))
    elif "memory" in contexts:
        model = Rescorer(untrained(ngram))
    if context != "auto":
        _warn_of_missing(contexts, model)

    if pretrained:
        model = model.with_column(pretrained)
    if decoded := list(filter(_is_decoded, held_out)):
        from rescorer.training.tune import tune

        model = tune(model, decoded)
    if fitting is not everything:  # the choices are made, so the n-gram may now learn from all
        model = replace(model, lm=replace(model.lm, ngram=estimate(sentences, share)[0]))
    return model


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


def _references(items: Iterable[RecordLike | str], what: str) -> list[Record]:
    parsed = (Record(text=item) if isinstance(item, str) else parse_record(item) for item in items)
    records = list(map(with_packed_regions, parsed))
    if not records:
        raise InputError(f"{what} is empty")
    for record in records:
        if record.reference is None:
            with located(record.read_from):
                reference_of(record)
    return records


def _split(records: list[Record]) -> tuple[list[Record], list[Record]]:
    if len(records) < _LEAST_TO_SPLIT:
        return records, []
    held = (folds(records, max(_DEV_SHARE, len(records) // _MOST_DEV_RECORDS)) == 0).tolist()
    log.info("No dev set given: %s of %s records are set aside", f"{sum(held):,}", f"{len(held):,}")
    return (
        [record for record, out in zip(records, held, strict=True) if not out],
        [record for record, out in zip(records, held, strict=True) if out],
    )


def _sentences(records: Sequence[Record]) -> Sentences:
    return encode([reference_of(record) for record in records])


def _is_decoded(record: Record) -> bool:
    return bool(record.hypotheses or record.lattice)


def _warn_of_missing(contexts: frozenset[str], model: Rescorer) -> None:
    present = "_".join(model.contexts).split("_")
    for name in sorted(contexts.difference(present)):
        log.warning("The model has no %s context: the data holds too little of it", name)
