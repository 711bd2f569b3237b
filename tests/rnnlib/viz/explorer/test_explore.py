"""`explore` on whole models, on series and with any head. Each model's own output is the oracle."""

import numpy as np
import pytest
import torch
from torch import nn

from rnnlib import Cell, explore, record, scratch
from rnnlib.probe import Edit, Reader

from small_models import close

LETTERS, WAVE = list("abcd "), np.sin(np.arange(30) / 3)


class Model(nn.Module):
    """`arrange` acts on its input, and `pick` on its layer's output."""

    def __init__(self, outputs=3, pick=lambda hs: hs[:, -1], arrange=None, embeds=True, **options):
        super().__init__()
        torch.manual_seed(0)
        self.table = nn.Embedding(5, 2) if embeds else nn.Identity()
        self.rnn = nn.LSTM(2 if embeds else 1, 6, **{"batch_first": True} | options)
        self.head = nn.Linear(options.get("proj_size", 6) * (1 + self.rnn.bidirectional), outputs)
        self.pick, self.arrange = pick, arrange or (lambda x: x)

    def forward(self, x):
        return self.head(self.pick(self.rnn(self.table(self.arrange(x)))[0]))


def ids(text):
    return torch.tensor([[LETTERS.index(letter) for letter in text]])


def batch(series):
    return torch.tensor(series).float()[None, :, None]


@pytest.mark.filterwarnings("ignore:LSTM with projections")
@pytest.mark.parametrize("options", [{}, {"bidirectional": True}, {"proj_size": 2}])
@pytest.mark.parametrize("end", [nn.Identity(), nn.Softmax(1), nn.LogSoftmax(1)])
def test_a_classifier_shows_its_verdict_on_each_beginning(options, end):
    model = Model(**options)
    widget = explore(
        nn.Sequential(model, end), "abcab", encoder=LETTERS, labels=dict(enumerate("xyz")), unit=5
    )
    wanted = torch.cat([model(ids("abcab"[: t + 1])) for t in range(5)]).softmax(1)
    close(widget.outputs, wanted, atol=1e-6)
    assert widget.views[-1] == "outputs" and widget.reading["outputs"]["names"] == [*"xyz"]
    assert widget.picture().mime_bundle()


@pytest.mark.parametrize(
    ("options", "given"),
    [
        ({}, WAVE),
        ({}, list(WAVE)),
        ({}, torch.tensor(WAVE)[:, None]),
        ({}, batch(WAVE)),
        ({}, torch.cat([batch(WAVE), batch(-WAVE)])),
        ({"arrange": lambda x: x[:, :, None]}, WAVE),
        ({"arrange": lambda x: x[:, :, None]}, WAVE[None]),
        ({"arrange": lambda x: x[:, :, None]}, np.stack([WAVE, -WAVE])),
        ({"batch_first": False, "pick": lambda hs: hs[-1]}, WAVE),
        (
            {
                "batch_first": False,
                "pick": lambda hs: hs[-1],
                "arrange": lambda x: x.transpose(0, 1),
            },
            WAVE,
        ),
        ({"pick": lambda hs: hs}, WAVE),
    ],
)
def test_a_series_in_any_form_reaches_the_model_as_one_sequence(options, given):
    widget = explore(Model(1, embeds=False, **options), given, target=WAVE + 1)
    wanted = Model(1, lambda hs: hs[0], embeds=False)(batch(WAVE))
    close(widget.outputs, wanted, atol=1e-6)
    close(np.frombuffer(widget.reading["inputs"], "<f4"), WAVE, atol=1e-6)
    assert widget.picture().mime_bundle()


def test_an_edit_reaches_the_models_own_answer():
    model, edit = Model(1, embeds=False), Edit("c", 1, 5.0, 20)
    widget = explore(model, WAVE, edits=[edit])
    with record(model, edits=[edit]):
        wanted = model(batch(WAVE))
    outputs = widget.session.outputs
    close(outputs.values[-1], wanted[0], atol=1e-6)
    assert (outputs.values != outputs.unedited)[:, 0].tolist() == [False] * 20 + [True] * 10


def test_a_search_on_a_series_has_a_control_and_leaves_the_model_as_it_was():
    model = Model(1, embeds=False)
    before = model(batch(WAVE))
    session = explore(model, WAVE, properties={"high": lambda x: x > 0.5}).session
    found = session.search(0, "high")
    assert found["wanted"] == (WAVE > 0.5).tolist() and found["trained"] != found["untrained"]
    assert torch.equal(before, model(batch(WAVE)))


@pytest.mark.parametrize("model", [nn.GRU(1, 4), nn.LSTMCell(1, 4), scratch.LSTM(1, 4, 1, seed=0)])
def test_a_bare_layer_reads_a_series_and_can_be_explained(model, tmp_path):
    widget = explore(model, WAVE)
    assert widget.trace["h"].shape == (30, 1, 4) and widget.session.gradient(9, 0, 0)[9] > 0
    widget.save_page(tmp_path / "page.html")


def test_a_whole_language_model_shows_guesses():
    model = Model(5, lambda hs: hs)
    widget = explore(model, "abcab", encoder=dict(enumerate(LETTERS)), signal="surprise")
    loss = nn.functional.cross_entropy(model(ids("abca"))[0], ids("bcab")[0], reduction="none")
    close(widget.coloured_text().values[1:], loss, atol=1e-5)
    widget.text = ""
    widget.text = "dd"
    assert widget.reading["tokens"] == ["d", "d"] and not widget.problem


def test_a_forward_that_needs_more_is_given_a_call_which_may_read_words():
    model = Model()
    widget = explore(model, "ab c da", call=lambda text: model(ids([w[0] for w in text.split()])))
    assert widget.reading["tokens"] == ["ab", "c", "da"]
    close(widget.outputs[-1], model(ids("acd")).softmax(1)[0], atol=1e-6)


def test_a_forward_that_cannot_be_called_plainly_asks_for_a_call():
    with pytest.raises(TypeError, match="call="):
        explore(Model(arrange=lambda x, lengths: x), "abc", encoder=LETTERS)


def test_a_forgotten_batch_first_is_shown_as_it_ran():
    model = Model(batch_first=False)
    widget = explore(model, "abcab", call=lambda text: model(ids(text)))
    assert len(widget.trace["h"]) == 1 and "batch_first" in widget.reading["notice"]


@pytest.mark.parametrize("outputs", [1, 10])
def test_a_readers_head_may_have_any_size(outputs):
    model = Model(outputs)
    widget = explore(Reader(model.rnn, LETTERS, model.table, model.head), "abc")
    wanted = model(ids("abc"))[0]
    close(widget.outputs[-1], wanted.softmax(0) if outputs > 1 else wanted, atol=1e-6)


def test_a_property_of_ones_own_wins_over_a_built_in_one():
    mine = {"inside quotes": lambda text: [letter == "a" for letter in text]}
    session = explore(Model(), "abab", encoder=LETTERS, properties=mine).session
    assert session.search(0, "inside quotes")["wanted"] == [1, 0, 1, 0]


def test_signals_are_drawn_and_named_for_what_they_are():
    def step(x, c, n, p):
        i = np.exp(x @ p["W"].T)
        return {"i": i, "c": c + i, "n": n + i, "h": (c + i) / (n + i)}

    signals = explore(Cell(step, {"W": np.ones((2, 1))}, "cn"), WAVE).reading["signals"]
    looks = {look["name"]: look for look in signals}
    assert not looks["i"]["is_gate"] and looks["n"]["title"] == ""


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("position", 500),
        ("views", ["foo"]),
        ("edits", [Edit("c", 99, 1)]),
        ("edits", [Edit("q", 0, 1)]),
    ],
)
def test_a_bad_setting_from_python_is_an_error_and_changes_nothing(name, value):
    widget = explore(Model(), "abab", encoder=LETTERS)
    before = getattr(widget, name)
    with pytest.raises(ValueError, match=r"should be from|There is no"):
        setattr(widget, name, value)
    assert getattr(widget, name) == before


@pytest.mark.parametrize(
    ("given", "options", "says"),
    [
        (np.zeros(5000), {}, "up to 4,000 steps"),
        ([1, np.nan], {}, "Step 1 of the series is NaN"),
        (["a"], {}, "numbers of shape"),
        (WAVE, {"target": WAVE[1:]}, r"in shape \(30, 1\)"),
        (WAVE, {"labels": "ab"}, "2 labels, but the model gives 1"),
        (WAVE, {"module": "other"}, "These did: 'rnn'"),
        ("text", {}, "encoder="),
    ],
)
def test_mistakes_are_explained(given, options, says):
    with pytest.raises((ValueError, TypeError, KeyError), match=says):
        explore(Model(1, embeds=False), given, **options)


def test_ids_are_drawn_with_a_word_on_how_to_see_them_as_text():
    class Tagger(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.embedding, self.gru = torch.nn.Embedding(3, 4), torch.nn.GRU(4, 5)

        def forward(self, ids):
            return self.gru(self.embedding(ids))[0]

    assert "encoder=" in explore(Tagger(), torch.tensor([[0], [2], [1]])).reading["notice"]
    assert not explore(Tagger(), "acb", encoder=list("abc")).reading["notice"]
