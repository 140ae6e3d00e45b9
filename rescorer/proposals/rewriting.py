"""Applying rules to a text. A rewritten text is known by its hash, so none is built until wanted.

The hash is a polynomial in the words' keys, so that of a spliced text follows from its pieces'.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescorer.features.keys import combine, keys_of
from rescorer.kernels.compiled import inner, kernel
from rescorer.kernels.hashing import ABSENT, FACTOR, get, index_keys, new_table, set_default
from rescorer.kernels.sorting import best_first

HASH, START, STOP, RULE = range(4)  # the columns of `rewrites`
_MOST_RULES_A_PATTERN = 8


class RuleTable(NamedTuple):
    patterns: np.ndarray  # from the hash of a pattern, or of its beginning, to its row of `choices`
    choices: np.ndarray  # [patterns, _MOST_RULES_A_PATTERN] rules, then ABSENT
    meant: np.ndarray  # [rules, 2]: the hash of the replacement, and the factor for its length
    preference: np.ndarray  # between rules that give the same text, the higher wins

    @classmethod
    def of(cls, heard: Sequence[str], meant: Sequence[str], preference: np.ndarray) -> "RuleTable":
        """Of the rules for one pattern, the first few are kept."""
        listed: dict[int, list[int]] = {}
        for rule, pattern in enumerate(heard):
            for beginning in prefix_hashes(keys_of(pattern.split()))[1:, 0].tolist():
                rules = listed.setdefault(beginning, [])
            rules.append(rule)
        choices = np.full((len(listed), _MOST_RULES_A_PATTERN), ABSENT)
        for row, rules in zip(choices, listed.values(), strict=True):
            row[: len(rules)] = rules[:_MOST_RULES_A_PATTERN]
        replacements = [prefix_hashes(keys_of(words.split()))[-1] for words in meant]
        table = index_keys(np.array(list(listed), np.int64), np.arange(len(listed)))
        return cls(table, choices, np.array(replacements, np.int64).reshape(-1, 2), preference)


@kernel
def prefix_hashes(keys: np.ndarray) -> np.ndarray:
    """For each length from 0: the hash of that many first words, and the factor to that power."""
    hashes = np.empty((len(keys) + 1, 2), np.int64)
    hashes[0, 0], hashes[0, 1] = 0, 1
    for at, key in enumerate(keys):
        hashes[at + 1, 0] = _extended(hashes[at, 0], key)
        hashes[at + 1, 1] = FACTOR * hashes[at, 1]
    return hashes


@kernel
def text_hashes(keys: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(bounds) - 1, np.int64)
    for text in range(len(hashes)):
        for at in range(bounds[text], bounds[text + 1]):
            hashes[text] = _extended(hashes[text], keys[at])
    return hashes


@inner
def _extended(text: int, key: int) -> int:
    return text * FACTOR + key


@kernel
def rewrites(
    patterns: np.ndarray,
    choices: np.ndarray,
    meant: np.ndarray,
    preference: np.ndarray,
    keys: np.ndarray,
) -> np.ndarray:
    """Each text that one rule makes of `keys`: its hash, its best rule, and that rule's span."""
    prefix, matches = prefix_hashes(keys), _matches(patterns, choices, keys)
    found, seen, count = np.empty((len(matches), 4), np.int64), new_table(len(matches)), 0
    for begin, end, rule in matches:
        shift = prefix[len(keys) - end, 1]
        tail = prefix[-1, 0] - prefix[end, 0] * shift
        text = (prefix[begin, 0] * meant[rule, 1] + meant[rule, 0]) * shift + tail
        at = set_default(seen, combine(0, text), count)
        if at == count or preference[rule] > preference[found[at, RULE]]:
            found[at, HASH], found[at, RULE] = text, rule
            found[at, START], found[at, STOP] = begin, end
            count += at == count
    return found[:count]


@kernel
def _matches(
    patterns: np.ndarray, choices: np.ndarray, keys: np.ndarray
) -> list[tuple[int, int, int]]:
    matches = []
    for begin in range(len(keys)):
        pattern = 0
        for end in range(begin + 1, len(keys) + 1):
            pattern = _extended(pattern, keys[end - 1])
            row = get(patterns, pattern)
            if row == ABSENT:
                break
            for rule in choices[row]:
                if rule != ABSENT:
                    matches.append((begin, end, rule))
    return matches


@kernel
def best_supported(
    hashes: np.ndarray, weights: np.ndarray, known: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """The texts, not `known`, with most weight in all: the heaviest row of each, and the sum."""
    first_row = new_table(len(hashes) + len(known))
    for text in known:
        set_default(first_row, combine(0, text), len(hashes))
    support, heaviest = np.zeros(len(hashes) + 1), np.arange(len(hashes) + 1)
    firsts = [0][:0]
    for row, text in enumerate(hashes):
        first = set_default(first_row, combine(0, text), row)
        support[first] += weights[row]
        if first == row:
            firsts.append(row)
        elif first < row and weights[row] > weights[heaviest[first]]:
            heaviest[first] = row
    distinct = np.array(firsts)
    leaders = distinct[best_first(support[distinct])[:most]]
    return heaviest[leaders], support[leaders]
