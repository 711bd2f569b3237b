"""The bracket task: read an opening bracket and some random letters, then close it."""

import numpy as np

from rnnlib.arrays import Array, Seed, expect_counts

BRACKET_TOKENS = "([abcdef"
BRACKET_CHANCE = float(np.log(2))  # the cross-entropy of guessing between two closing brackets


def bracket_batch(gap: int, batch_size: int, seed: Seed = None) -> tuple[Array, Array]:
    """Return one-hot inputs `(gap + 1, batch, 8)`, and targets `(batch,)`: 0 for ")", 1 for "]"."""
    expect_counts(gap=gap, batch_size=batch_size)
    rng = np.random.default_rng(seed)
    ids = rng.integers(2, len(BRACKET_TOKENS), size=(gap + 1, batch_size))
    ids[0] = rng.integers(2, size=batch_size)
    return np.eye(len(BRACKET_TOKENS))[ids], ids[0]
