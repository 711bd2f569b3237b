"""The call that a recurrent module makes into PyTorch's C++, with all that it passes.

That call has the weights as they are really used, after any pruning, normalising or dropout.
"""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence, pad_packed_sequence

from rnnlib.arrays import leaves
from rnnlib.nn.builtin import OPERATIONS, STEPS, group_by_layer

_LAYERS = {operation: mode for mode, operation in OPERATIONS.items()}
_CELLS = {getattr(torch, f"{mode.lower()}_cell"): mode for mode in STEPS}
MODES = _LAYERS | _CELLS


class Call:
    """One call of `torch.lstm`, `torch.lstm_cell` or the same for an RNN or a GRU."""

    data: Tensor  # the inputs: `(time, batch, input)`, or packed
    state: list[Tensor]  # h, and for an LSTM c, each (layers * directions, batch, hidden)

    def __init__(self, operation: Any, arguments: Sequence[Any]) -> None:
        self.operation, self.arguments = operation, arguments
        self.mode, self.is_cell = MODES[operation], operation in _CELLS
        self.batch_sizes: Tensor | None = None
        self.batch_first, self.dropout = False, 0.0
        if self.is_cell:
            x, state, *flat = arguments
            self.data, self.state = x[None], [part[None] for part in leaves(state)]
            self.weights = group_by_layer(flat, flat[-1] is not None)
            return
        if isinstance(arguments[3], bool):
            data, *rest, self.batch_first = arguments
        else:
            data, self.batch_sizes, *rest = arguments
        state, self._flat, self._has_biases, layers, dropout, self._training, bidirectional = rest
        self.data = data.transpose(0, 1) if self.batch_first else data
        self.state = list(leaves(state))
        self.weights = group_by_layer(self._flat, self._has_biases, layers, bidirectional)
        self.dropout = dropout * self._training

    @cached_property
    def xs(self) -> Tensor:
        """The inputs, `(time, batch, input)`. A packed batch is padded, with its longest first."""
        return self.padded(self.data)

    @property
    def is_bidirectional(self) -> bool:
        """Whether each layer also reads from the end."""
        return len(self.weights[0]) > 1

    @cached_property
    def lengths(self) -> Tensor:
        """The number of real steps in each sequence."""
        steps, batch = self.xs.shape[:2]
        if self.batch_sizes is None:
            return torch.full((batch,), steps)
        return (self.batch_sizes[:, None] > torch.arange(batch)).sum(dim=0)

    def run(self) -> tuple[Any, list[tuple[Tensor, Tensor]]]:
        """Make the call. Return its result, and each layer's padded inputs and `h`."""
        if len(self.weights) == 1:
            result = self.operation(*self.arguments)
            return result, [(self.xs, self.outputs_in(result))]
        if self.data.is_cpu:  # where PyTorch also goes layer by layer, so the bits are the same
            return self._layer_by_layer()
        result = self.operation(*self.arguments)
        with torch.no_grad(), torch.random.fork_rng([self.data.device]), ignoring_cudnn_warning():
            *lower, (xs, _) = self._layer_by_layer()[1]
        return result, [*lower, (xs, self.outputs_in(result))]

    def outputs_in(self, result: Any) -> Tensor:
        """Return the top layer's `h` at every step, from the call's result."""
        hs = next(leaves(result))
        return (
            hs[None]
            if self.is_cell
            else self.padded(hs.transpose(0, 1) if self.batch_first else hs)
        )

    def state_in(self, result: Any) -> list[Tensor]:
        """Return the last state, from the call's result."""
        return [part[None] for part in leaves(result)] if self.is_cell else list(result[1:])

    def result_of(self, data: Tensor, last: list[Tensor]) -> Any:
        """Return what the call would, given unpadded outputs and the last state."""
        if self.is_cell:
            return tuple(part[0] for part in last) if self.mode == "LSTM" else last[0][0]
        return data.transpose(0, 1) if self.batch_first else data, *last

    def between_layers(self, data: Tensor) -> Tensor:
        """Apply dropout to unpadded outputs, using random numbers just as the call itself does."""
        return F.dropout(data.contiguous(), self.dropout) if self.dropout else data

    def padded(self, data: Tensor) -> Tensor:
        """Return `(time, batch, features)`."""
        sizes = self.batch_sizes
        return data if sizes is None else pad_packed_sequence(PackedSequence(data, sizes))[0]

    def unpadded(self, values: Tensor) -> Tensor:
        """Undo `padded`."""
        return (
            values if self.batch_sizes is None else pack_padded_sequence(values, self.lengths).data
        )

    def _layer_by_layer(self) -> tuple[Any, list[tuple[Tensor, Tensor]]]:
        count, data, layers, last = len(self.weights), self.data, [], []
        per_layer, options = (
            len(self._flat) // count,
            (1, 0.0, self._training, self.is_bidirectional),
        )
        for depth, state in enumerate(
            zip(*(part.chunk(count) for part in self.state), strict=True)
        ):
            xs = self.between_layers(data) if depth else data
            start = state if self.mode == "LSTM" else state[0]
            rest = start, self._flat[depth * per_layer :][:per_layer], self._has_biases, *options
            packed = self.batch_sizes is not None
            data, *final = self.operation(
                xs, *((self.batch_sizes, *rest) if packed else (*rest, False))
            )
            layers.append((self.padded(xs), self.padded(data)))
            last.append(final)
        return self.result_of(data, [torch.cat(parts) for parts in zip(*last, strict=True)]), layers


@contextmanager
def ignoring_cudnn_warning() -> Iterator[None]:
    """Silence cuDNN's advice to flatten the weights, which we have split up on purpose."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "RNN module weights are not part of single contiguous")
        yield


def recurrent_modules(model: nn.Module) -> dict[str, Any]:
    """Return the model's recurrent layers and cells, by their names in `named_modules`."""
    kinds = nn.RNNBase | nn.RNNCellBase
    return {name: module for name, module in model.named_modules() if isinstance(module, kinds)}


def expect_eager(model: nn.Module) -> None:
    """Refuse a model whose recurrent calls do not pass through Python."""
    for name, module in model.named_modules():
        kind, package = (
            getattr(module, "original_name", type(module).__name__),
            type(module).__module__,
        )
        is_recurrent = kind.removesuffix("Cell") in ("RNN", "LSTM", "GRU")
        is_scripted = isinstance(module, torch.jit.ScriptModule) and (is_recurrent or not name)
        is_compiled = hasattr(module, "_orig_mod") or getattr(module, "_compiled_call_impl", None)
        is_quantised = is_recurrent and package.startswith("torch.ao.")
        how = "scripted" if is_scripted else "compiled" if is_compiled else "quantised"
        if is_scripted or is_compiled or is_quantised:
            raise TypeError(
                f"This model is {how}, so its gates cannot be seen. Record the original model, "
                f"from before it was {how}."
            )
