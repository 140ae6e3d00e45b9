"""Words with their phones and letters, in flat arrays for kernels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescorer.features.keys import span_key
from rescorer.kernels.compiled import inner, kernel
from rescorer.kernels.hashing import ABSENT, get
from rescorer.sounds.dictionary import Dictionary, dictionary
from rescorer.sounds.letter_to_sound import (
    LONGEST_WORD,
    NO_PHONE,
    QUESTIONS,
    Rules,
    has_vowel,
    predict,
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
    return Pronounced(*_pronounce(dictionary(), rules(), latin, len(words), english))


@kernel
def _pronounce(
    known: Dictionary, rules: Rules, latin: bytes, count: int, english: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    words = np.zeros(count + 1, WORD)
    phones, letters = np.empty(_MOST_PHONES * len(latin), np.uint8), np.empty(len(latin), np.uint8)
    work = np.empty(LONGEST_WORD + QUESTIONS, np.uint8)
    word = begin = first = letter_count = phone_count = unknown = 0
    for at in range(len(latin)):
        if latin[at] >= _A:
            letters[letter_count] = latin[at] - _A
            letter_count += 1
        elif latin[at] != _APOSTROPHE:
            owns = (
                english and at - begin > 2 and latin[at - 2] == _APOSTROPHE and latin[at - 1] == _S
            )
            piece = letters[first : letter_count - owns]
            entry = get(known.table, span_key(latin, begin, at - 2 * owns)) if english else ABSENT
            if english and len(piece) == 1 and _HYPHEN in (latin[at], latin[max(begin - 1, 0)]):
                entry = known.letter_names[piece[0]]
            unknown += entry == ABSENT and len(piece) > 0
            phone_count = _say(known, rules, piece, entry, english, phones, phone_count, work)
            if owns:
                stem_end = phone_count
                if phone_count and HISSES[phones[phone_count - 1]]:
                    phones[phone_count] = IH
                    phone_count += 1
                phones[phone_count] = Z
                phone_count += 1
                words[word].ending, words[word].ending_phones = POSSESSIVE, phone_count - stem_end
            begin, first = at + 1, letter_count
            if latin[at] == _SPACE:
                spelling = letters[words[word].letter : letter_count]
                if english and not owns:
                    plural = _seems_plural(spelling, phones[words[word].phone : phone_count])
                    words[word].ending, words[word].ending_phones = PLURAL * plural, plural
                words[word].in_dictionary, unknown = unknown == 0, 0
                word += 1
                words[word].phone, words[word].letter = phone_count, letter_count
    for at in range(letter_count):
        letters[at] += FIRST_LETTER
    return words, phones[:phone_count].copy(), letters


@inner
def _say(
    known: Dictionary,
    rules: Rules,
    letters: np.ndarray,
    entry: int,
    english: bool,
    phones: np.ndarray,
    count: int,
    work: np.ndarray,
) -> int:
    """Add one piece of a word to `phones[:count]`, and return the new count."""
    if entry != ABSENT:
        return _look_up(known, entry, phones, count)
    if not english or len(letters) > LONGEST_WORD:
        for at in range(len(letters)):
            phones[count + at] = SOUND_OF_LETTER[letters[at]]
        return count + len(letters)
    if not has_vowel(letters):
        for letter in letters:
            count = _look_up(known, known.letter_names[letter], phones, count)
        return count
    predict(rules, letters, work, work[LONGEST_WORD:])
    for at in range(2 * len(letters)):
        phones[count] = rules.sounds[work[at // 2], at % 2]
        count += phones[count] != NO_PHONE
    return count


@inner
def _look_up(known: Dictionary, entry: int, phones: np.ndarray, count: int) -> int:
    for at in range(known.bounds[entry] + 1, known.bounds[entry + 1]):
        phones[count] = known.phones[at]
        count += 1
    return count


@inner
def _seems_plural(letters: np.ndarray, phones: np.ndarray) -> bool:
    if len(letters) < 4 or len(phones) < 3 or letters[-1] + _A != _S:
        return False
    before = letters[-2] + _A
    return phones[-1] == Z or (phones[-1] == S and before != _S and before != _I and before != _U)
