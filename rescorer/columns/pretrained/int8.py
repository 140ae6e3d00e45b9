"""Eight-bit arithmetic for a transformer's matrices, which doubles its speed on an x86 CPU."""

import platform
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

# Weights keep 7 bits, since processors without VNNI add pairs of products in 16 bits.
_WEIGHT_TOP, _INPUT_TOP = 63, 255
_FLOAT_CHANNELS = 6
_TINY = 1e-6


def supports_int8() -> bool:
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return is_x86 and torch.backends.mkldnn.is_available()


class Int8Linear(nn.Module):
    """A linear layer whose inputs are rounded token by token, so that none blurs another.

    Transformers keep a few channels hundreds of times larger than the rest, and those would take
    all 256 levels. Going by a `sample` of inputs, the largest stay in floating point, and the
    others are centred and evened out.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, sample: Tensor) -> None:
        super().__init__()
        centre = sample.median(dim=0).values
        spread = (sample - centre).square().mean(dim=0).sqrt()
        spread = spread.clamp(min=max(_TINY, float(spread.median())))
        reach = weight.square().mean(dim=0).sqrt().clamp(min=_TINY)
        self.outliers = (spread * reach).argsort(descending=True)[:_FLOAT_CHANNELS]
        gain = (reach / spread).sqrt()
        self.gain = gain.index_fill(0, self.outliers, 0)
        self.shift = -centre * self.gain

        rest = weight.index_fill(1, self.outliers, 0)
        offset = rest @ centre + (0 if bias is None else bias)
        self.steps = rest.div_(gain).abs().amax(dim=1).clamp(min=_TINY) / _WEIGHT_TOP
        levels = rest.div_(self.steps[:, None]).round_()
        self.packed = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8).contiguous(), None)
        self.zeros = torch.zeros(len(levels), dtype=torch.long)
        # What multiplies the outliers, each token's lowest value, and 1.
        sums = levels.sum(dim=1) * self.steps
        self.remainder = torch.vstack([weight[:, self.outliers].T, sums, offset])

    def forward(self, values: Tensor) -> Tensor:
        rows = values.reshape(-1, values.shape[-1])
        even = torch.addcmul(self.shift, rows, self.gain)
        low = even.amin(dim=1, keepdim=True)
        step = (even.amax(dim=1, keepdim=True) - low).clamp_(min=_TINY) / _INPUT_TOP
        levels = even.sub_(low).div_(step).round_().to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self.packed, self.steps, self.zeros, None,
            1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        unrounded = torch.hstack([rows[:, self.outliers], low, torch.ones_like(low)])
        product.mul_(step).addmm_(unrounded, self.remainder)
        return product.view(*values.shape[:-1], -1)


def quantise(model: nn.Module, exercise: Callable[[], object]) -> None:
    """Replace the model's linear layers. `exercise` runs the model once, on typical text."""
    names = {
        layer: name for name, layer in model.named_modules() if type(layer) in (nn.Linear, Conv1D)
    }
    for name, layer in list(model.named_modules()):
        if isinstance(layer, NewGELUActivation):  # within 0.001 of PyTorch's, which is far quicker
            model.set_submodule(name, nn.GELU())
    samples: dict[Any, Tensor] = {}

    def keep(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        samples[layer] = inputs[0].flatten(end_dim=-2)

    hooks = [layer.register_forward_pre_hook(keep) for layer in names]
    exercise()
    for hook in hooks:
        hook.remove()
    for linear, sample in samples.items():
        weight = linear.weight.T if isinstance(linear, Conv1D) else linear.weight
        model.set_submodule(names[linear], Int8Linear(weight, linear.bias, sample))
