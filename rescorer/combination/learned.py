"""What a model keeps from training on several recognizers' transcripts. `judge.py` applies it."""

import zlib
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Learned:
    sources: tuple[str, ...]  # those that it has seen
    weights: np.ndarray  # on `dense_features`
    cues: np.ndarray  # float32: the weight of each of `cues_of`

    @property
    def checksum(self) -> str:
        return f"{zlib.crc32(self.weights.tobytes()):08x}"
