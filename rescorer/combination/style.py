"""Case and punctuation: which rows have them, and how words carry them into another row."""

import re
from functools import cached_property

import numpy as np

from rescorer.features.keys import keys_of
from rescorer.glossary.rarity import UNCOMMON, commonness
from rescorer.text.normalisation import normalise
from rescorer.text.remembered import remembered
from rescorer.text.spans import Span, word_spans

_MARKS = (", ", ". ", "? ", "。", "，", "、", "،", "।")
_SENTENCE_ENDS = tuple(".!?…。？！؟।")
_SENTENCE_END = re.compile(f"[{''.join(_SENTENCE_ENDS)}]")
_BRACKETS = frozenset("[]<>(){}*")  # a mark of noise may span several words
_PRONOUN_I = re.compile(r"(?<!\S)i(?![^\s'])")
_CAPITALISED = re.compile(r"(?!I\b)[^\W\d_](?![^\W\d_]*[A-Z\d])")


class Styled:
    """A row's text, as it lends its words to another."""

    def __init__(self, text: str) -> None:
        self.text, self.is_cased = text, _is_cased(text)
        self.is_shouted = text.isupper() and text.count(" ") > 1

    @cached_property
    def spans(self) -> list[Span]:
        return word_spans(self.text)

    def around(self, start: int, stop: int) -> tuple["Styled", int, int]:
        """Words [start, stop) with their neighbours, and where they stand there. It spares finding
        the place of every word."""
        if self._spellings is None:
            return self, start, stop
        first = max(start - 1, 0)
        near = Styled(" ".join(self._spellings[first : stop + 1]))
        near.is_cased, near.is_shouted = self.is_cased, self.is_shouted
        return near, start - first, stop - first

    @cached_property
    def _spellings(self) -> list[str] | None:
        return one_to_one(self.text)

    def opens_sentence(self, word: int) -> bool:
        if not 0 < word < len(self.spans):
            return word == 0
        return bool(
            _SENTENCE_END.search(self.text, self.spans[word - 1].end, self.spans[word].start)
        )

    def words(self, start: int, stop: int, at_opening: bool) -> str:
        """As written, but for capitals that belong to this text and not to the words."""
        if start >= min(stop, len(self.spans)):
            return ""
        written = self.text[self.spans[start].start : self.spans[stop - 1].end]
        if written.isupper() and self.is_shouted:
            return written.lower()
        if not at_opening and self.opens_sentence(start) and _CAPITALISED.match(written):
            return written[0].lower() + written[1:]
        return written


def one_to_one(text: str) -> list[str] | None:
    """What stands between the spaces, if each is one normalised word."""
    spellings = text.split()
    return spellings if all(map(_is_one_word, spellings)) else None


@remembered
def _is_one_word(spelling: str) -> bool:
    return len(normalise(spelling).split()) == 1 and _BRACKETS.isdisjoint(spelling)


def _is_cased(text: str) -> bool:
    return text != text.lower() and not text.isupper()


def style_of(text: str) -> int:
    """A point each for capitals, a first capital, any punctuation, and some at the end."""
    is_closed = text.rstrip(' \n"”»').endswith(_SENTENCE_ENDS)
    is_punctuated = is_closed or any(map(text.__contains__, _MARKS))
    return _is_cased(text) * (1 + (not text.lstrip()[:1].islower())) + is_punctuated + is_closed


def cased(text: str, replaced: str) -> str:
    """For words from a row with no capitals. An uncommon one in place of a name is a name too."""
    words, olds = _PRONOUN_I.sub("I", text).split(), replaced.split()
    if replaced[:1].isupper():
        uncommon = commonness(keys_of([word.lower() for word in words])) < UNCOMMON
        for at in np.flatnonzero(uncommon).tolist():
            old = olds[min(at, len(olds) - 1)]
            if old[0].isupper() and not _PRONOUN_I.match(old.lower()):
                words[at] = words[at].upper() if old.isupper() else words[at].capitalize()
    return " ".join(words)
