"""The package, unpacked far from the checkout."""

import os
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["LORA_MCTS"]).parent
CHECKOUT = Path(__file__).parents[2]


class Package(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        cls.output_of("cpack", "--config", BUILD / "CPackConfig.cmake")
        with tarfile.open(next(cls.folder.glob("*.tar.gz"))) as package:
            package.extractall(cls.folder / "unpacked")
        (cls.prefix,) = (cls.folder / "unpacked").iterdir()

    @classmethod
    def output_of(cls, *command):
        env = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
        return subprocess.check_output(command, cwd=cls.folder, env=env, text=True)

    def test_it_runs_a_search(self):
        words = ["--workload", "fp32_unit", "--no-knowledge", "--summary", "output.md"]
        printed = self.output_of(self.prefix / "bin/lora-mcts", "search", *words)
        self.assertIn("It passed, and is published", printed)
        self.assertIn("| `fp32_unit` |", (self.folder / "output.md").read_text())

    def test_the_example_adds_a_transformation(self):
        example = CHECKOUT / "examples/outside_transformation"
        prefixes = [str(self.prefix), *os.environ.get("CMAKE_PREFIX_PATH", "").split(os.pathsep)]
        self.output_of(
            "cmake", "-S", example, "-B", "example", f"-DCMAKE_PREFIX_PATH={';'.join(prefixes)}"
        )
        self.output_of("cmake", "--build", "example")
        self.assertIn("for k in 0..16 unroll(16)", self.output_of("example/unroll_wholly"))


if __name__ == "__main__":
    unittest.main()
