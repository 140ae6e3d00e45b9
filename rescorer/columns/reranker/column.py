"""The learned column. It holds what `lm`, `first_pass` and `words` leave unexplained."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from rescorer.columns.column import Column
from rescorer.columns.reranker.features import Features, Measure, features_of
from rescorer.errors import InputError
from rescorer.lm.part import Moment
from rescorer.ngram.files.converted import general_english
from rescorer.proposals.candidates import Candidates
from rescorer.proposals.corrections import Corrections, Corrector
from rescorer.proposals.proposer import Proposer

_RAREST_LOGPROB = -20.0  # about that of an unknown word in the general model


@dataclass(frozen=True, kw_only=True)
class Reranker(Column):
    name: ClassVar[str] = "reranker"

    sharpness: float
    prior: dict[str, float]
    measure_weights: np.ndarray
    pattern_weights: np.ndarray  # float32, by hash
    corrections: Corrections | None = None
    prompted: bool = False
    general: str | None = None  # the checksum of the built-in model, whose scores it weighs

    def __post_init__(self) -> None:
        if self.general not in (None, general_english().checksum):
            raise InputError(
                "the reranker learned beside another built-in model than this pocketsphinx's; "
                "install the release that it was trained with, or train it again"
            )

    @cached_property
    def proposers(self) -> Sequence[Proposer]:
        if self.corrections is None:
            return ()
        return (Corrector(corrections=self.corrections, sharpness=self.sharpness),)

    def features(self, candidates: Candidates, moment: Moment) -> Features:
        return features_of(candidates, moment, self.sharpness, self.prior)

    def score(
        self, candidates: Candidates, moment: Moment, weights: Mapping[str, float] | None
    ) -> np.ndarray:
        learned = self.weigh(self.features(candidates, moment))
        return learned - self._reward_for_unknown * candidates.scores["oov"]

    def weigh(self, features: Features) -> np.ndarray:
        measures, patterns, amounts, bounds = features
        by_pattern = np.add.reduceat(self.pattern_weights.take(patterns) * amounts, bounds[:-1])
        return measures.dot(self.measure_weights) + by_pattern

    @cached_property
    def _reward_for_unknown(self) -> float:
        """Being rare in general English can earn a reward, but not for a word that no one knows."""
        general = self.measure_weights[[Measure.GENERAL_LM, Measure.GENERAL_UNIGRAM]].sum()
        return min(float(general), 0) * _RAREST_LOGPROB

    @property
    def reads(self) -> Sequence[str]:
        return ("prompt",) if self.prompted else ()
