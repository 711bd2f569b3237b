"""Properties of a text, and the units that follow them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnnlib import probe, scratch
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
