"""From the sources' hypotheses to every choice that they offer, with its evidence."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rescorer import limits
from rescorer.combination.choices import Choices, choices_of
from rescorer.combination.evidence import features_of
from rescorer.combination.facts import facts_of, with_lm
from rescorer.combination.failures import abstentions_of
from rescorer.combination.network import slots_of
from rescorer.combination.reliability import Reliability, reliability_of
from rescorer.combination.surroundings import measures_of
from rescorer.combination.units import Units, units_of
from rescorer.lm.combined import LanguageModel
from rescorer.lm.part import Moment
from rescorer.ngram.language import is_another
from rescorer.records import Hypothesis
from rescorer.text.alignment import GAP
from rescorer.text.normalisation import normalise
from rescorer.tokens import Sentences

NO_WORD = 0  # in place of a key


class Row(NamedTuple):
    """A hypothesis that votes."""

    hypothesis: Hypothesis
    source: int  # counted from 0; a source's rows stand together, its best first
    share: float  # of its source's vote


class Evidence(NamedTuple):
    facts: np.ndarray  # by unit
    features: np.ndarray  # by choice
    rivals: np.ndarray  # likewise


class Ballot(NamedTuple):
    rows: Sequence[Row]
    texts: list[str]  # normalised, by row
    units: Units
    sentences: Sentences  # the units' keys
    slots: np.ndarray  # [slots, rows]: a unit, or GAP
    choices: Choices
    keys: np.ndarray  # of each choice
    facts: np.ndarray  # by unit, with no LM
    reliability: Reliability

    def evidence(self, moment: Moment, lm: LanguageModel | None) -> Evidence:
        facts = self.facts
        if lm and not is_another(lm.language, moment.record.language):
            facts = with_lm(facts, self.sentences, moment, lm)
        units, slots, choices, trust = self.units.table, self.slots, self.choices, self.reliability
        measures = measures_of(units, slots, choices.bounds, facts, *trust)
        return Evidence(
            facts, *features_of(units, slots, *choices[:3], facts, trust.weights, measures)
        )

    @property
    def is_first(self) -> list[bool]:
        """Whether each row is its source's best."""
        return [a != b for a, b in pairwise([-1, *(row.source for row in self.rows)])]

    def winners(self, odds: np.ndarray) -> np.ndarray:
        """The choice in each slot that has the highest of `odds`."""
        return np.lexsort((-odds, self.choices.slot))[self.choices.bounds[:-1]]


def ballot_of(rows: Sequence[Row], language: str | None) -> Ballot:
    texts = [normalise(row.hypothesis.shown) for row in rows]
    limits.WORDS.check(sum(text.count(" ") + 1 for text in texts))
    units = units_of(texts, language)
    sentences, slots = units.sentences, slots_of(units)
    source = np.array([row.source for row in rows])
    shares = np.array([row.share / (rows[-1].source + 1) for row in rows])
    choices = choices_of(units, slots, abstentions_of(units, slots, shares, source))
    facts = facts_of(units, texts, [row.hypothesis.words for row in rows])
    reliability = reliability_of(choices.chosen_by, shares, source)
    keys = _keys(units, choices.unit)
    return Ballot(rows, texts, units, sentences, slots, choices, keys, facts, reliability)


def right_choices(ballot: Ballot, reference: str, language: str | None) -> np.ndarray:
    """Whether each choice is what the reference has in its slot."""
    own = units_of([normalise(reference)], language)
    table, bounds = ballot.units
    units = Units(
        np.concatenate((table, own.table)), np.append(bounds, len(table) + len(own.table))
    )
    slots = slots_of(units, last_is_reference=True)
    said = _keys(units, slots[(slots[:, :-1] != GAP).any(axis=1), -1])
    return ballot.keys == said[ballot.choices.slot]


def _keys(units: Units, indexes: np.ndarray) -> np.ndarray:
    return np.concatenate((units.table["key"], (NO_WORD,)))[indexes]
