"""The log odds that each choice is right: a general network, and what training adds to it."""

import zlib
from functools import cache
from pathlib import Path

import numpy as np

from rescorer.combination.ballot import Ballot
from rescorer.combination.choices import ABSTAINS
from rescorer.combination.evidence import Evidence, evidence_of
from rescorer.combination.learned import Learned
from rescorer.combination.units import NO_WORD
from rescorer.features.keys import combine
from rescorer.kernels.compiled import inner
from rescorer.lm.combined import LanguageModel
from rescorer.lm.part import Moment
from rescorer.ngram.files.converted import general_english

GENERAL_FILE = Path(__file__).with_name("general.npz")
CUE_BITS = 20
NO_CUE = 0

_WORD_CUES, _ROW_CUES = 9, 2


def odds_of(
    ballot: Ballot, moment: Moment, lm: LanguageModel, learned: Learned | None
) -> np.ndarray:
    evidence = evidence_of(ballot, moment, lm)
    if learned is None:
        return _general_opinion(evidence.features)[0]
    return learned.odds(*learned_features(ballot, evidence, moment, learned.asks_general_english))


def learned_features(
    ballot: Ballot, evidence: Evidence, moment: Moment, asks_general_english: bool
) -> tuple[np.ndarray, np.ndarray]:
    """For each choice: numbers, of which the first are the general odds; and cues."""
    features, count = evidence.features, len(evidence.features)
    if asks_general_english:
        features = np.concatenate((evidence_of(ballot, moment, _general_lm()).features, features))
    odds, reasons = _general_opinion(features)
    first = np.ones((count, 3), np.float32)
    first[:, 0], first[:, 1] = odds[:count], odds[len(odds) - count :] - odds[:count]
    dense = np.concatenate((first, reasons[:count], evidence.features), axis=1)
    return dense, _cues_of(ballot, evidence.rivals, odds[:count])


@cache
def _general_lm() -> LanguageModel:
    return LanguageModel(general_english().ngram)


def _general_opinion(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The general network's odds, and its last hidden layer."""
    *hidden, last = _layers()
    for weights, bias in hidden:
        features = features.dot(weights)
        features += bias
        np.maximum(features, 0, out=features)
    return (features.dot(last[0]) + last[1]).ravel().astype(float), features


@cache
def _layers() -> list[tuple[np.ndarray, np.ndarray]]:
    """(weights, bias), with rectifiers between them."""
    with np.load(GENERAL_FILE) as file:
        arrays = list(file.values())
    return list(zip(arrays[::2], arrays[1::2], strict=True))


def _cues_of(ballot: Ballot, rivals: np.ndarray, general_odds: np.ndarray) -> np.ndarray:
    """For each disputed choice, hashes of its word, rival, neighbours and voters; else NO_CUE."""
    names = [(row.hypothesis.source or "").encode(errors="replace") for row in ballot.rows]
    voters = np.array([2 * zlib.crc32(name) for name in names]) + ballot.voters["is_best"]
    cues = np.zeros((len(rivals), _WORD_CUES + _ROW_CUES * len(names)), np.int64)
    likeliest = ballot.choices["key"][ballot.winners(general_odds)]
    _fill_cues(ballot.votes, ballot.choices, rivals, likeliest, voters, cues)
    return cues & (1 << CUE_BITS) - 1


@inner
def _fill_cues(
    votes: np.ndarray,
    choices: np.ndarray,
    rivals: np.ndarray,
    likeliest: np.ndarray,
    voters: np.ndarray,
    cues: np.ndarray,
) -> None:
    """The neighbours are the nearest of the `likeliest` words, which are by slot."""
    before, right = NO_WORD, 0
    for at in range(len(choices)):
        slot, word, rival = choices[at].slot, choices[at].key, choices[rivals[at]].key
        while right <= slot or (right < len(votes) and likeliest[right] == NO_WORD):
            right += 1
        if slot and likeliest[slot - 1] != NO_WORD:
            before = likeliest[slot - 1]
        if rivals[at] == at:
            continue
        after = likeliest[right] if right < len(votes) else NO_WORD
        own, of_word, of_rival = cues[at], combine(1, word), combine(2, rival)
        own[0], own[1], own[2] = of_word, of_rival, combine(of_word, rival)
        own[3], own[4] = combine(of_word + 1, before), combine(of_word + 2, after)
        own[5], own[6] = combine(of_rival + 1, before), combine(of_rival + 2, after)
        own[7] = combine(own[3], after)
        for row in range(len(voters)):
            choice, place = votes[slot, row].choice, _WORD_CUES + _ROW_CUES * row
            if choice != ABSTAINS:
                stance = combine(voters[row], 1 * (choice == at))
                own[8] += stance  # who votes for it and who does not, in any order
                own[place] = combine(stance, 1 + (word == NO_WORD) + 2 * (rival == NO_WORD))
                if (choice == at) | (choice == rivals[at]):
                    own[place + 1] = combine(stance + 1, choices[choice].key)
