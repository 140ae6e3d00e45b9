"""Applying rules to texts. A rewritten text is known by its hash, so none is built until wanted.

The hash is a polynomial in the words' keys, so that of a spliced text follows from its pieces'.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rescorer.features.keys import END_KEY, combine, keys_of
from rescorer.kernels.compiled import inner, kernel
from rescorer.kernels.growing import with_room
from rescorer.kernels.hashing import ABSENT, FACTOR, get, index_keys, new_table, set_default

OPENING, CLOSING = "<s>", "</s>"  # rules see these words around a text
_OPENING_KEY = 8906905867695369310

# One rule, applied to one text from its word `begin`, where OPENING is word 0.
REWRITE = np.dtype(
    [*((name, "i8") for name in ("hash", "text", "begin", "rule")), ("weight", "f8")]
)
_RULE = np.dtype(
    [
        ("hash", "i8"),  # of the replacement
        ("shift", "i8"),  # the factor, to the power of the replacement's length
        ("preference", "i8"),  # between rules that make the same of one text, the higher wins
        ("rate", "f8"),
    ]
)
_MOST_RULES_A_PATTERN = 8


class RuleTable(NamedTuple):
    patterns: np.ndarray  # from the hash of a pattern, or of its beginning, to its row of `choices`
    choices: np.ndarray  # [patterns, _MOST_RULES_A_PATTERN] rules, then ABSENT
    rules: np.ndarray  # _RULE

    @classmethod
    def of(
        cls,
        heard: Sequence[str],
        meant: Sequence[str],
        rates: Sequence[float],
        times: Sequence[int],
    ) -> "RuleTable":
        """Of the rules for one pattern, the first few are kept."""
        listed: dict[int, list[int]] = {}
        for rule, pattern in enumerate(heard):
            for beginning, _ in _prefixes(pattern)[1:]:
                sharing = listed.setdefault(beginning, [])
            sharing.append(rule)
        choices = np.full((len(listed), _MOST_RULES_A_PATTERN), ABSENT)
        for row, sharing in zip(choices, listed.values(), strict=True):
            row[: len(sharing)] = sharing[:_MOST_RULES_A_PATTERN]
        rules = np.array([(*_prefixes(words)[-1], 0, 0) for words in meant], _RULE)
        rules["preference"], rules["rate"] = np.argsort(np.lexsort([times, rates])), rates
        table = index_keys(np.array(list(listed), np.int64), np.arange(len(listed)))
        return cls(table, choices, rules)


def _prefixes(words: str) -> list[list[int]]:
    keys = keys_of(words.split())
    hashes = np.empty((len(keys) + 1, 2), np.int64)
    _hash_prefixes(keys, hashes)
    return hashes.tolist()


@inner
def _hash_prefixes(keys: np.ndarray, hashes: np.ndarray) -> None:
    """For each length from 0: the hash of that many first words, and the factor to that power."""
    hashes[0, 0], hashes[0, 1] = 0, 1
    for at in range(len(keys)):
        hashes[at + 1, 0] = _extended(hashes[at, 0], keys[at])
        hashes[at + 1, 1] = FACTOR * hashes[at, 1]


@inner
def _extended(text: int, key: int) -> int:
    return text * FACTOR + key


@kernel
def with_rewrites(
    earlier: np.ndarray,
    patterns: np.ndarray,
    choices: np.ndarray,
    rules: np.ndarray,
    keys: np.ndarray,
    bounds: np.ndarray,
    trust: np.ndarray,
    first_number: int,
) -> np.ndarray:
    """The `earlier` REWRITEs, and then those of the first `len(trust)` texts, which are numbered
    from `first_number`. Each weighs its text's `trust` times its rule's rate."""
    found, count = with_room(earlier, len(earlier), len(earlier) + 1), len(earlier)
    room = bounds[len(trust)] + 3
    words, prefix = np.empty(room, np.int64), np.empty((room, 2), np.int64)
    for text in range(len(trust)):
        length, first = bounds[text + 1] - bounds[text] + 2, count
        for at in range(1, length - 1):
            words[at] = keys[bounds[text] + at - 1]
        words[0], words[length - 1] = _OPENING_KEY, END_KEY
        _hash_prefixes(words[:length], prefix)
        for begin in range(length):
            pattern = 0
            for end in range(begin + 1, length + 1):
                pattern = _extended(pattern, words[end - 1])
                row = get(patterns, pattern)
                if row == ABSENT:
                    break
                if count + _MOST_RULES_A_PATTERN > len(found):
                    found = with_room(found, count, count + 256)
                shift = prefix[length - end, 1]
                tail = prefix[length, 0] - prefix[end, 0] * shift
                for choice in range(_MOST_RULES_A_PATTERN):
                    if choices[row, choice] == ABSENT:
                        break
                    one, rule = found[count], rules[choices[row, choice]]
                    one.hash = (prefix[begin, 0] * rule.shift + rule.hash) * shift + tail
                    one.text, one.begin, one.rule = first_number + text, begin, choices[row, choice]
                    one.weight = trust[text] * rule.rate
                    count += 1
        count = first + _keep_preferred(found[first:count], rules, new_table(count - first))
    return found[:count]


@inner
def _keep_preferred(found: np.ndarray, rules: np.ndarray, places: np.ndarray) -> int:
    """Move one of the rewrites that give each text to the front, and count them."""
    count = 0
    for row in range(len(found)):
        one = found[row]
        at = set_default(places, combine(0, one.hash), count)
        if at == count or rules[one.rule].preference > rules[found[at].rule].preference:
            found[at] = one
            count += at == count
    return count


@kernel
def best_supported(
    found: np.ndarray, keys: np.ndarray, bounds: np.ndarray, most: int
) -> np.ndarray:
    """The heaviest of the REWRITEs for each of the `most` texts with most weight in all, with that
    total for its weight. The texts that are given are left out."""
    first_row = new_table(len(found) + len(bounds))
    for text in range(len(bounds) - 1):
        known = _OPENING_KEY
        for at in range(bounds[text], bounds[text + 1]):
            known = _extended(known, keys[at])
        set_default(first_row, combine(0, _extended(known, END_KEY)), len(found))
    support, heaviest = np.zeros(len(found)), np.empty(len(found), np.int64)
    for row in range(len(found)):
        first = set_default(first_row, combine(0, found[row].hash), row)
        heaviest[row] = row if first == row else ABSENT
        if first <= row:
            support[first] += found[row].weight
            if found[row].weight > found[heaviest[first]].weight:
                heaviest[first] = row
    leaders, count = np.empty(most + 1, REWRITE), 0
    for row in range(len(found)):
        if heaviest[row] != ABSENT and (count < most or support[row] > leaders[most - 1].weight):
            place = count
            while place and leaders[place - 1].weight < support[row]:
                leaders[place] = leaders[place - 1]
                place -= 1
            leaders[place] = found[heaviest[row]]
            leaders[place].weight, count = support[row], min(count + 1, most)
    return leaders[:count]
