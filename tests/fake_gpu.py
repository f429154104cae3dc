"""Stands in for the worker, and for PyTorch's `load`, with times that were recorded on an H100.

Usage: fake_gpu.py worker|load. FAULT in the environment injects one. Each process notes what it
sees in the folder FAKE_NOTES.
"""

import json
import os
import random
import signal
import sys
import time
import zlib
from pathlib import Path

FAULT = os.environ.get("FAULT", "")
NOTES = Path(os.environ["FAKE_NOTES"])
LANDSCAPE = Path(__file__).parents[1] / "benchmarks" / "speculation.jsonl"


def note(name, text):
    with open(NOTES / name, "a") as file:
        file.write(text + "\n")


def say(message):
    print(json.dumps(message), flush=True)


def timings(request, speedups):
    def milliseconds(cores):
        text = b"".join(Path(core).read_bytes() for core in cores[:1])
        return 1 / speedups[zlib.crc32(text) % len(speedups)] if b"op.plans.push" in text else 1

    times = [1, *map(milliseconds, request["files"])]
    rounds = [[each] * request["rounds"] for each in times]
    return [{"objection": "", "milliseconds": rounds} for _ in request["sizes"]]


def answer(request, speedups):
    if FAULT == "hang":
        time.sleep(1000)
    if FAULT == "wrong":
        return {"fault": "12 outputs are outside the tolerance"}
    if FAULT == "full" or (FAULT == "full once" and not (NOTES / "was full").exists()):
        note("was full", "")
        return {"error": "CUDA out of memory. Tried to allocate 64.00 MiB."}
    time.sleep(random.uniform(0, 0.02))
    if not request["thorough"] and not request["bypass"]:
        note("timed", f"{request['files'][0][0]} on {os.environ.get('CUDA_VISIBLE_DEVICES')}")
    return {"timings": timings(request, speedups)}


def worker():
    if FAULT == "busy":
        sys.exit("error: CUDA-capable device(s) is/are busy or unavailable")
    other = FAULT == "other card" or os.environ.get("CUDA_VISIBLE_DEVICES") == "7"
    card = {"name": "Other card" if other else "Recorded card", "capability": 86}
    say({**card, "shared_bytes": 101376, "tf32": FAULT == "tf32"})
    records = map(json.loads, LANDSCAPE.read_text().splitlines())
    speedups = [each["speedup"] for each in records if "speedup" in each]
    empty = {"timings": [], "fault": "", "error": "", "trials": []}
    for line in sys.stdin:
        say({**empty, "inputs": {"size": 0, "output_rms": 0}, **answer(json.loads(line), speedups)})


def load():
    time.sleep(220 if FAULT == "slow load" else 0)
    say({})
    for line in sys.stdin:
        count = len(json.loads(line)["operators"])
        say({"passed": [True] * count, "milliseconds": [[1]] * count})


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    note("environments", json.dumps(dict(os.environ)))
    {"worker": worker, "load": load}[sys.argv[1]]()
