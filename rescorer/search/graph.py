"""Best paths and posteriors in a scored acyclic graph.

Nodes are numbered in topological order from 0 to the one final node, and arcs are sorted by
source or by target. Both a lattice and its expansion by LM state are such graphs.
"""

from typing import NamedTuple

import numpy as np

from rescorer.kernels.compiled import inner

_ROUNDING = 1e-9


class Graph(NamedTuple):
    node_count: int
    source: np.ndarray  # int32
    target: np.ndarray  # int32
    score: np.ndarray  # float64, higher is better


def within_beam(graph: Graph, beam: float, least: int) -> tuple[np.ndarray, np.ndarray]:
    """The arcs on paths within `beam` of the best, and how far inside it each is.

    The beam is widened, if need be, to hold `least` arcs.
    """
    forward, backward = sweep(graph)
    through = forward[graph.source] + graph.score + backward[graph.target]
    floor, least = forward[-1] - beam, min(least, len(through))
    if np.count_nonzero(through >= floor) < least:
        floor = np.partition(through, -least)[-least]
    arcs = np.flatnonzero(through > floor - _ROUNDING * (1 + abs(floor)))
    return arcs, (through[arcs] - floor).clip(0)


def posteriors(graph: Graph, scale: float) -> np.ndarray:
    """The share of all paths' weight, exp(scale * score), that passes through each arc."""
    score = scale * graph.score
    forward, backward = sweep(graph._replace(score=score), add=True)
    return np.exp(forward[graph.source] + score + backward[graph.target] - forward[-1])


def best_path(graph: Graph) -> np.ndarray:
    """Its arcs, in order. Among equals, the earliest arc into each node."""
    path = np.empty(graph.node_count, np.int64)
    return path[_trace_back(graph.source, best_arcs_in(graph), path) :]


def best_arcs_in(graph: Graph) -> np.ndarray:
    """The last arc of the best path to each node; -1 where there is none."""
    best, arc_in = np.full(graph.node_count, -np.inf), np.full(graph.node_count, -1, np.int32)
    best[0] = 0.0
    _find_arcs_in(*graph[1:], best, arc_in)
    return arc_in


def sweep(graph: Graph, add: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The best score (or, with `add`, the log sum) up to each node, and on from it."""
    forward, backward = np.full((2, graph.node_count), -np.inf)
    forward[0] = backward[-1] = 0.0
    _sweep(*graph[1:], add, forward, backward)
    return forward, backward


@inner
def _join(first: float, second: float, add: bool) -> float:
    high, low = (first, second) if first > second else (second, first)
    return high + np.log1p(np.exp(low - high)) if add and low > high - 30 else high


@inner
def _sweep(
    source: np.ndarray,
    target: np.ndarray,
    score: np.ndarray,
    add: bool,
    forward: np.ndarray,
    backward: np.ndarray,
) -> None:
    for arc in range(len(score)):
        forward[target[arc]] = _join(forward[target[arc]], forward[source[arc]] + score[arc], add)
    for arc in range(len(score) - 1, -1, -1):
        onward = backward[target[arc]] + score[arc]
        backward[source[arc]] = _join(backward[source[arc]], onward, add)


@inner
def _find_arcs_in(
    source: np.ndarray, target: np.ndarray, score: np.ndarray, best: np.ndarray, arc_in: np.ndarray
) -> None:
    for arc in range(len(score)):
        if best[source[arc]] + score[arc] > best[target[arc]]:
            best[target[arc]], arc_in[target[arc]] = best[source[arc]] + score[arc], arc


@inner
def _trace_back(source: np.ndarray, arc_in: np.ndarray, path: np.ndarray) -> int:
    """Fill the end of `path`, and say where it begins."""
    begin, node = len(path), len(path) - 1
    while arc_in[node] >= 0:
        begin -= 1
        path[begin], node = arc_in[node], source[arc_in[node]]
    return begin
