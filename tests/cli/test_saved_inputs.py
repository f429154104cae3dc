"""--inputs, on files as `torch.save` really writes them. The real worker reads them."""

import os
import pickle
import tempfile
import unittest
import zipfile
from pathlib import Path

import torch
from harness import lora_mcts

SIZE = 300


class RunsCode:
    def __reduce__(self):
        return os.mkdir, ("it ran",)


def rewrite_pickle(path, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in parts.items():
            assert old in data or not name.endswith(".pkl")
            archive.writestr(name, data.replace(old, new) if name.endswith(".pkl") else data)


class SavedInputs(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="it's ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.save(
            W=torch.randn(SIZE, SIZE),
            X=torch.randn(SIZE, SIZE),
            A=torch.randn(SIZE, 16),
            B=torch.randn(SIZE, 16),
        )

    def save(self, **values):
        for name, value in values.items():
            torch.save(value, self.folder / f"{name}.pt")

    def search(self):
        words = ["--inputs", ".", "--strategy", "random", "--candidates", 4, "--python", "false"]
        env = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
        result = lora_mcts("search", *words, "--no-knowledge", cwd=self.folder, env=env)
        return result.stdout + result.stderr

    def test_unit_variance_needs_no_scaled_workload(self):
        printed = self.search()
        self.assertIn(f"sizes {SIZE} to {SIZE}", printed)
        self.assertNotIn("fp32_scaled", printed)

    def test_parameters_views_and_tensors_from_a_gpu(self):
        large = torch.full((2 * SIZE, 2 * SIZE), 1e6)
        large[5 : SIZE + 5, ::2] = torch.randn(SIZE, SIZE)
        self.save(
            W=torch.nn.Parameter(torch.randn(SIZE, SIZE) / SIZE**0.5),
            X=large[5 : SIZE + 5, ::2],
            A=(torch.randn(16, SIZE) / 4).T,
            B=torch.zeros(1).expand(SIZE, 16).requires_grad_(),
        )
        rewrite_pickle(self.folder / "A.pt", b"X\x03\0\0\0cpu", b"X\x06\0\0\0cuda:3")
        self.assertIn("fp32_scaled", self.search())

    def test_mistakes_are_named(self):
        for value, cause in [
            (torch.zeros(SIZE, 8), f"A.pt: its shape must be [{SIZE}, 16], not [{SIZE}, 8]"),
            (torch.zeros(SIZE, 16).half(), "A.pt: its dtype must be float32, not Half"),
            ({"weight": torch.zeros(SIZE, 16)}, "not a tensor"),
            (torch.nn.Linear(2, 2), "Linear, not a plain tensor"),
        ]:
            self.save(A=value)
            self.assertIn(cause, self.search())
        (self.folder / "A.pt").unlink()
        self.assertIn("A.pt: there is no such file", self.search())

    def test_no_code_is_run(self):
        self.save(W=RunsCode())
        self.assertIn("mkdir, not a plain tensor", self.search())
        (self.folder / "W.pt").write_bytes(pickle.dumps(RunsCode()))
        self.assertIn("W.pt: it is not an archive of torch.save", self.search())
        self.assertFalse((self.folder / "it ran").exists())

    def test_a_view_cannot_reach_past_its_data(self):
        self.save(A=torch.zeros(SIZE, 16))
        rewrite_pickle(self.folder / "A.pt", b"K\x10K\x01\x86", b"M\xff\x7fK\x01\x86")
        self.assertIn("A.pt: its view lies outside its data", self.search())


if __name__ == "__main__":
    unittest.main()
