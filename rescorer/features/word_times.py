"""Word times as the language model needs them, and lent to hypotheses that lack them."""

from collections.abc import Sequence
from math import nan

import numpy as np

from rescorer.alignment import GAP, align
from rescorer.features.keys import Sentences, encode
from rescorer.records import Word
from rescorer.tokens import NO_TIMES


def has_times(words: Sequence[Word] | None) -> bool:
    return bool(words) and any(word.start is not None for word in words or ())


def word_times(timed: Sequence[Sequence[Word] | None], sentences: Sentences) -> np.ndarray:
    """The start and end of each of `sentences.keys`, from each sentence's `words`, else NaN."""
    if not any(timed):
        return NO_TIMES
    edges: list[float | None] = []
    bounds = sentences.bounds.tolist()
    for words, begin, end in zip(timed, bounds, bounds[1:], strict=False):
        if not words:
            edges += [nan] * (2 * (end - begin))
        elif len(words) == end - begin:
            for word in words:
                edges += word.start, word.end
        else:  # `words` also lists noises or punctuation, or splits the text another way
            edges += _times_by_alignment(words, sentences.keys[begin:end]).ravel().tolist()
    return np.array(edges, np.float32).reshape(-1, 2)


def lend_times(donor: Sequence[Word], text: str) -> list[Word]:
    """The words of `text`, timed like those that they align with in `donor`."""
    spellings = text.split()
    keys, bounds = encode(spellings)
    times = _times_by_alignment(donor, keys).astype(float).round(3).tolist()
    return [
        Word(spelling, times[begin][0], times[end - 1][1])
        if end > begin and times[begin][0] <= times[end - 1][1]
        else Word(spelling)
        for spelling, begin, end in zip(spellings, bounds[:-1], bounds[1:], strict=True)
    ]


def _times_by_alignment(donor: Sequence[Word], keys: np.ndarray) -> np.ndarray:
    """Aligned words take the donor's times. An extra word shares its neighbour's, evenly."""
    donor_keys, bounds = encode([word.word for word in donor])
    if not len(donor_keys) or not len(keys):
        return np.full((len(keys), 2), nan)
    spans = np.array([(word.start, word.end) for word in donor], float)
    pairs = align(donor_keys, keys)
    nearest = np.maximum.accumulate(pairs[:, 0]).clip(0)[pairs[:, 1] != GAP]
    owner = np.repeat(np.arange(len(donor)), np.diff(bounds))[nearest]
    position = np.arange(len(owner)) - np.searchsorted(owner, owner)
    start, length = spans[owner, 0], np.diff(spans[owner])[:, 0] / np.bincount(owner)[owner]
    return np.column_stack([start + position * length, start + (position + 1) * length])
