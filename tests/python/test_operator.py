"""The package's operators, as far as they go without a GPU."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from shutil import copytree

import lora_mcts
import torch
from harness import description_of, load_layer
from lora_mcts.gradients import Gradients
from torch._subclasses.fake_tensor import FakeTensorMode

SIZES = ["--shape=5x7", "--rank=3"]
FORMULAS = {
    "--layout=linear": lambda x, w, a, b, s, c: x @ w.T + s * (x @ a.T) @ b.T + c,
    "--layout=course": lambda w, x, a, b: w @ x + a @ (b.T @ x),
    "--expr=g[tokens,out] @ W[out,in] - 2 * s * (g @ B[out,rank] @ A[rank,in]) + c[in]": (
        lambda g, w, b, a, s, c: g @ w - 2 * s * g @ b @ a + c
    ),
    "--expr=(x[tokens,in].T @ g[tokens,out] + c[out]).T @ x.T @ x @ A[in,rank]": (
        lambda x, g, a, c: (x.T @ g + c).T @ x.T @ x @ a
    ),
}


class Descriptions(unittest.TestCase):
    def test_give_the_formula_and_its_gradients(self):
        for option, formula in FORMULAS.items():
            description = description_of(option, *SIZES)
            drawn = description.draw(6, device="cpu")
            arguments = [x.double().requires_grad_() if torch.is_tensor(x) else x for x in drawn]
            for in_place in (False, True):
                actual = description.eager(in_place=in_place)(*arguments)
                torch.testing.assert_close(actual, formula(*arguments))
            self.assertEqual(description.output_shape(arguments), list(actual.shape))
            self.assertTrue(torch.autograd.gradcheck(differentiated(description), arguments))

    def test_differentiate_a_batch_with_no_bias_and_frozen_weights(self):
        description = description_of("--layout=linear", *SIZES)
        x, w, a, b = (each.double() for each in description.draw(6, device="cpu")[:4])
        arguments = [x.view(2, 3, 7).requires_grad_(), w, a.requires_grad_(), b, 0.7, None]
        self.assertTrue(torch.autograd.gradcheck(differentiated(description), arguments))


def differentiated(description):
    gradients = Gradients(description)

    class Function(torch.autograd.Function):
        forward = staticmethod(description.eager())
        setup_context = staticmethod(gradients.save)
        backward = staticmethod(gradients.backward)

    return Function.apply


class Loading(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def test_gives_an_operator_that_checks_its_arguments_and_can_be_traced(self):
        os.environ.update(TORCH_CUDA_ARCH_LIST="9.0a", LORA_MCTS_CACHE=str(self.folder))
        operator = load_layer()
        self.assertIs(load_layer(), operator)
        self.assertEqual([each.suffix for each in self.folder.glob("libraries/*")], [".so"])
        shapes = [(2, 3, 1024), (4096, 1024), (16, 1024), (4096, 16)]
        tensors = [torch.empty(shape, dtype=torch.bfloat16) for shape in shapes]
        with self.assertRaisesRegex(RuntimeError, "x must be on a CUDA device, not cpu"):
            operator(*tensors, 2.0)
        with self.assertRaisesRegex(RuntimeError, "x must have dtype bfloat16, not Float"):
            operator(tensors[0].float(), *tensors[1:], 2.0)

        with FakeTensorMode() as mode:
            x, w, a, b = map(mode.from_tensor, tensors)
            self.assertFalse(operator(x, w, a, b, 2.0).requires_grad)
            result = operator(x.requires_grad_(), w, a, b, 2)
            self.assertEqual(result.shape, (2, 3, 4096))
            self.assertEqual(torch.autograd.grad(result.sum(), x)[0].shape, x.shape)
        meta = [each.to("meta").requires_grad_() for each in tensors]
        compiled = torch.compile(
            lambda *all: operator(*all, 2), fullgraph=True, backend="aot_eager"
        )
        compiled(*meta).sum().backward()
        self.assertEqual([each.grad.shape for each in meta], shapes)

    def test_names_a_file_that_it_cannot_load(self):
        (self.folder / "old.cu").write_text("// Y = W X + A B' X\n")
        with self.assertRaisesRegex(ValueError, "old.cu: .*`lora-mcts replay` rebuilds it"):
            lora_mcts.load(self.folder / "old.cu")

    def test_installs_with_pip(self):
        source = copytree(Path(__file__).parents[2] / "python", self.folder / "source")
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target"]
        subprocess.run([*pip, self.folder / "site", source], check=True)
        installed = {each.name for each in (self.folder / "site" / "lora_mcts").iterdir()}
        self.assertLessEqual({"py.typed", "loading.py", "tuned_linear.py"}, installed)


if __name__ == "__main__":
    unittest.main()
