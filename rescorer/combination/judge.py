"""The log odds that each choice is right: a general network, and what training adds to it."""

import zlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rescorer.combination.ballot import NO_WORD, Ballot, Evidence
from rescorer.combination.failures import ABSTAINS
from rescorer.combination.learned import Learned
from rescorer.features.keys import combine
from rescorer.kernels.compiled import kernel
from rescorer.lm.combined import LanguageModel
from rescorer.lm.part import Moment
from rescorer.ngram.files.converted import general_english

GENERAL_FILE = Path(__file__).with_name("general.npz")
CUE_BITS = 20
NO_CUE = 0

_WORD_CUES, _ROW_CUES = 9, 2


class Opinion(NamedTuple):
    """The general network's. It knows no source by name."""

    odds: np.ndarray
    reasons: np.ndarray  # its last hidden layer


@cache
def _layers() -> list[tuple[np.ndarray, np.ndarray]]:
    """(weights, bias), with rectifiers between them."""
    with np.load(GENERAL_FILE) as file:
        arrays = list(file.values())
    return list(zip(arrays[::2], arrays[1::2], strict=True))


def opinion_on(features: np.ndarray) -> Opinion:
    *hidden, last = _layers()
    for weights, bias in hidden:
        features = np.maximum(features @ weights + bias, 0)
    return Opinion((features @ last[0] + last[1])[:, 0].astype(float), features)


def odds_of(
    ballot: Ballot, evidence: Evidence, moment: Moment, learned: Learned | None
) -> np.ndarray:
    if learned is None:
        return opinion_on(evidence.features).odds
    return learned.odds(*learned_features(ballot, evidence, moment, learned.asks_general_english))


def learned_features(
    ballot: Ballot, evidence: Evidence, moment: Moment, asks_general_english: bool
) -> tuple[np.ndarray, np.ndarray]:
    """For each choice: numbers, of which the first are the general odds; and cues."""
    own = first = opinion_on(evidence.features)
    if asks_general_english:
        first = opinion_on(ballot.evidence(moment, LanguageModel(general_english().ngram)).features)
    odds = first.odds, own.odds - first.odds, np.ones(len(own.odds))
    dense = np.column_stack((*odds, first.reasons, evidence.features))
    return dense, _cues_of(ballot, evidence.rivals, first.odds)


def _cues_of(ballot: Ballot, rivals: np.ndarray, general_odds: np.ndarray) -> np.ndarray:
    """For each disputed choice, hashes of its word, rival, neighbours and voters; else NO_CUE."""
    names = [(row.hypothesis.source or "").encode(errors="replace") for row in ballot.rows]
    sources = np.array([zlib.crc32(name) for name in names])
    around = ballot.keys[ballot.winners(general_odds)]
    chosen_by, _, _, slot = ballot.choices
    return _cues(ballot.keys, rivals, slot, around, chosen_by, 2 * sources + ballot.is_first)


@kernel
def _cues(
    keys: np.ndarray,
    rivals: np.ndarray,
    slot_of: np.ndarray,
    around: np.ndarray,
    chosen_by: np.ndarray,
    voters: np.ndarray,
) -> np.ndarray:
    before, after = np.zeros_like(around), np.zeros_like(around)
    for slot in range(1, len(around)):
        back = len(around) - slot
        before[slot] = around[slot - 1] if around[slot - 1] != NO_WORD else before[slot - 1]
        after[back - 1] = around[back] if around[back] != NO_WORD else after[back]
    cues = np.full((len(keys), _WORD_CUES + _ROW_CUES * len(voters)), NO_CUE)
    for choice, slot in enumerate(slot_of):
        if rivals[choice] == choice:
            continue
        own, word, rival = cues[choice], keys[choice], keys[rivals[choice]]
        own[0], own[1], own[2] = combine(1, word), combine(2, rival), combine(own[0] + word, rival)
        own[3], own[4] = combine(own[0], before[slot]), combine(own[0] + 1, after[slot])
        own[5], own[6] = combine(own[1], before[slot]), combine(own[1] + 1, after[slot])
        own[7] = combine(own[3], after[slot])
        for row, voter in enumerate(voters):
            if chosen_by[slot, row] == ABSTAINS:
                continue
            stance, at = (
                combine(voter, chosen_by[slot, row] == choice),
                _WORD_CUES + _ROW_CUES * row,
            )
            own[8] += stance  # who votes for it and who does not, in any order
            own[at] = combine(stance, 1 + (word == NO_WORD) + 2 * (rival == NO_WORD))
            if chosen_by[slot, row] == choice:
                own[at + 1] = combine(stance + 1, word)
            elif chosen_by[slot, row] == rivals[choice]:
                own[at + 1] = combine(stance + 1, rival)
        for at in range(len(own)):
            own[at] &= (1 << CUE_BITS) - 1
    return cues
