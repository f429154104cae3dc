"""What the Python suites share: the built program, and PyTorch's build of a file that it writes."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

SAMPLE_TRACE = Path(__file__).with_name("sample_trace.json")
LAYER_TRACE = Path(__file__).with_name("layer_trace.json")


def lora_mcts(*words, **settings):
    command = [os.environ["LORA_MCTS"], *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **settings)


def load_sample():
    """Builds the sample trace's file as the course does, and returns its `forward`."""
    from torch.utils.cpp_extension import load

    os.environ["PATH"] = str(Path(sys.executable).parent) + os.pathsep + os.environ["PATH"]
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "optimized_lora.cu")
        lora_mcts("replay", SAMPLE_TRACE, "--out", source).check_returncode()
        flags = ["-O3"]
        module = load("sample", [str(source)], None, flags, with_cuda=True, build_directory=folder)
    return module.forward


def load_layer():
    """The operator of the layer trace: linear, in bfloat16, 4096 x 1024, of rank 16."""
    import lora_mcts as package

    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "layer.cu")
        lora_mcts("replay", LAYER_TRACE, "--out", source).check_returncode()
        return package.load(source)


def description_of(*options):
    """What a file says of itself when it is made with these options."""
    from lora_mcts.description import Description

    with tempfile.TemporaryDirectory() as folder:
        lora_mcts("search", "--budget=0", *options, cwd=folder).check_returncode()
        return Description(Path(folder, "optimized_lora.cu").read_text())


def skip_all(reason):
    print(f"skipped: {reason}")
    sys.exit(77)
