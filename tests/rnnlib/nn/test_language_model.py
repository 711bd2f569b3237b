"""The language model."""

import numpy as np
import pytest
import torch

from rnnlib import nn, trace
from rnnlib.nn.task_cells import hand_set, reference_cell
from rnnlib.text import PARROT, Vocabulary, random_windows

from parrot_model import LETTERS, small_model


@pytest.mark.parametrize("cell", ["rnn", "lstm", "gru"])
def test_reading_in_two_parts_or_by_trace_gives_the_same_state(cell):
    model, ids = small_model(cell, layers=2, dropout=0.5).eval(), LETTERS.encode("parrots")[:, None]
    first, state = model.logits(ids[:3])
    torch.testing.assert_close(torch.cat([first, model.logits(ids[3:], state)[0]]), model(ids))
    traced = torch.from_numpy(trace(model, "parrots")["h"])
    torch.testing.assert_close(model.read_out(traced), model(ids))


@pytest.mark.parametrize("cell", ["rnn", "lstm"])
def test_a_language_model_learns(cell):
    letters = Vocabulary.of_characters(PARROT)
    model = nn.LanguageModel(letters, 32, cell, seed=0)
    optimizer, losses = torch.optim.Adam(model.parameters(), lr=0.01), []
    for seed in range(80):
        loss = model.loss(*random_windows(letters.encode(PARROT), 32, 32, seed))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    assert losses[0] == pytest.approx(np.log(len(letters)), abs=0.2) and losses[-1] < 2.2


def test_a_cell_of_ones_own_is_sent_to_the_manual():
    cell = reference_cell(hand_set(W_c=[1, 0, 0], W_out=1))
    with pytest.raises(ValueError, match="Training a cell of your own"):
        nn.LanguageModel(LETTERS, 4, cell=cell)
