"""The explorer's kernel side, and the page that it saves."""

import weakref

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from rnnlib import Cell, explore, load, probe, scratch, trace, viz
from rnnlib.nn import LanguageModel
from rnnlib.probe import Edit
from rnnlib.text import FERRY, Vocabulary
from rnnlib.viz.explorer import session

LETTERS = Vocabulary.of_characters("abc $")


MODEL = LanguageModel(LETTERS, 3, embedding_size=2, layers=2, seed=0)


def receive(explorer, held):
    """Add a reading's steps to those that are `held`, as reading.js does."""
    reading = explorer.reading
    fresh = {"tokens": reading["tokens"]}
    fresh["unknown"] = [
        reading["first"] + t in reading["unknown"] for t in range(len(fresh["tokens"]))
    ]
    for name, packed in reading["layers"][-1]["values"].items():
        levels = np.frombuffer(packed["levels"], "<i2").reshape(-1, packed["units"])
        fresh[name] = levels * np.frombuffer(packed["scales"], "<f4")
    if reading["guesses"]:
        fresh["surprise"] = np.frombuffer(reading["guesses"]["surprise"], "<f4")
    for name, steps in fresh.items():
        held[name] = [*held.get(name, [])[: reading["first"]], *steps]


@pytest.mark.parametrize("model", [MODEL, torch.nn.LSTM(len(LETTERS), 3, bidirectional=True)])
@given(
    st.lists(
        st.tuples(st.integers(0, 8), st.text("ab🦜\n", max_size=3), st.booleans()), max_size=6
    ),
    st.integers(0, 5),
)
def test_after_any_typing_and_editing_it_sends_what_a_fresh_trace_gives(model, changes, position):
    explorer, held = explore(model, "abab", encoder=LETTERS), {}
    receive(explorer, held)
    explorer.observe(lambda _: receive(explorer, held), "reading")
    for kept, typed, is_edited in changes:
        explorer.text = text = explorer.text[:kept] + typed
        assert held["tokens"] == list(text) and not explorer.problem
        assert held["unknown"] == [char not in "ab" for char in text]
        if is_edited and position < len(text):
            edit = Edit("f", 1, 0, position, onward=len(text) % 2 == 0, layer=0)
            explorer.edits = [*explorer.edits, edit]
        if text:
            expected = trace(model, text, encoder=LETTERS, edits=explorer.edits)
            for name in "ifgoch":
                np.testing.assert_allclose(held[name], expected[name][:, 0], atol=1e-4)
        if text and model is MODEL:
            fresh = explore(model, text, edits=explorer.edits, signal="surprise")
            np.testing.assert_allclose(held["surprise"], fresh.coloured_text().values, atol=1e-4)
            fresh.close()
    explorer.close()


def test_only_new_steps_are_sent_unless_a_weight_has_changed_or_a_view_asks():
    model = LanguageModel(LETTERS, 3, seed=0)
    explorer = explore(model, "abc", edits=[Edit("c", 0, 9, 1)])
    explorer.text = "abca"
    assert (explorer.reading["first"], explorer.reading["tokens"]) == (3, ["a"])
    explorer._on_message(explorer, {"resend": True}, [])
    assert explorer.reading["tokens"] == list("abca")
    model.read_out.weight.data[0] += 1
    explorer.text = "abcab"
    assert explorer.reading["first"] == 0


def test_a_head_that_changes_only_where_the_last_state_is_zero_still_renews_every_guess():
    model = LanguageModel(LETTERS, 3, seed=0)
    explorer = explore(model, "abc", edits=[Edit("h", 0, 0, 2)])
    model.read_out.weight.data[0, 0] += 1
    explorer.text = "abca"
    assert explorer.reading["first"] == 0


def test_new_text_is_read_wholly_with_the_latest_weights():
    model = LanguageModel(LETTERS, 3, embedding_size=2, layers=2, seed=0)
    explorer = explore(model, "abc", layer=0)
    model.embedding.weight.data *= 2
    explorer.text, explorer.layer = "abca", -1
    assert explorer.layer == 1
    np.testing.assert_allclose(explorer.trace["h"], trace(model, "abca")["h"])


def test_an_edit_lasts_while_the_text_before_it_does():
    explorer = explore(MODEL, "abcabc", edits=[Edit("c", 0, 9, 1), Edit("c", 0, 9, 4)])
    explorer.text = "abc$$$$"
    assert explorer.edits == [Edit("c", 0, 9, 1)] and explorer.trace["c"][1, 0, 0] == 9


def test_a_refusal_leaves_the_last_reading_in_place(monkeypatch):
    explorer = explore(MODEL, "abc")
    explorer.text = "a" * 20_001
    assert "up to 20,000 characters" in explorer.problem
    assert explorer.reading["tokens"] == list("abc")
    explorer.edits = [Edit("c", 0, 9, 1)]
    assert explorer.trace["c"][1, 0, 0] == 9
    explorer.text, explorer.edits = "abc", []
    assert explorer.problem == ""
    explorer.set_state({"edits": [{"signal": "z", "unit": 0, "value": 1}]})  # as the browser does
    assert "no signal 'z'" in explorer.problem and explorer.edits == []
    monkeypatch.setattr(session, "MAX_NUMBERS", 360)
    with pytest.raises(ValueError, match="this large the explorer reads up to 10 tokens"):
        explore(MODEL, "a" * 11)


@pytest.mark.parametrize(
    "options, says",
    [
        ({"unit": 3}, "unit should be from 0 to 2"),
        ({"signal": "z"}, "no signal 'z'"),
        ({"views": ["pie"]}, "no view 'pie'"),
        ({"layer": 2}, "layer should be"),
        ({"position": 3}, "position should be"),
        ({"edits": [Edit("c", 0, 1, 3)]}, "past the end"),
        ({"edits": [Edit("c", 0, 1e39)]}, "may be up to 1e"),
    ],
)
def test_a_wrong_option_is_named(options, says):
    with pytest.raises((ValueError, KeyError), match=says):
        explore(MODEL, "abc", **options)


def test_only_equations_that_hold_are_offered():
    def subtracting(x, c_prev, p):
        g = x @ p["W"].T
        return {"g": g, "c": c_prev - g, "h": c_prev - g, "input": x}

    def kind(model):
        return tuple(explore(model, "abc", encoder=LETTERS).reading["kind"].values())

    assert kind(scratch.LSTM(5, 2)) == ("c", True, None)
    assert kind(torch.nn.GRU(5, 2)) == ("h", False, None)
    assert kind(torch.nn.RNN(5, 2, nonlinearity="relu")) == (None, False, "ReLU")
    assert kind(Cell(subtracting, {"W": np.ones((2, 5))}, "c")) == (None, False, None)


@pytest.mark.parametrize("text", ["", "$a🦜\\b$\n"])
def test_there_is_always_a_still_picture(text):
    explorers = {
        "a": explore(MODEL, text, signal="surprise"),
        "b": explore(MODEL, "b", views="units"),
    }
    for widget in (*explorers.values(), viz.side_by_side(explorers)):
        assert widget._repr_mimebundle_()[0]["image/png"]
    assert explorers["b"].session.text == text


def test_the_still_picture_of_an_edit_has_the_predictions():
    edits = [Edit("c", 0, 9, 1)]
    bars = explore(MODEL, "abc", edits=edits, views=["edit"]).picture().figure.axes[1].containers
    for drawn, made in zip(bars, ([], edits), strict=True):
        expected = probe.predict(MODEL, "abc", made)[-1]
        np.testing.assert_allclose(sorted(drawn.datavalues), sorted(expected), atol=1e-6)


def test_tolstoy_has_a_quote_cell():
    found = probe.search(load("tolstoy"), FERRY, probe.inside_quotes)
    assert found.trained[0].unit == 135 and abs(found.trained[0].held_out) > 0.9
    assert abs(found.untrained[0].held_out) < 0.2


def test_a_refused_text_leaves_no_old_prefix_for_new_weights():
    layer = torch.nn.LSTM(1, 3)
    explorer = explore(layer, "123", encoder=lambda char: [int(char)])
    layer.weight_ih_l0.data += 1
    explorer.text = "123x"
    assert "invalid literal" in explorer.problem
    explorer.text = "1234"
    wanted = layer(torch.arange(1.0, 5)[:, None])[0].detach()
    np.testing.assert_allclose(explorer.trace["h"][:, 0], wanted, atol=1e-6)


def test_runs_are_freed_while_no_view_shows_them():
    explorer = explore(MODEL, "abc", edits=[Edit("c", 0, 9, 1)])
    run = weakref.ref(explorer.trace)
    for views in (1, 0):
        explorer.set_state({"_view_count": views})  # as the browser does
    assert run() is None and not explorer.reading
    assert explorer.trace["c"][1, 0, 0] == 9 and explorer.reading["tokens"] == list("abc")
