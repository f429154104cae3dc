"""Each thing that can go wrong around a search, injected."""

import os
import random
import resource
import signal
import time
import unittest

from fake_machine import QUICK, OnFakeMachine

RUN = [*QUICK, "--run-dir", "run"]


class Interruptions(OnFakeMachine):
    def test_a_hundred_kills_lose_only_what_is_in_flight(self):
        jobs = 2
        kept = []
        for _ in range(100):
            timed = len(self.noted("timed"))
            process = self.start(*RUN, "--resume", "--jobs", jobs, "--candidates", len(kept) + 3)
            time.sleep(random.uniform(0, 0.3 + len(kept) / 150))
            process.kill()
            self.assertNotIn("lora-mcts:", process.communicate()[0])
            if kept or self.output.exists():
                self.assert_output_is_whole()
            now = self.candidates()
            self.assertEqual(now[: len(kept)], kept)
            lost = len(set(self.noted("timed")[timed:])) - (len(now) - len(kept))
            self.assertLessEqual(lost, jobs)
            kept = now
        self.assertGreater(len(kept), 20)
        self.search(*RUN, "--resume", "--candidates", len(kept) + 3)
        schedules = [tuple(each["actions"]) for each in self.candidates()]
        self.assertEqual(len(set(schedules)), len(kept) + 3)
        self.assertEqual(len(schedules), len(kept) + 3)
        self.assertTrue(self.has_a_plan())

    def test_resume_takes_the_last_run_with_its_options_and_its_file(self):
        self.search("--workload", "tf32_unit", "--sizes", "1024..2048", "--candidates", 5)
        best = self.output.read_text()
        self.output.unlink()
        self.search("--resume", "--budget", "0")
        self.assertEqual(self.output.read_text(), best)
        self.assertIn("Resuming after 5", self.search("--resume", "--candidates", 9))
        (run,) = (self.folder / "runs").iterdir()
        found = self.candidates(run)
        self.assertEqual({each["workload"] for each in found}, {"tf32_unit"})
        self.assertEqual(len({tuple(each["actions"]) for each in found}), 9)
        self.assertIn("sizes 1024 to 2048", self.output.read_text())
        self.assertIn("keeps the options", self.search("--resume", "--no-library", status=1))
        self.assertIn(
            "began on the Recorded", self.search("--resume", fault="other card", status=1)
        )

    def test_a_signal_ends_the_search_with_the_best_file_in_place(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            run = number.name
            process = self.start(*QUICK, "--run-dir", run)
            self.wait_until(lambda run=run: len(self.candidates(run)) > 3)
            process.send_signal(number)
            self.assertIn("Wrote optimized_lora.cu", self.finish(process))
            self.assertTrue(self.has_a_plan())

    def test_a_log_is_not_overwritten_when_its_trace_is_gone(self):
        self.search(*RUN, "--candidates", 2)
        (self.folder / "run/trace.json").unlink()
        self.assertIn("already holds a run", self.search(*RUN, status=1))
        self.assertIn("cannot read run/trace.json", self.search(*RUN, "--resume", status=1))
        self.assertEqual(len(self.candidates()), 2)

    def test_a_new_run_keeps_the_file_that_it_replaces(self):
        self.search(*RUN, "--candidates", 5)
        best = self.output.read_text()
        self.search("--run-dir", "second", "--budget", "0")
        self.assertEqual((self.folder / "second/previous.cu").read_text(), best)
        self.assertFalse(self.has_a_plan())


class Faults(OnFakeMachine):
    def assert_refuses(self, cause, *words, **settings):
        self.assertIn(cause, self.search(*RUN, *words, status=1, **settings))
        self.assert_output_is_whole()

    def test_a_full_disk(self):
        self.assertIn("No space left on device", self.search("--out", "/dev/full", status=1))

        def fill_up():
            resource.setrlimit(resource.RLIMIT_FSIZE, (250_000, 250_000))

        self.assert_refuses(
            "cannot write run/measurements.jsonl", preexec_fn=fill_up, restore_signals=False
        )
        count = len(self.candidates())
        self.search(*RUN, "--resume", "--candidates", count + 1)
        self.assertEqual(len(self.candidates()), count + 1)

    def test_a_read_only_folder(self):
        self.root.chmod(0o755)
        self.folder.chmod(0o555)
        user = {"user": 65534} if os.geteuid() == 0 else {}
        printed = self.search(status=1, **user)
        self.assertIn("cannot write optimized_lora.cu: Permission denied", printed)

    def test_a_second_run_in_the_same_folder(self):
        self.start(*RUN)
        self.wait_until(self.candidates)
        self.assertIn("another search is writing optimized_lora.cu", self.search(status=1))
        self.assert_refuses("another search is writing run/", "--resume", "--out", "other.cu")

    def test_a_busy_gpu(self):
        self.assert_refuses("busy or unavailable", fault="busy")

    def test_a_gpu_that_is_out_of_memory(self):
        self.assert_refuses("CUDA out of memory", "--candidates", 1, fault="full")

    def test_a_gpu_that_is_out_of_memory_for_a_moment(self):
        self.search(*RUN, "--candidates", 2, fault="full once")
        self.assertEqual(["speedup" in each for each in self.candidates()], [True, True])

    def test_a_missing_nvcc(self):
        self.assert_refuses("nvcc is missing", "--nvcc", "/nowhere/nvcc")

    def test_every_candidate_fails(self):
        self.assert_refuses(
            "every candidate was rejected; the last is wrong", "--candidates", 4, fault="wrong"
        )
        self.assertFalse(self.has_a_plan())
        self.assertIn("12 outputs are outside", (self.folder / "run/report.html").read_text())

    def test_no_right_to_read_the_counters(self):
        self.assertEqual(self.search(*RUN, "--candidates", 30).count("ERR_NVGPUCTRPERM"), 1)

    def test_the_deadline_holds_on_two_cores_with_a_slow_load_or_a_hung_gpu(self):
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
        for fault, budget in (("slow load", 70), ("hang", 15)):
            start = time.monotonic()
            self.search(
                *QUICK, "--budget", f"{budget}s", fault=fault, before=["taskset", "-c", cores]
            )
            self.assertLess(time.monotonic() - start, budget)
            self.assert_output_is_whole()


class Machines(OnFakeMachine):
    def test_tf32_mode_comes_first_where_pytorch_starts_in_it(self):
        self.search("--strategy", "random", "--run-dir", "run", "--candidates", 32, fault="tf32")
        modes = [each["workload"][:4] for each in self.candidates()]
        self.assertEqual(modes[0], "tf32")
        self.assertGreaterEqual(modes.count("tf32"), 3 * modes.count("fp32"))

    def test_several_devices_share_the_work_if_they_are_one_model(self):
        self.search(*RUN, "--devices", "0,1", "--jobs", 3, "--candidates", 12)
        self.assertEqual({line[-4:] for line in self.noted("timed")}, {"on 0", "on 1"})
        self.assertIn("only within one card", self.search("--devices", "0,7", status=1))

    def test_a_second_run_starts_from_the_first_ones_best(self):
        self.search(*RUN, "--candidates", 10)
        best = max(self.candidates(), key=lambda each: each["speedup"])
        words = ["--workload", "tf32_unit", "--sizes", "2048..3072", "--candidates", 1]
        self.assertIn("has 10 candidates", self.search(*words, "--run-dir", "warm"))
        self.assertEqual(self.candidates("warm")[0]["actions"], best["actions"])
        self.assertNotIn("knowledge base", self.search(*words, "--no-knowledge"))

    def test_every_strategy_and_reward_publishes_a_plan(self):
        for option in ("strategy=beam", "strategy=evolution", "reward=milestone", "reward=profile"):
            self.search("--workload", "tf32_unit", f"--{option}", "--candidates", 20)
            self.assertTrue(self.has_a_plan(), option)


if __name__ == "__main__":
    unittest.main()
