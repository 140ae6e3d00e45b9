"""Where a row has failed, and so abstains.

That is in a loop or a passage that is its alone, in speech that it skipped, and throughout if it
has little in common with sources that agree. A word is backed if another source has it in its slot.
"""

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


def abstentions_of(
    units: Units, slots: np.ndarray, shares: np.ndarray, source: np.ndarray
) -> np.ndarray:
    """[slots, rows]: ABSTAINS or 0. `shares` is each row's part of the whole vote."""
    return _abstentions(units.table, slots, _looping(*units), shares, source)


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
    count, rows = slots.shape
    backed = np.zeros(len(units) + 1, np.bool_)  # the last is for GAP
    for slot in slots:
        for row in range(rows):
            for other in range(rows if slot[row] != GAP else 0):
                if source[other] != source[row] and slot[other] != GAP:
                    backed[slot[row]] |= units[slot[other]].key == units[slot[row]].key
    _keep_one_copy(looping, backed)
    abstentions = np.zeros((count, rows), np.int32)
    words, backed_words = np.zeros(rows), np.zeros(rows)
    for at in range(count):
        for row, unit in enumerate(slots[at]):
            if unit != GAP and looping[unit] and not backed[unit]:
                abstentions[at, row] = ABSTAINS
            elif unit != GAP:
                words[row] += 1
                backed_words[row] += backed[unit]

    most = 0.0  # backed words, in a row that is mostly backed
    voting = silent = 0.0  # the shares that count, and of those, the ones that heard nothing
    for row in range(rows):
        if backed_words[row] >= max(_FEWEST_BACKED, words[row] / 2):
            most = max(most, backed_words[row])
    for row in range(rows):
        is_stranger = backed_words[row] < _STRANGER * min(most, words[row])
        voting += shares[row] * (not is_stranger and (words[row] > 0 or count < _SKIP))
        silent += shares[row] * (words[row] == 0 and count < _SKIP)
        for at in range(count if is_stranger else 0):
            abstentions[at, row] = ABSTAINS

    spoken = np.zeros(count, np.bool_)  # whether half of the vote has a word there
    for at in range(count):
        filled = 0.0
        for row in range(rows):
            filled += shares[row] * (slots[at, row] != GAP and abstentions[at, row] == 0)
        spoken[at] = filled >= 0.499 * voting
    for row in range(rows):
        _mark_stretches(slots, row, backed, spoken, words[row] == 0, silent > 0.501, abstentions)
    return abstentions


@inner
def _mark_stretches(
    slots: np.ndarray,
    row: int,
    backed: np.ndarray,
    spoken: np.ndarray,
    is_empty: bool,
    most_are_empty: bool,
    abstentions: np.ndarray,
) -> None:
    """Those between two backed words in which the row misses or adds too much."""
    begin = missed = own = added = 0
    for slot in range(len(slots) + 1):
        if slot < len(slots) and not backed[slots[slot, row]]:
            if slots[slot, row] == GAP:
                missed += spoken[slot]
            elif abstentions[slot, row] == 0:
                own, added = own + 1, added + (not spoken[slot])
            continue
        has_skipped = missed >= _SKIP + own or (missed > 0 and is_empty)
        if has_skipped or added >= _SKIP or (added > 0 and most_are_empty):
            for skipped in range(begin, slot):
                abstentions[skipped, row] = ABSTAINS
        begin, missed, own, added = slot + 1, 0, 0, 0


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
