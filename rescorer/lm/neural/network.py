"""The trained network, and its pass over a forest of tokens."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rescorer.kernels.compiled import inner
from rescorer.lm.neural.kernels import constant_term, multiply, recur, softmax_at
from rescorer.lm.neural.symbols import Symbols
from rescorer.tokens import NO_PARENT

_TABLED_SYMBOLS = 1024  # the commonest have their term of the gates worked out in advance


class Plan(NamedTuple):
    """A step reads the start of the sentence or a token with children, the shallowest first."""

    # By step.
    previous: np.ndarray  # the symbol that it reads
    source: np.ndarray  # 1 more than the step before it, or 0 for the first
    predicted: np.ndarray  # one of the tokens that it predicts
    # By token.
    step: np.ndarray  # that predicts it
    order: np.ndarray  # the tokens, sorted by that step


@dataclass(frozen=True, kw_only=True)
class Network:
    """One LSTM layer. Its input is a sum of embeddings, and its softmax reuses `embeddings`."""

    embeddings: np.ndarray  # float32 throughout; [symbols, width]
    cues: np.ndarray  # [cues, width]
    prosody: np.ndarray  # [prosody rows, width]
    gates: np.ndarray  # [4 * size, width + size], in PyTorch's order; all four feed a sigmoid
    gate_bias: np.ndarray
    projection: np.ndarray  # [width, size]
    symbol_bias: np.ndarray

    def __post_init__(self) -> None:
        width, size = self.projection.shape
        shapes = (self.gates.shape, self.gate_bias.shape, self.embeddings.shape)
        fitting = (4 * size, width + size), (4 * size,), (len(self.symbol_bias), width)
        if shapes != fitting or {self.cues.shape[1], self.prosody.shape[1]} != {width}:
            raise ValueError("the network's arrays do not fit together")

    @property
    def state_size(self) -> int:
        return 2 * self.projection.shape[1]

    def states(
        self, plan: Plan, prosody: np.ndarray, cues: dict[int, float], initial: np.ndarray
    ) -> np.ndarray:
        """The state after each step. `prosody` has each step's rows of that table."""
        input_weights, hidden_weights, by_symbol, by_prosody = self._terms
        weighed = np.array([*cues], np.int64), np.array([*cues.values()], np.float32)
        constant = constant_term(self.cues, *weighed, input_weights, self.gate_bias)
        states = np.empty((len(plan.source) + 1, self.state_size), np.float32)
        states[0] = initial
        tables = by_symbol, by_prosody, self.embeddings, input_weights, hidden_weights
        recur(plan.source, plan.previous, prosody, constant, *tables, states)
        return states[1:]

    def probabilities(
        self, states: np.ndarray, plan: Plan, symbol: np.ndarray, symbols: Symbols
    ) -> tuple[np.ndarray, np.ndarray]:
        """The probability of each token's symbol, and the first band's entropy there."""
        outputs = np.empty((len(states), len(self.projection)), np.float32)
        multiply(states, self.projection, outputs)

        def in_band(band: int, column: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, ...]:
            rows = slice(*symbols.cuts[band : band + 2].tolist())
            table, bias = self.embeddings[rows], self.symbol_bias[rows]
            return softmax_at(outputs, table, bias, plan.step, column, wanted)

        if len(symbols.cuts) == 2:
            return in_band(0, symbol, plan.order)  # type: ignore[return-value]
        bands = (symbols.cuts.searchsorted(symbol, side="right") - 1).astype(symbol.dtype)
        probability, entropy = in_band(0, np.where(bands, bands - 1, symbol), plan.order)
        for band in range(1, bands.max() + 1):
            inside = plan.order[bands[plan.order] == band]
            probability *= in_band(band, symbol - int(symbols.cuts[band]), inside)[0]
        return probability, entropy

    @cached_property
    def _terms(self) -> tuple[np.ndarray, ...]:
        """The gates' weights on the input and on the hidden vector, and what the first make of the
        commonest symbols and of each row of prosody."""
        input_weights, hidden_weights = map(np.copy, np.hsplit(self.gates, [len(self.projection)]))
        tables = []
        for inputs in (self.embeddings[:_TABLED_SYMBOLS], self.prosody):
            tables.append(np.empty((len(inputs), len(self.gates)), np.float32))
            multiply(inputs, input_weights, tables[-1])
        return input_weights, hidden_weights, *tables


def plan_steps(parent: np.ndarray, symbol: np.ndarray, start: int) -> Plan:
    """`symbol` has each token's, and `start` is read before a sentence."""
    rows = np.empty((len(Plan._fields) + 2, len(parent) + 1), np.int64)
    steps, tokens = _breadth_first(parent, symbol, start, rows), len(parent)
    return Plan(
        rows[0, :steps], rows[1, :steps], rows[2, :steps], rows[3, :tokens], rows[4, :tokens]
    )


@inner
def _breadth_first(parent: np.ndarray, symbol: np.ndarray, start: int, rows: np.ndarray) -> int:
    """Fill the rows of a plan, with two more to work in. Returns the number of steps."""
    previous, source, predicted, step, order = rows[0], rows[1], rows[2], rows[3], rows[4]
    first_child, next_sibling = rows[5], rows[6]  # the spare last place serves NO_PARENT
    for token in range(len(first_child)):
        first_child[token] = NO_PARENT
    for token in range(len(parent) - 1, -1, -1):
        next_sibling[token], first_child[parent[token]] = first_child[parent[token]], token
    previous[0], source[0], predicted[0] = start, 0, first_child[NO_PARENT]
    current, steps, placed = 0, 1, 0
    while current < steps:
        token = predicted[current]
        while token != NO_PARENT:
            step[token], order[placed], placed = current, token, placed + 1
            if first_child[token] != NO_PARENT:
                previous[steps], source[steps] = symbol[token], current + 1
                predicted[steps], steps = first_child[token], steps + 1
            token = next_sibling[token]
        current += 1
    return steps
