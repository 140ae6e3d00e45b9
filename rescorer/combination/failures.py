"""Where a row has failed, and so abstains.

That is in a loop or a passage that is its alone, in speech that it skipped, and throughout if it
has little in common with sources that agree. A word is backed if another source has it in its slot.
"""

import numpy as np

from rescorer.combination.pairs import Loop
from rescorer.combination.units import NO_WORD, Units
from rescorer.kernels.compiled import inner
from rescorer.text.alignment import GAP

_SKIP = 8  # so many words missing or added in a row are a failure, and no opinion
_STRANGER = 0.3  # of its words are backed, and as few beside the best-backed row
_FEWEST_BACKED = 4

# Of a row. The run is of slots in which it has no backed word.
_TALLY = np.dtype([("words", "i8"), ("backed", "i8"), ("longest_run", "i8")])


def abstentions_of(
    units: Units, slots: np.ndarray, loops: list[Loop], voters: np.ndarray
) -> np.ndarray:
    """[rows, slots]: whether the row abstains there."""
    abstains, backed = np.zeros(slots.shape[::-1], bool), np.empty(slots.shape[::-1], bool)
    tallies = np.zeros(len(voters), _TALLY)
    _find_backing(units.table, slots, voters, backed, tallies)
    counts = tallies.tolist()
    is_sound = [some > _STRANGER * words and run < _SKIP for words, some, run in counts]
    if all(is_sound) and not loops:
        return abstains

    has_word, shares = slots.T != GAP, voters["share"]
    places = [own.nonzero()[0] for own in has_word] if loops else []
    for row, begin, end, period in loops:
        looping = places[row][begin:end]
        if 2 * np.count_nonzero(backed[row, looping]) < period:  # it may have been said once
            looping = looping[period:]
        abstains[row, looping] = ~backed[row, looping]

    words, some = (has_word > abstains).sum(axis=1), tallies["backed"]
    most = some[some >= np.maximum(words / 2, _FEWEST_BACKED)].max(initial=0)
    is_stranger = some < _STRANGER * np.minimum(words, most)
    abstains[is_stranger] = True
    is_silent = (words == 0) & (len(slots) < _SKIP)  # on a longer record, it has failed
    heard, voting = has_word > abstains, shares @ ((words > 0) & ~is_stranger | is_silent)
    spoken = shares @ heard >= 0.499 * voting
    least_added = 1 if shares @ is_silent > 0.501 else _SKIP
    for row, (_, _, run) in enumerate(counts):
        least_missed = _SKIP if words[row] else 1
        if run >= min(least_missed, least_added):
            stretch, alone = backed[row].cumsum(), heard[row] > backed[row]  # between backed words
            missed = np.bincount(stretch, spoken > has_word[row]) - np.bincount(stretch, alone)
            added = np.bincount(stretch, alone > spoken)
            has_failed = (missed >= least_missed) | (added >= least_added)
            abstains[row] |= has_failed[stretch] > backed[row]
    return abstains


@inner
def _find_backing(
    units: np.ndarray,
    slots: np.ndarray,
    voters: np.ndarray,
    backed: np.ndarray,
    tallies: np.ndarray,
) -> None:
    for row in range(len(voters)):
        tally, source, run = tallies[row], voters[row].source, 0
        for slot in range(len(slots)):
            key, is_backed = units[slots[slot, row]].key, False
            for other in range(len(voters) * (key != NO_WORD)):
                is_backed |= (units[slots[slot, other]].key == key) & (
                    voters[other].source != source
                )
            backed[row, slot], run = is_backed, 0 if is_backed else run + 1
            tally.words += key != NO_WORD
            tally.backed += is_backed
            tally.longest_run = max(tally.longest_run, run)
