"""Many words looked up in the n-gram at once.

A look-up waits on memory. So they are made in rounds, each asking ahead for all that it will read.
"""

import numpy as np

from rescorer.kernels.compiled import inner, prefetch
from rescorer.kernels.hashing import home_slot
from rescorer.ngram.tables import ROOT, Tables, advance, expect_gram, start_state
from rescorer.ngram.vocabulary import word_id

# The rows of a table of int32 columns, one for each word to look up and a last one for `<s>`.
BEFORE, WORD, HISTORY, AFTER, _WAITING = range(5)
ROWS = 5
_BLOCK = 512  # few enough that what was asked for is still in the cache when it is read


@inner
def expect(tables: Tables, key: int) -> None:
    """Say that this word will soon be looked up."""
    prefetch(tables.vocabulary, 2 * home_slot(key, len(tables.vocabulary)))


@inner
def look_up(tables: Tables, keys: np.ndarray, table: np.ndarray, logprob: np.ndarray) -> None:
    """Given the column BEFORE each word (an earlier one, or -1), fill in the rest and `logprob`."""
    before, word, waiting = table[BEFORE], table[WORD], table[_WAITING]
    history, after = table[HISTORY], table[AFTER]
    after[-1] = start_state(tables)
    for begin in range(0, len(keys), _BLOCK):
        block = range(np.uint64(begin), np.uint64(min(begin + _BLOCK, len(keys))))
        for at in block:
            word[at] = word_id(tables.vocabulary, keys[at])
            prefetch(tables.unigrams, word[at])
        for at in block:
            unigram = tables.unigrams[np.uint32(word[at])]
            logprob[at], after[at], history[at] = unigram.logprob, unigram.next, ROOT
        for _ in range(tables.order - 1):  # each round lets a word see one more word before it
            count = np.uint64(0)
            for at in block:
                state = after[before[at]]
                expect_gram(tables, state, word[at])
                prefetch(tables.states, state)
                waiting[count] = at
                count += np.uint64(state != history[at])  # else no longer history is known
                history[at] = state
            for index in range(count):
                due = np.uint64(waiting[index])
                logprob[due], after[due] = advance(tables, history[due], word[due])
