"""Distributions that repeat a stretch of words: what was heard lately, or the prompt."""

import numpy as np

from rescorer.compiled import kernel
from rescorer.features.keys import END_KEY, UNKNOWN_KEY, combine
from rescorer.hashing import ABSENT, get, new_table, set_default
from rescorer.lm.part import Mixture
from rescorer.lm.state import CERTAIN
from rescorer.tokens import NO_PARENT, Tokens

_LENGTHS = ("words", "pairs", "triples")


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
        Mixture(f"{name}.{_LENGTHS[at]}", probability[at], evidence[at], keys[: 0 if at else None])
        for at in range(order)
    ]


@kernel
def _frequencies(
    heard: np.ndarray, key: np.ndarray, parent: np.ndarray, order: int, decay: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    # Only the histories and n-grams that the tokens ask about are counted. Histories grow
    # backwards from the word; `</s>` stands before each turn.
    slots = np.empty((order, len(key), 2), np.int64)
    wanted = new_table(slots.size)
    count = 0
    for token in range(len(key)):
        history, earlier = 0, token
        for length in range(order):
            for which, asked in enumerate((history, combine(key[token], history))):
                slots[length, token, which] = set_default(wanted, asked, count)
                count += slots[length, token, which] == count
            earlier = parent[earlier] if earlier != NO_PARENT else NO_PARENT
            history = combine(history + 1, key[earlier] if earlier != NO_PARENT else END_KEY)

    counts = np.zeros(count)
    learnable, learnable_count = np.empty(len(heard), np.int64), 0
    recency = 1 / CERTAIN
    for position in range(len(heard) - 1, -1, -1):
        word, weight = heard[position].key, recency * heard[position].weight
        recency *= decay
        if word != UNKNOWN_KEY:
            learnable[learnable_count] = word
            learnable_count += 1
        history, earlier = 0, position
        for _ in range(order):
            slot = get(wanted, history)
            if slot == ABSENT:
                break
            counts[slot] += weight
            slot = get(wanted, combine(word, history))
            if slot != ABSENT:
                counts[slot] += weight
            in_turn = earlier > 0 and (earlier == position or heard[earlier].key != END_KEY)
            earlier = earlier - 1 if in_turn else 0
            history = combine(history + 1, heard[earlier].key if in_turn else END_KEY)

    probability = np.full((order, len(key)), np.nan)
    evidence = np.zeros((order, len(key), 1))
    for length in range(order):
        for token in range(len(key)):
            behind = counts[slots[length, token, 0]]
            if behind > 0:
                probability[length, token] = counts[slots[length, token, 1]] / behind
                evidence[length, token, 0] = np.log(behind)
    return probability, evidence, learnable[:learnable_count]
