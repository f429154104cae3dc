"""Builds a file with PyTorch's own `load`, as its users will, then checks and times it on request.

Usage: loaded_file.py SOURCE BUILD_FOLDER

Prints a line of JSON once it is built, then answers each line of JSON with another. An empty
source stands for eager, so that PyTorch's own operators can be timed alone.
"""

import json
import os
import select
import signal
import statistics
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor
from torch.utils.cpp_extension import load

Operator = Callable[..., Tensor]

RANK = 16
WARM_UP_CALLS = 4
TIMED_CALLS = 11


def eager(w: Tensor, x: Tensor, a: Tensor, b: Tensor) -> Tensor:
    return w @ x + a @ (b.T.contiguous() @ x)


def with_addmm(w: Tensor, x: Tensor, a: Tensor, b: Tensor) -> Tensor:
    return (w @ x).addmm_(a, b.T.contiguous() @ x)


def end_with_parent() -> None:
    """A build takes minutes, so ninja is told to end its compilers too."""
    watcher = select.poll()
    watcher.register(sys.stdin, select.POLLHUP)
    watcher.poll()
    leads_its_group = os.getpgrp() == os.getpid()
    os.kill(0 if leads_its_group else os.getpid(), signal.SIGTERM)


def end_after_ninja(*_: object) -> None:
    """The group is killed once this process ends, and ninja's compilers are not in it."""
    time.sleep(0.3)
    os._exit(1)


def build(source: str, folder: str) -> Operator:
    if Path(source).stat().st_size == 0:
        return eager
    # In a virtual environment that is not activated, this is where ninja is.
    os.environ["PATH"] = str(Path(sys.executable).parent) + os.pathsep + os.environ["PATH"]
    module = load(
        name="optimized_lora",
        sources=[source],
        extra_cuda_cflags=["-O3"],
        with_cuda=True,
        build_directory=folder,
    )
    forward: Operator = module.forward
    return forward


def draw(size: int, scaled: bool) -> list[Tensor]:
    w, x, a, b = (torch.randn(size, cols, device="cuda") for cols in (size, size, RANK, RANK))
    return [w / size**0.5, x, a / RANK**0.5, b / size**0.5] if scaled else [w, x, a, b]


def passes(operator: Operator, inputs: list[Tensor]) -> bool:
    expected = eager(*inputs)
    actual = operator(*inputs)
    return actual.shape == expected.shape and actual.allclose(expected, rtol=1e-4, atol=1e-4)


def milliseconds(operator: Operator, inputs: list[Tensor]) -> float:
    times: list[float] = []
    for _ in range(WARM_UP_CALLS + TIMED_CALLS):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))  # type: ignore[no-untyped-call]
        start.record()
        operator(*inputs)
        end.record()
        torch.cuda.synchronize()
        times.append(start.elapsed_time(end))
    return statistics.median(times[WARM_UP_CALLS:])


def serve(forward: Operator) -> None:
    operators: dict[str, Operator] = {"eager": eager, "file": forward, "addmm_": with_addmm}
    for line in sys.stdin:
        request = json.loads(line)
        if "torch.compile" in request["operators"]:
            operators.setdefault("torch.compile", torch.compile(eager, dynamic=True))
        chosen = [operators[name] for name in request["operators"]]
        torch.backends.cuda.matmul.allow_tf32 = request["tf32"]
        inputs = draw(request["size"], request["scaled"])
        passed = [passes(each, inputs) for each in chosen]
        rounds = [[milliseconds(each, inputs) for each in chosen] for _ in range(request["rounds"])]
        times = [[one[index] for one in rounds] for index in range(len(chosen))]
        print(json.dumps({"passed": passed, "milliseconds": times}), flush=True)


if __name__ == "__main__":
    threading.Thread(target=end_with_parent, daemon=True).start()
    signal.signal(signal.SIGTERM, end_after_ninja)
    built = build(*sys.argv[1:])
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    print("{}", flush=True)
    serve(built)
