"""One transcript, prepared for comparison with a glossary."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescorer.glossary.exact import START, STOP
from rescorer.glossary.rarity import UNHEARD, word_commonness
from rescorer.kernels.compiled import inner, kernel
from rescorer.ngram.files.converted import general_english
from rescorer.ngram.tables import ROOT, Tables, advance, start_state
from rescorer.ngram.vocabulary import word_id
from rescorer.sounds.pronouncing import Pronounced, pronounce
from rescorer.text.spans import Span
from rescorer.tokens import UNKNOWN

# Bits of `marks`: how a word is written.
OPENS_SENTENCE, AFTER_PAUSE, CAPITAL, LOWER_CASE = 1, 2, 4, 8
FACTS = np.dtype(
    [
        ("commonness", "f4"),
        ("logprob", "f4"),  # in its context
        ("listed_until", "i4"),  # where the longest form that it is in stops; 0 if it is in none
        ("marks", "i4"),
    ]
)

_SENTENCE_END = re.compile(r"[.!?…。！？\n]")
_ABBREVIATIONS = frozenset(("dr", "mr", "mrs", "ms", "st", "prof"))


class Heard(NamedTuple):
    keys: np.ndarray
    said: Pronounced
    facts: np.ndarray  # FACTS, by word

    @classmethod
    def of(
        cls,
        text: str,
        spans: Sequence[Span],
        keys: np.ndarray,
        occurrences: Sequence[np.ndarray],
        english: bool,
    ) -> "Heard":
        """`occurrences` are those of each list's forms in this text."""
        marks = np.array(_marks(text, spans), np.int32)
        found = occurrences[0] if len(occurrences) == 1 else np.concatenate(occurrences)
        facts = _facts(general_english().ngram.tables, keys, marks, found, english)
        return cls(keys, pronounce([span.word for span in spans], english), facts)


def _marks(text: str, spans: Sequence[Span]) -> list[int]:
    """Case is marked only where it says something: in a text with both, inside a sentence."""
    is_cased = not (text.islower() or text.isupper())
    marks, previous, done = [], "", 0
    for word, start, end in spans:
        mark, gap = 0 if done else OPENS_SENTENCE, text[done:start]
        if gap != " " and done and gap:
            is_short = gap[0] == "." and (len(previous) == 1 or previous in _ABBREVIATIONS)
            ends = _SENTENCE_END.search(gap, is_short)
            mark = OPENS_SENTENCE if ends else AFTER_PAUSE * bool(gap[is_short:].strip())
        if is_cased and mark != OPENS_SENTENCE:
            mark |= LOWER_CASE if text[start:end].islower() else CAPITAL
        marks.append(mark)
        previous, done = word, end
    return marks


@inner
def step(tables: Tables, state: int, key: int) -> tuple[float, int]:
    """As `advance`, with one probability for unknown words, whatever the model gives them."""
    word = word_id(tables.vocabulary, key)
    if word == UNKNOWN:
        return UNHEARD - 1.0, ROOT
    logprob, state = advance(tables, state, word)
    return max(logprob, UNHEARD - 1.0), state


@kernel
def _facts(
    tables: Tables, keys: np.ndarray, marks: np.ndarray, found: np.ndarray, english: bool
) -> np.ndarray:
    facts, state = np.zeros(len(keys), FACTS), start_state(tables)
    for at in range(len(keys)):
        facts[at].marks, facts[at].commonness, facts[at].logprob = marks[at], UNHEARD, UNHEARD
        if english:
            state = start_state(tables) if marks[at] & OPENS_SENTENCE else state
            facts[at].commonness = word_commonness(tables, keys[at])
            facts[at].logprob, state = step(tables, state, keys[at])
    for row in range(len(found)):
        for at in range(found[row, START], found[row, STOP]):
            facts[at].listed_until = max(facts[at].listed_until, found[row, STOP])
    return facts
