"""Backpropagation through steps: by autograd, or for a NumPy cell by finite differences."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rnnlib.arrays import Array, cast_like, to_numpy
from rnnlib.cell import Cell, Signals
from rnnlib.probe.edit import Edit, edited
from rnnlib.probe.network import CellNetwork, State, join_directions
from rnnlib.probe.run import Target

EPSILON = 1e-6


class Gradients(NamedTuple):
    """The target's value, summed over the batch, and its gradient."""

    value: float
    inputs: Array  # (time, batch, input)
    state_norms: Array | None


def through(
    network: CellNetwork, xs: Array, state: State, edits: Sequence[Edit], first: int, target: Target
) -> Gradients:
    """Run `(time, batch, input)` from step `first`, and take the gradient of `target`."""
    method = finite_differences if network.is_numpy else autograd
    return method(network, xs, state, edits, first, target)


def backward(
    value: Any, inputs: Sequence[Any], steps: Sequence[Signals], state: Sequence[str]
) -> tuple[list[Array], Array]:
    """Return the gradient of `value` at each input, and its norm at each step's `state` signals."""
    import torch

    wanted = [*inputs, *(step[name] for step in steps for name in state)]
    found = torch.autograd.grad(value.sum(), wanted, materialize_grads=True)
    grads = [to_numpy(grad).astype(float) for grad in found]
    squares = np.array([np.square(grad).sum() for grad in grads[len(inputs) :]])
    return grads[: len(inputs)], np.sqrt(squares.reshape(len(steps), len(state)).sum(axis=1))


def autograd(
    network: CellNetwork, xs: Array, state: State, edits: Sequence[Edit], first: int, target: Target
) -> Gradients:
    """Do `through` in PyTorch."""
    import torch

    if network.mode:
        network = network.with_weights(lambda weights: torch.tensor(weights, dtype=torch.float64))
    if not edits:
        network = replace(network, layers=[list(map(_cloning_state, c)) for c in network.layers])
    layers: list[list[Signals]] = []

    def pack(histories: list[list[Signals]]) -> Signals:
        # Nothing is stacked, so that the backward pass visits only the signals that it needs.
        layers.append([join_directions(step) for step in zip(*histories, strict=True)])
        return {"h": [step.get("h") for step in layers[-1]]}

    with torch.enable_grad():
        inputs = cast_like(xs, network.first_cell.input_weights).requires_grad_()
        network.unroll(inputs, network.in_own_arrays(state), edits, first, pack)
        value = target.pick(layers[target.depth or 0][target.position - first])
        names = [] if edits else sorted({"h", *network.first_cell.carries} & {*layers[-1][0]})
        (dxs,), states = backward(value, [inputs], layers[-1], names)
    return Gradients(value.sum().item(), dxs, states if names else None)


def finite_differences(
    network: CellNetwork, xs: Array, state: State, edits: Sequence[Edit], first: int, target: Target
) -> Gradients:
    """Do `through` for one NumPy cell and a batch of one, with finite differences in each step."""
    cell = network.with_weights(lambda weights: weights.astype(float)).first_cell
    steps, states = range(first, first + len(xs)), [[part.astype(float) for part in state[0][0]]]
    history = edited(cell, edits, steps).unroll(xs.astype(float), states[0])
    states += [[signals[name] for name in cell.carries] for signals in history]
    splits = np.cumsum([xs.shape[-1], *(part.shape[-1] for part in states[0])])
    # One batch moves every input and every part of the state, first up and then down.
    offsets = EPSILON * np.concatenate([np.eye(splits[-1]), -np.eye(splits[-1])])
    dxs, dstate = np.zeros((len(xs), xs.shape[-1])), None
    backward_cell = edited(cell, edits, reversed(steps))
    for t in reversed(range(len(xs))):
        moved = np.split(np.concatenate([xs[t], *states[t]], axis=1) + offsets, splits[:-1], axis=1)
        signals = backward_cell.step(*moved, cell.params)
        new_state = np.concatenate([signals[name] for name in cell.carries], axis=1)
        up, down = np.split(target.pick(signals) if dstate is None else new_state @ dstate, 2)
        dxs[t], dstate = np.split((up - down) / (2 * EPSILON), splits[:1])
    return Gradients(target.pick(history[-1]).item(), dxs[:, None], None)


def _cloning_state(cell: Cell) -> Cell:
    """Copy the state after each step, so that its gradient leaves out its use within the step."""

    def step(*arguments: Any) -> Signals:
        signals = cell.step(*arguments)
        return signals | {name: signals[name].clone() for name in cell.carries}

    return replace(cell, step=step)
