"""Rows of units lined up in slots, so that rivals for the same speech share a slot.

The aligner matches each row with the most typical one, and a run of matches fixes the row's slots.
It can tell only equal words from unequal ones, of two rows. So between those runs, a word is placed
here, by how like all the words in each slot it sounds.
"""

from typing import Any

import numpy as np

from rescorer.combination.units import FILLER, NOTHING, Units
from rescorer.kernels.compiled import ONE, inner
from rescorer.text.alignment import DELETION, GAP, INSERTION, MATCH, SUBSTITUTION
from rescorer.text.long_alignment import steps_between
from rescorer.tokens import Sentences

_LONGEST_STRETCH = 200  # a longer one with no fixed slot is placed in parts
_GAP_COST, _LIKE_COST, _UNLIKE_COST, _FILLER_FOR_WORD_COST = 1.0, 0.6, 1.6, 2.5
# The cost of a slot lies between its likest word's and the mean of its words'.
_OF_BEST_MATCH, _OF_BEST_FOR_REFERENCE = 0.5, 0.9


def slots_of(units: Units, order: list[int], last_is_reference: bool = False) -> np.ndarray:
    """[slots, rows]: the index of each row's unit in each slot, or GAP. Rows are placed in `order`,
    and each leaves those before it as they lie."""
    table, bounds, size = units.table, units.bounds.tolist(), len(units.table)
    first, last = bounds[order[0]], bounds[order[0] + 1]
    guides = np.concatenate([units.keys[first:last]] * len(order))
    copies = Sentences(guides, np.array([at * (last - first) for at in range(len(bounds))]))
    steps, edges = steps_between(copies, units.sentences)
    ends = edges.tolist()
    # Little of this room is ever touched.
    slots, count = np.empty((size, len(order)), np.int32), last - first
    moves, costs = np.empty(size, np.uint8), np.empty(size)
    best = np.empty(size * min(size, _LONGEST_STRETCH), np.uint8)
    slots[:count, 0] = np.arange(first, last)
    for done, row in enumerate(order[1:], 1):
        is_reference = last_is_reference and row == order[-1]
        of_best = _OF_BEST_FOR_REFERENCE if is_reference else _OF_BEST_MATCH
        own, begin, end = steps[ends[row] : ends[row + 1]], bounds[row], bounds[row + 1]
        made = _find_moves(table, slots, count, done, own, begin, end, of_best, moves, best, costs)
        _add_row(slots, count, done, moves, made, end)
        count = made
    return slots[:count].take(sorted(range(len(order)), key=order.__getitem__), axis=1)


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


@inner
def _add_row(
    slots: np.ndarray, count: int, done: int, moves: np.ndarray, made: int, end: int
) -> None:
    """In place, from the last of the `count` slots and the row's last unit, `end - 1`."""
    while made:
        made -= 1
        is_old, has_unit = moves[made] != INSERTION, moves[made] != DELETION
        count, end = count - is_old, end - has_unit
        for row in range(done):
            slots[made, row] = slots[count, row] if is_old else GAP
        slots[made, done] = end if has_unit else GAP


@inner
def _find_moves(
    units: np.ndarray,
    slots: np.ndarray,
    count: int,
    done: int,
    steps: np.ndarray,
    begin: int,
    end: int,
    of_best: float,
    moves: np.ndarray,
    best: np.ndarray,
    costs: np.ndarray,
) -> int:
    """Write the moves that put units `begin:end` among the `count` slots of the first `done` rows,
    and return their number. `steps` align those units with row 0."""
    made = slot = top = 0  # `top` and `begin` follow the last match that was fixed
    unit, last = begin, len(steps) - 1
    for at in range(last + 2):
        step, is_fixed = MATCH, True
        if at > last:
            slot, unit = count, end
        else:
            step = steps[at]
            while step != INSERTION and slots[slot, 0] == GAP:
                slot += 1
            is_fixed = steps[at - (at > 0)] | step | steps[at + (at < last)] == MATCH
        if is_fixed:
            parts = 1 + min(slot - top, unit - begin) // _LONGEST_STRETCH
            while parts:
                bottom, stop = top + (slot - top) // parts, begin + (unit - begin) // parts
                _fill(units, slots, done, top, bottom, begin, stop, of_best, best, costs)
                width, cell = stop - begin, 0
                while top < bottom or begin < stop:
                    move = INSERTION if top == bottom else DELETION if begin == stop else best[cell]
                    down, right = move != INSERTION, move != DELETION
                    top, begin, cell = top + down, begin + right, cell + down * width + right
                    moves[made], made = move, made + 1
                parts -= 1
            moves[made] = MATCH
            made, top, begin = made + 1, top + 1, begin + 1
        slot, unit = slot + (step != INSERTION), unit + (step != DELETION)
    return made - 1


@inner
def _fill(
    units: np.ndarray,
    slots: np.ndarray,
    done: int,
    top: int,
    bottom: int,
    begin: int,
    end: int,
    of_best: float,
    best: np.ndarray,
    costs: np.ndarray,
) -> None:
    """`best` gets the cheapest next move from each of slots `top:bottom` and units `begin:end`."""
    for at in range(begin, end + 1):
        costs[at] = (end - at) * _GAP_COST
    cell = (bottom - top) * (end - begin)
    for slot in range(bottom - 1, top - 1, -1):
        filled = 0.0
        for row in range(done):
            filled += (slots[slot, row] != GAP) / done
        skip = _GAP_COST * (of_best * (filled > 0.999) + (1 - of_best) * filled)
        diagonal = costs[end]
        costs[end] = cost = diagonal + skip
        for at in range(end - 1, begin - 1, -1):
            unit, least, total = units[at], np.inf, 0.0
            for row in range(done):
                other, own = units[slots[slot, row]], _GAP_COST
                if other.kind != NOTHING:
                    own = _UNLIKE_COST - (_UNLIKE_COST - _LIKE_COST) * likeness(
                        other.sound, unit.sound
                    )
                    if (other.kind == FILLER) != (unit.kind == FILLER):
                        own = _FILLER_FOR_WORD_COST
                    own *= other.key != unit.key
                    least = min(least, own)
                total += own
            below, inserting = costs[at], cost + _GAP_COST
            move, cost = SUBSTITUTION, diagonal + (of_best * least + (1 - of_best) * total / done)
            if below + skip < cost:
                move, cost = DELETION, below + skip
            if inserting < cost:
                move, cost = INSERTION, inserting
            cell -= 1
            diagonal, costs[at], best[cell] = below, cost, move
