"""Finds the LoRA layers of a PEFT model that a kernel can serve, and swaps those in."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from . import gate
from .description import Operator
from .tuning import Shape, Tuner

DTYPES = (torch.float32, torch.bfloat16, torch.float16)
CHECKED_TOKENS = 64
MOST_TIMED_TOKENS = 2048


@dataclass
class Report:
    """Each entry is a layer's name and, where that says too little, an adapter's in brackets."""

    patched: list[str] = field(default_factory=list)
    left_alone: dict[str, str] = field(default_factory=dict)
    """With the reason."""

    def __str__(self) -> str:
        lines = [f"Patched {len(self.patched)}, and left {len(self.left_alone)} alone."]
        return "\n".join(lines + [f"  {name}: {why}" for name, why in self.left_alone.items()])


def patch(model: nn.Module, *, tokens: tuple[int, int] = (1, 8192), budget: str = "2m") -> Report:
    """Has tuned kernels run the LoRA layers of `model`, in place.

    Each distinct shape is searched once on a card, for up to `budget`. Calls with a count of tokens
    outside `tokens` run in the library.
    """
    report = swap_layers(model, Selector(Tuner(tokens, budget), tokens))
    print(report)
    return report


def swap_layers(model: nn.Module, select: Callable[[Any, str, Shape], Operator | str]) -> Report:
    """`select` gives the operator for a layer's adapter, or the reason that there is none."""
    from peft.tuners.lora import LoraLayer

    from .tuned_linear import Kernel, TunedLinear

    layers: dict[str, Any] = {
        name: each for name, each in model.named_modules() if isinstance(each, LoraLayer)
    }
    if not layers:
        raise ValueError("the model has no LoRA layer of PEFT's")
    report = Report()
    for name, layer in layers.items():
        if objection := _objection_to_layer(layer):
            report.left_alone[name] = objection
            continue
        kernels = {}
        for adapter in layer.lora_A:
            shape = _shape_of(layer, adapter)
            choice = _objection_to_adapter(layer, adapter) or select(layer, adapter, shape)
            entry = f"{name}[{adapter}]" if len(layer.lora_A) > 1 else name
            if isinstance(choice, str):
                report.left_alone[entry] = choice
                continue
            modules = layer.base_layer, layer.lora_A[adapter], layer.lora_B[adapter]
            kernels[adapter] = Kernel(choice, shape, *modules)
            report.patched.append(entry)
        if kernels or isinstance(layer, TunedLinear):
            layer.__class__, layer.kernels = TunedLinear, kernels
    return report


def _objection_to_layer(layer: Any) -> str | None:
    from peft.tuners.lora import Linear
    from transformers.pytorch_utils import Conv1D

    from .tuned_linear import TunedLinear, has_hooks

    base = layer.base_layer
    weight = getattr(base, "weight", None)
    if type(weight) is not nn.Parameter or weight.dtype not in DTYPES:
        return "its weights are quantized, or not of float32, bfloat16 or float16"
    if type(layer) not in (Linear, TunedLinear) or type(base) not in (nn.Linear, Conv1D):
        return f"it adapts a {type(base).__name__}, not a plain linear layer"
    if "forward" in layer.__dict__ or any(map(has_hooks, [base, *layer.lora_A.values()])):
        return "it has hooks, which a kernel would pass by"
    return None


def _objection_to_adapter(layer: Any, adapter: str) -> str | None:
    from .tuned_linear import drops_out

    if adapter in layer.lora_variant:
        return "it uses DoRA, or another variant of LoRA"
    if layer.lora_B[adapter].bias is not None:
        return "its adapter has a bias"
    if drops_out(layer.lora_dropout[adapter]):
        return "its dropout is active"
    return None


def _shape_of(layer: Any, adapter: str) -> Shape:
    weight = layer.base_layer.weight
    rank, in_features = layer.lora_A[adapter].weight.shape
    out_features = layer.lora_B[adapter].weight.shape[0]
    transposed = not isinstance(layer.base_layer, nn.Linear)
    return Shape(out_features, in_features, rank, weight.dtype, weight.device, transposed)


class Selector:
    """Takes a tuned operator that is faster than PEFT, and passes the gate on the weights."""

    def __init__(self, tune: Callable[[Shape], Operator], tokens: tuple[int, int]) -> None:
        self._tune = functools.cache(tune)
        self._tokens = tokens
        self._speedups: dict[Shape, float] = {}

    @torch.no_grad()
    def __call__(self, layer: Any, adapter: str, shape: Shape) -> Operator | str:
        if shape.device.type != "cuda":
            return "it is not on a GPU"
        operator, base = self._tune(shape), layer.base_layer
        a, b = layer.lora_A[adapter].weight, layer.lora_B[adapter].weight
        weights = [base.weight, a, b, layer.scaling[adapter], base.bias]
        # The model's own random numbers stay as they would have been.
        generator = torch.Generator(shape.device)

        def draw(tokens: int) -> list[Any]:
            x = base.weight.new_empty(tokens, shape.in_features).normal_(generator=generator)
            return [x, *weights]

        def ours(x: Tensor, w: Tensor, a: Tensor, b: Tensor, *rest: Any) -> Tensor:
            return operator(x, w, a.to(x.dtype), b.to(x.dtype), *rest)

        def theirs(x: Tensor, w: Tensor, a: Tensor, b: Tensor, s: float, bias: Any) -> Tensor:
            result = linear(x, w.T if shape.transposed else w, bias)
            return (result + linear(linear(x.to(a.dtype), a), b) * s).to(x.dtype)

        least, most = self._tokens
        with torch.cuda.device(shape.device):
            if shape not in self._speedups:
                batches = [draw(least), draw(max(least, min(most, MOST_TIMED_TOKENS)))]
                ratios = (
                    gate.milliseconds(theirs, x) / gate.milliseconds(ours, x) for x in batches
                )
                self._speedups[shape] = math.sqrt(math.prod(ratios))
            if self._speedups[shape] <= 1:
                return f"its kernel runs at {self._speedups[shape]:.2f} times PEFT's speed"
            if not gate.passes(ours, theirs, lambda: draw(max(least, min(most, CHECKED_TOKENS)))):
                return "its kernel misses the gate on these weights, as narrowed adapters can"
        return operator
