"""What a generated file says of its operator, and that operator in plain PyTorch."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

Argument = Tensor | float | None
Operator = Callable[..., Tensor]
MARK = '{"format":"lora-mcts-operator","version":1,'


@dataclass(frozen=True)
class Input:
    name: str
    shape: list[str]
    batched: bool
    fan_in: int | None


@dataclass(frozen=True)
class Step:
    kind: str
    operands: list[int]
    input: int | None
    constant: float


class Description:
    def __init__(self, text: str) -> None:
        """`text` is a generated file, or just its line of description."""
        if MARK not in text:
            raise ValueError("it was not written by this release; `lora-mcts replay` rebuilds it")
        fields, _ = json.JSONDecoder().raw_decode(text, text.index(MARK))
        self.dtype: torch.dtype = getattr(torch, fields["operator"]["dtype"])
        self.fixed: dict[str, int] = fields["operator"]["sizes"]
        self.inputs = [Input(**each) for each in fields["inputs"]]
        self.steps = [Step(**each) for each in fields["steps"]]
        self.shape: list[str] = fields["shape"]

    def eager(self, step: int = -1, *, in_place: bool = False) -> Operator:
        """The value of a step, from all the arguments. `in_place` adds products with `addmm_`."""
        names = ", ".join(f"a{index}" for index in range(len(self.inputs)))
        # As source it has no more overhead than the same formula written by hand.
        source = f"lambda {names}: {self._source(self.steps[step], in_place)}"
        operator: Operator = eval(source, {"linear": torch.nn.functional.linear, "mm": _mm})
        return operator

    def _source(self, step: Step, in_place: bool) -> str:
        operands = [self.steps[index] for index in step.operands]
        texts = [self._source(each, in_place) for each in operands]
        own = "None" if step.input is None else f"a{step.input:d}"
        match step.kind, texts:
            case "input", []:
                return own
            case "transpose", [source]:
                return f"{source}.T"
            case "contiguous", [source]:
                return f"{source}.contiguous()"
            case "scaling", [source]:
                return f"({source} * {_factor(step)})"
            case "product", [left, right] if operands[1].kind == "transpose":
                return f"linear({left}, {right.removesuffix('.T')}, {own})"
            case "product", [left, right]:
                return f"({left} @ {right})" if own == "None" else f"mm({left}, {right}, {own})"
            case "sum", [left]:
                return f"({left} if {own} is None else {left} + {own})"
            case "sum", [left, right]:
                owned = in_place and operands[0].kind not in ("input", "transpose")
                return (owned and self._added(left, operands[1])) or f"({left} + {right})"
        raise ValueError(f"{step} is not a step")

    def _added(self, total: str, term: Step) -> str | None:
        product = self.steps[term.operands[0]] if term.kind == "scaling" else term
        if product.kind != "product" or product.input is not None:
            return None
        left, right = (self._source(self.steps[index], True) for index in product.operands)
        return f"{total}.addmm_({left}, {right}, alpha={1 if product is term else _factor(term)})"

    def output_shape(self, arguments: Sequence[Any]) -> list[int]:
        given = [
            pair for pair in zip(self.inputs, arguments, strict=False) if len(pair[0].shape) == 2
        ]
        sizes = {
            name: size
            for each, tensor in given
            for name, size in zip(each.shape[::-1], tensor.shape[::-1], strict=False)
        }
        batches = [tensor.shape[:-1] for each, tensor in given if each.batched]
        return [*(batches[0] if batches else [sizes[self.shape[0]]]), sizes[self.shape[1]]]

    def draw(self, size: int, scaled: bool = True, device: str = "cuda") -> list[Argument]:
        """Gaussian arguments in which the sizes that vary are `size`."""

        def argument(each: Input) -> Argument:
            shape = [self.fixed.get(name, size) for name in each.shape]
            fan_in = shape[each.fan_in] if scaled and each.fan_in is not None else 1
            values = torch.empty(shape, dtype=self.dtype, device=device)
            return values.normal_(0, fan_in**-0.5) if shape else 1.3

        return [argument(each) for each in self.inputs]


def _factor(scaling: Step) -> str:
    constant = repr(float(scaling.constant))
    if scaling.input is None:
        return constant
    return f"a{scaling.input:d}" if scaling.constant == 1 else f"({constant} * a{scaling.input:d})"


def _mm(left: Tensor, right: Tensor, row: Tensor | None) -> Tensor:
    return torch.nn.functional.linear(left, right.T, row)
