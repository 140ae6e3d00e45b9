"""Comparing stretches with the sayings on their shortlists, by sound and by letter."""

import numpy as np

from rescorer.glossary.near import NearIndex
from rescorer.kernels.compiled import inner, prefetch
from rescorer.proposals.respelling.heard import Heard
from rescorer.proposals.respelling.pairs import PAIR
from rescorer.sounds.phones import LONGEST, S, Z, distance
from rescorer.sounds.pronouncing import PLURAL, POSSESSIVE

# A saying that may be what the words [start, stop) stand for. Those of a stretch are adjacent.
RIVAL = np.dtype([("start", "i4"), ("stop", "i4"), ("saying", "i4"), ("highest_cost", "f4")])

_SOUND_SHARE = 0.62  # of the highest cost, which the distance by sound may take
_LETTER_WEIGHT, _KEEPING_COST = 0.5, 0.05


def nearest_pairs(heard: Heard, index: NearIndex, shortlist: np.ndarray) -> np.ndarray:
    """For each stretch, the nearest two that are of different forms, with the evidence of how
    the two sides compare."""
    pairs, rows = np.zeros(len(shortlist), PAIR), np.empty((2, LONGEST), np.float32)
    sides = heard.keys, *heard.said, index.keys, *index.said
    return pairs[: _compare(shortlist, index.sayings, *sides, rows, pairs)]


@inner
def _compare(
    shortlist: np.ndarray,
    sayings: np.ndarray,
    keys: np.ndarray,
    words: np.ndarray,
    phones: np.ndarray,
    letters: np.ndarray,
    term_keys: np.ndarray,
    term_words: np.ndarray,
    term_phones: np.ndarray,
    term_letters: np.ndarray,
    rows: np.ndarray,
    pairs: np.ndarray,
) -> int:
    for at in range(len(shortlist)):  # so that the waits for memory overlap
        prefetch(term_phones, term_words[sayings[shortlist[at].saying].start].phone)
    count = best = 0  # `pairs[best:count]` are those of the latest stretch
    for at in range(len(shortlist)):
        rival = shortlist[at]
        saying = sayings[rival.saying]
        start, stop, first, last = rival.start, rival.stop, saying.start, saying.stop
        all_heard = words[stop].phone - words[start].phone
        all_said = term_words[last].phone - term_words[first].phone
        while not saying.given and start + 1 < stop and first + 1 < last:
            if keys[start] == term_keys[first]:
                start, first = start + 1, first + 1
            elif keys[stop - 1] == term_keys[last - 1]:
                stop, last = stop - 1, last - 1
            else:
                break
        opening, closing, term_opening = words[start], words[stop - 1], term_words[first]
        following, term_following = words[stop], term_words[last]
        said = term_phones[term_opening.phone : term_following.phone]
        if opening.phone == following.phone or not len(said):
            continue

        # The term may take the place of the whole word, or leave its ending standing.
        ending, hisses = closing.ending * (stop == rival.stop), said[-1] == S or said[-1] == Z
        owns = ending == POSSESSIVE and term_words[last - 1].ending != POSSESSIVE
        may_drop, may_keep = hisses or not ending, owns or (ending == PLURAL and not hisses)
        most = _SOUND_SHARE * rival.highest_cost
        by_sound, keeps = most * max(all_heard, all_said) + 1, 0
        for keeping in range(1 - may_drop, 1 + may_keep):
            heard = phones[opening.phone : following.phone - keeping * closing.ending_phones]
            apart = distance(heard, said, most * max(all_heard, all_said), rows)
            if apart <= by_sound:
                by_sound, keeps = apart, keeping
        length = max(all_heard - keeps * closing.ending_phones, all_said)
        if by_sound > most * length:
            continue
        written = letters[opening.letter : following.letter - keeps]
        meant = term_letters[term_opening.letter : term_following.letter]
        by_letter = distance(written, meant, rival.highest_cost * length / _LETTER_WEIGHT, rows)
        apart = by_sound + _LETTER_WEIGHT * by_letter
        cost = np.float32((apart + _KEEPING_COST * keeps) / length)
        if cost > rival.highest_cost:
            continue

        if pairs[best].start != rival.start or pairs[best].stop != rival.stop:
            best = count
        place, count = _place_among(pairs, best, count, saying.form, cost)
        if place == count:
            continue
        pair = pairs[place]
        pair.start, pair.stop, pair.keeps_ending = rival.start, rival.stop, keeps
        pair.head, pair.tail = start - rival.start, rival.stop - stop
        pair.form, pair.saying, pair.given = saying.form, saying.number, saying.given
        pair.by_sound, pair.by_letter, pair.cost = by_sound, by_letter, cost
        heard_phones = following.phone - opening.phone - keeps * closing.ending_phones
        pair.differing_cost = apart / max(heard_phones, len(said))
        pair.term_phones, pair.shared_phones = len(said), all_said - len(said)
        pair.extra_phones = heard_phones - len(said)
        pair.heard_words, pair.term_words = stop - start, last - first
        pair.common_beginning, pair.common_end = _common_ends(written, meant)
        pair.term_is_known = 1
        for word in range(first, last):
            pair.term_is_known *= term_words[word].in_dictionary
    return count


@inner
def _place_among(
    pairs: np.ndarray, best: int, count: int, form: int, cost: np.float32
) -> tuple[int, int]:
    """Make room for a pair among its stretch's, `pairs[best:count]`. Returns its place and the
    new count, which are equal if it is not kept."""
    if best == count:
        return best, best + 1
    leader = pairs[best]
    if leader.form == form:
        return best if cost < leader.cost else count, count
    if cost < leader.cost:
        pairs[best + 1] = leader
        return best, best + 2
    is_second = count == best + 1 or cost < pairs[best + 1].cost
    return best + 2 - is_second, best + 2


@inner
def _common_ends(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """The lengths of the common beginning and end, as shares of the shorter's."""
    shorter, head, tail = min(len(first), len(second)), 0, 0
    while head < shorter and first[head] == second[head]:
        head += 1
    while tail < shorter and first[-1 - tail] == second[-1 - tail]:
        tail += 1
    return (head / shorter, tail / shorter) if shorter else (0.0, 0.0)
