"""The choices in each slot: a word that some row has there, or no word."""

from typing import NamedTuple

import numpy as np

from rescorer.combination.failures import ABSTAINS
from rescorer.combination.units import Units
from rescorer.kernels.compiled import kernel
from rescorer.text.alignment import GAP


class Choices(NamedTuple):
    """Slot i has choices `bounds[i]:bounds[i + 1]`."""

    chosen_by: np.ndarray  # [slots, rows]: each row's choice, or ABSTAINS
    bounds: np.ndarray
    unit: np.ndarray  # of each choice's first voter, or GAP
    slot: np.ndarray  # of each choice


def choices_of(units: Units, slots: np.ndarray, abstentions: np.ndarray) -> Choices:
    return Choices(*_choices(units.table, slots, abstentions))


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
