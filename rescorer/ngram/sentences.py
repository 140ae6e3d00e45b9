"""The n-gram's log probability of whole sentences, for when their tokens are not needed.

Hypotheses differ in few words, so each distinct run of `order` words is looked up once. Look-ups
wait on memory, so they are made in rounds, each asking ahead for all that it will read.
"""

import numpy as np

from rescorer.compiled import inner, kernel, prefetch
from rescorer.features.keys import END_KEY, combine, plain_keys
from rescorer.hashing import home_slot
from rescorer.ngram.tables import Tables, advance, start_state
from rescorer.ngram.vocabulary import word_id

# A distinct run of words: its hash, its last word, and a run that can come before it.
_RUN = np.dtype(
    [(name, "i8") for name in ("hash", "word", "before", "state", "after")] + [("logprob", "f8")]
)
_FACTOR = 0x2545F4914F6CDD1D  # odd, for the rolling hash
_START = 0  # the run that stands for `<s>`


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
    """The same from text, in one call. Empty if the lines are not plain; see `plain_keys`."""
    keys, bounds = plain_keys(lines, line_count)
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
    runs = np.empty(len(keys) + len(sums) + 1, _RUN)
    scratch = np.zeros(3 * len(runs), np.uint32)
    run_of, recent = scratch[: len(runs)], scratch[len(runs) :]
    _look_up(tables, runs[: _find_runs(tables, keys, bounds, runs, run_of, recent)], recent)
    for sentence in range(len(sums)):
        total = 0.0
        for run in run_of[bounds[sentence] + sentence : bounds[sentence + 1] + sentence + 1]:
            total += runs[run].logprob
        sums[sentence] = total
    return sums


@inner
def _find_runs(
    tables: Tables,
    keys: np.ndarray,
    bounds: np.ndarray,
    runs: np.ndarray,
    run_of: np.ndarray,
    recent: np.ndarray,
) -> int:
    """Fill `run_of` for each token, and count the runs. `recent` remembers one run a slot."""
    count, token, runs[_START].hash = 1, 0, 0
    oldest_factor = _FACTOR**tables.order
    for sentence in range(len(bounds) - 1):
        words = keys[bounds[sentence] : bounds[sentence + 1]]
        rolling, run = 0, _START
        for position in range(len(words) + 1):
            key = words[np.uint64(position)] if position < len(words) else END_KEY
            rolling = rolling * _FACTOR + key
            if position >= tables.order:
                rolling -= words[np.uint64(position - tables.order)] * oldest_factor
            slot = np.uint64(home_slot(rolling, len(recent)))
            if runs[recent[slot]].hash != rolling:
                runs[count].hash, runs[count].word, runs[count].before = rolling, key, run
                prefetch(tables.vocabulary, 2 * home_slot(key, len(tables.vocabulary)))
                recent[slot] = count
                count += 1
            run = run_of[np.uint64(token)] = recent[slot]
            token += 1
    return count


@inner
def _look_up(tables: Tables, runs: np.ndarray, waiting: np.ndarray) -> None:
    """Each round lets a run see one more word of its history."""
    runs[_START].after = start_state(tables)
    for index in range(1, len(runs)):
        runs[index].word = word_id(tables.vocabulary, runs[index].word)
        prefetch(tables.unigrams, runs[index].word)
    for index in range(1, len(runs)):
        unigram = tables.unigrams[runs[index].word]
        runs[index].logprob, runs[index].after, runs[index].state = unigram.logprob, unigram.next, 0
    for _ in range(tables.order - 1):
        count = 0
        for index in range(1, len(runs)):
            run, state = runs[index], runs[runs[index].before].after
            slot = home_slot(combine(state, run.word), len(tables.grams))
            prefetch(tables.grams, slot)
            prefetch(tables.grams, slot + 3)
            prefetch(tables.states, state)
            waiting[count] = index
            count += state != run.state  # else the model knows no longer history
            run.state = state
        for index in waiting[:count]:
            run = runs[index]
            run.logprob, run.after = advance(tables, run.state, run.word)
