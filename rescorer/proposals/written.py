"""A written text, and the characters that an edit to its normalised words must change."""

import re
from collections.abc import Sequence

import numpy as np

from rescorer.features.keys import keys_of
from rescorer.proposals.candidates import Edit
from rescorer.results import Change
from rescorer.text.alignment import GAP, align
from rescorer.text.scripts import is_cut, join_words
from rescorer.text.spans import Span, word_spans

_SENTENCE_END = re.compile(r"[.!?…]")
_PAUSE = re.compile(r"[,;:]?\s+")


Splice = tuple[int, int, str]  # characters [begin, end) of a text, and what is to stand there


class Written:
    """A text and its words' places. Edits count the words of `counted_in`, where that is given."""

    def __init__(self, text: str, counted_in: "Written | None" = None) -> None:
        self.text: str = text
        is_same = counted_in is not None and counted_in.text == text
        self.spans: list[Span] = counted_in.spans if counted_in and is_same else word_spans(text)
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

    def splices(self, edits: Sequence[Edit]) -> tuple[list[Splice], list[Change]]:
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

    def _insertion(self, word: int, text: str) -> Splice:
        if word:
            end = self.spans[word - 1].end
            return end, end, self._spaced(f"{self.text[end - 1]} {text}")[1:]
        if not self.spans:
            return 0, len(self.text), text
        begin = self.spans[0].start
        return begin, begin, self._spaced(f"{text} {self.text[begin]}")[:-1]

    def _deletion(self, start: int, stop: int) -> Splice:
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


def spliced(text: str, splices: Sequence[Splice], begin: int = 0, end: int | None = None) -> str:
    pieces: list[str] = []
    for start, stop, written in splices:
        pieces += text[begin:start], written
        begin = stop
    return "".join(pieces) + text[begin:end]
