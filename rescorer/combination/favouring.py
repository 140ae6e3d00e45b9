"""What phrases add to the odds of the choices that spell them."""

import numpy as np

from rescorer.combination.ballot import Ballot
from rescorer.combination.choices import ABSTAINS
from rescorer.glossary import Glossary
from rescorer.glossary.rarity import commonness

# A default boost counts for little on a common word, which a recognizer may write by chance.
_COMMON, _RARE = -8.0, -12.0  # log probabilities
_OF_COMMON, _OF_RARE = 0.15, 2.5  # times the boost
_WITH_ENDING = 0.5
_MOST_LEFTOVERS = 3


def boosts_of(ballot: Ballot, glossary: Glossary) -> np.ndarray:
    """By choice. A row must hold the whole of a phrase's form; each of its words then gains."""
    (_, keys, bounds), boosts = ballot.units, np.zeros(len(ballot.choices))
    slot_of = None
    for terms in reversed(glossary.lists):
        for row, start, stop, form, inflected in terms.exact.find(ballot.units.sentences).tolist():
            if slot_of is None:
                slot_of = np.empty(len(keys) + 1, np.int64)  # the last is for GAP
                slot_of[ballot.votes["unit"]] = np.arange(len(ballot.votes))[:, None]
            start, stop = bounds.item(row) + start, bounds.item(row) + stop
            begin, end = slot_of.item(start), slot_of.item(stop - 1) + 1
            boost, asked = terms.boosts.item(form), max(terms.urges.item(form), 0.0)
            if boost > 0:
                surprise = commonness(keys[start:stop]).sum().item()
                rarity = min(max((surprise - _COMMON) / (_RARE - _COMMON), 0.0), 1.0)
                share = (_OF_COMMON + rarity * (_OF_RARE - _OF_COMMON)) * _WITH_ENDING**inflected
                boost = asked + share * max(boost - asked, 0.0)
                begin, end = _with_leftovers(ballot, row, begin, end)
            for choice in ballot.votes["choice"][begin:end, row].tolist():
                if choice != ABSTAINS:
                    boosts[choice] = boost if boost < 0 else max(boost, boosts[choice])
    return boosts


def _with_leftovers(ballot: Ballot, row: int, begin: int, end: int) -> tuple[int, int]:
    """Others may have heard a name as more words. The row's gaps there stand or fall with it."""
    first, last = max(begin - _MOST_LEFTOVERS, 0), min(end + _MOST_LEFTOVERS, len(ballot.votes))
    chosen, near = ballot.votes["choice"][begin:end], ballot.votes["unit"][first:last]
    differs = (chosen != chosen[:, row, None]).any(axis=0)
    if not differs.any():
        return begin, end
    letters = ballot.units.table["letters"][near]
    own, others = letters[:, row].tolist(), letters[:, differs].mean(axis=1).tolist()
    lacking = sum(own[begin - first : end - first]) - sum(others[begin - first : end - first])
    while begin > first and not own[begin - 1 - first] and others[begin - 1 - first] < 2 * lacking:
        begin -= 1
        lacking -= others[begin - first]
    while end < last and not own[end - first] and others[end - first] < 2 * lacking:
        lacking -= others[end - first]
        end += 1
    return begin, end
