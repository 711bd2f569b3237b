"""Guesses and continuations, with and without edits."""

import numpy as np

from rnnlib import nn, probe
from rnnlib.probe import Edit

from small_models import LETTERS, TEXT, close, language_model


def test_a_continuation_is_greedy_at_zero_and_keeps_a_clamp_in_force():
    model = language_model()
    model.read_out.weight.data[2, 0] = 1
    clamp = [Edit("h", 0, 9, 3, onward=True)]
    written = probe.continue_text(model, TEXT, 12, clamp, temperature=0)
    likeliest = probe.predict(model, TEXT + written, clamp)[len(TEXT) - 1 : -1].argmax(axis=1)
    assert written == LETTERS.decode(likeliest) != nn.sample(model, TEXT, 12, temperature=0)


def test_an_edit_can_begin_in_what_is_written():
    model = language_model()
    model.read_out.weight.data[2, 0] = 1
    clamp = [Edit("h", 0, 99, len(TEXT) + 1, onward=True)]
    assert probe.continue_text(model, TEXT, 5, clamp, temperature=0) == "  aaa"


def test_continuations_are_drawn_from_the_predictions():
    model = language_model()
    model.read_out.weight.data *= 10
    drawn = [probe.continue_text(model, "a", 1, temperature=1, seed=s) for s in range(600)]
    close([drawn.count(t) / 600 for t in LETTERS.tokens], probe.predict(model, "a")[0], atol=0.06)


def test_surprise_is_the_loss():
    model, ids = language_model(), LETTERS.encode(TEXT)
    nats = probe.surprise(probe.predict(model, TEXT), ids)
    assert np.isnan(nats[0])
    close(nats[1:].mean(), model.loss(ids[:-1, None], ids[1:, None]))
