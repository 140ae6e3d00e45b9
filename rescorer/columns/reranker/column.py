"""The learned column. It holds what `lm`, `first_pass` and `words` leave unexplained."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rescorer.columns.column import Candidates, Column, Proposal
from rescorer.columns.reranker.features import Features, features_of, softmax
from rescorer.lm.part import Moment
from rescorer.proposals.corrections import SOURCES, Corrections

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

    def propose(
        self, candidates: Candidates, weights: Mapping[str, float] | None
    ) -> list[Proposal]:
        # With no weight, this column could not judge what it proposed.
        if self.corrections is None or (weights is not None and not weights[self.name]):
            return []
        shares = softmax(self.sharpness * candidates.scores["first_pass"][:SOURCES]).tolist()
        texts = [hypothesis.text for hypothesis in candidates.hypotheses]
        return self.corrections.propose(texts, shares)

    def features(self, candidates: Candidates, moment: Moment) -> Features:
        return features_of(candidates, moment.prompt_keys, self.sharpness, self.prior)

    def score(
        self, candidates: Candidates, moment: Moment, weights: Mapping[str, float] | None
    ) -> np.ndarray:
        # Being rare in general English can earn a reward, but not for a word that no one knows.
        reward = min(self.measure_weights[:2].sum(), 0) * _RAREST_LOGPROB
        return self.weigh(self.features(candidates, moment)) - reward * candidates.scores["oov"]

    def weigh(self, features: Features) -> np.ndarray:
        measures, patterns, amounts, bounds = features
        by_pattern = np.add.reduceat(self.pattern_weights[patterns] * amounts, bounds[:-1])
        return measures @ self.measure_weights + by_pattern

    @property
    def reads(self) -> Sequence[str]:
        return ("prompt",) if self.prompted else ()
