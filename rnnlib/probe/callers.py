"""Which of a model's modules is running, read from the call stack.

A hook would be put on the user's module, and would miss `module.forward(x)`.
"""

import inspect
import traceback
from collections.abc import Mapping
from types import FrameType
from typing import Any, NamedTuple

from torch import nn


class Caller(NamedTuple):
    """The innermost running module. A frame's identity tells one call from another."""

    name: str
    module: nn.Module
    variables: Mapping[str, Any]  # of its innermost frame
    frame: FrameType  # the outermost of this call of the module
    root: FrameType  # the outermost of any of the model's modules


def find_caller(names: Mapping[int, str]) -> Caller | None:
    """Return the innermost running module, if it is one of those that `names` has by `id`."""
    running = [
        (frame, owner)
        for frame, _ in traceback.walk_stack(inspect.currentframe())
        if "self" in frame.f_code.co_varnames[:1]
        and isinstance(owner := frame.f_locals.get("self"), nn.Module)
    ]
    if not running or id(module := running[0][1]) not in names:
        return None
    frame = [frame for frame, owner in running if owner is module][-1]
    root = [frame for frame, owner in running if id(owner) in names][-1]
    return Caller(names[id(module)], module, running[0][0].f_locals, frame, root)
