"""The vanilla RNN as a module."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from rnnlib import nn

size = st.integers(1, 5)


@given(size, size, size, size, size)
def test_rnn_matches_the_builtin_layer(time, batch, inputs, hidden, outputs):
    torch.manual_seed(0)
    ours = nn.RNN(inputs, hidden, outputs, init="randn").double()
    x = torch.randn(time, batch, inputs, dtype=torch.float64, requires_grad=True)
    h0 = torch.randn(batch, hidden, dtype=torch.float64, requires_grad=True)
    weights = {"weight_ih_l0": ours.Ux.T, "weight_hh_l0": ours.Wh.T, "bias_ih_l0": ours.bh}
    builtin = torch.nn.RNN(inputs, hidden).double()
    hs, h = torch.func.functional_call(
        builtin, weights | {"bias_hh_l0": 0 * ours.bh}, (x, h0[None])
    )
    expected, got = ((ours.co + hs @ ours.Vo).softmax(-1), h[0]), ours(x, h0)
    arriving, sources = [torch.randn_like(part) for part in got], [x, h0, *ours.parameters()]
    results = [(*r, *torch.autograd.grad(r, sources, arriving)) for r in (got, expected)]
    torch.testing.assert_close(*results, rtol=0, atol=1e-10)


def test_rnn_parameters_and_seeds():
    model = nn.RNN(30, 200, 7, seed=1)
    shapes = {name: tuple(w.shape) for name, w in model.named_parameters()}
    assert shapes == {"Ux": (30, 200), "Wh": (200, 200), "bh": (200,), "Vo": (200, 7), "co": (7,)}
    assert model.Wh.std().item() == pytest.approx(200**-0.5, rel=0.05)
    assert nn.RNN(30, 200, 7, init="randn").Wh.std().item() == pytest.approx(1, rel=0.05)
    assert torch.equal(model.Vo, nn.RNN(30, 200, 7, seed=torch.Generator().manual_seed(1)).Vo)
    assert not torch.equal(model.Vo, nn.RNN(30, 200, 7, seed=2).Vo)


def test_rnn_refuses_wrong_shapes():
    with pytest.raises(ValueError, match=r"\(time, batch, 3\), but has shape \(5, 3\)"):
        nn.RNN(3, 4, 2)(torch.zeros(5, 3))
    with pytest.raises(ValueError, match=r"h0 should have shape \(2, 4\), but has shape \(1, 4\)"):
        nn.RNN(3, 4, 2)(torch.zeros(5, 2, 3), torch.zeros(1, 4))
