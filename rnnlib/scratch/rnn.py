"""The vanilla RNN as an object that owns its weights. The equations are in `rnn_steps`."""

import numpy as np
from numpy.typing import ArrayLike

from rnnlib.arrays import Array, Params, Seed, as_array, as_array_or_zeros, expect_counts
from rnnlib.scratch.initializers import orthogonal_initializer, xavier_initializer
from rnnlib.scratch.network import Gradients, Network
from rnnlib.scratch.rnn_steps import rnn_backward, rnn_forward


class RNN(Network):
    """`h = tanh(x @ W.T + h @ U.T + b)` over `(time, batch, input)`. `W_out` is optional."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        output_size: int | None = None,
        *,
        seed: Seed = None,
    ) -> None:
        expect_counts(input_size=input_size, hidden_size=hidden_size)
        rng = np.random.default_rng(seed)
        self.input_size = input_size
        self.W = xavier_initializer((hidden_size, input_size), seed=rng)
        self.U = orthogonal_initializer((hidden_size, hidden_size), seed=rng)
        self.b = np.zeros(hidden_size)
        super().__init__(hidden_size, output_size, rng)
        self._last_run: tuple[Array, Array, Array] | None = None

    @property
    def params(self) -> Params:
        """The weight arrays themselves, by name, for an optimiser to change in place."""
        return {"W": self.W, "U": self.U, "b": self.b, **super().params}

    def forward(self, inputs: ArrayLike, h0: ArrayLike | None = None) -> tuple[Array, Array]:
        """Return the output of every step, and the last hidden state."""
        xs = as_array("inputs", inputs, ("time", "batch", self.input_size))
        h0 = as_array_or_zeros("h0", h0, (xs.shape[1], self.hidden_size))
        hs = rnn_forward(xs, h0, self.params)
        self._last_run = xs, h0, hs
        return self._head(hs), hs[-1].copy()

    def backward(self, doutputs: ArrayLike, dh: ArrayLike | None = None) -> Gradients:
        """Backpropagate the last `forward`, given the gradients of what it returned."""
        if self._last_run is None:
            raise RuntimeError("There is nothing to backpropagate yet: call forward first.")
        xs, h0, hs = self._last_run
        width = self.output_size or self.hidden_size
        doutputs = as_array("doutputs", doutputs, (*xs.shape[:2], width))
        dhs, head_grads = self._head_backward(doutputs, hs)
        dhs[-1] += as_array_or_zeros("dh", dh, h0.shape)
        dxs, dh0, grads = rnn_backward(dhs, xs, h0, hs, self.params)
        return Gradients(grads | head_grads, dxs, dh0)
