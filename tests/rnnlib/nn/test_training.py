"""Training on a whole text."""

import math
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from rnnlib import load
from rnnlib.nn import Diverged, Training, score
from rnnlib.nn.training import split_validation
from rnnlib.text import PARROT, KneserNey, python_reference

SMALL = {"hidden_size": 24, "layers": 1, "seed": 0}


def weights_of(model):
    return torch.cat([weights.flatten() for weights in model.state_dict().values()])


@given(st.integers(40, 300_000))
def test_the_check_slice_is_small_and_never_trained_on(size):
    training, blocks = split_validation(np.arange(size))
    assert np.array_equal(np.sort(np.concatenate([training, blocks.ravel()])), np.arange(size))
    assert 4 <= blocks.size <= max(4, size // 20) and (np.diff(blocks, axis=0) == 1).all()


@pytest.mark.slow
@pytest.mark.parametrize("cell", ["rnn", "lstm", "gru"])
def test_training_beats_counting_pairs_on_held_out_text(cell):
    run = Training(python_reference(), steps=60, cell=cell, seed=0)
    assert [progress.step for progress in run] == list(range(1, 61))
    training, held_out = map(run.model.vocabulary.lookup, run.corpus)
    pairs = KneserNey(training, len(run.model.vocabulary), 2).losses(held_out).mean()
    assert run.held_out_score().nats_per_char < pairs - 0.2


def test_a_seed_repeats_a_run_and_the_held_out_text_has_no_say():
    runs = [Training(PARROT + end, steps=15, dropout=0.3, **SMALL) for end in ("aaa", "ttt")]
    for global_seed, run in enumerate(runs):
        torch.manual_seed(global_seed)
        list(run)
    assert torch.equal(*(weights_of(run.model) for run in runs))


def test_an_overfitted_run_ends_on_its_best_weights_and_early(tmp_path):
    run = Training(PARROT, seconds=3600, out=tmp_path / "m", dropout=0, **SMALL)
    checks = {p.step: p.check_loss for p in run if p.check_loss}
    assert run.best_step == min(checks, key=checks.get) < max(checks)
    assert torch.equal(weights_of(load(tmp_path / "m")), weights_of(run.model))
    assert Training(PARROT, resume=run.model).best_loss == pytest.approx(run.best_loss)


def test_an_interrupt_keeps_the_best_so_far_and_training_goes_on(tmp_path):
    text = python_reference()[:30_000]
    run = Training(text, steps=100_000, out=tmp_path / "m", **SMALL)
    updates = iter(run)
    for _ in range(20):
        next(updates)
    with pytest.raises(KeyboardInterrupt):
        updates.throw(KeyboardInterrupt)
    assert run.best_step == 20
    again = Training(text + "🦜", steps=60, resume=load(tmp_path / "m"), seed=0)
    list(again)
    assert again.best_loss < run.best_loss - 0.1
    with pytest.raises(ValueError, match="has cell 'lstm', which cannot become 'gru'"):
        Training(text, resume=run.model, cell="gru")


def test_divergence_stops_with_advice():
    run = Training(PARROT, steps=200, lr=300, **SMALL)
    with pytest.raises(Diverged, match="Lower the learning rate"):
        list(run)
    assert weights_of(run.model).isfinite().all()


@pytest.mark.parametrize(
    "text, options, says",
    [
        ("tinyshakespeare", {}, "load_corpus"),
        (Path("novel.txt"), {}, "load_corpus"),
        ("too short", {}, "needs 40 characters"),
        ("a" * 100, {}, "different characters in the text is 1"),
        (PARROT, {"seconds": math.inf}, "seconds"),
        (PARROT, {"steps": 0}, "steps"),
        (PARROT, {"window": 0}, "window"),
        (PARROT, {"lr": -1}, "lr"),
        (PARROT, {"dropout": 1}, "dropout"),
        (PARROT, {"cell": "transformer"}, "cell"),
        (PARROT, {"device": "abacus"}, "not available"),
        (PARROT, {"device": "cuda:99"}, "not available"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_run_that_cannot_work_is_refused_before_it_starts(text, options, says):
    with pytest.raises(ValueError, match=says):
        Training(text, **options)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no CUDA device.")
def test_a_model_trained_on_a_gpu_scores_the_same_on_a_cpu(tmp_path):
    run = Training(PARROT, steps=30, device="cuda", out=tmp_path / "m", **SMALL)
    list(run)
    assert score(load(tmp_path / "m"), PARROT) == pytest.approx(score(run.model, PARROT), abs=1e-2)
