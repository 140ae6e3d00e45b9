"""The choices in each slot: a word that some row has there, or no word."""

import numpy as np

from rescorer.combination.units import NO_WORD
from rescorer.kernels.compiled import inner
from rescorer.text.alignment import GAP

ABSTAINS = -1  # in place of a choice

# One for each row.
VOTER = np.dtype(
    [
        ("source", "i4"),
        ("is_best", "i4"),  # of its source's rows
        ("share", "f8"),  # of the whole vote
        # The rest are filled in by reliability.py.
        ("doubt", "f8"),  # about the share of slots in which it stands alone
        ("company", "f8"),  # the share of the vote that makes the same mistakes
    ]
)
# One for each slot and row.
VOTE = np.dtype(
    [
        ("unit", "i4"),  # or GAP
        ("choice", "i4"),  # or ABSTAINS
        # The rest are filled in by reliability.py.
        ("backing", "f8"),  # the share of the other sources that agree
        ("doubt", "f8"),
        # Four ways to weigh the vote. Over the rows of a slot, each sums to 1.
        ("even", "f8"),
        ("reliable", "f8"),
        ("reliable_nearby", "f8"),
        ("independent", "f8"),
    ]
)
CHOICE = np.dtype(
    [
        ("key", "i8"),
        ("unit", "i4"),  # that of its first voter, or GAP
        ("slot", "i4"),
        ("sources", "i8"),  # how many have it in their best row
    ]
)


def votes_of(
    units: np.ndarray, slots: np.ndarray, abstentions: np.ndarray, voters: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The votes, the choices, and bounds: slot i has choices `bounds[i]:bounds[i + 1]`."""
    votes, choices = np.zeros(slots.shape, VOTE), np.zeros(slots.size, CHOICE)
    bounds = np.zeros(len(slots) + 1, np.int64)
    count = _number(units, slots, abstentions, voters, votes, choices, bounds)
    return votes, choices[:count], bounds


@inner
def _number(
    units: np.ndarray,
    slots: np.ndarray,
    abstentions: np.ndarray,
    voters: np.ndarray,
    votes: np.ndarray,
    choices: np.ndarray,
    bounds: np.ndarray,
) -> int:
    end = 0
    for slot in range(len(slots)):
        begin, choice = end, choices[end]
        choice.key, choice.unit, choice.slot = NO_WORD, GAP, slot  # should every row abstain
        for row in range(len(voters)):
            vote = votes[slot, row]
            vote.unit, vote.choice = slots[slot, row], ABSTAINS
            if not abstentions[row, slot]:
                key, at = units[vote.unit].key, begin
                while at < end and choices[at].key != key:
                    at += 1
                vote.choice, choice = at, choices[at]
                choice.sources += voters[row].is_best
                if at == end:
                    choice.key, choice.unit, choice.slot = key, vote.unit, slot
                    end += 1
        end += end == begin
        bounds[slot + 1] = end
    return end
