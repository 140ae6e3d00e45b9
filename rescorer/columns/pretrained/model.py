"""A `transformers` causal language model, run over prefix trees."""

import logging
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers

from rescorer import limits
from rescorer.columns.pretrained.int8 import quantise, supports_int8
from rescorer.columns.pretrained.packing import Tree, common_length, pack
from rescorer.errors import InputError

_WINDOW = 512  # tokens in one forward pass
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
_MOST_PACKING_ERROR = 0.5  # nats in a probe; 16-bit models come near it
_MOST_INT8_ERROR = 0.05  # as a share of the spread of the probes' scores

_log = logging.getLogger(__name__)


class CausalModel:
    def __init__(self, network: Any, tokenizer: Any) -> None:
        self.network, self.tokenizer = network, tokenizer
        self.device, self.dtype = network.device, network.dtype
        self.token_count, self.is_int8 = len(tokenizer), False
        sizes = ("max_position_embeddings", "sliding_window")
        self.window = min(getattr(network.config, size, None) or _WINDOW for size in sizes)
        self.window = min(self.window, _WINDOW)
        marks = (tokenizer.bos_token_id, tokenizer.eos_token_id)
        self.opening = next(([mark] for mark in marks if mark is not None), [])

    @classmethod
    def load(cls, source: str, int8: bool = True) -> "CausalModel":
        """On a GPU if there is one; else in int8, unless that would blur this model's scores."""
        model = cls(*_read(source))
        exact = model._checked_probes()
        if int8 and model.device.type == "cpu" and supports_int8():
            with torch.inference_mode():
                quantise(model.network, lambda: model.logprobs([_CALIBRATION]))
            if np.std(model.logprobs(_PROBES) - exact) > _MOST_INT8_ERROR * np.std(exact):
                _log.info("%s stays in floating point: int8 changes its scores too much", source)
                return cls.load(source, int8=False)
            model.is_int8 = True
        return model

    def compare(self, texts: Sequence[str]) -> np.ndarray:
        """Log probabilities, given the beginning that all the texts share.

        A share of each goes to all tokens alike, so that one surprise, such as a name in lower
        case, cannot outweigh the rest of a sentence.
        """
        sequences = self._encode(texts)
        return self._sums(sequences, max(1, common_length(sequences)), _UNIFORM_SHARE)

    def logprobs(self, texts: Sequence[str]) -> np.ndarray:
        return self._sums(self._encode(texts), 1)

    def _encode(self, texts: Sequence[str]) -> list[list[int]]:
        encoded = self.tokenizer(list(texts), add_special_tokens=False, verbose=False)
        limits.PRETRAINED_TOKENS.check(sum(map(len, encoded.input_ids)))
        return [self.opening + tokens for tokens in encoded.input_ids]

    def _sums(
        self, sequences: list[list[int]], first_scored: int, uniform: float = 0
    ) -> np.ndarray:
        sums = np.zeros(len(sequences))
        for tree in pack(sequences, first_scored, self.window):
            node, token, owner = np.array(tree.questions).T
            logprobs = self._answers(tree, node, token).astype(float)
            if uniform:
                logprobs = np.log((1 - uniform) * np.exp(logprobs) + uniform / self.token_count)
            np.add.at(sums, owner, logprobs)
        return sums

    @torch.inference_mode()
    def _answers(self, tree: Tree, node: np.ndarray, token: np.ndarray) -> np.ndarray:
        """The log probability of each token after its node, from one forward pass."""
        asked, row = np.unique(node, return_inverse=True)
        visible = torch.as_tensor(tree.visibility(), device=self.device)
        mask = torch.where(visible, 0, torch.finfo(self.dtype).min).to(self.dtype)
        logits = self.network(
            input_ids=torch.tensor([tree.tokens()], device=self.device),
            position_ids=visible.sum(dim=1)[None] - 1,
            attention_mask=mask[None, None],
            logits_to_keep=torch.as_tensor(asked, device=self.device),
            use_cache=False,
        ).logits[0]
        logits = logits.float()
        torch.log_softmax(logits, dim=1, out=logits)  # fresh memory would cost more than the sums
        return logits[row, token].cpu().numpy()

    @torch.inference_mode()
    def _checked_probes(self) -> np.ndarray:
        """The probes' scores, once it is seen that packing them together does not change them."""
        sequences = self._encode(_PROBES)
        if min(map(len, sequences)) < 3:
            raise InputError("its tokenizer's files are missing")
        try:
            tokens = torch.tensor([sequences[0]], device=self.device)
            logprobs = self.network(input_ids=tokens).logits[0, :-1].float().log_softmax(dim=1)
            alone = float(logprobs.gather(1, tokens[0, 1:, None]).sum())
            packed = self._sums(sequences, 1)
        except (ValueError, RuntimeError, TypeError, IndexError):
            alone, packed = np.nan, np.zeros(1)
        if not abs(packed[0] - alone) < _MOST_PACKING_ERROR:
            raise InputError(
                "it must be a causal transformer that takes an attention mask and positions, "
                "as GPT-2, Llama and Qwen do"
            )
        return packed


def _read(source: str) -> tuple[Any, Any]:
    """Weights come from safetensors only, and no code of the model's own is run."""
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    device = torch.accelerator.current_accelerator(check_available=True)
    try:
        loaded: Any = transformers.AutoModelForCausalLM.from_pretrained(
            source,
            use_safetensors=True,
            trust_remote_code=False,
            dtype="auto" if device else torch.float32,
            output_loading_info=True,
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    except Exception as error:  # The hub, the tokenizer and safetensors each have their own.
        first_line, _, _ = str(error).strip().partition("\n")
        raise InputError(f"cannot be loaded: {first_line}") from None
    network, report = loaded
    if report["missing_keys"]:
        raise InputError("some of a causal language model's weights are missing")
    return network.to(device or "cpu").eval(), tokenizer
