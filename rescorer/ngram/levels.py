"""N-grams as files list them, each with all its words: into a trie, and out of a model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescorer.features.keys import combine
from rescorer.kernels.compiled import inner, kernel, prefetch
from rescorer.kernels.hashing import ABSENT, get, home_slot, set_default
from rescorer.ngram.building import Branches, build_ngram
from rescorer.ngram.tables import FREE, Level, Ngram
from rescorer.ngram.vocabulary import Vocabulary

_AHEAD = 16  # rows between asking for memory and reading it


class Placed(NamedTuple):
    """Some n-grams of one order, each tied to its prefix."""

    branches: Branches  # `prefix` is ABSENT where the file does not list it
    hashes: np.ndarray  # of all the words of each
    orphans: np.ndarray  # the words of each prefix that is ABSENT


class Listing:
    """A trie that takes n-grams order by order, in any sequence within an order.

    Of an n-gram listed twice, the later entry counts. A missing prefix, as pruning leaves them,
    is added.
    """

    def __init__(self, vocabulary: Vocabulary, unigrams: Level) -> None:
        """`unigrams` lists every word, by id."""
        self._vocabulary = vocabulary
        self._trie: list[Branches] = []
        self._hashes: list[np.ndarray] = []
        self._rows = _index(np.zeros(1, np.int64))[0]  # of the highest order so far, by hash
        self.add_order([self.placed(unigrams)])

    def placed(self, level: Level) -> Placed:
        """Some n-grams of the next order. Threads may call this at the same time."""
        return _placed(level, self._rows)

    def add_order(self, pieces: list[Placed]) -> None:
        """It empties `pieces`, to free their memory."""
        self._trie.append(Branches(*[np.zeros(0, kind) for kind in ("i4", "i4", "f4", "f4")]))
        self._hashes.append(np.zeros(0, np.int64))
        self._rows = self._extend(len(self._trie) - 1, pieces)

    def ngram(self, derive: bool = False) -> Ngram:
        """The last call. See `build_ngram`."""
        del self._hashes, self._rows
        return build_ngram(self._vocabulary, self._trie, derive)

    def _extend(self, at: int, pieces: list[Placed]) -> np.ndarray:
        """Add rows to the n-grams at this place in the trie. Returns all their rows by hash."""
        for_orphans = [piece.orphans for piece in pieces if len(piece.orphans)]
        hashes = np.concatenate([self._hashes[at], *(piece.hashes for piece in pieces)])
        columns = zip(self._trie[at], *(piece.branches for piece in pieces), strict=True)
        branches = Branches(*map(np.concatenate, columns))
        pieces.clear()
        if for_orphans:
            branches.prefix[branches.prefix == ABSENT] = self._added(np.concatenate(for_orphans))
        rows, is_last = _index(hashes)
        if not is_last.all():
            branches, hashes = Branches(*(one[is_last] for one in branches)), hashes[is_last]
            rows = _index(hashes)[0]
        self._trie[at], self._hashes[at] = branches, hashes
        return rows

    def _added(self, words: np.ndarray) -> np.ndarray:
        """The new rows of these n-grams, which take whatever probability backing off gives."""
        at, blank = words.shape[1] - 1, np.zeros(len(words), np.float32)
        placed = _placed(Level(words, blank + np.nan, blank), _index(self._hashes[at - 1])[0])
        return _rows_of(self._extend(at, [placed]), placed.hashes)


def ngram_of_levels(vocabulary: Vocabulary, levels: Sequence[Level], derive: bool = False) -> Ngram:
    listing = Listing(vocabulary, levels[0])
    for level in levels[1:]:
        listing.add_order([listing.placed(level)])
    return listing.ngram(derive)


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


def _placed(level: Level, prefix_rows: np.ndarray) -> Placed:
    prefix_hashes, hashes = np.empty((2, len(level.words)), np.int64)
    _hash_rows(np.ascontiguousarray(level.words), prefix_hashes, hashes)
    prefix = _rows_of(prefix_rows, prefix_hashes)
    branches = Branches(prefix, level.words[:, -1].copy(), level.logprob, level.backoff)
    return Placed(branches, hashes.copy(), level.words[prefix == ABSENT, :-1])


def _index(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A table from each hash to its last row, and whether each row is that."""
    table = np.full((len(hashes) * 3 // 2 + 1, 2), ABSENT)  # NumPy asks for large pages
    is_last = np.empty(len(hashes), bool)
    _fill_index(table, hashes, is_last)
    return table, is_last


def _rows_of(table: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    rows = np.empty(len(hashes), np.int32)
    _look_up(table, hashes, rows)
    return rows


@inner
def _expect(table: np.ndarray, key: int) -> None:
    prefetch(table, 2 * home_slot(key, len(table)))


@kernel
def _hash_rows(words: np.ndarray, prefix_hashes: np.ndarray, hashes: np.ndarray) -> None:
    for row in range(len(words)):
        hashes[row] = 0
        for column in range(words.shape[1]):
            prefix_hashes[row] = hashes[row]
            hashes[row] = combine(hashes[row], words[row, column] + 1)


@kernel
def _fill_index(table: np.ndarray, hashes: np.ndarray, is_last: np.ndarray) -> None:
    for row in range(len(hashes) - 1, -1, -1):
        _expect(table, hashes[max(row - _AHEAD, 0)])
        is_last[row] = set_default(table, hashes[row], row) == row


@kernel
def _look_up(table: np.ndarray, hashes: np.ndarray, rows: np.ndarray) -> None:
    for at in range(len(hashes)):
        _expect(table, hashes[min(at + _AHEAD, len(hashes) - 1)])
        rows[at] = get(table, hashes[at])
