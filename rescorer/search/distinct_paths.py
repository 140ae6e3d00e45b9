"""The best paths of a graph that differ in their words, found without determinising it."""

import heapq
from typing import Any

import numpy as np

from rescorer import limits
from rescorer.features.keys import combine
from rescorer.kernels.compiled import kernel
from rescorer.kernels.grouping import group_by
from rescorer.kernels.growing import with_room
from rescorer.kernels.hashing import doubled, new_table, set_default
from rescorer.search.graph import Graph, sweep

NO_WORD = 0  # the key of an empty arc


def distinct_paths(graph: Graph, keys: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The arcs of the best path of each of the `count` best texts, best first and end to end;
    and where each path stops. There are fewer if they would hold more words than a record may."""
    _, backward = sweep(graph)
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
    steps = [(0, 0, 0)]  # the arc taken, the step before it, a hash of the words so far
    steps.pop()
    expanded = new_table(len(backward))  # from a node and a text to its step
    found, stops, paths = np.empty(0, np.int64), np.zeros(count + 1, np.int64), 0
    while len(queue) and paths < count:
        regret, minus_node, arc, before = heapq.heappop(queue)
        node, text, step = -minus_node, steps[before][2] if before >= 0 else 0, len(steps)
        if arc >= 0 and keys[arc] != NO_WORD:
            text = combine(text, keys[arc])
        if 2 * step + 1 >= len(expanded):
            expanded = doubled(expanded)
        if set_default(expanded, combine(text, node), step) != step:
            continue
        steps.append((arc, before, text))
        for at in range(first[node], first[node + 1]):
            onward = np.int64(arcs[at])
            loss = backward[node] - (backward[target[onward]] + score[onward])
            if loss < np.inf:
                heapq.heappush(queue, (regret + loss, -np.int64(target[onward]), onward, step))
        if node == len(backward) - 1:
            stop, last = stops[paths], step
            while steps[step][0] >= 0:
                most_words -= keys[steps[step][0]] != NO_WORD
                stop, step = stop + 1, steps[step][1]
            if most_words < 0 and paths:
                break
            found = with_room(found, stops[paths], stop)
            for at in range(stop - 1, stops[paths] - 1, -1):
                found[at], last = steps[last][0], steps[last][1]
            paths += 1
            stops[paths] = stop
    return found[: stops[paths]], stops[1 : paths + 1]
