"""A back-off n-gram model in flat arrays, and the one step that reads it.

A state stands for the longest suffix of a history that can still change a probability.
State 0 is the empty history.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rescorer.features.keys import combine
from rescorer.kernels.compiled import inner, prefetch
from rescorer.kernels.hashing import home_slot
from rescorer.ngram.vocabulary import Vocabulary
from rescorer.tokens import BEGIN, END, UNKNOWN

ROOT = 0
FREE = -1  # the `state` of an unused row
NEVER = -99 * np.log(10)  # the log probability that ARPA files give to `<s>`

# No stored dtype has `align=True`: a file loses it, and Numba is then slow to tell the two apart.
GRAM = np.dtype([("state", "i4"), ("word", "i4"), ("logprob", "f4"), ("next", "i4")])
STATE = np.dtype([("backoff", "f4"), ("shorter", "i4")])


class Tables(NamedTuple):
    """What a kernel needs to score words."""

    vocabulary: np.ndarray
    unigrams: np.ndarray  # GRAM, by word id
    grams: np.ndarray  # GRAM, hashed by state and word
    states: np.ndarray  # STATE
    order: int


class Successors(NamedTuple):
    """The words stored after state s are at `first[s]:first[s + 1]`."""

    first: np.ndarray
    word: np.ndarray
    surplus: np.ndarray  # float32 probability, less what backing off would have given


class Level(NamedTuple):
    """The n-grams of one order, as an ARPA section lists them, in natural logs."""

    words: np.ndarray  # int32 [count, order]
    logprob: np.ndarray  # float32
    backoff: np.ndarray  # float32


@dataclass(frozen=True)
class Ngram:
    vocabulary: Vocabulary
    counts: list[int]  # of n-grams, by order
    unigrams: np.ndarray
    grams: np.ndarray
    states: np.ndarray
    state_length: np.ndarray  # uint8: how many words each state stands for
    successors: Successors

    @property
    def order(self) -> int:
        return len(self.counts)

    @cached_property
    def tables(self) -> Tables:
        # Numba recognises these very dtypes at a glance, and equal ones field by field.
        arrays = self.unigrams.view(GRAM), self.grams.view(GRAM), self.states.view(STATE)
        return Tables(self.vocabulary.table, *arrays, self.order)

    @cached_property
    def unigram(self) -> np.ndarray:
        """The probability of each word after the empty history."""
        return np.exp(self.unigrams["logprob"].astype(np.float64))

    @cached_property
    def unknown_advantage(self) -> float:
        """By how much, in nats, the unknown word is likelier than the rarest real word."""
        rarest = rarest_logprob(self.unigrams["logprob"])
        return max(0.0, float(self.unigrams["logprob"][UNKNOWN]) - rarest)


def rarest_logprob(unigram_logprobs: np.ndarray) -> float:
    """That of the rarest word that can occur at all."""
    real = unigram_logprobs[END:]
    return float(real[real > NEVER / 2].min(initial=0))


@inner
def start_state(tables: Tables) -> int:
    return tables.unigrams[BEGIN].next


@inner
def gram_slot(grams: np.ndarray, state: int, word: int) -> int:
    """The row that holds this n-gram, or else the free row where it belongs."""
    slot = home_slot(combine(state, word), len(grams))
    while grams[slot].state != FREE and (grams[slot].word != word or grams[slot].state != state):
        slot = slot + 1 if slot + 1 < len(grams) else 0
    return slot


@inner
def expect_gram(tables: Tables, state: int, word: int) -> None:
    """Say that this n-gram will soon be looked up."""
    slot = home_slot(combine(state, word), len(tables.grams))
    prefetch(tables.grams, slot)
    prefetch(tables.grams, slot + 3)


@inner
def advance(tables: Tables, state: int, word: int) -> tuple[float, int]:
    """The log probability of `word` in `state`, and the state after it.

    Another thread may insert longer n-grams meanwhile, so a free row may be filled as it is read.
    """
    backoff = 0.0
    while state != ROOT:
        gram = tables.grams[gram_slot(tables.grams, state, word)]
        if gram.state == state:
            return backoff + gram.logprob, gram.next
        backoff += tables.states[state].backoff
        state = tables.states[state].shorter
    return backoff + tables.unigrams[word].logprob, tables.unigrams[word].next
