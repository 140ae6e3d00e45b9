"""A path as readable text: the best-written row, edited where the path leaves it."""

from typing import NamedTuple

import numpy as np

from rescorer.combination.ballot import Ballot
from rescorer.combination.path import Path
from rescorer.combination.style import Styled, cased, one_to_one, style_of
from rescorer.proposals.candidates import Edit
from rescorer.proposals.editing import Editor
from rescorer.records import Hypothesis, Word
from rescorer.results import Change
from rescorer.text.spans import word_spans


class _Stretch(NamedTuple):
    """Slots [begin, end) of the path, as one row has them."""

    row: int
    begin: int
    end: int


def best_written_first(ballot: Ballot, chances: np.ndarray) -> list[int]:
    """The rows with case and punctuation first; among equals, those that are likeliest right."""
    right = np.concatenate((chances, (0.0,)))[ballot.votes["choice"]].sum(axis=0).tolist()
    merits = [
        (style_of(row.hypothesis.shown), own) for row, own in zip(ballot.rows, right, strict=True)
    ]
    return sorted(range(len(merits)), key=merits.__getitem__, reverse=True)


def written(ballot: Ballot, path: Path, base: int) -> tuple[Hypothesis, list[Change]]:
    """The path with its words, and the edits that made it from row `base`."""
    hypothesis, changes = Hypothesis(ballot.rows[base].hypothesis.shown), list[Change]()
    if departures := _departures(path, base):
        editor = Editor(hypothesis)
        used = {base, *path.rows.tolist()}
        texts = {row: Styled(ballot.rows[row].hypothesis.shown) for row in used}
        texts[base].spans = editor.spans
        edits = (_edit(ballot, path, base, texts, group) for group in departures)
        hypothesis, changes = editor.edited([e for e in edits if e.text or e.start < e.stop])
    hypothesis.words = _timed_words(hypothesis.text, path.words)
    hypothesis.source = ballot.rows[base].hypothesis.source
    return hypothesis, changes


def _edit(
    ballot: Ballot, path: Path, base: int, texts: dict[int, Styled], group: list[_Stretch]
) -> Edit:
    first, own = path.first_words, texts[base]
    start, stop = first.item(group[0].begin, base), first.item(group[-1].end, base)
    is_capital = own.opens_sentence(start) and own.words(start, start + 1, True)[:1].isupper()
    spans = [(row, first.item(begin, row), first.item(end, row)) for row, begin, end in group]
    lent = [texts[row].around(begin, end) for row, begin, end in spans if begin < end]
    text = " ".join(
        lender.words(begin, end, is_capital and not at)
        for at, (lender, begin, end) in enumerate(lent)
    )
    if text and not lent[0][0].is_cased and own.is_cased:
        text = cased(text, own.words(start, stop, False))
    if text and is_capital and start == stop:
        start, stop, text = _before_sentence(own, start, text, lent)
    if is_capital and stop > start:
        text = text[:1].upper() + text[1:]
    return Edit(start, stop, text, _reason(ballot, group))


def _reason(ballot: Ballot, group: list[_Stretch]) -> str:
    """It names each source that has one of these stretches, in the record's order."""
    agreeing: set[int] = set()
    for row, begin, end in group:
        chosen = ballot.votes["choice"][begin:end].T.tolist()
        agreeing.update([other for other, its in enumerate(chosen) if its == chosen[row]])
    sources = [ballot.rows[row].hypothesis.source or "unnamed" for row in sorted(agreeing)]
    *others, last = dict.fromkeys(sources)
    return f"as {', '.join(others)} and {last} heard it" if others else f"as {last} heard it"


def _before_sentence(
    own: Styled, at: int, text: str, lent: list[tuple[Styled, int, int]]
) -> tuple[int, int, str]:
    """Words between two sentences open the second, unless their own row ends a sentence there."""
    (opener, begin, _), (lender, _, end) = lent[0], lent[-1]
    if not lender.opens_sentence(end):
        return at, at + 1, f"{text} {own.words(at, at + 1, False)}"
    if at and not opener.opens_sentence(begin):
        return at, at, text
    mark = lender.text[lender.spans[end - 1].end : lender.spans[end].start]
    return at, at + 1, text + mark + own.words(at, at + 1, True)


def _departures(path: Path, base: int) -> list[list[_Stretch]]:
    """The runs of slots from other rows, with no word of the base between them."""
    groups: list[list[_Stretch]] = []
    first = path.first_words
    for slot in (path.rows != base).nonzero()[0].tolist():
        row = path.rows.item(slot)
        if not groups or first.item(groups[-1][-1].end, base) < first.item(slot, base):
            groups.append([])
        group = groups[-1]
        if (
            group
            and group[-1].row == row
            and first.item(group[-1].end, row) == first.item(slot, row)
        ):
            group[-1] = _Stretch(row, group[-1].begin, slot + 1)
        else:
            group.append(_Stretch(row, slot, slot + 1))
    return groups


def _timed_words(text: str, known: np.ndarray) -> list[Word] | None:
    """One for each normalised word. Those with no times lie evenly between their neighbours."""
    spellings = one_to_one(text) or [text[start:end] for _, start, end in word_spans(text)]
    if len(spellings) != len(known):  # an edit ran two words together
        known = known[np.linspace(0, len(known) - 1, len(spellings)).round().astype(int)]
    chances = known[:, 2].round(3).tolist()
    edges = known[:, :2].ravel()
    timed = np.isfinite(edges).nonzero()[0]
    if not len(timed):
        return [Word(word, None, None, None, p) for word, p in zip(spellings, chances, strict=True)]
    if len(timed) < len(edges):
        places = (np.arange(len(edges)) + 1) // 2 + np.arange(len(edges)) * 1e-3
        edges = np.interp(places, places[timed], edges[timed])
    times = np.maximum.accumulate(edges).round(3).tolist()
    return list(map(Word, spellings, times[::2], times[1::2], [None] * len(chances), chances))
