"""The texts that compete for one record: the decoder's own, and those proposed as edits to them."""

from collections.abc import Mapping, Sequence
from math import exp
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from rescorer.ngram.wording import Spoken
from rescorer.records import Hypothesis
from rescorer.results import Change
from rescorer.tokens import Sentences


class Edit(NamedTuple):
    """Replace a text's normalised words [start, stop) with `text`. Either may be empty."""

    start: int
    stop: int
    text: str  # in lower case, it takes the case of its surroundings; else it stays as written
    reason: str


class Proposal(NamedTuple):
    """Edits that stand or fall together."""

    source: int  # the decoder's candidate that they change, whose first-pass scores they take
    edits: tuple[Edit, ...]  # in order, and not overlapping
    origin: str  # for the result
    evidence: tuple[float, ...] = ()  # for a column that knows this origin
    # The natural-log odds that the edits are right, from a proposer that judges its own. With
    # None, the score columns judge the edited text.
    odds: float | None = None


class Lead(NamedTuple):
    """A proposer's judgement that one candidate is likelier than another, by these log odds."""

    candidate: int
    over: int
    odds: float
    stands_alone: bool = False  # whether it would be a candidate without this judgement


class Combination(NamedTuple):
    """Says that the first candidate was made of the others, which are several recognizers'."""

    changes: list[Change]  # from the hypothesis of its `source`
    ranks: list[int | None]  # of each, in the order in which the sources gave them


class Candidates(NamedTuple):
    """Distinct hypotheses: the decoder's, in its order, and then the proposed."""

    hypotheses: list[Hypothesis]
    sentences: Sentences  # the keys of their normalised words
    kind: str  # of first pass; see columns/weights.py
    scores: Mapping[str, np.ndarray]  # by column name, float64; those that are known so far
    warnings: Sequence[str] = ()
    proposals: Sequence[Proposal] = ()  # one for each proposed hypothesis
    # The edits as results report them, by candidate. The decoder's have some only if recased.
    changes: Mapping[int, list[Change]] = MappingProxyType({})
    leads: Sequence[Lead] = ()
    spoken: Spoken | None = None  # the language model's words, where they are not the written ones
    combination: Combination | None = None
    differences: np.ndarray | None = None  # for tuning the guard; see columns/guard.py

    @property
    def decoded(self) -> int:
        """How many are the decoder's."""
        return len(self.hypotheses) - len(self.proposals)

    @property
    def model_words(self) -> Sentences:
        """Known once the language model has scored them."""
        return self.spoken.sentences if self.spoken else self.sentences

    def keys_of(self, candidate: int) -> np.ndarray:
        keys, bounds = self.sentences
        return keys[bounds[candidate] : bounds[candidate + 1]]

    def with_scores(self, scores: Mapping[str, np.ndarray]) -> "Candidates":
        return Candidates._make((*self[:3], {**self.scores, **scores}, *self[4:]))


def softmax(scores: np.ndarray) -> np.ndarray:
    """For a handful of scores, where NumPy's calls would cost more than the arithmetic."""
    values = scores.tolist()
    highest = max(values)
    masses = [exp(value - highest) for value in values]
    total = sum(masses)
    return np.array([mass / total for mass in masses])
