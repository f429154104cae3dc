"""Builds a generated file as a library of PyTorch operators."""

import hashlib
import os
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

import torch

from .description import Description, Operator
from .gradients import Gradients

_loaded: dict[str, Operator] = {}
_lock = threading.Lock()


def cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "lora-mcts")
    return Path(os.environ.get("LORA_MCTS_CACHE") or usual).absolute()


def load(file: str | os.PathLike[str]) -> Operator:
    """The operator of a file that lora-mcts wrote. Only the first call with a file builds it.

    It takes the expression's matrices, then its scalars, then its rows, which may be left out.
    """
    source = Path(file).read_text(encoding="utf-8-sig", errors="replace")
    try:
        description = Description(source)
    except ValueError as error:
        raise ValueError(f"cannot load {file}: {error}") from None
    flags = _architecture_flags()
    key = repr((source, flags, torch.__version__, os.environ.get("TORCH_CUDA_ARCH_LIST")))
    name = "lora_mcts_" + hashlib.sha256(key.encode()).hexdigest()[:16]
    with _lock:
        if name not in _loaded:
            library = cache_folder() / "libraries" / f"{name}.so"
            if library.exists():
                torch.ops.load_library(str(library))  # type: ignore[no-untyped-call]
            else:
                _build(name, source, flags, library)
            _loaded[name] = _register(name, description)
    return _loaded[name]


def _architecture_flags() -> list[str]:
    """Left to itself, PyTorch builds for an H100 without Hopper's own instructions."""
    cards = {torch.cuda.get_device_capability(each) for each in range(torch.cuda.device_count())}
    codes = [f"{major}{minor}{'a' if major == 9 else ''}" for major, minor in sorted(cards)]
    return [f"-gencode=arch=compute_{code},code=sm_{code}" for code in codes]


def build_extension(name: str, source: Path, flags: list[str], **options: Any) -> Any:
    """PyTorch's own `load`, in the folder of the source."""
    from torch.utils import cpp_extension

    # In a virtual environment that is not activated, this is where ninja is.
    os.environ["PATH"] += os.pathsep + str(Path(sys.executable).parent)
    return cpp_extension.load(
        name,
        [str(source)],
        extra_cuda_cflags=["-O3", *flags],
        with_cuda=True,
        build_directory=str(source.parent),
        **options,
    )


def _build(name: str, source: str, flags: list[str], library: Path) -> None:
    """Builds apart, so that a build that is killed leaves no lock or part of a library behind."""
    library.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "operator.cu")
        copy.write_text(source, encoding="utf-8")
        build_extension(name, copy, [f"-DLORA_LIBRARY={name}", *flags], is_python_module=False)
        unfinished = library.with_suffix(f".{os.getpid()}.tmp")
        unfinished.write_bytes(Path(folder, library.name).read_bytes())
        unfinished.replace(library)


def _register(name: str, description: Description) -> Operator:
    def fake(*arguments: Any) -> Any:
        return arguments[0].new_empty(description.output_shape(arguments))

    gradients = Gradients(description)
    torch.library.register_fake(f"{name}::forward", fake)
    torch.library.register_fake(f"{name}::recorded", fake)
    torch.library.register_autograd(
        f"{name}::recorded", gradients.backward, setup_context=gradients.save
    )
    operator: Operator = getattr(torch.ops, name).forward.default
    return operator
