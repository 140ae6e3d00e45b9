"""Expectation-maximisation, damped as in Wiggers and Rothkrantz (2006)."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from rescorer.dbn.circuit import EMPTY, KIND, MIX, SIZE, add_counts
from rescorer.dbn.counting import relative_frequencies
from rescorer.dbn.model import Model, Observations
from rescorer.dbn.trellis import backward

LEAST_GAIN = 1e-3  # in mean log probability, for a round to be worth another


def reestimate(
    model: Model, chains: Iterable[Observations], learn: Collection[str], damping: float = 0.0
) -> Model:
    """One round of EM on the tables and mixes named in `learn`.

    Each keeps the share `damping` of its old probabilities. No table gains an entry.
    """
    counts = np.zeros(len(model.parameters))
    for data in chains:
        chain = model.trellis(data)
        add_counts(model.circuit, chain.assignments, backward(chain, model.change), counts)
    parameters = np.array(model.parameters)
    for name in learn:
        old, seen = model.rows(name, parameters), model.rows(name, counts)
        kind, size = model.nodes[model.named[name], [KIND, SIZE]]
        if kind == MIX:
            old, seen = old.reshape(-1, 1), seen.reshape(-1, 1)
            contexts = np.arange(len(old)) // model.rows(name).shape[1]
        else:
            keys = model.row_keys(name)
            contexts = np.where(keys == EMPTY, EMPTY, keys // (size + 1))
        old[:] = (1 - damping) * relative_frequencies(contexts, seen, old) + damping * old
    return replace(model, parameters=parameters)


def train(
    model: Model,
    chains: Sequence[Observations],
    dev: Sequence[Observations],
    learn: Collection[str],
    damping: float = 0.0,
    rounds: int = 10,
) -> Model:
    """Rounds of EM on `chains`, for as long as they make `dev` likelier."""
    best = mean_logprob(model, dev)
    for _ in range(rounds):
        updated = reestimate(model, chains, learn, damping)
        gain = mean_logprob(updated, dev) - best
        if gain > 0:
            model, best = updated, best + gain
        if not gain > LEAST_GAIN:
            break
    return model


def mixes(model: Model) -> list[str]:
    """The names of the model's mixes, whose weights are learned on held-out data."""
    return [name for name, node in model.named.items() if model.nodes[node, KIND] == MIX]


def mean_logprob(model: Model, chains: Iterable[Observations]) -> float:
    with np.errstate(divide="ignore"):
        logprobs = [np.log(model.forward(data).probability) for data in chains]
    return float(np.concatenate(logprobs).mean())
