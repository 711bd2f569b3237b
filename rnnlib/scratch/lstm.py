"""The LSTM as objects that own their weights. The equations are in `lstm_steps`."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from rnnlib.arrays import Array, Params, Seed, as_array, as_array_or_zeros, expect_counts
from rnnlib.scratch.fused import FusedLSTM
from rnnlib.scratch.lstm_steps import Signals, init_lstm, lstm_backward, lstm_forward, lstm_step
from rnnlib.scratch.network import Gradients, HasWeights, Network
from rnnlib.scratch.torch_layout import from_torch_layout, to_torch_layout


class LSTMCell(HasWeights):
    """One step. Its weights are attributes: `W_f`, `U_f`, `b_f`, and the same for i, c and o."""

    def __init__(
        self, input_size: int, hidden_size: int, forget_bias: float = 1.0, *, seed: Seed = None
    ) -> None:
        expect_counts(input_size=input_size, hidden_size=hidden_size)
        self.input_size, self.hidden_size = input_size, hidden_size
        p = init_lstm(input_size, hidden_size, forget_bias, seed)
        self.W_i, self.U_i, self.b_i = p["W_i"], p["U_i"], p["b_i"]
        self.W_f, self.U_f, self.b_f = p["W_f"], p["U_f"], p["b_f"]
        self.W_c, self.U_c, self.b_c = p["W_c"], p["U_c"], p["b_c"]
        self.W_o, self.U_o, self.b_o = p["W_o"], p["U_o"], p["b_o"]

    @property
    def params(self) -> Params:
        """The twelve weight arrays themselves, by name."""
        names = [f"{kind}_{part}" for part in "ifco" for kind in "WUb"]
        return {name: getattr(self, name) for name in names}

    def forward(self, x: ArrayLike, h_prev: ArrayLike, c_prev: ArrayLike) -> tuple[Array, Array]:
        """Return `(h, c)`, for a batch `(batch, input)` or one vector `(input,)`."""
        x = as_array("x", x, (self.input_size,) if np.ndim(x) == 1 else ("batch", self.input_size))
        state_shape = (*x.shape[:-1], self.hidden_size)
        h_prev = as_array("h_prev", h_prev, state_shape)
        c_prev = as_array("c_prev", c_prev, state_shape)
        signals = lstm_step(x, h_prev, c_prev, self.params)
        return signals["h"], signals["c"]


class _Run(NamedTuple):
    xs: Array
    h0: Array
    c0: Array
    steps: list[Signals]
    hs: Array
    returned_sequences: bool


class LSTM(Network):
    """An `LSTMCell` run over `(batch, time, input)` in the manner of Keras.

    With `fused=True` it gives the same results sooner, by way of `FusedLSTM`.
    """

    _fused: FusedLSTM | None = None

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        output_size: int | None = None,
        *,
        forget_bias: float = 1.0,
        fused: bool = False,
        seed: Seed = None,
    ) -> None:
        rng = np.random.default_rng(seed)
        self.input_size = input_size
        self.cell = LSTMCell(input_size, hidden_size, forget_bias, seed=rng)
        super().__init__(hidden_size, output_size, rng)
        self._fused = FusedLSTM(np.float64) if fused else None
        self._last_run: _Run | None = None

    @property
    def params(self) -> Params:
        """The weight arrays themselves, by name, for an optimiser to change in place."""
        return self.cell.params | super().params

    def forward(
        self,
        sequence: ArrayLike,
        return_sequences: bool = True,
        return_state: bool = False,
        initial_state: tuple[ArrayLike, ArrayLike] | None = None,
    ) -> Any:
        """Return every output `(batch, time, output)`, or only the last `(batch, output)`.

        With `return_state`, return `(outputs, h, c)`. `initial_state` is a pair `(h0, c0)`.
        """
        xs = as_array("sequence", sequence, ("batch", "time", self.input_size)).swapaxes(0, 1)
        if initial_state is not None and not (
            isinstance(initial_state, tuple | list) and len(initial_state) == 2
        ):
            raise ValueError("initial_state should be a pair (h0, c0), each (batch, hidden).")
        given_h0, given_c0 = initial_state or (None, None)
        h0 = as_array_or_zeros("h0", given_h0, (xs.shape[1], self.hidden_size))
        c0 = as_array_or_zeros("c0", given_c0, h0.shape)
        if self._fused:
            steps, (hs, c) = [], self._fused.forward(xs, h0, c0, self.cell.params)
        else:
            steps = lstm_forward(xs, h0, c0, self.cell.params)
            hs, c = np.stack([s["h"] for s in steps]), steps[-1]["c"]
        self._last_run = _Run(xs, h0, c0, steps, hs, return_sequences)
        outputs = self._head(hs.swapaxes(0, 1) if return_sequences else hs[-1])
        return (outputs, hs[-1].copy(), c.copy()) if return_state else outputs

    def backward(
        self, doutputs: ArrayLike, dh: ArrayLike | None = None, dc: ArrayLike | None = None
    ) -> Gradients:
        """Backpropagate the last `forward`, given the gradients of its outputs and final state."""
        if self._last_run is None:
            raise RuntimeError("There is nothing to backpropagate yet: call forward first.")
        xs, h0, c0, steps, hs, returned_sequences = self._last_run
        time, batch, width = *xs.shape[:2], self.output_size or self.hidden_size
        if returned_sequences:
            dys = as_array("doutputs", doutputs, (batch, time, width)).swapaxes(0, 1)
        else:
            dys = np.zeros((time, batch, width))
            dys[-1] = as_array("doutputs", doutputs, (batch, width))
        dhs, head_grads = self._head_backward(dys, hs)
        dhs[-1] += as_array_or_zeros("dh", dh, h0.shape)
        dc_last = as_array_or_zeros("dc", dc, c0.shape)
        if self._fused:
            dxs, dh0, dc0, grads = self._fused.backward(dhs, dc_last)
        else:
            dxs, dh0, dc0, grads = lstm_backward(dhs, dc_last, xs, h0, c0, steps, self.cell.params)
        return Gradients(grads | head_grads, dxs.swapaxes(0, 1), dh0, dc0)

    def to_torch_state(self) -> Params:
        """Return the cell's weights as NumPy arrays, under `torch.nn.LSTM`'s key names."""
        return to_torch_layout(self.cell.params)

    @classmethod
    def from_torch_state(cls, state: Mapping[str, Any]) -> Self:
        """Build an LSTM from the `state_dict()` of a plain one-layer `torch.nn.LSTM`."""
        matrices, biases = {"weight_ih_l0", "weight_hh_l0"}, {"bias_ih_l0", "bias_hh_l0"}
        if set(state) not in (matrices, matrices | biases):
            raise ValueError(
                "Only a torch.nn.LSTM with one layer, one direction and no projection converts. "
                f"Its keys are {sorted(matrices | biases)}; these are {sorted(state)}."
            )
        hidden = as_array("weight_hh_l0", state["weight_hh_l0"], ("4 * hidden", "hidden")).shape[1]
        weights = {
            "weight_hh_l0": as_array("weight_hh_l0", state["weight_hh_l0"], (4 * hidden, hidden)),
            "weight_ih_l0": as_array("weight_ih_l0", state["weight_ih_l0"], (4 * hidden, "input")),
            **{name: as_array_or_zeros(name, state.get(name), (4 * hidden,)) for name in biases},
        }
        lstm = cls(weights["weight_ih_l0"].shape[1], hidden)
        lstm.set_params(from_torch_layout(weights))
        return lstm
