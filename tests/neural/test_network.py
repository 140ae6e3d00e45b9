"""The compiled network against a plain float64 LSTM. No PyTorch is needed."""

import numpy as np
import pytest
from scipy.special import expit, softmax

from rescorer.lm.neural.kernels import multiply
from rescorer.lm.neural.network import Network, plan_steps
from rescorer.lm.neural.symbols import Symbols
from rescorer.tokens import BEGIN, END, UNKNOWN

WIDTH, SIZE = 12, 20


def symbols_for(repeated, vocabulary):
    words = np.repeat(np.arange(3, 3 + repeated), 2)
    return Symbols.fit(words, np.random.default_rng(0).dirichlet(np.ones(vocabulary)))


def random_network(symbols):
    random = np.random.default_rng(1)
    shapes = {
        "embeddings": (len(symbols), WIDTH),
        "cues": (0, WIDTH),
        "prosody": (1, WIDTH),
        "gates": (4 * SIZE, WIDTH + SIZE),
        "gate_bias": 4 * SIZE,
        "projection": (WIDTH, SIZE),
        "symbol_bias": len(symbols),
    }
    return Network(**{k: random.normal(0, 0.5, v).astype(np.float32) for k, v in shapes.items()})


def run(network, symbols, parent, symbol):
    plan = plan_steps(parent, symbol, symbols.end)
    states = network.states(plan, np.zeros((0, 0), np.uint8), {}, np.zeros(2 * SIZE))
    return network.probabilities(states, plan, symbol, symbols)[0]


def plain_probability(network, symbols, history, symbol):
    hidden, cell = np.zeros(SIZE), np.zeros(SIZE)
    for read in [symbols.end, *history]:
        gates = network.gates @ np.append(network.embeddings[read], hidden) + network.gate_bias
        admit, keep, news, show = gates.reshape(4, -1)
        cell = expit(keep) * cell + expit(admit) * np.tanh(news / 2)
        hidden = expit(show) * np.tanh(cell)
    logits = network.embeddings @ (network.projection @ hidden) + network.symbol_bias
    first, *later = map(softmax, np.split(logits, symbols.cuts[1:-1]))
    return np.concatenate([first, *(first[gate] * band for gate, band in enumerate(later))])[symbol]


@pytest.mark.parametrize("rows, depth, units", [(1, 1, 1), (2, 8, 4), (5, 37, 7), (33, 130, 9)])
def test_multiply_handles_sizes_that_do_not_fill_its_tiles(rows, depth, units):
    random = np.random.default_rng(0)
    left, right = (random.normal(size=(n, depth)).astype(np.float32) for n in (rows, units))
    product = np.empty((rows, units), np.float32)
    multiply(left, right, product)
    assert product == pytest.approx(left @ right.T, abs=1e-4)


@pytest.mark.parametrize("repeated", [5, 4000])
def test_a_forest_scores_as_its_paths_do_one_by_one(repeated):
    symbols = symbols_for(repeated, 5000)
    network, random = random_network(symbols), np.random.default_rng(2)
    parent = np.array([random.integers(-1, token) for token in range(300)], np.int32)
    symbol = random.integers(symbols.rare, len(symbols), len(parent)).astype(np.int32)
    histories = []
    for before in parent:
        histories.append([] if before < 0 else [*histories[before], symbol[before]])
    expected = [
        plain_probability(network, symbols, *one) for one in zip(histories, symbol, strict=True)
    ]
    assert run(network, symbols, parent, symbol) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("repeated", [0, 1022, 1023, 3069, 3070, 40_000])
def test_the_vocabulary_sums_to_one_wherever_the_bands_are_cut(repeated):
    symbols = symbols_for(repeated, 41_000)
    parent = np.full(len(symbols.of_word), -1, np.int32)
    probability = symbols.share * run(random_network(symbols), symbols, parent, symbols.of_word)
    assert probability.sum() == pytest.approx(1, abs=1e-9)
    assert probability[BEGIN] == 0
    assert np.delete(probability, BEGIN).min() > 0


def test_words_that_the_corpus_does_not_repeat_share_a_symbol_by_their_unigrams():
    unigram = np.array([0.1, 0, 0.2, 0.3, 0.3, 0.1])
    symbols = Symbols.fit(np.array([3, 3, 4, END]), unigram)
    assert symbols.of_word[[UNKNOWN, 4, 5]].tolist() == [symbols.rare] * 3
    assert symbols.share == pytest.approx([0.2, 0, 1, 1, 0.6, 0.2])


def test_arrays_that_do_not_fit_never_reach_a_kernel():
    arrays = vars(random_network(symbols_for(5, 10)))
    with pytest.raises(ValueError, match="do not fit"):
        Network(**arrays | {"gates": arrays["gates"][:-1]})
