"""Telling a misheard name from other corrections. One correction of a name is enough to act on."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from rescorer.features.keys import keys_of
from rescorer.ngram.files.converted import general_english
from rescorer.ngram.tables import Ngram
from rescorer.sounds.pronouncing import pronounce
from rescorer.text.alignment import MATCH, steps_of
from rescorer.text.spans import Span
from rescorer.tokens import UNKNOWN

# Chances of a word. An uncommon one may be a name, and a recognizer seldom writes a rare one.
_UNCOMMON_IF_CAPITAL, _UNCOMMON, _RARE = 2e-4, 2e-5, 2e-6
_SOMEWHAT_ALIKE, _MISTYPED = 0.4, 0.82  # shares of letters in common
_LONGEST_NAME = 4  # words


def word_chances(words: Sequence[str], ngram: Ngram) -> np.ndarray:
    """How often each word is said, under the model or in general English. 0 if neither has it."""
    keys, chances = keys_of(words), np.zeros(len(words))
    for known in (ngram, general_english().ngram):
        ids = known.vocabulary.ids(keys)
        chances = np.maximum(chances, (ids != UNKNOWN) * known.unigram[ids])
    return chances


class NameFinder:
    """For one correction. `heard` is normalised, and `said` are the words of the right `text`."""

    def __init__(self, heard: list[str], text: str, said: list[Span], ngram: Ngram) -> None:
        self._heard, self._said = heard, [span.word for span in said]
        self._heard_chances = word_chances(heard, ngram)
        self._chances = chances = word_chances(self._said, ngram)
        is_foreign = np.count_nonzero(chances == 0) > max(2, len(said) / 2)
        opening = np.array([_opens_sentence(text, span) for span in said])
        self._capitals = np.array([text[span.start].isupper() for span in said])
        self._capitals &= ~opening | ((chances < _UNCOMMON) & (not is_foreign))
        self.may_be_name = chances < np.where(self._capitals, _UNCOMMON_IF_CAPITAL, _UNCOMMON)
        self.may_be_name &= [word[0].isalpha() for word in self._said]
        self.may_be_name &= self._capitals | (not is_foreign)
        self._phrase_of = np.cumsum([_follows_pause(text, span) for span in said]).tolist()

    def names(self, heard: slice, said: slice) -> list[slice]:
        """The names among these words said, for which those words were heard."""
        places = range(said.start, said.stop) if self._heard[heard] else ()
        groups = groupby(places, lambda at: (self.may_be_name[at], self._phrase_of[at]))
        runs = (list(run) for (is_name, _), run in groups if is_name)
        names = (slice(run[0], run[-1] + 1) for run in runs if len(run) <= _LONGEST_NAME)
        return [name for name in names if self._was_misheard(name, heard, said)]

    def will_recur(self, heard: slice, said: slice) -> bool:
        """Whether these words will stand for that name again. If the recognizer writes both, as it
        does Boston and Austin, it only slipped, unless they sound the same."""
        if not self.may_be_name[said].all():
            return False
        rarest = min(self._chances[said].min(), self._heard_chances[heard].min())
        if rarest < _RARE or len(self._heard[heard]) > len(self._said[said]):
            return True
        return self._sound_the_same(heard, said)

    def _sound_the_same(self, heard: slice, said: slice) -> bool:
        wrong, right = pronounce(self._heard[heard]), pronounce(self._said[said])
        first, second = (one.phones[: one.words["phone"][-1]] for one in (wrong, right))
        return np.array_equal(first, second)

    def _was_misheard(self, name: slice, heard: slice, said: slice) -> bool:
        """As against a slip in typing the correction, another spelling, or some other word."""
        wrong, right = "".join(self._heard[heard]), "".join(self._said[said])
        wrong_chance, right_chance = self._heard_chances[heard].min(), self._chances[name].min()
        likeness = _likeness(wrong[:80], right[:80])
        if self._capitals[name].any():
            return wrong_chance < _UNCOMMON or likeness >= _SOMEWHAT_ALIKE
        if wrong_chance and (wrong.startswith(right) or right.startswith(wrong)):
            return False
        if wrong_chance >= _UNCOMMON:
            return right_chance < _RARE and _SOMEWHAT_ALIKE <= likeness < _MISTYPED
        if right_chance < _RARE:
            return wrong_chance < _RARE or likeness >= _SOMEWHAT_ALIKE
        return self._sound_the_same(heard, said)


def _likeness(first: str, second: str) -> float:
    """The share of their letters that they have in common."""
    steps = steps_of(*(np.array([*map(ord, word)], np.int64) for word in (first, second)))
    return 2 * np.count_nonzero(steps == MATCH) / (len(first) + len(second))


def _opens_sentence(text: str, word: Span) -> bool:
    before = _before(text, word)
    return not before or before.endswith((".", "!", "?"))


def _follows_pause(text: str, word: Span) -> bool:
    return _before(text, word).endswith((".", "!", "?", ",", ";", ":"))


def _before(text: str, word: Span) -> str:
    return text[max(word.start - 4, 0) : word.start].rstrip(" \"'“‘(¿¡")
