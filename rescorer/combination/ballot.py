"""From the sources' hypotheses to every choice that they offer, with its evidence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescorer.combination.choices import Choices, choices_of
from rescorer.combination.evidence import features_of
from rescorer.combination.facts import facts_of
from rescorer.combination.network import slots_of
from rescorer.combination.reliability import reliability_of
from rescorer.combination.surroundings import measures_of
from rescorer.combination.units import Units, units_of
from rescorer.lm.combined import LanguageModel
from rescorer.lm.part import Moment
from rescorer.records import Hypothesis
from rescorer.text.alignment import GAP
from rescorer.text.normalisation import normalise

NO_WORD = 0  # in place of a key


class Row(NamedTuple):
    """A hypothesis that votes."""

    hypothesis: Hypothesis
    source: int  # counted from 0
    share: float  # of its source's vote


class Ballot(NamedTuple):
    rows: Sequence[Row]
    units: Units
    slots: np.ndarray  # [slots, rows]: a unit, or GAP
    choices: Choices
    facts: np.ndarray  # by unit
    doubt: np.ndarray  # by row
    # By choice.
    keys: np.ndarray
    features: np.ndarray
    rivals: np.ndarray

    def winners(self, odds: np.ndarray) -> np.ndarray:
        """The choice in each slot that has the highest of `odds`."""
        return np.lexsort((-odds, self.choices.slot))[self.choices.bounds[:-1]]


def ballot_of(rows: Sequence[Row], moment: Moment, lm: LanguageModel | None) -> Ballot:
    units = units_of(_texts(rows), moment.record.language)
    slots = slots_of(units)
    source = np.array([row.source for row in rows])
    shares = np.array([row.share for row in rows]) / (source.max() + 1)
    choices = choices_of(units, slots, shares)
    facts = facts_of(units, [row.hypothesis.words for row in rows], moment, lm)
    backing, weights, doubt = reliability_of(choices.chosen_by, shares, source)
    measures = measures_of(units.table, slots, choices.bounds, facts, backing, weights, doubt)
    evidence = features_of(units.table, slots, *choices[:3], facts, weights, measures)
    return Ballot(rows, units, slots, choices, facts, doubt, _keys(units, choices.unit), *evidence)


def right_choices(ballot: Ballot, reference: str, language: str | None) -> np.ndarray:
    """Whether each choice is what the reference has in its slot."""
    units = units_of([*_texts(ballot.rows), normalise(reference)], language)
    slots = slots_of(units, last_is_reference=True)
    said = _keys(units, slots[(slots[:, :-1] != GAP).any(axis=1), -1])
    return ballot.keys == said[ballot.choices.slot]


def _texts(rows: Sequence[Row]) -> list[str]:
    return [normalise(row.hypothesis.shown) for row in rows]


def _keys(units: Units, indexes: np.ndarray) -> np.ndarray:
    return np.concatenate((units.table["key"], (NO_WORD,)))[indexes]
