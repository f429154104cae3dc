"""Which layers of a PEFT model are swapped, and that PEFT goes on working. Needs no GPU."""

import copy
import importlib.util
import unittest

import lora_mcts
import torch
from harness import skip_all
from lora_mcts.patching import swap_layers
from torch import nn


class Counter:
    """Stands in for a tuned operator."""

    calls = 0

    def __call__(self, x, w, a, b, s, bias):
        self.calls += 1
        return nn.functional.linear(x, w, bias) + s * (x @ a.T @ b.T)


def adapted(dtype=torch.float32, **options):
    import peft

    layers = nn.Sequential(nn.Linear(8, 12), nn.Linear(12, 8, bias=False)).to(dtype)
    config = peft.LoraConfig(target_modules=["0", "1"], init_lora_weights=False, **options)
    return peft.get_peft_model(layers, config).eval()


class Patching(unittest.TestCase):
    def patch(self, model):
        self.model, self.original, self.operator = model, copy.deepcopy(model), Counter()
        return swap_layers(model, lambda *_: self.operator)

    def served(self, change=lambda model: None, dtype=torch.float32, **tolerances):
        """How many layers the operator runs after the change, which both models get."""
        x, before = torch.randn(2, 3, 8, dtype=dtype), self.operator.calls
        results = []
        for each in (self.model, self.original):
            torch.manual_seed(0)
            change(each)
            results.append(each(x))
        torch.testing.assert_close(*results, **tolerances)
        return self.operator.calls - before

    def test_keeps_the_state_and_the_gradients(self):
        self.assertEqual(len(self.patch(adapted()).patched), 2)
        self.assertEqual(self.served(), 2)
        self.assertEqual(self.model.state_dict().keys(), self.original.state_dict().keys())
        self.model(torch.ones(8)).sum().backward()
        trained = [each for each in self.model.parameters() if each.grad is not None]
        self.assertEqual(len(trained), 4)

    def test_follows_disabling_merging_and_new_weights(self):
        self.patch(adapted())
        self.assertEqual(self.served(lambda model: model.disable_adapter_layers()), 0)
        self.assertEqual(self.served(lambda model: model.enable_adapter_layers()), 2)
        self.assertEqual(self.served(lambda model: model.merge_adapter()), 0)
        self.assertEqual(self.served(lambda model: model.unmerge_adapter()), 2)
        halve = lambda model: [each.data.mul_(0.5) for each in model.parameters()]  # noqa: E731
        self.assertEqual(self.served(halve), 2)
        self.assertEqual(self.served(lambda model: model.merge_and_unload()), 0)

    def test_follows_switching_and_leaves_later_adapters_to_peft(self):
        import peft

        def add(name, rank):
            config = peft.LoraConfig(r=rank, target_modules=["0"], init_lora_weights=False)
            return lambda model: model.add_adapter(name, config)

        model = adapted()
        add("second", 4)(model)
        self.assertIn("base_model.model.0[second]", self.patch(model).patched)
        self.assertEqual(self.served(lambda model: model.set_adapter("second")), 1)
        self.assertEqual(self.served(lambda m: m.base_model.set_adapter(["default", "second"])), 0)
        self.served(lambda model: (model.set_adapter("default"), model.delete_adapter("second")))
        self.served(add("second", 2))
        self.assertEqual(self.served(lambda model: model.set_adapter("second")), 0)

    def test_steps_aside_for_dropout_hooks_and_another_type(self):
        self.patch(adapted(lora_dropout=0.5))
        self.assertEqual(self.served(), 2)
        self.assertEqual(self.served(lambda model: model.train()), 0)
        self.assertEqual(self.served(lambda model: model.eval().double(), torch.float64), 0)

        def hook(model):
            model.float().base_model.model[0].base_layer.register_forward_hook(lambda *x: x[2] + 1)

        self.assertEqual(self.served(hook), 1)

    def test_narrows_float32_adapters_except_while_they_train(self):
        self.patch(adapted(torch.bfloat16))
        loosely = {"dtype": torch.bfloat16, "atol": 0.05, "rtol": 0.05}
        self.assertEqual(self.served(**loosely), 0)
        with torch.no_grad():
            self.assertEqual(self.served(**loosely), 2)

    def test_lists_what_it_leaves_alone(self):
        quantized = adapted()
        for layer in quantized.base_model.model:
            weight = layer.base_layer.weight.to(torch.int8)
            layer.base_layer.weight = nn.Parameter(weight, requires_grad=False)
        for model, reason in [
            (adapted(use_dora=True), "DoRA"),
            (adapted(lora_dropout=0.1).train(), "dropout is active"),
            (adapted(lora_bias=True), "has a bias"),
            (quantized, "quantized"),
            (adapted(), "not on a GPU"),
        ]:
            report = lora_mcts.patch(model)
            self.assertEqual((report.patched, len(report.left_alone)), ([], 2))
            self.assertIn(reason, report.left_alone["base_model.model.0"])
        with self.assertRaisesRegex(ValueError, "no LoRA layer"):
            lora_mcts.patch(nn.Linear(2, 2))


if __name__ == "__main__":
    if importlib.util.find_spec("peft") is None:
        skip_all("PEFT is not installed")
    unittest.main()
