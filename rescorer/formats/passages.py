"""A subtitle or a line of text: its words, and the way back from other words to the file."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rescorer.text.scripts import UNSPACED

_ENTITY = re.compile(r"&(?:[a-zA-Z]\w{1,31}|#\d{1,7}|#[xX][\da-fA-F]{1,6});")
_TOKEN = re.compile(rf"[^\W{UNSPACED}]+|.")


class Passage(NamedTuple):
    """A stretch of a file, which is `before` and then `body`."""

    before: str  # what holds no speech: a header, a cue's number and times, empty lines
    body: str
    markup: re.Pattern[str]  # what is not speech within `body`: tags and labels
    escaped: bool = False  # whether `&` is written `&amp;`

    @property
    def text(self) -> str:
        bare = self.markup.sub("", self.body)
        if self.escaped:
            bare = _ENTITY.sub(lambda found: html.unescape(found[0]), bare)
        return " ".join(bare.split())

    def with_text(self, text: str) -> str:
        """The stretch as it was written, but for the words in which `text` differs."""
        if (text := " ".join(text.split())) == self.text:
            return self.before + self.body
        letters, spellings, gaps = self._characters()
        for start, stop, words in _changes("".join(letters), text):
            line_end = next((one for one in spellings[start:stop] if _breaks_line(one)), None)
            if line_end:  # the line now ends at the next space
                after = next((at for at in range(stop, len(letters)) if letters[at] == " "), None)
                if after is not None:
                    spellings[after] = line_end
            spellings[start:stop] = [""] * (stop - start)
            gaps[start] += html.escape(words, quote=False) if self.escaped else words
        return self.before + "".join(map(str.__add__, gaps, spellings))

    def _characters(self) -> tuple[list[str], list[str], list[str]]:
        """Each character of `text`, how it is written, and the markup or space that is before it.

        The last two have one more item, for the closing tags and the line's end.
        """
        entity = f"{_ENTITY.pattern}|" if self.escaped else ""
        pieces = re.finditer(rf"(?P<markup>{self.markup.pattern})|{entity}\s+|.", self.body)
        letters: list[str] = []
        spellings: list[str] = []
        gaps = [""]
        for piece in pieces:
            letter = "" if piece["markup"] else html.unescape(piece[0])
            letter = " " if letter.isspace() else letter
            if not letter or (letter == " " and letters[-1:] in ([], [" "])):
                gaps[-1] += piece[0]
            else:
                letters += letter  # several, for some references and for what only looks like one
                spellings += letter if letter == piece[0] else [piece[0], *[""] * len(letter[1:])]
                gaps += [""] * len(letter)
        if letters[-1:] == [" "]:
            letters.pop()
            gaps[-2:] = [gaps[-2] + spellings.pop() + gaps[-1]]
        return letters, [*spellings, gaps.pop()], [*gaps, ""]


def _breaks_line(spelling: str) -> bool:
    return "\n" in spelling or "\r" in spelling


def _changes(old: str, new: str) -> Iterator[tuple[int, int, str]]:
    """The characters [start, stop) of `old` that differ, in whole words, and what `new` has."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    pairs = (
        ("" if i is None else before[i], "" if j is None else after[j])
        for i, j in aligned(before, after)
    )
    start = 0
    for same, run in groupby(pairs, key=lambda pair: pair[0] == pair[1]):
        was, now = map("".join, zip(*run, strict=True))
        if not same:
            yield start, start + len(was), now
        start += len(was)


def aligned(ours: Sequence[str], theirs: Sequence[str]) -> list[tuple[int | None, int | None]]:
    """The places of the items that a cheapest alignment joins. None stands for no item."""
    import numpy as np  # with Numba below, which `--help` must not wait for

    from rescorer.text.alignment import GAP, align

    numbers: dict[str, int] = {}
    keys = (
        np.array([numbers.setdefault(item, len(numbers)) for item in side], np.int64)
        for side in (ours, theirs)
    )
    return [(None if i == GAP else i, None if j == GAP else j) for i, j in align(*keys).tolist()]
