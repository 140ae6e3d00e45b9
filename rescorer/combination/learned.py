"""What a model keeps from training on several recognizers' transcripts."""

import zlib
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Learned:
    sources: tuple[str, ...]  # those that it has seen
    weights: np.ndarray  # on the numbers of `learned_features`
    cues: np.ndarray  # float32: the weight of each of its cues
    asks_general_english: bool  # for an opinion beside that of the model's own LM

    def odds(self, dense: np.ndarray, cues: np.ndarray) -> np.ndarray:
        return dense @ self.weights + self.cues.take(cues).sum(axis=1)

    @property
    def checksum(self) -> str:
        return f"{zlib.crc32(self.weights.tobytes()):08x}"
