"""A generated file, called as users call it."""

import unittest
from concurrent.futures import ThreadPoolExecutor

import torch
from harness import load_sample, skip_all

SIZE = 3840


def reference(w, x, a, b):
    return w @ x + a @ (b.T.contiguous() @ x)


def unit(size=SIZE):
    return [torch.randn(size, cols, device="cuda") for cols in (size, size, 16, 16)]


def positive(size=SIZE):
    return [tensor.abs() for tensor in unit(size)]


def scaled(size=SIZE):
    w, x, a, b = unit(size)
    return [w / size**0.5, x, a / 4, b / size**0.5]


class Extension(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.forward = staticmethod(load_sample())

    def setUp(self):
        torch.backends.cuda.matmul.allow_tf32 = False

    def check(self, inputs):
        """Returns whether the result has other bits than eager's, which shows a guarded plan."""
        actual, expected = self.forward(*inputs), reference(*inputs)
        torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-4)
        return not actual.equal(expected)

    def test_follows_the_mode_and_the_inputs_call_by_call(self):
        for tf32 in (False, True, False):
            torch.backends.cuda.matmul.allow_tf32 = tf32
            self.assertTrue(self.check(scaled()))
            self.assertEqual(self.check(unit()), not tf32)
            self.assertFalse(self.check(positive()))

    def test_takes_any_size(self):
        for size in (3585, 4607):
            self.assertTrue(self.check(scaled(size)))
            self.assertTrue(self.check(unit(size)))
        for size in (0, 1, 17, 1000, 5000):
            self.check(unit(size))

    def test_takes_strided_and_offset_inputs(self):
        def offset(tensor):
            storage = torch.empty(tensor.numel() + 1, device="cuda")
            return storage[1:].view_as(tensor).copy_(tensor)

        def spaced(tensor):
            return tensor.repeat_interleave(2, 1)[:, ::2]

        for change in (offset, spaced, lambda tensor: tensor.T.contiguous().T):
            for index in range(4):
                inputs = unit()
                inputs[index] = change(inputs[index])
                self.check(inputs)

    def test_names_a_wrong_argument(self):
        w, x, a, b = unit(64)
        for inputs, cause in [
            ((w, x.half(), a, b), "X must have dtype float32"),
            ((w, x, a.cpu(), b), "A must be on a CUDA device"),
            ((w, x[:63], a, b), r"X must have 64 rows, but has the shape \[63, 64\]"),
            ((w, x, a, b[:, :8]), "B must have 16 columns"),
            ((w[0], x, a, b), "W must be a matrix"),
        ]:
            with self.assertRaisesRegex(RuntimeError, cause):
                self.forward(*inputs)

    def test_gives_the_same_bits_and_leaves_the_random_state(self):
        for inputs in (scaled(3700), unit(3700)):
            state = torch.cuda.get_rng_state()
            self.assertTrue(self.forward(*inputs).equal(self.forward(*inputs)))
            self.assertTrue(state.equal(torch.cuda.get_rng_state()))

    def test_keeps_the_bits_of_tf32_at_unaligned_sizes(self):
        torch.backends.cuda.matmul.allow_tf32 = True
        for size in (3713, 3777, 3859, 4106, 4361):
            self.assertFalse(self.check(unit(size)))
            self.assertTrue(self.check(scaled(size)))

    def test_falls_back_when_there_is_no_room_for_a_workspace(self):
        inputs = unit()
        self.assertTrue(self.check(inputs))
        expected = reference(*inputs)
        torch.cuda.empty_cache()
        room = torch.cuda.memory_reserved() + 3.5 * expected.nbytes
        torch.cuda.set_per_process_memory_fraction(room / torch.cuda.mem_get_info()[1])
        try:
            self.assertTrue(self.forward(*inputs).equal(expected))
        finally:
            torch.cuda.set_per_process_memory_fraction(1.0)

    def test_holds_at_most_five_matrices_even_on_a_first_call(self):
        for inputs in (scaled(3587), unit(3589)):
            torch.cuda.reset_peak_memory_stats()
            output = self.forward(*inputs)
            extra = torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated()
            self.assertLessEqual(extra, 5 * output.nbytes)
            self.assertFalse(output.equal(reference(*inputs)))
            del output

    def test_runs_on_several_threads_and_streams(self):
        def work(family, own_stream):
            with torch.cuda.stream(torch.cuda.Stream() if own_stream else None):
                return [self.check(family(3900)) for _ in range(5)]

        with ThreadPoolExecutor(6) as pool:
            results = list(pool.map(work, (positive, unit, scaled) * 2, [True] * 3 + [False] * 3))
        self.assertEqual(results, [[False] * 5, [True] * 5, [True] * 5] * 2)

    def test_can_be_captured_in_a_graph(self):
        inputs = scaled()
        self.forward(*unit())
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            output = self.forward(*inputs)
        for tensor, values in zip(inputs, unit(), strict=True):
            tensor.copy_(values)
        graph.replay()
        torch.testing.assert_close(output, reference(*inputs), rtol=1e-4, atol=1e-4)


if __name__ == "__main__":
    if not torch.cuda.is_available():
        skip_all("there is no GPU")
    unittest.main()
