"""A `Reader` reads as the model's own code does, however its parts were written."""

import numpy as np
import pytest
import torch
from torch import nn

from rnnlib import probe, trace
from rnnlib.probe.model import adapt

from small_models import close

WORDS = ["the", "<unk>", "cat"]


@pytest.fixture
def parts():
    torch.manual_seed(0)
    return nn.LSTM(2, 4), nn.Embedding(3, 2), nn.Linear(4, 3)


@pytest.mark.parametrize("end", [nn.Identity(), nn.Softmax(-1), nn.Softmax(2), nn.LogSoftmax(2)])
def test_a_softmax_is_applied_once(parts, end):
    layer, table, head = parts
    reader = probe.Reader(layer, WORDS, table, nn.Sequential(head, end), str.split)
    wanted = head(layer(table(torch.tensor([0, 2])))[0]).softmax(-1)
    close(probe.predict(reader, "the cat"), wanted, atol=1e-6)


@pytest.mark.parametrize(
    "tokens", [WORDS, dict(enumerate(WORDS)), {word: k for k, word in enumerate(WORDS)}]
)
def test_an_unknown_word_is_read_as_unk_however_the_vocabulary_is_given(parts, tokens):
    layer, table, _ = parts
    run = trace(probe.Reader(layer, tokens, table, split=str.split), "the dog cat")
    close(run["h"][:, 0], layer(table(torch.tensor([0, 1, 2])))[0], atol=1e-6)


def test_a_control_is_no_twin_of_a_model_from_the_same_seed():
    layer, rng = nn.LSTM(3, 4), np.random.default_rng(0)
    for weights in layer.parameters():
        weights.data = torch.tensor(rng.uniform(-0.5, 0.5, weights.shape)).float()
    reader = adapt(probe.Reader(layer, list("abc")))
    own, control = (
        each.run(reader.inputs("abcab")).traces[0]["h"] for each in (reader, reader.untrained(0))
    )
    assert np.abs(own - control).max() > 0.05
