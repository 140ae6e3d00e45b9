"""Applying edits to a hypothesis as it is written, keeping its case, punctuation and word times."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from rescorer.proposals.candidates import Edit
from rescorer.proposals.written import Splice, Written, spliced
from rescorer.records import Hypothesis, Word
from rescorer.results import Change
from rescorer.text.spans import Span


class Editor:
    """One hypothesis, ready for any number of edited copies."""

    def __init__(self, hypothesis: Hypothesis) -> None:
        self._text, self._words = Written(hypothesis.text), hypothesis.words
        self._display = Written(hypothesis.display, self._text) if hypothesis.display else None
        listed = " ".join([word.word for word in self._words]) if self._words else None
        self._listed = None if listed is None else Written(listed, self._text)

    @property
    def spans(self) -> list[Span]:
        return self._text.spans

    def edited(self, edits: Sequence[Edit]) -> tuple[Hypothesis, list[Change]]:
        """The copy, with no scores, and its edits as results report them."""
        edits = self._text.untangled(edits) if len(edits) > 1 else edits
        splices, changes = self._text.splices(edits)
        edited = Hypothesis(spliced(self._text.text, splices))
        if self._display:
            shown_splices, shown_changes = self._display.splices(edits)
            if len(shown_changes) == len(edits):  # else it spells the edited words another way
                edited.display, changes = spliced(self._display.text, shown_splices), shown_changes
        if self._words and self._listed:
            word_splices, word_changes = self._listed.splices(edits)
            if len(word_changes) == len(edits):
                edited.words = _spliced_words(self._words, word_splices)
        return edited, changes


def _spliced_words(words: list[Word], splices: list[Splice]) -> list[Word]:
    """`splices` count in the words joined by spaces. New words share the time of the old."""
    text = " ".join([word.word for word in words])
    starts = [0, *accumulate(len(word.word) + 1 for word in words)]
    groups: list[tuple[int, int, list[Splice]]] = []  # words [first, last), and their splices
    for splice in splices:
        first = bisect_right(starts, splice[0]) - 1
        last = max(bisect_left(starts, splice[1]), first + 1)
        if groups and first < groups[-1][1]:
            groups[-1] = groups[-1][0], last, [*groups[-1][2], splice]
        else:
            groups.append((first, last, [splice]))
    kept, done = [], 0
    for first, last, inside in groups:
        written = spliced(text, inside, starts[first], starts[last] - 1).split()
        kept += words[done:first] + _retimed(written, words[first:last])
        done = last
    return kept + words[done:]


def _retimed(written: list[str], old: list[Word]) -> list[Word]:
    if len(written) == 1 < len(old):  # a deletion leaves its neighbour as it was
        for word in (old[0], old[-1]):
            if word.word.strip().lower() == written[0].lower():
                return [Word(written[0], word.start, word.end, word.pos, word.confidence)]
    start, end = old[0].start, old[-1].end
    if start is None or end is None or end < start:
        return [Word(word) for word in written]
    if len(written) == len(old):
        return [Word(word, was.start, was.end) for word, was in zip(written, old, strict=True)]
    edges = np.linspace(start, end, len(written) + 1).round(3).tolist()
    return [Word(word, edges[at], edges[at + 1]) for at, word in enumerate(written)]
