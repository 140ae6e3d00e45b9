"""N-grams as files list them, each with all its words: into a model, and out of one."""

import numpy as np

from rescorer.features.keys import combine
from rescorer.kernels.compiled import kernel, prefetch
from rescorer.kernels.hashing import ABSENT, FACTOR, get, home_slot, set_default
from rescorer.kernels.threads import in_parallel, over_rows
from rescorer.ngram.building import Branches, build_ngram
from rescorer.ngram.tables import FREE, Level, Ngram
from rescorer.ngram.vocabulary import Vocabulary

_AHEAD = 32  # rows between asking for memory and reading it; a power of two


def ngram_of_levels(vocabulary: Vocabulary, levels: list[Level], derive: bool = False) -> Ngram:
    """`levels[0]` lists every word by id; the others may be in any sequence. They are used up.

    Of an n-gram listed twice, the later entry counts. A missing prefix, as pruning leaves them,
    is added. For `derive`, see `build_ngram`.
    """
    return build_ngram(vocabulary, _trie(levels), derive)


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


def _trie(levels: list[Level]) -> list[Branches]:
    """From the highest order down, since an order may add prefixes to the one below."""
    trie: list[Branches] = []
    longer = None
    for level, index in in_parallel(_indexed, (levels.pop() for _ in range(len(levels) - 1))):
        if longer is not None:
            level, prefix = _with_prefixes(level, index, longer)
            trie.insert(0, _branches(longer, prefix))
        longer = level
        del index
    if longer is not None:
        trie.insert(0, _branches(longer, longer.words[:, 0].copy()))
    unigrams = levels.pop()
    return [_branches(unigrams, np.zeros(len(unigrams.words), np.int32)), *trie]


def _branches(level: Level, prefix: np.ndarray) -> Branches:
    return Branches(prefix, level.words[:, -1].copy(), level.logprob, level.backoff)


def _indexed(level: Level) -> tuple[Level, np.ndarray]:
    """The level without repeats, and a table from the hash of each n-gram to its row."""
    count, order = level.words.shape
    index = np.full((count * 3 // 2 + 1, 2), ABSENT)
    first = np.empty(count, np.int32)
    if _find_rows(index, level.words, order, True, np.empty(_AHEAD, np.int64), first) == count:
        return level, index
    rows, last = np.arange(count), np.zeros(count, np.int64)
    np.maximum.at(last, first, rows)
    return _indexed(Level(*(column[last[first] == rows] for column in level)))


def _with_prefixes(level: Level, index: np.ndarray, longer: Level) -> tuple[Level, np.ndarray]:
    """The level with any prefixes of `longer` that it lacked, and the row of each prefix."""
    order, prefix = level.words.shape[1], np.empty(len(longer.words), np.int32)

    def find(rows: slice) -> None:
        _find_rows(
            index, longer.words[rows], order, False, np.empty(_AHEAD, np.int64), prefix[rows]
        )

    over_rows(find, len(prefix))
    if prefix.min(initial=0) != ABSENT:
        return level, prefix
    words = longer.words[prefix == ABSENT, :-1]
    blank = np.zeros(len(words), np.float32)
    added = Level(words, blank + np.nan, blank)  # they take whatever backing off gives
    whole = Level(*map(np.concatenate, zip(level, added, strict=True)))
    return _with_prefixes(*_indexed(whole), longer)


@kernel
def _find_rows(
    index: np.ndarray,
    words: np.ndarray,
    order: int,
    adding: bool,
    waiting: np.ndarray,
    found: np.ndarray,
) -> int:
    """Look up the first `order` words of each row. If `adding`, those that are absent get this
    row, and their number is returned. `waiting` is room for the hashes that are asked for ahead."""
    added = 0
    for ahead in range(len(words) + _AHEAD):
        row, key = ahead - _AHEAD, waiting[ahead & (_AHEAD - 1)]
        if row >= 0:
            found[row] = set_default(index, key, row) if adding else get(index, key)
            added += found[row] == row
        if ahead < len(words):
            key = 0
            for column in range(order):
                key = (key + words[ahead, column] + 1) * FACTOR
            waiting[ahead & (_AHEAD - 1)] = key = combine(order, key)
            slot = home_slot(key, len(index))
            prefetch(index, 2 * slot)
            prefetch(index, 2 * (slot + 3))
    return added
