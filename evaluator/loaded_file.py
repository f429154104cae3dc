"""Builds a file as its users will, then checks and times it on request.

Usage: loaded_file.py SOURCE BUILD_FOLDER module|operator DESCRIPTION

Prints a line of JSON once it is built, then answers each line of JSON with another. An empty
source stands for eager, so that PyTorch's own operators can be timed alone.
"""

import functools
import json
import os
import select
import signal
import sys
import threading
import time
from pathlib import Path

import torch
from lora_mcts import gate, loading
from lora_mcts.description import Description, Operator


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


def build(source: Path, folder: str, interface: str) -> Operator:
    if interface == "operator":
        os.environ.setdefault("LORA_MCTS_CACHE", folder)
        return loading.load(source)
    forward: Operator = loading.build_extension("optimized_lora", source, []).forward
    return forward


def serve(forward: Operator, description: Description) -> None:
    eager = description.eager()
    operators = {"eager": eager, "file": forward, "addmm_": description.eager(in_place=True)}
    for line in sys.stdin:
        request = json.loads(line)
        if "torch.compile" in request["operators"]:
            operators.setdefault("torch.compile", torch.compile(eager, dynamic=True))
        chosen = [operators[name] for name in request["operators"]]
        torch.backends.cuda.matmul.allow_tf32 = request["tf32"]
        draw = functools.partial(description.draw, request["size"], request["scaled"])
        passed = [gate.passes(each, eager, draw) for each in chosen]
        inputs = draw()
        rounds = [
            [gate.milliseconds(each, inputs) for each in chosen] for _ in range(request["rounds"])
        ]
        times = [[one[index] for one in rounds] for index in range(len(chosen))]
        print(json.dumps({"passed": passed, "milliseconds": times}), flush=True)


def main(source: Path, folder: str, interface: str, description: Description) -> None:
    threading.Thread(target=end_with_parent, daemon=True).start()
    signal.signal(signal.SIGTERM, end_after_ninja)
    built = build(source, folder, interface) if source.stat().st_size else description.eager()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    print("{}", flush=True)
    serve(built, description)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3], Description(sys.argv[4]))
