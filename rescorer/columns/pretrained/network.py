"""A `transformers` causal language model, asked about the nodes of trees."""

import sys
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers

from rescorer.columns.pretrained.packing import Tree, batches
from rescorer.errors import InputError

# In one forward pass. A CPU's are best while they stay in its cache. A GPU's are bounded by the
# memory that their logits take.
_NODES_ON_A_CPU, _LOGITS_ON_A_GPU = 256, 400_000_000


class Network:
    def __init__(self, module: Any) -> None:
        self.module, self.device, self.dtype = module, module.device, module.dtype
        width = len(module.get_input_embeddings().weight)
        self.most_nodes = (
            _NODES_ON_A_CPU if self.device.type == "cpu" else _LOGITS_ON_A_GPU // width
        )
        self._lock = threading.Lock()  # one pass already takes every core

    def answers(self, trees: Sequence[Tree]) -> list[np.ndarray]:
        """For each tree, the log probability of each question's token after its node."""
        answers: dict[int, np.ndarray] = {}
        for batch in batches(trees, self.most_nodes):
            answers.update(zip(batch, self._padded([trees[at] for at in batch]), strict=True))
        return [answers[at] for at in range(len(trees))]

    def alone(self, tokens: Sequence[int], first_scored: int) -> np.ndarray:
        """The same for one sequence, read in the model's ordinary way."""
        places = np.arange(first_scored, len(tokens))
        inputs = torch.tensor([tokens[:-1]], device=self.device)
        return self._forward(places - 1, np.array(tokens)[places], input_ids=inputs)

    def _padded(self, trees: list[Tree]) -> list[np.ndarray]:
        size = max(len(tree.nodes) for tree in trees)
        tokens, visible = (
            np.zeros((len(trees), size), np.int64),
            np.zeros((len(trees), size, size), bool),
        )
        visible[:] = np.eye(size, dtype=bool)
        questions = [np.array(tree.questions) for tree in trees]
        for row, tree in enumerate(trees):
            count = len(tree.nodes)
            tokens[row, :count], visible[row, :count, :count] = tree.tokens(), tree.visibility()
            questions[row][:, 0] += row * size
        node, token, _ = np.concatenate(questions).T
        sees = torch.as_tensor(visible, device=self.device)
        logprobs = self._forward(
            node,
            token,
            input_ids=torch.as_tensor(tokens, device=self.device),
            position_ids=sees.sum(dim=2) - 1,
            attention_mask=torch.where(sees, 0, torch.finfo(self.dtype).min).to(self.dtype)[
                :, None
            ],
        )
        return np.split(logprobs, np.cumsum([len(some) for some in questions[:-1]]))

    @torch.inference_mode()
    def _forward(self, node: np.ndarray, token: np.ndarray, **inputs: Any) -> np.ndarray:
        """Nodes count through the whole batch. Only those asked about reach the output layer."""
        asked, row = (
            torch.as_tensor(one, device=self.device) for one in np.unique(node, return_inverse=True)
        )

        def keep_asked(_: Any, given: tuple[torch.Tensor]) -> torch.Tensor:
            return given[0].flatten(end_dim=1)[asked][None]

        with self._lock, self.module.get_output_embeddings().register_forward_pre_hook(keep_asked):
            logits = self.module(**inputs, use_cache=False).logits[0].float()
        torch.log_softmax(logits, dim=1, out=logits)  # fresh memory would cost more than the sums
        return logits[row, torch.as_tensor(token, device=self.device)].cpu().numpy().astype(float)


def read_network(source: str) -> tuple[Network, Any]:
    """With its tokenizer. Weights come from safetensors only, and none of its own code is run."""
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
    module, report = loaded
    if report["missing_keys"]:
        raise InputError("some of a causal language model's weights are missing")
    return Network(module.to(device or "cpu").eval()), tokenizer
