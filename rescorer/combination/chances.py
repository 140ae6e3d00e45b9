"""From the odds of each choice to its chance among its rivals."""

import numpy as np

from rescorer.combination.ballot import Ballot
from rescorer.combination.failures import ABSTAINS
from rescorer.combination.units import FILLER
from rescorer.kernels.compiled import kernel
from rescorer.text.alignment import GAP

_FOR_MAJORITY = 0.35  # added to its log odds, and taken from a lone dissenter's


def chances_of(ballot: Ballot, odds: np.ndarray, is_trained: bool) -> np.ndarray:
    """Those of a slot sum to 1 at most: all of its choices may be wrong.

    How much of "um" and "the the" to write is a matter of style, and the general judge learned
    from verbatim transcripts. So until it is trained, a majority settles fillers and close calls.
    """
    chosen_by, bounds, unit, _ = ballot.choices
    if not all(is_first := ballot.is_first):
        chosen_by = np.ascontiguousarray(chosen_by[:, is_first])
    return _chances(ballot.units.table, chosen_by, bounds, unit, odds, not is_trained)


@kernel
def _chances(
    units: np.ndarray,
    chosen_by: np.ndarray,
    bounds: np.ndarray,
    unit_of: np.ndarray,
    odds: np.ndarray,
    heeds_majority: bool,
) -> np.ndarray:
    chances, votes = np.empty(len(odds)), np.zeros(len(odds))
    for slot in range(len(chosen_by)):
        own, total, voters, majority = range(bounds[slot], bounds[slot + 1]), 0.0, 0, -1
        for choice in chosen_by[slot]:
            if choice != ABSTAINS:
                votes[choice] += 1
                voters += 1
        for choice in own:
            if heeds_majority and voters > votes[choice] > voters / 2:
                majority = choice
        for choice in own:
            lean = 1 if choice == majority else -1 if majority >= 0 and votes[choice] == 1 else 0
            chances[choice] = 1 / (1 + np.exp(min(-odds[choice] - _FOR_MAJORITY * lean, 30.0)))
            total += chances[choice]
        for choice in own:
            chances[choice] /= max(total, 1.0)
        for choice in own:
            is_left_out = majority >= 0 and unit_of[majority] == GAP and choice != majority
            if is_left_out and units[unit_of[choice]].kind == FILLER:
                chances[majority] += chances[choice]
                chances[choice] = 0.0
    return chances
