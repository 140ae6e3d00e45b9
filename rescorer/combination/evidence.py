"""What speaks for each choice, as a row of numbers. Nothing here knows a source by name."""

from math import exp, inf, isnan, log, log1p
from typing import NamedTuple

import numpy as np

from rescorer.combination.ballot import Ballot
from rescorer.combination.choices import ABSTAINS
from rescorer.combination.facts import UNKNOWN_LOGPROB, with_logprobs
from rescorer.combination.network import likeness
from rescorer.combination.surroundings import MEASURES, OPTIONAL, measures_of
from rescorer.combination.units import FILLER, NOTHING, NUMBER
from rescorer.kernels.compiled import inner
from rescorer.kernels.hashing import new_table, set_default
from rescorer.lm.combined import LanguageModel
from rescorer.lm.part import Moment
from rescorer.text.alignment import GAP

_VOTES = ("even", "reliable", "reliable_nearby", "independent")
_WORD = ("is_gap", "is_filler", "is_number", "length", "unigram", "is_unknown", "elsewhere")
# The rival is the other choice with the most reliable votes. Each measure gives the lead of the
# choice's voters over the other rows, and their mean. Each optional one gives the voters' mean and
# their share of the vote, and then those of the other rows.
FEATURES = (
    *_VOTES,
    *(f"rival_{name}" for name in _VOTES),
    *(f"{name}_{summary}" for name in MEASURES for summary in ("lead", "mean")),
    *(f"{name}_{of}" for name in OPTIONAL for of in ("mean", "known", "others", "others_known")),
    *("fewness", "gaps", "likeness", "choices", "disputes_nearby"),
    *_WORD,
    *(f"rival_{name}" for name in _WORD),
)
_NAMED = np.dtype([(name, "f4") for name in FEATURES])
_MEASURED_AT, _OPTIONAL_AT, _WORD_AT = map(
    FEATURES.index, ("backing_before_lead", "doubt_mean", "is_gap")
)
_VOTE_COUNT, _MEASURE_COUNT, _OPTIONAL_COUNT, _WORD_COUNT = map(
    len, (_VOTES, MEASURES, OPTIONAL, _WORD)
)
_FIRST_RELATIVE = MEASURES.index("next_lm")  # from here on, a mean is less that of all rows
_LARGEST = 4.0


class Evidence(NamedTuple):
    features: np.ndarray  # float32 [choices, FEATURES]
    rivals: np.ndarray  # of each choice; itself, if it has none


def evidence_of(ballot: Ballot, moment: Moment, lm: LanguageModel | None) -> Evidence:
    units, votes, choices, bounds = ballot.units.table, ballot.votes, ballot.choices, ballot.bounds
    if lm:
        units = with_logprobs(units, ballot.units.sentences, moment, lm)
    features = np.zeros((len(choices), len(FEATURES)), np.float32)
    named, rivals = features.view(_NAMED)[:, 0], np.arange(len(choices))
    first_of, agreed = new_table(len(choices)), np.zeros(len(choices))
    _describe(units, votes, choices, bounds, first_of, agreed, rivals, named)
    _compare(votes, choices, rivals, measures_of(ballot, units), features)
    return Evidence(features, rivals)


@inner
def _describe(
    units: np.ndarray,
    votes: np.ndarray,
    choices: np.ndarray,
    bounds: np.ndarray,
    first_of: np.ndarray,
    agreed: np.ndarray,
    rivals: np.ndarray,
    features: np.ndarray,
) -> None:
    """The features of a choice's own votes, slot and word; and its rival. `agreed` gathers the
    votes for each word in all slots, at the first choice that has it."""
    count = len(votes)
    for at in range(len(choices)):
        own, slot, word = features[at], choices[at].slot, units[choices[at].unit]
        for row in range(votes.shape[1]):
            vote = votes[slot, row]
            own.fewness += vote.even * vote.even
            own.gaps += vote.even * (vote.unit == GAP)
            if vote.choice == at:
                own.even += vote.even
                own.reliable += vote.reliable
                own.reliable_nearby += vote.reliable_nearby
                own.independent += vote.independent
            elif (vote.unit != GAP) & (word.kind != NOTHING):
                own.likeness += vote.even * likeness(units[vote.unit].sound, word.sound)
        own.choices = min((bounds[slot + 1] - bounds[slot] - 1) * own.fewness, 1.0)
        for near in range(max(slot - 2, 0), min(slot + 3, count)):
            own.disputes_nearby += (near != slot) * (bounds[near + 1] - bounds[near] > 1) / 2
        agreed[set_default(first_of, word.key, at)] += own.even * own.even
    for at in range(len(choices)):
        own, slot, word, most = features[at], choices[at].slot, units[choices[at].unit], -1.0
        for other in range(bounds[slot], bounds[slot + 1]):
            if (other != at) & (features[other].reliable > most):
                rivals[at], most = other, features[other].reliable
        own.is_gap = word.kind == NOTHING
        if word.kind != NOTHING:
            own.is_filler, own.is_number = word.kind == FILLER, word.kind >= NUMBER
            own.length, own.unigram = log(1.0 * word.letters) - 1, word.unigram / 5 + 1.5
            own.is_unknown = word.unigram <= UNKNOWN_LOGPROB
            elsewhere = agreed[set_default(first_of, word.key, at)] - own.even * own.even
            own.elsewhere = log1p(elsewhere / (0.3 + count * exp(word.unigram)))


@inner
def _compare(
    votes: np.ndarray,
    choices: np.ndarray,
    rivals: np.ndarray,
    measures: np.ndarray,
    features: np.ndarray,
) -> None:
    """The features of the rival, and of the choice's voters beside the other rows."""
    for at in range(len(choices)):
        own, slot, rival = features[at], choices[at].slot, rivals[at]
        for index in range(_WORD_AT, _WORD_AT + _WORD_COUNT):
            own[index + _WORD_COUNT] = features[rival, index]
        for index in range(_VOTE_COUNT * (rival != at)):
            own[index + _VOTE_COUNT] = features[rival, index]
        for index in range(_MEASURE_COUNT * (rival != at)):
            best, best_other, mean = -inf, -inf, 0.0
            for row in range(votes.shape[1]):
                vote, value = votes[slot, row], measures[slot, row, index]
                mean -= vote.even * value * (index >= _FIRST_RELATIVE)
                if vote.choice == at:
                    best, mean = max(best, value), mean + vote.even * value / own[0]
                elif vote.choice != ABSTAINS:
                    best_other = max(best_other, value)
            own[_MEASURED_AT + 2 * index] = min(max(best - best_other, -_LARGEST), _LARGEST)
            own[_MEASURED_AT + 2 * index + 1] = min(max(mean, -_LARGEST), _LARGEST)
        for index in range(_OPTIONAL_COUNT):
            for row in range(votes.shape[1]):
                vote, value = votes[slot, row], measures[slot, row, _MEASURE_COUNT + index]
                if (vote.even > 0) > isnan(value):
                    place = _OPTIONAL_AT + 4 * index + 2 * (vote.choice != at)
                    own[place + 1] = known = own[place + 1] + vote.even
                    own[place] += (value - own[place]) * vote.even / known
