"""A decision tree from situations to words, as arrays.

Only the leaves hold counts, and sparsely. Each node's distribution is drawn toward its parent's,
so whatever a situation predicts is a weighted sum of the leaves' counts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rescorer.features.clock import HOUR
from rescorer.features.keys import combine
from rescorer.kernels.compiled import arithmetic, inner, kernel
from rescorer.kernels.hashing import new_table, set_default
from rescorer.lm.time_place.situation import FIRST_REGION, UNSEEN_ROOM

LEAF = -1
# The children of a node are `left` and `left + 1`, and come after it. `words` were seen in it.
NODE = np.dtype([("column", "i4"), ("left", "i4"), ("threshold", "f8"), ("words", "f8")])

HOURS = 24

_NO_ROOM = ((UNSEEN_ROOM, 1.0),)


@dataclass(frozen=True)
class Tree:
    nodes: np.ndarray
    # float32 [nodes, columns + HOURS]: a node's words by room, by active region and by hour.
    tallies: np.ndarray
    smoothing: float  # the size of split, in words, at which a child is half believed
    added_count: float  # to both sides of each ratio in `lifts`
    # Word w was seen `count[i]` times in node `leaf[i]`, for i in `first[w]:first[w + 1]`.
    first: np.ndarray
    leaf: np.ndarray
    count: np.ndarray

    def route(self, values: np.ndarray, rooms: Sequence[tuple[int, float]]) -> np.ndarray:
        """Two rows over the nodes, 0 but at the leaves: the chance that the situation is in each,
        and the probability that one of its counts is then worth."""
        route = np.zeros((2, len(self.nodes)))
        for room, share in rooms or _NO_ROOM:
            _add_route(route, self.nodes, self.tallies, self.smoothing, values, room, float(share))
        return route

    def probabilities(self, count_weights: np.ndarray, words: np.ndarray) -> np.ndarray:
        return weighted_counts(self.first, self.leaf, self.count, count_weights, words)

    def lifts(self, words: np.ndarray) -> np.ndarray:
        """float32 [nodes, words]: P(word | node) / P(word).

        Each node changes its parent's by a smoothed ratio, so a rare word moves only on evidence.
        """
        counts = np.zeros((len(self.nodes), len(words)), np.float32)
        for column, word in enumerate(words):
            seen = slice(self.first[word], self.first[word + 1])
            counts[self.leaf[seen], column] = self.count[seen]
        splits = [
            (at, slice(left, left + 2))
            for at, left in enumerate(self.nodes["left"])
            if left != LEAF
        ]
        for parent, children in reversed(splits):
            counts[parent] = counts[children].sum(axis=0)
        usual = np.outer(self.nodes["words"] / self.nodes["words"][0], counts[0])
        lifts = np.ones_like(counts)
        for parent, children in splits:
            expected = usual[children] * lifts[parent] + self.added_count
            lifts[children] = lifts[parent] * (counts[children] + self.added_count) / expected
        return lifts

    @cached_property
    def word_of_count(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.first) - 1, dtype=np.int32), np.diff(self.first))

    @cached_property
    def word_counts(self) -> np.ndarray:
        return np.bincount(self.word_of_count, self.count, len(self.first) - 1)

    @cached_property
    def columns(self) -> np.ndarray:
        """Those that some node splits on."""
        return np.unique(self.nodes["column"][self.nodes["left"] != LEAF])


@kernel
def _add_route(
    route: np.ndarray,
    nodes: np.ndarray,
    tallies: np.ndarray,
    smoothing: float,
    values: np.ndarray,
    room: int,
    share: float,
) -> None:
    reach, visited = _descend(nodes, tallies, values, room, share)
    left, words, say = nodes["left"], nodes["words"], np.zeros(len(nodes))
    # Upward, a node keeps its belief's share of what reaches it, and passes the rest on.
    for node in visited[::-1]:
        if left[node] == LEAF:
            route[0, node] += reach[node]
            continue
        split = words[left[node]] * words[left[node] + 1] / words[node]
        belief, reach[node] = split / (split + smoothing), 0
        for child in range(left[node], left[node] + 2):
            say[child] = belief * reach[child] / words[child]
            reach[node] += (1 - belief) * reach[child]
    # Downward, what a node kept is spread over all the counts below it.
    say[0] = reach[0] / words[0]
    for index in range(len(nodes)):
        if left[index] == LEAF:
            route[1, index] += say[index]
        else:
            say[left[index]] += say[index]
            say[left[index] + 1] += say[index]


@kernel
def _descend(
    nodes: np.ndarray, tallies: np.ndarray, values: np.ndarray, room: int, share: float
) -> tuple[np.ndarray, np.ndarray]:
    """How much of `share` reaches each node, and the nodes reached, each after its parent."""
    clues = _clues(values, room, tallies.shape[1] - HOURS)
    reach, visited = np.zeros(len(nodes)), np.zeros(len(nodes), np.int64)
    reach[0], done, count = share, 0, 1
    while done < count:
        node, done = visited[done], done + 1
        left = nodes["left"][node]
        if left != LEAF:
            reach[left] = reach[node] * _left_share(nodes, tallies, node, values, room, clues)
            reach[left + 1] = reach[node] - reach[left]
            for child in range(left, left + 2):
                if reach[child] > 0:
                    visited[count], count = child, count + 1
    return reach, visited[:count]


@kernel
def _clues(values: np.ndarray, room: int, first_hour: int) -> np.ndarray:
    """The columns of the tallies that fit the situation."""
    clues, count = np.empty(len(values) + 2, np.int64), 0
    for column in range(FIRST_REGION, len(values)):
        clues[count], count = column, count + (values[column] == 1)
    clues[count], count = room, count + (room != UNSEEN_ROOM)
    if not np.isnan(values[HOUR]):
        clues[count], count = first_hour + int(values[HOUR]), count + 1
    return clues[:count]


@inner
def _left_share(
    nodes: np.ndarray,
    tallies: np.ndarray,
    index: int,
    values: np.ndarray,
    room: int,
    clues: np.ndarray,
) -> float:
    """Where the situation cannot answer, it goes both ways, as the training words like it did."""
    node = nodes[index]
    if node.column >= len(values):
        if room != UNSEEN_ROOM:
            return 0.0 if node.column == room else 1.0
    elif not np.isnan(values[node.column]):
        return 1.0 if values[node.column] <= node.threshold else 0.0
    left, both = nodes[node.left].words / node.words, 1.0
    for clue in clues:
        left, both = left + tallies[node.left, clue], both + tallies[index, clue]
    return min(left / both, 1.0)


@arithmetic
def weighted_counts(
    first: np.ndarray, leaf: np.ndarray, count: np.ndarray, weights: np.ndarray, words: np.ndarray
) -> np.ndarray:
    sums, first_use = np.empty(len(words)), new_table(len(words))
    for index, word in enumerate(words):
        earlier = set_default(first_use, combine(0, word), index)
        if earlier < index:  # hypotheses repeat their words
            sums[index] = sums[earlier]
            continue
        seen = slice(first[word], first[word + 1])
        leaves, counts, total = leaf[seen], count[seen], 0.0
        for entry in range(len(leaves)):
            total += counts[entry] * weights[np.uint32(leaves[entry])]
        sums[index] = total
    return sums
