"""The state-space view's settings and data. `views/space.js` draws it."""

from collections.abc import Collection
from typing import Any

import numpy as np

from rnnlib.arrays import to_numpy
from rnnlib.probe import Trace
from rnnlib.probe.inputs import Text
from rnnlib.probe.model import Model
from rnnlib.probe.run import Run
from rnnlib.probe.traces import index_among
from rnnlib.viz.browser.weights import serialise_model, serialise_network, with_builtin_cells
from rnnlib.viz.explorer.session import Session

MAX_FLOW_UNITS, MAX_FLOW_TOKENS = 16, 1000


def state_names(top: Trace, signals: Collection[str]) -> list[str]:
    """Return those of the signals that can be drawn as the state."""
    return [name for name in dict.fromkeys(["h", top.memory]) if name in signals]


def serialise_small_model(model: Model, run: Run) -> dict[str, Any] | None:
    """Return the weights from which the browser works out the flow, if it can."""
    if not model.cells or model.units > MAX_FLOW_UNITS or len(model.cells.network.layers) > 1:
        return None
    if run.misalignment:
        return None
    if isinstance(inputs := run.inputs, Text):
        is_small = len(inputs.tokenizer.tokens) <= MAX_FLOW_TOKENS
        return serialise_model(model, inputs) if is_small else None
    if (cells := with_builtin_cells(model)) is None or cells.takes_ids:
        return None
    return serialise_network(cells.network) | {"tokens": [], "lookAlikes": []}


def space_settings(
    session: Session, state: str | None, axes: Any, flow: str | None
) -> dict[str, Any]:
    """Check the arguments of `explore` that set up the view, and return them for the browser."""
    top = session.traces[-1]
    states = state_names(top, session.styles)
    if state not in (None, *states):
        raise ValueError(f"state should be {' or '.join(map(repr, states))}, but is {state!r}.")
    if flow is not None:
        _expect_flow(serialise_small_model(session.model, session.run), flow)
    chosen = None if axes is None else _axes(to_numpy(axes), top[top.memory].shape[-1])
    return {"state": state or states[0], "axes": chosen, "flow": flow}


def _expect_flow(small_model: dict[str, Any] | None, flow: str) -> None:
    if not small_model:
        raise ValueError(
            f"A flow is drawn for one RNN, GRU or LSTM layer of up to {MAX_FLOW_UNITS} units, "
            "with nothing else in its step. Leave out flow=, or give explore such a layer alone."
        )
    if flow not in (small_model["tokens"] or ["input"]):
        wanted = "a token that the model reads" if small_model["tokens"] else "'input' for a series"
        raise ValueError(f"flow should be {wanted}, but is {flow!r}.")


def _axes(axes: Any, units: int) -> dict[str, list[Any]]:
    if axes.dtype.kind in "iu" and axes.shape == (2,):
        across, up = (index_among("A unit in axes", unit, units) for unit in axes)
        if across != up:
            return {"units": [across, up]}
    elif axes.dtype.kind in "iuf" and axes.shape == (units,) and 0 < np.linalg.norm(axes) < np.inf:
        return {"direction": (axes / np.linalg.norm(axes)).tolist()}
    raise ValueError(
        f"axes should be two different units, such as (0, 1), or a direction: {units} finite "
        "floats, which are not all zero."
    )
