"""Reverse-mode differentiation of a description's steps."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from .description import Description


class Gradients:
    """Computes again only the factors that a needed gradient has. For LoRA those are thin."""

    def __init__(self, description: Description) -> None:
        self._description = description
        self._values = [description.eager(index) for index in range(len(description.steps))]
        self._inputs_below: list[set[int | None]] = []
        for step in description.steps:
            below = (self._inputs_below[index] for index in step.operands)
            self._inputs_below.append({step.input}.union(*below))

    def save(self, ctx: Any, inputs: Sequence[Any], output: Tensor) -> None:
        ctx.save_for_backward(*(each if isinstance(each, Tensor) else None for each in inputs))
        ctx.scalars = [None if isinstance(each, Tensor) else each for each in inputs]

    def backward(self, ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, tensors = self._description.inputs, ctx.saved_tensors
        arguments = [
            scalar if tensor is None else _flat(tensor) if each.batched else tensor
            for each, tensor, scalar in zip(inputs, tensors, ctx.scalars, strict=True)
        ]
        needed = {index for index, needs in enumerate(ctx.needs_input_grad) if needs}
        found: dict[int, Tensor] = {}

        def descend(index: int, incoming: Tensor) -> None:
            step = self._description.steps[index]
            if step.input in needed:
                own = incoming if step.kind == "input" else incoming.sum(0)
                found[step.input] = found[step.input] + own if step.input in found else own
            for side, operand in enumerate(step.operands):
                if needed & self._inputs_below[operand]:
                    descend(operand, self._pull_back(index, side, incoming, arguments))

        descend(-1, _flat(gradient))
        return tuple(
            found[index].reshape(tensors[index].shape) if index in needed else None
            for index in range(len(ctx.needs_input_grad))
        )

    def _pull_back(self, index: int, side: int, incoming: Tensor, arguments: list[Any]) -> Tensor:
        step = self._description.steps[index]
        if step.kind == "product":
            other = self._values[step.operands[1 - side]](*arguments).T
            return other @ incoming if side else incoming @ other
        if step.kind == "scaling":
            factor: float = 1 if step.input is None else arguments[step.input]
            return incoming * (step.constant * factor)
        return incoming.T if step.kind == "transpose" else incoming


def _flat(batch: Tensor) -> Tensor:
    return batch.reshape(-1, batch.shape[-1])
