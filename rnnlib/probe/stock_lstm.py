"""A quicker trace of a stock LSTM: PyTorch's own loop finds every `h`, and the gates follow."""

from typing import Any

import numpy as np

from rnnlib.arrays import Array
from rnnlib.cell import Signals


def lstm_signals(xs: Array, h0: Array, c0: Array, p: Any) -> Signals:
    """Return what unrolling the stock LSTM's step over `(time, batch, input)` would."""
    import torch

    bias = np.zeros(len(p["U"]), xs.dtype) + p["b_x"] + p["b_h"]
    weights = {"weight_ih": p["W"], "weight_hh": p["U"], "bias_ih": bias, "bias_hh": 0 * bias}
    layer = torch.nn.LSTM(xs.shape[-1], h0.shape[-1], device="meta")
    layer.load_state_dict({f"{k}_l0": torch.from_numpy(w) for k, w in weights.items()}, assign=True)
    with torch.no_grad():
        inputs, h, c = (torch.from_numpy(array) for array in (xs, h0[None], c0[None]))
        hs = layer(inputs, (h, c))[0]
        # With every h known, all the steps' sums are one matrix product.
        both = torch.cat([inputs, torch.cat([h, hs[:-1]])], dim=-1)
        matrix = torch.from_numpy(np.concatenate([p["W"], p["U"]], axis=1))
        sums = torch.nn.functional.linear(both, matrix, torch.from_numpy(bias))
    a_i, a_f, a_g, a_o = sums.chunk(4, dim=-1)
    i, f, g, o = (s.numpy() for s in (a_i.sigmoid(), a_f.sigmoid(), a_g.tanh(), a_o.sigmoid()))
    cs, c_prev = i * g, c0
    for kept, c_now in zip(f, cs, strict=True):
        c_now += kept * c_prev
        c_prev = c_now
    return {"i": i, "f": f, "g": g, "o": o, "c": cs, "h": hs.numpy()}
