"""Texts scored by a pretrained model, once it is seen that packing them does no harm."""

import logging
from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import torch

from rescorer import limits
from rescorer.columns.pretrained.int8 import quantise, supports_int8
from rescorer.columns.pretrained.network import Network, read_network
from rescorer.columns.pretrained.packing import Piece, Tree, common_length, pack
from rescorer.errors import InputError

_WINDOW, _LEAST_WINDOW = 512, 16  # tokens in one tree
_WINDOW_SETTINGS = ("max_position_embeddings", "sliding_window", "window_size")
_REJOIN = 4  # see `Tree`
_UNIFORM_SHARE = 0.1
_CALIBRATION = (
    "I'd like to book a table for two on Friday, somewhere near the station. Well, we could ask "
    "Mary what she thinks, but she left at half past nine. Okay so um the next thing is how much "
    "the new design is going to cost and whether anyone will want it."
)
_PROBES = (
    "Could you turn on the lights in the kitchen before it gets dark.",
    "Could you turn off the lights in the kitchen before it gets dark.",
    "Could you turn on the light sin the kitchen before it gets dark.",
    "Could ewe turn on the lights in the chicken before it gets stark.",
    "He walked along the river until the old bridge came into view.",
    "He worked along the river and till the old bridge came in to view.",
)
_MOST_PACKING_ERROR, _MOST_PACKING_ERROR_IN_16_BITS = 0.01, 0.3  # nats, on any token
_MOST_INT8_ERROR = 0.05  # as a share of the spread of the probes' scores

_log = logging.getLogger(__name__)


class CausalModel:
    def __init__(self, network: Network, tokenizer: Any) -> None:
        self.network, self.tokenizer, self.is_int8 = network, tokenizer, False
        self.opening: list[int] = []
        if min(map(len, self._encode(_PROBES))) < 3:
            raise InputError("its tokenizer's files are missing")
        self.window = self._checked_window()
        self.opening = self._best_opening()

    @classmethod
    def load(cls, source: str, int8: bool = True) -> "CausalModel":
        """On a GPU if there is one; else in int8, unless that would blur this model's scores."""
        model = cls(*read_network(source))
        if int8 and model.network.device.type == "cpu" and supports_int8():
            exact = model.logprobs(_PROBES)
            with torch.inference_mode():
                quantise(model.network.module, lambda: model.logprobs([_CALIBRATION]))
            if np.std(model.logprobs(_PROBES) - exact) > _MOST_INT8_ERROR * np.std(exact):
                _log.info("%s stays in floating point: int8 changes its scores too much", source)
                return cls.load(source, int8=False)
            model.is_int8 = True
        return model

    def compare(self, lists: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """For each list, best first: log probabilities, given the beginning that its texts share.

        A share of each goes to all tokens alike, so that one surprise, such as a name in lower
        case, cannot outweigh the rest of a sentence.
        """
        packed = []
        for texts in lists:
            sequences = self._encode(texts)
            first_scored = max(1, common_length(sequences))
            packed.append(list(pack(sequences, first_scored, self.window, _REJOIN)))
        answers = iter(self.network.answers(list(chain(*packed))))
        floor = _UNIFORM_SHARE / len(self.tokenizer)
        evened = (np.log((1 - _UNIFORM_SHARE) * np.exp(one) + floor) for one in answers)
        return [
            _sums(trees, list(islice(evened, len(trees))), len(texts))
            for trees, texts in zip(packed, lists, strict=True)
        ]

    def logprobs(self, texts: Sequence[str]) -> np.ndarray:
        trees = list(pack(self._encode(texts), 1, self.window))
        return _sums(trees, self.network.answers(trees), len(texts))

    def _encode(self, texts: Sequence[str]) -> list[list[int]]:
        encoded = self.tokenizer(list(texts), add_special_tokens=False, verbose=False)
        limits.PRETRAINED_TOKENS.check(sum(map(len, encoded.input_ids)))
        return [self.opening + tokens for tokens in encoded.input_ids]

    def _best_opening(self) -> list[int]:
        """The special token after which prose is likeliest. A chat model's `bos` opens a turn."""
        names = ("bos", "eos", "unk", "pad")
        marks = dict.fromkeys(getattr(self.tokenizer, f"{name}_token_id") for name in names)
        openings = [[mark] for mark in marks if mark is not None]
        if len(openings) < 2:
            return next(iter(openings), [])
        prose = self._encode([_PROBES[0], _PROBES[4], _CALIBRATION])
        beginnings = [tokens[: self.window // 4][:8] for tokens in prose]

        def logprob(opening: list[int]) -> float:
            return sum(self.network.alone(opening + tokens, 1).sum() for tokens in beginnings)

        return max(openings, key=logprob)

    def _checked_window(self) -> int:
        """The size of tree that the model reads rightly. Some layers see only nearby tokens."""
        config = self.network.module.config
        sizes = (getattr(config, name, None) for name in _WINDOW_SETTINGS)
        window = min(_WINDOW, *(size if isinstance(size, int) else _WINDOW for size in sizes))
        while window >= _LEAST_WINDOW:
            if self._reads_a_tree_of(window):
                return window
            window //= 2
        raise InputError(
            "it must be a causal transformer that takes an attention mask and positions, "
            "as GPT-2, Llama and Qwen do"
        )

    def _reads_a_tree_of(self, size: int) -> bool:
        """Whether a long text, and a short one packed after it, score as they do alone."""
        filler, short = self._encode([_CALIBRATION, _PROBES[0]])
        short = short[: size // 4 + 1]
        long = (short[:2] + filler * size)[: size - len(short) + 3]
        pieces, tree = [Piece(long, len(long) - len(short), 0), Piece(short, 1, 1)], Tree()
        for piece in pieces:
            tree.add(piece)
        try:
            alone = np.concatenate([self.network.alone(*piece[:2]) for piece in pieces])
            (packed,) = self.network.answers([tree])
        except (ValueError, RuntimeError, TypeError, IndexError, AttributeError):
            return False
        is_exact = self.network.dtype == torch.float32
        most = _MOST_PACKING_ERROR if is_exact else _MOST_PACKING_ERROR_IN_16_BITS
        return bool(np.abs(packed - alone).max() < most)


def _sums(trees: Sequence[Tree], answers: Sequence[np.ndarray], count: int) -> np.ndarray:
    sums = np.zeros(count)
    for tree, logprobs in zip(trees, answers, strict=True):
        np.add.at(sums, [owner for _, _, owner in tree.questions], logprobs)
    return sums
