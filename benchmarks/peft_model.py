"""Checks and times a PEFT model before and after `lora_mcts.patch`.

The model has the layers of an 8B Llama, but fewer of them, and random weights and adapters.
"""

import argparse
import copy
import statistics
import sys
from typing import Any

import lora_mcts
import peft
import torch
import transformers
from lora_mcts import gate

VOCABULARY = 32000
CHECKED_TOKENS = 300
DECODED_TOKENS = 16
ROUNDS = 3


def build(options: argparse.Namespace, widen_adapters: bool) -> Any:
    sizes: dict[str, Any] = {
        "vocab_size": VOCABULARY,
        "hidden_size": 4096,
        "intermediate_size": 14336,
        "num_hidden_layers": options.layers,
        "num_attention_heads": 32,
        "num_key_value_heads": 8,
        "max_position_embeddings": 2 * options.prompt,
    }
    with torch.device("cuda"):
        base: Any = transformers.LlamaForCausalLM(transformers.LlamaConfig(**sizes))
    adapters = peft.LoraConfig(r=16, lora_alpha=24, target_modules=options.modules)
    model = peft.get_peft_model(base.bfloat16(), adapters, autocast_adapter_dtype=widen_adapters)
    for name, weight in model.named_parameters():
        if "lora_B" in name:
            weight.normal_(0, 0.05)
    return model.eval()


def logits(model: Any, tokens: torch.Tensor) -> torch.Tensor:
    """Of a prompt, and then of tokens that are decoded one by one."""
    result = model(tokens[:, :-DECODED_TOKENS])
    pieces = [result.logits]
    for token in tokens[:, -DECODED_TOKENS:].split(1, dim=1):  # type: ignore[no-untyped-call]
        result = model(token, past_key_values=result.past_key_values)
        pieces.append(result.logits)
    return torch.cat(pieces, dim=1)


def times(model: Any, prompt: torch.Tensor) -> tuple[float, float]:
    cache = model(prompt[:, :CHECKED_TOKENS]).past_key_values
    return (
        gate.milliseconds(lambda: model(prompt, logits_to_keep=1), []),
        gate.milliseconds(lambda: model(prompt[:, :1], past_key_values=cache), []),
    )


def compare(options: argparse.Namespace, widen_adapters: bool) -> bool:
    print(f"\nAdapters in {'float32, as PEFT makes them' if widen_adapters else 'bfloat16'}:")
    original = build(options, widen_adapters)
    patched = copy.deepcopy(original)
    lora_mcts.patch(patched, tokens=(1, options.prompt), budget=options.budget)
    prompt = torch.randint(VOCABULARY, (1, options.prompt), device="cuda")

    checked = prompt[:, :CHECKED_TOKENS]
    exact = logits(copy.deepcopy(original).double(), checked)
    theirs, ours = ((logits(each, checked) - exact).norm().item() for each in (original, patched))
    print(f"The logits' error against float64 is {ours / theirs:.3f} times the original's.")

    rounds = [(*times(original, prompt), *times(patched, prompt)) for _ in range(ROUNDS)]
    medians = list(map(statistics.median, zip(*rounds, strict=True)))
    for index, name in enumerate([f"A prompt of {options.prompt} tokens", "One decoded token"]):
        before, after = medians[index], medians[index + 2]
        print(f"{name}: {before:.2f} ms before, {after:.2f} ms after, {before / after:.2f}x.")
    return bool(ours <= gate.NARROW_ERROR_RATIO * theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layers", type=int, default=8)
    parser.add_argument("--prompt", type=int, default=4096)
    parser.add_argument("--modules", nargs="+", default=["q_proj", "k_proj", "v_proj", "o_proj"])
    parser.add_argument("--budget", default="2m", help="for each distinct shape")
    options = parser.parse_args()
    with torch.no_grad():
        verdicts = [compare(options, widen_adapters) for widen_adapters in (False, True)]
    sys.exit(0 if all(verdicts) else "The logits miss the gate.")


if __name__ == "__main__":
    main()
