"""The choices in each slot: a word that some row has there, or no word."""

from typing import NamedTuple

import numpy as np

from rescorer.combination.units import Units
from rescorer.features.keys import combine
from rescorer.kernels.compiled import inner, kernel
from rescorer.kernels.hashing import find_slot, new_table, set_default
from rescorer.text.alignment import GAP

ABSTAINS = -1

_SKIP = 8  # so many words missing or added in a row are a failure, and no opinion
_LOOP_WORDS = 4  # at the least; a phrase that long loops if it is said twice, a shorter one thrice
_STRANGER = 0.3  # of its words are backed, and as few beside the best-backed row
_FEWEST_BACKED = 4


class Choices(NamedTuple):
    """Slot i has choices `bounds[i]:bounds[i + 1]`."""

    chosen_by: np.ndarray  # [slots, rows]: each row's choice, or ABSTAINS
    bounds: np.ndarray
    unit: np.ndarray  # of each choice's first voter, or GAP
    slot: np.ndarray  # of each choice


def choices_of(units: Units, slots: np.ndarray, shares: np.ndarray, source: np.ndarray) -> Choices:
    """`shares` is each row's part of the whole vote.

    A row abstains from a loop or a passage that is its alone, from speech that it skipped, and
    throughout if it has little in common with sources that agree.
    """
    abstentions = _abstentions(units.table, slots, _looping(*units), shares, source)
    return Choices(*_choices(units.table, slots, abstentions))


@kernel
def _looping(units: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """For each unit in a phrase that its row says over and over, the phrase's length; else 0."""
    looping = np.zeros(len(units), np.int64)
    last_seen = new_table(len(units))
    for row in range(len(bounds) - 1):
        period = run = 0
        for at in range(bounds[row] + 1, bounds[row + 1]):
            pair = combine(combine(units[at - 1].key, units[at].key), row)
            before = set_default(last_seen, pair, at)
            last_seen[find_slot(last_seen, pair), 1] = at
            if period and units[at].key == units[at - period].key:
                run += 1
            else:
                period, run = at - before, 2
            if period and run + period >= max(_LOOP_WORDS, period * (3 if period < 4 else 2)):
                for back in range(1 if looping[at - 1] else run + period):
                    looping[at - back] = period
    return looping


@kernel
def _abstentions(
    units: np.ndarray,
    slots: np.ndarray,
    looping: np.ndarray,
    shares: np.ndarray,
    source: np.ndarray,
) -> np.ndarray:
    """[slots, rows]: ABSTAINS where a row has failed, else 0."""
    count, rows = slots.shape
    abstentions, backed = np.zeros((count, rows), np.int32), np.zeros((count, rows), np.bool_)
    words, backed_words, is_backed = np.zeros(rows), np.zeros(rows), np.zeros(len(units), np.bool_)
    for slot in range(count):
        for row in range(rows):
            unit = slots[slot, row]
            if unit == GAP:
                continue
            for other in range(rows):
                if source[other] != source[row] and slots[slot, other] != GAP:
                    backed[slot, row] |= units[slots[slot, other]].key == units[unit].key
            is_backed[unit] = backed[slot, row]
    _keep_one_copy(looping, is_backed)
    for slot in range(count):
        for row in range(rows):
            unit = slots[slot, row]
            if unit == GAP:
                continue
            if looping[unit] and not backed[slot, row]:
                abstentions[slot, row] = ABSTAINS
            else:
                words[row] += 1
                backed_words[row] += backed[slot, row]

    most = 0.0  # backed words, in a row that is mostly backed
    voting = silent = 0.0  # the shares that count, and of those, the ones that heard nothing
    for row in range(rows):
        if backed_words[row] >= max(_FEWEST_BACKED, words[row] / 2):
            most = max(most, backed_words[row])
    for row in range(rows):
        is_stranger = backed_words[row] < _STRANGER * min(most, words[row])
        voting += shares[row] * (not is_stranger and (words[row] > 0 or count < _SKIP))
        silent += shares[row] * (words[row] == 0 and count < _SKIP)
        for slot in range(count if is_stranger else 0):
            abstentions[slot, row] = ABSTAINS

    spoken = np.zeros(count, np.bool_)  # whether half of the vote has a word there
    for slot in range(count):
        filled = 0.0
        for row in range(rows):
            filled += shares[row] * (slots[slot, row] != GAP and abstentions[slot, row] == 0)
        spoken[slot] = filled >= 0.499 * voting
    for row in range(rows):
        begin = missed = own = added = 0
        for slot in range(count + 1):
            if slot < count and not backed[slot, row]:
                missed += spoken[slot] and slots[slot, row] == GAP
                own += slots[slot, row] != GAP
                added += slots[slot, row] != GAP and not spoken[slot]
                continue
            has_skipped = missed >= _SKIP + own or (missed > 0 and words[row] == 0)
            if has_skipped or added >= _SKIP or (added > 0 and silent > 0.501):
                for skipped in range(begin, slot):
                    abstentions[skipped, row] = ABSTAINS
            begin, missed, own, added = slot + 1, 0, 0, 0
    return abstentions


@inner
def _keep_one_copy(looping: np.ndarray, is_backed: np.ndarray) -> None:
    """Where others back little of a loop, its phrase may still have been said once."""
    begin = backed = 0
    for at in range(len(looping) + 1):
        if at < len(looping) and looping[at]:
            backed += is_backed[at]
            continue
        if begin < at and 2 * backed < looping[begin]:
            for first in range(begin, min(begin + looping[begin], at)):
                looping[first] = 0
        begin, backed = at + 1, 0


@kernel
def _choices(
    units: np.ndarray, slots: np.ndarray, abstentions: np.ndarray
) -> tuple[np.ndarray, ...]:
    (count, rows), chosen_by = slots.shape, abstentions.copy()
    bounds, units_chosen = np.zeros(count + 1, np.int64), np.empty(count * rows, np.int64)
    slot_of = np.empty_like(units_chosen)
    for slot in range(count):
        end = bounds[slot]
        for row in range(rows):
            if chosen_by[slot, row] == ABSTAINS:
                continue
            unit, choice = slots[slot, row], bounds[slot]
            while choice < end:
                other = units_chosen[choice]
                if unit == other or (
                    min(unit, other) != GAP and units[unit].key == units[other].key
                ):
                    break
                choice += 1
            if choice == end:
                units_chosen[end], slot_of[end] = unit, slot
                end += 1
            chosen_by[slot, row] = choice
        if end == bounds[slot]:  # every row abstains
            units_chosen[end], slot_of[end] = GAP, slot
            end += 1
        bounds[slot + 1] = end
    return chosen_by, bounds, units_chosen[: bounds[count]], slot_of[: bounds[count]]
