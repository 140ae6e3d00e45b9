"""Errors on listed terms, and on all other words: the B-WER and U-WER of Le et al. (2021).

Each word of a term is listed. A substitution or deletion belongs to the reference's word, and an
insertion to the inserted one.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

import numpy as np
from msgspec import Struct, structs

from rescorer.evaluation.alignments import Alignments, Normalisation, WordPair, normalised
from rescorer.evaluation.counts import Counts
from rescorer.formats.glossaries import read_phrases
from rescorer.io.files import FilePath
from rescorer.text.scripts import has_unspaced

_MOST_MISSED = 20


class Missed(Struct):
    term: str
    missed: int
    said: int


class TermCounts(Counts):
    recall: float | None  # the share of the references' listed words that were recognized
    false_alarms: int  # listed words in the hypotheses where they were not said
    missed: list[Missed]  # those most often missed


class Terms:
    """Normalised terms. A character of an unspaced script is listed only within its whole term."""

    def __init__(self, terms: Iterable[str]) -> None:
        self._words: set[str] = set()
        self._runs: set[tuple[str, ...]] = set()
        for term in terms:
            words = term.split()
            self._words.update(word for word in words if not has_unspaced(word))
            if has_unspaced(term):
                self._runs.add(tuple(words))
        self._lengths: dict[str, set[int]] = {}
        for run in self._runs:
            self._lengths.setdefault(run[0], set()).add(len(run))

    def named(self, words: Sequence[str]) -> list[str | None]:
        """For each word, the term under which it is listed, if it is."""
        names = [word if word in self._words else None for word in words]
        for at, word in enumerate(words if self._runs else ()):
            for length in sorted(self._lengths.get(word, ())):
                if (run := tuple(words[at : at + length])) in self._runs:
                    names[at : at + len(run)] = ["".join(run)] * len(run)
        return names


class TermErrors(NamedTuple):
    """Of one utterance."""

    tallies: list[list[int]]  # a row for the listed words and one for the others; see counts.py
    false_alarms: int
    said: list[str]
    missed: list[str]

    @staticmethod
    def without_terms(tally: list[int]) -> "TermErrors":
        return TermErrors([[0] * 4, tally], 0, [], [])


def _term_errors(steps: str, pairs: Sequence[WordPair], terms: Terms) -> TermErrors:
    said, heard = (
        iter(terms.named([pair[side] or "" for pair in pairs if pair[side] is not None]))
        for side in (0, 1)
    )
    tallies, false_alarms, spoken, missed = [[0] * 4, [0] * 4], 0, [], []
    for step in steps:
        meant = None if step == "I" else next(said)
        written = None if step == "D" else next(heard)
        tallies[(written if step == "I" else meant) is None]["CSDI".index(step)] += 1
        false_alarms += step != "C" and written is not None
        if meant is not None:
            spoken.append(meant)
            if step != "C":
                missed.append(meant)
    return TermErrors(tallies, false_alarms, spoken, missed)


def read_terms(path: FilePath) -> list[str]:
    return [one if isinstance(one, str) else one.text for one in read_phrases(path)]


@lru_cache(maxsize=4)
def terms_of(written: tuple[str, ...], normalisation: Normalisation, language: str) -> Terms:
    """Remembered, since every record of a file may have the same long list."""
    return Terms(normalised(written, normalisation, language))


def aligned_term_errors(alignments: Alignments, terms: Terms) -> list[TermErrors]:
    return list(map(_term_errors, alignments.letters(), alignments.pairs(), repeat(terms)))


def term_counts(utterances: Sequence[TermErrors]) -> tuple[TermCounts, Counts]:
    """The totals on listed words, and on the others."""
    tallies = np.array([one.tallies for one in utterances], np.int64).reshape(-1, 2, 4)
    listed = Counts.of(tallies[:, 0])
    said = Counter(term for one in utterances for term in one.said)
    missed = Counter(term for one in utterances for term in one.missed)
    found = TermCounts(
        **structs.asdict(listed),
        recall=1 - missed.total() / listed.words if listed.words else None,
        false_alarms=sum(one.false_alarms for one in utterances),
        missed=[
            Missed(term, times, said[term]) for term, times in missed.most_common(_MOST_MISSED)
        ],
    )
    return found, Counts.of(tallies[:, 1])
