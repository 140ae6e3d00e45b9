"""The words as the networks number them."""

from dataclasses import dataclass

import numpy as np

from rescorer.tokens import BEGIN, END, UNKNOWN

SENTENCE_END, RARE = 0, 1  # the other words follow, by falling frequency
_MOST_WORDS = 50_000


@dataclass(frozen=True)
class Lexicon:
    """Words that the corpus has once or never are all RARE, and share its probability."""

    number: np.ndarray  # int32, by vocabulary id
    share: np.ndarray  # float64, by vocabulary id: the word's part of its number's probability

    @classmethod
    def of(cls, words: np.ndarray, unigram: np.ndarray) -> "Lexicon":
        counts = np.bincount(words, minlength=len(unigram))
        counts[[UNKNOWN, BEGIN, END]] = 0
        # At least one word of the corpus is RARE, so that the networks expect some.
        most = min(np.count_nonzero(counts > 1), np.count_nonzero(counts) - 1, _MOST_WORDS)
        frequent = np.argsort(-counts, kind="stable")[:most]
        number = np.full(len(unigram), RARE, np.int32)
        number[END], number[frequent] = SENTENCE_END, RARE + 1 + np.arange(len(frequent))
        weight = np.maximum(unigram, 1e-30)
        weight[BEGIN] = 0
        return cls(number, weight / np.bincount(number, weight)[number])

    @property
    def ids(self) -> np.ndarray:
        """A vocabulary id for each number; the unknown word stands for RARE."""
        return np.unique(self.number, return_index=True)[1]
