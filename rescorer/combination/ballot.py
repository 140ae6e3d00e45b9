"""From the sources' hypotheses to every choice that they offer, and the votes for each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescorer import limits
from rescorer.combination.choices import VOTER, votes_of
from rescorer.combination.facts import add_listed_facts
from rescorer.combination.failures import abstentions_of
from rescorer.combination.network import slots_of
from rescorer.combination.pairs import order_and_loops
from rescorer.combination.reliability import weigh_votes
from rescorer.combination.units import Units, units_of
from rescorer.records import Hypothesis
from rescorer.text.alignment import GAP
from rescorer.text.normalisation import normalise

_VOTES = limits.Limit(1_000_000, "words and gaps in the transcripts to combine, once lined up")


class Row(NamedTuple):
    """A hypothesis that votes."""

    hypothesis: Hypothesis
    source: int  # counted from 0; a source's rows stand together, its best first
    share: float  # of its source's vote


class Ballot(NamedTuple):
    rows: Sequence[Row]
    texts: list[str]  # normalised, by row
    units: Units
    # See choices.py.
    voters: np.ndarray
    votes: np.ndarray
    choices: np.ndarray
    bounds: np.ndarray

    def winners(self, odds: np.ndarray) -> np.ndarray:
        """The choice in each slot that has the highest of `odds`."""
        return np.lexsort((-odds, self.choices["slot"]))[self.bounds[:-1]]


def ballot_of(rows: Sequence[Row], language: str | None) -> Ballot:
    texts = [normalise(row.hypothesis.shown) for row in rows]
    limits.WORDS.check(sum([text.count(" ") + 1 for text in texts]))
    units = units_of(texts, language)
    add_listed_facts(units.table, texts, [row.hypothesis.words for row in rows])
    order, loops = order_and_loops(units.sentences)
    slots = slots_of(units, order)
    _VOTES.check(slots.size)
    voters = _voters(rows)
    counted = votes_of(units.table, slots, abstentions_of(units, slots, loops, voters), voters)
    weigh_votes(counted[0], voters)
    return Ballot(rows, texts, units, voters, *counted)


def right_choices(ballot: Ballot, reference: str, language: str | None) -> np.ndarray:
    """Whether each choice is what the reference has in its slot."""
    (table, _, bounds), own = ballot.units, units_of([normalise(reference)], language)
    units = Units.of(
        np.append(table[:-1], own.table), np.append(bounds, bounds[-1] + own.bounds[1])
    )
    order = [*order_and_loops(ballot.units.sentences)[0], len(ballot.rows)]
    slots = slots_of(units, order, last_is_reference=True)
    said = units.table["key"][slots[(slots[:, :-1] != GAP).any(axis=1), -1]]
    return ballot.choices["key"] == said[ballot.choices["slot"]]


def _voters(rows: Sequence[Row]) -> np.ndarray:
    count = rows[-1].source + 1
    voters = [
        (source, not at or source != rows[at - 1].source, share / count, 0.0, 0.0)
        for at, (_, source, share) in enumerate(rows)
    ]
    return np.array(voters, VOTER)
