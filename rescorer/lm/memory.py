"""What this conversation, and this speaker, said lately becomes likelier.

Everything fades by words spoken, never by the clock.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from rescorer.features.keys import combine
from rescorer.kernels.compiled import kernel
from rescorer.kernels.hashing import new_table, set_default
from rescorer.lm.cache import cache_mixtures
from rescorer.lm.part import Mixture, Moment, Part, Prediction, WordScaling
from rescorer.lm.state import CERTAIN, speaker_hash
from rescorer.ngram.vocabulary import word_id
from rescorer.tokens import UNKNOWN, Tokens

if TYPE_CHECKING:
    from rescorer.lm.corpus import Fitting

_HALF_LIFE = 1000.0  # in words, for repeated words, pairs and triples

# Three views of the past scale the n-gram: the conversation, the speaker, and the last moments.
_VIEW_HALF_LIVES = np.array([2000.0, 4000.0, 40.0])
_VIEW_PRIORS = np.array([2000.0, 500.0, 300.0])  # words of general speech added to each view
_SPEAKER_VIEW = 1


@dataclass(frozen=True, kw_only=True)
class Memory(Part):
    """`strengths` are the exponents of the three views. Untrained, it only mixes in repeats."""

    name: ClassVar[str] = "memory"
    quick_to_fit: ClassVar[bool] = True
    default_gates: ClassVar[dict[str, list[float]]] = {
        "memory.words": [-4.5, 0.3],
        "memory.pairs": [-3.5, 0.4],
    }

    order: int = 2
    frequency: np.ndarray | None = None  # of each word in general speech, for the views

    @classmethod
    def fit(cls, job: "Fitting") -> "Memory | None":
        if "memory" not in job.contexts:
            return None
        if max(map(len, job.dev.conversations)) == 1:
            return cls()
        counts = np.bincount(job.train.tokens.word, minlength=len(job.ngram.vocabulary))
        frequency = 0.9 * counts / counts.sum() + 0.1 * job.ngram.unigram
        return cls(order=3, frequency=frequency, strengths=(0.3, 0.3, 0.3))

    def predict(self, tokens: Tokens, moment: Moment) -> Prediction | None:
        if not len(moment.heard):
            return None
        effects: list[Mixture | WordScaling] = [
            *cache_mixtures(self.name, moment.heard, tokens, self.order, _HALF_LIFE)
        ]
        if self.frequency is not None and any(self.strengths):
            strengths, views = moment.once(self.name, lambda: (self.strengths, self._views(moment)))
            # Training tries other strengths on the same moment.
            effects.append(views if strengths == self.strengths else self._views(moment))
        return Prediction(effects, ("memory",))

    @property
    def reads(self) -> Sequence[str]:
        return ("conversation", "speaker")

    @property
    def span(self) -> int:
        return self.order - 1

    def _views(self, moment: Moment) -> WordScaling:
        assert self.frequency is not None
        speaker, table = speaker_hash(moment.record.speaker), moment.ngram.vocabulary.table
        exponents = np.array(self.strengths)
        return WordScaling(*_factors(moment.heard, speaker, table, self.frequency, exponents))


@kernel
def _factors(
    heard: np.ndarray,
    speaker: int,
    vocabulary: np.ndarray,
    frequency: np.ndarray,
    exponents: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each word heard: its smoothed frequency in each view over its usual one, to a power.

    Factors are relative to that of a word not heard, so that word's is 1.
    """
    row_of, count = new_table(len(heard)), 0
    words, counts = np.empty(len(heard), np.int32), np.zeros((len(heard), len(exponents)))
    recency, decay = np.full(len(exponents), 1 / CERTAIN), 0.5 ** (1 / _VIEW_HALF_LIVES)
    for said in heard[::-1]:
        row = set_default(row_of, combine(0, said.key), count)
        if row == count:
            words[row] = word_id(vocabulary, said.key)
            count += 1
        for view in range(len(exponents)):
            if view != _SPEAKER_VIEW or said.speaker == speaker:
                counts[row, view] += recency[view] * said.weight
            recency[view] *= decay[view]
    factors = np.ones(count, np.float32)
    for row in range(count):
        if words[row] != UNKNOWN:
            power = np.float32(0)
            for view in range(len(exponents)):
                excess = counts[row, view] / (_VIEW_PRIORS[view] * frequency[words[row]])
                if excess > 1e-3:
                    power += np.float32(exponents[view]) * np.log(np.float32(1 + excess))
            factors[row] = np.exp(min(power, np.float32(20)))
    return words[:count], factors
