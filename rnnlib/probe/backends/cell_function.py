"""The outputs of a network of cells at one step, as a function of its input."""

from typing import Any

import numpy as np

from rnnlib.arrays import Array
from rnnlib.probe.backends import backprop
from rnnlib.probe.inputs import Inputs, Text
from rnnlib.probe.run import Run, Target

BATCH_STATES = 2_000_000  # steps times units times sequences, which bounds the memory in use


class CellFunction:
    """The `OutputFunction` of a `CellModel`, whose module imports this one."""

    def __init__(self, model: Any, run: Run, position: int) -> None:
        self._model, self._inputs, self._position = model, run.inputs, position
        self._stop = len(run.inputs) if model.network.is_bidirectional else position + 1
        top = run.traces[-1]
        self._signal = "h" if "h" in top else top.memory
        self.value = self._output_of(top[self._signal][position])[0]
        self.has_head = model.head is not None
        are_ids = run.inputs[:1].encoded(model.takes_ids).dtype.kind == "i"
        self.is_embedded = are_ids or isinstance(run.inputs, Text)

    def vectors(self, other: Inputs | None = None) -> Array:
        """Return `(time, width)`, for as much of the input as is read, or of another like it."""
        return self._model.vectors((other or self._inputs)[: self._stop])[:, 0].astype(float)

    def outputs(self, xs: Array) -> Array:
        """Return `(batch, outputs)`, with each of `(batch, time, width)` in place of the input."""
        step = self._position - self._stop  # from the end, which a cut leaves as it is
        tops = (self._model.unroll(batch, None, ())[-1] for batch in self._batches(xs))
        return np.concatenate([self._output_of(top[self._signal][step]) for top in tops])

    def gradients(self, xs: Array, output: int) -> Array:
        """Return the gradient of one output at each of `xs`, in their shape."""
        network, found = self._model.network, []
        target = Target(self._position, -1, lambda s: self._output_of(s[self._signal])[:, output])
        for batch in self._batches(xs):
            with self._model.draws.replayed():
                state = network.zeros(batch.shape[1])
                found.append(backprop.through(network, batch, state, (), 0, target).inputs)
        return np.concatenate(found, axis=1).swapaxes(0, 1)

    def cut(self, start: int) -> Array:
        """Return the outputs without the steps before `start`."""
        return self.outputs(self.vectors()[None, start:])[0]

    def _output_of(self, h: Any) -> Any:
        return self._model.head(h) if self._model.head else h

    def _batches(self, xs: Array) -> list[Array]:
        """Return time-first batches. Only built-in cells are known to keep sequences apart."""
        fits = BATCH_STATES // (xs.shape[1] * self._model.units)
        size = max(fits, 1) if self._model.network.mode else 1
        return [xs[k : k + size].swapaxes(0, 1) for k in range(0, len(xs), size)]
