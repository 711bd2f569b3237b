"""What the NumPy RNN and LSTM share: named weights, and an optional output layer."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rnnlib.arrays import Array, Params, as_array, expect_counts
from rnnlib.scratch.initializers import xavier_initializer
from rnnlib.scratch.linear import linear_backward


class Gradients(NamedTuple):
    """The result of a backward pass. Each array has the shape of the thing it belongs to."""

    params: Params
    inputs: Array
    h0: Array
    c0: Array | None = None


class HasWeights:
    """Checks an array that is assigned over a weight, since NumPy would broadcast a wrong one."""

    def __setattr__(self, name: str, value: Any) -> None:
        current = self.__dict__.get(name)
        if isinstance(current, np.ndarray) and value is not current:
            value = _validated(name, value, current.shape)
        self.__dict__[name] = value


class Network(HasWeights):
    """A recurrent layer whose states may pass through `h @ W_out.T + b_out`."""

    def __init__(self, hidden_size: int, output_size: int | None, rng: np.random.Generator) -> None:
        self.hidden_size, self.output_size = hidden_size, output_size
        if output_size is not None:
            expect_counts(output_size=output_size)
            self.W_out = xavier_initializer((output_size, hidden_size), seed=rng)
            self.b_out = np.zeros(output_size)

    @property
    def params(self) -> Params:
        """The weight arrays themselves, by name, for an optimiser to change in place."""
        return {} if self.output_size is None else {"W_out": self.W_out, "b_out": self.b_out}

    def get_params(self) -> Params:
        """Return a copy of every weight array, by name."""
        return {name: weights.copy() for name, weights in self.params.items()}

    def set_params(self, params: Mapping[str, Any]) -> None:
        """Copy in a whole set of weights. If any is unusable, none is changed."""
        own = self.params
        if params.keys() != own.keys():
            missing, unknown = sorted(own.keys() - params), sorted(params.keys() - own)
            raise ValueError(
                f"set_params needs exactly the names that get_params gives. "
                f"Missing: {missing or 'none'}. Unknown: {unknown or 'none'}."
            )
        checked = {name: _validated(name, params[name], own[name].shape) for name in own}
        for name, weights in own.items():
            weights[...] = checked[name]  # in place, since an optimiser holds these arrays

    def _head(self, hs: Array) -> Array:
        return hs.copy() if self.output_size is None else hs @ self.W_out.T + self.b_out

    def _head_backward(self, doutputs: Array, hs: Array) -> tuple[Array, Params]:
        if self.output_size is None:
            return doutputs, {}
        rows, drows = hs.reshape(-1, self.hidden_size), doutputs.reshape(-1, self.output_size)
        dhs, dW_out, db_out = linear_backward(drows, rows, self.W_out)
        return dhs.reshape(hs.shape), {"W_out": dW_out, "b_out": db_out}


def _validated(name: str, value: Any, shape: tuple[int, ...]) -> Array:
    array = np.asarray(value)
    if array.dtype.kind not in "fiu" or not np.isfinite(array).all():
        raise ValueError(f"{name} should hold finite real numbers, and does not.")
    if len(shape) == 1 and array.shape == (*shape, 1):
        array = array[:, 0]  # a bias kept as a column
    return as_array(name, array, shape)
