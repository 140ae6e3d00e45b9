"""Changes to the trees' odds, for what the data that they were fitted on cannot show."""

import numpy as np

from rescorer.glossary.terms import Terms

# Added to the log odds of a spelling that the user gave, if it is heard as given, or nearly.
_AS_GIVEN, _NEAR_GIVEN, _SAME = 3.5, 1.0, 0.03
_MOST_URGE = 3.0
_CAUTION, _CLEAR_ODDS = 2.0, 1.0
_CLEAR_COST, _CLEAR_PHONES, _CLEAR_LEAD = 0.1, 7, 0.03
_DOUBLED_LETTER = 0.25
_BETTER_FIT, _YIELDING_ODDS = 0.05, 1.0
# What a real word's odds lose for each unit of distance by sound, beyond that of one like phone.
_FAR, _FAR_IF_CASED, _NEAR_SOUND = 1.5, 3.0, 0.65


def users_say(pairs: np.ndarray, terms: Terms) -> np.ndarray:
    """What `boost` and `sounds_like` add to each pair's log odds."""
    given = np.where(pairs["cost"] < _SAME, _AS_GIVEN, _NEAR_GIVEN) * pairs["given"]
    return given + np.minimum(terms.urges[pairs["form"]], _MOST_URGE)


def with_english_rules(odds: float, pair: np.void, terms: Terms, is_cased: bool) -> float:
    """They leave alone a phrase that the user gave a spelling for, or a lower boost.

    Recognizers whose text `is_cased` are recent ones, and seldom take one real word for another.
    """
    if pair["given"] or terms.urges[pair["form"]] < 0:
        return odds
    if pair["lead_over_itself"] < -_BETTER_FIT:  # so that "o meprazol" leaves no "o" behind
        odds = min(odds, _YIELDING_ODDS)
    is_one_word, is_whole_term = pair["heard_words"] == 1, not pair["shared_phones"]
    if is_one_word and pair["heard_is_unknown"] and not pair["heard_in_print"]:
        if _is_clear(pair):
            return max(odds, _CLEAR_ODDS)
    elif is_one_word and is_whole_term:
        # The trees weigh a distance by the word's length, so long words would pass for each other.
        excess = max(float(pair["by_sound"]) - _NEAR_SOUND, 0)
        odds -= excess * (_FAR_IF_CASED if is_cased else _FAR)
        if pair["case"] and terms.written[pair["form"]].islower():
            odds -= _CAUTION
    swallows_a_term = pair["heard_listed"] and is_whole_term and pair["by_letter"] > _DOUBLED_LETTER
    return odds - _CAUTION * bool(swallows_a_term)


def _is_clear(pair: np.void) -> bool:
    """A long non-word that sounds the same is the term, however long the list."""
    return bool(
        pair["cost"] <= _CLEAR_COST
        and pair["term_phones"] >= _CLEAR_PHONES
        and pair["lead"] > _CLEAR_LEAD
        and pair["common_beginning"] < 1
        and not pair["from_document"]
    )
