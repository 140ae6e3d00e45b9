"""Broken-off words, as under `sclite -F`: `th-` matches `the`, and `-ing` matches `going`."""

from collections.abc import Sequence

import numpy as np


def fragment_matches(
    said: Sequence[str], heard: Sequence[str], wanted: bool
) -> tuple[np.ndarray, np.ndarray]:
    """`group` and `likes`: `said[i]` matches `heard[j]` as a fragment if `likes[group[i], j]`."""
    group, likes = np.zeros(len(said), np.int64), [np.zeros(len(heard), bool)]
    if wanted:
        number_of = {word: at for at, word in enumerate(dict.fromkeys(heard))}
        numbers = np.array([number_of[word] for word in heard])
        broken = list(filter(_is_fragment, number_of))
        groups: dict[str, int] = {}
        for word in set(said):
            if _is_fragment(word):
                matched = [other for other in number_of if _is_part(word, other)]
            else:
                matched = [other for other in broken if _is_part(other, word)]
            if matched:
                groups[word] = len(likes)
                likes.append(np.isin(numbers, [number_of[other] for other in matched]))
        group[:] = [groups.get(word, 0) for word in said]
    return group, np.array(likes)


def _is_fragment(word: str) -> bool:
    return len(word) > 1 and "-" in (word[0], word[-1])


def _is_part(fragment: str, word: str) -> bool:
    return word.endswith(fragment[1:]) if fragment[0] == "-" else word.startswith(fragment[:-1])
