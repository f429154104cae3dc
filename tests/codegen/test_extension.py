"""A generated file builds against PyTorch's real headers. Needs no GPU."""

import os
import unittest

import torch
from harness import load_sample


class Extension(unittest.TestCase):
    def test_builds_for_old_and_new_cards_and_checks_its_arguments(self):
        os.environ["TORCH_CUDA_ARCH_LIST"] = os.environ.get("LORA_ARCHITECTURES", "7.5;8.6;9.0")
        forward = load_sample()
        w, a = torch.zeros(8, 8), torch.zeros(8, 16)
        with self.assertRaisesRegex(RuntimeError, "W must have dtype float32, not Double"):
            forward(w.double(), w, a, a)
        with self.assertRaisesRegex(RuntimeError, "W must be on a CUDA device, not cpu"):
            forward(W=w, X=w, A=a, B=a)


if __name__ == "__main__":
    unittest.main()
