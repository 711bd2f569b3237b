"""The signals of one built-in call: recomputed from its result, or made step by step with edits."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from rnnlib.cell import Cell, Override, Signals, unchanged
from rnnlib.nn.builtin import cells_of, recompute_gates
from rnnlib.nn.calls import Call
from rnnlib.probe.edit import Edit
from rnnlib.probe.network import CellNetwork, join_directions
from rnnlib.probe.traces import edits_in_layer


@torch.no_grad()
def signals_of(call: Call, layers: list[tuple[Tensor, Tensor]]) -> tuple[list[Signals], float]:
    """Return each layer's signals, given its inputs and `h`, and how far our `h` is from that."""
    found, gap = list[Signals](), 0.0
    for depth, (cells, (xs, outputs)) in enumerate(zip(call.weights, layers, strict=True)):
        runs = []
        for backward, hs in enumerate(_exact(outputs).chunk(len(cells), -1)):
            p = {name: _exact(weights) for name, weights in cells[backward].items()}
            state = [_exact(part[depth * len(cells) + backward]) for part in call.state]
            inputs, hs = (_reverse_padded(each, call, backward) for each in (_exact(xs), hs))
            with torch.autocast("cpu", enabled=False):
                signals = recompute_gates(call.mode, inputs, hs, state, p)
            # Our h is replaced by a copy of PyTorch's, which the model may yet change in place.
            off = _zero_padding({"h": signals["h"].sub_(hs)}, call)["h"].nan_to_num_()
            low, high = off.aminmax()
            gap = max(gap, float(max(-low, high) / (1 + hs.max().nan_to_num())))
            signals["h"].copy_(hs)
            runs.append({name: _reverse_padded(s, call, backward) for name, s in signals.items()})
        found.append(_zero_padding(join_directions(runs), call))
    return found, gap


def run_stepwise(
    call: Call, edits: Sequence[Edit], first_step: int
) -> tuple[Any, list[Signals], list[list[Signals]]]:
    """Return a result for the call, and each layer's signals, whole and by step. Gradients flow."""
    layers, steps, last = list[Signals](), list[list[Signals]](), list[list[Tensor]]()
    network, xs = cells_of(call.mode, call.weights), call.xs

    def pack(histories: list[list[Signals]]) -> Signals:
        for backward, history in enumerate(histories):
            last.append([history[0 if backward else -1][name] for name in network[0][0].carries])
        steps.append([join_directions(step) for step in zip(*histories, strict=True)])
        stacked = {name: torch.stack([step[name] for step in steps[-1]]) for name in steps[-1][0]}
        return _zero_padding(stacked, call)

    for depth, cells in enumerate(network):
        xs = call.padded(call.between_layers(call.unpadded(layers[-1]["h"]))) if layers else xs
        own = [replace(edit, layer=0) for edit in edits_in_layer(edits, depth, len(network))]
        state = [[part[depth * len(cells) + k] for part in call.state] for k in range(len(cells))]
        marked = torch.cat([xs, _real(call).to(xs)], dim=-1)
        layer = CellNetwork([list(map(_skipping_padding, cells))])
        layers += layer.unroll(marked, [state], own, first_step, pack)
    state_after = [torch.stack(part) for part in zip(*last, strict=True)]
    return call.result_of(call.unpadded(layers[-1]["h"].clone()), state_after), layers, steps


def _skipping_padding(cell: Cell) -> Cell:
    """The input's last number says whether the step is real. If it is not, the state stays."""

    def step(x: Tensor, *state_and_params: Any, override: Override = unchanged) -> Signals:
        signals = cell.step(x[:, :-1], *state_and_params, override=override)
        before = zip(cell.carries, state_and_params, strict=False)
        return signals | {name: signals[name].where(x[:, -1:] > 0, old) for name, old in before}

    return replace(cell, step=step)


def _real(call: Call) -> Tensor:
    return (torch.arange(len(call.xs))[:, None] < call.lengths)[..., None]


def _reverse_padded(values: Tensor, call: Call, backward: int) -> Tensor:
    """For the backward direction, reverse each sequence within its own length."""
    if not backward:
        return values
    steps, lengths = torch.arange(len(values))[:, None], call.lengths
    order = torch.where(steps < lengths, lengths - 1 - steps, steps)
    return values[order, torch.arange(len(lengths))]


def _zero_padding(signals: Signals, call: Call) -> Signals:
    if call.batch_sizes is None:
        return signals
    return {name: s.where(_real(call).to(s.device), 0) for name, s in signals.items()}


def _exact(values: Any) -> Any:
    if not torch.is_tensor(values):  # an absent bias is 0
        return values
    return values.detach().cpu().to(torch.promote_types(values.dtype, torch.float32))
