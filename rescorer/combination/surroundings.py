"""What each row is like around a slot that is in dispute."""

import numpy as np

from rescorer.combination.facts import CONFIDENCE, END, LOGPROB, START, UNIGRAM
from rescorer.combination.network import likeness
from rescorer.combination.reliability import NEARBY, RELIABLE
from rescorer.combination.units import FILLER
from rescorer.kernels.compiled import inner, kernel
from rescorer.text.alignment import GAP

# NEXT is the slot and the two after it. A stretch is the run of disputed slots that holds it.
(
    BACKING_BEFORE,
    BACKING_AFTER,
    NEXT_LM,
    NEXT_UNIGRAM,
    NEXT_WORDS,
    STRETCH_LM,
    STRETCH_UNIGRAM,
    STRETCH_WORDS,
    STRETCH_SOUND,  # how like the other rows' it is
    STRETCH_LETTERS,  # how near their number is to the other rows'
    GAP_LENGTH,
    WORDS_NEARBY,
    FLUENCY_NEARBY,
    TRUST,
    REPEATS,  # whether the same word stands close by
) = range(15)
MEASURES = 15
# These follow the measures, and are NaN in a row that has no confidences or no times.
DOUBT, PACE, SILENCE = range(MEASURES, MEASURES + 3)
OPTIONAL = 3

_STRETCH = 4  # the most slots of a stretch that count, on each side
_NATS = 5.0  # the unit of log probabilities
_LM, _UNIGRAM, _WORDS, _LETTERS = range(4)


@kernel
def measures_of(
    units: np.ndarray,
    slots: np.ndarray,
    bounds: np.ndarray,
    facts: np.ndarray,
    backing: np.ndarray,
    weights: np.ndarray,
    doubt: np.ndarray,
) -> np.ndarray:
    """[slots, rows, MEASURES + OPTIONAL]. `bounds` are those of the slots' choices."""
    count, rows = slots.shape
    sums, sounds = np.zeros((count + 1, rows, 4)), np.zeros(rows, np.uint64)
    measures = np.zeros((count, rows, MEASURES + OPTIONAL), np.float32)
    for row in range(rows):
        _sum_up(units, slots, row, facts, sums)
        _add_optional(units, slots, row, facts, measures)
    for slot in range(count):
        if bounds[slot + 1] - bounds[slot] == 1:
            continue
        begin, end = slot, slot + 1
        while begin > max(slot - _STRETCH, 0) and bounds[begin] - bounds[begin - 1] > 1:
            begin -= 1
        while end < min(slot + _STRETCH + 1, count) and bounds[end + 1] - bounds[end] > 1:
            end += 1
        first, last = max(slot - NEARBY, 0), min(slot + NEARBY + 1, count)
        letters = 0.0
        for row in range(rows):
            sounds[row] = 0
            for at in range(begin, end):
                if slots[at, row] != GAP and units[slots[at, row]].kind != FILLER:
                    sounds[row] |= units[slots[at, row]].sound
            letters += weights[slot, row, RELIABLE] * _sum(sums, row, _LETTERS, begin, end)
        for row in range(rows):
            own, unit = measures[slot, row], slots[slot, row]
            own[BACKING_BEFORE] = backing[slot - 1, row] if slot else 1.0
            own[BACKING_AFTER] = backing[slot + 1, row] if slot + 1 < count else 1.0
            for column in range(_LETTERS):
                own[NEXT_LM + column] = _sum(sums, row, column, slot, min(slot + 3, count))
                own[STRETCH_LM + column] = _sum(sums, row, column, begin, min(end + 2, count))
            for other in range(rows):
                alike = likeness(sounds[row], sounds[other])
                own[STRETCH_SOUND] += weights[slot, other, RELIABLE] * alike
            own[STRETCH_LETTERS] = -np.log1p(abs(_sum(sums, row, _LETTERS, begin, end) - letters))
            words = _sum(sums, row, _WORDS, first, last)
            lift = _sum(sums, row, _LM, first, last) - _sum(sums, row, _UNIGRAM, first, last)
            own[WORDS_NEARBY], own[FLUENCY_NEARBY] = np.log1p(words), _NATS * lift / (words + 3)
            own[TRUST] = -np.log(doubt[row])
            if unit == GAP:
                left = right = slot
                while left > first and slots[left - 1, row] == GAP:
                    left -= 1
                while right + 1 < last and slots[right + 1, row] == GAP:
                    right += 1
                own[GAP_LENGTH] = np.log(2 + right - left)
                continue
            for near in range(max(unit - 3, 0), min(unit + 4, len(units))):
                if near != unit and units[near].key == units[unit].key:
                    own[REPEATS] = max(own[REPEATS], 1 / abs(near - unit))
    return measures


@inner
def _sum(sums: np.ndarray, row: int, column: int, begin: int, end: int) -> float:
    return sums[end, row, column] - sums[begin, row, column]


@inner
def _sum_up(
    units: np.ndarray, slots: np.ndarray, row: int, facts: np.ndarray, sums: np.ndarray
) -> None:
    for slot in range(len(slots)):
        unit = slots[slot, row]
        if unit != GAP and units[unit].kind != FILLER:
            sums[slot + 1, row, _LM] = facts[unit, LOGPROB] / _NATS
            sums[slot + 1, row, _UNIGRAM] = facts[unit, UNIGRAM] / _NATS
            sums[slot + 1, row, _WORDS] = 1
            sums[slot + 1, row, _LETTERS] = units[unit].letters
        for column in range(4):
            sums[slot + 1, row, column] += sums[slot, row, column]


@inner
def _add_optional(
    units: np.ndarray, slots: np.ndarray, row: int, facts: np.ndarray, measures: np.ndarray
) -> None:
    """SILENCE is that before a word, or that which a row has in place of a word."""
    ended, done = np.nan, 0
    for slot in range(len(slots)):
        unit = slots[slot, row]
        measures[slot, row, DOUBT] = measures[slot, row, PACE] = np.nan
        measures[slot, row, SILENCE] = np.nan
        if unit == GAP:
            continue
        start, end = facts[unit, START], facts[unit, END]
        measures[slot, row, DOUBT] = 1 - facts[unit, CONFIDENCE]
        usual = 0.08 + 0.06 * units[unit].letters  # seconds
        measures[slot, row, PACE] = np.log((min(end - start, 3.0) + 0.02) / usual)
        if not np.isnan(start - ended):
            for at in range(done, slot + 1):
                measures[at, row, SILENCE] = np.log1p(5 * min(max(start - ended, 0.0), 2.0))
        ended, done = end, slot + 1
