"""Words with their phones and letters, in flat arrays for kernels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescorer.features.keys import span_key
from rescorer.kernels.compiled import inner
from rescorer.kernels.hashing import ABSENT, get
from rescorer.sounds.dictionary import dictionary
from rescorer.sounds.letter_to_sound import (
    LONGEST_WORD,
    QUESTIONS,
    Rules,
    has_vowel,
    predict_phones,
    rules,
)
from rescorer.sounds.phones import FIRST_LETTER, HISSES, IH, SOUND_OF_LETTER, S, Z
from rescorer.sounds.spelling import in_latin_letters

NO_ENDING, PLURAL, POSSESSIVE = range(3)
WORD = np.dtype(
    [
        ("phone", "i4"),  # where its phones begin
        ("letter", "i4"),
        ("in_dictionary", "u1"),
        ("ending", "u1"),  # what it seems to have; its last letter is then the ending's s
        ("ending_phones", "u2"),
    ]
)

_SPACE, _HYPHEN, _APOSTROPHE, _A, _I, _S, _U = b" -'aisu"
_MOST_PHONES = 7  # for one letter: the name of w


class Pronounced(NamedTuple):
    words: np.ndarray  # WORD, with one more row to end the last
    phones: np.ndarray
    letters: np.ndarray


def pronounce(words: Sequence[str], english: bool = True) -> Pronounced:
    """Normalised words. Unless they are `english`, each letter is taken for one sound."""
    latin = in_latin_letters(words)
    said, phones = np.zeros(len(words) + 1, WORD), np.empty(_MOST_PHONES * len(latin), np.uint8)
    letters = np.empty(len(latin), np.uint8)
    work = np.empty(LONGEST_WORD + QUESTIONS, np.uint8)
    count = _pronounce(*dictionary(), rules(), latin, letters, english, said, phones, work)
    return Pronounced(said, phones[:count].copy(), letters)


@inner
def _pronounce(
    entries: np.ndarray,
    bounds: np.ndarray,
    known_phones: np.ndarray,
    letter_names: np.ndarray,
    rules: Rules,
    latin: bytes,
    letters: np.ndarray,
    english: bool,
    words: np.ndarray,
    phones: np.ndarray,
    work: np.ndarray,
) -> int:
    """Fill `letters`, `words` and `phones`, a piece of a word at a time. Counts the phones."""
    done = begin = first = last = count = unknown = 0  # the piece's letters are [first, last)
    after_hyphen = False
    for at in range(len(latin)):
        byte = latin[at]
        if byte != _SPACE and byte != _HYPHEN:
            letters[last] = byte - _A
            last += byte != _APOSTROPHE
            continue
        owns = english and at - begin > 2 and latin[at - 2] == _APOSTROPHE and latin[at - 1] == _S
        piece, entry, word = letters[first : last - owns], ABSENT, words[done]
        if english and len(piece) == 1 and (after_hyphen or byte == _HYPHEN):
            entry = letter_names[piece[0]]
        elif english:
            entry = get(entries, span_key(latin, begin, at - 2 * owns))
        unknown += entry == ABSENT and len(piece) > 0
        if entry != ABSENT:
            count = _look_up(bounds, known_phones, entry, phones, count)
        elif english and len(piece) <= LONGEST_WORD and has_vowel(piece):
            count = predict_phones(rules, piece, work, phones, count)
        else:
            for index in range(len(piece)):
                letter = piece[index]
                if english and len(piece) <= LONGEST_WORD:
                    count = _look_up(bounds, known_phones, letter_names[letter], phones, count)
                else:
                    phones[count], count = SOUND_OF_LETTER[letter], count + 1
        if owns:
            added = 1 + (count > 0 and HISSES[phones[count - 1]])
            phones[count], phones[count + added - 1] = IH, Z
            word.ending, word.ending_phones, count = POSSESSIVE, added, count + added
        begin, first, after_hyphen = at + 1, last, byte == _HYPHEN
        if byte == _SPACE:
            if english and not owns and last - word.letter > 3 and count - word.phone > 2:
                plural = _seems_plural(letters[last - 2], letters[last - 1], phones[count - 1])
                word.ending, word.ending_phones = PLURAL * plural, plural
            word.in_dictionary, unknown, done = unknown == 0, 0, done + 1
            following = words[done]
            following.phone, following.letter = count, last
    for at in range(last):
        letters[at] += FIRST_LETTER
    return count


@inner
def _look_up(
    bounds: np.ndarray, known_phones: np.ndarray, entry: int, phones: np.ndarray, count: int
) -> int:
    """Add a dictionary entry's phones to `phones[:count]`, and return the new count."""
    for at in range(bounds[entry] + 1, bounds[entry + 1]):
        phones[count] = known_phones[at]
        count += 1
    return count


@inner
def _seems_plural(before: int, letter: int, phone: int) -> bool:
    """From a word's last two letters and its last phone."""
    is_stem = before + _A == _S or before + _A == _I or before + _A == _U
    return letter + _A == _S and (phone == Z or (phone == S and not is_stem))
