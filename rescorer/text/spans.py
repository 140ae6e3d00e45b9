"""Where each normalised word stands in the written text, so that an edit can be put back."""

import re
from typing import NamedTuple

from rescorer.text.letters import origins
from rescorer.text.marks import settle_marks
from rescorer.text.remembered import remembered
from rescorer.text.words import placed_words_in

_STRETCH = re.compile(r"\S+")


class Span(NamedTuple):
    """`text[start:end]` is the word as written, without the punctuation around it."""

    word: str
    start: int
    end: int


def word_spans(text: str) -> list[Span]:
    """The words of `normalise(text)`. Two share a place only if one character gave both."""
    spans = []
    for stretch in _STRETCH.finditer(settle_marks(text)):
        at = stretch.start()
        for word, start, end in _placed(stretch[0]):
            spans.append(Span(word, at + start, at + end))
    return spans


@remembered
def _placed(stretch: str) -> list[tuple[str, int, int]]:
    words = placed_words_in(stretch)
    if stretch.isascii():
        return words
    written = origins(stretch)
    return [(word, written[start][0], written[end - 1][1]) for word, start, end in words]
