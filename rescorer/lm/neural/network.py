"""The trained network, and its pass over a forest of tokens."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rescorer.kernels.compiled import kernel
from rescorer.lm.neural.kernels import multiply, recur, softmax_at
from rescorer.lm.neural.symbols import Symbols
from rescorer.tokens import NO_PARENT


class Plan(NamedTuple):
    """Step 0 reads the start of the sentence, and step i + 1 reads the token `read[i]`."""

    read: np.ndarray  # the tokens that have children, shallowest first
    step: np.ndarray  # for each token, the step that predicts it
    predicted: np.ndarray  # for each step, one of the tokens that it predicts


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
        if shapes != ((4 * size, width + size), (4 * size,), (len(self.symbol_bias), width)):
            raise ValueError("the network's arrays do not fit together")

    @property
    def state_size(self) -> int:
        return 2 * self.projection.shape[1]

    def embed(
        self, previous: np.ndarray, prosody: np.ndarray, cues: dict[int, float]
    ) -> np.ndarray:
        """Each step's input."""
        weights = np.array(list(cues.values()), np.float32)
        inputs = self.embeddings[previous] + np.einsum("c,cw", weights, self.cues[list(cues)])
        if prosody.any():
            for rows in prosody.T:
                inputs += self.prosody[rows]
        return inputs

    def states(self, inputs: np.ndarray, plan: Plan, initial: np.ndarray) -> np.ndarray:
        """The state after each step, given each step's input."""
        states = np.empty((len(inputs) + 1, self.state_size), np.float32)
        states[0] = initial
        source = np.concatenate([[0], plan.step[plan.read] + 1])
        recur(inputs, source, self.gates, self.gate_bias, states)
        return states[1:]

    def probabilities(
        self, states: np.ndarray, step: np.ndarray, symbol: np.ndarray, symbols: Symbols
    ) -> tuple[np.ndarray, np.ndarray]:
        """The probability of each symbol after its step, and the first band's entropy there."""
        width, size = self.projection.shape
        outputs = np.empty((len(states), width), np.float32)
        multiply(np.ascontiguousarray(states[:, :size]), self.projection, outputs)

        cuts = symbols.cuts
        band = cuts.searchsorted(symbol, side="right") - 1
        column = np.where(band == 0, symbol, band - 1)
        probability, entropy = self._softmax(outputs, 0, cuts[1], step, column)
        for index in range(1, band.max() + 1):
            inside, (low, high) = band == index, cuts[index : index + 2]
            within, _ = self._softmax(outputs, low, high, step[inside], symbol[inside] - low)
            probability[inside] *= within
        return probability, entropy

    def _softmax(
        self, outputs: np.ndarray, low: int, high: int, row: np.ndarray, column: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        table, bias = self.embeddings[low:high], self.symbol_bias[low:high]
        return softmax_at(outputs, table, bias, row, column, row.argsort())


def plan_steps(parent: np.ndarray) -> Plan:
    depth, is_parent = _depths(parent)
    (read,) = is_parent.nonzero()
    read = read[depth[read].argsort(kind="stable")]
    step_reading = np.zeros(len(parent) + 1, np.int64)  # the spare last entry serves NO_PARENT
    step_reading[read] = np.arange(1, len(read) + 1)
    step, predicted = step_reading[parent], np.zeros(len(read) + 1, np.int64)
    predicted[step] = np.arange(len(step))
    return Plan(read, step, predicted)


@kernel
def _depths(parent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    depth, is_parent = np.zeros(len(parent), np.int32), np.zeros(len(parent), np.bool_)
    for token, before in enumerate(parent):
        if before != NO_PARENT:
            depth[token], is_parent[before] = depth[before] + 1, True
    return depth, is_parent
