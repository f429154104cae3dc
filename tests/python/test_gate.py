"""The gate for 16-bit results, on the CPU."""

import unittest

import torch
from lora_mcts import gate


def eager(x, w, a, b):
    return x * w + 1.3 * (x * a * b)


def fused(x, w, a, b):
    """It rounds less often than eager, and elsewhere."""
    down = (1.3 * x.float() * a).bfloat16()
    return (x.float() * w + down.float() * b).bfloat16()


def drawing(outputs):
    return lambda: [torch.randn(size, dtype=torch.bfloat16) for size in (1, outputs) * 2]


class Gate(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)

    def test_passes_a_better_result_however_few_its_outputs(self):
        for outputs in (1, 4096):
            verdicts = [gate.passes(fused, eager, drawing(outputs)) for _ in range(200)]
            self.assertEqual(verdicts.count(False), 0, outputs)

    def test_refuses_a_result_that_is_one_percent_off(self):
        for outputs in (1, 4096, 1 << 18):
            verdict = gate.passes(lambda *each: 1.01 * fused(*each), eager, drawing(outputs))
            self.assertFalse(verdict, outputs)

    def test_refuses_a_nan(self):
        self.assertFalse(gate.passes(lambda *each: fused(*each) * torch.nan, eager, drawing(64)))


if __name__ == "__main__":
    unittest.main()
