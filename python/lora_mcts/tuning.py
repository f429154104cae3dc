"""Runs the search for a kind of layer, or finds the result of an earlier one."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass

import torch

from .description import Operator
from .loading import cache_folder, load

# The Conv1D of Transformers stores its weight this way.
TRANSPOSED = "x[tokens,in] @ W[in,out] + bias[out] + s * (x @ A[rank,in].T @ B[out,rank].T)"


@dataclass(frozen=True)
class Shape:
    """All that a kernel is tuned for."""

    out_features: int
    in_features: int
    rank: int
    dtype: torch.dtype
    device: torch.device
    transposed: bool

    def options(self) -> list[str]:
        return [
            f"--expr={TRANSPOSED}" if self.transposed else "--layout=linear",
            f"--shape={self.out_features}x{self.in_features}",
            f"--rank={self.rank}",
            f"--dtype={str(self.dtype).removeprefix('torch.')}",
        ]


@dataclass(frozen=True)
class Tuner:
    tokens: tuple[int, int]
    budget: str

    def __call__(self, shape: Shape) -> Operator:
        card = re.sub(r"\W+", "_", torch.cuda.get_device_name(shape.device))
        tokens = "{:d}..{:d}".format(*self.tokens)
        name = f"{shape.out_features}x{shape.in_features}_rank{shape.rank}_{shape.dtype}_{tokens}"
        folder = cache_folder() / "layers" / card / (name + "_transposed" * shape.transposed)
        # The search keeps its output whole at all times, so only another name shows that it ended.
        found, tuned = folder / "searching.cu", folder / "layer.cu"
        if not tuned.exists():
            folder.mkdir(parents=True, exist_ok=True)
            _search(
                *shape.options(),
                f"--tokens={tokens}",
                f"--budget={self.budget}",
                f"--devices={shape.device.index}",
                f"--run-dir={folder / 'run'}",
                f"--out={found}",
                f"--python={sys.executable}",
                "--resume",
                "--no-explain",
            )
            if (folder / "run" / "unpublished.json").exists():
                (folder / "run" / "unpublished.json").unlink()
                raise RuntimeError(f"a budget of {self.budget} left no time to build the kernel")
            found.replace(tuned)
        return load(tuned)


def _search(*options: str) -> None:
    program = shutil.which(os.environ.get("LORA_MCTS", "lora-mcts"))
    if program is None:
        raise FileNotFoundError("put lora-mcts on the PATH, or set LORA_MCTS to its path")
    # The search builds the file to check it, and `load` then finds that build.
    environment = {**os.environ, "LORA_MCTS_CACHE": str(cache_folder())}
    result = subprocess.run(
        [program, "search", *options], env=environment, stderr=subprocess.PIPE, text=True
    )
    if result.returncode != 0:
        raise RuntimeError(result.stderr.strip() or f"{program} ended with {result.returncode}")
