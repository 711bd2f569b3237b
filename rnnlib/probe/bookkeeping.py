"""Which steps wrote what a cell now holds. This is bookkeeping: only an edit shows a cause."""

from typing import NamedTuple

import numpy as np

from rnnlib.arrays import Array, expect_ids
from rnnlib.probe.equations import CELL_STATE, GRU_STATE, Equation, agree
from rnnlib.probe.traces import Trace


class Shares(NamedTuple):
    """What is left of each step's writing, `(time,)`, and of the initial state."""

    steps: Array
    initial: float


def shares(run: Trace, unit: int, position: int, sequence: int = 0) -> Shares:
    """Split a unit's memory at `position` into parts that sum to it.

    Unrolled, `c = f * c_prev + i * g` is a sum of each step's `i * g`, times every later `f`.
    An edit to the memory itself counts as that step's writing, and wipes out all before it.
    """
    equation = memory_equation(run)
    if equation is None:
        raise ValueError(
            "This cell's memory is not a gated sum, as an LSTM's or a GRU's is, so it cannot be "
            "split into shares. Use gradient_reach."
        )
    length, _, units = run[equation.result].shape
    expect_ids("unit", unit, units)
    expect_ids("position", position, length)
    own = {name: run[name][:, sequence, unit].astype(float) for name in run if name in "ifgznch"}
    overwritten = _overwritten(run, equation.result)[:, 0, unit]
    kept = np.where(overwritten, 0, equation.kept(own))
    written = np.where(overwritten, own[equation.result], equation.written(own))
    backward = unit >= (run.backward_from or units)
    latest_first = np.arange(position, length) if backward else np.arange(position, -1, -1)
    surviving = np.cumprod([1, *kept[latest_first]])
    steps = np.zeros(length)
    steps[latest_first] = written[latest_first] * surviving[:-1]
    start = run.before(equation.result)[latest_first[-1], sequence, unit]
    return Shares(steps, float(start * surviving[-1]))


def memory_equation(run: Trace) -> Equation | None:
    """Return the equation by which the memory was really updated, if it is one that we know."""
    for equation in (CELL_STATE, GRU_STATE):
        if equation.applies_to(run):
            actual = run[equation.result]
            expected = equation.value(run, run.before(equation.result))
            if agree(np.where(_overwritten(run, equation.result), actual, expected), actual):
                return equation
    return None


def _overwritten(run: Trace, name: str) -> Array:
    length, _, units = run[name].shape
    mask = np.zeros((length, 1, units), bool)
    for edit in run.edits:
        if edit.signal == name:
            mask[edit.acts_at(np.arange(length)), 0, edit.unit] = True
    return mask
