"""sclite's markup, as a network of words.

`{ um / uh / @ }` offers alternatives, `@` being no word. `(uh)` may be left out, as under `-D`.
"""

import re
from collections.abc import Callable

import numpy as np

from rescorer import limits
from rescorer.errors import InputError
from rescorer.features.keys import keys_of

ALTERNATION = re.compile(r"(?<!\S)\{[^{}/]*/")
FORGIVEN = ""  # stands opposite an optional word that was left out

_MARKUP = re.compile(r"([{}/]|(?<![^\s{}/])(?:@|\([^\s{}/]+\))(?![^\s{}/]))")

WORD, OPTIONAL, NOTHING, JOIN = range(4)  # the kinds of item


class Network:
    """Items in topological order. A word follows one item; a join takes the better of two."""

    def __init__(self, text: str, split: Callable[[str], list[str]]) -> None:
        self.words, self.kinds, self.before = ["@"], [NOTHING], [0]
        self.rivals: dict[int, int] = {}
        self.last = 0
        self._parse(text, split)

    def _parse(self, text: str, split: Callable[[str], list[str]]) -> None:
        open_braces: list[tuple[int, int | None]] = []  # the item before, and the branches so far
        plain: list[str] = []
        for place, piece in enumerate(_MARKUP.split(text)):
            if place % 2 == 0 or (piece in "/}" and not open_braces):
                plain.append(piece)
                continue
            self._extend(split("".join(plain)), WORD)
            plain = []
            if piece == "@":
                self._extend([piece], NOTHING)
            elif piece == "{":
                open_braces.append((self.last, None))
                limits.NESTING.check(len(open_braces))
            elif piece == "/":
                fork, branches = open_braces.pop()
                open_braces.append((fork, self._join(fork, branches)))
                self.last = fork
            elif piece == "}":
                self.last = self._join(*open_braces.pop()) or self.last
            else:
                self._extend(split(piece[1:-1]), OPTIONAL)
        if open_braces:
            raise InputError("an alternation opens with { and never closes")
        self._extend(split("".join(plain)), WORD)

    def _extend(self, words: list[str], kind: int) -> None:
        if words:
            self.before += [self.last, *range(len(self.words), len(self.words) + len(words) - 1)]
            self.words += words
            self.kinds += [kind] * len(words)
            self.last = len(self.words) - 1

    def _join(self, fork: int, branches: int | None) -> int | None:
        """End the current branch, and return the item that stands for all of them so far."""
        if self.last == fork:  # an empty branch is no alternative; that takes an @
            return branches
        if branches is not None:
            self.rivals[len(self.words)], self.last = self.last, branches
            self._extend(["@"], JOIN)
        return self.last

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """The key of each item; and its kind, the item before it, and a join's second choice."""
        links = np.array([self.kinds, self.before, self.before])
        if self.rivals:
            links[2, list(self.rivals)] = list(self.rivals.values())
        return keys_of(self.words), links

    def spell(self, items: np.ndarray) -> list[str]:
        return [self.words[item] if item else FORGIVEN for item in items[items >= 0].tolist()]
