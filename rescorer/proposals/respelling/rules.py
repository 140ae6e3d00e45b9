"""Changes to the trees' odds, for what the data that they were fitted on cannot show."""

from operator import itemgetter

import numpy as np

from rescorer.proposals.respelling.evidence import EVIDENCE
from rescorer.proposals.respelling.survey import ENGLISH, Pairs

# Added to the log odds of a spelling that the user gave, if it is heard as given, or nearly.
_AS_GIVEN, _NEAR_GIVEN, _SAME = 3.5, 1.0, 0.03
_MOST_URGE = 3.0
_CAUTION, _CLEAR_ODDS = 2.0, 1.0
_CLEAR_COST, _CLEAR_PHONES, _CLEAR_LEAD = 0.1, 7, 0.03
_DOUBLED_LETTER = 0.25

_ASKED = (
    "distance by letter",
    "both, for each phone of the differing words",
    "phones of the term",
    "phones of the shared words",
    "words heard",
    "share of letters in a common beginning",
    "lead over the next term",
    "share of heard words that are listed",
    "has a capital",
    "heard words that no dictionary has",
    "is from a document",
)
_asked = itemgetter(*map(list(EVIDENCE).index, _ASKED))


def users_say(listed: Pairs) -> np.ndarray:
    """What `boost` and `sounds_like` add to each pair's log odds."""
    sayings = listed.near.sayings[listed.pairs["saying"]]
    given = np.where(listed.pairs["cost"] < _SAME, _AS_GIVEN, _NEAR_GIVEN) * sayings["given"]
    return given + np.minimum(listed.terms.urges[sayings["form"]], _MOST_URGE)


def with_rules(odds: float, listed: Pairs, at: int, manner: str) -> float:
    facts = _asked(listed.evidence[at].tolist())
    by_letter, cost, phones, shared, words, beginning, lead, in_list, case, unknown, found = facts
    *_, form, _, given = listed.near.sayings[listed.pairs[at]["saying"]].item()
    if given or listed.terms.urges[form] < 0 or manner != ENGLISH:
        return odds
    if words == 1 and unknown and not found and beginning < 1:
        # A long non-word that sounds the same is the term, however long the list.
        if cost <= _CLEAR_COST and phones >= _CLEAR_PHONES and lead > _CLEAR_LEAD:
            return max(odds, _CLEAR_ODDS)
    elif words == 1 and not (unknown or shared) and case and listed.terms.written[form].islower():
        # Recognizers that write capitals are recent ones, and seldom take one word for another.
        odds -= _CAUTION
    swallows_a_term = in_list and not shared and by_letter > _DOUBLED_LETTER
    return odds - _CAUTION * bool(swallows_a_term)
