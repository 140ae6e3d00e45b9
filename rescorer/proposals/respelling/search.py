"""Finding the stretches of a transcript that sound like a form of one list."""

from math import log
from typing import NamedTuple

import numpy as np

from rescorer.glossary.near import LANE, NearIndex, hear, mark_near, marked
from rescorer.glossary.rarity import UNCOMMON
from rescorer.kernels.compiled import inner, kernel
from rescorer.proposals.respelling.heard import OPENS_SENTENCE, Heard
from rescorer.sounds.phones import LONGEST, S, Z, distance
from rescorer.sounds.pronouncing import PLURAL, POSSESSIVE, Pronounced

# Heard words [start, stop) beside a saying. They share `head` words at the start and `tail` at
# the end, and the distances are those of the words between.
PAIR = np.dtype(
    [
        *((name, "i4") for name in ("start", "stop", "saying", "head", "tail", "keeps_ending")),
        *((name, "f4") for name in ("by_sound", "by_letter", "cost", "lead")),
    ]
)

_MOST_WORDS = 12
_MOST_COMPARED = 600  # for one stretch, which bounds the time for a list of look-alikes
_SOUND_SHARE = 0.62  # of the highest cost, which the distance by sound may take
_SHORT_LIST = 40
_VAST = log(21_000 / _SHORT_LIST)  # the crowding of the longest list that the judge has seen
_NO_PAIR = 9.0


class _Work(NamedTuple):
    lanes: np.ndarray
    marks: np.ndarray  # eight lanes' flags in each
    flags: np.ndarray  # the same memory, by lane
    near: np.ndarray
    rows: np.ndarray
    best: np.ndarray  # the nearest two pairs of a stretch, and the one being compared


def near_pairs(heard: Heard, index: NearIndex, size: int) -> np.ndarray:
    """The two nearest sayings of each stretch, of a list of `size` phrases."""
    return _near_pairs(heard, index, log(max(size / _SHORT_LIST, 1)))


@inner
def _bar(crowding: float, is_ordinary: bool) -> tuple[float, int]:
    """The highest cost, and the index's handicap, past which the judge would hardly ever agree."""
    vastness = max(crowding - _VAST, 0)
    if is_ordinary:
        return max(0.5 - 0.1 * crowding, 0.15), int(20 + 13 * crowding)
    return 0.64 - 0.045 * crowding, int(6.5 * crowding + 16 * vastness)


@kernel
def _near_pairs(heard: Heard, index: NearIndex, crowding: float) -> np.ndarray:
    size = len(index.sayings)
    lanes, marks = np.empty(size, np.uint16), np.zeros(size // 8 + 2, np.int64)
    near, rows = np.empty(_MOST_COMPARED + 8, np.int64), np.empty((2, LONGEST + 1), np.float32)
    work = _Work(lanes, marks, marks.view(np.uint8), near, rows, np.empty(3, PAIR))
    pairs, count = np.empty(2 * _MOST_WORDS + len(heard.keys), PAIR), 0
    for start in range(len(heard.keys)):
        if count + 2 * _MOST_WORDS > len(pairs):
            pairs = np.concatenate((pairs, pairs))
        count = _search_from(heard, start, index, crowding, work, pairs, count)
    return pairs[:count]


@inner
def _search_from(
    heard: Heard,
    start: int,
    index: NearIndex,
    crowding: float,
    work: _Work,
    pairs: np.ndarray,
    count: int,
) -> int:
    """Add the pairs of the stretches that begin at `start` to `pairs[:count]`. Returns `count`."""
    words, lanes, best = heard.said.words, work.lanes, work.best
    for lane in range(np.uint64(len(lanes))):
        lanes[lane] = 0xFFFF
    begin, rarest, logprob = words[start].phone, 0.0, 0.0
    for stop in range(start + 1, min(start + _MOST_WORDS, len(heard.keys)) + 1):
        length, last = words[stop].phone - begin, heard.facts[stop - 1]
        low = index.first_of_length[min((2 * length - 1) // 3, LONGEST + 1)]
        if low == len(lanes) or max(length, words[stop].letter - words[start].letter) > LONGEST:
            break
        if stop > start + 1 and last.marks & OPENS_SENTENCE:
            break
        for at in range(words[stop - 1].phone, min(words[stop].phone, begin + LANE)):
            hear(lanes[low:], index.masks[heard.said.phones[at], low:])
        rarest, logprob = min(rarest, last.commonness), logprob + last.logprob
        if heard.facts[start].listed_until >= stop or -logprob < min(3 + 2 * crowding, 10):
            continue
        highest, handicap = _bar(crowding, rarest > UNCOMMON)
        handicap -= 7 * words[stop - 1].ending_phones
        high = index.first_of_length[length + length // 2 + 2]
        work.marks[(high - low) // 8] = 0
        lengths = index.lengths[low:high]
        mark_near(lanes[low:high], lengths, min(length, LANE), handicap, work.flags)

        best[0].cost = best[1].cost = _NO_PAIR
        best[2].start, best[2].stop = start, stop
        for at in range(marked(work.marks[: (high - low + 7) // 8], work.near)):
            best[2].saying = low + work.near[at]
            if _compare(heard, index, highest, best, work.rows):
                _keep_if_nearest(best, index.sayings)
        for rank in range(2):
            if best[rank].cost < _NO_PAIR:
                best[rank].lead = min(best[1 - rank].cost - best[rank].cost, 1.0)
                pairs[count] = best[rank]
                count += 1
    return count


@inner
def _keep_if_nearest(best: np.ndarray, sayings: np.ndarray) -> None:
    """`best[2]` competes with the nearest two so far, which stay sayings of different forms."""
    is_first = best[2].cost < best[0].cost
    is_same = best[0].cost < _NO_PAIR and (
        sayings[best[0].saying].form == sayings[best[2].saying].form
    )
    if best[2].cost < best[1].cost and not is_same:
        best[1] = best[0 if is_first else 2]
    if is_first:
        best[0] = best[2]


@inner
def _compare(
    heard: Heard, index: NearIndex, highest: float, best: np.ndarray, rows: np.ndarray
) -> bool:
    """Fill in the pair `best[2]`, and say whether it is near enough to be judged."""
    pair = best[2]
    saying = index.sayings[pair.saying]
    start, stop, first, last = pair.start, pair.stop, saying.start, saying.stop
    while not saying.given and start + 1 < stop and first + 1 < last:
        if heard.keys[start] == index.keys[first]:
            start, first = start + 1, first + 1
        elif heard.keys[stop - 1] == index.keys[last - 1]:
            stop, last = stop - 1, last - 1
        else:
            break
    words, term = heard.said.words, index.said.words
    ours = heard.said.phones[words[start].phone : words[stop].phone]
    theirs = index.said.phones[term[first].phone : term[last].phone]
    if not len(ours) or not len(theirs):
        return False
    word = words[stop - 1]
    ending = word.ending if stop == pair.stop else 0
    hisses = theirs[-1] == S or theirs[-1] == Z
    owns = ending == POSSESSIVE and term[last - 1].ending != POSSESSIVE
    by_sound, keeps = _NO_PAIR * LONGEST, False
    for stem in range(
        0 if hisses or not ending else 1, 1 + (owns or (ending == PLURAL and not hisses))
    ):
        apart = distance(ours[: len(ours) - stem * word.ending_phones], theirs, rows)
        if apart <= by_sound:
            by_sound, keeps = apart, stem == 1
    length = max(
        phone_count(heard.said, pair.start, pair.stop) - keeps * word.ending_phones,
        phone_count(index.said, saying.start, saying.stop),
    )
    if by_sound > _SOUND_SHARE * highest * length:
        return False
    written = heard.said.letters[words[start].letter : words[stop].letter - keeps]
    by_letter = distance(written, index.said.letters[term[first].letter : term[last].letter], rows)
    pair.head, pair.tail, pair.keeps_ending = start - pair.start, pair.stop - stop, keeps
    pair.by_sound, pair.by_letter = by_sound, by_letter
    pair.cost = (by_sound + 0.5 * by_letter + 0.05 * keeps) / length
    return pair.cost <= highest


@inner
def phone_count(said: Pronounced, start: int, stop: int) -> int:
    return said.words[stop].phone - said.words[start].phone
