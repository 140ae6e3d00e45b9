"""Lists and references as tokens, scored by the n-gram."""

import numpy as np

from rescorer.compiled import kernel
from rescorer.features.keys import END_KEY, combine
from rescorer.hashing import new_table, set_default
from rescorer.ngram.tables import Tables, advance, start_state
from rescorer.ngram.vocabulary import word_id
from rescorer.tokens import END, NO_PARENT, NO_TIMES, Tokens


def chains(tables: Tables, keys: np.ndarray, bounds: np.ndarray, times: np.ndarray) -> Tokens:
    """The sentences one after another, each followed by `</s>`."""
    return Tokens(*grow(*tables, keys, bounds, times, False)[:-1])


def prefix_tree(
    tables: Tables, keys: np.ndarray, bounds: np.ndarray, times: np.ndarray = NO_TIMES
) -> tuple[Tokens, np.ndarray]:
    """The sentences with their common beginnings shared, and the `</s>` token of each."""
    *columns, leaves = grow(*tables, keys, bounds, times, True)
    return Tokens(*columns), leaves


@kernel
def grow(
    vocabulary: np.ndarray,
    unigrams: np.ndarray,
    grams: np.ndarray,
    states: np.ndarray,
    order: int,
    keys: np.ndarray,
    bounds: np.ndarray,
    times: np.ndarray,
    share: bool,
) -> tuple[np.ndarray, ...]:
    """The columns of `Tokens`, then the leaves. Plain arrays cross into a kernel fastest."""
    tables = Tables(vocabulary, unigrams, grams, states, order)
    most = len(keys) + len(bounds) - 1
    token_key, logprob = np.empty(most, np.int64), np.empty(most)
    word, parent = np.empty(most, np.int32), np.empty(most, np.int32)
    history, after = np.empty(most, np.int32), np.empty(most, np.int32)
    spans = np.empty((most, 2), np.float32)
    leaves = np.empty(len(bounds) - 1, np.int32)
    known = new_table(most if share else 0)
    clock = times.view(np.int32)
    count = 0
    for sentence in range(len(leaves)):
        previous, state = NO_PARENT, start_state(tables)
        for position in range(bounds[sentence], bounds[sentence + 1] + 1):
            is_word = position < bounds[sentence + 1]
            is_timed = is_word and len(times) > 0
            key = keys[position] if is_word else END_KEY
            token = count
            if share:
                branch = combine(previous, key)
                if is_timed:
                    branch = combine(combine(branch, clock[position, 0]), clock[position, 1])
                token = set_default(known, branch, count)
            if token == count:
                count += 1
                token_key[token], parent[token], history[token] = key, previous, state
                word[token] = word_id(vocabulary, key) if is_word else END
                logprob[token], after[token] = advance(tables, state, word[token])
                for edge in range(2):
                    spans[token, edge] = times[position, edge] if is_timed else np.nan
            previous, state = token, after[token]
        leaves[sentence] = previous
    return (
        token_key[:count],
        word[:count],
        parent[:count],
        history[:count],
        logprob[:count],
        spans[:count],
        leaves,
    )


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


def path_to(leaf: int, parent: np.ndarray) -> list[int]:
    """The tokens of one sentence, in order."""
    path = []
    while leaf != NO_PARENT:
        path.append(leaf)
        leaf = int(parent[leaf])
    return path[::-1]
