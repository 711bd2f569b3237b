"""A copy of a model in the middle of training, with no gradients and no graph.

`copy.deepcopy` refuses a tensor that has a graph, such as a state kept from the last batch, and
it would also copy whatever else a model points to: a vocabulary, a logger, a trainer.
"""

import copy
import inspect
import sys
from collections import deque
from functools import partial
from itertools import zip_longest
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from rnnlib.arrays import to_numpy
from rnnlib.cell import Cell
from rnnlib.probe.model import Reader
from rnnlib.scratch.network import HasWeights


class ModelCopy:
    """`model` is the copy, and `nbytes` the size of its arrays. Tensors stay on their device."""

    def __init__(self, original: Any) -> None:
        self._torch: Any = sys.modules.get("torch")
        self._parts = (Cell, Reader, HasWeights, *([self._torch.nn.Module] if self._torch else []))
        self._arrays = (np.ndarray, *([self._torch.Tensor] if self._torch else []))
        self._copies: dict[int, Any] = {}
        self._functions: list[FunctionType] = []
        self._numbers: list[Any] = []  # its arrays and floats, any of which training may change
        self.nbytes = 0
        self.model = self._copy(original)

    def expect_independent(self) -> None:
        """Refuse a model with a function that would still reach the original's weights."""
        for function in self._functions:
            seen = inspect.getclosurevars(function)
            for name, value in {**seen.globals, **seen.nonlocals}.items():
                if id(value) in self._copies:
                    raise ValueError(
                        f"The function {function.__qualname__} reaches the model through the "
                        f"variable {name!r}, so a copy would still run on the live weights. Make "
                        "it a method, or let it take the weights from its arguments."
                    )

    def has_same_numbers(self, other: "ModelCopy") -> bool:
        """Say whether two copies hold the same weights and buffers, bit for bit."""
        ours, theirs = (map(_as_bytes, each._numbers) for each in (self, other))
        return all(a == b for a, b in zip_longest(ours, theirs))

    def _copy(self, value: Any) -> Any:
        if isinstance(value, float):
            self._numbers.append(value)
        if isinstance(value, str | int | float | None):
            return value
        if id(value) in self._copies:  # tied weights stay tied
            return self._copies[id(value)]
        if isinstance(value, self._arrays):
            self._numbers.append(self._copy_array(value))
            return self._copies.setdefault(id(value), self._numbers[-1])
        if isinstance(value, dict | list | deque | set):
            new = self._copies[id(value)] = copy.copy(value)
            if not isinstance(value, set):
                for key, each in value.items() if isinstance(value, dict) else enumerate(value):
                    new[key] = self._copy(each)  # type: ignore[index]
            return new
        if isinstance(value, tuple):
            return getattr(value, "_make", type(value))([self._copy(each) for each in value])
        if isinstance(value, MethodType):
            return MethodType(value.__func__, self._copy(value.__self__))
        if isinstance(value, partial):
            function, args, keywords = map(self._copy, (value.func, value.args, value.keywords))
            return partial(function, *args, **keywords)
        if isinstance(value, FunctionType):
            self._functions.append(value)
        elif self._holds_weights(value):
            new = self._copies[id(value)] = object.__new__(type(value))
            for name, each in vars(value).items():
                # What a scratch network keeps private is its last batch, for the backward pass.
                is_cache = isinstance(value, HasWeights) and name.startswith("_")
                vars(new)[name] = None if is_cache else self._copy(each)
            return new
        return value

    def _holds_weights(self, value: Any) -> bool:
        if isinstance(value, self._parts):
            return True
        attributes = {} if isinstance(value, type | ModuleType) else getattr(value, "__dict__", {})
        return any(isinstance(each, self._arrays + self._parts) for each in attributes.values())

    def _copy_array(self, array: Any) -> Any:
        if isinstance(array, np.ndarray):
            self.nbytes += array.nbytes
            return array.copy()
        self.nbytes += array.numel() * array.element_size()
        with self._torch.inference_mode(False):  # or the copy could never give gradients
            new = array.detach().clone()
            if isinstance(array, self._torch.nn.Parameter):
                return self._torch.nn.Parameter(new, array.requires_grad)
            return new


def _as_bytes(numbers: Any) -> bytes:
    return to_numpy(numbers.to_dense() if hasattr(numbers, "to_dense") else numbers).tobytes()
