"""Eight-bit arithmetic for a transformer's matrices, which doubles its speed on an x86 CPU."""

import platform
from collections.abc import Callable

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

# Weights keep 7 bits, since processors without VNNI add pairs of products in 16 bits.
_WEIGHT_TOP, _INPUT_TOP = 63, 255
_TINY = 1e-6


def supports_int8() -> bool:
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return is_x86 and torch.backends.mkldnn.is_available()


class Int8Linear(nn.Module):
    """A linear layer whose inputs are rounded token by token, so that none blurs another.

    Transformers keep a few channels hundreds of times larger than the rest. Those would take all
    256 levels, so channels are first centred and evened out, going by a `sample` of inputs.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, sample: Tensor) -> None:
        super().__init__()
        centre = sample.median(dim=0).values
        spread = (sample - centre).square().mean(dim=0).sqrt()
        spread = spread.clamp(min=max(_TINY, float(spread.median())))
        self.gain = (weight.std(dim=0).clamp(min=_TINY) / spread).sqrt()
        self.shift = -centre * self.gain
        self.offset = weight @ centre + (0 if bias is None else bias)

        weight = weight / self.gain
        self.steps = weight.abs().amax(dim=1).clamp(min=_TINY) / _WEIGHT_TOP
        levels = weight.div_(self.steps[:, None]).round_().to(torch.int8).contiguous()
        self.packed = torch.ops.onednn.qlinear_prepack(levels, None)
        self.zeros = torch.zeros(len(levels), dtype=torch.long)
        self.sums = weight.sum(dim=1) * self.steps

    def forward(self, values: Tensor) -> Tensor:
        rows = torch.addcmul(self.shift, values.reshape(-1, values.shape[-1]), self.gain)
        low = rows.amin(dim=1, keepdim=True)
        step = (rows.amax(dim=1, keepdim=True) - low).clamp_(min=_TINY) / _INPUT_TOP
        levels = rows.sub_(low).div_(step).round_().to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self.packed, self.steps, self.zeros, None,
            1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        product.mul_(step).addcmul_(low, self.sums).add_(self.offset)
        return product.view(*values.shape[:-1], -1)


def quantise(model: nn.Module, exercise: Callable[[], object]) -> None:
    """Replace the model's linear layers. `exercise` runs the model once, on typical text."""
    names = {
        layer: name for name, layer in model.named_modules() if type(layer) in (nn.Linear, Conv1D)
    }
    samples: dict[nn.Module, Tensor] = {}

    def keep(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        samples[layer] = inputs[0].flatten(end_dim=-2)

    hooks = [layer.register_forward_pre_hook(keep) for layer in names]
    exercise()
    for hook in hooks:
        hook.remove()
    for layer, sample in samples.items():
        weight = layer.weight.T if isinstance(layer, Conv1D) else layer.weight
        model.set_submodule(names[layer], Int8Linear(weight, layer.bias, sample))
