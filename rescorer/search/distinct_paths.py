"""The best paths of a graph that differ in their words, found without determinising it."""

import heapq
from typing import Any

import numpy as np

from rescorer import limits
from rescorer.features.keys import combine
from rescorer.kernels.compiled import kernel
from rescorer.kernels.grouping import group_by
from rescorer.search.graph import Graph, sweep

NO_WORD = 0  # the key of an empty arc


def distinct_paths(graph: Graph, keys: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The arcs of the best path of each of the `count` best texts, best first and end to end;
    and where each path stops. There are fewer if they would hold more words than a record may."""
    _, backward = sweep(*graph, False)
    first, arcs = group_by(graph.node_count, graph.source)
    most_words = limits.WORDS.most // 2  # which leaves room for the first pass's own choice
    return _search(first, arcs, graph.target, graph.score, keys, backward, count, most_words)


@kernel
def _search(
    first: np.ndarray,
    arcs: np.ndarray,
    target: np.ndarray,
    score: np.ndarray,
    keys: np.ndarray,
    backward: np.ndarray,
    count: int,
    most_words: int,
) -> tuple[np.ndarray, np.ndarray]:
    """A* with exact completions. A node is expanded once for each text that reaches it.

    A partial path's regret is how far its best completion falls below the best path. Among
    equal regrets the furthest node goes first, so ties are never explored side by side.
    """
    # Entries are: regret, minus the node, the arc taken, the step before it.
    queue: list[Any] = [(0.0, 0, -1, -1)]
    steps = [(0, 0, 0)][:0]  # the arc taken, the step before it, a hash of the words so far
    expanded = {(0, 0): True}
    expanded.clear()
    found, bounds = [0][:0], [0][:0]
    while queue and len(bounds) < count:
        regret, minus_node, arc, before = heapq.heappop(queue)
        node, text = -minus_node, steps[before][2] if before >= 0 else 0
        if arc >= 0 and keys[arc] != NO_WORD:
            text = combine(text, keys[arc])
        if (node, text) in expanded:
            continue
        expanded[node, text] = True
        steps.append((arc, before, text))
        step = len(steps) - 1
        for onward in arcs[first[node] : first[node + 1]]:
            loss = backward[node] - (backward[target[onward]] + score[onward])
            if loss < np.inf:
                heapq.heappush(
                    queue, (regret + loss, -np.int64(target[onward]), np.int64(onward), step)
                )
        if node == len(backward) - 1:
            path = [0][:0]
            while steps[step][0] >= 0:
                path.append(steps[step][0])
                most_words -= keys[path[-1]] != NO_WORD
                step = steps[step][1]
            if most_words < 0 and len(bounds):
                break
            found.extend(path[::-1])
            bounds.append(len(found))
    return np.array(found), np.array(bounds)
