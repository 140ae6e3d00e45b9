"""Where each normalised word stands in the written text."""

import re
from typing import NamedTuple

from rescorer.text.normalisation import normalise

_PIECE = re.compile(r"\[[^\[\]\n]*\]|<[^<>\n]*>|\S+")


class Span(NamedTuple):
    word: str
    start: int
    end: int


def word_spans(text: str) -> list[Span]:
    """The words of `normalise(text)`, each with its place in `text`."""
    spans = []
    for piece in _PIECE.finditer(text):
        written, at = piece[0].lower(), 0
        for word in normalise(piece[0]).split():
            start = written.find(word, at)
            start, at = (at, len(written)) if start < 0 else (start, start + len(word))
            spans.append(Span(word, piece.start() + start, min(piece.start() + at, piece.end())))
    return spans
