"""Someone's own embedding and head, used without changing them."""

import copy
from collections.abc import Callable
from typing import Any

import torch

from rnnlib.arrays import Array
from rnnlib.probe.conversions import to_numpy


def table_of(embedding: Any, size: int) -> Array:
    """Return the vector of each of `size` ids."""
    try:
        return to_numpy(_frozen(embedding, "embedding")(torch.arange(size)))
    except IndexError:
        raise ValueError(f"There are {size} tokens, but the embedding has fewer rows.") from None


def as_function(head: Any) -> Callable[[Any], Any]:
    """Return the head as a function that answers an array with an array, a tensor with a tensor."""
    frozen = _frozen(head, "head").double()  # exact enough for finite differences

    def apply(h: Any) -> Any:
        if isinstance(h, torch.Tensor):
            return frozen(h.cpu().double())
        return frozen(torch.tensor(h).double()).numpy()

    return apply


def _frozen(module: Any, name: str) -> torch.nn.Module:
    if not isinstance(module, torch.nn.Module):
        raise TypeError(f"{name} should be a torch.nn.Module, not a {type(module).__name__}.")
    return copy.deepcopy(module).cpu().eval().requires_grad_(False)
