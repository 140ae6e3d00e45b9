"""From the words that a file lists to a model's vocabulary and 1-grams."""

from collections.abc import Sequence

import numpy as np

from rescorer.errors import InputError
from rescorer.ngram.tables import NEVER, Level, rarest_logprob
from rescorer.ngram.vocabulary import SPECIAL_WORDS, Vocabulary
from rescorer.tokens import END, UNKNOWN

_MOST_FOR_UNLISTED_UNKNOWN = np.log(1e-7)  # too little to disturb the sum of the probabilities


def listed_words(
    words: Sequence[str], logprobs: np.ndarray, backoffs: np.ndarray
) -> tuple[Vocabulary, Level, np.ndarray]:
    """The vocabulary, its 1-grams, and the model's id for each of `words`.

    Where the file gives the unknown word no probability, it gets at most the rarest word's.
    """
    ids = {word: index for index, word in enumerate(SPECIAL_WORDS)}
    spelled = (word.lower() if word.lower() in SPECIAL_WORDS else word for word in words)
    id_of = np.array([ids.setdefault(word, len(ids)) for word in spelled], np.int32)
    if END not in id_of:
        raise InputError("the model has no </s> among its 1-grams")
    logprob, backoff = np.full(len(ids), NEVER, np.float32), np.zeros(len(ids), np.float32)
    logprob[id_of], backoff[id_of] = logprobs, backoffs
    if logprob[UNKNOWN] < NEVER / 2:
        logprob[UNKNOWN] = min(rarest_logprob(logprob), _MOST_FOR_UNLISTED_UNKNOWN)
    unigrams = Level(np.arange(len(ids), dtype=np.int32)[:, None], logprob, backoff)
    return Vocabulary.of(list(ids), logprob), unigrams, id_of
