"""How often each word followed each history in a profile's feedback, by room and by hour too.

The counts are keyed by spelling, so they hold under any model, and they add up, so one more record
costs only its own words.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rescorer.features.keys import END_KEY, Sentences, combine
from rescorer.features.place import room_weights
from rescorer.kernels.compiled import inner, kernel
from rescorer.kernels.hashing import ABSENT, find_slot, get
from rescorer.records import Record
from rescorer.timestamps import parse_with_hour
from rescorer.tokens import NO_PARENT, Tokens

NOT_KNOWN = -1
_PERIODS = 16  # in a day. An utterance draws on its own period and on the one either side.
_KINDS = 1 << 32  # a history's entry is its count, plus this for each distinct word after it

# Each level is smoothed toward those before it. Its columns: words of history, whether it goes by
# room, whether by period, the discount on each count, the count that is left to the rest, and its
# largest share. That is small with no history, or it would drown what the n-gram knows of order.
_LEVELS = np.array(
    [
        [0, 0, 0, 0.5, 200, 0.25],
        [0, 1, 0, 0.9, 200, 0.1],
        [0, 0, 1, 0.9, 200, 0.1],
        [1, 0, 0, 0.9, 4, 1],
        [2, 0, 0, 0.9, 3, 1],
        [1, 1, 0, 0.8, 6, 1],
        [1, 0, 1, 0.9, 60, 0.5],
        [1, 1, 1, 0.7, 2, 1],
    ]
)
_WORD, _PAIR, _TRIPLE = 0, 3, 4  # the levels that hold everywhere
_REPEATING = 0.4  # the share of triples said before, at which the counts are trusted fully
_FEW_TOKENS = 100


class Setting(NamedTuple):
    """Where and when, as the counts tell them apart."""

    room: int
    period: int

    @classmethod
    def of(cls, room: str | None, hour: float | None) -> "Setting":
        return cls(
            NOT_KNOWN if room is None else zlib.crc32(room.encode(errors="replace")),
            NOT_KNOWN if hour is None else int(hour * _PERIODS / 24),
        )


def room_and_hour(record: Record) -> tuple[str | None, float | None]:
    """The likeliest room, and the hour on the speaker's clock."""
    room = None
    if record.room and (shares := room_weights(record, None, {})):
        room = max(shares, key=shares.__getitem__)
    return room, parse_with_hour(record.timestamp)[1] if record.timestamp else None


@dataclass(frozen=True)
class Counts:
    table: np.ndarray = field(default_factory=lambda: np.full((1, 2), ABSENT, np.int64))
    entries: int = 0
    tokens: int = 0  # words and sentence ends
    triples: int = 0  # distinct ones

    def plus(self, said: Sentences, settings: Sequence[Setting], signs: Sequence[int]) -> "Counts":
        """A sign of -1 takes out a sentence that was counted before."""
        where = np.array(settings, np.int64).reshape(-1, 2)
        pairs = _pairs(*said, where, np.array(signs, np.int64), _LEVELS)
        most = self.entries + 2 * len(pairs)
        if 4 * most < 3 * len(self.table):
            table = self.table.copy()
        else:
            table = _resized(self.table, 3 * most // 2 + 1)
        entries, triples = np.add((self.entries, self.triples), _add(table, pairs)).tolist()
        table = _resized(table, 2 * entries) if len(table) > 4 * entries else table
        tokens = self.tokens + int((np.diff(said.bounds) + 1) @ signs)
        return Counts(table, entries, tokens, triples)

    @property
    def trust(self) -> float:
        """From 0 to 1. Speech that seldom repeats itself is better left to the general model."""
        repeats = (self.tokens - self.triples + _REPEATING * _FEW_TOKENS) / (
            self.tokens + _FEW_TOKENS
        )
        return min(repeats / _REPEATING, 1.0) ** 2

    def predict(self, tokens: Tokens, setting: Setting) -> tuple[np.ndarray, np.ndarray]:
        """Each token's probability, and the log odds that it is drawn from here, not elsewhere."""
        probability, odds = np.empty(len(tokens.key)), np.empty((len(tokens.key), 1))
        _predict(self.table, tokens.key, tokens.parent, *setting, _LEVELS, probability, odds)
        return probability, odds

    def times_said(self, keys: Sequence[int]) -> int:
        """END_KEY stands for either end of the sentence. Past three words, it is an upper bound."""
        return _times_said(self.table, np.array(keys, np.int64)) if keys else 0


def _resized(table: np.ndarray, rows: int) -> np.ndarray:
    resized = np.full((rows + 1, 2), ABSENT, np.int64)
    _fill(resized, table[table[:, 1] != ABSENT])
    return resized


@inner
def _fill(table: np.ndarray, held: np.ndarray) -> None:
    for row in range(len(held)):
        slot = find_slot(table, held[row, 0])
        table[slot, 0], table[slot, 1] = held[row, 0], held[row, 1]


@inner
def _history(level: int, words: float, last: int, before: int, room: int, period: int) -> int:
    """`before` is the word before the `last`, and is ignored at the start of a sentence."""
    key = combine(combine(level + 1, room), period)
    key = combine(key, last) if words > 0 else key
    return combine(key, before) if words > 1 and last != END_KEY else key


@kernel
def _pairs(
    keys: np.ndarray,
    bounds: np.ndarray,
    settings: np.ndarray,
    signs: np.ndarray,
    levels: np.ndarray,
) -> np.ndarray:
    """Rows of a history, the word after it, the sign and the level."""
    pairs, count = np.empty(((len(keys) + len(signs)) * len(levels), 4), np.int64), 0
    for sentence in range(len(signs)):
        for level in range(len(levels)):
            room = settings[sentence, 0] if levels[level, 1] else 0
            period = settings[sentence, 1] if levels[level, 2] else 0
            if room == NOT_KNOWN or period == NOT_KNOWN:
                continue
            last = before = END_KEY
            for at in range(bounds[sentence], bounds[sentence + 1] + 1):
                word = keys[at] if at < bounds[sentence + 1] else END_KEY
                pairs[count, 0] = _history(level, levels[level, 0], last, before, room, period)
                pairs[count, 1], pairs[count, 2], pairs[count, 3] = word, signs[sentence], level
                last, before, count = word, last, count + 1
    return pairs[:count]


@inner
def _add(table: np.ndarray, pairs: np.ndarray) -> tuple[int, int]:
    """Returns the number of new entries, and the change in that of distinct triples."""
    new = triples = 0
    for row in range(len(pairs)):
        key, amount = combine(pairs[row, 0], pairs[row, 1]), pairs[row, 2]
        for step in range(2):  # the word after the history, then the history
            slot = find_slot(table, key)
            new += table[slot, 1] == ABSENT
            old = max(table[slot, 1], 0)
            table[slot, 0], table[slot, 1] = key, old + amount
            if step == 0:
                kinds = amount * (min(old, old + amount) == 0)
                triples += kinds * (pairs[row, 3] == _TRIPLE)
                key, amount = pairs[row, 0], amount + _KINDS * kinds
    return new, triples


@inner
def _predict(
    table: np.ndarray,
    key: np.ndarray,
    parent: np.ndarray,
    own_room: int,
    own_period: int,
    levels: np.ndarray,
    probability: np.ndarray,
    odds: np.ndarray,
) -> None:
    for token in range(len(key)):
        previous, last, before = parent[token], END_KEY, END_KEY
        if previous != NO_PARENT:
            last = key[previous]
            if parent[previous] != NO_PARENT:
                before = key[parent[previous]]
        own, rest = 0.0, 1.0
        for level in range(len(levels)):
            words, timed, discount = levels[level, 0], int(levels[level, 2]), levels[level, 3]
            room = own_room if levels[level, 1] else 0
            if room == NOT_KNOWN or (timed and own_period == NOT_KNOWN):
                continue
            mass = total = 0.0
            every = levels[level, 4]
            for step in range(-timed, timed + 1):
                period = timed * ((own_period + step) % _PERIODS)
                history = _history(level, words, last, before, room, period)
                entry = get(table, history)
                if entry > 0:
                    every += entry % _KINDS
                    total += entry % _KINDS - discount * (entry // _KINDS)
                    mass += max(get(table, combine(history, key[token])) - discount, 0.0)
            scale = levels[level, 5] / every
            own, rest = scale * mass + (1 - scale * total) * own, (1 - scale * total) * rest
        probability[token] = own / (1 - rest) if rest < 1 else np.nan
        odds[token, 0] = np.log((1 - rest) / rest)


@inner
def _times_said(table: np.ndarray, keys: np.ndarray) -> int:
    words = min(len(keys) - 1, 2)
    level, fewest = (_WORD, _PAIR, _TRIPLE)[words], _KINDS
    for at in range(words, len(keys)):
        history = _history(level, words, keys[at - 1], keys[max(at - 2, 0)], 0, 0)
        fewest = min(fewest, max(get(table, combine(history, keys[at])), 0))
    return fewest
