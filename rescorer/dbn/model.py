"""A network with its parameters, and the questions that it answers."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rescorer.dbn import trellis
from rescorer.dbn.circuit import EMPTY, KEYS, OFFSET, ROWS, WIDTH, Circuit
from rescorer.dbn.counting import Entries
from rescorer.dbn.trellis import NO_SLOT, Layout, Trellis
from rescorer.errors import InputError

Observations = Mapping[str, np.ndarray]  # each observed variable's value in each slice


@dataclass(frozen=True, kw_only=True)
class Model:
    """Made by `build`. It holds only arrays and plain values, so it is saved without its code."""

    variables: list[str]  # in the order of their slots
    sizes: list[int]
    named: dict[str, int]  # the node of each table and mix
    sticky: int  # a slot, or NO_SLOT
    beam: float  # states with less than this share of a belief are dropped

    # See `Circuit`.
    nodes: np.ndarray
    parents: np.ndarray
    children: np.ndarray
    roots: np.ndarray
    keys: np.ndarray
    parameters: np.ndarray
    lookups: np.ndarray

    # See `Layout`.
    observed: np.ndarray
    hidden: np.ndarray
    candidate_bounds: np.ndarray
    candidates: np.ndarray
    remembered: np.ndarray
    restart: int
    change: float

    def forward(
        self, data: Observations, parent: np.ndarray | None = None, start: np.ndarray | None = None
    ) -> Trellis:
        """Each slice's `probability` given those before it, and the beliefs along the way.

        The slices are a chain, or a forest if `parent` names each one's predecessor (or -1).
        `start` is the sticky variable's distribution in a first slice.
        """
        return self._run(data, parent, start, whole=False)

    def predict(self, name: str, history: Observations) -> np.ndarray:
        """The next slice's distribution over `name`, the only observed variable."""
        size, length = self.sizes[self.variables.index(name)], len(history[name])
        parent = np.minimum(np.arange(length + size), length) - 1
        values = np.append(history[name], np.arange(size))
        return self.forward({name: values}, parent).probability[length:]

    def posterior(self, name: str, data: Observations) -> np.ndarray:
        """Forward-backward: [slices, values] probabilities of a variable, given the whole chain."""
        chain, slot = self.trellis(data), self.variables.index(name)
        of_arcs = trellis.backward(chain, self.change)
        slices = np.repeat(np.arange(len(chain.probability)), np.diff(chain.arcs))
        result = np.zeros((len(chain.probability), self.sizes[slot]))
        if slot == self.sticky:
            np.add.at(result, slices, of_arcs)
        else:
            np.add.at(result, (slices, chain.assignments[:, slot]), of_arcs.sum(axis=1))
        return result

    def viterbi(self, data: Observations) -> dict[str, np.ndarray]:
        """The likeliest values of all variables along a chain. Mixes stay summed out."""
        chain = self.trellis(data)
        arcs, lanes = trellis.viterbi(chain, self.change).T
        return {
            name: lanes if slot == self.sticky else chain.assignments[arcs, slot]
            for slot, name in enumerate(self.variables)
        }

    def trellis(self, data: Observations) -> Trellis:
        """All the states and arcs of a chain."""
        chain = self._run(data, None, None, whole=True)
        if not len(chain.probability) or not chain.probability[-1] > 0:
            raise InputError("the chain is empty, or impossible under this network")
        return chain

    def rows(self, name: str, parameters: np.ndarray | None = None) -> np.ndarray:
        """A view of one table's or mix's part of `parameters`."""
        offset, rows, width = self.nodes[self.named[name], [OFFSET, ROWS, WIDTH]]
        flat = self.parameters if parameters is None else parameters
        return flat[offset : offset + rows * width].reshape(rows, width)

    def row_keys(self, name: str) -> np.ndarray:
        """The key of each of a table's `rows`; EMPTY for those not in use."""
        begin, rows = self.nodes[self.named[name], [KEYS, ROWS]]
        return self.keys[begin : begin + rows]

    def entries(self, name: str) -> Entries:
        """A table's parameters, in the form that `build` takes as `known`."""
        used = self.row_keys(name) != EMPTY
        return Entries(self.row_keys(name)[used], self.rows(name)[used])

    @cached_property
    def lanes(self) -> int:
        return 1 if self.sticky == NO_SLOT else self.sizes[self.sticky]

    @cached_property
    def circuit(self) -> Circuit:
        return Circuit(*(getattr(self, name) for name in Circuit._fields))

    @cached_property
    def _layout(self) -> Layout:
        arrays = {name: getattr(self, name) for name in Layout._fields[:5]}
        return Layout(
            **arrays, variables=len(self.sizes), restart=self.restart, change=float(self.change)
        )

    @cached_property
    def _observed_names(self) -> list[str]:
        return [self.variables[slot] for slot in self.observed]

    @cached_property
    def _observed_sizes(self) -> np.ndarray:
        return np.array(self.sizes, np.int64)[self.observed]

    @cached_property
    def _uniform(self) -> np.ndarray:
        return np.full(self.lanes, 1 / self.lanes)

    def _run(
        self, data: Observations, parent: np.ndarray | None, start: np.ndarray | None, whole: bool
    ) -> Trellis:
        observed = np.array([data[name] for name in self._observed_names], np.int64)
        if parent is None:
            parent = np.arange(-1, observed.shape[1] - 1)
        parent = np.ascontiguousarray(parent, np.int32)
        start = self._uniform if start is None else np.ascontiguousarray(start, np.float64)
        if len(start) != self.lanes or not trellis.fits(observed, self._observed_sizes, parent):
            raise InputError("a value, a parent or `start` does not fit this network")
        return trellis.forward(
            self.circuit, self._layout, observed, parent, start, float(self.beam), whole
        )
