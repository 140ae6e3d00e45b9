"""The choices in each slot: a word that some row has there, or no word."""

from typing import NamedTuple

import numpy as np

from rescorer.combination.units import Units
from rescorer.features.keys import combine
from rescorer.kernels.compiled import kernel
from rescorer.kernels.hashing import find_slot, new_table, set_default
from rescorer.text.alignment import GAP

ABSTAINS = -1

_SKIP = 8  # so many words missing in a row are a failure, and no opinion
_LOOP_WORDS, _LOOP_COPIES = 10, 3


class Choices(NamedTuple):
    """Slot i has choices `bounds[i]:bounds[i + 1]`."""

    chosen_by: np.ndarray  # [slots, rows]: each row's choice, or ABSTAINS
    bounds: np.ndarray
    unit: np.ndarray  # of each choice's first voter, or GAP
    slot: np.ndarray  # of each choice


def choices_of(units: Units, slots: np.ndarray, shares: np.ndarray) -> Choices:
    """`shares` is each row's part of the whole vote."""
    return Choices(*_choices(units.table, slots, _looping(*units), shares))


@kernel
def _looping(units: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Which units lie in a phrase that their row says over and over."""
    looping = np.zeros(len(units), np.bool_)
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
            if period and run + period >= max(_LOOP_WORDS, _LOOP_COPIES * period):
                for back in range(1 if looping[at - 1] else run + period):
                    looping[at - back] = True
    return looping


@kernel
def _choices(
    units: np.ndarray, slots: np.ndarray, looping: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, ...]:
    """A row abstains from a looping word that is its alone, and from speech that it skipped."""
    count, rows = slots.shape
    chosen_by, spoken = np.zeros((count, rows), np.int32), np.zeros(count, np.bool_)
    for slot in range(count):
        filled = 0.0
        for row in range(rows):
            unit = slots[slot, row]
            if unit == GAP:
                continue
            alone = looping[unit]
            for other in slots[slot]:
                if alone and (other != GAP) & (other != unit):
                    alone = units[other].key != units[unit].key
            chosen_by[slot, row] = ABSTAINS * alone
            filled += shares[row] * (not alone)
        spoken[slot] = filled >= 0.499
    for row in range(rows):
        begin = missed = 0
        for slot in range(count + 1):
            if slot < count and slots[slot, row] == GAP:
                missed += spoken[slot]
                continue
            if missed >= _SKIP or (missed and slot - begin == count):
                for skipped in range(begin, slot):
                    chosen_by[skipped, row] = ABSTAINS
            begin, missed = slot + 1, 0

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
