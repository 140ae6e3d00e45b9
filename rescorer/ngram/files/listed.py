"""From the n-grams that a file lists, under its own word ids, to a model."""

from collections.abc import Sequence

import numpy as np

from rescorer.errors import InputError
from rescorer.ngram.levels import Listing
from rescorer.ngram.tables import NEVER, Level, Ngram, rarest_logprob
from rescorer.ngram.vocabulary import SPECIAL_WORDS, Vocabulary
from rescorer.tokens import END, UNKNOWN

_MOST_FOR_UNLISTED_UNKNOWN = np.log(1e-7)  # too little to disturb the sum of the probabilities


def ngram_from_listing(words: Sequence[str], levels: Sequence[Level]) -> Ngram:
    """`levels[0]` has a row for each of `words`, and higher levels hold indexes into them."""
    listing, id_of = open_listing(words, levels[0])
    for level in levels[1:]:
        listing.add_order([listing.placed(level._replace(words=id_of[level.words]))])
    return listing.ngram()


def open_listing(words: Sequence[str], listed: Level) -> tuple[Listing, np.ndarray]:
    """A listing of these 1-grams, and the model's id for each.

    Where the file gives the unknown word no probability, it gets at most the rarest word's.
    """
    ids = {word: index for index, word in enumerate(SPECIAL_WORDS)}
    spelled = (word.lower() if word.lower() in SPECIAL_WORDS else word for word in words)
    id_of = np.array([ids.setdefault(word, len(ids)) for word in spelled], np.int32)
    if END not in id_of:
        raise InputError("the model has no </s> among its 1-grams")
    logprob, backoff = np.full(len(ids), NEVER, np.float32), np.zeros(len(ids), np.float32)
    logprob[id_of], backoff[id_of] = listed.logprob, listed.backoff
    if logprob[UNKNOWN] < NEVER / 2:
        logprob[UNKNOWN] = min(rarest_logprob(logprob), _MOST_FOR_UNLISTED_UNKNOWN)
    unigrams = Level(np.arange(len(ids), dtype=np.int32)[:, None], logprob, backoff)
    return Listing(Vocabulary.of(list(ids), logprob), unigrams), id_of
