"""Distributions that repeat a stretch of words: what was heard lately, or the prompt."""

import numpy as np

from rescorer.features.keys import END_KEY, NO_KEYS, combine
from rescorer.kernels.compiled import ONE, inner, kernel
from rescorer.kernels.hashing import ABSENT, get, new_table, set_default
from rescorer.lm.part import Mixture
from rescorer.lm.state import CERTAIN
from rescorer.tokens import NO_PARENT, Tokens

_LENGTHS = (".words", ".pairs", ".triples")
_SIEVE_MASK = 4095


def cache_mixtures(
    name: str, heard: np.ndarray, tokens: Tokens, order: int, half_life: float
) -> list[Mixture]:
    """The relative frequencies in `heard` of words, of pairs, and so on up to `order`.

    A word counts half as much every `half_life` words. The evidence for each distribution is
    the log of the count behind it.
    """
    probability, evidence, keys = _frequencies(
        heard, tokens.key, tokens.parent, order, 0.5 ** (1 / half_life)
    )
    return [
        Mixture(name + _LENGTHS[at], probability[at], evidence[at], NO_KEYS if at else keys)
        for at in range(order)
    ]


@kernel
def _frequencies(
    heard: np.ndarray, key: np.ndarray, parent: np.ndarray, order: int, decay: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    slots, wanted, sieve = _wanted_ngrams(key, parent, order)
    keys, weights = np.empty(len(heard) + 1, np.int64), np.zeros(len(heard) + 2)
    total, openings = _weigh(heard, decay, keys, weights)
    seen, followed = _count(keys, weights, wanted, sieve, order, slots.size)

    probability = np.full((order, len(key)), np.nan)
    evidence = np.zeros((order, len(key), 1))
    for length in range(order):
        last = log_of_last = 0.0
        for token, before in enumerate(parent):
            behind = total
            if length:
                behind = openings if before == NO_PARENT else followed[slots[length - 1, before]]
            if behind > 0:
                if behind != last:
                    last, log_of_last = behind, np.log(behind)
                probability[length, token] = seen[slots[length, token]] / behind
                evidence[length, token, 0] = log_of_last
    return probability, evidence, keys


@kernel
def _wanted_ngrams(
    key: np.ndarray, parent: np.ndarray, order: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A slot for each n-gram that ends in a token, by length; a table of those slots; and a sieve
    that most other n-grams fail. N-grams grow backwards, and `</s>` pads them at the start."""
    slots = np.empty((order, len(key)), np.int64)
    wanted, sieve = new_table(2 * slots.size), np.zeros(_SIEVE_MASK + 1, np.uint8)
    for token in range(len(key)):
        ngram, earlier = 0, token
        for length in range(order):
            ngram = combine(ngram, END_KEY if earlier == NO_PARENT else key[earlier])
            earlier = NO_PARENT if earlier == NO_PARENT else parent[earlier]
            slots[length, token] = set_default(wanted, ngram, length * len(key) + token)
            sieve[ngram & _SIEVE_MASK] = 1
    return slots, wanted, sieve


@inner
def _weigh(
    heard: np.ndarray, decay: float, keys: np.ndarray, weights: np.ndarray
) -> tuple[float, float]:
    """Lay the words out after a `</s>`. Returns their weight in all, and that of first words."""
    keys[0], recency = END_KEY, 1 / CERTAIN
    total = openings = 0.0
    for age in range(len(heard)):
        at = np.uint64(len(heard) - age)
        said = heard[at - ONE]
        keys[at], weights[at] = said.key, recency * said.weight
        total += weights[at]
        openings += weights[at + ONE] * (said.key == END_KEY)
        recency *= decay
    return total, openings + weights[1]


@kernel
def _count(
    keys: np.ndarray,
    weights: np.ndarray,
    wanted: np.ndarray,
    sieve: np.ndarray,
    order: int,
    slot_count: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The weight with which each wanted n-gram was heard, and that of the words after it.

    Each round lengthens the n-grams and sifts them, with no branch for a processor to guess at.
    """
    seen, followed = np.zeros(slot_count), np.zeros(slot_count)
    ngrams = np.empty(len(keys), np.int64)
    ends, begins = np.empty(len(keys), np.uint32), np.empty(len(keys), np.uint32)
    left = np.uint64(0)
    for end in range(1, len(keys)):
        ngrams[left], ends[left], begins[left] = combine(0, keys[np.uint64(end)]), end, end - 1
        left += sieve[ngrams[left] & _SIEVE_MASK]
    for _ in range(order):
        count, left = left, np.uint64(0)
        for index in range(count):
            slot, end, begin = get(wanted, ngrams[index]), ends[index], begins[index]
            if slot != ABSENT:
                seen[slot] += weights[end]
                followed[slot] += weights[end + ONE]
                ngrams[left], ends[left] = combine(ngrams[index], keys[begin]), end
                begins[left] = begin - (keys[begin] != END_KEY)
                left += sieve[ngrams[left] & _SIEVE_MASK]
    return seen, followed
