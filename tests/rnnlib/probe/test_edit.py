"""Edits, against the same change made in PyTorch."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from rnnlib import Cell, nn, probe, scratch, trace
from rnnlib.probe import Edit

from small_models import LETTERS, TEXT, builtin, close, edits_of, language_model, positions, units


@given(positions.filter(lambda t: t < len(TEXT) - 1), units, st.integers(0, 1))
def test_setting_a_cell_is_the_same_as_restarting_torch_from_that_state(position, unit, layer):
    model, ids = language_model(layers=2), LETTERS.encode(TEXT)[:, None]
    edits = [Edit("c", unit, 5.0, position, layer=layer)]
    runs = [trace(model, TEXT, layer=depth, edits=edits) for depth in (0, 1)]
    close(runs[layer]["h"], runs[layer]["o"] * np.tanh(runs[layer]["c"]))
    state = tuple(torch.tensor(np.stack([run[name][position] for run in runs])) for name in "hc")
    assert state[1][layer, 0, unit] == 5
    chances = probe.predict(model, TEXT, edits)
    close(chances[position + 1 :], model.logits(ids[position + 1 :], state)[0][:, 0].softmax(1))
    close(chances[:position], model(ids)[:position, 0].softmax(1))


def test_clamping_a_gate_is_the_same_as_jamming_its_bias():
    for kind, gate, block in [(torch.nn.LSTM, "f", 1), (torch.nn.GRU, "r", 0)]:
        module = builtin(kind)
        clamped = trace(module, TEXT, encoder=LETTERS, edits=[Edit(gate, 2, 1, onward=True)])
        module.bias_ih_l0.data[3 * block + 2] = 1000
        close(clamped["h"][:, 0], module(torch.tensor(LETTERS.vectors(TEXT)))[0])


@given(edits_of("ifgoch"))
def test_a_learners_plain_step_is_edited_just_as_the_stock_one_is(edits):
    ours = scratch.LSTM(len(LETTERS), 3, seed=0)
    runs = [trace(m, TEXT, encoder=LETTERS, edits=edits) for m in (ours, nn.lstm_to_torch(ours))]
    for name in "ifgoch":
        close(runs[0][name], runs[1][name])


def test_a_cell_with_equations_of_its_own_needs_an_override():
    def plain(x, c_prev, p):
        g = x @ p["W"].T
        return {"g": g, "c": c_prev - g}

    def open_to_edits(x, c_prev, p, override=lambda name, values: values):
        g = override("g", x @ p["W"].T)
        return {"g": g, "c": override("c", c_prev - g)}

    def c_of(step, edit):
        run = trace(Cell(step, {"W": np.ones((1, 1))}, "c"), np.ones((3, 1, 1)), edits=[edit])
        return run["c"].ravel().tolist()

    assert c_of(plain, Edit("c", 0, 9, 1)) == [-1, 9, 8]
    assert c_of(open_to_edits, Edit("g", 0, 9, 1)) == [-1, -10, -11]
    with pytest.raises(ValueError, match=r"rnnlib\.tap"):
        c_of(plain, Edit("g", 0, 9, 1))


def test_an_equation_that_holds_only_near_zero_is_not_used_for_an_edit():
    def step(x, c_prev, p):
        g = x @ p["W"].T
        return {"g": g, "c": c_prev + g, "h": c_prev + g}  # tanh(c), while c is small

    with pytest.raises(ValueError, match="'h' may depend on 'c'"):
        trace(Cell(step, {"W": np.ones((1, 1))}, "c"), np.zeros((3, 1, 1)), edits=[Edit("c", 0, 9)])
