"""The GRU in NumPy."""

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from rnnlib import Cell, explore, trace
from rnnlib.scratch import gradient_errors
from rnnlib.scratch.gru_steps import gru_from_torch_layout, gru_step, gru_step_backward
from rnnlib.tasks.counting import as_and_bs

SMALL = st.integers(1, 4)


def builtin_gru(inputs, hidden):
    torch.manual_seed(0)
    builtin = torch.nn.GRU(inputs, hidden).double()
    return builtin, gru_from_torch_layout({k: w.numpy() for k, w in builtin.state_dict().items()})


@given(SMALL, SMALL, SMALL)
def test_the_gru_step_against_pytorch_and_finite_differences(batch, inputs, hidden):
    (builtin, p), rng = builtin_gru(inputs, hidden), np.random.default_rng(0)
    x, (h, dh) = rng.normal(size=(batch, inputs)), rng.normal(size=(2, batch, hidden))
    dx, dh_prev, grads = gru_step_backward(dh, x, h, gru_step(x, h, p), p)
    errors = gradient_errors(
        lambda v: (gru_step(v["x"], v["h"], v)["h"] * dh).sum(),
        p | {"x": x, "h": h},
        grads | {"x": dx, "h": dh_prev},
    )
    assert max(errors.values()) < 1e-6
    given_x, given_h = (torch.tensor(a[None], requires_grad=True) for a in (x, h))
    builtin(given_x, given_h)[0].backward(torch.tensor(dh[None]))
    layout = {"weight_ih_l0": "W_r W_z W_c", "weight_hh_l0": "U_r U_z U_c"}
    for name, ours in (layout | {"bias_ih_l0": "b_r b_z b_c", "bias_hh_l0": "b_r b_z b_u"}).items():
        assert np.allclose(
            np.concatenate([grads[k] for k in ours.split()]), getattr(builtin, name).grad
        )
    assert np.allclose(dx, given_x.grad[0]) and np.allclose(dh_prev, given_h.grad[0])


def test_the_numpy_gru_is_traced_and_explored_as_pytorchs_is():
    (builtin, p), xs = builtin_gru(2, 3), as_and_bs([2, 3], 6)
    cell = Cell(gru_step, p, carries=["h"])
    ours, theirs = trace(cell, xs), trace(builtin, xs)
    assert all(np.allclose(ours[name], theirs[name], atol=1e-12) for name in "rznh")
    widget = explore(cell, "aabbbb", signal="z", encoder=lambda char: [char == "a", char == "b"])
    assert np.allclose(widget.trace["z"][:, 0], theirs["z"][:, 0])
