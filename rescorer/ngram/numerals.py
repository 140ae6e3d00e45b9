"""Numerals, for a model that knows numbers only as English words.

Each is looked up as the word that it begins with when spoken: `25` as "twenty". It stays one word,
so times, phrases and error counts see no change.
"""

import re
from collections.abc import Sequence

import numpy as np

from rescorer.features.keys import keys_of
from rescorer.ngram.vocabulary import Vocabulary
from rescorer.text.normalisation import normalise
from rescorer.tokens import UNKNOWN

_DIGIT = re.compile("[0-9]")
_NUMERAL = re.compile(r"0*([0-9]+)(?:[.:-][0-9]+)*(?:(st|nd|rd|th)|'?s|[ap]\.?m)?")
# fmt: off
_UNITS = (
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_ORDINALS = (
    "tenth", "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth",
)
# fmt: on


def spoken_keys(texts: Sequence[str], keys: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    """`keys`, of these texts' words, with a word for each numeral that the vocabulary lacks.

    If there is none, it is the very same array.
    """
    if not _DIGIT.search("".join(texts)):
        return keys
    words = {word for text in texts if _DIGIT.search(text) for word in normalise(text).split()}
    spoken = {word: _as_word(found) for word in words if (found := _NUMERAL.fullmatch(word))}
    written, said = keys_of(list(spoken)), keys_of(list(spoken.values()))
    helps = (vocabulary.ids(written) == UNKNOWN) & (vocabulary.ids(said) != UNKNOWN)
    stand_ins = dict(zip(written[helps].tolist(), said[helps].tolist(), strict=True))
    return np.array([stand_ins.get(key, key) for key in keys.tolist()]) if stand_ins else keys


def _as_word(numeral: re.Match[str]) -> str:
    digits, is_ordinal = numeral.groups()
    if is_ordinal:
        return _ORDINALS[int(digits[-1])]
    is_year = len(digits) == 4 and "1100" <= digits < "2100"
    number = int(digits[:2] if len(digits) == 2 or is_year else digits[0])
    return _UNITS[number] if number < len(_UNITS) else _TENS[number // 10 - 2]
