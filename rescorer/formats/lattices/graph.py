"""From links as a file lists them to the order and invariants of `Lattice`."""

from typing import NamedTuple

import numpy as np

from rescorer.errors import InputError
from rescorer.kernels.compiled import kernel
from rescorer.kernels.grouping import group_by
from rescorer.records import LARGEST


class Connected(NamedTuple):
    """The links that lie on a complete path, sorted by source, with nodes in topological order."""

    links: np.ndarray  # where each stood in the file's order
    source: np.ndarray
    target: np.ndarray
    nodes: np.ndarray  # the number that each node had before


class TextError(InputError):
    """A fault at one place in a lattice's text."""

    def __init__(self, cause: str, position: int = 0) -> None:
        super().__init__(cause)
        self.position = position


def compact_numbers(*numbers: np.ndarray) -> tuple[int, list[np.ndarray]]:
    """A node count, and the numbers, closed up in order if they leave wide gaps."""
    count = 1 + max(int(some.max(initial=0)) for some in numbers)
    sizes = [len(some) for some in numbers]
    if count <= sum(sizes):
        return count, list(numbers)
    distinct, dense = np.unique(np.concatenate(numbers), return_inverse=True)
    return len(distinct), np.split(dense.astype(np.int32), np.cumsum(sizes[:-1]))


def spell_words(text: bytes, words: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The distinct spellings, and an index into them, of rows of (key, begin, end)."""
    _, first, index = np.unique(words[:, 0], return_index=True, return_inverse=True)
    lines = b"\n".join([text[begin:end] for begin, end in words[first, 1:].tolist()])
    return decode_words(lines).split("\n"), index.astype(np.int32)


def decode_words(words: bytes) -> str:
    try:
        return words.decode()
    except UnicodeDecodeError:
        raise InputError("the lattice's words are not UTF-8; save it as UTF-8") from None


def connect(
    node_count: int,
    source: np.ndarray,
    target: np.ndarray,
    scores: list[np.ndarray],
    ends: tuple[int, int],
) -> Connected:
    """Trim and sort. A link with a score of minus infinity, or as good as that, is on no path."""
    if not all((score <= LARGEST).all() for score in scores):
        raise InputError(f"a score in the lattice is not a log probability below {LARGEST:g}")
    possible = np.logical_and.reduce([score >= -LARGEST for score in scores])
    first, leaving = group_by(node_count + 1, np.where(possible, source, np.int32(node_count)))
    acyclic, *connected = _connect(first[:-1], leaving[: first[-2]], target, *ends)
    if not acyclic:
        raise InputError("the lattice has a cycle")
    if len(connected[0]) == 0:
        raise InputError("the lattice has no path from its start to its end")
    return Connected(*connected)


@kernel
def _connect(
    first: np.ndarray, leaving: np.ndarray, target: np.ndarray, start: int, final: int
) -> tuple[bool, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The links that leave node n are `leaving[first[n]:first[n + 1]]`."""
    node_count = len(first) - 1
    reaches = np.empty(len(leaving), np.int32)
    for place in range(len(leaving)):
        reaches[place] = target[leaving[place]]
    order = _topological_order(first, reaches)
    alive = _on_a_path(first, reaches, order, start, final)

    renumbered, nodes = np.empty(node_count, np.int32), np.empty(node_count, np.int32)
    kept = 0
    for node in order:
        if alive[node]:
            renumbered[node], nodes[kept] = kept, node
            kept += 1
    links = np.empty(len(leaving), np.int64)
    new_source, new_target = np.empty(len(leaving), np.int32), np.empty(len(leaving), np.int32)
    count = 0
    for number in range(kept):
        for place in range(first[nodes[number]], first[nodes[number] + 1]):
            if alive[reaches[place]]:
                links[count], new_source[count] = leaving[place], number
                new_target[count] = renumbered[reaches[place]]
                count += 1
    acyclic = len(order) == node_count
    return acyclic, links[:count], new_source[:count], new_target[:count], nodes[:kept]


@kernel
def _topological_order(first: np.ndarray, reaches: np.ndarray) -> np.ndarray:
    """Kahn's algorithm. Nodes on or after a cycle are left out."""
    node_count = len(first) - 1
    waiting = np.zeros(node_count, np.int32)
    for node in reaches:
        waiting[node] += 1
    order = np.empty(node_count, np.int32)
    count = done = 0
    for node in range(node_count):
        if waiting[node] == 0:
            order[count] = node
            count += 1
    while done < count:
        for place in range(first[order[done]], first[order[done] + 1]):
            waiting[reaches[place]] -= 1
            if waiting[reaches[place]] == 0:
                order[count] = reaches[place]
                count += 1
        done += 1
    return order[:count]


@kernel
def _on_a_path(
    first: np.ndarray, reaches: np.ndarray, order: np.ndarray, start: int, final: int
) -> np.ndarray:
    reached, alive = np.zeros(len(first), np.bool_), np.zeros(len(first), np.bool_)
    reached[start] = True
    for node in order:
        if reached[node]:
            for place in range(first[node], first[node + 1]):
                reached[reaches[place]] = True
    alive[final] = reached[final]
    for node in order[::-1]:
        if reached[node]:
            for place in range(first[node], first[node + 1]):
                if alive[reaches[place]]:
                    alive[node] = True
                    break
    return alive
