"""How common a hypothesis's words are, apart from their order.

A general model's sense of word order carries over to any domain, but its word frequencies do not.
A negative weight on this column takes most of them back out of `lm`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rescorer.columns.column import Column
from rescorer.features.keys import Sentences
from rescorer.kernels.compiled import kernel
from rescorer.lm.part import Moment
from rescorer.ngram.tables import Tables
from rescorer.ngram.vocabulary import word_id
from rescorer.proposals.candidates import Candidates


@dataclass(frozen=True, kw_only=True)
class Unigram(Column):
    name: ClassVar[str] = "unigram"

    def score(
        self, candidates: Candidates, moment: Moment, weights: Mapping[str, float] | None
    ) -> np.ndarray:
        return unigram_logprobs(moment.ngram.tables, candidates.model_words)


def unigram_logprobs(tables: Tables, sentences: Sentences) -> np.ndarray:
    return _sums(tables.vocabulary, tables.unigrams, *sentences)


@kernel
def _sums(
    vocabulary: np.ndarray, unigrams: np.ndarray, keys: np.ndarray, bounds: np.ndarray
) -> np.ndarray:
    sums = np.zeros(len(bounds) - 1)
    for sentence in range(len(sums)):
        for position in range(bounds[sentence], bounds[sentence + 1]):
            sums[sentence] += unigrams[word_id(vocabulary, keys[position])].logprob
    return sums
