"""Tiny models and a text, for the tests of the probes."""

import numpy as np
import torch
from hypothesis import strategies as st

from rnnlib import nn
from rnnlib.probe import Edit
from rnnlib.text import Vocabulary

LETTERS = Vocabulary.of_characters('abc "')


TEXT = 'ab "c a" bc'


positions, units = st.integers(0, len(TEXT) - 1), st.integers(0, 2)


def edits_of(signals, unit=units, layers=(-1,)):
    signal, layer = st.sampled_from(signals), st.sampled_from(layers)
    return st.lists(st.builds(Edit, signal, unit, st.floats(0, 1), positions, st.booleans(), layer))


def language_model(cell="lstm", **options):
    return nn.LanguageModel(LETTERS, 3, cell, embedding_size=4, seed=0, **options).double()


def builtin(kind, **options):
    torch.manual_seed(0)
    return kind(len(LETTERS), 3, **options).double()


def close(ours, theirs, atol=1e-9):
    np.testing.assert_allclose(ours, torch.as_tensor(theirs).detach(), rtol=0, atol=atol)
