"""Temperature, top-k and prompts."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from rnnlib.nn import LanguageModel, UnseenTokens, sample, score
from rnnlib.nn.sampling import make_sampler, next_probabilities
from rnnlib.text import TextError, Vocabulary

from parrot_model import small_model


@given(st.floats(0, 100), st.none() | st.integers(1, 9), st.integers(0, 99))
def test_any_temperature_draws_from_the_top_k(temperature, top_k, seed):
    logits = 30 * torch.randn(6, generator=torch.Generator().manual_seed(seed))
    allowed = logits.argsort(descending=True)[: top_k if temperature else 1]
    assert make_sampler(temperature, top_k, seed)(logits) in allowed


def test_draws_follow_the_tempered_probabilities():
    logits = torch.tensor([0.6, 0.3, 0.1]).log()
    expected = np.array([0.36, 0.09, 0.01]) / 0.46
    np.testing.assert_allclose(next_probabilities(logits, 0.5, None), expected, rtol=1e-5)
    choose = make_sampler(0.5, None, 0)
    shares = np.bincount([choose(logits) for _ in range(2000)]) / 2000
    np.testing.assert_allclose(shares, expected, atol=0.03)


def test_a_sample_is_repeatable_and_leaves_the_model_as_it_was():
    model = small_model(dropout=0.5)
    assert sample(model, "the", 50, seed=1) == sample(model, "the", 50, seed=1)
    assert sample(model, "the", 50, seed=1) != sample(model, "the", 50, seed=2)
    assert sample(model, "", 20, temperature=0, seed=1) == sample(model, "", 20, top_k=1, seed=2)
    assert model.training and sample(model, length=0) == ""
    for bad in ({"temperature": -1}, {"temperature": math.nan}, {"top_k": 0}, {"length": -1}):
        with pytest.raises(ValueError, match=next(iter(bad))):
            sample(model, **bad)


def test_an_unseen_character_is_reported_with_its_look_alike():
    model = LanguageModel(Vocabulary.of_characters("“ab”"), 4, seed=0)
    with pytest.warns(UnseenTokens, match="""never seen '"' '🦜'.*does know '“' '”'"""):
        assert len(sample(model, '"a🦜', 5)) == 5
    assert score(model, "ab🦜a")[2:] == (3, 1)
    with pytest.raises(TextError, match="no character"):
        score(model, "🦜")
