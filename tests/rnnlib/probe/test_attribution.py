"""Attribution and effective context, against autograd, finite differences and work by hand."""

import copy

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

import rnnlib
from rnnlib import Cell, probe, scratch
from rnnlib.probe import Reader
from rnnlib.probe.attribution import METHODS
from rnnlib.scratch.lstm_steps import lstm_step

from small_models import LETTERS, TEXT, builtin, close, language_model

SERIES = np.random.default_rng(0).normal(size=(7, 2))
TABLE = pd.DataFrame(SERIES * 10 + 50, pd.date_range("2024-03-01", periods=7), ["rain", "heat"])


class Forecaster(nn.Module):
    def __init__(self, outputs=1, length=None, before=lambda x: x):
        super().__init__()
        torch.manual_seed(0)
        self.lstm, self.before, self.length = nn.LSTM(2, 3, batch_first=True), before, length
        self.head, self.drop = nn.Linear(3 * (length or 1), outputs), nn.Dropout(0.5)
        self.double()

    def forward(self, x):
        hs = self.drop(self.lstm(self.before(x))[0])
        return self.head(hs.flatten(1) if self.length else hs[:, -1])


class Classifier(nn.Module):
    def __init__(self, extra=None):
        super().__init__()
        torch.manual_seed(0)
        self.table, self.other = nn.Embedding(len(LETTERS), 4), nn.Embedding(20, 4)
        self.gru, self.head = nn.GRU(4, 3, batch_first=True, bidirectional=True), nn.Linear(6, 3)
        self.extra = extra
        self.double()

    def from_vectors(self, x):
        return self.head(self.gru(x)[0].mean(1))

    def forward(self, ids):
        if self.extra == "positions":
            return self.from_vectors(self.other(torch.arange(ids.shape[1])) + self.table(ids))
        return self.from_vectors(self.table(ids) + (self.other(ids) if self.extra else 0))


def by_hand(f, x, method, base=0.0):
    """`f` takes a `(time, width)` tensor to one number."""
    x = torch.as_tensor(np.array(x))
    base = torch.as_tensor(np.array(base)) + 0 * x
    if method == "gradient":
        return torch.autograd.functional.jacobian(f, x)
    if method == "occlusion":
        masks = torch.eye(x.numel()).reshape(-1, *x.shape).bool()
        return torch.stack([f(x) - f(torch.where(m, base, x)) for m in masks]).reshape(x.shape)
    path = [base + (k + 0.5) / 60 * (x - base) for k in range(60)]
    return (x - base) * sum(torch.autograd.functional.jacobian(f, point) for point in path) / 60


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("position", [-1, 3])
def test_a_whole_model_on_a_series_and_nothing_is_changed(method, position):
    model = Forecaster(2)
    twin, draws = copy.deepcopy(model).eval(), torch.get_rng_state()
    found = probe.attribute(model, SERIES, output=1, position=position, method=method)
    stop = position % 7 + 1
    close(found.values, by_hand(lambda x: twin(x[None, :stop])[0, 1], SERIES, method), 1e-4)
    assert model.training and all(weights.grad is None for weights in model.parameters())
    assert torch.get_rng_state().equal(draws)


@pytest.mark.parametrize("baseline", [None, 0.5, [1, -1], SERIES[::-1]])
def test_integrated_gradients_sum_to_the_change_even_on_a_steep_path(baseline):
    model = Forecaster(before=lambda x: 40 * x).eval()
    base = np.zeros((7, 2)) + (0 if baseline is None else baseline)
    high, low = model(torch.tensor(np.stack([SERIES, base])))[:, 0].tolist()
    found = probe.attribute(model, SERIES, baseline=baseline)
    assert found.values.sum() == pytest.approx(high - low, rel=0.005)
    assert (found.value, found.baseline_value) == pytest.approx((high, low))


def test_values_that_do_not_add_up_are_refused():
    weights = {"W": torch.ones(1, 2)}
    with pytest.raises(ValueError, match=r"should add up.*output jumps.*occlusion"):
        probe.attribute(
            Cell(lambda x, h, p: {"h": x[:, :1].round()}, weights, ["h"]), SERIES[:1] + 3
        )


def test_an_exploding_gradient_is_refused_at_once_with_its_cause():
    steps = []

    def step(x, h, p):  # the logistic map, which is chaotic unless the input is near 1
        steps.append(x)
        return {"h": (4 - 2 * x**8) * (h + 0.01) * (0.99 - h) * 0.99}

    cell = Cell(step, {"W": torch.ones(1, 1).double()}, ["h"])
    with pytest.raises(ValueError, match=r"explodes.*chaotic.*their mean"):
        probe.attribute(cell, np.ones(50))
    assert len(steps) < 25 * 50
    with pytest.raises(ValueError, match=r'explodes.*baseline="e"'):
        probe.attribute(cell, "a" * 50, encoder=["a"])


def test_unscaled_inputs_are_steep_only_near_zero_and_are_no_explosion():
    cell = Cell(lambda x, h, p: {"h": np.tanh(x)}, {"W": np.ones((1, 1))}, ["h"])
    assert probe.attribute(cell, [2e5]).values.item() == pytest.approx(1, rel=0.003)


def test_the_baseline_that_a_refusal_names_works_for_a_shipped_model():
    found = probe.attribute(rnnlib.load("tolstoy"), rnnlib.text.FERRY[:200], baseline="e")
    assert found.values.sum() == pytest.approx(found.value - found.baseline_value, rel=0.003)


def test_the_gradient_is_that_of_finite_differences():
    model = Forecaster().eval()
    moves = 1e-6 * np.eye(14).reshape(14, 7, 2)
    slopes = (model(torch.tensor(SERIES + moves)) - model(torch.tensor(SERIES - moves))) / 2e-6
    close(probe.attribute(model, SERIES, method="gradient").values, slopes.reshape(7, 2), 1e-8)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("form", [lambda table: table, np.array, lambda t: torch.tensor(t.values)])
def test_through_call_it_explains_the_users_own_columns_in_their_units(method, form):
    model = Forecaster().eval()

    def call(rows):  # which swaps the columns, and scales them where autograd cannot follow
        values = rows.detach() if torch.is_tensor(rows) else torch.tensor(np.array(rows))
        return model((values.flip(1).log()[None] - 4) * 5)

    base = None if method == "gradient" else TABLE.mean()
    found = probe.attribute(model, form(TABLE), call=call, method=method, baseline=base)
    f = lambda x: model((x.flip(1).log()[None] - 4) * 5)[0, 0]  # noqa: E731
    close(found.values, by_hand(f, TABLE, method, TABLE.mean()), 2e-5)


def test_a_call_that_mixes_steps_needs_a_tensor():
    model = Forecaster().eval()
    call = lambda x: model(torch.as_tensor(x - x[-1])[None])  # noqa: E731
    with pytest.raises(ValueError, match="mixes its steps"):
        probe.attribute(model, SERIES, call=call)
    found = probe.attribute(model, torch.tensor(SERIES), call=call, method="gradient")
    close(found.values, by_hand(lambda x: call(x)[0, 0], SERIES, "gradient"))


@pytest.mark.parametrize("method", METHODS)
def test_a_text_has_one_number_a_token_with_or_without_call(method):
    model, ids = Classifier(), torch.tensor(LETTERS.encode(TEXT))
    top, vectors = model(ids[None]).argmax().item(), model.table(ids).detach()
    f = lambda amounts: model.from_vectors((amounts * vectors)[None])[0, top]  # noqa: E731
    expected = by_hand(f, np.ones((len(TEXT), 1)), method)[:, 0]
    call = lambda text: model(torch.tensor(LETTERS.encode(text))[None])  # noqa: E731
    for options in ({"encoder": LETTERS}, {"call": call}):
        found = probe.attribute(model, TEXT, method=method, **options)
        close(found.values, expected, 1e-4)
        assert found.output == top
    close(probe.attribute(model, ids, output=top, method=method).values[:, 0], expected, 1e-4)


@pytest.mark.parametrize("before, after", [(3, 0), (1, 2)])
def test_padding_and_markers_that_call_adds_are_left_as_they_are(before, after):
    model, options = Classifier(), {"encoder": LETTERS, "output": 0, "method": "occlusion"}
    padded = lambda text: " " * before + text + " " * after  # noqa: E731
    call = lambda text: model(torch.tensor(LETTERS.encode(padded(text)))[None])  # noqa: E731
    expected = probe.attribute(model, padded(TEXT), **options).values[before:][: len(TEXT)]
    close(probe.attribute(model, TEXT, call=call, **options).values, expected)
    with pytest.raises(ValueError, match="tokens are not known"):
        probe.attribute(model, TEXT, call=call)


def test_a_text_as_the_baseline():
    model, other = Classifier(), TEXT.replace("a", "b")
    found = probe.attribute(model, TEXT, encoder=LETTERS, baseline=other, output=0)
    assert (found.values != 0).tolist() == [letter == "a" for letter in TEXT]
    blank = probe.attribute(model, TEXT, encoder=LETTERS, baseline=" ", output=0)
    close(blank.baseline_value, model(torch.tensor(LETTERS.encode(" " * len(TEXT)))[None])[0, 0])


@pytest.mark.parametrize("extra, why", [("positions", "in order"), ("second", "second embedding")])
def test_vectors_that_are_not_the_tokens_own_are_refused(extra, why):
    with pytest.raises(ValueError, match=why):
        probe.attribute(Classifier(extra), TEXT, encoder=LETTERS)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "model",
    [language_model(), builtin(nn.GRU, num_layers=2, bidirectional=True), builtin(nn.LSTMCell)],
    ids=["ours", "bare layer", "bare cell"],
)
def test_the_two_backends_agree(model, method):
    hooked = copy.deepcopy(model)
    hooked.register_forward_hook(lambda *_: None)
    options = {"encoder": LETTERS, "output": 2, "position": 4}
    ours, theirs = (probe.attribute(m, TEXT, method=method, **options) for m in (model, hooked))
    close(ours.values, theirs.values, 1e-7)
    assert ours.name == theirs.name and ours.values[:5].all()
    close(*(probe.effective_context(m, TEXT, **options).values for m in (model, hooked)))


@pytest.mark.parametrize("method", METHODS)
def test_numpy_models_agree_with_pytorch(method):
    ours = scratch.LSTM(2, 3, seed=0)
    models = ours, Cell(lstm_step, ours.params), rnnlib.nn.lstm_to_torch(ours)
    *others, theirs = (probe.attribute(m, SERIES, output=1, method=method).values for m in models)
    for each in others:
        close(each, theirs, 1e-6)


def test_the_output_is_named_and_never_guessed():
    with pytest.raises(ValueError, match="output= from 0 to 1"):
        probe.attribute(Forecaster(2), SERIES)
    with pytest.raises(ValueError, match="output= from 0 to 2"):
        probe.attribute(Reader(builtin(nn.LSTM), LETTERS.tokens), TEXT)
    found = probe.attribute(Forecaster(2), SERIES, output="later", labels=["soon", "later"])
    assert (found.output, found.name) == (1, "the output for 'later'")
    for labels in ({"later": 1, "soon": 0}, {1: "later", 0: "soon"}):
        assert probe.attribute(Forecaster(2), SERIES, output="later", labels=labels).output == 1
    assert probe.attribute(language_model(), TEXT, output="c").output == LETTERS.tokens.index("c")


@pytest.mark.parametrize(
    "options, message",
    [
        ({"method": "shap"}, "method should be"),
        ({"baseline": [1, 2, 3]}, r"shape \(2,\) or \(7, 2\)"),
        ({"baseline": 1, "method": "gradient"}, "has no baseline"),
        ({"position": 3}, "no output at position 3"),
        ({"labels": "ab"}, "2 labels"),
    ],
)
def test_an_argument_is_used_or_refused(options, message):
    with pytest.raises(ValueError, match=message):
        probe.attribute(Forecaster(length=7), SERIES, **options)


def test_effective_context_finds_the_steps_that_a_model_reads():
    model = Forecaster(before=lambda x: x[:, -3:]).eval()
    found = probe.effective_context(model, SERIES, tolerance=0.001)
    close(found.values, [model(torch.tensor(SERIES[None, -k:])).item() for k in range(1, 8)], 1e-7)
    assert found.is_cut and found.steps == 3


def test_a_model_of_fixed_length_gets_the_baseline_for_earlier_steps():
    model = Forecaster(length=7).eval()
    found = probe.effective_context(model, SERIES, baseline=1)
    inputs = [np.vstack([np.ones((7 - k, 2)), SERIES[-k:]]) for k in range(1, 8)]
    close(found.values, model(torch.tensor(np.array(inputs)))[:, 0])
    assert not found.is_cut and "fixed length" in found.picture().caption


def test_the_pictures_have_a_tables_names_and_the_end_of_a_long_text():
    axes = probe.attribute(Forecaster(), TABLE, method="occlusion").picture().figure.axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["rain", "heat"]
    assert axes.get_xticklabels()[-1].get_text() == "2024-03-07"
    long = probe.attribute(language_model(), "a" * 700 + "b", method="gradient")
    assert long.picture().figure.axes[0].texts[-1].get_text() == "b"


def test_a_single_word_is_drawn_large():
    axes = probe.attribute(language_model(), "abba", method="gradient").picture().figure.axes[0]
    assert axes.texts[0].get_fontsize() >= 20 and 4 <= axes.get_xlim()[1] < 40


def test_a_long_label_stays_inside_the_picture():
    labels = ["passengers who board at the north pier, 7 ahead"]
    figure = probe.effective_context(Forecaster(), TABLE, labels=labels).picture().figure
    figure.draw_without_rendering()
    assert figure.get_tightbbox().x1 <= figure.get_figwidth()
