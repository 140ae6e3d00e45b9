"""Speaking rate, pauses and time into the utterance, from word times alone."""

from collections.abc import Sequence

import numpy as np

from rescorer.kernels.compiled import kernel
from rescorer.tokens import NO_PARENT, Tokens

LONG_SILENCE = 1.2  # seconds; as in Ward and Vega, speech after it starts afresh

# The columns of `timing`. The first five are known before the token; the rest need its onset.
TIMING = (
    "rate",  # the previous word's duration over its mean
    "duration",  # the previous word's, in seconds
    "earlier rate",  # that of the word before the previous one
    "earlier pause",  # before the previous word
    "time into utterance",  # until the previous word ended
    "pause",
    "rate before a long silence",
)
_RATE, _DURATION, _EARLIER_RATE, _EARLIER_PAUSE, _ELAPSED, _PAUSE, _LAST_RATE = range(len(TIMING))
_LEAST_ESTIMATE = 0.05  # seconds
_PRIOR_TOKENS = 1.0


def mean_durations(tokens: Tokens, words: Sequence[str]) -> np.ndarray:
    """Each word's mean duration, drawn toward an estimate from its length.

    So a rare word has a sensible mean, and a word never timed has the estimate.
    """
    durations = (tokens.times[:, 1] - tokens.times[:, 0]).astype(np.float64)
    is_timed = durations > 0
    counts = np.bincount(tokens.word[is_timed], minlength=len(words))
    totals = np.bincount(tokens.word[is_timed], durations[is_timed], len(words))
    seen, letters = counts > 0, np.array([len(word) for word in words], float)
    by_length = np.column_stack(
        [np.ones(len(words)), letters - letters[seen].sum() / max(seen.sum(), 1)]
    )
    line = np.linalg.lstsq(by_length[seen], totals[seen] / counts[seen])[0]
    estimates = np.maximum(by_length @ line, _LEAST_ESTIMATE)
    return ((totals + _PRIOR_TOKENS * estimates) / (counts + _PRIOR_TOKENS)).astype(np.float32)


def timing(tokens: Tokens, means: np.ndarray) -> np.ndarray:
    """float32 [tokens, TIMING]; NaN where there is no such word, or it has no times."""
    measures = np.full((len(tokens.word), len(TIMING)), np.nan, np.float32)
    _measure(tokens.times, tokens.parent, tokens.word, means, tokens.times[:, 0].copy(), measures)
    return measures


@kernel
def _measure(
    times: np.ndarray,
    parent: np.ndarray,
    word: np.ndarray,
    means: np.ndarray,
    began: np.ndarray,
    measures: np.ndarray,
) -> None:
    """`began` goes from each token's start to that of the stretch of speech that holds it."""
    for token, before in enumerate(parent):
        if before == NO_PARENT:
            continue
        start, end = times[before, 0], times[before, 1]
        pause = times[token, 0] - end
        # Some decoders give a word no length when they could not place it.
        duration = end - start if end > start else np.nan
        rate = duration / means[word[before]]
        measures[token, _RATE] = rate
        measures[token, _DURATION] = duration
        measures[token, _EARLIER_RATE] = measures[before, _RATE]
        measures[token, _EARLIER_PAUSE] = measures[before, _PAUSE]
        measures[token, _ELAPSED] = end - began[before]
        measures[token, _PAUSE] = pause
        if pause >= LONG_SILENCE:
            measures[token, _LAST_RATE] = rate
        elif not np.isnan(began[before]):
            began[token] = began[before]
