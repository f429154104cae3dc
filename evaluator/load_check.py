"""Builds a generated file with PyTorch's own `load`, as its users will, and tries it.

Usage: load_check.py SOURCE (gpu SIZE | no-gpu TARGET)

Prints "built". With a GPU it then waits for a line, which says that the GPU is free. Prints
"passed" last.
"""

import os
import re
import sys
from collections.abc import Callable
from pathlib import Path

import torch
from torch.utils.cpp_extension import load

Operator = Callable[..., torch.Tensor]


def build(source: Path) -> Operator:
    # In a virtual environment that is not activated, this is where ninja is.
    os.environ["PATH"] = str(Path(sys.executable).parent) + os.pathsep + os.environ["PATH"]
    module = load(
        name="optimized_lora",
        sources=[str(source)],
        extra_cuda_cflags=["-O3"],
        with_cuda=True,
        build_directory=str(source.parent),
    )
    forward: Operator = module.forward
    return forward


def check(forward: Operator, size: int) -> None:
    w, x, a, b = (torch.randn(size, cols, device="cuda") for cols in (size, size, 16, 16))
    for tf32 in (False, True):
        torch.backends.cuda.matmul.allow_tf32 = tf32
        for wide, narrow in ((1.0, 1.0), (size**-0.5, 0.25)):
            expected = (w * wide) @ x + (a * narrow) @ ((b * wide).T.contiguous() @ x)
            actual = forward(w * wide, x, a * narrow, b * wide)
            if not torch.allclose(actual, expected, rtol=1e-4, atol=1e-4):
                sys.exit(f"error: outside the tolerance at size {size}, with allow_tf32={tf32}")


def main(source: str, machine: str, argument: str) -> None:
    if machine == "no-gpu":
        os.environ["TORCH_CUDA_ARCH_LIST"] = re.sub(r"sm_(\d+)(\d)", r"\1.\2", argument)
    forward = build(Path(source).resolve())
    print("built", flush=True)
    if machine == "gpu":
        input()
        check(forward, int(argument))
    print("passed", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
