"""The backend for a model whose cells and weights we hold, and can run ourselves."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from rnnlib.arrays import Array, Seed, cast_like, expect_ids, expect_shape, to_numpy
from rnnlib.probe.backends import backprop
from rnnlib.probe.backends.isolation import RandomState, control_generator
from rnnlib.probe.edit import Edit, expect_within
from rnnlib.probe.equations import agree, standard_update
from rnnlib.probe.inputs import Inputs, Text, Tokenizer, series_in, shared_start
from rnnlib.probe.network import CellNetwork, State
from rnnlib.probe.run import GradientNorms, Run, Target, non_empty
from rnnlib.probe.traces import Trace, edits_in_layer
from rnnlib.text.vocabulary import UNKNOWN

BATCH_STATES = 2_000_000  # steps times units times sequences, which bounds the memory in use
Head = Callable[[Any], Any]  # it gives an array for an array, and a tensor for a tensor


@dataclass(frozen=True, eq=False)
class CellModel:
    """A copy of a model's layers, what lies round them, and how the original is called."""

    network: CellNetwork
    tokenizer: Tokenizer | None = None
    table: Array | None = None  # the embedding. Without one, ids are read as one-hot
    head: Head | None = None
    name: str = ""  # of the recurrent submodule
    takes_ids: bool = False
    takes_one_step: bool = False
    batch_first: bool = False
    is_layer: bool = False  # as PyTorch's layers: the batch is optional, and states are stacked
    is_custom: bool = False  # the step is the user's, and may use more than its arguments
    draws: RandomState = field(default_factory=RandomState)
    refreshed: Any = None

    @property
    def cells(self) -> Self:
        """The model itself."""
        return self

    @property
    def units(self) -> int:
        """The number of units, over every layer and direction."""
        return self.network.hidden_size * sum(map(len, self.network.layers))

    @property
    def can_reinitialise(self) -> bool:
        """Whether the step takes all its weights from `params`, as far as a trial can tell."""
        if not self.is_custom:
            return True
        network = self.network
        x = cast_like(np.ones((1, network.input_size)), network.first_cell.input_weights)
        state = network.in_own_arrays(network.zeros(1))[0][0]
        with self.draws.replayed():
            both = (network, network.with_weights(lambda weights: weights * 0 + 0.1))
            own, other = (each.first_cell.unroll([x, x], state)[-1] for each in both)
        # Our copies need no gradient, and changing them ought to change the signals.
        needs_grad = any(getattr(values, "requires_grad", False) for values in own.values())
        return not needs_grad and not all(agree(own[name], other[name]) for name in own)

    def expect_module(self, name: str | None) -> None:
        """Refuse the name of a submodule that is not there."""
        if name not in (None, self.name):
            raise ValueError(f"module should be one of {[self.name]}, but is {name!r}.")

    def inputs(self, raw: Any) -> Inputs:
        """Read a string as a text, and numbers as one series."""
        if self.tokenizer:
            return self.tokenizer(raw)
        found = series_in(raw, self.batch_first)
        are_ids = self.takes_ids and found[0].values.dtype.kind in "iu"
        width = 1 if are_ids else self.network.input_size
        return next((series for series in found if series.values.shape[1] == width), found[0])

    def vectors(self, inputs: Inputs) -> Array:
        """Return the bottom layer's inputs, `(time, 1, input)`."""
        values = inputs.encoded(self.takes_ids)
        xs = self._embedded(values) if values.dtype.kind == "i" else values[:, None]
        expect_shape("inputs", xs, ("time", 1, self.network.input_size))
        return xs

    def trace(self, raw: Any, state: Any, edits: Sequence[Edit]) -> list[Trace]:
        """Return each layer's Trace of one text or series."""
        inputs = non_empty(self.inputs(raw))
        traces = self.unroll(self.vectors(inputs), self._state(state, (1,)), edits)
        return Run(inputs, edits, traces).traces

    def trace_batch(self, raw: Any, state: Any, edits: Sequence[Edit]) -> list[Trace]:
        """Return each layer's Trace of a whole batch, as the model takes it."""
        return self.unroll(*self._arranged(raw, state), edits)

    def run(self, inputs: Inputs, edits: Sequence[Edit] = (), earlier: Run | None = None) -> Run:
        """Run on one sequence, from the first step at which an `earlier` run no longer holds."""
        expect_within(edits, len(inputs))
        if not len(inputs):  # an empty text box still needs the names and sizes of the signals
            traces = self.unroll(np.zeros((1, 1, self.network.input_size)), None, ())
            return Run(inputs, edits, [each.first_steps(0) for each in traces])
        first, stops, traces = 0, {0, len(inputs)}, list[Trace]()
        last_edit = max((len(inputs) if e.onward else e.position + 1 for e in edits), default=0)
        if not self.is_custom and not self.network.is_bidirectional:
            old_weights = earlier.weights if earlier else ()
            if earlier and old_weights and all(map(np.array_equal, self._weights, old_weights)):
                changed = [] if edits == earlier.edits else [*edits, *earlier.edits]
                first = min([shared_start(inputs, earlier.inputs), *(e.position for e in changed)])
                traces = [each.first_steps(first) for each in earlier.traces] if first else []
            stops = {first, max(first, last_edit), len(inputs)}  # unedited steps run faster
        for start, stop in pairwise(sorted(stops)):
            state = self.network.state_after(traces, -1) if start else None
            due = edits if start < last_edit else ()
            rest = self.unroll(self.vectors(inputs[start:stop]), state, due, start)
            traces = list(map(_joined, traces, rest)) if start else rest
        for depth, trace in enumerate(traces):
            trace.edits = edits_in_layer(edits, depth, len(traces))
            if not self.is_custom:  # our own steps need no checking
                trace.update = standard_update(trace, trace.memory)
        return Run(inputs, list(edits), traces, weights=self._weights, reused=first)

    def outputs(self, run: Run, steps: slice = slice(None)) -> Array | None:
        """Return `(time, outputs)`, or None if there is no head."""
        return self.head(run.traces[-1]["h"][steps, 0]) if self.head else None

    def gradients(self, run: Run, target: Target, first: int) -> GradientNorms:
        """Backpropagate from `target` as far as step `first`, with which the result begins."""
        network, head = self.network, self.head
        stop = None if network.is_bidirectional else target.position + 1
        state = network.state_after(run.traces, first - 1) if first else network.zeros(1)
        if target.depth is None:
            assert head, "with no head, there is no output to differentiate"
            pick = target.pick
            target = Target(target.position, -1, lambda signals: pick(head(signals["h"])))
        xs = self.vectors(run.inputs[first:stop])
        with self.draws.replayed():
            value, dxs, states = backprop.through(network, xs, state, run.edits, first, target)
        return GradientNorms(value, np.linalg.norm(dxs[:, 0], axis=-1), states)

    def output_function(self, run: Run, position: int) -> "CellFunction":
        """Return the outputs at `position` of an unedited run, as a function of its input."""
        return CellFunction(self, run, position)

    def generate(self, run: Run, step: int, edits: Sequence[Edit]) -> Generator[Array, str, None]:
        """Yield the outputs at `step`, and then those after each token that is sent in."""
        assert self.head and isinstance(run.inputs, Text)
        traces, index = run.traces, step
        while True:
            token = yield self.head(traces[-1]["h"][index])[0]
            xs = self.vectors(run.inputs.tokenizer.joined([token]))
            state, step = self.network.state_after(traces, index), step + 1
            traces, index = self.network.run(xs, state, edits, step), -1

    def untrained(self, seed: Seed = 0) -> Self:
        """Return a control: the same shape, with weights drawn afresh as PyTorch would."""
        if not self.can_reinitialise:
            raise ValueError(
                "This cell's step uses weights that it does not take from its params, so no "
                "untrained control can be made. Read every weight from p, or write it as a "
                "PyTorch module with rnnlib.tap."
            )
        rng, limit = control_generator(seed), self.network.hidden_size**-0.5
        network = self.network.with_weights(
            lambda weights: cast_like(rng.uniform(-limit, limit, tuple(weights.shape)), weights)
        )
        table = None if self.table is None else rng.normal(size=self.table.shape)
        return replace(self, network=network, table=table, head=None)

    def unroll(
        self, xs: Array, state: State | None, edits: Sequence[Edit], first: int = 0
    ) -> list[Trace]:
        """Return each layer's Trace of `(time, batch, input)`, which begins at step `first`."""
        expect_within(edits, first + len(xs))
        for edit in edits:
            self.expect_module(edit.module)
        with self.draws.replayed():
            return self.network.run(xs, state, edits, first)

    def _embedded(self, ids: Array) -> Array:
        known = ids != UNKNOWN
        size = self.network.input_size if self.table is None else len(self.table)
        expect_ids("ids", ids * known, size)
        if self.table is None:
            return ids[..., None] == np.arange(size)
        return self.table[ids] * known[..., None]

    @cached_property
    def _weights(self) -> list[Any]:
        cells = (cell for cells in self.network.layers for cell in cells)
        return [self.table, *(weights for cell in cells for weights in cell.params.values())]

    def _arranged(self, raw: Any, state: Any) -> tuple[Array, State]:
        """Return inputs as `(time, batch, input)`, and the state, from the model's own layouts."""
        xs, size = to_numpy(raw), self.network.input_size
        xs = self._embedded(xs) if self.takes_ids else xs
        if self.takes_one_step and xs.ndim in (1, 2):
            xs = np.atleast_2d(xs)[None]
            if isinstance(state, tuple | list):
                state = [part if part is None else np.atleast_2d(to_numpy(part)) for part in state]
        if self.is_layer and xs.ndim == 2:
            expect_shape("inputs", xs, ("time", size))
            return xs[:, None], self._state(state, ())
        if self.batch_first:
            expect_shape("inputs", xs, ("batch", "time", size))
            xs = xs.swapaxes(0, 1)
        expect_shape("inputs", xs, ("time", "batch", size))
        return xs, self._state(state, xs.shape[1:2])

    def _state(self, state: Any, batch: tuple[int, ...]) -> State:
        """Check a state as the model takes it, and return the network's form. None is zeros."""
        layers = self.network.layers
        names, depths, directions = layers[0][0].carries, len(layers), len(layers[0])
        stacked = [depths * directions] if self.is_layer else []
        shapes = [(*stacked, *batch, self.network.width_of(name)) for name in names]
        parts = [state] * len(names) if state is None or len(names) == 1 else state
        if not isinstance(parts, tuple | list) or len(parts) != len(names):
            raise ValueError(
                f"state should be a tuple ({', '.join(names)}), each of shape {shapes[-1]}."
            )
        arrays = []
        for name, part, shape in zip(names, parts, shapes, strict=True):
            array = np.zeros(shape) if part is None else to_numpy(part)
            expect_shape(f"The initial {name}", array, shape)
            arrays.append(array.reshape(depths, directions, -1, shape[-1]))
        return [[[a[k, d] for a in arrays] for d in range(directions)] for k in range(depths)]


class CellFunction:
    """The `OutputFunction` of a `CellModel`."""

    def __init__(self, model: CellModel, run: Run, position: int) -> None:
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


def _joined(start: Trace, rest: Trace) -> Trace:
    signals = {name: np.concatenate([start[name], rest[name]]) for name in rest}
    return start.replace(signals)
