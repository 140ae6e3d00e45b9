"""Naming the words that a context favours most and least, for `rescorer inspect`."""

from collections.abc import Sequence

import numpy as np

_SHOWN = 8
_ENOUGH_TOKENS = 100  # as in Roy et al.; lowered where few words have as many
_FEWEST_CANDIDATES = 60


def extreme_words(
    words: Sequence[str], log_gains: np.ndarray, counts: np.ndarray
) -> dict[str, dict[str, float]]:
    """The largest gains and losses, in nats, among words frequent enough to be trusted."""
    enough = np.clip(np.sort(counts)[-_FEWEST_CANDIDATES:][0], 1, _ENOUGH_TOKENS)
    (frequent,) = np.nonzero(counts >= enough)
    ranked = frequent[np.argsort(log_gains[frequent], kind="stable")]
    gains = [(words[word], round(float(log_gains[word]), 2)) for word in ranked]
    return {
        "most": {word: gain for word, gain in gains[::-1][:_SHOWN] if gain > 0},
        "least": {word: gain for word, gain in gains[:_SHOWN] if gain < 0},
    }
