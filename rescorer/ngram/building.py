"""From a trie of n-grams to the tables that `tables.py` searches, one order at a time."""

from typing import NamedTuple

import numpy as np

from rescorer.io.progress import progress
from rescorer.kernels.compiled import kernel, prefetch
from rescorer.kernels.threads import in_parallel, over_rows
from rescorer.ngram.counting import occurrences
from rescorer.ngram.tables import (
    FREE,
    GRAM,
    NEVER,
    ROOT,
    STATE,
    Ngram,
    Successors,
    Tables,
    advance,
    expect_gram,
    gram_slot,
)
from rescorer.ngram.vocabulary import Vocabulary
from rescorer.tokens import BEGIN

# Emptier tables are quicker to search, until their size costs more.
_ROWS_PER_GRAM, _ROWS_PER_GRAM_OF_MANY, _MANY = 2.0, 1.5, 16_000_000
_BLOCK = 1 << 16  # rows whose working arrays fit in the processor's cache
_AHEAD = 32  # rows between asking for memory and reading it
_LEAST_MASS = 1e-7  # left to back off with, where rounding has used it all


class Branches(NamedTuple):
    """The distinct n-grams of one order, in natural logs. Those of order 1 are every word by id."""

    prefix: np.ndarray  # int32: the row, one order down, of all its words but the last
    word: np.ndarray  # int32: the last
    logprob: np.ndarray  # float32; NaN for whatever backing off gives
    backoff: np.ndarray  # float32; not read in the highest order


def build_ngram(vocabulary: Vocabulary, trie: list[Branches], derive: bool = False) -> Ngram:
    """It empties `trie` as it goes, so that a large model is never held twice.

    With `derive`, the back-off weights given are ignored, and set so that each history's
    probabilities sum to 1.
    """
    counts = [len(branches.word) for branches in trie]
    trie[0].logprob[BEGIN] = NEVER
    state_of, state_length, first = _numbered_states(trie)
    tables = _empty_tables(vocabulary, counts, len(state_length))
    successors = Successors(first, np.empty(sum(counts), np.int32), np.empty(sum(counts), "f4"))
    for order in range(1, len(counts) + 1):
        branches, histories = trie.pop(0), state_of.pop(0)
        if derive and order > 1:
            _derive_backoffs(tables, histories, branches)
        _add_order(tables, successors, branches, histories, state_of[0] if trie else None)
    return Ngram(vocabulary, counts, *tables[1:-1], state_length, successors)


def _numbered_states(trie: list[Branches]) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """For each order from 0 to the last but one, the state that each n-gram is, or ROOT. Then the
    length of each state, and at `[s + 1]`, where the successors of state s will start."""
    found = list(in_parallel(lambda at: _states(*trie[at : at + 2]), range(len(trie) - 1)))
    state_of, sizes = [np.array([ROOT], np.int32)], [np.array([len(trie[0].word)], np.int32)]
    for numbers, successor_counts in found:
        np.add(numbers, sum(map(len, sizes)) - 1, out=numbers, where=numbers > 0)
        state_of.append(numbers)
        sizes.append(successor_counts)
    length = np.repeat(np.arange(len(sizes), dtype=np.uint8), list(map(len, sizes)))
    first = np.concatenate([np.zeros(2, np.int32), *sizes])[:-1]
    return state_of, length, np.cumsum(first, out=first)


def _states(branches: Branches, longer: Branches) -> tuple[np.ndarray, np.ndarray]:
    """A number from 1 for each n-gram that, as a history, changes any probability, and 0 for the
    others. Then how many successors each of the former has."""
    numbers = occurrences(longer.prefix, len(branches.word))
    is_state = (numbers > 0) | (branches.backoff != 0)
    successor_counts = numbers[is_state]
    numbers[:] = is_state
    np.cumsum(numbers, out=numbers)
    numbers *= is_state
    return numbers, successor_counts


def _empty_tables(vocabulary: Vocabulary, counts: list[int], state_count: int) -> Tables:
    longer = sum(counts[1:])
    size = int(longer * (_ROWS_PER_GRAM if longer < _MANY else _ROWS_PER_GRAM_OF_MANY)) + 8
    cells = np.empty((size, GRAM.itemsize // 4), np.int32)
    over_rows(lambda rows: cells[rows].fill(FREE), size)
    unigrams, states = np.zeros(len(vocabulary), GRAM), np.zeros(state_count, STATE)
    return Tables(vocabulary.table, unigrams, cells.reshape(-1).view(GRAM), states, len(counts))


def _derive_backoffs(tables: Tables, histories: np.ndarray, branches: Branches) -> None:
    history = histories[branches.prefix]
    shorter = np.empty(len(history), np.float32)

    def fill(rows: slice) -> None:
        shorter[rows] = _backed_off(tables, history[rows], branches.word[rows])[1]

    over_rows(fill, len(history))
    stored_left, shorter_left = (
        (1 - np.bincount(history, np.exp(logprob, dtype=float))).clip(_LEAST_MASS)
        for logprob in (branches.logprob, shorter)
    )
    tables.states["backoff"][history] = np.log(stored_left / shorter_left)[history]


def _add_order(
    tables: Tables,
    successors: Successors,
    branches: Branches,
    histories: np.ndarray,
    own: np.ndarray | None,
) -> None:
    """`histories` has the state of each row one order down, and `own` of each row here.

    Other threads look up shorter n-grams while this one inserts, which `advance` allows.
    """

    def prepared(begin: int) -> tuple[np.ndarray, ...]:
        prefix, word, logprob, backoff = (column[begin : begin + _BLOCK] for column in branches)
        history = histories.take(prefix)
        weight, shorter, after = _backed_off(tables, history, word)
        backed_off = weight + shorter if history[0] != ROOT else np.full_like(shorter, -np.inf)
        logprob = np.where(np.isnan(logprob), backed_off, logprob)
        if own is not None:
            state = own[begin : begin + _BLOCK]
            is_state = state != ROOT
            new = tables.states[state[is_state.argmax()] :][: np.count_nonzero(is_state)]
            new["backoff"], new["shorter"] = backoff[is_state], after[is_state]
            np.copyto(after, state, where=is_state)
        return history, word, logprob, after, np.exp(logprob) - np.exp(backed_off)

    begins = range(0, len(branches.word), _BLOCK)
    for block in progress(in_parallel(prepared, begins), "Building tables", "blocks", len(begins)):
        _insert(tables, *successors, *block)


def _backed_off(
    tables: Tables, history: np.ndarray, word: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each history's back-off weight. Then, with that history one word shorter, the word's log
    probability and the state after it."""
    states = tables.states.view(np.int64).take(history).view(STATE)  # records would hold the GIL
    logprob, after = np.empty(len(word), np.float32), states["shorter"].copy()
    _advance_all(tables, word, logprob, after)
    return states["backoff"], logprob, after


@kernel
def _advance_all(
    tables: Tables,
    word: np.ndarray,
    logprob: np.ndarray,
    state: np.ndarray,
) -> None:
    for row in range(len(word)):
        if row + _AHEAD < len(word) and state[row + _AHEAD] != ROOT:
            expect_gram(tables, state[row + _AHEAD], word[row + _AHEAD])
        logprob[row], state[row] = advance(tables, state[row], word[row])


@kernel
def _insert(
    tables: Tables,
    first: np.ndarray,
    successors: np.ndarray,
    surpluses: np.ndarray,
    history: np.ndarray,
    word: np.ndarray,
    logprob: np.ndarray,
    after: np.ndarray,
    surplus: np.ndarray,
) -> None:
    """Each `first[s + 1]` moves on, until it is where the next state's successors start."""
    unigrams, grams = tables.unigrams, tables.grams
    for row in range(len(word)):
        if row + _AHEAD < len(word):
            expect_gram(tables, history[row + _AHEAD], word[row + _AHEAD])
            prefetch(first, history[row + _AHEAD] + 1)
            soon = first[history[row + _AHEAD // 2] + 1]
            prefetch(successors, soon)
            prefetch(surpluses, soon)
        state = history[row]
        gram = unigrams[word[row]] if state == ROOT else grams[gram_slot(grams, state, word[row])]
        gram.state, gram.word, gram.logprob, gram.next = state, word[row], logprob[row], after[row]
        at = first[state + 1]
        successors[at], surpluses[at], first[state + 1] = word[row], surplus[row], at + 1
