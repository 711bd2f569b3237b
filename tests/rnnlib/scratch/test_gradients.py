"""Outputs and every gradient, against autograd and against finite differences."""

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from rnnlib import nn, scratch

size = st.integers(1, 5)


def shapes(test):
    edges = [(1, 1, 1, 1), (4, 1, 3, 2), (1, 2, 3, 4), (2, 3, 3, 4), (3, 3, 3, 3)]
    for edge in edges:
        test = example(sizes=edge, output_size=None, seed=0)(test)
        test = example(sizes=edge, output_size=2, seed=0)(test)
    drawn = {"sizes": st.tuples(size, size, size, size), "output_size": st.none() | size}
    return given(**drawn, seed=st.integers(0, 999))(test)


def agree(ours, theirs):
    theirs = theirs.detach().numpy()
    assert ours.shape == theirs.shape
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-10)


def randomised(model, rng):
    model.set_params({name: rng.normal(size=w.shape) for name, w in model.params.items()})
    return {name: torch.tensor(w, requires_grad=True) for name, w in model.params.items()}


def leaves(*arrays):
    return [torch.tensor(array, requires_grad=True) for array in arrays]


def read_out(hs, p):
    return hs @ p["W_out"].T + p["b_out"] if "W_out" in p else hs


@pytest.mark.parametrize("return_sequences", [True, False])
@shapes
def test_lstm_matches_autograd(return_sequences, sizes, output_size, seed):
    time, batch, inputs, hidden = sizes
    rng = np.random.default_rng(seed)
    lstm = scratch.LSTM(inputs, hidden, output_size)
    p = randomised(lstm, rng)
    x, (h0, c0) = rng.normal(size=(batch, time, inputs)), rng.normal(size=(2, batch, hidden))
    results = lstm.forward(x, return_sequences, True, (h0, c0))
    arriving = [rng.normal(size=result.shape) for result in results]
    back = lstm.backward(*arriving)

    module, (tx, th0, tc0) = nn.lstm_to_torch(lstm), leaves(x, h0, c0)
    hs, (h, c) = module(tx, (th0[None], tc0[None]))
    theirs = read_out(hs if return_sequences else hs[:, -1], p), h[0], c[0]
    torch.autograd.backward(theirs, [torch.tensor(d) for d in arriving])

    for ours, expected in zip(
        (*results, *back[1:]), (*theirs, tx.grad, th0.grad, tc0.grad), strict=True
    ):
        agree(ours, expected)
    for kind, stacked in zip("WUb", module.parameters(), strict=False):
        for part, block in zip("ifco", stacked.grad.chunk(4), strict=True):
            agree(back.params[f"{kind}_{part}"], block)
    for name in {"W_out", "b_out"} & p.keys():
        agree(back.params[name], p[name].grad)
    assert back.params.keys() == p.keys()


@shapes
def test_rnn_matches_autograd(sizes, output_size, seed):
    time, batch, inputs, hidden = sizes
    rng = np.random.default_rng(seed)
    rnn = scratch.RNN(inputs, hidden, output_size)
    p = randomised(rnn, rng)
    x, h0 = rng.normal(size=(time, batch, inputs)), rng.normal(size=(batch, hidden))
    results = rnn.forward(x, h0)
    arriving = [rng.normal(size=result.shape) for result in results]
    back = rnn.backward(*arriving)

    tx, th0 = leaves(x, h0)
    weights = {"weight_ih_l0": p["W"], "weight_hh_l0": p["U"], "bias_ih_l0": p["b"]}
    weights["bias_hh_l0"] = torch.zeros(hidden, dtype=torch.float64)
    module = torch.nn.RNN(inputs, hidden, dtype=torch.float64)
    hs, h = torch.func.functional_call(module, weights, (tx, th0[None]))
    theirs = read_out(hs, p), h[0]
    torch.autograd.backward(theirs, [torch.tensor(d) for d in arriving])

    for ours, expected in zip(
        (*results, back.inputs, back.h0), (*theirs, tx.grad, th0.grad), strict=True
    ):
        agree(ours, expected)
    for name in p:
        agree(back.params[name], p[name].grad)


@pytest.mark.parametrize("kind", ["rnn", "lstm"])
def test_gradients_match_finite_differences(kind):
    rng = np.random.default_rng(0)
    model = {"rnn": scratch.RNN, "lstm": scratch.LSTM}[kind](3, 4, 5, seed=0)
    batch = 6 if kind == "lstm" else 2
    states = ["h0", "c0"] if kind == "lstm" else ["h0"]
    values = model.get_params() | {"inputs": rng.normal(size=(6, 2, 3))}
    values |= {name: rng.normal(size=(batch, 4)) for name in states}
    targets, at_the_end = rng.integers(5, size=(6, 2)), rng.normal(size=(len(states), batch, 4))

    def run(v):
        model.set_params({name: v[name] for name in model.params})
        if kind == "lstm":
            return model.forward(v["inputs"], True, True, (v["h0"], v["c0"]))
        return model.forward(v["inputs"], v["h0"])

    def loss(v):
        logits, *last = run(v)
        return scratch.softmax_loss(logits, targets) + np.sum(last * at_the_end)

    back = model.backward(scratch.softmax_loss_backward(run(values)[0], targets), *at_the_end)
    grads = back.params | back._asdict()
    assert max(scratch.gradient_errors(loss, values, grads).values()) < 1e-7
    grads["inputs"] = 1.1 * grads["inputs"]
    assert scratch.gradient_errors(loss, values, grads)["inputs"] > 1e-2


@given(shape=st.lists(size, min_size=2, max_size=3), scale=st.sampled_from([1, 1000]))
def test_loss_matches_autograd(shape, scale):
    rng = np.random.default_rng(0)
    logits, targets = scale * rng.normal(size=shape), rng.integers(shape[-1], size=shape[:-1])
    (theirs,) = leaves(logits)
    loss = torch.nn.functional.cross_entropy(theirs.flatten(0, -2), torch.tensor(targets).flatten())
    loss.backward()
    agree(np.array(scratch.softmax_loss(logits, targets)), loss)
    agree(scratch.softmax_loss_backward(logits, targets), theirs.grad)


@pytest.mark.parametrize("name", ["SGD", "Adam"])
def test_optimisers_and_clipping_match_torch(name):
    rng = np.random.default_rng(0)
    params = {"a": rng.normal(size=(3, 2)), "b": rng.normal(size=4)}
    twins = leaves(*params.values())
    ours, theirs = getattr(scratch, name)(params, lr=0.1), getattr(torch.optim, name)(twins, lr=0.1)
    for scale in (0.01, 1, 100, 0.1):
        grads = {key: scale * rng.normal(size=w.shape) for key, w in params.items()}
        ours.step(scratch.clip_gradients(grads, 1.0))
        for converted, grad in zip(twins, grads.values(), strict=True):
            converted.grad = torch.tensor(grad)
        torch.nn.utils.clip_grad_norm_(twins, 1.0)
        theirs.step()
    for weights, converted in zip(params.values(), twins, strict=True):
        np.testing.assert_allclose(weights, converted.detach(), atol=1e-6)  # torch adds 1e-6
