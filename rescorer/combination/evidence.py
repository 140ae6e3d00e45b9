"""What speaks for each choice, as a row of numbers. Nothing here knows a source by name."""

import numpy as np

from rescorer.combination.facts import UNIGRAM, UNKNOWN_LOGPROB
from rescorer.combination.failures import ABSTAINS
from rescorer.combination.network import likeness
from rescorer.combination.reliability import EVEN, RELIABLE, WEIGHINGS
from rescorer.combination.surroundings import BACKING_AFTER, MEASURES, OPTIONAL
from rescorer.combination.units import FILLER, NUMBER
from rescorer.kernels.compiled import inner, kernel
from rescorer.kernels.hashing import get, new_table, set_default
from rescorer.text.alignment import GAP

# Where each group of features begins. "Rival" is the other choice with the most reliable votes.
_VOTES, _RIVAL_VOTES = 0, WEIGHINGS
_MEASURED = 2 * WEIGHINGS  # of each measure: the voters' lead over the others, and their mean
OPTIONAL_AT = _MEASURED + 2 * MEASURES  # the voters' mean and whether known; the same of others
_SLOT = OPTIONAL_AT + 4 * OPTIONAL
_WORD = _SLOT + 5
_RIVAL_WORD = _WORD + 7
FEATURES = _RIVAL_WORD + 7

_LARGEST = 4.0


@kernel
def features_of(
    units: np.ndarray,
    slots: np.ndarray,
    chosen_by: np.ndarray,
    bounds: np.ndarray,
    unit_of: np.ndarray,
    facts: np.ndarray,
    weights: np.ndarray,
    measures: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """float32 [choices, FEATURES], and each choice's rival: itself, if it has none."""
    count, rows = slots.shape
    features, rivals = np.zeros((len(unit_of), FEATURES), np.float32), np.empty_like(unit_of)
    first_of, agreed = new_table(len(unit_of)), np.zeros(len(unit_of))  # each word's votes in all
    for slot in range(count):
        for row in range(rows):
            for weighing in range(WEIGHINGS if chosen_by[slot, row] != ABSTAINS else 0):
                features[chosen_by[slot, row], _VOTES + weighing] += weights[slot, row, weighing]
        for choice in range(bounds[slot], bounds[slot + 1]):
            if unit_of[choice] != GAP:
                first = set_default(first_of, units[unit_of[choice]].key, choice)
                agreed[first] += features[choice, EVEN] ** 2
    for slot in range(count):
        for choice in range(bounds[slot], bounds[slot + 1]):
            own, rival, most = features[choice], choice, -1.0
            for other in range(bounds[slot], bounds[slot + 1]):
                if other != choice and features[other, RELIABLE] > most:
                    rival, most = other, features[other, RELIABLE]
            rivals[choice] = rival
            if rival != choice:
                for weighing in range(WEIGHINGS):
                    own[_RIVAL_VOTES + weighing] = features[rival, weighing]
                _compare(measures[slot], chosen_by[slot], weights[slot], choice, own)
            _pool_optional(measures[slot], chosen_by[slot], weights[slot], choice, own)

            for row in range(rows):
                unit, weight = slots[slot, row], weights[slot, row, EVEN]
                own[_SLOT] += weight**2
                own[_SLOT + 1] += weight * (unit == GAP)
                if min(unit, unit_of[choice]) != GAP and chosen_by[slot, row] != choice:
                    alike = likeness(units[unit].sound, units[unit_of[choice]].sound)
                    own[_SLOT + 2] += weight * alike
            own[_SLOT + 3] = min((bounds[slot + 1] - bounds[slot] - 1) * own[_SLOT], 1)
            for near in range(max(slot - 2, 0), min(slot + 3, count)):
                own[_SLOT + 4] += (near != slot and bounds[near + 1] - bounds[near] > 1) / 2

            for at, one in ((_WORD, choice), (_RIVAL_WORD, rival)):
                own[at] = unit_of[one] == GAP
                if unit_of[one] == GAP:
                    continue
                word, unigram = units[unit_of[one]], facts[unit_of[one], UNIGRAM]
                own[at + 1], own[at + 2] = word.kind == FILLER, word.kind >= NUMBER
                own[at + 3], own[at + 4] = np.log(word.letters) - 1, unigram / 5 + 1.5
                own[at + 5] = unigram <= UNKNOWN_LOGPROB
                elsewhere = max(agreed[get(first_of, word.key)] - features[one, EVEN] ** 2, 0)
                own[at + 6] = np.log1p(elsewhere / (0.3 + count * np.exp(unigram)))
    return features, rivals


@inner
def _compare(
    measures: np.ndarray, chosen_by: np.ndarray, weights: np.ndarray, choice: int, own: np.ndarray
) -> None:
    for measure in range(MEASURES):
        best, best_other, mean, mean_of_all = -np.inf, -np.inf, 0.0, 0.0
        for row in range(len(chosen_by)):
            value = measures[row, measure]
            mean_of_all += weights[row, EVEN] * value
            if chosen_by[row] == choice:
                best, mean = max(best, value), mean + weights[row, EVEN] * value / own[EVEN]
            elif chosen_by[row] != ABSTAINS:
                best_other = max(best_other, value)
        if measure > BACKING_AFTER:
            mean -= mean_of_all
        own[_MEASURED + 2 * measure] = min(max(best - best_other, -_LARGEST), _LARGEST)
        own[_MEASURED + 2 * measure + 1] = min(max(mean, -_LARGEST), _LARGEST)


@inner
def _pool_optional(
    measures: np.ndarray, chosen_by: np.ndarray, weights: np.ndarray, choice: int, own: np.ndarray
) -> None:
    for measure in range(OPTIONAL):
        for row in range(len(chosen_by)):
            value, weight = measures[row, MEASURES + measure], weights[row, EVEN]
            if weight > 0 and not np.isnan(value):
                at = OPTIONAL_AT + 4 * measure + 2 * (chosen_by[row] != choice)
                own[at + 1] += weight
                own[at] += (value - own[at]) * weight / own[at + 1]
