"""Running PyTorch modules for their signals.

The stock layers hide their gates, so each step is computed again here from their weights.
"""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from rnnlib.arrays import Array, expect_shape
from rnnlib.cell import Cell, Signals, Step
from rnnlib.nn import RNN, LanguageModel
from rnnlib.nn.cells import Weights
from rnnlib.probe.adapters import (
    cast_like,
    cell_signals,
    expect_layer,
    state_parts,
    to_numpy,
    unsupported,
)


@torch.no_grad()
def module_signals(
    model: torch.nn.Module, inputs: Any, state: Any, layer: int, from_text: bool
) -> dict[str, Array]:
    """Trace a PyTorch module. Inputs made from text are time-major."""
    if isinstance(model, RNN):
        expect_layer(layer, 1)
        h0 = None if state is None else cast_like(state, model.Wh)
        return {"h": to_numpy(model.states(cast_like(inputs, model.Ux), h0))}
    if isinstance(model, LanguageModel):
        xs = to_numpy(inputs) if from_text else model.vectors(inputs)
        if from_text and model.embedding:
            xs = xs @ to_numpy(model.embedding.weight)
        return _stock_signals(model.layer, xs, state, layer, from_text)
    if isinstance(model, torch.nn.RNNBase):
        return _stock_signals(model, inputs, state, layer, from_text)
    raise unsupported(model)


def _stock_signals(
    module: torch.nn.RNNBase, inputs: Any, state: Any, layer: int, from_text: bool
) -> dict[str, Array]:
    """Follow the module as in evaluation mode. Two directions lie side by side, forward first."""
    if module.proj_size:
        raise ValueError("trace does not support an LSTM with proj_size.")
    if isinstance(inputs, torch.nn.utils.rnn.PackedSequence):
        raise TypeError("trace does not take a PackedSequence. Trace each sequence by itself.")
    expect_layer(layer, module.num_layers)
    xs = to_numpy(inputs)
    batched = xs.ndim != 2
    batch_first = batched and module.batch_first and not from_text
    axes = ("batch", "time") if batch_first else ("time", "batch") if batched else ("time",)
    expect_shape("inputs", xs, (*axes, module.input_size))
    xs = xs.swapaxes(0, 1) if batch_first else xs if batched else xs[:, None]

    suffixes = ("", "_reverse") if module.bidirectional else ("",)
    carries = "hc" if module.mode == "LSTM" else "h"
    shape = (module.num_layers * len(suffixes), *xs.shape[1 : 1 + batched], module.hidden_size)
    starts = [
        part.reshape(module.num_layers, len(suffixes), xs.shape[1], module.hidden_size)
        for part in state_parts(state, carries, shape)
    ]
    for depth in range(layer % module.num_layers + 1):
        runs = []
        for direction, suffix in enumerate(suffixes):
            order = np.arange(len(xs))[:: -1 if direction else 1]
            cell = Cell(_STEPS[module.mode], _weights(module, f"l{depth}{suffix}"), carries)
            start = [part[depth, direction] for part in starts]
            run = cell_signals(cell, xs[order], start if len(start) > 1 else start[0])
            runs.append({name: values[order] for name, values in run.items()})
        signals = {name: np.concatenate([run[name] for run in runs], axis=-1) for name in runs[0]}
        xs = signals["h"]
    return signals


def _weights(module: torch.nn.RNNBase, key: str) -> dict[str, Any]:
    names = {"W": "weight_ih", "U": "weight_hh", "b_x": "bias_ih", "b_h": "bias_hh"}
    return {ours: getattr(module, f"{theirs}_{key}", None) for ours, theirs in names.items()}


def _products(x: Tensor, h_prev: Tensor, p: Weights) -> tuple[Tensor, Tensor]:
    return F.linear(x, p["W"], p["b_x"]), F.linear(h_prev, p["U"], p["b_h"])


def _tanh_step(x: Tensor, h_prev: Tensor, p: Weights) -> Signals:
    return {"h": torch.add(*_products(x, h_prev, p)).tanh()}


def _relu_step(x: Tensor, h_prev: Tensor, p: Weights) -> Signals:
    return {"h": torch.add(*_products(x, h_prev, p)).relu()}


def _lstm_step(x: Tensor, h_prev: Tensor, c_prev: Tensor, p: Weights) -> Signals:
    a_i, a_f, a_g, a_o = torch.add(*_products(x, h_prev, p)).chunk(4, dim=-1)
    i, f, g, o = a_i.sigmoid(), a_f.sigmoid(), a_g.tanh(), a_o.sigmoid()
    c = f * c_prev + i * g
    return {"i": i, "f": f, "g": g, "o": o, "c": c, "h": o * c.tanh()}


def _gru_step(x: Tensor, h_prev: Tensor, p: Weights) -> Signals:
    (x_r, x_z, x_n), (h_r, h_z, h_n) = (a.chunk(3, dim=-1) for a in _products(x, h_prev, p))
    r, z = (x_r + h_r).sigmoid(), (x_z + h_z).sigmoid()
    n = (x_n + r * h_n).tanh()
    return {"r": r, "z": z, "n": n, "h": (1 - z) * n + z * h_prev}


_STEPS: dict[str, Step] = {
    "RNN_TANH": _tanh_step,
    "RNN_RELU": _relu_step,
    "LSTM": _lstm_step,
    "GRU": _gru_step,
}
