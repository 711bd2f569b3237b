"""Comparing a result with the expected one, part by part. Nothing here broadcasts."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np

from rnncourse.checker.exercise import InvalidResult
from rnnlib.arrays import Array, to_numpy

CANDIDATE_NAMES = (
    "The candidate's weights are named `W_c`, `U_c` and `b_c`, although they make `g`."
)
NEAR_ZERO = 0.01  # differences are relative to a value's size, or to this if it is smaller
CLEAR_GAP = 0.05  # a relative difference that can be seen at a glance


@dataclass(frozen=True)
class Part:
    """One array or plain value of a result, beside the expected one."""

    name: str
    yours: Any
    expected: Any
    has_time_axis: bool = False
    problem: str = ""  # why the two cannot be compared at all

    @property
    def mismatch(self) -> str:
        """What is wrong with the kind or the shape of yours, if anything."""
        if self.problem or not is_array(self.expected) or self.yours.shape == self.expected.shape:
            return self.problem
        swapped = " The axes are reversed." * (self.yours.shape[::-1] == self.expected.shape)
        shapes = f"shape {self.expected.shape}, but yours has shape {self.yours.shape}"
        return f"Expected {quoted(self.name)} to have {shapes}.{swapped}"

    @property
    def gap(self) -> float:
        """The largest relative difference, up to `CLEAR_GAP`."""
        if self.mismatch or not (_is_numeric(self.yours) and _is_numeric(self.expected)):
            return CLEAR_GAP
        a, b = (to_numpy(each).astype(float) for each in (self.yours, self.expected))
        with np.errstate(all="ignore"):
            return float(np.fmin(abs(a - b) / (abs(b) + NEAR_ZERO), CLEAR_GAP).max(initial=0))

    def wrong_entries(self, tolerance: float) -> Array:
        """Return True wherever the two differ: a single flag, unless both are arrays of a shape."""
        if self.mismatch:
            return np.array(True)
        if is_array(self.expected):
            return ~_close(self.yours, self.expected, tolerance)
        return np.array(not same(self.yours, self.expected, tolerance))


def pair_parts(yours: Any, expected: Any, outputs: str) -> list[Part]:
    """Split both results into parts. Raise `InvalidResult` if yours cannot even be split alike."""
    if not isinstance(expected, tuple):
        return _parts(outputs, yours, expected, top=True)
    names = outputs.split(", ")
    if len(names) != len(expected):  # the exercise's own fault, not a learner's
        raise ValueError(
            f"The reference returns {len(expected)} things, but outputs={outputs!r} names "
            f'{len(names)}. Give the Exercise a name for each, as in outputs="h, c".'
        )
    if not isinstance(yours, tuple | list) or len(yours) != len(expected):
        count = f"{len(yours)} things" if isinstance(yours, tuple | list) else describe(yours)
        listed = ", ".join(f"`{name.removesuffix('[t]')}`" for name in names)
        raise InvalidResult(f"Return {len(names)} things: {listed}. Yours returns {count}.")
    return [part for trio in zip(names, yours, expected, strict=True) for part in _parts(*trio)]


def same(a: Any, b: Any, tolerance: float) -> bool:
    """Tell whether two values agree, in structure and number. NaN agrees only with NaN."""
    if isinstance(a, Mapping) and isinstance(b, Mapping):
        return a.keys() == b.keys() and all(same(a[key], b[key], tolerance) for key in a)
    if isinstance(a, tuple | list) and isinstance(b, tuple | list):
        return len(a) == len(b) and all(same(x, y, tolerance) for x, y in zip(a, b, strict=True))
    if _is_numeric(a) and _is_numeric(b):
        x, y = to_numpy(a), to_numpy(b)
        return x.shape == y.shape and bool(_close(x, y, tolerance).all())
    return a is b or (isinstance(a, str) and isinstance(b, str) and a == b)


def is_tensor(value: Any) -> bool:
    """Recognise a tensor without importing torch."""
    return type(value).__module__.startswith("torch") and hasattr(value, "detach")


def is_array(value: Any) -> bool:
    """Recognise a NumPy array or a tensor."""
    return isinstance(value, np.ndarray) or is_tensor(value)


def describe(value: Any) -> str:
    """Return a phrase for a value's type and shape."""
    if is_array(value):
        return (
            f"{'a tensor' if is_tensor(value) else 'a NumPy array'} of shape {tuple(value.shape)}"
        )
    if value is None:
        return "`None`"
    if isinstance(value, complex):
        return "a complex number"
    return "a single number" if isinstance(value, Number) else f"a `{type(value).__name__}`"


def quoted(name: str) -> str:
    """Put an identifier in backticks, and leave a phrase as it is."""
    return name if " " in name else f"`{name}`"


def _parts(name: str, yours: Any, expected: Any, top: bool = False) -> list[Part]:
    name, has_time_axis = name.removesuffix("[t]"), name.endswith("[t]")
    if _is_record(expected):
        return _parts_by_key(name, yours, expected, top)
    if isinstance(expected, list) and expected and _is_record(expected[0]):
        return _parts_over_time(name, yours, expected)
    if is_array(expected):
        if problem := _array_problem(name, yours, expected):
            return [Part(name, yours, expected, problem=problem)]
        return [Part(name, to_numpy(yours), to_numpy(expected), has_time_axis)]
    if isinstance(expected, Number) and (is_tensor(yours) or not _is_one_number(yours)):
        problem = f"Expected a single number for {quoted(name)}, but got {describe(yours)}."
        advice = " `.item()` gives the plain number." if is_tensor(yours) and not yours.ndim else ""
        return [Part(name, yours, expected, problem=problem + advice)]
    return [Part(name, yours, expected)]


def _parts_by_key(name: str, yours: Any, expected: dict[str, Any], top: bool) -> list[Part]:
    wanted = f"Expected {quoted(name)} to be a dict with the keys {_listed(expected)}"
    given = yours if isinstance(yours, Mapping) else {}
    missing = [key for key in expected if key not in given]
    problem = f"{wanted}, but got {describe(yours)}."
    if given is yours:
        clash = " " + CANDIDATE_NAMES if "W_g" in given else ""
        problem = f"{wanted}. Yours lacks {_listed(missing)}.{clash}"
    if not missing and (extra := [key for key in given if key not in expected]):
        raise InvalidResult(f"{wanted}. Yours also has {_listed(extra)}.")
    parts = []
    for key, value in expected.items():
        label = key if top else f'{name}["{key}"]'
        lost = [Part(label, None, value, problem=problem)]
        parts += lost if key in missing else _parts(label, given[key], value)
    return parts


def _parts_over_time(name: str, yours: Any, expected: list[dict[str, Any]]) -> list[Part]:
    if not isinstance(yours, list | tuple) or len(yours) != len(expected):
        got = f"a list of {len(yours)}" if isinstance(yours, list | tuple) else describe(yours)
        raise InvalidResult(
            f"Expected a list of {len(expected)} dicts, one for each step, but got {got}."
        )
    steps = [_parts(f"{name}[{t}]", yours[t], expected[t]) for t in range(len(expected))]
    for part in (part for step in steps for part in step):
        if part.mismatch:
            raise InvalidResult(part.mismatch)
    return [
        Part(key, np.stack([p.yours for p in parts]), np.stack([p.expected for p in parts]), True)
        for key, parts in zip(expected[0], zip(*steps, strict=True), strict=True)
    ]


def _array_problem(name: str, yours: Any, expected: Any) -> str:
    got = f"Expected {quoted(name)} to be {describe(expected)}, but got {describe(yours)}."
    if isinstance(yours, list | tuple) and all(is_tensor(y) == is_tensor(expected) for y in yours):
        joiner = "torch.stack" if is_tensor(expected) else "np.array"
        return f"{got} `{joiner}(...)` joins a list into one."
    if is_tensor(expected) and not expected.ndim and isinstance(yours, float):
        return f"{got} Leave it as a tensor: autograd cannot follow `.item()`."
    if not is_array(yours):
        return got
    if not _is_numeric(yours):
        return f"Expected {quoted(name)} to be a plain array of real numbers, and yours is not."
    if is_tensor(yours) != is_tensor(expected):
        return f"{got} This exercise works in {'PyTorch' if is_tensor(expected) else 'NumPy'}."
    if is_tensor(expected) and expected.is_floating_point() and not yours.is_floating_point():
        return f"Expected {quoted(name)} to hold floats, but it holds `{yours.dtype}`."
    if to_numpy(expected).dtype.kind == "i" and to_numpy(yours).dtype.kind not in "iu":
        return f"Ids are used as indices, so {quoted(name)} must hold integers, not floats."
    return ""


def _is_record(value: Any) -> bool:
    """Tell whether this is a dict of named results, and not a dict that is itself the data."""
    return isinstance(value, dict) and not all(isinstance(v, Mapping) for v in value.values())


def _is_numeric(value: Any) -> bool:
    scalar = isinstance(value, Number | np.bool_)
    try:
        return (scalar or is_array(value)) and to_numpy(value).dtype.kind in "biuf"
    except (TypeError, RuntimeError):  # a tensor that NumPy cannot hold, such as a sparse one
        return False


def _is_one_number(value: Any) -> bool:
    return _is_numeric(value) and np.ndim(value) == 0


def _close(a: Array, b: Array, tolerance: float) -> Array:
    if (equal := np.equal(a, b)).all():  # many times quicker, and a search compares thousands
        return equal
    with np.errstate(all="ignore"):
        return np.isclose(a, b, rtol=tolerance, atol=tolerance * NEAR_ZERO, equal_nan=True)


def _listed(keys: Any) -> str:
    return ", ".join(f"`{key}`" for key in keys)
