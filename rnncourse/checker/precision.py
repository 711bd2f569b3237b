"""The cases are in float64, to be exact. The lessons train in float32, so that must work too."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from rnncourse.checker.attempts import Case, attempt, tensors_in
from rnncourse.checker.compare import is_tensor
from rnncourse.checker.exercise import Answer, Exercise


@contextlib.contextmanager
def default_torch_settings() -> Iterator[None]:
    """Within the block, turn autograd on and make float32 the default dtype."""
    torch = sys.modules.get("torch")
    with contextlib.ExitStack() as stack:
        if torch:
            stack.enter_context(torch.inference_mode(False))
            stack.enter_context(torch.enable_grad())
            stack.callback(torch.set_default_dtype, torch.get_default_dtype())
            torch.set_default_dtype(torch.float32)
        yield


def float32_problem(exercise: Exercise, answer: Answer, case: Case) -> str | None:
    """Say why an answer whose numbers are right would still break a later cell, if it would."""
    if exercise.observe or not tensors_in([case.arguments, case.expected]):
        return None
    arguments = _in_float32(case.arguments)
    yours, ours = (attempt(exercise, each, arguments) for each in (answer, exercise.reference))
    if yours.error and not ours.error:
        return (
            "It is right in float64, but the lesson trains in float32, where it raises "
            f"`{type(yours.error).__name__}`. Leave each tensor in the precision that it came in."
        )
    for mine, wanted in zip(tensors_in(yours.value), tensors_in(ours.value), strict=False):
        goes_on_to_a_model = wanted.requires_grad or not wanted.is_floating_point()
        if goes_on_to_a_model and mine.dtype != wanted.dtype:
            return (
                f"The numbers are right, but later cells need `{wanted.dtype}`, not `{mine.dtype}`."
            )
    return None


def _in_float32(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _in_float32(inner) for key, inner in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_in_float32, value))
    if is_tensor(value) and value.is_floating_point():
        return value.detach().float().requires_grad_(value.requires_grad)
    return value
