"""Kernels that lora-mcts has tuned, as PyTorch operators and inside PEFT models."""

from .loading import load
from .patching import Report, patch

__all__ = ["Report", "load", "patch"]
