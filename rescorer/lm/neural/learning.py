"""Training the network with PyTorch. `network.py` computes the same function without it."""

import math
from collections.abc import Iterable
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.lr_scheduler import LambdaLR

from rescorer.io.progress import progress
from rescorer.lm.neural.examples import STEPS, Batch, Examples
from rescorer.lm.neural.network import Network
from rescorer.lm.neural.prosody import PROSODY_ROWS

_MOST_PASSES = 40
_PATIENCE = 3  # passes without a gain on dev
_LEARNING_RATE = 6e-3
_WEIGHT_DECAY = 0.1
_DROPOUT = 0.2
_SHUT = 1e4

State = tuple[Tensor, Tensor]


class Shape(NamedTuple):
    size: int  # of the LSTM's hidden vector; embeddings are half as wide
    rows: int  # in a batch

    @classmethod
    def for_corpus(cls, tokens: int) -> "Shape":
        return cls(256, 32) if tokens >= 150_000 else cls(128, 8)


class Learner(nn.Module):
    def __init__(self, examples: Examples, cuts: np.ndarray, size: int) -> None:
        super().__init__()
        width = size // 2
        counts = np.bincount(examples.target, minlength=cuts[-1]).astype(np.float32) + 1
        counts[: len(cuts) - 2] = np.add.reduceat(counts, cuts[:-1])[1:]  # the bands' gates
        self.cuts = cuts
        self.embeddings = nn.Parameter(0.1 * torch.randn(len(counts), width))
        self.bias = nn.Parameter(torch.as_tensor(np.log(counts / counts.mean())))
        self.cues = nn.Parameter(torch.zeros(examples.cues.shape[1], width))
        self.prosody = nn.Parameter(torch.zeros(PROSODY_ROWS, width))
        self.lstm = nn.LSTM(width + 1, size)
        self.projection = nn.Linear(size, width, bias=False)
        with torch.no_grad():
            weights = self.lstm.get_parameter("weight_ih_l0")
            weights.mul_(3)  # embeddings start small
            weights[:, -1] = -1  # an extra input that shuts every gate, and so clears the state

    def forward(self, batch: Batch, state: State | None) -> tuple[Tensor, State]:
        """The negative log probability of all the batch's targets, and the state after them."""
        reset = torch.as_tensor(batch.reset)
        inputs = torch.cat([self._dropout(self._read(batch)), _SHUT * reset[..., None]], dim=2)
        outputs, (hidden, cell) = self.lstm(inputs, state)
        outputs = self.projection(self._dropout(outputs))
        loss = self._loss(outputs[~reset], batch.target[~batch.reset])
        return loss, (hidden.detach(), cell.detach())

    def export(self) -> Network:
        arrays = {name: value.numpy().copy() for name, value in self.state_dict().items()}
        gates = np.hstack([arrays["lstm.weight_ih_l0"][:, :-1], arrays["lstm.weight_hh_l0"]])
        bias = arrays["lstm.bias_ih_l0"] + arrays["lstm.bias_hh_l0"]
        doubling = np.repeat(np.array([1, 1, 2, 1], np.float32), len(bias) // 4)
        return Network(
            embeddings=arrays["embeddings"],
            cues=arrays["cues"],
            prosody=arrays["prosody"],
            gates=gates * doubling[:, None],  # tanh(x) = 2 sigmoid(2x) - 1
            gate_bias=bias * doubling,
            projection=arrays["projection.weight"],
            symbol_bias=arrays["bias"],
        )

    def _read(self, batch: Batch) -> Tensor:
        cues = functional.embedding_bag(
            torch.as_tensor(batch.cues.indices),
            self.cues,
            torch.as_tensor(batch.cues.indptr[:-1]),
            mode="sum",
            per_sample_weights=torch.as_tensor(batch.cues.data),
        )
        prosody = torch.zeros(*batch.reset.shape, len(self.prosody))
        prosody.scatter_(2, torch.as_tensor(batch.prosody).long(), 1)
        prosody[..., 0] = 0  # row 0 stands for an unknown value, and stays zero
        return (
            functional.embedding(torch.as_tensor(batch.previous), self.embeddings)
            + functional.embedding(torch.as_tensor(batch.turn), cues)
            + prosody @ self.prosody
        )

    def _dropout(self, values: Tensor) -> Tensor:
        if not self.training:
            return values
        # One mask for all steps: it suits a recurrent network, and costs far less to draw.
        return values * functional.dropout(torch.ones(values.shape[1:]), _DROPOUT)

    def _loss(self, outputs: Tensor, target: np.ndarray) -> Tensor:
        sizes = np.diff(self.cuts).tolist()
        tables = zip(self.embeddings.split(sizes), self.bias.split(sizes), strict=True)
        band = np.searchsorted(self.cuts, target, side="right") - 1
        loss = torch.zeros(())
        for index, (table, bias) in enumerate(tables):
            if index == 0:
                chosen, wanted = outputs, np.where(band == 0, target, band - 1)
            else:
                chosen, wanted = outputs[band == index], target[band == index] - self.cuts[index]
            logits = functional.linear(chosen, table, bias)
            loss = loss + functional.cross_entropy(
                logits, torch.tensor(wanted).long(), reduction="sum"
            )
        return loss


def learn(train: Examples, dev: Examples, cuts: np.ndarray, budget: int) -> Network:
    """The network that did best on `dev`, from passes that read at most `budget` tokens in all."""
    size, rows = Shape.for_corpus(len(train))
    passes = max(1, min(_MOST_PASSES, budget // len(train)))
    random = np.random.default_rng(0)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        trainer = _Trainer(Learner(train, cuts, size), passes, len(train) / (rows * STEPS))
        best, least, waited = trainer.average.export(), math.inf, 0
        for _ in progress(range(passes), "neural", "passes"):
            trainer.study(train.batches(rows, random))
            loss = total_loss(trainer.average, dev.batches(rows))
            waited += 1
            if loss < least:
                best, least, waited = trainer.average.export(), loss, 0
            if waited == _PATIENCE:
                break
    return best


@torch.no_grad()
def total_loss(learner: Learner, batches: Iterable[Batch]) -> float:
    state, total = None, 0.0
    for batch in batches:
        loss, state = learner(batch, state)
        total += float(loss)
    return total


class _Trainer:
    """AdamW, annealed over the second half, and a running average of the weights it visits.

    The average is about as good as an annealed network, so training may stop at any pass.
    """

    def __init__(self, learner: Learner, passes: int, steps_per_pass: float) -> None:
        self.learner, self.average = learner, deepcopy(learner).eval()
        self.pull = min(1, 2 / min(steps_per_pass, 1000))
        matrices = [value for value in learner.parameters() if value.ndim > 1]
        biases = [value for value in learner.parameters() if value.ndim == 1]
        groups: list[dict] = [{"params": matrices}, {"params": biases, "weight_decay": 0}]
        self.optimiser = torch.optim.AdamW(
            groups, _LEARNING_RATE, (0.9, 0.99), weight_decay=_WEIGHT_DECAY, fused=True
        )
        steps = passes * math.ceil(steps_per_pass)
        self.schedule = LambdaLR(
            self.optimiser, lambda step: max(0.05, min(1, 2 - 2 * step / steps))
        )

    def study(self, batches: Iterable[Batch]) -> None:
        state = None
        for batch in batches:
            loss, state = self.learner(batch, state)
            self.optimiser.zero_grad()
            (loss / batch.reset.size).backward()
            nn.utils.clip_grad_norm_(self.learner.parameters(), 1.0, foreach=True)
            self.optimiser.step()
            self.schedule.step()
            for mean, now in zip(self.average.parameters(), self.learner.parameters(), strict=True):
                mean.data.lerp_(now.data, self.pull)
