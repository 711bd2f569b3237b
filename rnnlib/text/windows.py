"""Cutting a stream of ids into inputs and next-token targets, both `(time, batch)`."""

import numpy as np

from rnnlib.arrays import Array, Seed, expect_counts


def make_windows(ids: Array, length: int) -> tuple[Array, Array]:
    """Return every window of `length` ids, one to a column, and the ids that follow them."""
    expect_enough_ids(ids, length)
    starts = range(len(ids) - length)
    inputs = np.stack([ids[start : start + length] for start in starts], axis=1)
    targets = np.stack([ids[start + 1 : start + length + 1] for start in starts], axis=1)
    return inputs, targets


def random_windows(ids: Array, length: int, count: int, seed: Seed = None) -> tuple[Array, Array]:
    """Like `make_windows`, but only `count` windows, drawn at random."""
    expect_enough_ids(ids, length)
    expect_counts(count=count)
    starts = np.random.default_rng(seed).integers(len(ids) - length, size=count)
    positions = np.arange(length)[:, None] + starts  # (length, count)
    return ids[positions], ids[positions + 1]


def expect_enough_ids(ids: Array, length: int) -> None:
    """Refuse a text that cannot fill one window and its targets."""
    expect_counts(length=length)
    if len(ids) <= length:
        raise ValueError(
            f"A window of {length} needs {length + 1} tokens, but the text has {len(ids)}. "
            "Use a shorter window or a longer text."
        )


def stream_batches(ids: Array, batch_size: int, window: int) -> list[tuple[Array, Array]]:
    """Cut ids into `(inputs, targets)`, so that each column goes on where it left off."""
    expect_counts(batch_size=batch_size, window=window)
    expect_enough_ids(ids, batch_size * window)
    length = (len(ids) - 1) // batch_size
    inputs = ids[: batch_size * length].reshape(batch_size, length).T  # (length, batch)
    targets = ids[1 : batch_size * length + 1].reshape(batch_size, length).T
    starts = range(0, length - window + 1, window)
    return [(inputs[t : t + window], targets[t : t + window]) for t in starts]
