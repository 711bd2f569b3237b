"""Snapshots hold the model as it was, stay evenly spread, and keep to their limits."""

import threading
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

import rnnlib
from rnnlib import Cell, Snapshots, scratch, trace
from rnnlib.probe import Reader
from rnnlib.text import Vocabulary

XS = np.linspace(-1, 1, 18, dtype=np.float32).reshape(3, 3, 2)


def step(x, h, p):
    return {"h": x @ p["W"].T + h / 2}


def cell_of(weights):
    return Cell(step, {"W": weights}, ["h"])


class Awkward(nn.Module):
    """It has a buffer, tied weights, a graph, its own method in a partial, and a lock."""

    def __init__(self):
        super().__init__()
        self.norm, self.rnn = nn.BatchNorm1d(2), nn.GRU(2, 2)
        self.first, self.last = nn.Linear(2, 2), nn.Linear(2, 2)
        self.last.weight = self.first.weight
        self.before, self.lock = partial(self.scaled, by=2), threading.Lock()
        self.penalty = self.first.weight.sum()

    def scaled(self, xs, by):
        return by * self.first(xs)

    def forward(self, xs):
        xs = self.norm(xs.flatten(0, 1)).view_as(xs)
        return self.last(self.rnn(self.before(xs))[0])


def weights_of(model):
    if isinstance(model, Reader):
        return [*weights_of(model.layer), *weights_of(model.embedding)]
    if isinstance(model, nn.Module):
        return [w for w in model.state_dict().values() if w.is_floating_point()]
    return [w.detach() if torch.is_tensor(w) else w for w in model.params.values()]


@pytest.mark.parametrize(
    ("make", "inputs"),
    [
        (lambda: cell_of(np.ones((4, 2))), XS),
        (lambda: cell_of(torch.ones(4, 2, requires_grad=True)), XS),
        (lambda: scratch.LSTM(2, 4, 2, seed=0), XS),
        (lambda: scratch.RNN(2, 4, 2, seed=0), XS),
        (lambda: rnnlib.nn.RNN(2, 4, 2, seed=0), XS),
        (lambda: nn.LSTM(2, 4, 2), XS),
        (lambda: nn.utils.parametrizations.weight_norm(nn.GRU(2, 4), "weight_hh_l0"), XS),
        (lambda: Awkward().eval(), torch.tensor(XS)),
        (lambda: rnnlib.nn.LanguageModel(Vocabulary("ab", "character"), 4, seed=0), "abba"),
        (lambda: Reader(nn.GRU(2, 4), "ab", nn.Embedding(2, 2)), "abba"),
    ],
)
def test_a_snapshot_runs_as_the_model_did_then(make, inputs):
    model = make()
    snapshots, then = Snapshots(model), []
    for update in range(3):
        snapshots.take(update)
        then.append(trace(model, inputs)["h"])
        for weights in weights_of(model):
            weights += 0.1
    now = trace(model, inputs)["h"]
    for weights in weights_of(snapshots[0]):
        weights *= 0
    assert not np.allclose(then[0], then[1])
    for copy, expected in zip(snapshots, then, strict=True):
        np.testing.assert_array_equal(trace(copy, inputs)["h"], expected)
    np.testing.assert_array_equal(trace(model, inputs)["h"], now)


def test_no_gradient_graph_or_last_batch_is_kept():
    model, network = Awkward(), scratch.LSTM(2, 4, seed=0)
    loss = model(torch.tensor(XS)).sum()
    loss.backward()
    network.forward(XS)
    snapshots, of_network = Snapshots(model), Snapshots(network)
    with torch.inference_mode():
        snapshots.take(1, loss)
    of_network.take(1)
    copy = snapshots[0]
    assert snapshots.curve == [(1, loss.item())] and type(snapshots.curve[0][1]) is float
    assert copy.penalty.grad_fn is None and copy.last.weight is copy.first.weight
    assert all(weights.grad is None and weights.requires_grad for weights in copy.parameters())
    assert of_network.nbytes == sum(weights.nbytes for weights in network.params.values())


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 90), st.integers(2, 20), st.integers(2, 20), st.integers(1, 7))
def test_thinning_is_even_and_keeps_to_both_limits(takes, max_count, room, every):
    weights = np.zeros((1, 1))
    snapshots = Snapshots(cell_of(weights), max_megabytes=(8 * room + 1) / 1e6, max_count=max_count)
    most, steps = min(max_count, room), range(3, 3 + takes * every, every)
    for count, update in enumerate(steps, 1):
        weights[:] = update
        snapshots.take(update, 1 / update)
        assert min(count, most // 2 + 1) <= len(snapshots) <= most
        assert (snapshots.steps[0], snapshots.steps[-1]) == (3, update)
        gaps = np.diff(snapshots.steps)
        assert len(set(gaps[:-1])) <= 1 and all(gaps[-1:] <= gaps[:1])
    assert [copy.params["W"].item() for copy in snapshots] == snapshots.steps
    assert snapshots.nbytes == 8 * len(snapshots)
    assert snapshots.curve == [(update, 1 / update) for update in steps]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((5, 0.1), "already reach step 5"),
        ((0, 0.1), "make new ones"),
        ((0.1,), "whole number"),
        ((6, torch.ones(3)), "pass their mean"),
    ],
)
def test_a_refused_take_leaves_the_history_as_it_was(arguments, message):
    snapshots = Snapshots(cell_of(np.ones((1, 1))))
    snapshots.take(5, 0.5)
    with pytest.raises((ValueError, TypeError), match=message):
        snapshots.take(*arguments)
    assert (snapshots.steps, snapshots.curve) == ([5], [(5, 0.5)])
    with pytest.raises(IndexError, match="There are 1 snapshots"):
        snapshots[5]


def test_what_cannot_be_copied_is_refused_before_training():
    with pytest.raises(ValueError, match=r"take 1\.6 MB, and the limit is 1\."):
        Snapshots(cell_of(np.ones((1000, 100))), max_megabytes=1)
    with pytest.raises(TypeError, match="cannot run a dict"):
        Snapshots({"W": np.ones((1, 1))})
    outside = nn.Linear(1, 1)
    with pytest.raises(ValueError, match="does not take from its params"):
        Snapshots(Cell(lambda x, h, p: {"h": outside(x)}, {"W": torch.ones(1, 1)}, ["h"]))
    model = Awkward()
    model.before = lambda xs: model.first(xs)
    with pytest.raises(ValueError, match="through the variable 'model'"):
        Snapshots(model)


def test_track_takes_the_start_and_every_update_of_a_training():
    training = rnnlib.nn.Training(rnnlib.text.PARROT, steps=3, hidden_size=4, seed=0)
    snapshots, start = Snapshots(training.model), trace(training.model, "the")["h"]
    updates = [(each, trace(training.model, "the")["h"]) for each in snapshots.track(training)]
    assert snapshots.curve == [(progress.step, progress.loss) for progress, _ in updates]
    for copy, expected in zip(snapshots, [start, *(h for _, h in updates)], strict=True):
        np.testing.assert_array_equal(trace(copy, "the")["h"], expected)
    with pytest.raises(TypeError, match="a list is already finished"):
        list(Snapshots(training.model).track([0.5, 0.4]))


@pytest.mark.parametrize("array", [np.array, torch.tensor])
def test_a_loop_that_replaces_its_model_runs_on_and_is_refused_a_replay(array):
    cell = cell_of(array([[np.nan, 1.0]]))
    stale, following = Snapshots(cell), Snapshots(cell)
    for update in range(3):
        following.model = cell = cell_of(cell.params["W"] + 1)
        stale.take(update), following.take(update)
    with pytest.raises(ValueError, match=r"All 3 snapshots .* set snapshots\.model = model"):
        stale.expect_replayable()
    following.expect_replayable()
    assert [copy.params["W"][0, 1] for copy in following] == [2, 3, 4]


@pytest.mark.parametrize("trained", ["b", "gain"])
def test_one_snapshot_or_one_number_that_trains_is_enough_for_a_replay(trained):
    params = {"W": np.ones((1, 1)), "b": np.zeros(1), "gain": 1.0}
    snapshots = Snapshots(Cell(step, params, ["h"]))
    with pytest.raises(ValueError, match="empty"):
        snapshots.expect_replayable()
    for update, change in enumerate([0, 1e-9, -1e-9]):  # the last is the first again
        params[trained] += change
        snapshots.take(update)
        snapshots.expect_replayable()
