"""A layer's operator, called as users call it."""

import unittest

import torch
from harness import load_layer, skip_all
from lora_mcts import gate
from torch.nn.functional import linear

IN, OUT, RANK = 1024, 4096, 16


def formula(x, w, a, b, s, bias=None):
    return linear(x, w, bias) + linear(linear(x, a), b) * s


def draw(*batch):
    def gaussian(*shape, fan_in=1):
        return torch.empty(shape, device="cuda", dtype=torch.bfloat16).normal_(0, fan_in**-0.5)

    weights = (
        gaussian(rows, cols, fan_in=cols) for rows, cols in [(OUT, IN), (RANK, IN), (OUT, RANK)]
    )
    return [gaussian(*batch, IN), *weights, 0.7, gaussian(OUT)]


class Layer(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.operator = staticmethod(load_layer())

    def check(self, arguments, operator=None):
        self.assertTrue(gate.passes(operator or self.operator, formula, lambda: arguments))

    def test_takes_any_batch_with_or_without_a_bias(self):
        for batch in [(), (1,), (16,), (17,), (3, 1), (2, 5, 37)]:
            arguments = draw(*batch)
            self.check(arguments)
            self.check(arguments[:-1])
            self.assertFalse(self.operator(*arguments).equal(formula(*arguments)))
            self.assertTrue(self.operator(*arguments).equal(self.operator(*arguments)))
        self.assertEqual(self.operator(*draw(2, 0)).shape, (2, 0, OUT))

    def test_takes_strided_and_offset_tensors(self):
        x, w, *rest = draw(4, 9)
        self.check([x[:, -1], w, *rest])
        self.check([x.transpose(0, 1), w.T.contiguous().T, *rest])
        self.check([x.flatten()[1 : 1 + 8 * IN].view(8, IN), w, *rest])

    def test_names_a_wrong_argument(self):
        x, w, a, b, s, bias = draw(4)
        with self.assertRaisesRegex(RuntimeError, "A must have 16 rows"):
            self.operator(x, w, a[:8], b, s)
        with self.assertRaisesRegex(RuntimeError, "bias must have 4096 elements"):
            self.operator(x, w, a, b, s, bias[1:])

    def test_indexes_past_two_to_the_31(self):
        x, *rest = draw(2**31 // OUT + 1001)
        result = self.operator(x, *rest)
        for rows in (slice(0, 64), slice(-1100, None)):
            self.check([x[rows], *rest], lambda *_, rows=rows: result[rows])
        self.assertFalse(result[-64:].equal(formula(x, *rest)[-64:]))

    def test_has_the_gradients_of_the_formula_also_when_compiled(self):
        for operator in (
            self.operator,
            torch.compile(lambda *all: self.operator(*all), fullgraph=True),
        ):
            for batch in [(2, 40), (3, 50)]:
                arguments = draw(*batch)
                leaves = [each.requires_grad_() for each in arguments if torch.is_tensor(each)]
                incoming = torch.randn(*batch, OUT, device="cuda", dtype=torch.bfloat16)
                ours, theirs = (
                    torch.autograd.grad(each(*arguments), leaves, incoming)
                    for each in (operator, formula)
                )
                for actual, expected in zip(ours, theirs, strict=True):
                    self.assertLess(
                        (actual - expected).float().norm() / expected.float().norm(), 0.01
                    )
                with torch.no_grad():
                    self.check(arguments, operator)

    def test_passes_pytorchs_own_checks(self):
        x, *rest = draw(2, 3)
        results = torch.library.opcheck(self.operator, (x.requires_grad_(), *rest))
        self.assertEqual(set(results.values()), {"SUCCESS"})

    def test_can_be_captured_in_a_graph(self):
        arguments = draw(8)
        self.operator(*arguments)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            result = self.operator(*arguments)
        arguments[0].normal_()
        graph.replay()
        self.assertTrue(result.equal(self.operator(*arguments)))


if __name__ == "__main__":
    if not torch.cuda.is_available():
        skip_all("there is no GPU")
    unittest.main()
