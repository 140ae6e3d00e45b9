"""A decoder's word graph, as flat arrays."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Lattice:
    """One entry of each array per link.

    Nodes are numbered in topological order, from the start (0) to the one final node
    (`node_count - 1`). Links are sorted by source, and each lies on a complete path.
    """

    node_count: int
    source: np.ndarray  # int32
    target: np.ndarray  # int32
    label: np.ndarray  # int32 index into `labels`
    labels: list[str]  # the decoder's spellings; one that normalises to nothing is no word
    acoustic: np.ndarray  # float64 natural log, higher is better, before `scale`
    lm: np.ndarray | None  # float64 natural log, unweighted; None if the decoder gave none
    times: np.ndarray  # float32 [links, 2]: start and end in seconds, NaN where unknown
    scale: float  # from the header or the decoder's convention; the record's `scale` overrides it
    word_penalty: float = 0.0  # what the first pass added per word, on the scale of `lm`

    @property
    def holds_posteriors(self) -> bool:
        """Whether the scores out of a node are the logs of probabilities that sum to about 1,
        as in a confusion network. The decoder's LM is then already in them."""
        if self.lm is not None or self.scale != 1 or self.acoustic.max() > 0.5:
            return False
        sums = np.bincount(self.source, np.exp(self.acoustic))
        return bool(np.mean(np.abs(sums - 1) < 0.05) > 0.7 and self.acoustic.any())
