"""What counts as a right result, and how long a call takes."""

import statistics
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from .description import Argument, Operator

NARROW_ERROR_RATIO = 1.1
POOLED_OUTPUTS = 4096
POOLED_DRAWS = 64
SECOND_POOL = 32
WARM_UP_CALLS = 4
TIMED_CALLS = 11


def passes(operator: Operator, eager: Operator, draw: Callable[[], Sequence[Argument]]) -> bool:
    """In float32, whether it is close to eager. In 16 bits, whether it is as accurate.

    A ratio of errors is noise on a few outputs, so small results are pooled over several draws.
    It can still be too high by chance, and is then judged once more, on a larger pool.
    """
    ours = theirs = 0.0
    draws = outputs = 0
    for pool in (1, SECOND_POOL):
        while draws < pool * POOLED_DRAWS and outputs < pool * POOLED_OUTPUTS:
            arguments = draw()
            actual, expected = operator(*arguments), eager(*arguments)
            if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
                return False
            if actual.dtype == torch.float32:
                return actual.allclose(expected, rtol=1e-4, atol=1e-4)
            wide = (each.double() if isinstance(each, Tensor) else each for each in arguments)
            exact = eager(*wide)
            ours += (actual - exact).square().sum().item()
            theirs += (expected - exact).square().sum().item()
            draws, outputs = draws + 1, outputs + actual.numel()
        if ours <= NARROW_ERROR_RATIO**2 * theirs:
            return True
    return False


def milliseconds(operator: Callable[..., object], arguments: Sequence[Argument]) -> float:
    """The median of single calls on an idle GPU, between two events."""
    times: list[float] = []
    for _ in range(WARM_UP_CALLS + TIMED_CALLS):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))  # type: ignore[no-untyped-call]
        start.record()
        operator(*arguments)
        end.record()
        torch.cuda.synchronize()
        times.append(start.elapsed_time(end))
    return statistics.median(times[WARM_UP_CALLS:])
