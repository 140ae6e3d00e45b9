"""From a trie of n-grams to the tables that `tables.py` searches, one order at a time."""

from typing import NamedTuple

import numpy as np

from rescorer.kernels.compiled import kernel, prefetch
from rescorer.kernels.threads import over_rows, side_by_side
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
_BLOCK = 1 << 22  # rows whose working arrays are held at once
_AHEAD = 16  # rows between asking for memory and reading it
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
    is_state = list(map(_is_state, trie, trie[1:]))
    state_counts = [1, *(int(np.count_nonzero(marked)) for marked in is_state)]
    state_length = np.repeat(np.arange(len(counts), dtype=np.uint8), state_counts)
    tables = _empty_tables(vocabulary, counts, len(state_length))
    first = np.zeros(len(state_length) + 2, np.int32)
    successors = Successors(first, np.empty(sum(counts), np.int32), np.empty(sum(counts), "f4"))
    trie[0].logprob[BEGIN] = NEVER

    histories = np.array([ROOT], np.int32)  # the state of each row, one order down
    for order in range(1, len(counts) + 1):
        branches, own = trie.pop(0), np.broadcast_to(np.int32(ROOT), counts[order - 1])
        lowest, end = sum(state_counts[: order - 1]), sum(state_counts[:order])
        if trie:
            marked = is_state.pop(0)
            own = (np.cumsum(marked, dtype=np.int32) + np.int32(end - 1)) * marked
            tables.states["backoff"][end : end + state_counts[order]] = branches.backoff[marked]
        _make_room(histories, branches.prefix, first, lowest, end, sum(counts[: order - 1]))
        if derive and order > 1:
            _derive_backoffs(tables, histories, branches)
        for begin in range(0, len(own), _BLOCK):
            block = Branches(*(column[begin : begin + _BLOCK] for column in branches))
            _add(tables, successors, histories, block, own[begin : begin + _BLOCK].copy())
        histories = own
    return Ngram(
        vocabulary, counts, *tables[1:-1], state_length, successors._replace(first=first[:-1])
    )


def _is_state(branches: Branches, longer: Branches) -> np.ndarray:
    """Whether each n-gram, as a history, changes any probability."""
    marked = branches.backoff != 0
    over_rows(lambda rows: marked.put(longer.prefix[rows], True), len(longer.prefix))
    return marked


def _empty_tables(vocabulary: Vocabulary, counts: list[int], state_count: int) -> Tables:
    longer = sum(counts[1:])
    size = int(longer * (_ROWS_PER_GRAM if longer < _MANY else _ROWS_PER_GRAM_OF_MANY)) + 8
    cells = np.empty((size, GRAM.itemsize // 4), np.int32)
    over_rows(lambda rows: cells[rows].fill(FREE), size)
    unigrams, states = np.zeros(len(vocabulary), GRAM), np.zeros(state_count, STATE)
    return Tables(vocabulary.table, unigrams, cells.reshape(-1).view(GRAM), states, len(counts))


def _backed_off(
    tables: Tables, histories: np.ndarray, branches: Branches
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each n-gram: its history's state; then, with that history one word shorter, its word's
    log probability and the state after it."""
    history, after = np.empty((2, len(branches.word)), np.int32)
    logprob = np.empty(len(history), np.float32)

    def fill(rows: slice) -> None:
        history[rows] = histories[branches.prefix[rows]]
        shorter = tables.states["shorter"][history[rows]]
        _advance_all(tables, shorter, branches.word[rows], logprob[rows], after[rows])

    over_rows(fill, len(history))
    return history, logprob, after


def _derive_backoffs(tables: Tables, histories: np.ndarray, branches: Branches) -> None:
    history, shorter, _ = _backed_off(tables, histories, branches)
    stored_left, shorter_left = (
        (1 - np.bincount(history, np.exp(logprob, dtype=float))).clip(_LEAST_MASS)
        for logprob in (branches.logprob, shorter)
    )
    tables.states["backoff"][history] = np.log(stored_left / shorter_left)[history]


def _add(
    tables: Tables, successors: Successors, histories: np.ndarray, block: Branches, own: np.ndarray
) -> None:
    """`own` is the state that each n-gram is, or ROOT."""
    grams = np.empty(len(own), GRAM)
    surplus = np.empty(len(own), np.float32)
    history, shorter, suffix = _backed_off(tables, histories, block)

    def fill(rows: slice) -> None:
        backed_off = np.where(
            history[rows] == ROOT, -np.inf, tables.states["backoff"][history[rows]] + shorter[rows]
        )
        logprob = np.where(np.isnan(block.logprob[rows]), backed_off, block.logprob[rows])
        surplus[rows] = np.exp(logprob) - np.exp(backed_off)
        some = grams[rows]
        some["state"], some["word"], some["logprob"] = history[rows], block.word[rows], logprob
        some["next"] = np.where(own[rows] == ROOT, suffix[rows], own[rows])
        tables.states["shorter"][own[rows]] = suffix[rows] * (own[rows] != ROOT)

    over_rows(fill, len(own))
    side_by_side(
        lambda: _insert(tables, grams),
        lambda: _list_successors(*successors, history, block.word, surplus),
        rows=len(own),
    )


@kernel
def _make_room(
    histories: np.ndarray, prefix: np.ndarray, first: np.ndarray, begin: int, end: int, used: int
) -> None:
    """Set `first[s + 1]` to where the successors of each state s in [begin, end) will start."""
    for row in range(len(prefix)):
        first[histories[prefix[row]] + 1] += 1
    for state in range(begin, end):
        first[state + 1], used = used, used + first[state + 1]


@kernel
def _advance_all(
    tables: Tables, state: np.ndarray, word: np.ndarray, logprob: np.ndarray, after: np.ndarray
) -> None:
    for row in range(len(word)):
        ahead = min(row + _AHEAD, len(word) - 1)
        expect_gram(tables, state[ahead], word[ahead])
        logprob[row], after[row] = advance(tables, state[row], word[row])


@kernel
def _insert(tables: Tables, grams: np.ndarray) -> None:
    for row in range(len(grams)):
        gram, ahead = grams[row], grams[min(row + _AHEAD, len(grams) - 1)]
        expect_gram(tables, ahead.state, ahead.word)
        if gram.state == ROOT:
            tables.unigrams[gram.word] = gram
        else:
            tables.grams[gram_slot(tables.grams, gram.state, gram.word)] = gram


@kernel
def _list_successors(
    first: np.ndarray,
    words: np.ndarray,
    surpluses: np.ndarray,
    history: np.ndarray,
    word: np.ndarray,
    surplus: np.ndarray,
) -> None:
    """Each `first[s + 1]` moves on, until it is where the next state's successors start."""
    for row in range(len(word)):
        prefetch(first, history[min(row + _AHEAD, len(word) - 1)] + 1)
        at = first[history[row] + 1]
        words[at], surpluses[at], first[history[row] + 1] = word[row], surplus[row], at + 1
