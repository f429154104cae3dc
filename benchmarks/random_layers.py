"""Tunes layers of awkward random shapes, then checks and times each beside PEFT's formula.

The searches are short and run at once. The timings that are reported run alone.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import lora_mcts
from lora_mcts import gate
from lora_mcts.description import Description

PRIMES = [2, 3, 7, 13, 61, 127, 509, 1021, 2039, 4093]
BESIDE_TILES = [tile + step for tile in (16, 64, 128, 256, 1024, 4096) for step in (-1, 1)]
ROUND = [64, 768, 1024, 2048, 4096]
RANKS = [1, 2, 3, 7, 8, 13, 15, 16, 17, 31, 33, 64, 65]
ROUNDS = 5


class Layer(NamedTuple):
    tokens: int
    in_features: int
    out_features: int
    rank: int
    dtype: str


def draw_layers(count: int, seed: int) -> list[Layer]:
    dice = random.Random(seed)

    def size() -> int:
        pools = [[1], PRIMES, BESIDE_TILES, ROUND, [dice.randint(1, 5000)]]
        return dice.choice(dice.choices(pools, [1, 3, 3, 3, 3])[0])

    dtypes = ["bfloat16", "bfloat16", "float16"]
    layers = [Layer(1, 1, 1, 1, "bfloat16")]
    while len(layers) < count:
        layers.append(Layer(size(), size(), size(), dice.choice(RANKS), dice.choice(dtypes)))
    return layers


def tune(layer: Layer, folder: Path, candidates: int) -> Path | None:
    run = folder / "_".join(map(str, layer))
    options = {
        "layout": "linear",
        "shape": f"{layer.out_features}x{layer.in_features}",
        "rank": layer.rank,
        "tokens": layer.tokens,
        "dtype": layer.dtype,
        "candidates": candidates,
        "budget": "200s",
        "jobs": 1,
        "python": sys.executable,
        "ncu": "false",
        "run-dir": run,
        "out": run.with_suffix(".cu"),
    }
    words = [f"--{name}={value}" for name, value in options.items()]
    program = os.environ.get("LORA_MCTS", "lora-mcts")
    command = [program, "search", "--no-knowledge", "--no-explain", *words]
    search = subprocess.run(command, stdout=subprocess.DEVNULL)
    return run.with_suffix(".cu") if search.returncode == 0 else None


def judge(layer: Layer, file: Path | None) -> bool:
    sizes = "".join(f"{each:>9}" for each in layer)
    if file is None:
        print(sizes, "Its search failed.")
        return False
    description = Description(file.read_text())
    ours, eager = lora_mcts.load(file), description.eager()
    right = gate.passes(ours, eager, partial(description.draw, layer.tokens))
    inputs = description.draw(layer.tokens)
    rounds = [[gate.milliseconds(each, inputs) for each in (eager, ours)] for _ in range(ROUNDS)]
    before, after = map(statistics.median, zip(*rounds, strict=True))
    print(f"{sizes} {before:8.4f} {after:8.4f} {before / after:7.2f}x", "" if right else "WRONG")
    return right and after <= before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--candidates", type=int, default=10, help="the most for each layer")
    options = parser.parse_args()
    layers = draw_layers(options.count, options.seed)
    print(f"Seed {options.seed}. Times are in ms.")
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(layers)) as pool:
        os.environ["LORA_MCTS_CACHE"] = folder
        files = list(pool.map(lambda each: tune(each, Path(folder), options.candidates), layers))
        print("   tokens       in      out     rank    dtype    eager     ours  speedup")
        verdicts = list(map(judge, layers, files))
    sys.exit(0 if all(verdicts) else "Some are wrong, or slower than eager.")


if __name__ == "__main__":
    main()
