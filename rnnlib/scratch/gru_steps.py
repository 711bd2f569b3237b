"""The GRU's equations as PyTorch has them, forward and backward.

`p` holds `W_*`, `U_*` and `b_*` for `r`, `z` and `c`, and `b_u`. The `c` weights make the candidate
`n`, and `b_u` is the bias that the reset gate scales along with `U_c`'s product.
"""

import numpy as np

from rnnlib.arrays import Array, Params
from rnnlib.scratch.activations import sigmoid
from rnnlib.scratch.lstm_steps import Signals


def gru_step(x: Array, h_prev: Array, p: Params) -> Signals:
    """Return the step's four signals, each `(batch, hidden)`."""
    r = sigmoid(x @ p["W_r"].T + h_prev @ p["U_r"].T + p["b_r"])
    z = sigmoid(x @ p["W_z"].T + h_prev @ p["U_z"].T + p["b_z"])
    n = np.tanh(x @ p["W_c"].T + p["b_c"] + r * (h_prev @ p["U_c"].T + p["b_u"]))
    h = z * h_prev + (1 - z) * n
    return {"r": r, "z": z, "n": n, "h": h}


def gru_step_backward(
    dh: Array, x: Array, h_prev: Array, s: Signals, p: Params
) -> tuple[Array, Array, Params]:
    """Return dx, dh_prev and this step's part of the weights' gradients."""
    r, z, n = s["r"], s["z"], s["n"]
    u = h_prev @ p["U_c"].T + p["b_u"]
    da_z = dh * (h_prev - n) * z * (1 - z)  # z was used twice, with opposite signs
    da_c = dh * (1 - z) * (1 - n**2)
    da_r = da_c * u * r * (1 - r)
    du = da_c * r
    dx = da_r @ p["W_r"] + da_z @ p["W_z"] + da_c @ p["W_c"]
    dh_prev = dh * z + da_r @ p["U_r"] + da_z @ p["U_z"] + du @ p["U_c"]
    grads = {"U_r": da_r.T @ h_prev, "U_z": da_z.T @ h_prev, "U_c": du.T @ h_prev}
    for part, da in {"r": da_r, "z": da_z, "c": da_c}.items():
        grads[f"W_{part}"], grads[f"b_{part}"] = da.T @ x, da.sum(axis=0)
    grads["b_u"] = du.sum(axis=0)
    return dx, dh_prev, grads


def gru_from_torch_layout(weights: Params) -> Params:
    """Cut the four arrays of a one-layer `torch.nn.GRU` into ours."""
    names = ("weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0")
    Ws, Us, input_biases, state_biases = (np.split(np.array(weights[name]), 3) for name in names)
    p = {}
    for block, part in enumerate("rzc"):
        p[f"W_{part}"], p[f"U_{part}"] = Ws[block], Us[block]
        p[f"b_{part}"] = input_biases[block] + state_biases[block]
    return p | {"b_c": input_biases[2], "b_u": state_biases[2]}  # the reset gate scales b_u only
