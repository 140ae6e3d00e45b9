"""From a declared network to the flat arrays that inference runs on."""

from collections.abc import Mapping, Sequence
from math import prod

import numpy as np

from rescorer.dbn import circuit
from rescorer.dbn.counting import Entries, first_entries
from rescorer.dbn.model import Model
from rescorer.dbn.network import (
    Derived,
    Distribution,
    Hidden,
    Mix,
    Network,
    Observed,
    Table,
    Variable,
    below,
    parts_of,
    split,
)
from rescorer.dbn.trellis import NO_SLOT
from rescorer.errors import InputError


def build(
    network: Network,
    labels: Mapping[str, np.ndarray] | None = None,
    *,
    known: Mapping[str, Entries] | None = None,
    beam: float = 0.0,
) -> Model:
    """A model whose tables are `known` by name, or have a `start`, or are counted from `labels`.

    `labels` holds one chain of values for each observed and hidden variable. With no `beam`,
    inference is exact.
    """
    _check_ties(network)
    entries = first_entries(network, labels or {}, known or {})
    builder = _Builder(network, entries)
    for variable in network.variables:
        builder.add(variable)
    slot = builder.slots.index

    hidden, bounds, candidates = [], _Pool(np.int64), _Pool(np.int32)
    for variable in network.variables:
        if isinstance(variable, Hidden):
            child, edges, values = _candidates(network, variable, entries)
            begin = bounds.add(edges + candidates.add(values))
            hidden.append((slot((variable.name, 0)), slot((child, 0)) if child else NO_SLOT, begin))
    observed = [slot((one.name, 0)) for one in network.variables if isinstance(one, Observed)]
    return Model(
        variables=list(network.sizes),
        sizes=list(network.sizes.values()),
        named=builder.named,
        sticky=slot((network.sticky.name, 0)) if network.sticky else NO_SLOT,
        beam=beam,
        nodes=np.array(builder.nodes, np.int64),
        parents=builder.parents.joined().reshape(-1, 2),
        children=builder.children.joined(),
        roots=np.array(builder.roots, np.int64),
        keys=builder.keys.joined(),
        parameters=builder.parameters.joined(),
        lookups=builder.lookups.joined(),
        observed=np.array(observed, np.int64),
        hidden=np.array(hidden, np.int64).reshape(-1, 3),
        candidate_bounds=bounds.joined(),
        candidates=candidates.joined(),
        remembered=np.array([slot((n, lag - 1)) for n, lag in builder.slots if lag], np.int64),
        restart=slot((network.restart, 0)) if network.restart else NO_SLOT,
        change=network.sticky.change if network.sticky else 0.0,
    )


class _Pool:
    """Pieces that will be one array."""

    def __init__(self, dtype: type) -> None:
        self.pieces: list[np.ndarray] = [np.empty(0, dtype)]
        self.size = 0

    def add(self, piece: np.ndarray | Sequence[object]) -> int:
        """Append a piece, and return where it begins."""
        self.pieces.append(np.asarray(piece, self.pieces[0].dtype).ravel())
        begin, self.size = self.size, self.size + self.pieces[-1].size
        return begin

    def joined(self) -> np.ndarray:
        return np.concatenate(self.pieces)


class _Builder:
    def __init__(self, network: Network, entries: Mapping[str, Entries]) -> None:
        self.network, self.entries = network, entries
        self.slots = [(name, 0) for name in network.sizes]
        self.nodes: list[np.ndarray] = []
        self.roots: list[int] = []
        self.named: dict[str, int] = {}
        self.parents, self.children, self.keys = _Pool(np.int64), _Pool(np.int64), _Pool(np.int64)
        self.parameters, self.lookups = _Pool(np.float32), _Pool(np.int32)
        self.parameters.add(np.repeat([0, 1], network.sticky.size if network.sticky else 1))

    def add(self, variable: Variable) -> None:
        if isinstance(variable, Derived):
            node = self._node(circuit.DERIVED, variable, variable.parents, [])
            self.nodes[node][circuit.OFFSET] = self.lookups.add(variable.values)
        elif parts := parts_of(variable):
            uniform = self._node(circuit.UNIFORM, variable, [], [])
            made: dict[Distribution, int] = {}
            for part in parts:
                children = [made[lower] for lower in below(part)] or [uniform]
                kind = {Table: circuit.TABLE, Mix: circuit.MIX}.get(type(part), circuit.SWITCH)
                made[part] = self._node(kind, variable, self.network.indexing(part), children)
                if isinstance(part, Table | Mix):
                    self._store(made[part], self.network.name_of(variable, part), part)
            self.roots.append(made[parts[-1]])

    def _node(
        self, kind: int, variable: Variable, parents: Sequence[str], children: Sequence[int]
    ) -> int:
        shape = self.network.shape(parents)
        terms = [(self._slot(*split(one)), prod(shape[i + 1 :])) for i, one in enumerate(parents)]
        node = np.zeros(circuit.WIDE + 1, np.int64)
        node[circuit.KIND], node[circuit.SIZE] = kind, variable.size
        node[circuit.SLOT] = self._slot(variable.name, 0)
        node[circuit.PARENTS] = self.parents.add(terms) // 2
        node[circuit.PARENTS_END] = self.parents.size // 2
        node[circuit.CHILDREN] = self.children.add(children)
        node[circuit.CHILDREN_END] = self.children.size
        node[circuit.WIDE] = any(self.nodes[child][circuit.WIDE] for child in children)
        self.nodes.append(node)
        return len(self.nodes) - 1

    def _slot(self, name: str, lag: int) -> int:
        self.slots += [(name, back) for back in range(lag + 1) if (name, back) not in self.slots]
        return self.slots.index((name, lag))

    def _store(self, index: int, name: str, part: Table | Mix) -> None:
        """Give a node its parameters, which are those of the first node of that name."""
        node, owner = self.nodes[index], self.named.setdefault(name, index)
        storage = [circuit.OFFSET, circuit.KEYS, circuit.ROWS, circuit.WIDTH]
        if owner != index:
            node[storage] = self.nodes[owner][storage]
        elif isinstance(part, Mix):
            shape = (prod(self.network.shape(part.parents)), len(part.cases))
            node[storage] = self.parameters.add(np.full(shape, 1 / shape[1])), 0, *shape
        else:
            keys, probability = self.entries[name]
            is_sticky = self.network.sticky_name in part.parents
            width = self.network.sizes[str(self.network.sticky_name)] if is_sticky else 1
            table, rows = circuit.hash_table(keys)
            values = np.zeros((len(table), width), np.float32)
            values[rows] = probability
            node[storage] = self.parameters.add(values), self.keys.add(table), *values.shape
        node[circuit.WIDE] |= isinstance(part, Table) and node[circuit.WIDTH] > 1


def _check_ties(network: Network) -> None:
    shapes: dict[str, object] = {}
    for variable, part in network.uses:
        if isinstance(part, Table | Mix):
            outcomes = variable.size if isinstance(part, Table) else len(part.cases)
            sticky = [parent == network.sticky_name for parent in part.parents]
            shape = (type(part), network.shape(part.parents), sticky, outcomes)
            if shapes.setdefault(network.name_of(variable, part), shape) != shape:
                raise InputError(f"the tables tied as {part.name!r} differ in shape")


def _candidates(
    network: Network, hidden: Hidden, entries: Mapping[str, Entries]
) -> tuple[str | None, np.ndarray, np.ndarray]:
    """An observed child that rules out values of `hidden`, and the values that are left:
    `values[bounds[v]:bounds[v + 1]]` when the child is v."""
    for child in network.variables:
        pairs = _possible_pairs(network, hidden, child, entries)
        if pairs is not None:
            bounds = np.searchsorted(pairs // hidden.size, np.arange(child.size + 1))
            return child.name, bounds, pairs % hidden.size
    return None, np.array([0, hidden.size]), np.arange(hidden.size)


def _possible_pairs(
    network: Network, hidden: Hidden, child: Variable, entries: Mapping[str, Entries]
) -> np.ndarray | None:
    """Sorted `child * hidden.size + hidden` for the pairs that have an entry; None if others
    may be possible too, as when something is left to the uniform distribution."""
    tables = [part for part in parts_of(child) if isinstance(part, Table)]
    if not isinstance(child, Observed) or not tables:
        return None
    pairs = []
    for table in tables:
        parents = network.indexing(table)
        if parents[:1] != [hidden.name]:
            return None
        keys, probability = entries[network.name_of(child, table)]
        contexts, values = np.divmod(keys, child.size + 1)
        is_entry, shape = values < child.size, network.shape(parents)
        leaving_nothing = np.count_nonzero(~is_entry & ~probability.any(axis=1))
        if table.backoff is None and leaving_nothing < prod(shape):
            return None
        pairs.append((values * hidden.size + contexts // prod(shape[1:]))[is_entry])
    return np.unique(np.concatenate(pairs))
