"""Between NumPy and PyTorch, without importing torch."""

import sys
from typing import Any

import numpy as np

from rnnlib.arrays import Array


def is_module(model: Any) -> bool:
    """Say whether this is a PyTorch module. If torch is not loaded, it cannot be."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(model, torch.nn.Module)


def to_numpy(value: Any) -> Array:
    """Return an array, from an array, a list or a tensor on any device."""
    if not hasattr(value, "detach"):
        return np.asarray(value)
    tensor = value.detach().cpu()
    return (tensor.float() if "bfloat16" in str(tensor.dtype) else tensor).numpy()


def cast_like(value: Any, like: Any) -> Any:
    """Return `value` as the same kind of array as `like`: library, precision and device."""
    array = to_numpy(value).copy()  # torch refuses a reversed view
    return like.new_tensor(array) if hasattr(like, "new_tensor") else array.astype(like.dtype)


def tanh(a: Any) -> Any:
    """Work on an array or a tensor."""
    return np.tanh(a) if isinstance(a, np.ndarray) else a.tanh()


def sigmoid(a: Any) -> Any:
    """Work on an array or a tensor, and never overflow."""
    return 0.5 * np.tanh(0.5 * a) + 0.5 if isinstance(a, np.ndarray) else a.sigmoid()
