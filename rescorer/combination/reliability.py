"""How far to trust each row, told from how often the other sources back it."""

from typing import NamedTuple

import numpy as np

from rescorer.combination.failures import ABSTAINS
from rescorer.kernels.compiled import kernel

# Ways to weigh a row's vote. INDEPENDENT discounts sources that make the same mistakes.
EVEN, RELIABLE, RELIABLE_NEARBY, INDEPENDENT = range(4)
WEIGHINGS = 4
NEARBY = 12  # slots on each side

_PRIOR_DOUBT, _PRIOR_SLOTS = 1.0, 20  # so a short record says little of any source


class Reliability(NamedTuple):
    backing: np.ndarray  # [slots, rows]: the share of the other sources that agree with the row
    weights: np.ndarray  # [slots, rows, WEIGHINGS]; over the rows that vote, each sums to 1
    doubt: np.ndarray  # of each row: about the share of slots in which it stands alone


def reliability_of(chosen_by: np.ndarray, shares: np.ndarray, source: np.ndarray) -> Reliability:
    return Reliability(*_reliability(chosen_by, shares, source))


@kernel
def _reliability(
    chosen_by: np.ndarray, shares: np.ndarray, source: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count, rows = chosen_by.shape
    backing, apart = np.zeros((count, rows)), np.zeros((rows, rows))
    doubts = np.zeros((count + 1, rows))  # running sums
    for slot in range(count):
        for row in range(rows):
            others = 1e-9
            for other in range(rows):
                if source[other] != source[row] and chosen_by[slot, other] != ABSTAINS:
                    is_same = chosen_by[slot, other] == chosen_by[slot, row]
                    backing[slot, row] += shares[other] * is_same
                    others += shares[other]
                    apart[row, other] += not is_same
            backing[slot, row] /= others
            doubts[slot + 1, row] = doubts[slot, row] + (1 - backing[slot, row]) ** 3
    doubt, company = np.zeros(rows), np.zeros(rows)
    for row in range(rows):
        doubt[row] = (doubts[count, row] + _PRIOR_DOUBT) / (count + _PRIOR_SLOTS)
        for other in range(rows):
            usual = doubts[count, row] + doubts[count, other] + 2 * _PRIOR_DOUBT
            found = (apart[row, other] + 2 * _PRIOR_DOUBT) * (source[row] != source[other])
            company[row] += shares[other] * np.exp(-3 * found / usual)
    weights = np.zeros((count, rows, WEIGHINGS))
    for slot in range(count):
        begin, end = max(slot - NEARBY, 0), min(slot + NEARBY + 1, count)
        for row in range(rows):
            if chosen_by[slot, row] != ABSTAINS:
                nearby = doubts[end, row] - doubts[begin, row] - (1 - backing[slot, row]) ** 3
                weights[slot, row, EVEN] = shares[row]
                weights[slot, row, RELIABLE] = shares[row] / doubt[row]
                weights[slot, row, RELIABLE_NEARBY] = shares[row] / (nearby + _PRIOR_DOUBT)
                weights[slot, row, INDEPENDENT] = shares[row] / company[row] / np.sqrt(doubt[row])
        for weighing in range(WEIGHINGS):
            total = 1e-12
            for row in range(rows):
                total += weights[slot, row, weighing]
            for row in range(rows):
                weights[slot, row, weighing] /= total
    return backing, weights, doubt
