"""How common a word is in general English, whatever model is rescoring."""

import numpy as np

from rescorer.kernels.compiled import inner, kernel
from rescorer.ngram.files.converted import general_english
from rescorer.ngram.tables import Tables
from rescorer.ngram.vocabulary import word_id
from rescorer.tokens import UNKNOWN

# Natural-log probabilities.
UNCOMMON = -10.0  # below this are most first names
RARE = -12.0  # and below this, about all but the 6,000 commonest words
UNHEARD = -17.5  # given to a word that the general model lacks


def commonness(keys: np.ndarray) -> np.ndarray:
    return _commonness(general_english().ngram.tables, keys)


@inner
def word_commonness(tables: Tables, key: int) -> float:
    word = word_id(tables.vocabulary, key)
    return UNHEARD if word == UNKNOWN else max(tables.unigrams[word].logprob, UNHEARD + 0.5)


@kernel
def _commonness(tables: Tables, keys: np.ndarray) -> np.ndarray:
    found = np.empty(len(keys), np.float32)
    for at in range(len(keys)):
        found[at] = word_commonness(tables, keys[at])
    return found
