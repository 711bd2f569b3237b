"""Watching a run, and stopping it."""

from types import SimpleNamespace

import pytest

from rnnlib import nn, text, viz


def test_the_stop_button_ends_a_run_with_a_sentence_and_the_best_model(capsys, monkeypatch):
    training, steps = nn.Training(text.PARROT, steps=1000, seed=0), iter(range(12))

    def interrupt_at_last(*_arguments):
        if next(steps, None) is None:
            raise KeyboardInterrupt

    monkeypatch.setattr(
        "rnnlib.nn.training_loop.Budget.spent", lambda *_: interrupt_at_last() or 0.01
    )
    viz.watch(training)
    assert "Stopped at update 12; the best model is kept." in capsys.readouterr().out
    assert training.best_step and training.held_out_score().characters


@pytest.fixture
def shown(monkeypatch):
    """The last state of the plot's caption and of the table of samples."""
    outputs = {}
    handle = SimpleNamespace(update=lambda data, **_: outputs.update(data))
    monkeypatch.setattr("rnnlib.viz.live_training.display", lambda *_, **__: handle)
    return outputs


def test_a_run_that_is_stopped_during_a_check_shows_one_last_update(capsys, monkeypatch, shown):
    training = nn.Training(text.PARROT, steps=1000, seed=0)
    check, interrupts = training._validation_loss, [KeyboardInterrupt()]

    def interrupted_once():
        if training.validation_losses and interrupts:
            raise interrupts.pop()
        return check()

    monkeypatch.setattr(training, "_validation_loss", interrupted_once)
    viz.watch(training)
    first, last = training.validation_losses
    assert f"Stopped at update {last};" in capsys.readouterr().out and first < last
    assert shown["text/plain"].endswith(f"up to {last}.") and f"best ({last})" in shown["text/html"]


@pytest.mark.parametrize("updates", [0, 7])
def test_your_own_loop_is_drawn_up_to_where_it_was_stopped(capsys, shown, updates):
    def losses():
        yield from range(updates)
        raise KeyboardInterrupt

    assert viz.watch_losses(losses(), 1000, lambda: "a sample") == list(range(updates))
    assert f"Stopped at update {updates}." in capsys.readouterr().out
    assert f">{updates}</td>" in shown["text/html"]
    assert shown["text/plain"].endswith("up to 7.") if updates else "image/png" not in shown


def test_a_few_lines_of_notes_train_and_a_few_words_get_one_sentence():
    notes = nn.Training(
        "Buy milk.\nCall the vet.\nRead lesson 12.\nWater plants.\nSleep.\n", steps=5
    )
    viz.watch(notes)
    assert notes.held_out_score().characters
    with pytest.raises(text.TextError) as refusal:
        nn.Training("Buy milk.")
    assert refusal.value._render_traceback_() == [str(refusal.value)]
