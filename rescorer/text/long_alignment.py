"""Aligning transcripts of any length in linear time, one window after another."""

from itertools import pairwise

import numpy as np

from rescorer.text.alignment import DELETION, INSERTION, MATCH, edit_steps, steps_of
from rescorer.tokens import Sentences

_WINDOW, _WIDEST_WINDOW = 600, 9_600  # words
_SURE_STEPS, _SURE_MATCHES = 24, 14  # so many matches in so many steps are no accident


def steps_between(first: Sentences, second: Sentences) -> tuple[np.ndarray, np.ndarray]:
    """As `edit_steps`, but the steps between long sentences may not be the very fewest."""
    if len(first.keys) <= 2 * _WINDOW:
        return edit_steps(first, second)
    sides = ([keys[a:b] for a, b in pairwise(bounds)] for keys, bounds in (first, second))
    steps = [_in_windows(a, b) for a, b in zip(*sides, strict=True)]
    return np.concatenate(steps), np.cumsum([0, *map(len, steps)])


def _in_windows(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Keep a window's steps up to its last sure match. With none, try a wider window."""
    parts, width = [], _WINDOW
    while min(len(a), len(b)) > width:
        steps = steps_of(a[:width], b[:width])
        is_match = steps == MATCH
        recent = np.convolve(is_match, np.ones(_SURE_STEPS))[: len(steps)]
        sure = np.flatnonzero((is_match & (recent >= _SURE_MATCHES))[: len(steps) - width // 6])
        if len(sure) and sure[-1] >= _SURE_STEPS:
            steps, width = steps[: sure[-1]], _WINDOW
        elif width < _WIDEST_WINDOW:
            width *= 2
            continue
        parts.append(steps)
        a, b = a[np.count_nonzero(steps != INSERTION) :], b[np.count_nonzero(steps != DELETION) :]
    return np.concatenate([*parts, steps_of(a, b)])
