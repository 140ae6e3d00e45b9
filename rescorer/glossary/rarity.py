"""How common a word is in general English, whatever model is rescoring."""

from functools import cache

import numpy as np

from rescorer.ngram.files.converted import general_english
from rescorer.tokens import UNKNOWN

# Natural-log probabilities.
UNCOMMON = -10.0  # below this are most first names
RARE = -12.0  # and below this, about all but the 6,000 commonest words
UNHEARD = -17.5  # given to a word that the general model lacks


def commonness(keys: np.ndarray) -> np.ndarray:
    return _by_word().take(general_english().ngram.vocabulary.ids(keys))


@cache
def _by_word() -> np.ndarray:
    logprobs = np.maximum(general_english().ngram.unigrams["logprob"], np.float32(UNHEARD + 0.5))
    logprobs[UNKNOWN] = UNHEARD
    return logprobs
