"""Applying edits to a hypothesis as it is written, keeping its case, punctuation and word times."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from rescorer.features.keys import keys_of
from rescorer.proposals.candidates import Edit
from rescorer.records import Hypothesis, Word
from rescorer.results import Change
from rescorer.text.alignment import GAP, align
from rescorer.text.scripts import is_cut, join_words
from rescorer.text.spans import Span, word_spans

_SENTENCE_END = re.compile(r"[.!?…]")
_PAUSE = re.compile(r"[,;:]?\s+")


_Splice = tuple[int, int, str]  # characters [begin, end) of a text, and what is to stand there


class Editor:
    """One hypothesis, ready for any number of edited copies."""

    def __init__(self, hypothesis: Hypothesis) -> None:
        self._text, self._words = _Written(hypothesis.text), hypothesis.words
        self._display = _Written(hypothesis.display, self._text) if hypothesis.display else None
        listed = " ".join([word.word for word in self._words]) if self._words else None
        self._listed = None if listed is None else _Written(listed, self._text)

    @property
    def spans(self) -> list[Span]:
        return self._text.spans

    def edited(self, edits: Sequence[Edit]) -> tuple[Hypothesis, list[Change]]:
        """The copy, with no scores, and its edits as results report them."""
        edits = self._text.untangled(edits) if len(edits) > 1 else edits
        splices, changes = self._text.splices(edits)
        edited = Hypothesis(_spliced(self._text.text, splices))
        if self._display:
            shown_splices, shown_changes = self._display.splices(edits)
            if len(shown_changes) == len(edits):  # else it spells the edited words another way
                edited.display, changes = _spliced(self._display.text, shown_splices), shown_changes
        if self._words and self._listed:
            word_splices, word_changes = self._listed.splices(edits)
            if len(word_changes) == len(edits):
                edited.words = _spliced_words(self._words, word_splices)
        return edited, changes


class _Written:
    """A text and its words' places. Edits count the words of `counted_in`, where that is given."""

    def __init__(self, text: str, counted_in: "_Written | None" = None) -> None:
        is_same = counted_in and counted_in.text == text
        self.text, self.spans = text, counted_in.spans if is_same else word_spans(text)
        self._has_capitals = not text.islower()
        self._shouted = text.isupper() and len(self.spans) > 1
        self._spaces_all = is_cut(text)
        self._places: np.ndarray | None = None  # for each counted word: ours, or GAP
        if counted_in and not is_same:
            counted, ours = ([span.word for span in one.spans] for one in (counted_in, self))
            if counted != ours:
                pairs = align(keys_of(counted), keys_of(ours))
                self._places = pairs[pairs[:, 0] != GAP, 1]

    def untangled(self, edits: Sequence[Edit]) -> list[Edit]:
        """Two edits that would each write the same space or capital become one."""
        kept = [edits[0]]
        for edit in edits[1:]:
            last = kept[-1]
            if last.stop == edit.start and (
                (last.start == last.stop and not edit.text)
                or (not last.text and self._opens_sentence(last.start))
            ):
                kept[-1] = (edit if edit.text else last)._replace(start=last.start, stop=edit.stop)
            else:
                kept.append(edit)
        return kept

    def splices(self, edits: Sequence[Edit]) -> tuple[list[_Splice], list[Change]]:
        """An edit to words that this text lacks is left out."""
        splices, changes, done = [], [], 0
        for start, stop, text, reason in edits:
            if self._places is not None:
                start, stop = _carried_over(self._places, start, stop)
                if start == GAP:
                    continue
            begin, end = (self.spans[start][1], self.spans[stop - 1][2]) if start < stop else (0, 0)
            before = self.text[begin:end]
            if self._has_capitals and text.islower():
                text = self._in_case(text, start, before)
            written = text = text if text.isascii() else self._spaced(text)
            if start == stop:
                begin, end, written = self._insertion(start, text)
            elif not text:
                begin, end, written = self._deletion(start, stop)
            if begin < done:
                begin, end = done, max(end, done)
            splices.append((begin, end, written))
            changes.append(Change(before, text, reason))
            done = end
        return splices, changes

    def _insertion(self, word: int, text: str) -> _Splice:
        if word:
            end = self.spans[word - 1].end
            return end, end, self._spaced(f"{self.text[end - 1]} {text}")[1:]
        if not self.spans:
            return 0, len(self.text), text
        begin = self.spans[0].start
        return begin, begin, self._spaced(f"{text} {self.text[begin]}")[:-1]

    def _deletion(self, start: int, stop: int) -> _Splice:
        """The words go with the space on one side. A sentence still opens with a capital."""
        begin, end = self.spans[start].start, self.spans[stop - 1].end
        if not self._opens_sentence(start):
            return self._before(begin, " ,;:"), end, ""
        if stop == len(self.spans):
            return self._before(begin, " "), len(self.text), ""
        following = self.spans[stop].start
        if not self.text[begin].isupper() or not _PAUSE.fullmatch(self.text, end, following):
            return begin, following, ""
        return begin, following + 1, self.text[following].upper()

    def _before(self, place: int, marks: str) -> int:
        while place and self.text[place - 1] in marks:
            place -= 1
        return place

    def _in_case(self, text: str, start: int, replaced: str) -> str:
        """Words in lower case, as they are written in this place."""
        if self._shouted or (replaced.isupper() and replaced == self.text and len(replaced) > 1):
            return text.upper()
        first = replaced or (self.text[self.spans[0].start] if self.spans and not start else "")
        opens = first[:1].isupper() and self._opens_sentence(start)
        return text[0].upper() + text[1:] if opens else text

    def _spaced(self, text: str) -> str:
        """Without spaces beside Chinese and the like, unless the decoder writes them."""
        return text if self._spaces_all else join_words([text])

    def _opens_sentence(self, word: int) -> bool:
        if word == 0:
            return True
        return bool(
            _SENTENCE_END.search(self.text, self.spans[word - 1].end, self.spans[word].start)
        )


def _carried_over(places: np.ndarray, start: int, stop: int) -> tuple[int, int]:
    """A span of counted words as a span of ours, or GAP if we lack one of its ends."""
    if start == stop:
        after = int(places[start - 1]) if start else 0
        return (GAP, GAP) if after == GAP else (after + (start > 0),) * 2
    first, last = int(places[start]), int(places[stop - 1])
    return (GAP, GAP) if GAP in (first, last) else (first, last + 1)


def _spliced(text: str, splices: Sequence[_Splice], begin: int = 0, end: int | None = None) -> str:
    pieces: list[str] = []
    for start, stop, written in splices:
        pieces += text[begin:start], written
        begin = stop
    return "".join(pieces) + text[begin:end]


def _spliced_words(words: list[Word], splices: list[_Splice]) -> list[Word]:
    """`splices` count in the words joined by spaces. New words share the time of the old."""
    text = " ".join([word.word for word in words])
    starts = [0, *accumulate(len(word.word) + 1 for word in words)]
    groups: list[tuple[int, int, list[_Splice]]] = []  # words [first, last), and their splices
    for splice in splices:
        first = bisect_right(starts, splice[0]) - 1
        last = max(bisect_left(starts, splice[1]), first + 1)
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
