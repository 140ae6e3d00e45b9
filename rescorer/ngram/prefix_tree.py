"""Lists and references as tokens, scored by the n-gram."""

import numpy as np

from rescorer.features.keys import END_KEY, combine
from rescorer.kernels.compiled import kernel
from rescorer.kernels.hashing import clear, set_default
from rescorer.ngram.look_up import BEFORE, HISTORY, ROWS, WORD, expect, look_up
from rescorer.ngram.tables import Tables
from rescorer.tokens import NO_PARENT, NO_TIMES, Tokens

_NO_CLOCK = NO_TIMES.view(np.int32)


def chains(tables: Tables, keys: np.ndarray, bounds: np.ndarray, times: np.ndarray) -> Tokens:
    """The sentences one after another, each followed by `</s>`."""
    return _tokens(tables, keys, bounds, times, False)[0]


def prefix_tree(
    tables: Tables,
    keys: np.ndarray,
    bounds: np.ndarray,
    times: np.ndarray = NO_TIMES,
) -> tuple[Tokens, np.ndarray]:
    """The sentences with their common beginnings shared, and the `</s>` token of each."""
    return _tokens(tables, keys, bounds, times, True)


def _tokens(
    tables: Tables, keys: np.ndarray, bounds: np.ndarray, times: np.ndarray, share: bool
) -> tuple[Tokens, np.ndarray]:
    most = len(keys) + len(bounds) - 1
    token_keys, table = np.empty(most, np.int64), np.empty((ROWS, most + 1), np.int32)
    logprob, spans = np.empty(most), np.empty((most, 2), np.float32)
    leaves, known = np.empty(len(bounds) - 1, np.int32), np.empty((2 * most * share, 2), np.int64)
    clock = times.view(np.int32) if len(times) else _NO_CLOCK
    count = _grow(
        *tables, keys, bounds, times, clock, known, token_keys, table, logprob, spans, leaves
    )
    word, parent, history = table[WORD, :count], table[BEFORE, :count], table[HISTORY, :count]
    return Tokens(token_keys[:count], word, parent, history, logprob[:count], spans[:count]), leaves


@kernel
def _grow(
    vocabulary: np.ndarray,
    unigrams: np.ndarray,
    grams: np.ndarray,
    states: np.ndarray,
    order: int,
    keys: np.ndarray,
    bounds: np.ndarray,
    times: np.ndarray,
    clock: np.ndarray,
    known: np.ndarray,
    token_keys: np.ndarray,
    table: np.ndarray,
    logprob: np.ndarray,
    spans: np.ndarray,
    leaves: np.ndarray,
) -> int:
    """Fill the last five, and count the tokens. `clock` is the bits of `times`. Tokens are shared
    if `known` has room for a hash table. Plain arrays cross into a kernel fastest."""
    tables = Tables(vocabulary, unigrams, grams, states, order)
    clear(known)
    count = 0
    for sentence in range(len(leaves)):
        previous = NO_PARENT
        for position in range(bounds[sentence], bounds[sentence + 1] + 1):
            is_word = position < bounds[sentence + 1]
            is_timed = is_word and len(times) > 0
            key = keys[position] if is_word else END_KEY
            token = count
            if len(known):
                branch = combine(previous, key)
                for edge in range(2 * is_timed):
                    branch = combine(branch, clock[position, edge])
                token = set_default(known, branch, count)
            if token == count:
                count += 1
                token_keys[token], table[BEFORE, token] = key, previous
                expect(tables, key)
                for edge in range(2):
                    spans[token, edge] = times[position, edge] if is_timed else np.nan
            previous = token
        leaves[sentence] = previous
    look_up(tables, token_keys[:count], table, logprob)
    return count


@kernel
def path_sums(values: np.ndarray, parent: np.ndarray, leaves: np.ndarray) -> np.ndarray:
    """For each leaf, the sum of `values` over the tokens that lead to it, itself included."""
    running = np.empty(len(parent))
    for token in range(len(parent)):
        before = 0.0 if parent[token] == NO_PARENT else running[parent[token]]
        running[token] = before + values[token]
    sums = np.empty(len(leaves))
    for index in range(len(leaves)):
        sums[index] = running[leaves[index]]
    return sums


def path_to(leaf: int, parent: list[int]) -> list[int]:
    """The tokens of one sentence, in order."""
    path = []
    while leaf != NO_PARENT:
        path.append(leaf)
        leaf = parent[leaf]
    return path[::-1]
