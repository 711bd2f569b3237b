"""The habits of a gate over a whole text. Each function takes `(time, ..., units)`."""

import numpy as np

from rnnlib.arrays import Array

SHUT, OPEN = 0.1, 0.9


def saturation(gate: Array) -> tuple[Array, Array]:
    """Return the share of steps on which each unit's gate is all but shut, and all but open."""
    steps = gate.reshape(-1, gate.shape[-1])
    return (steps < SHUT).mean(axis=0), (steps > OPEN).mean(axis=0)


def half_lives(forget_gate: Array) -> Array:
    """Return the steps in which each unit loses half of its state, at its gate's typical rate."""
    steps = forget_gate.reshape(-1, forget_gate.shape[-1])
    # Gates multiply from step to step, so it is their logarithms that are averaged.
    rates = np.abs(np.log(steps.clip(min=1e-7)).mean(axis=0, dtype=float))
    return np.divide(np.log(2), rates, out=np.full_like(rates, np.inf), where=rates > 0)
