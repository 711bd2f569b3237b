"""Properties of a text, and the units that follow them."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from rnnlib import Cell, probe, scratch
from rnnlib.probe.search import fair_cut
from rnnlib.text import Vocabulary

from small_models import close


def test_properties():
    assert probe.inside_quotes('a"b"“c”"d\n\ne').tolist() == [0, 1, 1, 0, 1, 1, 0, 1, 1, 1, 0, 0]
    assert probe.bracket_depth(")f([x])").tolist() == [0, 0, 1, 2, 2, 1, 0]
    assert probe.column("ab\nc").tolist() == [1, 2, 0, 1]
    assert probe.matching(r"\d+")("🦜12a").tolist() == [0, 1, 1, 0]
    assert probe.inside_quotes(["he", '"said', 'so"', "then"]).tolist() == [0, 1, 0, 0]
    assert probe.matching(r"[A-Z]\w+")(["so", "Anna,", "go"]).tolist() == [0, 1, 0]


@given(st.integers(0, 99))
def test_correlations_are_numpys(seed):
    values = np.random.default_rng(seed).normal(size=(9, 4)) * [1, 1, 100, 0] + 3
    close(probe.correlations(values, values[:, 0]), [*np.corrcoef(values[:, :3].T)[0], 0])


def test_nan_is_refused_and_not_scored_as_no_correlation():
    with pytest.raises(ValueError, match="NaN"):
        probe.correlations(np.eye(3), np.array([np.nan, 1, 2]))  # as `surprise` begins
    broken = scratch.RNN(1, 2, seed=0)
    broken.params["U"][:] = np.nan
    for function in (probe.search, probe.linear_probe):
        with pytest.raises(ValueError, match="NaN"):
            function(broken, np.arange(20.0), np.arange(20) % 2)


def test_units_are_chosen_before_the_cut_and_judged_after_it():
    wanted = np.array([0, 1, 0, 1, 0, 1, 0, 1.0])
    lucky, steady = [0, 1, 0, 1, 1, 1, 0, 0], [0, -1, 0.2, -1, 0, -1, 0, -1]
    first, second = probe.rank_units(np.transpose([steady, lucky]), wanted, 4)
    assert (first, second.held_out) == (pytest.approx((1, 1, 0)), pytest.approx(-1))


@given(st.lists(st.integers(2, 5), min_size=4), st.integers(0, 1))
def test_a_fair_cut_falls_between_stretches_with_some_on_each_side(lengths, first):
    flags = np.repeat((first + np.arange(len(lengths))) % 2, lengths)
    cut = fair_cut(flags)
    assert flags[cut - 1] == flags[cut] == 0 and flags[:cut].any() and flags[cut:].any()


def test_search_finds_a_planted_counter_that_the_control_lacks():
    lstm = scratch.LSTM(3, 6, seed=0)  # reads "(", ")" and "a"
    for name, weights in lstm.params.items():
        weights[4] = {"b_i": 30, "b_f": 30, "W_c": [1, -1, 0]}.get(name, 0)
    text, other = ("(aa(aaa(aaaa)aa)aaaaa)aaaa" * 4), "aa((aaaaa)a(aa(aaa)))aaa" * 2
    options = {"encoder": Vocabulary.of_characters("()a")}
    for held_out in (None, other):
        found = probe.search(lstm, text, probe.bracket_depth, held_out=held_out, **options)
        assert found.trained[0] == pytest.approx((4, 1, 1))
        assert abs(found.untrained[0].held_out) < 0.8


def test_a_pattern_that_would_run_for_ever_is_stopped(monkeypatch):
    monkeypatch.setattr(probe.properties, "PATTERN_SECONDS", 0.05)
    with pytest.raises(ValueError, match="takes too long"):
        probe.matching(r"(a|aa)+$")("a" * 80 + "b")


def test_a_probe_reads_what_no_unit_holds_in_the_signals_own_scale():
    def step(x, h_prev, p):  # the input, hidden under loud noise that another unit holds
        loud = np.sin(7 * h_prev[:, :1] + 9 * x @ p["W"][:1].T)
        return {"h": np.hstack([loud, 100 * (loud + 0.1 * x) + 5, x * 0 + 0.1])}

    cell, xs = Cell(step, {"W": np.ones((3, 1))}, "h"), np.random.default_rng(0).normal(size=400)
    assert abs(probe.search(cell, xs, xs).trained[0].held_out) < 0.5
    found = probe.linear_probe(cell, xs, xs)
    estimate = probe.trace(cell, xs[:, None, None])["h"][:, 0] @ found.direction + found.intercept
    assert found.held_out > 0.99 and found.direction[2] == 0
    assert np.abs(estimate - xs).max() < 0.1


@pytest.mark.parametrize("make", [torch.nn.RNN, torch.nn.GRU, torch.nn.LSTM])
def test_a_probe_cannot_score_by_memorising_and_its_control_deflates_the_obvious(make):
    torch.manual_seed(0)
    layer, rng = make(2, 64), np.random.default_rng(0)
    text, options = "".join(rng.choice(list("ab"), 300)), {"encoder": list("ab")}
    noise = probe.linear_probe(layer, text, rng.normal(size=300), **options)
    assert max(abs(noise.held_out), abs(noise.untrained)) < 0.25
    obvious = probe.linear_probe(layer, text, probe.matching("a"), held_out="abbab" * 9, **options)
    assert min(obvious.held_out, obvious.untrained) > 0.95
    with pytest.raises(ValueError, match="must vary"):
        probe.linear_probe(layer, "aabbaa", probe.matching("b"), **options)
