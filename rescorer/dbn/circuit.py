"""One slice of a network as flat arrays, and its probability for one assignment of values.

Values sit in slots: one for each variable, then one for each earlier value that is remembered.
A result is a vector with a lane for each value of the sticky variable, or one lane if it does
not depend on that variable.
"""

from typing import NamedTuple

import numpy as np

from rescorer.kernels.compiled import inner, kernel

DERIVED, UNIFORM, TABLE, MIX, SWITCH = range(5)

# The columns of `Circuit.nodes`.
(
    KIND,
    SLOT,  # of the variable that the node belongs to
    SIZE,  # of that variable
    PARENTS,  # its rows of `parents`, up to PARENTS_END
    PARENTS_END,
    CHILDREN,  # its part of `children`, up to CHILDREN_END
    CHILDREN_END,
    OFFSET,  # where its numbers begin, in `parameters` or `lookups`
    KEYS,  # where a table's hash table begins in `keys`
    ROWS,  # how many rows of parameters it has
    WIDTH,  # and how many parameters in a row
    WIDE,  # 1 if its result has a lane for each sticky value, else 0
) = range(12)

# The columns of `Work.found`: a node's last look-up, and where in `parameters` it led.
CONTEXT, KEY, OWN, LEFTOVER = range(4)

EMPTY = -1
_SPREAD, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


class Circuit(NamedTuple):
    nodes: np.ndarray  # int64 [nodes, columns], each after its children
    parents: np.ndarray  # int64 [n, 2]: a slot, and its stride in the node's context number
    children: np.ndarray  # int64 nodes
    roots: np.ndarray  # int64 nodes, whose product is the probability of the slice
    keys: np.ndarray  # int64: the tables' open-addressing hash tables
    parameters: np.ndarray  # float32; begins with a 0 and then a 1 for each lane
    lookups: np.ndarray  # int32 values of derived variables


class Work(NamedTuple):
    values: np.ndarray  # int32 [slots]
    result: np.ndarray  # float64 [nodes, lanes]
    found: np.ndarray  # int64 [nodes, columns]


@kernel
def new_work(circuit: Circuit, slots: int, lanes: int) -> Work:
    nodes = len(circuit.nodes)
    return Work(np.zeros(slots, np.int32), np.zeros((nodes, lanes)), np.full((nodes, 4), EMPTY))


@inner
def probe(keys: np.ndarray, begin: int, rows: int, key: int) -> int:
    """The row of a hash table that holds `key`, or the empty one where it belongs."""
    row = np.int64((((np.uint64(key) * _SPREAD) >> _HALF) * np.uint64(rows)) >> _HALF)
    while keys[begin + row] != key and keys[begin + row] != EMPTY:
        row = row + 1 if row + 1 < rows else np.int64(0)
    return row  # type: ignore[return-value]


@kernel
def hash_table(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A hash table of distinct keys, and the row of each."""
    table = np.full(len(keys) * 8 // 5 + 1, EMPTY)
    rows = np.empty(len(keys), np.int64)
    for index, key in enumerate(keys):
        rows[index] = probe(table, 0, len(table), key)
        table[rows[index]] = key
    return table, rows


@inner
def _locate(circuit: Circuit, node: int, key: int, missing: int) -> int:
    nodes = circuit.nodes
    row = probe(circuit.keys, nodes[node, KEYS], nodes[node, ROWS], key)
    if circuit.keys[nodes[node, KEYS] + row] == EMPTY:
        return missing
    return nodes[node, OFFSET] + row * nodes[node, WIDTH]


@inner
def _look_up(circuit: Circuit, work: Work, node: int, context: int) -> None:
    """Find a table's entry and leftover, unless the last assignment asked for the same."""
    nodes, found = circuit.nodes, work.found
    zeros, ones = 0, work.result.shape[1]
    base = context * (nodes[node, SIZE] + 1)
    if context != found[node, CONTEXT]:
        found[node, LEFTOVER] = _locate(circuit, node, base + nodes[node, SIZE], ones)
    key = base + work.values[nodes[node, SLOT]]
    if key != found[node, KEY]:
        found[node, KEY] = key
        unseen = found[node, LEFTOVER] == ones
        found[node, OWN] = zeros if unseen else _locate(circuit, node, key, zeros)


@inner
def _case(circuit: Circuit, node: int, value: int) -> int:
    nodes = circuit.nodes
    return circuit.children[min(nodes[node, CHILDREN] + value, nodes[node, CHILDREN_END] - 1)]


@inner
def _add(circuit: Circuit, result: np.ndarray, node: int, child: int, weight: float) -> None:
    """Add the child's weighted result to the node's."""
    if not circuit.nodes[node, WIDE]:
        result[node, 0] += weight * result[child, 0]
    elif circuit.nodes[child, WIDE]:
        for lane in range(result.shape[1]):
            result[node, lane] += weight * result[child, lane]
    else:
        term = weight * result[child, 0]
        for lane in range(result.shape[1]):
            result[node, lane] += term


@inner
def _fill(circuit: Circuit, result: np.ndarray, node: int, value: float) -> None:
    result[node, 0] = value
    if circuit.nodes[node, WIDE]:
        for lane in range(result.shape[1]):
            result[node, lane] = value


@inner
def evaluate(circuit: Circuit, work: Work) -> None:
    """Fill in the derived values and every node's result, from the other `work.values`."""
    nodes, parameters = circuit.nodes, circuit.parameters
    values, result, found = work
    for node in range(len(nodes)):
        kind, context = nodes[node, KIND], 0
        for parent in range(nodes[node, PARENTS], nodes[node, PARENTS_END]):
            context += values[circuit.parents[parent, 0]] * circuit.parents[parent, 1]
        if kind == TABLE:
            _look_up(circuit, work, node, context)
            own, leftover, child = found[node, OWN], found[node, LEFTOVER], _case(circuit, node, 0)
            if nodes[node, WIDTH] == 1:
                _fill(circuit, result, node, parameters[own])
                _add(circuit, result, node, child, parameters[leftover])
            else:
                owns, leftovers, step = parameters[own:], parameters[leftover:], nodes[child, WIDE]
                for lane in range(result.shape[1]):
                    result[node, lane] = owns[lane] + leftovers[lane] * result[child, lane * step]
        elif kind == MIX:
            _fill(circuit, result, node, 0.0)
            weights = nodes[node, OFFSET] + context * nodes[node, WIDTH]
            for case in range(nodes[node, WIDTH]):
                _add(circuit, result, node, _case(circuit, node, case), parameters[weights + case])
        elif kind == SWITCH:
            _fill(circuit, result, node, 0.0)
            _add(circuit, result, node, _case(circuit, node, context), 1.0)
        elif kind == UNIFORM:
            result[node, 0] = 1 / nodes[node, SIZE]
        else:
            values[nodes[node, SLOT]] = circuit.lookups[nodes[node, OFFSET] + context]
        found[node, CONTEXT] = context


@inner
def multiply_roots(circuit: Circuit, result: np.ndarray, product: np.ndarray) -> None:
    """The probability of the assignment just evaluated, in each lane."""
    narrow = 1.0
    for root in circuit.roots:
        if not circuit.nodes[root, WIDE]:
            narrow *= result[root, 0]
    for lane in range(len(product)):
        product[lane] = narrow
    for root in circuit.roots:
        if circuit.nodes[root, WIDE]:
            for lane in range(len(product)):
                product[lane] *= result[root, lane]


@kernel
def add_counts(
    circuit: Circuit, assignments: np.ndarray, posterior: np.ndarray, counts: np.ndarray
) -> None:
    """Add to `counts` how often each parameter is expected to have been used."""
    nodes, lanes = circuit.nodes, posterior.shape[1]
    work = new_work(circuit, assignments.shape[1], lanes)
    credit = np.zeros_like(work.result)  # a node's posterior, divided by its result
    for arc in range(len(assignments)):
        for slot in range(len(work.values)):
            work.values[slot] = assignments[arc, slot]
        evaluate(circuit, work)
        for root in circuit.roots:
            for lane in range(lanes):
                if posterior[arc, lane] > 0:
                    own = lane * nodes[root, WIDE]
                    credit[root, own] += posterior[arc, lane] / work.result[root, own]
        for node in range(len(nodes) - 1, -1, -1):
            for lane in range(lanes if nodes[node, WIDE] else 1):
                if credit[node, lane] > 0:
                    _pass_down(circuit, work, node, lane, credit, counts)
                    credit[node, lane] = 0.0


@inner
def _pass_down(
    circuit: Circuit, work: Work, node: int, lane: int, credit: np.ndarray, counts: np.ndarray
) -> None:
    nodes, share = circuit.nodes, credit[node, lane]
    kind, context = nodes[node, KIND], work.found[node, CONTEXT]
    if kind == SWITCH:
        child = _case(circuit, node, context)
        credit[child, lane * nodes[child, WIDE]] += share
        return
    weights = nodes[node, OFFSET] + context * nodes[node, WIDTH]
    if kind == TABLE:  # its leftover is the weight of its only child
        column = lane if nodes[node, WIDTH] > 1 else 0
        own, weights = work.found[node, OWN] + column, work.found[node, LEFTOVER] + column
        counts[own] += share * circuit.parameters[own]
    for case in range(nodes[node, CHILDREN_END] - nodes[node, CHILDREN]):
        child = _case(circuit, node, case)
        its_lane, passed = lane * nodes[child, WIDE], share * circuit.parameters[weights + case]
        counts[weights + case] += passed * work.result[child, its_lane]
        credit[child, its_lane] += passed
