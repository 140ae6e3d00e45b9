"""The way through the slots. It changes rows only between pieces, so all of it can be written."""

from typing import NamedTuple

import numpy as np

from rescorer.combination.ballot import Ballot
from rescorer.combination.facts import END, START
from rescorer.combination.failures import ABSTAINS
from rescorer.combination.units import DIGITS, NUMBER, SPELLED
from rescorer.kernels.compiled import kernel
from rescorer.text.alignment import GAP

_OF_ABSTAINING = 1e-6  # the chance of what a row has where it abstains
_OF_WORSE_STYLE = 0.9999  # so `IBM` comes before `i b m`, and digits take the place of digits


class Path(NamedTuple):
    """A step is a run of slots that is taken from one row."""

    rows: np.ndarray  # of each step
    first_words: np.ndarray  # [steps + 1, rows]: how many of its words each row has had by then
    words: np.ndarray  # [normalised words, 3]: start, end and the chance that it is right
    logprob: float
    row_logprobs: np.ndarray  # of each row's own way


def best_path(ballot: Ballot, chances: np.ndarray, preference: np.ndarray) -> Path:
    """The fewest expected errors. Of rows that do as well, the first in `preference` is taken."""
    units, slots, chosen_by = ballot.units.table, ballot.slots, ballot.choices.chosen_by
    rows, steps, first_words, logprob, by_row = _steps(units, slots, chosen_by, chances, preference)
    words = _words(units, slots, chosen_by, chances, ballot.facts, preference, rows, steps)
    return Path(rows, first_words, words, logprob, by_row)


@kernel
def _steps(
    units: np.ndarray,
    slots: np.ndarray,
    chosen_by: np.ndarray,
    chances: np.ndarray,
    preference: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float, np.ndarray]:
    count, rows = slots.shape
    # A step may not begin inside a piece, nor make one number of digits and number words.
    inside, last = np.zeros(count + 1, np.bool_), np.full(rows, -1)
    for slot in range(count):
        for row in range(rows):
            if slots[slot, row] == GAP or chosen_by[slot, row] == ABSTAINS:
                continue
            unit = units[slots[slot, row]]
            if last[row] >= 0:
                kind = units[slots[last[row], row]].kind
                is_number = min(kind, unit.kind) >= NUMBER and max(kind, unit.kind) == DIGITS
                for at in range(last[row] + 1, slot + 1 if is_number or not unit.words else 0):
                    inside[at] = True
            last[row] = slot
    taken, steps = np.zeros(count, np.int64), np.zeros(count + 1, np.int64)
    first_words = np.zeros((count + 1, rows), np.int64)
    right, logprobs, totals = np.zeros(rows), np.zeros(rows), np.zeros(rows)
    step, logprob = 0, 0.0
    for slot in range(count):
        for row in range(rows):
            unit_at, choice = slots[slot, row], chosen_by[slot, row]
            if choice == ABSTAINS:
                chance = _OF_ABSTAINING * (1.5 if unit_at == GAP else 1.0)
            else:
                chance = max(chances[choice], 2 * _OF_ABSTAINING)
            if unit_at != GAP:
                first_words[step + 1, row] += units[unit_at].words
                kind, model = units[unit_at].kind, slots[slot, preference[0]]
                wants_digits = model != GAP and units[model].kind == DIGITS
                if kind == SPELLED or (wants_digits and kind == NUMBER):
                    chance *= _OF_WORSE_STYLE
            right[row] += chance
            logprobs[row] += np.log(chance)
        if inside[slot + 1]:
            continue
        best = preference[0]
        for row in preference:
            best = row if right[row] > right[best] else best
        taken[step], steps[step + 1] = best, slot + 1
        logprob += logprobs[best]
        for row in range(rows):
            first_words[step + 1, row] += first_words[step, row]
            totals[row] += logprobs[row]
            right[row] = logprobs[row] = 0.0
        step += 1
    return taken[:step], steps[: step + 1], first_words[: step + 1], logprob, totals


@kernel
def _words(
    units: np.ndarray,
    slots: np.ndarray,
    chosen_by: np.ndarray,
    chances: np.ndarray,
    facts: np.ndarray,
    preference: np.ndarray,
    rows: np.ndarray,
    steps: np.ndarray,
) -> np.ndarray:
    """Times come from a row that has the same word, or else any. A piece is as sure as its least
    sure unit."""
    size = 0
    for unit in units:
        size += unit.words
    words, begin, end = np.full((size, 3), np.nan), 0, 0
    for step, row in enumerate(rows):
        start, stop, chance = np.nan, np.nan, 1.0
        for slot in range(steps[step], steps[step + 1]):
            if slots[slot, row] == GAP:
                continue
            if units[slots[slot, row]].words:
                begin, end = end, end + units[slots[slot, row]].words
                start, stop, chance = np.nan, np.nan, 1.0
            lender, choice = GAP, chosen_by[slot, row]
            for other in preference:
                if slots[slot, other] != GAP and not np.isnan(facts[slots[slot, other], END]):
                    if chosen_by[slot, other] == choice:
                        lender = slots[slot, other]
                        break
                    lender = slots[slot, other] if lender == GAP else lender
            if lender != GAP:
                start, stop = facts[lender, START] if np.isnan(start) else start, facts[lender, END]
            chance = min(chance, chances[choice] if choice != ABSTAINS else 0.0)
            for at in range(begin, end):
                words[at, 0] = start + (stop - start) * (at - begin) / (end - begin)
                words[at, 1] = start + (stop - start) * (at - begin + 1) / (end - begin)
                words[at, 2] = chance
    return words[:end]
