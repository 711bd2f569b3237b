"""The fused LSTM equals the readable one, and PyTorch's."""

import tracemalloc

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from rnnlib.scratch import LSTM, Adam, FusedLSTM, gradient_errors
from rnnlib.scratch.lstm_steps import init_lstm, lstm_backward, lstm_forward
from rnnlib.scratch.torch_layout import to_torch_layout

SIZES = st.tuples(*[st.integers(1, 6)] * 4)


def case(steps, batch, inputs, hidden, seed=0):
    rng = np.random.default_rng(seed)
    p = {name: rng.normal(size=w.shape) for name, w in init_lstm(inputs, hidden).items()}
    xs, dhs = (rng.normal(size=(steps, batch, width)) for width in (inputs, hidden))
    return p, xs, dhs, *rng.normal(size=(3, batch, hidden))


def flat(hs, c, dxs, dh0, dc0, grads):
    return np.concatenate(
        [a.ravel() for a in (hs, c, dxs, dh0, dc0, *map(grads.get, sorted(grads)))]
    )


@given(st.lists(SIZES, min_size=1, max_size=3), st.sampled_from([1, 1000]))
def test_outputs_and_gradients_equal_the_readable_ones_as_sizes_change(sizes, scale):
    for dtype, tolerance in [(np.float64, 1e-9), (np.float32, 2e-4 * scale)]:
        fused = FusedLSTM(dtype)
        for size in sizes:
            p, xs, dhs, h0, c0, dc = case(*size)
            steps = lstm_forward(scale * xs, h0, c0, p)
            back = lstm_backward(dhs, dc, scale * xs, h0, c0, steps, p)
            with np.errstate(over="raise", invalid="raise"):
                ours = flat(*fused.forward(scale * xs, h0, c0, p), *fused.backward(dhs, dc))
            expected = flat(np.stack([s["h"] for s in steps]), steps[-1]["c"], *back)
            assert ours.dtype == dtype
            np.testing.assert_allclose(ours, expected, atol=tolerance, rtol=tolerance)


def test_gradients_against_finite_differences_and_autograd():
    (p, xs, dhs, h0, c0, dc), fused = case(5, 2, 3, 4), FusedLSTM(np.float64)

    def loss(v):
        hs, c = FusedLSTM(np.float64).forward(v["xs"], v["h0"], v["c0"], v)
        return (hs * dhs).sum() + (c * dc).sum()

    fused.forward(xs, h0, c0, p)
    dxs, dh0, dc0, grads = fused.backward(dhs, dc)
    values, found = p | {"xs": xs, "h0": h0, "c0": c0}, grads | {"xs": dxs, "h0": dh0, "c0": dc0}
    assert max(gradient_errors(loss, values, found).values()) < 1e-7
    builtin = torch.nn.LSTM(3, 4).double()
    builtin.load_state_dict({name: torch.tensor(w) for name, w in to_torch_layout(p).items()})
    hs, (_, c) = builtin(torch.tensor(xs), (torch.tensor(h0[None]), torch.tensor(c0[None])))
    torch.autograd.backward([hs, c], [torch.tensor(dhs), torch.tensor(dc[None])])
    for name in ("weight_ih_l0", "weight_hh_l0", "bias_ih_l0"):
        np.testing.assert_allclose(
            to_torch_layout(grads)[name], getattr(builtin, name).grad, atol=1e-10
        )


@pytest.mark.parametrize("size", [(1, 1, 1, 1), (4, 1, 2, 3), (3, 2, 4, 5)])
def test_results_are_the_callers_own(size):
    (p, xs, dhs, h0, c0, dc), fused = case(*size), FusedLSTM(np.float64)
    first = (*fused.forward(xs, h0, c0, p), *fused.backward(dhs, dc))
    before = flat(*first)
    assert np.array_equal(flat(*first[:2], *fused.backward(dhs, dc)), before)
    fused.forward(-xs, c0, h0, p)
    fused.backward(-dhs, h0)
    assert np.array_equal(flat(*first), before)


def test_training_is_the_same_with_either():
    xs, trained = np.random.default_rng(0).normal(size=(4, 6, 3)), []
    for fused in (False, True):
        lstm = LSTM(3, 5, 2, fused=fused, seed=0)
        optimizer = Adam(lstm.params, lr=0.01)
        for update in range(10):
            outputs, h, c = lstm.forward(xs, return_sequences=update % 2, return_state=True)
            optimizer.step(lstm.backward(outputs, h, c).params)
        trained.append(np.concatenate([w.ravel() for w in lstm.params.values()]))
    np.testing.assert_allclose(*trained, atol=1e-9)


def test_memory_grows_in_proportion_to_length():
    def peak(steps):
        (p, xs, dhs, h0, c0, dc), fused = case(steps, 8, 8, 16), FusedLSTM()
        tracemalloc.start()
        fused.forward(xs, h0, c0, p)
        fused.backward(dhs, dc)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert 7 < peak(1000) / peak(100) <= 10


def test_misuse_is_explained():
    (p, xs, dhs, h0, c0, dc), fused = case(3, 2, 4, 5), FusedLSTM()
    with pytest.raises(RuntimeError, match="call forward first"):
        fused.backward(dhs, dc)
    with pytest.raises(ValueError, match=r"h0 should have shape \(2, 5\)"):
        fused.forward(xs, h0[0], c0, p)
    with pytest.raises(ValueError, match=r"b_f should have shape \(5,\)"):
        fused.forward(xs, h0, c0, p | {"b_f": np.ones(1)})
    with pytest.raises(ValueError, match="float32 or float64"):
        FusedLSTM(int)
