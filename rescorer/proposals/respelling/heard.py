"""One transcript, prepared for comparison with a glossary."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

import numpy as np

from rescorer.errors import InputError
from rescorer.glossary.exact import START, STOP
from rescorer.glossary.print_frequency import print_frequency
from rescorer.glossary.rarity import UNHEARD, commonness
from rescorer.kernels.compiled import inner
from rescorer.ngram.files.converted import general_english
from rescorer.ngram.tables import ROOT, Tables, advance, start_state
from rescorer.ngram.vocabulary import word_id
from rescorer.sounds.pronouncing import Pronounced, pronounce
from rescorer.text.normalisation import normalise
from rescorer.text.spans import Span, word_spans
from rescorer.tokens import UNKNOWN

# Bits of `marks`: how a word is written.
OPENS_SENTENCE, AFTER_PAUSE, CAPITAL, LOWER_CASE = 1, 2, 4, 8
FACTS = np.dtype(
    [
        ("key", "i8"),
        ("state", "i8"),  # the n-gram's, before the word
        ("logprob", "f4"),  # in that state
        ("commonness", "f4"),
        ("in_print", "f4"),  # its frequency in written English
        ("listed_until", "i4"),  # where the longest form that it is in stops; 0 if it is in none
        ("marks", "i4"),
    ]
)

_SENTENCE_END = re.compile(r"[.!?…。！？\n]")
_ABBREVIATIONS = frozenset(("dr", "mr", "mrs", "ms", "st", "prof"))


@dataclass(eq=False)
class Heard:
    text: str
    words: list[str]  # normalised
    keys: np.ndarray
    said: Pronounced
    facts: np.ndarray  # FACTS, by word

    @classmethod
    def of(
        cls, text: str, keys: np.ndarray, occurrences: Sequence[np.ndarray], english: bool
    ) -> "Heard":
        """`occurrences` are those of each list's forms in this text."""
        words, marks = _words_and_marks(text)
        if len(words) != len(keys):  # the kernels check no index
            raise InputError("the text's words cannot be told apart, to respell them")
        facts = np.zeros(len(keys), FACTS)
        facts["key"], facts["marks"][: len(marks)] = keys, marks
        listed = [(row[START], row[STOP]) for found in occurrences for row in found.tolist()]
        for start, stop in sorted(listed, key=itemgetter(1)):
            facts["listed_until"][start:stop] = stop
        if english:
            facts["commonness"], facts["in_print"] = commonness(keys), print_frequency(keys)
            score_in_context(general_english().ngram.tables, facts)
        else:
            facts["commonness"] = facts["logprob"] = UNHEARD
        return cls(text, words, keys, pronounce(words, english), facts)

    @cached_property
    def spans(self) -> list[Span]:
        return word_spans(self.text)


def is_in_one_case(text: str) -> bool:
    return text.islower() or text.isupper()


def _words_and_marks(text: str) -> tuple[list[str], list[int]]:
    """Case is marked only where it says something: in a text with both, inside a sentence.

    A text with neither case nor punctuation has no marks to list.
    """
    is_cased = not is_in_one_case(text)
    if not is_cased and text.isascii() and text.lower() == (normal := normalise(text)):
        return normal.split(), []
    words, marks, done = list[str](), [], 0
    for word, start, end in word_spans(text):
        mark, gap = 0 if done else OPENS_SENTENCE, text[done:start]
        if gap != " " and done and gap:
            is_short = gap[0] == "." and (len(words[-1]) == 1 or words[-1] in _ABBREVIATIONS)
            ends = _SENTENCE_END.search(gap, is_short)
            mark = OPENS_SENTENCE if ends else AFTER_PAUSE * bool(gap[is_short:].strip())
        if is_cased and mark != OPENS_SENTENCE:
            mark |= LOWER_CASE if text[start:end].islower() else CAPITAL
        words.append(word)
        marks.append(mark)
        done = end
    return words, marks


@inner
def score_in_context(tables: Tables, facts: np.ndarray) -> None:
    """Fill in each word's `state` and `logprob`."""
    state = opening = start_state(tables)
    for at in range(len(facts)):
        fact = facts[at]
        fact.state = opening if fact.marks & OPENS_SENTENCE else state
        fact.logprob, state = step(tables, fact.state, fact.key)


@inner
def step(tables: Tables, state: int, key: int) -> tuple[float, int]:
    """As `advance`, with one probability for unknown words, whatever the model gives them."""
    word = word_id(tables.vocabulary, key)
    if word == UNKNOWN:
        return UNHEARD - 1.0, ROOT
    logprob, after = advance(tables, state, word)
    return max(logprob, UNHEARD - 1.0), after
