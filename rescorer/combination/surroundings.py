"""What each row is like around a slot that is in dispute."""

from math import isnan, log, log1p, nan

import numpy as np

from rescorer.combination.ballot import Ballot
from rescorer.combination.network import likeness
from rescorer.combination.reliability import NEARBY
from rescorer.combination.units import FILLER, NOTHING
from rescorer.kernels.compiled import inner
from rescorer.text.alignment import GAP

# "Next" is the slot and the two after it. A stretch is the run of disputed slots that holds it.
MEASURES = (
    "backing_before",
    "backing_after",
    "next_lm",
    "next_unigram",
    "next_words",
    "stretch_lm",
    "stretch_unigram",
    "stretch_words",
    "stretch_sound",  # how like the other rows' it is
    "stretch_letters",  # how near their number is to the other rows'
    "gap_length",
    "words_nearby",
    "fluency_nearby",
    "trust",
    "repeats",  # whether the same word stands close by
)
# These are known in every slot, but NaN in a row that has no confidences or no times.
OPTIONAL = ("doubt", "pace", "silence")

_MEASURED = np.dtype([(name, "f8") for name in MEASURES + OPTIONAL])
_SUMS = np.dtype([("lm", "f8"), ("unigram", "f8"), ("words", "f8"), ("letters", "f8")])
_STRETCH = 4  # the most slots of a stretch that count, on each side
_NATS = 5.0  # the unit of log probabilities


def measures_of(ballot: Ballot, units: np.ndarray) -> np.ndarray:
    """[slots, rows, MEASURES + OPTIONAL]. `units` are the ballot's, with their probabilities."""
    votes, voters, edges = ballot.votes, ballot.voters, ballot.units.bounds
    count, rows = votes.shape
    measures = np.zeros((count, rows, len(MEASURES + OPTIONAL)))
    named, sums = measures.view(_MEASURED)[:, :, 0], np.zeros((count + 1, rows), _SUMS)
    _run_along_rows(units, votes, sums, named)
    sounds = np.empty(rows, np.uint64)
    _measure_disputes(units, edges, votes, voters, ballot.bounds, sums, sounds, named)
    return measures


@inner
def _run_along_rows(
    units: np.ndarray, votes: np.ndarray, sums: np.ndarray, measures: np.ndarray
) -> None:
    """The running `sums` of real words, and the optional measures. The silence is that before a
    word, or that which a row has in place of a word."""
    for row in range(votes.shape[1]):
        before, ended, done = sums[0, row], nan, 0
        for slot in range(len(votes)):
            unit, own, after = (
                units[votes[slot, row].unit],
                measures[slot, row],
                sums[slot + 1, row],
            )
            is_word = unit.kind > FILLER
            after.lm = before.lm + is_word * unit.logprob / _NATS
            after.unigram = before.unigram + is_word * unit.unigram / _NATS
            after.words = before.words + is_word
            after.letters = before.letters + is_word * unit.letters
            own.doubt, own.pace, own.silence, before = 1 - unit.confidence, nan, nan, after
            if not isnan(unit.end):
                usual = 0.08 + 0.06 * unit.letters  # seconds
                own.pace = log((min(unit.end - unit.start, 3.0) + 0.02) / usual)
                for at in range(done, 0 if isnan(ended) else slot + 1):
                    measures[at, row].silence = log1p(5 * min(max(unit.start - ended, 0.0), 2.0))
            if unit.kind != NOTHING:
                ended, done = unit.end, slot + 1


@inner
def _measure_disputes(
    units: np.ndarray,
    edges: np.ndarray,
    votes: np.ndarray,
    voters: np.ndarray,
    bounds: np.ndarray,
    sums: np.ndarray,
    sounds: np.ndarray,
    measures: np.ndarray,
) -> None:
    """`edges` bound each row's units, and `bounds` each slot's choices."""
    count, rows, opening = len(votes), len(voters), 0
    for slot in range(count):
        if bounds[slot + 1] - bounds[slot] == 1:
            opening = slot + 1
            continue
        begin, end = max(opening, slot - _STRETCH), slot + 1
        while end < min(slot + _STRETCH + 1, count) and bounds[end + 1] - bounds[end] > 1:
            end += 1
        first, last = max(slot - NEARBY, 0), min(slot + NEARBY + 1, count)
        usual_letters = 0.0
        for row in range(rows):
            sounds[row] = 0
            for at in range(begin, end):
                unit = units[votes[at, row].unit]
                sounds[row] |= unit.sound * (unit.kind != FILLER)
            letters = sums[end, row].letters - sums[begin, row].letters
            measures[slot, row].stretch_letters = letters
            usual_letters += votes[slot, row].reliable * letters
        for row in range(rows):
            own, index = measures[slot, row], votes[slot, row].unit
            own.backing_before = votes[slot - 1, row].backing if slot else 1.0
            own.backing_after = votes[slot + 1, row].backing if slot + 1 < count else 1.0
            low, high = sums[slot, row], sums[min(slot + 3, count), row]
            own.next_lm, own.next_unigram = high.lm - low.lm, high.unigram - low.unigram
            own.next_words = high.words - low.words
            low, high = sums[begin, row], sums[min(end + 2, count), row]
            own.stretch_lm, own.stretch_unigram = high.lm - low.lm, high.unigram - low.unigram
            own.stretch_words = high.words - low.words
            for at in range(rows):
                own.stretch_sound += votes[slot, at].reliable * likeness(sounds[row], sounds[at])
            own.stretch_letters = -log1p(abs(own.stretch_letters - usual_letters))
            low, high = sums[first, row], sums[last, row]
            words, lift = high.words - low.words, high.lm - low.lm - high.unigram + low.unigram
            own.words_nearby, own.fluency_nearby = log1p(words), _NATS * lift / (words + 3)
            own.trust = -log(voters[row].doubt)
            if index == GAP:
                left = right = slot
                while left > first and votes[left - 1, row].unit == GAP:
                    left -= 1
                while right + 1 < last and votes[right + 1, row].unit == GAP:
                    right += 1
                own.gap_length = log(2.0 + right - left)
                continue
            for at in range(max(index - 3, edges[row]), min(index + 4, edges[row + 1])):
                if (at != index) & (units[at].key == units[index].key):
                    own.repeats = max(own.repeats, 1 / abs(at - index))
