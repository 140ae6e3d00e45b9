"""Applying edits to a hypothesis as it is written, keeping its case, punctuation and word times."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from rescorer.features.keys import keys_of
from rescorer.proposals.candidates import Edit
from rescorer.records import Hypothesis, Word
from rescorer.results import Change
from rescorer.text.alignment import GAP, align
from rescorer.text.normalisation import normalise
from rescorer.text.scripts import is_cut, join_words
from rescorer.text.spans import Span, word_spans

_SENTENCE_END = re.compile(r"[.!?…]")
_PAUSE = re.compile(r"[,;:]?\s+")


class _Splice(NamedTuple):
    """Characters [begin, end) of a written text, and what is to stand there."""

    begin: int
    end: int
    text: str


class Editor:
    """One hypothesis, ready for any number of edited copies."""

    def __init__(self, hypothesis: Hypothesis) -> None:
        self._hypothesis = hypothesis
        text, is_bare = hypothesis.text, not (hypothesis.display or hypothesis.words)
        self._is_plain = is_bare and text.isascii() and text == normalise(text)

    @property
    def spans(self) -> list[Span]:
        return self._text.spans

    def edited(self, edits: Sequence[Edit]) -> tuple[Hypothesis, list[Change]]:
        """The copy, with no scores, and its edits as results report them."""
        if self._is_plain:
            return _edited_plainly(self._hypothesis.text.split(), edits)
        splices, changes = self._text.splices(edits)
        edited = Hypothesis(_spliced(self._text.text, splices))
        if self._display:
            shown_splices, shown_changes = self._display.splices(edits)
            if len(shown_changes) == len(edits):  # else it spells the edited words another way
                edited.display, changes = _spliced(self._display.text, shown_splices), shown_changes
        if words := self._hypothesis.words:
            word_splices, word_changes = self._listed.splices(edits)
            if len(word_changes) == len(edits):
                edited.words = _spliced_words(words, word_splices)
        return edited, changes

    @cached_property
    def _text(self) -> "_Written":
        return _Written(self._hypothesis.text)

    @cached_property
    def _display(self) -> "_Written | None":
        display = self._hypothesis.display
        return _Written(display, self._text) if display else None

    @cached_property
    def _listed(self) -> "_Written":
        return _Written(" ".join([word.word for word in self._hypothesis.words or ()]), self._text)


def _edited_plainly(words: list[str], edits: Sequence[Edit]) -> tuple[Hypothesis, list[Change]]:
    """Where there is no case, punctuation or time to keep, which is five times as quick."""
    kept, changes, done = [], [], 0
    for start, stop, text, reason in edits:
        kept += words[done:start]
        if text:
            kept.append(text)
        changes.append(Change(" ".join(words[start:stop]), text, reason))
        done = stop
    return Hypothesis(" ".join(kept + words[done:])), changes


class _Written:
    """A text and its words' places. Edits count the words of `counted_in`, where that is given."""

    def __init__(self, text: str, counted_in: "_Written | None" = None) -> None:
        self.text, self.spans = text, word_spans(text)
        self.words = [span.word for span in self.spans]
        self._shouted = text.isupper() and len(self.words) > 1
        self._spaces_all = is_cut(text)
        self._places: np.ndarray | None = None  # for each counted word: ours, or GAP
        if counted_in and counted_in.words != self.words:
            pairs = align(keys_of(counted_in.words), keys_of(self.words))
            self._places = pairs[pairs[:, 0] != GAP, 1]

    def splices(self, edits: Sequence[Edit]) -> tuple[list[_Splice], list[Change]]:
        """An edit to words that this text lacks is left out."""
        splices, changes, done = [], [], 0
        for start, stop, text, reason in edits:
            if self._places is not None:
                start, stop = _carried_over(self._places, start, stop)
                if start == GAP:
                    continue
            spans = self.spans[start:stop]
            before = self.text[spans[0].start : spans[-1].end] if spans else ""
            after = self._as_written(text, start, before)
            begin, end, written = self._splice(start, spans, after)
            splices.append(_Splice(max(begin, done), max(end, done), written))
            changes.append(Change(before, after, reason))
            done = splices[-1].end
        return splices, changes

    def _splice(self, start: int, spans: list[Span], text: str) -> _Splice:
        if spans and text:
            return _Splice(spans[0].start, spans[-1].end, text)
        if spans:
            return self._deletion(start, spans)
        if start:
            end = self.spans[start - 1].end
            return _Splice(end, end, self._spaced(f"{self.text[end - 1]} {text}")[1:])
        if not self.spans:
            return _Splice(0, len(self.text), text)
        begin = self.spans[0].start
        return _Splice(begin, begin, self._spaced(f"{text} {self.text[begin]}")[:-1])

    def _deletion(self, start: int, spans: list[Span]) -> _Splice:
        """The words go with the space on one side. A sentence still opens with a capital."""
        begin, end, stop = spans[0].start, spans[-1].end, start + len(spans)
        if not self._opens_sentence(start):
            return _Splice(self._before(begin, " ,;:"), end, "")
        if stop == len(self.spans):
            return _Splice(self._before(begin, " "), len(self.text), "")
        following = self.spans[stop].start
        if not self.text[begin].isupper() or not _PAUSE.fullmatch(self.text, end, following):
            return _Splice(begin, following, "")
        return _Splice(begin, following + 1, self.text[following].upper())

    def _before(self, place: int, marks: str) -> int:
        while place and self.text[place - 1] in marks:
            place -= 1
        return place

    def _as_written(self, text: str, start: int, replaced: str) -> str:
        if not text.islower():
            return self._spaced(text)
        if self._shouted or (replaced.isupper() and replaced == self.text and len(replaced) > 1):
            return text.upper()
        first = replaced or (self.text[self.spans[0].start] if self.spans and not start else "")
        opens = first[:1].isupper() and self._opens_sentence(start)
        return self._spaced(text[0].upper() + text[1:] if opens else text)

    def _spaced(self, text: str) -> str:
        """Without spaces beside Chinese and the like, unless the decoder writes them."""
        return text if self._spaces_all else join_words([text])

    def _opens_sentence(self, word: int) -> bool:
        if word == 0:
            return True
        gap = self.spans[word - 1].end, self.spans[word].start
        return bool(_SENTENCE_END.search(self.text, *gap))


def _carried_over(places: np.ndarray, start: int, stop: int) -> tuple[int, int]:
    """A span of counted words as a span of ours, or GAP if we lack one of its ends."""
    if start == stop:
        after = int(places[start - 1]) if start else 0
        return (GAP, GAP) if after == GAP else (after + (start > 0),) * 2
    first, last = int(places[start]), int(places[stop - 1])
    return (GAP, GAP) if GAP in (first, last) else (first, last + 1)


def _spliced(text: str, splices: Sequence[_Splice], begin: int = 0, end: int | None = None) -> str:
    pieces: list[str] = []
    for splice in splices:
        pieces += text[begin : splice.begin], splice.text
        begin = splice.end
    return "".join([*pieces, text[begin:end]])


def _spliced_words(words: list[Word], splices: list[_Splice]) -> list[Word]:
    """`splices` count in the words joined by spaces. New words share the time of the old."""
    text = " ".join([word.word for word in words])
    starts = [0, *accumulate(len(word.word) + 1 for word in words)]
    groups: list[tuple[int, int, list[_Splice]]] = []  # words [first, last), and their splices
    for splice in splices:
        first = bisect_right(starts, splice.begin) - 1
        last = max(bisect_left(starts, splice.end), first + 1)
        if groups and first < groups[-1][1]:
            groups[-1] = groups[-1][0], last, [*groups[-1][2], splice]
        else:
            groups.append((first, last, [splice]))
    kept, done = [], 0
    for first, last, inside in groups:
        written = _spliced(text, inside, starts[first], starts[last] - 1).split()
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
