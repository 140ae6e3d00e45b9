"""The English pronouncing dictionary that the pocketsphinx package ships."""

from functools import cache
from typing import NamedTuple

import numpy as np

from rescorer.features.keys import keys_of, split_keys
from rescorer.kernels.hashing import index_keys
from rescorer.ngram.files.converted import english_folder
from rescorer.ngram.vocabulary import word_ids
from rescorer.sounds.phones import LETTERS, PHONES


class Dictionary(NamedTuple):
    """The phones of entry i are `phones[bounds[i] + 1:bounds[i + 1]]`."""

    table: np.ndarray  # from a word's key to the entry of its first pronunciation
    bounds: np.ndarray
    phones: np.ndarray
    letter_names: np.ndarray  # the entry of each letter, said alone


def entries() -> bytes:
    """A line for each pronunciation: the word, and then its phones."""
    lines = (english_folder() / "cmudict-en-us.dict").read_bytes()
    return lines.replace(b" ER", b" AH R").strip()


@cache
def dictionary() -> Dictionary:
    lines = entries()
    keys, bounds = split_keys(lines, lines.count(b"\n") + 1)
    phones = word_ids(index_keys(keys_of(PHONES), np.arange(len(PHONES))), keys)
    table = index_keys(keys[bounds[:-1]], np.arange(len(bounds) - 1))
    letter_names = word_ids(table, keys_of([f"{letter}." for letter in LETTERS])).astype(np.int64)
    return Dictionary(table, bounds, phones.astype(np.uint8), letter_names)
