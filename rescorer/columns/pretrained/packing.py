"""Token sequences packed into prefix trees, so that what they share is computed once."""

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
    """Nodes are the tokens that a transformer reads; questions ask what follows a node."""

    def __init__(self) -> None:
        self.nodes: dict[tuple[int, int], int] = {}  # from (parent, token)
        self.questions: list[tuple[int, int, int]] = []  # node, next token, owner

    def add(self, piece: Piece) -> None:
        node = _ROOT
        for position, token in enumerate(piece.tokens[:-1], start=1):
            node = self.nodes.setdefault((node, token), len(self.nodes))
            if position >= piece.first_scored:
                self.questions.append((node, piece.tokens[position], piece.owner))

    def tokens(self) -> list[int]:
        return [token for _, token in self.nodes]

    def visibility(self) -> np.ndarray:
        """[nodes, nodes]: whether the second node is the first or one of its ancestors."""
        visible = np.eye(len(self.nodes), dtype=bool)
        for (parent, _), node in self.nodes.items():
            if parent != _ROOT:
                visible[node] |= visible[parent]
        return visible


def pack(sequences: Sequence[Sequence[int]], first_scored: int, window: int) -> Iterator[Tree]:
    """Trees of at most `window` nodes that ask for each token from `first_scored` on."""
    tree = Tree()
    for piece in sorted(_pieces(sequences, first_scored, window)):
        if len(tree.nodes) + len(piece.tokens) - 1 > window:
            yield tree
            tree = Tree()
        tree.add(piece)
    if tree.questions:
        yield tree


def common_length(sequences: Sequence[Sequence[int]]) -> int:
    """How many first tokens all the sequences share."""
    columns = enumerate(zip(*sequences, strict=False))
    return next((at for at, tokens in columns if len(set(tokens)) > 1), min(map(len, sequences)))


def _pieces(sequences: Sequence[Sequence[int]], first_scored: int, window: int) -> Iterator[Piece]:
    """A sequence longer than the window goes in pieces that overlap by half."""
    for owner, tokens in enumerate(sequences):
        start = first_scored
        while start < len(tokens):
            begin = max(0, start - window // 2)
            yield Piece(tokens[begin : begin + window], start - begin, owner)
            start = begin + window
