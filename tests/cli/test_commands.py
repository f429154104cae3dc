"""The commands, as typed. The GPU is hidden, so the search runs on the cost model."""

import json
import os
import tempfile
import unittest
from pathlib import Path

from harness import SAMPLE_TRACE, lora_mcts


class Commands(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix='it\'s a "$folder" ')
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def attempt(self, *words):
        return lora_mcts(*words, cwd=self.folder, env={**os.environ, "CUDA_VISIBLE_DEVICES": ""})

    def output_of(self, *words):
        result = self.attempt(*words)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def test_a_search_leaves_a_file_that_its_trace_rebuilds(self):
        printed = self.output_of("search", "--seed", 1, "--run-dir", "run")
        self.assertIn("There is no GPU", printed)
        self.assertNotIn("measured", printed)
        trace = json.loads(self.output_of("trace", "run"))
        self.assertEqual((trace["target"], trace["predicted"]), ("sm_86", True))
        self.assertGreater(trace["plans"][0]["speedup"]["value"], 1)
        self.assertIn("x predicted", self.output_of("trace", "run", "--format", "text"))

        self.output_of("replay", "run/trace.json", "--out", "again.cu")
        files = [(self.folder / name).read_bytes() for name in ("again.cu", "optimized_lora.cu")]
        self.assertEqual(*files)
        self.assertIn("already holds a run", self.attempt("search", "--run-dir", "run").stderr)

    def test_no_budget_leaves_the_library_plan(self):
        self.assertIn("no time", self.output_of("search", "--budget", "0"))
        self.assertIn("PYBIND11_MODULE", (self.folder / "optimized_lora.cu").read_text())

    def test_replay_shows_the_ir(self):
        self.assertIn("copy.async", self.output_of("replay", SAMPLE_TRACE, "--show-ir"))

    def test_transforms_lists_parameters_and_preconditions(self):
        self.assertRegex(
            self.output_of("transforms"), r"unroll\(kernel, loop, factor\)\n.*\n *Needs"
        )

    def test_mistakes_are_named(self):
        for words, cause in [
            (["serch"], "no command named serch"),
            (["search", "--budget", "7"], "a number with a unit"),
            (["search", "--target", "sm_70"], "--target is one of sm_80"),
            (["search", "--workload", "fp64"], "--workload is one of fp32_scaled"),
            (["search", "--out", "missing/file.cu"], "cannot write missing/file.cu"),
            (["search", "7m"], "'7m' is not expected"),
            (["trace", "nowhere"], "cannot read nowhere"),
            (["bench", __file__], "bench needs a GPU"),
            (["stress", SAMPLE_TRACE], "stress needs a GPU"),
            (["stress", SAMPLE_TRACE, "--draws", "0"], "--draws is from 1 to 1000"),
            (["trace"], "an argument is missing"),
            (["replay", SAMPLE_TRACE], "needs --out"),
            (["replay", __file__, "--show-ir"], "not a trace"),
        ]:
            with self.subTest(words):
                result = self.attempt(*words)
                self.assertEqual(result.returncode, 1)
                self.assertIn(cause, result.stderr)


if __name__ == "__main__":
    unittest.main()
