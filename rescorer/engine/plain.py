"""Scoring bare texts, with nothing known of their moment."""

from collections.abc import Iterable, Sequence

import numpy as np

from rescorer.errors import InputError
from rescorer.features.keys import Sentences, encode, split_keys
from rescorer.kernels.compiled import bound
from rescorer.lm.combined import LanguageModel
from rescorer.lm.part import Moment
from rescorer.lm.state import State
from rescorer.ngram.prefix_tree import path_sums, prefix_tree
from rescorer.ngram.sentences import plain_logprobs, sentence_logprobs
from rescorer.records import Record
from rescorer.text.normalisation import join_lines

# Larger batches share more look-ups, until their working tables outgrow the processor's cache.
_FEW_TEXTS, _BATCH_BYTES = 200, 20_000


class PlainScorer:
    def __init__(self, lm: LanguageModel) -> None:
        self._lm = lm
        tokens, _ = prefix_tree(lm.ngram.tables, *encode(["a b"]))
        self._is_ngram_alone = not lm.predict(tokens, self._moment())
        self._from_plain_text = bound(plain_logprobs, *lm.ngram.tables, like=(b"", 0))

    def score(self, texts: Iterable[str], normalise: bool) -> np.ndarray:
        if not isinstance(texts, list):
            if isinstance(texts, str):
                raise InputError("`score` takes a list of texts, not one text")
            texts = list(texts)
        try:
            if len(texts) <= _FEW_TEXTS:
                return self._score_batch(texts, normalise)
            size = 1 + _BATCH_BYTES * _FEW_TEXTS // len(join_lines(texts[:_FEW_TEXTS]))
            batches = (texts[at : at + size] for at in range(0, len(texts), size))
            return np.concatenate([self._score_batch(batch, normalise) for batch in batches])
        except TypeError:
            if all(isinstance(text, str) for text in texts):
                raise
            raise InputError("`score` takes texts, and one of these is not a string") from None

    def _score_batch(self, texts: list[str], normalise: bool) -> np.ndarray:
        lines = join_lines(texts)
        if normalise and self._is_ngram_alone:
            scores = self._from_plain_text(lines, len(texts))
            if len(scores):
                return scores
        return self._from_keys(self._model_words(texts) if normalise else _verbatim(texts))

    def _model_words(self, texts: list[str]) -> Sentences:
        vocabulary = self._lm.ngram.vocabulary
        written = encode(texts)
        if vocabulary.ids(written.keys).all() and not vocabulary.wording.joins:  # UNKNOWN is 0
            return written
        spoken = vocabulary.wording.spoken(texts, written, [None] * len(texts))
        return spoken.sentences if spoken else written

    def _from_keys(self, sentences: Sentences) -> np.ndarray:
        lm = self._lm
        if self._is_ngram_alone:
            return sentence_logprobs(lm.ngram.tables, *sentences)
        tokens, leaves = prefix_tree(lm.ngram.tables, *sentences)
        predictions = lm.predict(tokens, self._moment()) if len(leaves) else {}
        return path_sums(lm.logprobs(tokens, predictions), tokens.parent, leaves)

    def _moment(self) -> Moment:
        return Moment(Record(), self._lm.ngram, State(), State().heard, {})


def _verbatim(texts: Sequence[str]) -> Sentences:
    lines = b"\n".join(b" ".join(text.encode(errors="replace").split()) for text in texts)
    return Sentences(*split_keys(lines, len(texts)))
