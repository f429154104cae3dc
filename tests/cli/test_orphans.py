"""The real worker and the real `load` end with their parent. Needs no GPU."""

import os
import subprocess
import tempfile
import time
import unittest
from pathlib import Path


def processes_with(marker):
    commands = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if marker.encode() in (process / "environ").read_bytes():
                commands.append((process / "cmdline").read_text(errors="replace"))
        except OSError:
            continue
    return commands


class Orphans(unittest.TestCase):
    def test_nothing_outlives_a_search_that_is_killed_during_load(self):
        with tempfile.TemporaryDirectory() as folder:
            words = ["search", "--workload", "fp32_unit", "--candidates", "20", "--no-knowledge"]
            env = {**os.environ, "CUDA_VISIBLE_DEVICES": "", "TMPDIR": folder}
            with subprocess.Popen([os.environ["LORA_MCTS"], *words], cwd=folder, env=env) as search:
                while not any(
                    "cicc" in each or "cc1plus" in each for each in processes_with(folder)
                ):
                    self.assertIsNone(search.poll())
                    time.sleep(0.2)
                self.assertTrue(any("lora-mcts-worker" in each for each in processes_with(folder)))
                search.kill()
            time.sleep(2)
            self.assertEqual(processes_with(folder), [])


if __name__ == "__main__":
    unittest.main()
