"""PyTorch's own layers hide their gates, so here are their steps again, with every signal named.

They run on NumPy arrays, which is quicker a step at a time, and on tensors, for gradients.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rnnlib import scratch
from rnnlib.arrays import Array, tanh
from rnnlib.cell import Cell, Override, Signals, Step, unchanged

CHUNK_ROWS = 1024  # few enough for the working arrays to stay in the processor's cache


def _sigmoid(a: Any) -> Any:
    return scratch.sigmoid(a) if isinstance(a, np.ndarray) else a.sigmoid()


def _linear_terms(x: Any, h_prev: Any, p: Any) -> tuple[Any, Any]:
    from_x, from_h = x @ p["W"].T, h_prev @ p["U"].T
    from_x += p["b_x"]
    from_h += p["b_h"]
    return from_x, from_h


def _tanh_step(x: Any, h_prev: Any, p: Any, override: Override = unchanged) -> Signals:
    from_x, from_h = _linear_terms(x, h_prev, p)
    return {"h": override("h", tanh(from_x + from_h))}


def _relu_step(x: Any, h_prev: Any, p: Any, override: Override = unchanged) -> Signals:
    from_x, from_h = _linear_terms(x, h_prev, p)
    return {"h": override("h", (from_x + from_h).clip(min=0))}


def _lstm_step(x: Any, h_prev: Any, c_prev: Any, p: Any, override: Override = unchanged) -> Signals:
    from_x, from_h = _linear_terms(x, h_prev, p)
    a, size = from_x + from_h, c_prev.shape[1]
    gates = _sigmoid(a)  # one call for all three
    i = override("i", gates[:, :size])
    f = override("f", gates[:, size : 2 * size])
    g = override("g", tanh(a[:, 2 * size : 3 * size]))
    o = override("o", gates[:, 3 * size :])
    c = override("c", f * c_prev + i * g)
    return {"i": i, "f": f, "g": g, "o": o, "c": c, "h": override("h", _projected(o * tanh(c), p))}


def _projected(h: Any, p: Any) -> Any:
    return h @ p["P"].T if "P" in p else h  # for an LSTM with proj_size


def _gru_step(x: Any, h_prev: Any, p: Any, override: Override = unchanged) -> Signals:
    (from_x, from_h), size = _linear_terms(x, h_prev, p), h_prev.shape[1]
    gates = _sigmoid(from_x[:, : 2 * size] + from_h[:, : 2 * size])
    r = override("r", gates[:, :size])
    z = override("z", gates[:, size:])
    n = override("n", tanh(from_x[:, 2 * size :] + r * from_h[:, 2 * size :]))
    return {"r": r, "z": z, "n": n, "h": override("h", (1 - z) * n + z * h_prev)}


STEPS: dict[str, Step] = {
    "RNN_TANH": _tanh_step,
    "RNN_RELU": _relu_step,
    "LSTM": _lstm_step,
    "GRU": _gru_step,
}
OPERATIONS: dict[str, Any] = {mode: getattr(torch, mode.lower()) for mode in STEPS}
_CELLS = {nn.RNNCell: "RNN", nn.LSTMCell: "LSTM", nn.GRUCell: "GRU"}
_LAYERS = (nn.RNN, nn.LSTM, nn.GRU)


def is_builtin(module: nn.Module) -> bool:
    """Say whether this is exactly one of PyTorch's recurrent layers or cells, and no subclass."""
    return type(module) in (*_LAYERS, *_CELLS)


def is_unmodified(model: nn.Module) -> bool:
    """Say whether every part is PyTorch's own, and nothing has a hook or a replaced method."""
    _, *parts = model.modules()
    hooks = nn.modules.module._global_forward_hooks, nn.modules.module._global_forward_pre_hooks
    return (
        not any(hooks)
        and all(type(p) in (*_LAYERS, nn.Embedding, nn.Dropout, nn.Linear) for p in parts)
        and not any(getattr(part, "max_norm", None) for part in parts)
        and not any(
            part._forward_hooks
            or part._forward_pre_hooks
            or any(map(callable, vars(part).values()))
            for part in model.modules()
        )
    )


def weights_of(layer: Any) -> tuple[str, list[list[dict[str, Any]]]]:
    """Return the mode of a built-in layer or cell, and its weights by layer and direction."""
    if type(layer) in _LAYERS:
        flat = [w for weights in layer.all_weights for w in weights]
        return layer.mode, group_by_layer(flat, layer.bias, layer.num_layers, layer.bidirectional)
    mode = _CELLS[type(layer)] + f"_{getattr(layer, 'nonlinearity', '').upper()}".rstrip("_")
    flat = [layer.weight_ih, layer.weight_hh, layer.bias_ih, layer.bias_hh]
    return mode, group_by_layer(flat, layer.bias)


def group_by_layer(
    flat: Sequence[Tensor | None], has_biases: bool, layers: int = 1, bidirectional: bool = False
) -> list[list[dict[str, Any]]]:
    """Name the weights in PyTorch's flat list, and arrange them by layer and direction."""
    names = ("W", "U", "b_x", "b_h", "P") if has_biases else ("W", "U", "P")
    present, directions = [w for w in flat if w is not None], 1 + bidirectional
    per_cell = len(present) // (layers * directions)
    named = [
        {"b_x": 0, "b_h": 0} | dict(zip(names, present[k : k + per_cell], strict=False))
        for k in range(0, len(present), per_cell)
    ]
    return [named[k : k + directions] for k in range(0, len(named), directions)]


def cells_of(mode: str, weights: list[list[dict[str, Any]]]) -> list[list[Cell]]:
    """Return a cell for each layer and direction."""
    carries = "hc" if mode == "LSTM" else "h"
    return [[Cell(STEPS[mode], params, carries) for params in layer] for layer in weights]


def recompute_gates(mode: str, xs: Tensor, hs: Tensor, state: Sequence[Tensor], p: Any) -> Signals:
    """Return every signal of a run whose `hs` are known. The `h` returned is recomputed too.

    With every h known, no step has to wait for another, except to add up the cell state.
    """
    c_prev = [part.numpy() for part in state[1:]]
    zero_c = [xs.new_zeros(1, part.shape[-1]) for part in c_prev]
    signals, chunk_steps = dict[str, Tensor](), max(1, CHUNK_ROWS // xs.shape[1])
    for start in range(0, len(xs), chunk_steps):
        part = slice(start, start + chunk_steps)
        h_prev = (
            hs[:-1][start - 1 :][:chunk_steps]
            if start
            else torch.cat([state[0][None], hs[part][:-1]])
        )
        flat = STEPS[mode](xs[part].flatten(0, 1), h_prev.flatten(0, 1), *zero_c, p)
        s = {name: values.unflatten(0, xs[part].shape[:2]) for name, values in flat.items()}
        if mode == "LSTM":
            for f, c in zip(s["f"].numpy(), s["c"].numpy(), strict=True):
                c += f * c_prev[0]
                c_prev = [c]
            s["h"] = _projected(s["o"] * s["c"].tanh(), p)
        signals = signals or {name: _empty_like(values, len(xs)) for name, values in s.items()}
        for name, values in s.items():
            signals[name][part] = values
    return signals


def _empty_like(values: Tensor, steps: int) -> Tensor:
    """Allocate `steps` such rows. NumPy asks for huge pages, which are far quicker to fill."""
    return torch.from_numpy(np.empty((steps, *values.shape[1:]), values.numpy().dtype))


def lstm_signals(xs: Array, h0: Array, c0: Array, p: Any) -> Signals:
    """Return what unrolling the LSTM's step over NumPy arrays would, several times as fast."""
    weights: Any = {name: torch.from_numpy(w) if np.ndim(w) else 0 for name, w in p.items()}
    inputs, *state = map(torch.from_numpy, (xs, h0, c0))
    flat = [weights[name] for name in ("W", "U", "b_x", "b_h", "P") if np.ndim(p.get(name))]
    options = bool(np.ndim(p["b_x"])), 1, 0.0, False, False, False  # one plain layer
    hs = torch.lstm(inputs, [part[None] for part in state], flat, *options)[0]
    signals = recompute_gates("LSTM", inputs, hs, state, weights)
    return {name: values.numpy() for name, values in signals.items()}
