"""What heavier fitting found for a profile, in the form in which it is stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from typing import ClassVar

import numpy as np
from msgspec import Struct

from rescorer.columns.reranker.column import Reranker
from rescorer.columns.reranker.features import HASH_BITS, Features
from rescorer.columns.weights import Tuning
from rescorer.engine import Rescorer
from rescorer.kernels.hashing import index_keys
from rescorer.lm.combined import LanguageModel
from rescorer.lm.part import Moment
from rescorer.ngram.vocabulary import word_ids
from rescorer.proposals.candidates import Candidates, Proposal
from rescorer.proposals.corrections import Corrections, Corrector
from rescorer.proposals.proposer import Proposer

LEAST_LISTS = 50  # with fewer, no gain could be told from chance
MOST_RECORDS = 10_000  # a fit uses the latest


@dataclass(frozen=True, kw_only=True)
class _Corrector(Corrector):
    def propose(self, candidates: Candidates, moment: Moment, lm: LanguageModel) -> list[Proposal]:
        return super().propose(candidates, moment, lm) if moment.record.respell else []


@dataclass(frozen=True, kw_only=True)
class ProfileReranker(Reranker):
    """It has a name of its own, so that it adds to a shared model's reranker."""

    name: ClassVar[str] = "profile"

    # A table from each pattern to its place in `pattern_weights`, which is then kilobytes long and
    # not megabytes. Place 0 is for the patterns that have no weight.
    places: np.ndarray | None = None

    def weigh(self, features: Features) -> np.ndarray:
        if self.places is not None:
            features = features._replace(patterns=word_ids(self.places, _spread(features.patterns)))
        return super().weigh(features)

    @cached_property
    def proposers(self) -> Sequence[Proposer]:
        if not (self.corrections and self.corrections.rules):
            return ()
        return (_Corrector(corrections=self.corrections, sharpness=self.sharpness),)


class Packed(Struct, frozen=True):
    """A reranker, with only those of its pattern weights that are not 0."""

    sharpness: float
    prior: dict[str, float]
    measure_weights: list[float]
    patterns: bytes  # little-endian int32
    pattern_weights: bytes  # little-endian float32
    corrections: Corrections | None
    prompted: bool

    @classmethod
    def of(cls, column: Reranker) -> "Packed":
        patterns = np.flatnonzero(column.pattern_weights)
        return cls(
            column.sharpness,
            column.prior,
            column.measure_weights.tolist(),
            patterns.astype("<i4").tobytes(),
            column.pattern_weights[patterns].astype("<f4").tobytes(),
            column.corrections,
            column.prompted,
        )

    def unpacked(self) -> Reranker:
        patterns = np.frombuffer(self.patterns, "<i4")
        return ProfileReranker(
            sharpness=self.sharpness,
            prior=self.prior,
            measure_weights=np.array(self.measure_weights),
            pattern_weights=np.append(np.float32(0), np.frombuffer(self.pattern_weights, "<f4")),
            places=index_keys(_spread(patterns), np.arange(1, len(patterns) + 1)),
            corrections=self.corrections,
            prompted=self.prompted,
        )


class Fit(Struct, frozen=True, dict=True):
    """With no `tunings`, fitting did not win, and changes nothing."""

    basis: str  # see `basis_of`
    held_out: int = 0  # the lists on which it was judged, each by a fit to others
    errors_without: int = 0  # on those lists
    errors_with: int = 0
    tunings: dict[str, Tuning] = {}
    reranker: Packed | None = None

    def suits(self, shared: Rescorer) -> bool:
        return self.basis == basis_of(shared)

    def over(self, model: Rescorer) -> Rescorer:
        if self.reranker:
            model = model.with_column(self._column)
        return model.with_tunings(self.tunings) if self.tunings else model

    @cached_property
    def _column(self) -> Reranker:
        assert self.reranker
        return self.reranker.unpacked()


def basis_of(shared: Rescorer) -> str:
    """What a fit depends on besides the feedback: the release, the model and its weights."""
    return f"{_release()}/{shared.fingerprint}"


def _spread(patterns: np.ndarray) -> np.ndarray:
    """Over the 32 bits by which a table places its keys."""
    return patterns.astype(np.int64) << 32 - HASH_BITS


@cache
def _release() -> str:
    return version("rescorer")
