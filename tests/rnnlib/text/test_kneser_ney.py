"""The n-gram baseline."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnnlib.text import KneserNey, Vocabulary, python_reference


@given(*[st.lists(st.integers(0, 3), min_size=n, max_size=40) for n in (1, 0)], st.integers(1, 5))
def test_the_ngram_gives_a_distribution_after_any_context(training, context, order):
    model = KneserNey(np.array(training), 5, order)
    probs = np.exp([-model.losses(np.array([*context, last]))[-1] for last in range(5)])
    assert probs.min() > 0 and probs.sum() == pytest.approx(1)


def test_a_longer_ngram_is_better_on_new_text():
    vocabulary = Vocabulary.of_characters(python_reference())
    ids = vocabulary.lookup(python_reference()[:110_000])
    models = (KneserNey(ids[:100_000], len(vocabulary), order) for order in (1, 2, 3, 6))
    assert (np.diff([model.losses(ids[100_000:]).mean() for model in models]) < -0.2).all()
