"""How far to trust each row, told from how often the other sources back it."""

from math import exp, sqrt

import numpy as np

from rescorer.combination.choices import ABSTAINS
from rescorer.kernels.compiled import inner

NEARBY = 12  # slots on each side

_PRIOR_DOUBT, _PRIOR_SLOTS = 1.0, 20  # so a short record says little of any source


def weigh_votes(votes: np.ndarray, voters: np.ndarray) -> None:
    """Fill in the rest of both."""
    _weigh(votes, voters, np.zeros((len(voters), len(voters))))


@inner
def _weigh(votes: np.ndarray, voters: np.ndarray, apart: np.ndarray) -> None:
    count, rows = len(votes), len(voters)
    for row in range(rows):
        voter, doubts = voters[row], _PRIOR_DOUBT
        for slot in range(count):
            vote, backers, others = votes[slot, row], 0.0, 1e-9
            for at in range(rows):
                other, choice = voters[at], votes[slot, at].choice
                counts = (other.source != voter.source) & (choice != ABSTAINS)
                others += other.share * counts
                backers += other.share * (counts & (choice == vote.choice))
                apart[row, at] += counts & (choice != vote.choice)
            vote.backing = backers / others
            vote.doubt = (1 - vote.backing) ** 3.0
            doubts += vote.doubt
        voter.doubt = doubts / (count + _PRIOR_SLOTS)
    for row in range(rows):
        voter = voters[row]
        for at in range(rows):
            other = voters[at]
            found = (apart[row, at] + 2 * _PRIOR_DOUBT) * (voter.source != other.source)
            usual = (voter.doubt + other.doubt) * (count + _PRIOR_SLOTS)
            voter.company += other.share * exp(-3 * found / usual)
    for slot in range(count):
        even = reliable = reliable_nearby = independent = 1e-12
        for row in range(rows):
            vote, voter = votes[slot, row], voters[row]
            nearby = _PRIOR_DOUBT - vote.doubt
            for near in range(max(slot - NEARBY, 0), min(slot + NEARBY + 1, count)):
                nearby += votes[near, row].doubt
            vote.even = share = voter.share * (vote.choice != ABSTAINS)
            vote.reliable, vote.reliable_nearby = share / voter.doubt, share / nearby
            vote.independent = share / voter.company / sqrt(voter.doubt)
            even += share
            reliable += vote.reliable
            reliable_nearby += vote.reliable_nearby
            independent += vote.independent
        for row in range(rows):
            vote = votes[slot, row]
            vote.even /= even
            vote.reliable /= reliable
            vote.reliable_nearby /= reliable_nearby
            vote.independent /= independent
