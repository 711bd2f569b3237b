"""Array types, argument checks with readable errors, and conversion to and from tensors."""

from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Params = dict[str, Array]
Seed = int | np.random.Generator | None


def expect_shape(name: str, array: Any, expected: tuple[int | str, ...]) -> None:
    """Refuse an array or tensor of another shape. A string in `expected` allows any length."""
    actual = tuple(array.shape)
    fits = len(actual) == len(expected) and all(
        have > 0 if isinstance(want, str) else have == want
        for have, want in zip(actual, expected, strict=True)
    )
    if not fits:
        wanted = str(expected).replace("'", "")
        raise ValueError(f"{name} should have shape {wanted}, but has shape {actual}.")


def expect_counts(**counts: object) -> None:
    """Refuse anything but whole numbers from 1 up."""
    for name, count in counts.items():
        if not isinstance(count, Integral) or int(count) < 1:
            raise ValueError(f"{name} should be a whole number, 1 or more, but is {count!r}.")


def expect_positive(**numbers: float) -> None:
    """Refuse zero, negative numbers and NaN."""
    for name, number in numbers.items():
        if not number > 0:
            raise ValueError(f"{name} should be above 0, but is {number!r}.")


def expect_ids(name: str, ids: Any, size: int) -> None:
    """Refuse ids outside `range(size)`: NumPy would quietly count a negative one from the end."""
    ids = np.asarray(ids)
    if ids.size and (ids.dtype.kind not in "iu" or ids.min() < 0 or ids.max() >= size):
        raise ValueError(
            f"{name} should be whole numbers from 0 to {size - 1}, "
            f"but are {ids.dtype} from {ids.min()} to {ids.max()}."
        )


def as_array(name: str, value: Any, expected: tuple[int | str, ...]) -> Array:
    """Return a float64 copy of `value`, after checking its shape."""
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} should hold real numbers, but holds {array.dtype}.")
    expect_shape(name, array, expected)
    return array.astype(np.float64)


def as_array_or_zeros(name: str, value: Any, expected: tuple[int, ...]) -> Array:
    """Like `as_array`, with zeros in place of None."""
    return np.zeros(expected) if value is None else as_array(name, value, expected)


def to_numpy(value: Any) -> Array:
    """Return an array, from an array, a list or a tensor on any device."""
    if not hasattr(value, "detach"):
        return np.asarray(value)
    tensor = value.detach().cpu()
    return (tensor.float() if "bfloat16" in str(tensor.dtype) else tensor).numpy()


def leaves(value: Any) -> Iterator[Any]:
    """Yield what is inside nested lists, tuples and dicts."""
    if isinstance(value, list | tuple | Mapping):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from leaves(each)
    else:
        yield value


def cast_like(value: Any, like: Any) -> Any:
    """Return `value` as the same kind of array as `like`: library, precision and device."""
    array = to_numpy(value)
    # Copied, since torch refuses a reversed view.
    return (
        like.new_tensor(array.copy()) if hasattr(like, "new_tensor") else array.astype(like.dtype)
    )


def tanh(a: Any) -> Any:
    """Return the tanh of an array or a tensor."""
    return np.tanh(a) if isinstance(a, np.ndarray) else a.tanh()
