"""A decision tree from situations to words, as arrays.

Only the leaves hold counts, and sparsely. Each node's distribution is drawn toward its parent's,
so whatever a situation predicts is a weighted sum of the leaves' counts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rescorer.compiled import inner, kernel
from rescorer.features.clock import HOUR
from rescorer.lm.time_place.situation import FIRST_REGION, UNSEEN_ROOM

LEAF = -1
# The children of a node are `left` and `left + 1`, and come after it. `words` were seen in it.
NODE = np.dtype(
    [("column", "i4"), ("left", "i4"), ("threshold", "f8"), ("words", "f8")], align=True
)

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
        return _weighted_counts(self.first, self.leaf, self.count, count_weights, words)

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
    reach, say = np.zeros(len(nodes)), np.zeros(len(nodes))
    reach[0], clues = share, _clues(values, room, tallies.shape[1] - HOURS)
    for index, node in enumerate(nodes):
        if node.left != LEAF and reach[index]:
            left = reach[index] * _left_share(nodes, tallies, index, values, room, clues)
            reach[node.left], reach[node.left + 1] = left, reach[index] - left
    # Upward, a node takes its belief's share of what reaches it, and passes the rest on.
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        if node.left != LEAF and reach[index]:
            split = nodes[node.left].words * nodes[node.left + 1].words / node.words
            belief = split / (split + smoothing)
            reach[index] = 0
            for child in range(node.left, node.left + 2):
                say[child] = belief * reach[child]
                reach[index] += (1 - belief) * reach[child]
    # Downward, a node's say is spread over all the counts below it.
    say[0] = reach[0] / nodes[0].words
    for index, node in enumerate(nodes):
        if node.left == LEAF:
            route[0, index] += reach[index]
            route[1, index] += say[index]
        else:
            for child in range(node.left, node.left + 2):
                say[child] = say[index] + say[child] / nodes[child].words


@kernel
def _clues(values: np.ndarray, room: int, first_hour: int) -> np.ndarray:
    """The columns of the tallies that fit the situation."""
    clues = [column for column in range(FIRST_REGION, len(values)) if values[column] == 1]
    if room != UNSEEN_ROOM:
        clues.append(room)
    if not np.isnan(values[HOUR]):
        clues.append(first_hour + int(values[HOUR]))
    return np.array(clues)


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


@kernel
def _weighted_counts(
    first: np.ndarray, leaf: np.ndarray, count: np.ndarray, weights: np.ndarray, words: np.ndarray
) -> np.ndarray:
    sums = np.empty(len(words))
    for index, word in enumerate(words):
        total = 0.0
        for entry in range(first[word], first[word + 1]):
            total += count[entry] * weights[np.uint32(leaf[entry])]
        sums[index] = total
    return sums
