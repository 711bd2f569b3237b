"""`trace` against the models themselves."""

import copy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from rnnlib import Cell, nn, scratch, trace
from rnnlib.probe import network
from rnnlib.text import Vocabulary

size = st.integers(1, 4)
DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]


def close(ours, theirs, atol=1e-10):
    theirs = torch.as_tensor(theirs).detach().cpu().numpy()
    assert ours.shape == theirs.shape
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=atol)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", ["tanh", "relu", "LSTM", "GRU"])
@given(
    sizes=st.tuples(size, size, size, size),
    options=st.fixed_dictionaries(
        {"num_layers": st.integers(1, 3)}
        | dict.fromkeys(["bias", "batch_first", "bidirectional"], st.booleans())
    ),
    batched=st.booleans(),
    with_state=st.booleans(),
)
def test_stock_layers(device, kind, sizes, options, batched, with_state):
    torch.manual_seed(0)
    time, batch, inputs, hidden = sizes
    like = {"dtype": torch.float64, "device": device}
    if kind.isupper():
        module = getattr(torch.nn, kind)(inputs, hidden, **options, **like)
    else:
        module = torch.nn.RNN(inputs, hidden, nonlinearity=kind, **options, **like)
    axes = (batch, time) if options["batch_first"] else (time, batch)
    x = torch.randn(*(axes if batched else [time]), inputs, **like)
    runs = options["num_layers"] * (1 + options["bidirectional"])
    h0, c0 = torch.randn(2, runs, *[batch] * batched, hidden, **like)
    state = None if not with_state else (h0, c0) if kind == "LSTM" else h0

    hs, last = module(x, state)
    hs = hs[:, None] if not batched else hs.swapaxes(0, 1) if options["batch_first"] else hs
    close(trace(module, x, state)["h"], hs)
    last_of_bottom = (last[1] if kind == "LSTM" else last)[0].reshape(-1, hidden)
    bottom = trace(module, x, state, layer=0)["c" if kind == "LSTM" else "h"]
    close(bottom[-1, :, :hidden], last_of_bottom)


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("dtype, atol", [("float64", 1e-10), ("float32", 1e-5), ("float16", 1e-2)])
def test_a_long_run_takes_a_quicker_path_to_the_same_signals(monkeypatch, bias, dtype, atol):
    module = torch.nn.LSTM(3, 4, 2, bias=bias, dtype=getattr(torch, dtype))
    x, state = torch.randn(network.LONG_RUN, 2, 3), tuple(torch.randn(2, 2, 2, 4))
    random_state, quick = torch.get_rng_state(), trace(module, x, state)
    assert torch.equal(random_state, torch.get_rng_state())
    monkeypatch.setattr(network, "LONG_RUN", np.inf)
    for name, values in trace(module, x, state).items():
        assert quick[name].dtype == values.dtype == dtype
        close(quick[name], values, atol)


def test_the_gates_are_the_ones_that_made_the_state():
    x = torch.randn(6, 2, 3, dtype=torch.float64)
    s = trace(torch.nn.LSTM(3, 4).double(), x)
    close(s["c"][1:], s["f"][1:] * s["c"][:-1] + s["i"][1:] * s["g"][1:])
    close(s["h"], s["o"] * np.tanh(s["c"]))
    s = trace(torch.nn.GRU(3, 4).double(), x)
    assert set(s) == set("rznh")
    close(s["h"][1:], (1 - s["z"][1:]) * s["n"][1:] + s["z"][1:] * s["h"][:-1])


def test_a_module_is_left_as_it_was_and_keeps_its_precision():
    module = torch.nn.LSTM(3, 4, num_layers=2, dropout=0.5)
    twin, x = copy.deepcopy(module).eval(), torch.randn(5, 2, 3)
    run = trace(module, x)
    assert module.training and all(w.grad is None for w in module.parameters())
    torch.testing.assert_close(module.state_dict(), twin.state_dict(), rtol=0, atol=0)
    assert run["f"].dtype == np.float32
    close(run["h"], twin(x)[0], atol=1e-6)


def test_our_numpy_models_each_take_their_own_layout():
    rng = np.random.default_rng(0)
    x, (h0, c0) = rng.normal(size=(5, 2, 3)), rng.normal(size=(2, 2, 4))
    lstm, rnn = scratch.LSTM(3, 4, seed=0), scratch.RNN(3, 4, seed=0)
    expected = trace(nn.lstm_to_torch(lstm), x.swapaxes(0, 1), (h0[None], c0[None]))
    for run in trace(lstm, x.swapaxes(0, 1), (h0, c0)), trace(lstm.cell, x, (h0, c0)):
        for name in "ifgoch":
            close(run[name], expected[name])
    close(trace(rnn, x, h0)["h"], rnn.forward(x, h0)[0])


def test_a_cell_alone_takes_one_step_as_its_forward_does():
    cell, rng = scratch.LSTMCell(3, 4, seed=0), np.random.default_rng(0)
    x, state = rng.normal(size=(2, 3)), tuple(rng.normal(size=(2, 2, 4)))
    close(trace(cell, x, state)["c"], cell.forward(x, *state)[1][None])
    single = tuple(part[0] for part in state)
    close(trace(cell, x[0], single)["c"], cell.forward(x[0], *single)[1][None, None])


@pytest.mark.parametrize("device", DEVICES)
def test_our_torch_models(device):
    rnn, x = nn.RNN(3, 4, 2, seed=0).to(device), torch.randn(5, 2, 3, device=device)
    close(trace(rnn, x, x.new_ones(2, 4))["h"][-1], rnn(x, x.new_ones(2, 4))[1], 1e-6)
    letters = Vocabulary.of_characters("abc")
    model = nn.LanguageModel(letters, 4, seed=0).double().to(device)
    ids = letters.encode("cab")[:, None]
    run = trace(model, "cab")
    assert run.tokens == ["c", "a", "b"]
    close(run["h"], model.layer(model.vectors(ids))[0])
    close(trace(model, ids)["h"], run["h"])


def test_a_learners_cell_with_signals_of_its_own():
    def step(x, total, p):
        return {"total": total + x @ p["W"].T, "twice": 2 * x}

    run = trace(Cell(step, {"W": np.ones((1, 1))}, ["total"]), "123", encoder=lambda c: [int(c)])
    assert run["total"].ravel().tolist() == [1, 3, 6] and run["twice"].ravel().tolist() == [2, 4, 6]


x = torch.zeros(5, 2, 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: trace(torch.nn.Linear(3, 4), x), "A Linear has no torch.nn.RNN"),
        (lambda: trace(Cell(lambda x, c, p: {}, {"W": x[0]}), x), "carries="),
        (lambda: trace("lstm", x), "cannot run a str"),
        (lambda: trace(torch.nn.LSTM(3, 4), x, layer=1), "layer should be from 0 to 0"),
        (lambda: trace(torch.nn.LSTM(4, 4), x), r"\(time, batch, 4\), but has shape \(5, 2, 3\)"),
        (lambda: trace(torch.nn.LSTM(3, 4), x, torch.zeros(1, 2, 4)), r"a tuple \(h, c\)"),
        (lambda: trace(torch.nn.GRU(3, 4), x, torch.zeros(2, 4)), r"\(1, 2, 4\), but has shape"),
        (lambda: trace(torch.nn.GRU(3, 4), x)["c"], "no signal 'c'. It has r, z, n, h"),
        (lambda: trace(scratch.RNN(3, 4), "text"), "Pass encoder="),
    ],
)
def test_what_cannot_be_traced_is_named(call, message):
    with pytest.raises((TypeError, ValueError, KeyError), match=message):
        call()


@pytest.mark.filterwarnings("ignore:LSTM with projections")
@pytest.mark.parametrize("steps", [5, network.LONG_RUN])
def test_a_projected_lstm_and_a_bare_cell(steps):
    layer, cell, x = (
        torch.nn.LSTM(3, 4, 2, proj_size=2),
        torch.nn.GRUCell(3, 4),
        torch.randn(steps, 2, 3),
    )
    state = torch.randn(2, 2, 2), torch.randn(2, 2, 4)
    close(trace(layer, x, state)["h"], layer(x, state)[0], atol=1e-5)
    close(trace(cell, x)["h"][1], cell(x[1], cell(x[0])), atol=1e-6)
