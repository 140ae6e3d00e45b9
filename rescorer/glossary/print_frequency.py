"""How often a word appears in written English, by the list that the wordfreq package ships.

It has 320,000 words, and so knows the drugs, acronyms and recent words that the built-in model and
the pronouncing dictionary lack. Without it they would pass for a recognizer's non-words.
"""

from functools import cache
from importlib.metadata import distribution
from itertools import chain

import msgspec
import numpy as np

from rescorer.features.keys import keys_of
from rescorer.io.files import open_binary
from rescorer.kernels.hashing import index_keys
from rescorer.ngram.vocabulary import word_ids

_FILE = "wordfreq/data/large_en.msgpack.gz"  # read directly, since importing the package is slow
_BANDS_TO_A_BILLIONTH = 900


def print_frequency(keys: np.ndarray) -> np.ndarray:
    """On the Zipf scale: the base-10 log of a word's occurrences in a billion words.

    The list's rarest words have 1, and a word that it lacks has 0.
    """
    return word_ids(_hundredths_by_key(), keys) * np.float32(0.01)


@cache
def _hundredths_by_key() -> np.ndarray:
    """After a header, the file has bands of words, each 10 ** 0.01 times rarer than the last."""
    with open_binary(str(distribution("wordfreq").locate_file(_FILE))) as file:
        _, *bands = msgspec.msgpack.decode(file.read())
    hundredths = _BANDS_TO_A_BILLIONTH - np.arange(len(bands))
    return index_keys(keys_of([*chain(*bands)]), hundredths.repeat([*map(len, bands)]))
