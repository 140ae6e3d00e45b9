"""Token sequences packed into trees, so that what they share is computed once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

_ROOT = -1


class Piece(NamedTuple):
    """A stretch of sequence `owner`. The tokens before `first_scored` are only context."""

    tokens: Sequence[int]
    first_scored: int
    owner: int


class Tree:
    """Nodes are the tokens that a transformer reads; questions ask what follows a node.

    With `rejoin`, a piece that has matched an earlier one for that many tokens goes on through
    that one's nodes. The model then no longer sees how the two differed before.
    """

    def __init__(self, rejoin: int = 0) -> None:
        self.nodes: dict[tuple[int, int], int] = {}  # from (parent, token)
        self.questions: list[tuple[int, int, int]] = []  # node, next token, owner
        self._rejoin = rejoin
        self._after: dict[tuple[int, ...], int] = {}  # the node that first ended these tokens

    def add(self, piece: Piece) -> None:
        node, after, tokens = _ROOT, {}, tuple(piece.tokens)
        for position, token in enumerate(tokens[:-1], start=1):
            recent = tokens[max(position - self._rejoin, 0) : position]
            if (node, token) not in self.nodes and recent in self._after:
                node = self._after[recent]
            else:
                node = self.nodes.setdefault((node, token), len(self.nodes))
            if recent:  # tokens that come twice in a piece do not say which place is meant
                after[recent] = None if recent in after else node
            if position >= piece.first_scored:
                self.questions.append((node, tokens[position], piece.owner))
        self._after = {key: at for key, at in after.items() if at is not None} | self._after

    def tokens(self) -> list[int]:
        return [token for _, token in self.nodes]

    def visibility(self) -> np.ndarray:
        """[nodes, nodes]: whether the second node is the first or one of its ancestors."""
        visible = np.eye(len(self.nodes), dtype=bool)
        for (parent, _), node in self.nodes.items():
            if parent != _ROOT:
                visible[node] |= visible[parent]
        return visible


def pack(
    sequences: Sequence[Sequence[int]], first_scored: int, window: int, rejoin: int = 0
) -> Iterator[Tree]:
    """Trees of at most `window` nodes that ask for each token from `first_scored` on."""
    tree = Tree(rejoin)
    for _, piece in sorted(_pieces(sequences, first_scored, window), key=lambda one: one[0]):
        if len(tree.nodes) + len(piece.tokens) - 1 > window:
            yield tree
            tree = Tree(rejoin)
        tree.add(piece)
    if tree.questions:
        yield tree


def batches(trees: Sequence[Tree], most_nodes: int) -> Iterator[list[int]]:
    """Indexes of trees of like size that hold at most `most_nodes` once they are padded."""
    batch: list[int] = []
    for at in sorted(range(len(trees)), key=lambda at: len(trees[at].nodes)):
        if batch and (len(batch) + 1) * len(trees[at].nodes) > most_nodes:
            yield batch
            batch = []
        batch.append(at)
    if batch:
        yield batch


def common_length(sequences: Sequence[Sequence[int]]) -> int:
    """How many first tokens all the sequences share."""
    columns = enumerate(zip(*sequences, strict=False))
    return next((at for at, tokens in columns if len(set(tokens)) > 1), min(map(len, sequences)))


def _pieces(
    sequences: Sequence[Sequence[int]], first_scored: int, window: int
) -> Iterator[tuple[int, Piece]]:
    """With where each begins. A sequence longer than the window goes in pieces that overlap."""
    for owner, tokens in enumerate(sequences):
        start = first_scored
        while start < len(tokens):
            begin = max(0, start - window // 2)
            yield begin, Piece(tokens[begin : begin + window], start - begin, owner)
            start = begin + window
