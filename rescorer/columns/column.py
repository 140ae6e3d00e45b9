"""What a score column is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rescorer.features.keys import Sentences
from rescorer.lm.part import Moment
from rescorer.records import Hypothesis


@dataclass(slots=True)
class Candidates:
    """The distinct hypotheses of one record, in the decoder's order, with their scores so far."""

    hypotheses: list[Hypothesis]
    sentences: Sentences  # the keys of their normalised words
    ranks: list[int | None]  # in the first pass, from 1; None for a proposed hypothesis
    kind: str  # of first pass; see weights.py
    scores: dict[str, np.ndarray]  # by column name, float64


@dataclass(frozen=True, kw_only=True)
class Column(ABC):
    """A score of whole hypotheses. It is saved as a `Part` is, and `tune` fits its weight."""

    name: ClassVar[str]
    default_weight: ClassVar[float] = 0.0  # for kinds of first pass that were never tuned

    @abstractmethod
    def score(
        self, candidates: Candidates, moment: Moment, weights: Mapping[str, float] | None
    ) -> np.ndarray:
        """One value per candidate. `weights` is None while tuning, when nothing may be skipped."""

    def propose(self, candidates: Candidates, moment: Moment) -> list[tuple[str, int]]:
        """New texts to rank beside the decoder's, each with the candidate that it was made from,
        whose first-pass scores it takes. Only those columns are filled in yet."""
        return []

    @property
    def reads(self) -> Sequence[str]:
        """The record's context fields that this column can use."""
        return ()
