"""Finding the stretches of a transcript that sound like a form of one list.

The list's index makes a shortlist, and only what is on it is compared phone by phone.
"""

from functools import lru_cache
from math import log
from typing import NamedTuple

import numpy as np

from rescorer.glossary.near import (
    LANE,
    NearIndex,
    hear,
    lengths_near,
    mark_near,
    shortest_near,
    whole_blocks,
)
from rescorer.glossary.rarity import UNCOMMON
from rescorer.kernels.compiled import inner
from rescorer.proposals.respelling.comparing import RIVAL, nearest_pairs
from rescorer.proposals.respelling.heard import OPENS_SENTENCE, Heard
from rescorer.proposals.respelling.pairs import PAIR
from rescorer.sounds.phones import LONGEST

_MOST_WORDS = 12
_MOST_COMPARED = 600  # for one stretch, which bounds the time for a list of look-alikes
_MOST_FROM_A_WORD = _MOST_WORDS * _MOST_COMPARED
_SHORT_LIST = 40
_VAST = log(21_000 / _SHORT_LIST)  # the crowding of the longest list that the judge has seen
_PLAIN_PHONES, _MOST_STRAIN = 6, 5.0


class _Bars(NamedTuple):
    """Bounds past which the judge would hardly ever agree. They tighten as a list grows."""

    logprob: float  # the highest that the heard words may have
    ordinary: tuple[float, int]  # the highest cost and the index's handicap, for common words
    uncommon: tuple[float, int]  # if any is not
    strain: float  # more handicap for a second and a third word, and each phone past _PLAIN_PHONES


def near_pairs(heard: Heard, index: NearIndex, size: int) -> np.ndarray:
    """The two nearest forms for each stretch, of a list of `size` phrases."""
    words, phones, _ = heard.said
    count = index.masks.shape[1]
    work = np.empty(count, np.uint16), (flags := np.empty(count, np.uint8)), flags.view(np.int64)
    shortlist, bars = np.empty(_MOST_FROM_A_WORD + 1000, RIVAL), _bars(size)
    lanes = index.masks, index.lengths, index.first_of_length
    found, done = bytearray(), 0
    while done < len(heard.facts):
        done, listed = _fill(shortlist, done, heard.facts, words, phones, *lanes, *work, bars)
        found += nearest_pairs(heard, index, shortlist[:listed]).tobytes()
    return np.frombuffer(found, PAIR)


@lru_cache(maxsize=64)
def _bars(size: int) -> _Bars:
    crowding = log(max(size / _SHORT_LIST, 1))
    return _Bars(
        -min(3 + 2 * crowding, 10.0),
        (max(0.5 - 0.1 * crowding, 0.15), int(20 + 13 * crowding)),
        (0.64 - 0.045 * crowding, int(6.5 * crowding + 16 * max(crowding - _VAST, 0))),
        min(crowding, _MOST_STRAIN),
    )


@inner
def _fill(
    shortlist: np.ndarray,
    first: int,
    facts: np.ndarray,
    words: np.ndarray,
    phones: np.ndarray,
    masks: np.ndarray,
    lengths: np.ndarray,
    first_of_length: np.ndarray,
    lanes: np.ndarray,
    flags: np.ndarray,
    eight_flags: np.ndarray,
    bars: _Bars,
) -> tuple[int, int]:
    """Shortlist for the stretches that begin at word `first` and after, while there is room.

    Returns the word to go on from, and the number of rows.
    """
    (likeliest, ordinary, uncommon, strain), count = bars, 0
    for start in range(first, len(facts)):
        if count + _MOST_FROM_A_WORD > len(shortlist):
            return start, count
        opening, bar, logprob, done = words[start], ordinary, 0.0, 0
        for stop in range(start + 1, min(start + _MOST_WORDS, len(facts)) + 1):
            last, following = facts[stop - 1], words[stop]
            length = following.phone - opening.phone
            if not 0 < length <= LONGEST or following.letter - opening.letter > LONGEST:
                break
            low = first_of_length[shortest_near(length)]
            if low == first_of_length[-1] or (stop > start + 1 and last.marks & OPENS_SENTENCE):
                break
            logprob += last.logprob
            bar = bar if last.commonness > UNCOMMON else uncommon
            if facts[start].listed_until >= stop or logprob > likeliest:
                continue
            while done < length and done < LANE:
                hear(lanes, masks[phones[opening.phone + done]], low, done == 0)
                done += 1
            excess = min(stop - start - 1, 2) + max(done - _PLAIN_PHONES, 0)
            handicap = bar[1] + int(strain * excess) - 7 * words[stop - 1].ending_phones
            shortest, longest = lengths_near(length, handicap)
            low, high = first_of_length[shortest], first_of_length[longest + 1]
            begin, end = whole_blocks(low, high)
            mark_near(lanes, lengths, done, handicap, flags, begin, end)
            full = count + _MOST_COMPARED
            for eight in range(np.uint64(begin >> 3), np.uint64(end >> 3)):
                if eight_flags[eight]:
                    for saying in range(8 * np.int64(eight), 8 * np.int64(eight) + 8):
                        if flags[saying] and low <= saying < high and count < full:
                            rival = shortlist[count]
                            rival.start, rival.stop, rival.saying = start, stop, saying
                            rival.highest_cost = bar[0]
                            count += 1
    return len(facts), count
