"""What a result's scores say of other weights, and of why its winner won."""

from collections import defaultdict
from functools import lru_cache

import numpy as np

from rescorer.columns.weights import Weights, with_lm_weight
from rescorer.results import Ranked

LM_FACTORS = np.linspace(0, 3, 13)  # times the LM weight in force


def lm_unit(weights: Weights) -> float:
    """What LM_FACTORS multiply."""
    return weights.get("lm") or 1 / float(LM_FACTORS[-1])


def other_winners(ranked: list[Ranked], weights: Weights) -> tuple[dict[str, int], list[int]]:
    """The place of the winner with each column's weight at 0, and at each of LM_FACTORS."""
    ranks = [one.first_pass_rank or np.inf for one in ranked]
    order = sorted(range(len(ranked)), key=ranks.__getitem__)  # the decoder's, which breaks ties
    columns = np.array([[*map(ranked[place].scores.get, weights)] for place in order])
    switched_off, others = _other_weights(tuple(weights.items()))
    winners = [order[row] for row in (columns @ others).argmax(axis=0).tolist()]
    return dict(zip(switched_off, winners, strict=False)), winners[len(switched_off) :]


@lru_cache(maxsize=64)
def _other_weights(in_force: tuple[tuple[str, float], ...]) -> tuple[list[str], np.ndarray]:
    """The names to switch off, and a column of weights for each; then one for each LM factor."""
    weights = dict(in_force)
    swept = [with_lm_weight(weights, lm) for lm in LM_FACTORS * lm_unit(weights)]
    if "guard" in weights and weights["lm"]:  # it was worked out for the weights in force
        for moved, factor in zip(swept, LM_FACTORS, strict=True):
            moved["guard"] *= factor
    names = [name for name, weight in in_force if weight and name != "first_pass"]
    zeroed = [swept[0] if name == "lm" else weights | {name: 0.0} for name in names]
    return names, np.array([[one[name] for one in (*zeroed, *swept)] for name in weights])


def reasons(winner: Ranked, first: Ranked, weights: Weights) -> dict[str, float]:
    """The winner's lead, by column. What each context added is taken out of `lm` and named."""
    lead: dict[str, float] = defaultdict(float)
    for hypothesis, sign in ((winner, 1), (first, -1)):
        for name, score in hypothesis.scores.items():
            lead[name] += sign * weights[name] * score
        for token in hypothesis.tokens or []:
            for name, added in token.context.items():
                lead[name] += sign * weights["lm"] * added
                lead["lm"] -= sign * weights["lm"] * added
    lead["lm"] += lead.pop("unigram", 0)  # a correction to the n-gram, and as large
    largest_first = sorted(lead.items(), key=lambda item: -item[1])
    return {name: round(amount, 2) for name, amount in largest_first if round(amount, 2)}
