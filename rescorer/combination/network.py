"""Rows of units lined up in slots, so that rivals for the same speech share a slot.

Each row is aligned with the most typical one. Where they match for several words running, that
fixes the row's slots. In between, its words are placed by how like each slot's words they sound.
"""

from typing import Any

import numpy as np

from rescorer.combination.units import FILLER, Units
from rescorer.features.keys import combine
from rescorer.kernels.compiled import ONE, inner, kernel
from rescorer.kernels.hashing import new_table, set_default
from rescorer.text.alignment import DELETION, GAP, INSERTION, MATCH, SUBSTITUTION
from rescorer.text.long_alignment import steps_between
from rescorer.tokens import Sentences

_LONGEST_STRETCH = 200  # a longer one with no fixed slot is placed in parts
_GAP_COST, _LIKE_COST, _UNLIKE_COST = 1.0, 0.6, 1.6
# The cost of a slot lies between its likest word's and the mean of its words'.
_OF_BEST_MATCH, _OF_BEST_FOR_REFERENCE = 0.5, 0.9


def slots_of(units: Units, last_is_reference: bool = False) -> np.ndarray:
    """[slots, rows]: the index of each row's unit in each slot, or GAP.

    A reference is placed last, so the other rows lie as they would without it.
    """
    keys, bounds = sentences = units.sentences
    order = _oddness(keys, bounds[: len(bounds) - last_is_reference]).argsort(kind="stable")
    if last_is_reference:
        order = np.append(order, len(order))
    guide = keys[bounds[order[0]] : bounds[order[0] + 1]]
    copies = Sentences(np.concatenate([guide] * len(order)), len(guide) * np.arange(len(bounds)))
    steps, ends = steps_between(copies, sentences)
    return _slots(units.table, bounds, order, steps, ends, len(order) - last_is_reference)


@inner
def likeness(first: int, second: int) -> float:
    """Of two sounds, from 0 to 1."""
    return _bit_count(first & second) / _bit_count(first | second) if first != second else 1.0


@inner
def _bit_count(bits: Any) -> int:
    count = 0
    while bits:  # the compiler makes this one instruction
        bits &= bits - ONE
        count += 1
    return count


@kernel
def _oddness(keys: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """For each row: its pairs of words that few rows have, less those that most have."""
    rows = len(bounds) - 1
    table, pair = new_table(len(keys)), np.full(len(keys), -1)
    holders, last_holder = np.zeros(len(keys)), np.full(len(keys), -1)
    for row in range(rows):
        for at in range(bounds[row], bounds[row + 1]):
            first = set_default(table, combine(keys[at - 1] * (at > bounds[row]), keys[at]), at)
            if last_holder[first] != row:
                pair[at], last_holder[first] = first, row
                holders[first] += 1
    oddness = np.zeros(rows)
    for row in range(rows):
        for at in range(bounds[row], bounds[row + 1]):
            oddness[row] -= holders[pair[at]] - rows / 2 if pair[at] >= 0 else 0
    return oddness


@kernel
def _slots(
    units: np.ndarray,
    bounds: np.ndarray,
    order: np.ndarray,
    steps: np.ndarray,
    ends: np.ndarray,
    voters: int,
) -> np.ndarray:
    slots = np.full((0, len(order)), GAP, np.int32)
    for done, row in enumerate(order):
        moves = np.empty(len(slots) + bounds[row + 1] - bounds[row], np.uint8)
        count = slot = fixed = np.int64(0)  # `slot` runs ahead of the last slot that was `fixed`
        unit = placed = bounds[row]
        of_best = _OF_BEST_MATCH if done < voters else _OF_BEST_FOR_REFERENCE
        for at in range(ends[row], ends[row + 1] if done else 0):
            if steps[at] != INSERTION:
                while slots[slot, order[0]] == GAP:
                    slot += 1
                before, after = max(at - 1, ends[row]), min(at + 1, ends[row + 1] - 1)
                if steps[before] == steps[at] == steps[after] == MATCH:
                    if slot > fixed or unit > placed:
                        count += _place(
                            units,
                            slots[fixed:slot],
                            order[:done],
                            placed,
                            unit,
                            of_best,
                            moves[count:],
                        )
                    moves[count] = MATCH
                    count, fixed, placed = count + 1, slot + 1, unit + 1
                slot += 1
            unit += steps[at] != DELETION
        count += _place(
            units, slots[fixed:], order[:done], placed, bounds[row + 1], of_best, moves[count:]
        )
        slots = _with_row(slots, moves[:count], row, bounds[row])
    return slots


@kernel
def _with_row(slots: np.ndarray, moves: np.ndarray, row: int, unit: int) -> np.ndarray:
    grown, slot = np.full((len(moves), slots.shape[1]), GAP, np.int32), 0
    for at, move in enumerate(moves):
        if move != INSERTION:
            for other in range(slots.shape[1]):
                grown[at, other] = slots[slot, other]
            slot += 1
        if move != DELETION:
            grown[at, row] = unit
            unit += 1
    return grown


@kernel
def _place(
    units: np.ndarray,
    slots: np.ndarray,
    rows: np.ndarray,
    begin: int,
    end: int,
    of_best: float,
    moves: np.ndarray,
) -> int:
    """Write the cheapest moves that put units `begin:end` among `slots`; return their number."""
    parts, count = 1 + min(len(slots), end - begin) // _LONGEST_STRETCH, 0
    for part in range(parts):
        some = slots[len(slots) * part // parts : len(slots) * (part + 1) // parts]
        own = units[
            begin + (end - begin) * part // parts : begin + (end - begin) * (part + 1) // parts
        ]
        # Filled from the end, so that the moves can be read off from the start.
        best, costs = np.empty((len(some) + 1, len(own) + 1), np.uint8), np.zeros(len(own) + 1)
        for j in range(len(own) - 1, -1, -1):
            best[len(some), j], costs[j] = INSERTION, costs[j + 1] + _GAP_COST
        for i in range(len(some) - 1, -1, -1):
            filled = 0.0
            for row in rows:
                filled += (some[i, row] != GAP) / len(rows)
            skip = _GAP_COST * (of_best * (filled > 0.999) + (1 - of_best) * filled)
            diagonal = costs[len(own)]
            best[i, len(own)], costs[len(own)] = DELETION, diagonal + skip
            for j in range(len(own) - 1, -1, -1):
                move, cost = SUBSTITUTION, diagonal + _cost(units, some[i], rows, own[j], of_best)
                if costs[j] + skip < cost:
                    move, cost = DELETION, costs[j] + skip
                if costs[j + 1] + _GAP_COST < cost:
                    move, cost = INSERTION, costs[j + 1] + _GAP_COST
                diagonal, costs[j], best[i, j] = costs[j], cost, move
        i = j = 0
        while i < len(some) or j < len(own):
            moves[count] = best[i, j]
            i += moves[count] != INSERTION
            j += moves[count] != DELETION
            count += 1
    return count


@inner
def _cost(
    units: np.ndarray, slot: np.ndarray, rows: np.ndarray, unit: Any, of_best: float
) -> float:
    least, total = np.inf, 0.0
    for row in rows:
        cost = _GAP_COST
        if slot[row] != GAP:
            other = units[slot[row]]
            cost = _UNLIKE_COST - (_UNLIKE_COST - _LIKE_COST) * likeness(other.sound, unit.sound)
            if (other.kind == FILLER) != (unit.kind == FILLER):
                cost = 2.5 * _GAP_COST
            cost *= other.key != unit.key
            least = min(least, cost)
        total += cost
    return of_best * least + (1 - of_best) * total / len(rows)
