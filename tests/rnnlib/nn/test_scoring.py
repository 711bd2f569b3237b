"""A text's loss."""

import math

import numpy as np
import pytest

from rnnlib.nn import score, scoring
from rnnlib.text import PARROT

from parrot_model import LETTERS, small_model


def test_the_score_is_the_plain_loss_even_when_read_in_parts(monkeypatch):
    model, ids = small_model(), LETTERS.encode("\n" + PARROT)[:, None]
    plain = model.loss(ids[:-1], ids[1:]).item()
    assert score(model, PARROT) == pytest.approx((plain, plain / math.log(2), len(PARROT), 0))
    whole = scoring.losses(model, ids[1:, 0])
    for name, value in {
        "MIN_STREAM_LENGTH": 100,
        "WARM_UP": 40,
        "_MAX_LOGITS": 50_000,
    }.items():
        monkeypatch.setattr(scoring, name, value)
    np.testing.assert_allclose(scoring.losses(model, ids[1:, 0]), whole, atol=1e-4)
