"""Finding a list's forms in texts, word for word, with or without a possessive or plural ending."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescorer import limits
from rescorer.features.keys import combine, keys_of
from rescorer.kernels.compiled import inner, kernel
from rescorer.kernels.hashing import ABSENT, get, new_table, set_default
from rescorer.tokens import Sentences

SENTENCE, START, STOP, FORM, INFLECTED = range(5)  # the columns of what is found

_ENDINGS = ("'s", "s", "'", "es")
_SHORTEST_PLURAL = 4  # letters before the ending: "his" is no plural of "Hi"


class ExactIndex(NamedTuple):
    beginnings: np.ndarray  # a table of the keys of every form's first words, short of its last
    wholes: np.ndarray  # from the key of a form's words to twice its number, plus 1 with an ending

    @classmethod
    def of(cls, forms: Sentences, normal: Sequence[str]) -> "ExactIndex":
        last = [text.rstrip().rpartition(" ")[2] or "-" for text in normal]
        inflected = keys_of([word + ending for ending in _ENDINGS for word in last])
        takes = np.ones((len(_ENDINGS), len(last)), np.bool_)
        takes[1] = np.fromiter(map(len, last), int, len(last)) >= _SHORTEST_PLURAL
        takes[3] = takes[1] & [word[-1] in "sxzh" for word in last]
        return cls(*_tables(*forms, inflected.reshape(takes.shape), takes))

    def find(self, sentences: Sentences) -> np.ndarray:
        """A row for each occurrence, in order. Places count from the start of the sentence."""
        found = np.empty((len(sentences.keys) // 8 + 8, 5), np.int64)
        count = _scan(*self, *sentences, found)
        if count > len(found):
            limits.PHRASE_MATCHES.check(count)
            found = np.empty((count, 5), np.int64)
            _scan(*self, *sentences, found)
        return found[:count]


@kernel
def _tables(
    keys: np.ndarray, bounds: np.ndarray, inflected: np.ndarray, takes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Of forms with the same words, the first counts, and one with no ending before any with."""
    count = len(bounds) - 1
    beginnings, wholes = new_table(len(keys)), new_table(count * (1 + len(takes)))
    for ending in range(-1, len(takes)):
        for form in range(count):
            if bounds[form] < bounds[form + 1] and (ending < 0 or takes[ending, form]):
                text = 0
                for key in keys[bounds[form] : bounds[form + 1] - 1]:
                    text = combine(text, key)
                    set_default(beginnings, text, 0)
                last = keys[bounds[form + 1] - 1] if ending < 0 else inflected[ending, form]
                set_default(wholes, combine(text, last), 2 * form + (ending >= 0))
    return beginnings, wholes


@inner
def _scan(
    beginnings: np.ndarray,
    wholes: np.ndarray,
    keys: np.ndarray,
    bounds: np.ndarray,
    found: np.ndarray,
) -> int:
    """Fill as much of `found` as there is, and return how many rows it takes."""
    count = 0
    for sentence in range(len(bounds) - 1):
        first = bounds[sentence]
        for start in range(first, bounds[sentence + 1]):
            text = 0
            for at in range(start, bounds[sentence + 1]):
                text = combine(text, keys[at])
                whole = get(wholes, text)
                if whole != ABSENT:
                    if count < len(found):
                        found[count, SENTENCE] = sentence
                        found[count, START], found[count, STOP] = start - first, at + 1 - first
                        found[count, FORM], found[count, INFLECTED] = whole >> 1, whole & 1
                    count += 1
                if get(beginnings, text) == ABSENT:
                    break
    return count
