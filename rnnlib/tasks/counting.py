"""Two tasks about quantity: matching a run of a's with as many b's, and adding two numbers."""

from collections.abc import Sequence

import numpy as np

from rnnlib.arrays import Array, Seed, expect_counts

ADDING_CHANCE = 1 / 6  # the squared error of always answering 1: the variance of the sum


def as_and_bs(counts: Sequence[int] | Array, steps: int) -> Array:
    """Return one-hot inputs `(steps, batch, 2)`: each count's worth of a's, and then only b's."""
    expect_counts(steps=steps)
    is_a = np.arange(steps)[:, None] < np.asarray(counts)
    return np.stack([is_a, ~is_a], axis=-1).astype(np.float32)


def adding_batch(steps: int, batch_size: int, seed: Seed = None) -> tuple[Array, Array]:
    """Return inputs `(steps, batch, 2)` of a value and a mark, and the two marked values' sum.

    Values lie between 0 and 1. One mark falls in each half of the sequence.
    """
    expect_counts(steps=steps, batch_size=batch_size)
    if steps < 2:
        raise ValueError("steps should be at least 2, to make room for two marks.")
    rng = np.random.default_rng(seed)
    values, marks = rng.random((steps, batch_size)), np.zeros((steps, batch_size))
    for low, high in ((0, steps // 2), (steps // 2, steps)):
        marks[rng.integers(low, high, batch_size), np.arange(batch_size)] = 1
    inputs = np.stack([values, marks], axis=-1).astype(np.float32)
    return inputs, (values * marks).sum(axis=0).astype(np.float32)
