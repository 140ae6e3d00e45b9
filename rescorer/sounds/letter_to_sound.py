"""Pronouncing English words that the dictionary lacks, with a decision tree for each letter.

`python -m fitting.letter_to_sound` fits the trees to the dictionary.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rescorer.kernels.compiled import inner

FILE = Path(__file__).with_name("letter_to_sound.npz")
LONGEST_WORD = 40
NO_PHONE, LEAF = 255, 255
QUESTIONS = 18  # how many things a tree may ask of a letter's surroundings

_REACH = 4
_EDGE = 26  # stands for a letter beyond the word
_VOWELS = sum(1 << ord(letter) - ord("a") for letter in "aeiouy")


class Rules(NamedTuple):
    """Node i asks whether `answers[asks[i]]` is `values[i]`. If so, node i + 1 is next."""

    roots: np.ndarray  # by letter
    asks: np.ndarray  # or LEAF, and then `values` is a row of `sounds`
    values: np.ndarray
    skips: np.ndarray  # how far ahead the next node is, if not
    sounds: np.ndarray  # two phones, of which the last or both may be NO_PHONE


@cache
def rules() -> Rules:
    with np.load(FILE) as arrays:
        return Rules(**arrays)


@inner
def predict_phones(
    rules: Rules, letters: np.ndarray, work: np.ndarray, phones: np.ndarray, count: int
) -> int:
    """Add the phones of these letters (0 to 25) to `phones[:count]`, and return the new count.

    `work` is uint8 [LONGEST_WORD + QUESTIONS]. It is left with each letter's row of `sounds`.
    """
    roots, asks, values, skips, sounds = rules
    answers = work[LONGEST_WORD:]
    for at in range(len(letters) - 1, -1, -1):
        describe(letters, work, at, answers)
        node = roots[letters[at]]
        while asks[node] != LEAF:
            node += 1 if answers[asks[node]] == values[node] else skips[node]
        work[at] = values[node]
    for at in range(2 * len(letters)):
        phone = phones[count] = sounds[work[at >> 1], at & 1]
        count += phone != NO_PHONE
    return count


@inner
def describe(letters: np.ndarray, sounds: np.ndarray, at: int, answers: np.ndarray) -> None:
    """The letters nearby, which of them are vowels, what the next three sound like, and the
    number of syllables on either side."""
    for step in range(_REACH):
        before, after = at - step - 1, at + step + 1
        answers[2 * step] = letters[before] if before >= 0 else _EDGE
        answers[2 * step + 1] = letters[after] if after < len(letters) else _EDGE
        if step < 3:
            answers[8 + step] = sounds[after] if after < len(letters) else NO_PHONE
    for near in range(5):
        answers[11 + near] = _VOWELS >> answers[near + (near == 4)] & 1
    earlier = later = was_vowel = 0
    for place in range(len(letters)):
        is_vowel = _VOWELS >> letters[place] & 1
        earlier += is_vowel > was_vowel and place < at
        later += is_vowel > was_vowel and place > at
        was_vowel = is_vowel
    answers[16], answers[17] = min(earlier, 3), min(later, 3)


@inner
def has_vowel(letters: np.ndarray) -> bool:
    found = 0
    for letter in letters:
        found |= _VOWELS >> letter & 1
    return found == 1
