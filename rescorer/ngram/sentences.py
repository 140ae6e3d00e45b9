"""The n-gram's log probability of whole sentences, for when their tokens are not needed.

Hypotheses differ in few words, so each distinct run of `order` words is looked up once.
"""

import numpy as np

from rescorer.features.keys import END_KEY, line_keys
from rescorer.kernels.compiled import ONE, inner, kernel
from rescorer.kernels.hashing import FACTOR, home_slot
from rescorer.ngram.look_up import BEFORE, ROWS, expect, look_up
from rescorer.ngram.tables import Tables
from rescorer.text.odd_lines import may_hold_numbers
from rescorer.tokens import NO_PARENT


def sentence_logprobs(tables: Tables, keys: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    return _sentence_logprobs(*tables, keys, bounds)


@kernel
def plain_logprobs(
    vocabulary: np.ndarray,
    unigrams: np.ndarray,
    grams: np.ndarray,
    states: np.ndarray,
    order: int,
    lines: bytes,
    line_count: int,
) -> np.ndarray:
    """The same from text, in one call. Empty if the lines are not plain, or may hold numbers."""
    if may_hold_numbers(lines):
        return np.empty(0)
    keys, bounds = line_keys(lines, line_count, True)
    return _sentence_logprobs(vocabulary, unigrams, grams, states, order, keys, bounds)


@kernel
def _sentence_logprobs(
    vocabulary: np.ndarray,
    unigrams: np.ndarray,
    grams: np.ndarray,
    states: np.ndarray,
    order: int,
    keys: np.ndarray,
    bounds: np.ndarray,
) -> np.ndarray:
    tables = Tables(vocabulary, unigrams, grams, states, order)
    sums = np.empty(max(len(bounds) - 1, 0))
    most = len(keys) + len(sums) + 1
    # Few arrays, since allocating one takes as long as scoring a short sentence.
    wide, table = np.empty((3, most), np.int64), np.empty((ROWS + 3, most), np.int32)
    last_key, logprob, run_of = wide[0], wide[1].view(np.float64), table[ROWS]
    recent = table[ROWS + 1 :].reshape(-1)
    count = _find_runs(tables, keys, bounds, last_key, wide[2], table[BEFORE], run_of, recent)
    look_up(tables, last_key[:count], table, logprob)
    for sentence in range(len(sums)):
        total = 0.0
        for run in run_of[bounds[sentence] + sentence : bounds[sentence + 1] + sentence + 1]:
            total += logprob[np.uint32(run)]
        sums[sentence] = total
    return sums


@inner
def _find_runs(
    tables: Tables,
    keys: np.ndarray,
    bounds: np.ndarray,
    last_key: np.ndarray,
    hashes: np.ndarray,
    before: np.ndarray,
    run_of: np.ndarray,
    recent: np.ndarray,
) -> int:
    """Count the runs, each with its last word, its hash, and a run that can come before it.

    Fills `run_of` for each token. `recent` remembers one run a slot.
    """
    count = token = np.uint64(0)
    for stale in range(len(recent)):
        recent[stale] = 0
    hashes[0], oldest_factor = 0, FACTOR**tables.order
    for sentence in range(len(bounds) - 1):
        words = keys[bounds[sentence] : bounds[sentence + 1]]
        rolling, run = 0, NO_PARENT
        for position in range(len(words) + 1):
            key = words[np.uint64(position)] if position < len(words) else END_KEY
            rolling = rolling * FACTOR + key
            if position >= tables.order:
                rolling -= words[np.uint64(position - tables.order)] * oldest_factor
            slot = np.uint64(home_slot(rolling, len(recent)))
            if hashes[np.uint32(recent[slot])] != rolling:
                hashes[count], last_key[count], before[count] = rolling, key, run
                expect(tables, key)
                recent[slot] = count
                count += ONE
            run = run_of[token] = recent[slot]
            token += ONE
    return np.int64(count)  # type: ignore[return-value]
