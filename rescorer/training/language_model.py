"""Training the language model: the n-gram, any base under it, and the context parts."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rescorer.features.keys import keys_of
from rescorer.io.progress import progress
from rescorer.lm.combined import LanguageModel
from rescorer.lm.corpus import Corpus, Fitting, reference_of, references_in
from rescorer.ngram.estimate import estimate
from rescorer.ngram.interpolate import fit_share, interpolate
from rescorer.ngram.running_text import RunningText
from rescorer.ngram.tables import Ngram
from rescorer.ngram.vocabulary import SPECIAL_WORDS
from rescorer.records import Record
from rescorer.storage.loading import untrained
from rescorer.storage.registry import part_classes
from rescorer.training.mixing import combine

log = logging.getLogger(__name__)


class LmTrainer:
    """Trains on any share of one corpus, always with the same id for a word.

    A share does not know the words that only other shares have. If it did, no held-out reference
    would hold an unknown word, and tuning would learn that those are always mistakes.

    `more_text` is the part of the corpus that only the n-gram learns from. It is in every share.
    """

    def __init__(
        self,
        corpus: Sequence[Record],
        more_text: RunningText,
        dev: Sequence[Record],
        order: int,
        smoothing: str,
        min_count: int,
        base: LanguageModel | None,
        contexts: frozenset[str],
        settings: Mapping[str, Any],
    ) -> None:
        self._corpus, self._dev, self._order, self._smoothing = corpus, dev, order, smoothing
        self._contexts, self._settings = contexts, settings
        self._more_text, self._text = more_text, _running_text(corpus, more_text)
        self._vocabulary, self._min_count = self._text.vocabulary(min_count), min_count
        self._given_words = len(base.ngram.vocabulary if base else SPECIAL_WORDS)
        # A KenLM binary cannot be merged into the n-gram, so it stays a part beside it.
        self._outside = [part for part in base.parts if part.essential] if base else []
        self._base = base.ngram if base and not self._outside else None
        self._share: float | None = None
        if base:
            words = self._vocabulary.words[len(SPECIAL_WORDS) :]
            self._vocabulary = base.ngram.vocabulary.extended(words)
        language = more_text.wording.language
        self._vocabulary = replace(self._vocabulary, language=language)

    def fit(self, records: Sequence[Record], keep_all: bool) -> LanguageModel:
        """With `keep_all`, the contexts asked for stay even if dev shows no gain from them."""
        ngram = self.ngram(records)
        log.info("N-gram: %s words, %s n-grams", f"{ngram.counts[0]:,}", f"{sum(ngram.counts):,}")
        if not self._dev:  # too little text to fit anything more
            if self._outside:
                return LanguageModel(ngram, (*self._outside,), {self._outside[0].name: [0.0]})
            return untrained(ngram) if "memory" in self._contexts else LanguageModel(ngram)
        if not (self._contexts or self._outside or self._settings.get("neural")):
            return LanguageModel(ngram)
        job = replace(self._job(ngram, records), keep_all=keep_all)
        fitted = [part.fit(job) for part in progress(part_classes(), "Fitting", "parts")]
        parts = [*self._outside, *filter(None, fitted)]
        kept = [part.name for part in parts if keep_all and part.name not in self._settings]
        return combine(ngram, parts, job.dev, kept) if parts else LanguageModel(ngram)

    def refit(self, lm: LanguageModel, records: Sequence[Record]) -> LanguageModel:
        """`lm`, as if trained on `records` alone. The parts that are slow to fit are left out."""
        job = self._job(self.ngram(records), records)
        quick = [(part, part.fit(job)) for part in lm.parts if part.quick_to_fit]
        parts = [replace(new, strengths=old.strengths) for old, new in quick if new]
        return LanguageModel(job.ngram, (*self._outside, *parts), lm.gates)

    def ngram(self, records: Sequence[Record]) -> Ngram:
        text, vocabulary = self._text, self._vocabulary
        if records is not self._corpus:
            text = _running_text(records, self._more_text)
            seen = vocabulary.ids(keys_of(text.vocabulary(self._min_count).words))
            vocabulary = vocabulary.knowing_only(np.append(np.arange(self._given_words), seen))
        own = estimate(text, vocabulary, self._order, self._smoothing)
        if self._base is None:
            return own
        if self._share is None:
            dev = references_in(self._dev, vocabulary)[0]
            self._share = fit_share(own, self._base, dev) if self._dev else 0.5
            log.info("Mixing: %.3f of the corpus, %.3f of the base", self._share, 1 - self._share)
        return interpolate(own, self._base, self._share)

    def _job(self, ngram: Ngram, records: Sequence[Record]) -> Fitting:
        train, dev = Corpus.of(records, ngram), Corpus.of(self._dev, ngram)
        return Fitting(ngram, train, dev, self._contexts, self._settings)


def _running_text(records: Sequence[Record], after: RunningText) -> RunningText:
    texts = [one.text or reference_of(one) for one in records]
    return RunningText(texts, after, [one.language for one in records])
