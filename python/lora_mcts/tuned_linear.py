"""PEFT's LoRA layer, with tuned operators for the calls that they can serve."""

from dataclasses import dataclass
from typing import Any

import torch
from peft.tuners.lora import Linear
from torch import Tensor, nn

from .description import Operator
from .tuning import Shape


@dataclass(frozen=True)
class Kernel:
    """What serves one adapter of one layer. It holds modules, since their weights may change."""

    operator: Operator
    shape: Shape
    base: Any
    down: Any
    up: Any


def has_hooks(module: nn.Module) -> bool:
    """Whether calling it does more than its class's `forward`, as under offloading."""
    return bool(
        module._forward_hooks
        or module._forward_pre_hooks
        or module._backward_hooks
        or module._backward_pre_hooks
        or "forward" in module.__dict__
    )


def drops_out(dropout: nn.Module) -> bool:
    return dropout.training and not isinstance(dropout, nn.Identity)


class TunedLinear(Linear):
    """It has the same state as the layer that it was, so merging and saving are PEFT's own."""

    kernels: dict[str, Kernel]

    def forward(self, x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        result = None if args or kwargs else self._by_kernel(x)
        return super().forward(x, *args, **kwargs) if result is None else result

    def _by_kernel(self, x: Tensor) -> Tensor | None:
        active = self.active_adapters
        if len(active) != 1 or self.disable_adapters or self.merged or torch.is_autocast_enabled():
            return None
        name = active[0]
        kernel = self.kernels.get(name)
        if kernel is None or name not in self.lora_A or self.lora_A[name] is not kernel.down:
            return None
        shape, base, down, up = kernel.shape, kernel.base, kernel.down, kernel.up
        weight, a, b = base.weight, down.weight, up.weight
        if (
            not (x.dtype == weight.dtype == shape.dtype and x.device == shape.device)
            or type(weight) is not nn.Parameter
            or a.shape[0] != shape.rank
            or drops_out(self.lora_dropout[name])
            or has_hooks(base)
            or has_hooks(down)
            or has_hooks(up)
        ):
            return None
        if a.dtype != shape.dtype or b.dtype != shape.dtype:
            # PEFT widens adapters so that they train in float32, which the kernel would undo.
            if torch.is_grad_enabled() and (a.requires_grad or b.requires_grad):
                return None
            a, b = a.to(shape.dtype), b.to(shape.dtype)
        return kernel.operator(x, weight, a, b, self.scaling[name], base.bias)
