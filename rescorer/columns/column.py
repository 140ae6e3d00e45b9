"""What a score column is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from rescorer.lm.part import Moment
from rescorer.proposals.candidates import Candidates
from rescorer.proposals.proposer import Proposer


class Question(NamedTuple):
    """The arguments of `Column.score`, for one record."""

    candidates: Candidates
    moment: Moment
    weights: Mapping[str, float] | None


@dataclass(frozen=True, kw_only=True)
class Column(ABC):
    """A score of whole hypotheses. It is saved as a `Part` is, and `tune` fits its weight."""

    name: ClassVar[str]
    default_weight: ClassVar[float] = 0.0  # for kinds of first pass that were never tuned
    # Whether a list takes milliseconds or more. Records are then gathered for `score_many`, and
    # the service keeps the work off its event loop.
    slow: ClassVar[bool] = False

    @abstractmethod
    def score(
        self, candidates: Candidates, moment: Moment, weights: Mapping[str, float] | None
    ) -> np.ndarray:
        """One value per candidate. `weights` is None while tuning, when nothing may be skipped."""

    def score_many(self, questions: Sequence[Question]) -> list[np.ndarray]:
        """`score` for each of several records. A column that gains by batches overrides this."""
        return [self.score(*question) for question in questions]

    @property
    def proposers(self) -> Sequence[Proposer]:
        """Those whose proposals this column has learned to judge. They rest at a weight of 0."""
        return ()

    @property
    def reads(self) -> Sequence[str]:
        """The record's context fields that this column can use."""
        return ()
