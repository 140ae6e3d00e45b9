"""From the odds of each choice to its chance among its rivals."""

import numpy as np

from rescorer.combination.ballot import Ballot
from rescorer.combination.units import FILLER, NOTHING

_FOR_MAJORITY = 0.35  # added to its log odds, and taken from a lone dissenter's
_SHORT_REPLY = 6  # slots; in so few, a word that one source alone repeats is seldom a real stutter


def chances_of(ballot: Ballot, odds: np.ndarray) -> np.ndarray:
    """Those of a slot sum to 1 at most: all of its choices may be wrong."""
    chances = 1 / (1 + np.exp(np.minimum(-odds, 30.0)))
    return chances / np.maximum(_slot_sums(ballot, chances), 1.0)


def chances_with_majority(ballot: Ballot, odds: np.ndarray) -> np.ndarray:
    """How much of "um" and "the the" to write is a matter of style, and the general judge learned
    from verbatim transcripts. Until it is trained, a majority settles fillers and close calls."""
    sources, kind = ballot.choices["sources"], ballot.units.table["kind"][ballot.choices["unit"]]
    others = _slot_sums(ballot, sources) - sources
    is_majority = (sources > others) & (others > 0)
    is_lone = (sources == 1) * _slot_sums(ballot, is_majority)
    chances = chances_of(ballot, odds + _FOR_MAJORITY * (is_majority - is_lone))
    is_filler = kind == FILLER
    if len(ballot.votes) <= _SHORT_REPLY:
        is_filler |= (sources == 1) & _is_said_twice(ballot)
    if np.count_nonzero(is_filler):
        heard_nothing = is_majority & (kind == NOTHING)
        left_out = chances * is_filler * _slot_sums(ballot, heard_nothing)
        chances += heard_nothing * _slot_sums(ballot, left_out) - left_out
    return chances


def _is_said_twice(ballot: Ballot) -> np.ndarray:
    """For each choice, whether its word is also the one before or after it in its row."""
    keys, unit = ballot.units.keys, ballot.choices["unit"]
    repeats = np.zeros(len(keys) + 2, bool)  # whether each unit is the same as the one before
    repeats[1:-2] = keys[1:] == keys[:-1]
    repeats[ballot.units.bounds] = False
    return repeats[unit] | repeats[unit + 1]


def _slot_sums(ballot: Ballot, values: np.ndarray) -> np.ndarray:
    """For each choice, the sum over its slot."""
    slot = ballot.choices["slot"]
    return np.bincount(slot, values).take(slot)
