"""Activation functions that do not overflow."""

import numpy as np

from rnnlib.arrays import Array


def sigmoid(a: Array) -> Array:
    """Return 1 / (1 + exp(-a)), by way of tanh, which cannot overflow."""
    return (1 + np.tanh(a / 2)) / 2


def softmax(logits: Array) -> Array:
    """Turn scores into probabilities along the last axis."""
    shifted = logits - logits.max(axis=-1, keepdims=True)  # same answer, and exp stays at most 1
    exps = np.exp(shifted)
    return exps / exps.sum(axis=-1, keepdims=True)
