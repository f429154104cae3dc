"""A test case whose copy of lora-mcts has a fake GPU and a fake compiler beside it."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

FAKE_GPU = shlex.join([sys.executable, "-S", str(Path(__file__).with_name("fake_gpu.py"))])
SCRIPTS = {
    "lora-mcts-worker": f"exec {FAKE_GPU} worker",
    "python": f"exec {FAKE_GPU} load",
    "nvcc": 'for last; do :; done; [ "$1" = --version ] || cp "${last%.so}.cu" "$last"',
    "ncu": "echo '==ERROR== ERR_NVGPUCTRPERM - no permission' >&2; exit 1",
}
QUICK = ["--workload", "tf32_unit", "--strategy", "random"]


class OnFakeMachine(unittest.TestCase):
    folder_name = 'it\'s a "$folder"'

    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.root = Path(temporary.name)
        self.bin, self.notes, self.folder = (
            self.root / n for n in ("bin", "notes", self.folder_name)
        )
        for each in (self.bin, self.notes, self.folder):
            each.mkdir()
        shutil.copy(os.environ["LORA_MCTS"], self.bin)
        for name, command in SCRIPTS.items():
            (self.bin / name).write_text(f"#!/bin/sh\n{command}\n")
            (self.bin / name).chmod(0o755)
        self.output = self.folder / "optimized_lora.cu"

    def start(self, *words, fault="", env=None, before=(), **settings):
        ours = {
            "FAULT": fault,
            "FAKE_NOTES": self.notes,
            "TMPDIR": self.root,
            "XDG_DATA_HOME": self.root / "data",
        }
        inherited = {k: v for k, v in os.environ.items() if k != "CUDA_VISIBLE_DEVICES"}
        tools = [
            f"--{name}={self.bin / name}"
            for name in ("nvcc", "python", "ncu")
            if f"--{name}" not in words
        ]
        process = subprocess.Popen(
            [*before, self.bin / "lora-mcts", "search", *tools, *map(str, words)],
            cwd=self.folder,
            env={**inherited, **ours, **(env or {})},
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            **settings,
        )
        self.addCleanup(lambda: (process.kill(), process.wait(), process.stdout.close()))
        return process

    def finish(self, process, status=0):
        printed = process.communicate(timeout=300)[0]
        self.assertEqual(process.returncode, status, printed)
        return printed

    def search(self, *words, status=0, **settings):
        return self.finish(self.start(*words, **settings), status)

    def wait_until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)

    def noted(self, name):
        path = self.notes / name
        return path.read_text().splitlines() if path.exists() else []

    def candidates(self, run="run"):
        """Those that have a whole record."""
        log = self.folder / run / "measurements.jsonl"
        records = map(json.loads, log.read_text().split("\n")[1:-1] if log.exists() else [])
        return [each for each in records if each["event"] == "measure"]

    def assert_output_is_whole(self):
        self.assertRegex(self.output.read_text(), r"(?s)\A// Y = .*PYBIND11_MODULE.*#endif\n\Z")

    def has_a_plan(self):
        return "op.plans.push_back" in self.output.read_text()
