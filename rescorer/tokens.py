"""The one structure that language models score: a forest of word tokens."""

from typing import NamedTuple

import numpy as np

# Every vocabulary gives these words the same ids.
UNKNOWN, BEGIN, END = 0, 1, 2
NO_PARENT = -1
NO_TIMES = np.empty((0, 2), np.float32)  # in place of word times, when no word has any


class Sentences(NamedTuple):
    """Sentence i is `keys[bounds[i]:bounds[i + 1]]`. There are no sentence-end marks."""

    keys: np.ndarray
    bounds: np.ndarray


class Tokens(NamedTuple):
    """Words, each pointing to the word before it. A parent always comes before its children.

    A reference is a chain, an N-best list is a prefix tree, and in a searched lattice each word
    points to its best predecessor. `</s>` is a token with no children; `<s>` is not a token.
    """

    key: np.ndarray  # int64, see features.keys
    word: np.ndarray  # int32 vocabulary id
    parent: np.ndarray  # int32, NO_PARENT at the start of a sentence
    history: np.ndarray  # int32 n-gram state before the word
    logprob: np.ndarray  # float64, under the n-gram alone
    times: np.ndarray  # float32 [n, 2]: start and end in seconds, NaN where unknown and on </s>

    @property
    def has_unknown(self) -> bool:
        return int(np.count_nonzero(self.word)) < len(self.word)  # quickest, as UNKNOWN is 0
