"""A counting sort, for finding the arcs of each node."""

import numpy as np

from rescorer.kernels.compiled import kernel


@kernel
def group_by(node_count: int, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The arcs whose entry in `nodes` is n are `arcs[first[n]:first[n + 1]]`, in order."""
    first = np.zeros(node_count + 2, np.int32)
    for node in nodes:
        first[node + 2] += 1
    for node in range(2, len(first)):
        first[node] += first[node - 1]
    arcs = np.empty(len(nodes), np.int32)
    for arc, node in enumerate(nodes):
        arcs[first[node + 1]] = arc
        first[node + 1] += 1
    return first[:-1], arcs
