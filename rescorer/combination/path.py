"""The way through the slots. It changes rows only between pieces, so all of it can be written."""

from math import isnan, log, nan
from typing import NamedTuple

import numpy as np

from rescorer.combination.ballot import Ballot
from rescorer.combination.choices import ABSTAINS
from rescorer.combination.units import DIGITS, NOTHING, NUMBER, SPELLED
from rescorer.kernels.compiled import inner

_OF_ABSTAINING = 1e-6  # the chance of what a row has where it abstains
_OF_WORSE_STYLE = 0.9999  # so `IBM` comes before `i b m`, and digits take the place of digits

# For each row in the order of preference, with its sums since the path could last change rows.
_RUNNER = np.dtype([("row", "i8"), ("right", "f8"), ("logprob", "f8"), ("whole_logprob", "f8")])
_PATH_WORD = np.dtype([("start", "f8"), ("end", "f8"), ("chance", "f8")])


class Path(NamedTuple):
    rows: np.ndarray  # the one that each slot is taken from
    first_words: np.ndarray  # [slots + 1, rows]: how many of its words each row has had by then
    words: np.ndarray  # [normalised words, 3]: start, end and the chance that it is right
    logprob: float
    row_logprobs: dict[int, float]  # of each row's own way


def best_path(ballot: Ballot, chances: np.ndarray, preference: list[int]) -> Path:
    """The fewest expected errors. Of rows that do as well, the first in `preference` is taken."""
    units, votes, count = ballot.units.table, ballot.votes, len(ballot.votes)
    runners = np.zeros(len(preference), _RUNNER)
    runners["row"] = preference
    rows, first_words = np.zeros(count + 1, np.int64), np.zeros((count + 1, len(runners)), np.int64)
    logprob = _choose_rows(units, votes, chances, runners, rows, first_words)
    words = np.empty((sum(first_words[-1].tolist()), 3))
    size = _lay_words(units, votes, chances, runners, rows, words.view(_PATH_WORD)[:, 0])
    by_row = dict(zip(preference, runners["whole_logprob"].tolist(), strict=True))
    return Path(rows[:-1], first_words, words[:size], logprob, by_row)


@inner
def _choose_rows(
    units: np.ndarray,
    votes: np.ndarray,
    chances: np.ndarray,
    runners: np.ndarray,
    rows: np.ndarray,
    first_words: np.ndarray,
) -> float:
    """Fill in `rows` and `first_words`, and return the log probability of the path."""
    count = len(votes)
    # First `rows` marks the slots inside a piece, or inside a number that has digits.
    for row in range(len(runners)):
        last, kind, words = count, NOTHING, 0
        for slot in range(count):
            vote = votes[slot, row]
            unit = units[vote.unit]
            first_words[slot + 1, row] = words = words + unit.words
            if (unit.kind != NOTHING) & (vote.choice != ABSTAINS):
                if (unit.words == 0) | (kind + unit.kind >= NUMBER + DIGITS):
                    for at in range(last + 1, slot + 1):
                        rows[at] = 1
                last, kind = slot, unit.kind
    begin, logprob, first = 0, 0.0, runners[0]
    for slot in range(count):
        best, wants_digits = first, units[votes[slot, first.row].unit].kind == DIGITS
        for at in range(len(runners)):
            runner = runners[at]
            vote = votes[slot, runner.row]
            kind = units[vote.unit].kind
            chance = _OF_ABSTAINING * (1 + (kind == NOTHING) / 2)
            if vote.choice != ABSTAINS:
                chance = max(chances[vote.choice], 2 * _OF_ABSTAINING)
            if (kind == SPELLED) | (wants_digits & (kind == NUMBER)):
                chance *= _OF_WORSE_STYLE
            runner.right = chance + runner.right * (slot > begin)
            runner.logprob = log(chance) + runner.logprob * (slot > begin)
            runner.whole_logprob += log(chance)
            if runner.right > best.right:
                best = runner
        if not rows[slot + 1]:
            for at in range(begin, slot + 1):
                rows[at] = best.row
            begin, logprob = slot + 1, logprob + best.logprob
    return logprob


@inner
def _lay_words(
    units: np.ndarray,
    votes: np.ndarray,
    chances: np.ndarray,
    runners: np.ndarray,
    rows: np.ndarray,
    words: np.ndarray,
) -> int:
    """Fill in `words` and return their number. Times come from a row that has the same word, or
    else from any. A piece is as sure as its least sure unit."""
    begin = end = 0
    start, stop, chance = nan, nan, 1.0
    for slot in range(len(votes)):
        vote = votes[slot, rows[slot]]
        lender = unit = units[vote.unit]
        if unit.kind == NOTHING:
            continue
        if unit.words:
            begin, end, start, stop, chance = end, end + unit.words, nan, nan, 1.0
        merit = 0
        for at in range(len(runners)):
            other = votes[slot, runners[at].row]
            its_merit = 0 if isnan(units[other.unit].end) else 1 + (other.choice == vote.choice)
            if its_merit > merit:
                lender, merit = units[other.unit], its_merit
        if merit:
            start, stop = lender.start if isnan(start) else start, lender.end
        chance = min(chance, chances[vote.choice] * (vote.choice != ABSTAINS))
        length = (stop - start) / (end - begin)
        for at in range(begin, end):
            word = words[at]
            word.start, word.chance = start + length * (at - begin), chance
            word.end = word.start + length
    return end
