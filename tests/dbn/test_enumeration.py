"""Inference on small random networks, against summing over every assignment."""

from itertools import product

import numpy as np
import pytest

from rescorer.dbn import (
    Derived,
    Hidden,
    Mix,
    Network,
    Observed,
    Sticky,
    Switch,
    Table,
    build,
    reestimate,
)
from rescorer.dbn.network import split

LENGTH = 4
SEEDS = range(40)


def random_network(rng):
    """Two hidden variables, a derived one, perhaps a sticky one, and the observed `word`."""
    sizes = {"a": 2, "d": 2, "b": 2, "word": 3, "topic": 2}
    sticky = [Sticky("topic", 2, rng.choice([0.0, 0.3]))] if rng.random() < 0.6 else []
    earlier = [f"{name}[-{lag}]" for name in ("a", "b", "d", "word") for lag in (1, 2)]
    names = iter(range(1000))

    def some(parents):
        return [str(one) for one in rng.choice(parents, rng.integers(3), replace=False)]

    def table(size, parents, backoff=None):
        shape = [sizes[split(parent)[0]] for parent in parents]
        start = rng.dirichlet(np.ones(size + bool(backoff)), shape)[..., :size]
        return Table(parents, start=start, backoff=backoff, name=f"table {next(names)}")

    def distribution(size, now, depth=2):
        kind = rng.integers(4) if depth else 0
        lower = [distribution(size, now, depth - 1) for _ in range(min(kind, 2))]
        if kind == 2:
            return Mix(lower, some(now + earlier), name=f"mix {next(names)}")
        if kind == 3:
            return Switch(str(rng.choice(now + earlier)), lower)
        return table(size, some(now + earlier + ["topic"] * len(sticky)), *lower)

    word = distribution(3, ["a", "b", "d"])
    if rng.random() < 0.4:  # sparse: a word can rule out a value of `b`
        word = Table(["b"], start=np.array([[0.6, 0.4, 0], [0, 0.3, 0.7]]), name="sparse")
    variables = [
        *sticky,
        Hidden("a", 2, distribution(2, [])),
        Derived("d", ["a", "d[-1]"], np.array([[0, 1], [1, 0]])),
        Hidden("b", 2, distribution(2, ["a", "d"])),
        Observed("word", 3, word),
    ]
    return Network(variables, restart="word" if rng.random() < 0.5 else None)


def joint(network, words):
    """Every assignment, its probability after each slice, and each parameter's share in it."""
    hidden = [one.name for one in network.variables if isinstance(one, Hidden | Sticky)]
    rows = np.array(list(product((0, 1), repeat=len(hidden) * len(words))))
    values = {name: rows[:, index :: len(hidden)] for index, name in enumerate(hidden)}
    values |= {"word": np.tile(words, (len(rows), 1)), "d": np.zeros_like(values["a"])}
    running, after, uses = np.ones(len(rows)), [], []

    def value(parent):
        name, lag = split(parent)
        return values[name][:, now - lag] if now - lag >= first else np.zeros(len(rows), int)

    def probability(part, variable):
        """Also lists (part, context, outcome, term): the terms that each parameter is in."""
        if part is None:
            return np.full(len(rows), 1 / variable.size), []
        context = tuple(map(value, part.parents))
        if isinstance(part, Table):
            start = np.broadcast_to(part.start[context], (len(rows), variable.size))
            own = start[np.arange(len(rows)), value(variable.name)]
            cases = [(variable.size, 1 - start.sum(axis=1), part.backoff)]
            total, terms = own, [(part, context, value(variable.name), own)]
        else:
            last = len(part.cases) - 1
            cases = [
                (i, 1 / (last + 1) if isinstance(part, Mix) else np.minimum(*context, last) == i, c)
                for i, c in enumerate(part.cases)
            ]
            total, terms = 0, []
        for outcome, weight, case in cases:
            lower, inside = probability(case, variable)
            total = total + weight * lower
            terms += [(part, context, outcome, weight * lower)]
            terms += [(*use, weight * term) for *use, term in inside]
        return total, terms

    first = 0
    for now, word in enumerate(words):
        for variable in network.variables:
            if isinstance(variable, Derived):
                values["d"][:, now] = variable.values[tuple(map(value, variable.parents))]
            elif isinstance(variable, Sticky):
                same = values["topic"][:, now] == values["topic"][:, now - 1]
                running = running * (
                    variable.change / 2 + (1 - variable.change) * same if now else 0.5
                )
            else:
                total, terms = probability(variable.distribution, variable)
                running = running * total
                uses += [(*use, term / np.maximum(total, 1e-12)) for *use, term in terms]
        after.append(running / 2 ** (len(hidden) * (len(words) - now - 1)))
        if network.restart and word == 0:
            first = now + 1
    return values, after, uses


@pytest.fixture(params=SEEDS)
def case(request):
    rng = np.random.default_rng(request.param)
    network, words = random_network(rng), rng.integers(3, size=LENGTH)
    return network, build(network), words


def test_forward(case):
    network, model, words = case
    _, after, _ = joint(network, words)
    expected = [weights.sum() for weights in after]
    assert np.cumprod(model.forward({"word": words}).probability) == pytest.approx(
        expected, rel=1e-5
    )


def test_next_word(case):
    network, model, words = case
    totals = np.array([joint(network, [*words[:2], word])[1][-1].sum() for word in range(3)])
    predicted = model.predict("word", {"word": words[:2]})
    assert predicted == pytest.approx(totals / totals.sum(), rel=1e-5)


def test_forward_backward(case):
    network, model, words = case
    values, after, _ = joint(network, words)
    for name in values.keys() - {"word"}:
        expected = after[-1] @ values[name] / after[-1].sum()
        assert model.posterior(name, {"word": words})[:, 1] == pytest.approx(expected, abs=1e-6)


def test_viterbi(case):
    network, model, words = case
    values, after, _ = joint(network, words)
    path = model.viterbi({"word": words})
    is_path = np.all([(values[name] == path[name]).all(axis=1) for name in values], axis=0)
    assert after[-1][is_path] == pytest.approx([after[-1].max()], rel=1e-5)


def test_damped_em(case):
    network, model, words = case
    _, after, uses = joint(network, words)
    updated = reestimate(model, [{"word": words}], model.named, damping=0.25)
    for variable, part in network.uses:
        if isinstance(part, Switch):
            continue
        shape = network.shape(part.parents)
        counts = np.zeros((*shape, len(part.cases) if isinstance(part, Mix) else variable.size + 1))
        for used, context, outcome, share in uses:
            if used is part:
                index = (*context, np.broadcast_to(outcome, len(share)))
                np.add.at(counts, index, share * after[-1] / after[-1].sum())
        old, new = (dense(one, network, part, counts.shape) for one in (model, updated))
        totals = counts.sum(axis=-1)
        seen = totals > 1e-6
        expected = 0.75 * counts[seen] / totals[seen][..., None] + 0.25 * old[seen]
        assert new[seen] == pytest.approx(expected, abs=1e-5)
        assert new.sum(axis=-1) == pytest.approx(1, abs=1e-5)


def dense(model, network, part, shape):
    if isinstance(part, Mix):
        return model.rows(part.name).reshape(shape)
    keys, probability = model.entries(part.name)
    rows = np.zeros((np.prod(shape) // probability.shape[1], probability.shape[1]))
    rows[keys] = probability
    if "topic" not in part.parents:
        return rows.reshape(shape)
    rows = rows.reshape(*network.shape(network.indexing(part)), shape[-1], -1)
    return np.moveaxis(rows, -1, part.parents.index("topic"))


def test_a_forest_scores_like_its_paths(case):
    _, model, _ = case
    words, parent = np.array([1, 2, 0, 1, 2, 1]), np.array([-1, 0, 0, -1, 1, 2])
    forest = model.forward({"word": words}, parent).probability
    for path in ([0, 1, 4], [0, 2, 5], [3]):
        assert forest[path] == pytest.approx(model.forward({"word": words[path]}).probability)


def test_pruned_predictions_still_sum_to_one(case):
    network, _, words = case
    pruned = build(network, beam=0.4)
    assert np.diff(pruned.trellis({"word": words}).states).max() <= 2
    assert pruned.predict("word", {"word": words}).sum() == pytest.approx(1)
    assert pruned.posterior("a", {"word": words}).sum(axis=1) == pytest.approx(1)
