"""Between lists of n-grams and the tables that `tables.py` searches."""

from collections.abc import Sequence

import numpy as np

from rescorer.kernels.compiled import inner, kernel
from rescorer.ngram.tables import (
    FREE,
    GRAM,
    NEVER,
    ROOT,
    STATE,
    Level,
    Ngram,
    Successors,
    Tables,
    advance,
    expect_gram,
    gram_slot,
)
from rescorer.ngram.vocabulary import Vocabulary
from rescorer.tokens import BEGIN

_ROWS_PER_GRAM = 2.0
_BLOCK, _STATES_AHEAD = 256, 12
_FULLEST = 0.85
_LEAST_MASS = 1e-7  # left to back off with, where rounding has used it all


def build_ngram(vocabulary: Vocabulary, levels: Sequence[Level], derive: bool = False) -> Ngram:
    """`levels[0]` lists every word. Of an n-gram listed twice, the later entry counts.

    A missing prefix, as pruning leaves them, is added. With `derive`, the back-off weights given
    are ignored, and set so that each history's probabilities sum to 1.
    """
    rows = int(sum(len(level.words) for level in levels[1:]) * _ROWS_PER_GRAM) + 8
    while (filled := _fill(vocabulary, levels, rows)) is None:
        rows *= 2
    tables, state_length = filled
    first, words = _group_by_state(tables)
    surplus = _link(tables, state_length, first, words, derive)
    counts = np.bincount(state_length, np.diff(first), len(levels)).astype(int).tolist()
    return Ngram(vocabulary, counts, *tables[1:-1], state_length, Successors(first, words, surplus))


def list_levels(ngram: Ngram) -> list[Level]:
    """Every n-gram of the model, sorted."""
    grams = ngram.grams.compress(ngram.grams["state"] != FREE)  # far quicker than indexing records
    lengths = ngram.state_length[grams["state"]] + 1
    row_of_state = np.zeros(len(ngram.states), np.int64)
    shorter_words = np.zeros((1, 0), np.int32)
    levels = []
    for length in range(1, ngram.order + 1):
        level = grams.compress(lengths == length) if length > 1 else ngram.unigrams
        prefixes = row_of_state[level["state"]]
        order = np.argsort(prefixes << 32 | level["word"])
        level = level.take(order)
        words = np.column_stack([shorter_words.take(prefixes[order], axis=0), level["word"]])
        is_state = ngram.state_length[level["next"]] == length
        backoff = np.where(is_state, ngram.states["backoff"][level["next"]], np.float32(0))
        levels.append(Level(words, level["logprob"].copy(), backoff))
        row_of_state[level["next"][is_state]] = np.flatnonzero(is_state)
        shorter_words = words
    return levels


def _fill(
    vocabulary: Vocabulary, levels: Sequence[Level], rows: int
) -> tuple[Tables, np.ndarray] | None:
    """Tables that hold the n-grams but no links yet. None if `rows` is too few."""
    unigrams = np.zeros(len(vocabulary), GRAM)
    unigrams["word"] = np.arange(len(vocabulary))
    grams = np.zeros(rows, GRAM)
    grams["state"] = FREE
    most_states = len(vocabulary) + rows  # untouched pages cost nothing
    tables = Tables(vocabulary.table, unigrams, grams, np.zeros(most_states, STATE), len(levels))
    state_length = np.zeros(most_states, np.uint8)
    state_count, room = 1, int(rows * _FULLEST)
    for level in levels:
        backoff = np.zeros_like(level.backoff) if level is levels[-1] else level.backoff
        words = np.ascontiguousarray(level.words)
        state_count, room = _insert(
            tables, state_length, state_count, room, words, level.logprob, backoff
        )
        if room < 0:
            return None
    unigrams["logprob"][BEGIN] = NEVER
    states = tables.states[:state_count].copy()
    return tables._replace(states=states), state_length[:state_count].copy()


@inner
def _gram(tables: Tables, state: int, word: int) -> np.recarray:
    if state == ROOT:
        return tables.unigrams[word]
    return tables.grams[gram_slot(tables.grams, state, word)]


@kernel
def _insert(
    tables: Tables,
    state_length: np.ndarray,
    state_count: int,
    room: int,
    words: np.ndarray,
    logprob: np.ndarray,
    backoff: np.ndarray,
) -> tuple[int, int]:
    """Add one level. Until `_link`, `next` is ROOT on an n-gram that is not itself a state."""
    order = words.shape[1]
    for begin in range(0, len(words), _BLOCK):  # a block's rows wait on memory together
        rows = range(begin, min(begin + _BLOCK, len(words)))
        reached = np.full(_BLOCK, ROOT, np.int32)
        for length in range(1, order + 1):
            for row in rows:
                expect_gram(tables, reached[row - begin], words[row, length - 1])
            for row in rows:
                state, word = reached[row - begin], words[row, length - 1]
                gram = _gram(tables, state, word)
                if gram.state == FREE:
                    room -= 1
                    if room < 0:
                        return state_count, room
                    gram.state, gram.word, gram.logprob = state, word, np.nan
                if gram.next == ROOT and (length < order or backoff[row] != 0):
                    gram.next = state_count
                    state_length[state_count] = length
                    state_count += 1
                if length == order:
                    gram.logprob = logprob[row]
                    if gram.next != ROOT:
                        tables.states[gram.next].backoff = backoff[row]
                reached[row - begin] = gram.next
    return state_count, room


@kernel
def _group_by_state(tables: Tables) -> tuple[np.ndarray, np.ndarray]:
    first = np.zeros(len(tables.states) + 2, np.int32)
    for grams in (tables.unigrams, tables.grams):
        for gram in grams:
            if gram.state != FREE:
                first[gram.state + 2] += 1
    for state in range(2, len(first)):
        first[state] += first[state - 1]
    words = np.empty(first[-1], np.int32)
    for grams in (tables.unigrams, tables.grams):
        for gram in grams:
            if gram.state != FREE:
                words[first[gram.state + 1]] = gram.word
                first[gram.state + 1] += 1
    return first[:-1], words


@kernel
def _link(
    tables: Tables, state_length: np.ndarray, first: np.ndarray, words: np.ndarray, derive: bool
) -> np.ndarray:
    """Tie each n-gram to its suffix, short ones first. Returns `Successors.surplus`."""
    surplus = np.empty(len(words), np.float32)
    backed_off = np.empty(len(tables.unigrams))
    stored = np.empty(len(tables.unigrams))
    for gram in tables.unigrams:
        surplus[gram.word] = np.exp(gram.logprob)
    for length in range(1, state_length.max() + 1):
        for state in range(len(state_length)):
            if state_length[state] != length:
                continue
            ahead = min(state + _STATES_AHEAD, len(state_length) - 1)
            for at in range(first[ahead], min(first[ahead + 1], first[ahead] + _STATES_AHEAD)):
                expect_gram(tables, ahead, words[at])
                expect_gram(tables, tables.states[ahead].shorter, words[at])
            history = tables.states[state]
            stored_left = shorter_left = 1.0
            for index, word in enumerate(words[first[state] : first[state + 1]]):
                gram = _gram(tables, state, word)
                logprob, suffix = advance(tables, history.shorter, word)
                if gram.next == ROOT:
                    gram.next = suffix
                else:
                    tables.states[gram.next].shorter = suffix
                if np.isnan(gram.logprob):
                    gram.logprob = history.backoff + logprob
                stored[index], backed_off[index] = np.exp(np.float64(gram.logprob)), np.exp(logprob)
                stored_left -= stored[index]
                shorter_left -= backed_off[index]
            if derive:
                ratio = max(stored_left, _LEAST_MASS) / max(shorter_left, _LEAST_MASS)
                history.backoff = np.log(ratio)
            weight = np.exp(np.float64(history.backoff))
            for index in range(first[state + 1] - first[state]):
                surplus[first[state] + index] = stored[index] - weight * backed_off[index]
    return surplus
