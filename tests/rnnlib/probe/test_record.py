"""`record`, with each module's own output for an oracle."""

import contextlib
import copy
import io
import warnings

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn.utils import parametrizations, parametrize, prune
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from rnnlib import probe, record, trace
from rnnlib.probe import Edit

from small_models import close

KINDS = {
    "rnn": nn.RNN,
    "relu": lambda *sizes, **options: nn.RNN(*sizes, nonlinearity="relu", **options),
    "gru": nn.GRU,
    "lstm": nn.LSTM,
    "projected": lambda *sizes, **options: nn.LSTM(*sizes, proj_size=2, **options),
}
OPTIONS = st.fixed_dictionaries(
    {"num_layers": st.integers(2, 3), "dropout": st.sampled_from([0, 0.5])}
    | dict.fromkeys(["bias", "batch_first", "bidirectional"], st.booleans())
)
pytestmark = pytest.mark.filterwarnings("ignore:LSTM with projections")


def padded_run(layer, x, lengths, state=None):
    """Return the output as (time, batch, hidden), and the last state as a tuple."""
    torch.manual_seed(1)
    if lengths:
        hs, last = layer(pack_padded_sequence(x, lengths, enforce_sorted=False), state)
        hs = pad_packed_sequence(hs)[0]
    elif layer.batch_first:
        hs, last = layer(x.transpose(0, 1), state)
        hs = hs.transpose(0, 1)
    else:
        hs, last = layer(x, state)
    return hs, last if isinstance(last, tuple) else (last,)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("kind", KINDS)
@given(options=OPTIONS, lengths=st.sampled_from([None, [2, 5, 1], [5, 5, 3]]))
def test_any_layer_is_seen_as_it_ran_and_is_not_disturbed(kind, dtype, options, lengths):
    torch.manual_seed(0)
    layer, x = KINDS[kind](3, 4, **options, dtype=dtype), torch.randn(5, 3, 3, dtype=dtype)
    start = tuple(map(torch.randn_like, padded_run(layer, x, lengths)[1]))
    start = start if len(start) > 1 else start[0]
    results = []
    for watching in (contextlib.nullcontext(), record(layer)):
        with watching as runs:
            hs, last = padded_run(layer, x, lengths, start)
        results.append([hs, torch.rand(1), torch.autograd.grad(hs.sum(), layer.parameters())])
    torch.testing.assert_close(*results, rtol=0, atol=0)
    close(runs[""]["h"], hs, atol=0)
    assert (runs[""].lengths is None) if lengths is None else runs[""].lengths.tolist() == lengths
    ways, ends = 1 + options["bidirectional"], np.array(lengths or [5] * 3) - 1
    for depth, run in enumerate(runs.layers("")):
        for name, final in zip("hc", last, strict=False):
            forward, *backward = np.split(run[name], ways, axis=-1)
            ours = [forward[ends, range(3)], *(half[0] for half in backward)]
            close(np.stack(ours), final[depth * ways :][:ways], atol=1e-5)
        if "c" in run:
            close(run["f"] * run.before("c") + run["i"] * run["g"], run["c"], atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
@given(options=OPTIONS, lengths=st.sampled_from([None, [2, 5, 1]]))
def test_an_edit_that_changes_nothing_gives_the_same_outputs_and_gradients(kind, options, lengths):
    torch.manual_seed(0)
    layer, x = KINDS[kind](3, 4, **options).double(), torch.randn(5, 3, 3).double()
    x = x[:, 1:2] if lengths is None else x  # an edit sets every sequence of a batch alike
    with record(layer) as plain:
        expected = padded_run(layer, x, lengths)
    same = Edit("h", 1, float(plain[""]["h"][4, min(1, x.shape[1] - 1), 1]), 4)
    with record(layer, edits=[same]) as runs:
        result = padded_run(layer, x, lengths)
    torch.testing.assert_close(result, expected)
    for name in plain[""]:
        close(runs[""][name], plain[""][name])
    gradients = (
        torch.autograd.grad(r[0][0, :, 0].sum(), layer.weight_ih_l0) for r in (result, expected)
    )
    torch.testing.assert_close(*gradients)


def test_an_edit_is_the_same_as_restarting_from_that_state_and_its_gradient_is_right():
    layer, x = nn.LSTM(3, 4).double(), torch.randn(5, 2, 3).double().requires_grad_()

    def edited(x):
        with record(layer, edits=[Edit("c", 2, 3.0, position=1), Edit("o", 2, 0.0, position=1)]):
            return layer(x)[0]

    _, (h, c) = layer(x[:2])
    h, c = (part.index_fill(-1, torch.tensor(2), value) for part, value in ((h, 0), (c, 3)))
    torch.testing.assert_close(edited(x)[2:], layer(x[2:], (h, c))[0])
    assert torch.autograd.gradcheck(edited, x)


class Translator(nn.Module):
    def __init__(self, cell=nn.LSTMCell, touch_up=lambda state: state):
        super().__init__()
        self.encoder, self.cell, self.decoder = nn.GRU(3, 4), cell(3, 4), nn.GRU(4, 4)
        self.touch_up = touch_up

    def forward(self, x):
        h, state, hs, written = self.encoder(x)[1], None, [], []
        for step in x:
            state = self.cell(step, state)
            hs.append(state[0] if isinstance(state, tuple) else state)
            out, h = self.decoder.forward(hs[-1][None], h)
            written.append(out)
            state = self.touch_up(state)
        return torch.cat(written), torch.stack(hs)


@pytest.mark.parametrize(
    "options", [{}, {"cell": nn.GRUCell}, {"cell": nn.RNNCell, "touch_up": lambda h: 0.5 * h}]
)
def test_steps_are_joined_along_time_and_a_new_sequence_is_not(options):
    model, x = Translator(**options), torch.randn(5, 2, 3)
    with record(model) as runs:
        first = model(x)
        written, hs = model(x[:3] + 1)
    assert list(runs) == ["encoder", "cell", "decoder"]
    close(runs["decoder"]["h"], written, atol=0)
    close(runs["cell"]["h"], hs, atol=0)
    close(runs.layers("cell", 0)[0]["h"], first[1], atol=0)
    close(trace(model, x.numpy(), module="cell")["h"], first[1], atol=0)


def test_a_carried_state_joins_calls_and_an_edit_counts_steps_across_them():
    layer, x, edits = nn.LSTM(3, 4, 2), torch.randn(6, 2, 3), [Edit("f", 0, 0.0, 4, layer=0)]
    with record(layer, edits=edits) as runs:
        _, state = layer(x[:3])
        layer(x[3:], tuple(part.detach() for part in state))
    close(runs[""]["c"], trace(layer, x, edits=edits)["c"], atol=1e-6)


def test_an_edit_names_its_submodule_and_reaches_the_output():
    model, x = Translator(), torch.randn(5, 1, 3)
    with record(model, edits=[Edit("h", 0, 9.0, 2, module="cell")]) as runs:
        written, hs = model(x)
    assert hs[2, 0, 0] == runs["cell"]["h"][2, 0, 0] == 9
    assert torch.equal(written[:2], model(x)[0][:2]) and not torch.allclose(
        written[2], model(x)[0][2]
    )
    for edit, says in [
        (Edit("h", 0, 1), "should be one of"),
        (Edit("h", 0, 1, 5, module="cell"), "past the end"),
        (Edit("c", 0, 1, module="decoder"), "no signal 'c'"),
    ]:
        with pytest.raises(ValueError, match=says), record(model, edits=[edit]):
            model(x)


def weight_dropout(layer, name):
    parametrize.register_parametrization(layer, name, nn.Dropout(0.5))


@pytest.mark.parametrize(
    "alter",
    [
        nn.utils.weight_norm,
        parametrizations.weight_norm,
        parametrizations.spectral_norm,
        weight_dropout,
        lambda layer, name: prune.random_unstructured(layer, name, 0.5),
    ],
)
def test_weights_that_are_worked_out_at_each_call_are_never_stale(alter):
    layer, x = nn.LSTM(3, 4), torch.randn(5, 2, 3)
    with warnings.catch_warnings(action="ignore"):
        alter(layer, "weight_hh_l0")
    with record(layer) as runs:
        hs = layer(x)[0]
    close(runs[""]["o"] * np.tanh(runs[""]["c"]), hs, atol=1e-6)
    hs.sum().backward()
    torch.optim.SGD(layer.parameters(), 1.0).step()
    close(trace(layer, x)["h"], layer.eval()(x)[0], atol=1e-6)


def test_nothing_stays_attached_even_after_an_exception():
    model = Translator()
    before = [dict(vars(part)) for part in model.modules()]
    with pytest.raises(RuntimeError), record(model):
        model(torch.randn(5, 2, 99))
    assert [list(vars(part)) for part in model.modules()] == list(map(list, before))
    assert copy.deepcopy(model)(torch.randn(2, 1, 3))


def test_a_disagreement_is_told_and_nothing_false_is_shown(monkeypatch):
    layer, x = nn.GRU(3, 4), torch.randn(5, 2, 3)
    monkeypatch.setattr("rnnlib.nn.builtin._sigmoid", torch.tanh)
    with record(layer) as runs:
        hs = layer(x)[0]
    assert torch.equal(hs, layer(x)[0])
    with pytest.raises(ValueError, match="from its own output, so they are not shown"):
        runs[""]


def test_only_the_signals_asked_for_count_towards_the_limit(monkeypatch):
    layer, x = nn.LSTM(3, 4), torch.randn(5, 2, 3)
    monkeypatch.setattr("rnnlib.probe.record.MAX_NUMBERS", 40)
    with record(layer, signals=["f"]) as runs:
        layer(x)
    assert list(runs[""]) == ["f"]
    with pytest.raises(ValueError, match="holds up to 40 numbers"), record(layer):
        layer(x)


def test_a_packed_batch_can_be_traced_and_explained():
    layer, x = nn.LSTM(3, 4, bidirectional=True), torch.randn(5, 2, 3)
    run = trace(
        layer, pack_padded_sequence(x, [2, 5], enforce_sorted=False), (torch.ones(2, 2, 4),) * 2
    )
    parts = probe.shares(run, unit=6, position=0)
    assert np.isclose(parts.steps.sum() + parts.initial, run["c"][0, 0, 6], atol=1e-5)


def test_mistakes_are_explained():
    with pytest.raises(TypeError, match=r"no torch\.nn\.RNN"), record(nn.Linear(1, 1)):
        pass
    with record(Translator()) as runs, pytest.raises(KeyError, match="Call the model in the with"):
        runs["cell"]


def test_a_model_can_be_copied_saved_and_traced_while_it_is_recorded():
    model, x = nn.Sequential(nn.LSTM(2, 3)), torch.randn(4, 1, 2)
    model[0].register_forward_hook(ignore)
    with record(model) as runs:
        wanted = model(x)[0]
        best = copy.deepcopy(model)
        torch.save(model, io.BytesIO())
        best(x + 1), trace(model, x + 1), trace(model[0], x + 1)
    close(torch.tensor(np.concatenate([run["h"] for run in runs.sequences("0")])), wanted, atol=0)
    model[0].weight_ih_l0.data += 1
    assert torch.equal(best(x)[0], wanted)


def ignore(*_):
    pass


def test_a_state_of_zeros_joins_calls_only_if_it_was_handed_on():
    layer, x = nn.RNN(1, 2, nonlinearity="relu", bias=False), torch.zeros(3, 1, 1)
    with record(layer) as runs:
        layer(x)
        layer(x, layer(x)[1].detach())
    assert [len(run["h"]) for run in runs.sequences("")] == [3, 6]


def test_a_reset_inside_one_forward_is_one_sequence():
    model = Translator(nn.GRUCell, touch_up=lambda state: None)
    assert trace(model, torch.randn(6, 1, 3), module="cell")["h"].shape == (6, 1, 4)


def test_a_whole_data_set_comes_back_without_its_padding():
    class Packing(nn.LSTM):
        def forward(self, xs, lengths):
            return super().forward(pack_padded_sequence(xs, lengths, enforce_sorted=False))

    layer, x, batches = Packing(1, 4), torch.randn(50, 3, 1), [[5, 50, 7], [2, 1]]
    with record(layer) as runs:
        for lengths in batches:
            layer(x[:, : len(lengths)], lengths)
    assert repr(runs) == "<Recording of '' (5 sequences in 2 batches)>"
    alone = [nn.LSTM.forward(layer, x[:n, k, None])[0] for b in batches for k, n in enumerate(b)]
    for run, wanted in zip(runs.sequences(""), alone, strict=True):
        close(run["h"], wanted, atol=1e-6)
    f = runs.layers("", 0)[0]["f"]
    real = np.concatenate([run["f"] for run in runs.sequences("")[:3]])
    close(probe.half_lives(f), probe.half_lives(real), atol=1e-6)
    close(np.array(probe.saturation(f)), np.array(probe.saturation(real)))
    assert f.mean() == pytest.approx(real.mean()) and not np.asarray(f)[5:, 0].any()


def test_under_autocast_the_gates_have_its_precision():
    layer, x = nn.GRU(8, 16, 2), torch.randn(30, 2, 8)
    with torch.autocast("cpu"), record(layer) as runs:
        layer(x)
    close(runs[""]["z"], trace(layer, x)["z"], atol=0.02)


def test_a_misspelt_signal_or_a_second_recording_is_refused():
    layer = nn.LSTM(1, 4)
    with pytest.raises(ValueError, match="Choose from i, f, g"), record(layer, signals=["forget"]):
        layer(torch.randn(5, 1, 1))
    with pytest.raises(ValueError, match="already being recorded"), record(layer), record(layer):
        pass
