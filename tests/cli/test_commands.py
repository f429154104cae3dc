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

    def attempt(self, *words, **more):
        env = {**os.environ, "CUDA_VISIBLE_DEVICES": "", "XDG_DATA_HOME": str(self.folder)}
        return lora_mcts(*words, cwd=self.folder, env={**env, **more})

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

    def test_a_search_for_a_layer_is_resumed_replayed_and_reported(self):
        layer = ["--layout=linear", "--shape= 512 X 1024", "--rank=8", "--dtype=float16"]
        words = ["search", "--run-dir=run", "--strategy=random", "--python=true", "--budget=8s"]
        self.attempt(*words, *layer, "--tokens=1..40", "--candidates=6", "--no-explain")
        printed = self.attempt(*words, "--resume", "--candidates=8", "--no-explain").stdout
        self.assertRegex(printed, r"(?s)Resuming after 6.*in 1024, out 512, rank 8.*f16_17_40 +4 ")
        self.output_of("replay", "run", "--out", "again.cu")
        self.assertIn('"dtype":"float16"', (self.folder / "again.cu").read_text())
        self.assertIn("<h1>Y = x[tokens,in]", (self.folder / "run" / "report.html").read_text())

    def test_no_budget_leaves_the_library_plan(self):
        self.assertIn("no time", self.output_of("search", "--budget", "0"))
        self.assertIn("PYBIND11_MODULE", (self.folder / "optimized_lora.cu").read_text())

    def test_the_tf32_override_puts_that_mode_first(self):
        words = ["search", "--strategy", "random", "--candidates", 1, "--python", "false"]
        printed = self.attempt(*words, TORCH_ALLOW_TF32_CUBLAS_OVERRIDE="1").stdout
        self.assertRegex(printed, r"(?s)that mode comes first.*tf32_scaled +1 .*fp32_scaled +0 ")

    def test_an_edited_trace_replays_the_same(self):
        text = json.dumps(json.loads(SAMPLE_TRACE.read_text()), indent="\t", sort_keys=True)
        (self.folder / "edited.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
        for trace in (SAMPLE_TRACE, "edited.json"):
            self.output_of("replay", trace, "--out", f"{Path(trace).name}.cu")
        self.assertEqual(len({each.read_bytes() for each in self.folder.glob("*.cu")}), 1)

    def test_compare_prints_every_strategy(self):
        landscape = SAMPLE_TRACE.parents[1] / "benchmarks" / "speculation.jsonl"
        printed = self.output_of("compare", landscape, "--seeds", 2)
        self.assertRegex(printed, "(?s)random.*beam.*evolution.*mcts.*no profiler.*correlation")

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
            (["search", "--workload", "fp64"], "a workload is one of fp32_scaled"),
            (["search", "--strategy", "best"], "--strategy is one of mcts, random"),
            (["search", "--reward", "x"], "--reward is one of speedup"),
            (["search", "--sizes", "3584-4608"], "sizes read like 3584..4608"),
            (["search", "--sizes", "16..64"], "sizes are integers from 256"),
            (["search", "--layout", "linear"], "the linear layout needs --shape"),
            (["search", "--layout", "conv"], "--layout is course or linear"),
            (["search", "--shape", "4096"], "--shape reads like 14336x4096"),
            (["search", "--shape", "0x8"], "the size out is an integer from 1 to 1000000, not 0"),
            (["search", "--shape", "8x8", "--tokens", "9..2"], "least size is above the greatest"),
            (["search", "--shape", "999999x999999"], "[out, in] would have"),
            (["search", "--shape", "8x8", "--sizes", "512"], "this operator takes --tokens"),
            (["search", "--tokens", "512"], "--tokens needs --shape"),
            (["search", "--rank", "1.5"], "the size rank is an integer"),
            (["search", "--dtype", "int8"], "a dtype is float32, bfloat16 or float16"),
            (["search", "--expr", "x @ W"], "the expression: at column 6: @ takes matrices"),
            (["search", "--expr", "x[tokens,k] @ W[k,n]", "--size", "k=8"], "n has no value"),
            (["search", "--devices", "0;1"], "--devices is a list of numbers"),
            (["search", "--devices", "0", "--launcher", "srun"], "so --devices cannot"),
            (["search", "--resume"], "no search to resume"),
            (["report", "nowhere"], "nowhere is not a run folder"),
            (["compare", SAMPLE_TRACE], "not a space file"),
            (["search", "--out", "missing/file.cu"], "cannot write missing/file.cu"),
            (["search", "7m"], "'7m' is not expected"),
            (["trace", "nowhere"], "cannot read nowhere"),
            (["bench", __file__], "bench needs a GPU"),
            (["stress", SAMPLE_TRACE], "stress needs a GPU"),
            (["stress", SAMPLE_TRACE, "--draws", "0"], "--draws is from 1 to 1000"),
            (["trace"], "an argument is missing"),
            (["replay", SAMPLE_TRACE], "needs --out"),
            (["replay", __file__, "--show-ir"], "not a trace file"),
        ]:
            with self.subTest(words):
                result = self.attempt(*words)
                self.assertEqual(result.returncode, 1)
                self.assertIn(cause, result.stderr)


if __name__ == "__main__":
    unittest.main()
