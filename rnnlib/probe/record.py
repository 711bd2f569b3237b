"""`record`: the signals of any PyTorch model, as its own `forward` runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence
from torch.overrides import TorchFunctionMode

from rnnlib.arrays import to_numpy
from rnnlib.cell import Signals
from rnnlib.nn.calls import MODES, Call, expect_eager, recurrent_modules
from rnnlib.probe.callers import Caller, find_caller
from rnnlib.probe.edit import Edit, expect_unit
from rnnlib.probe.joining import LatestCall
from rnnlib.probe.recompute import run_stepwise, signals_of
from rnnlib.probe.recording import RecordedBatch, Recording
from rnnlib.probe.traces import index_among
from rnnlib.taps import listeners, listening

MAX_NUMBERS = 250_000_000  # a gigabyte, in float32
SIGNALS = {"LSTM": "ifgoch", "GRU": "rznh", "RNN_TANH": "h", "RNN_RELU": "h"}


@contextmanager
def record(
    model: Any, *, edits: Sequence[Edit] = (), signals: Sequence[str] | None = None
) -> Iterator[Recording]:
    """Record every recurrent layer, cell and `tap` of `model` while you call it, in any way.

    Without `edits`, its outputs and gradients are untouched. `signals` names the only ones to keep.
    """
    recorder, others = Recorder(model, edits, signals), listeners.get()
    if any(recorder.names.keys() & getattr(other, "names", ()) for other in others):
        raise ValueError("This model is already being recorded. Use one with block for it.")
    with listening(*others, recorder), recorder:
        yield recorder.recording
    recorder.check()


class Recorder(TorchFunctionMode):
    """Intercepts PyTorch's recurrent calls, and listens to taps. The model is untouched.

    With `keep_graph`, every call runs step by step, and the tensors of each step are kept.
    """

    def __init__(
        self,
        model: Any,
        edits: Sequence[Edit] = (),
        signals: Sequence[str] | None = None,
        keep_graph: bool = False,
    ) -> None:
        super().__init__()
        if not isinstance(model, nn.Module):
            raise TypeError(
                f"record takes a PyTorch module. For a {type(model).__name__}, use trace."
            )
        self.model, self.edits, self.keep_graph = model, edits, keep_graph
        self.signals = None if signals is None else list(signals)
        self.names = {id(module): name for name, module in model.named_modules()}
        self.recording, self._latest = Recording(), dict[str, LatestCall]()
        self._numbers = self._round = 0
        expect_eager(model)
        self._expect_edits_to_name(list(recurrent_modules(model)))

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in MODES and self in listeners.get() and (caller := find_caller(self.names)):
            return self._on_call(caller, Call(func, args))
        return func(*args, **(kwargs or {}))

    def __exit__(self, *exception: Any) -> None:
        super().__exit__(*exception)  # type: ignore[no-untyped-call]
        self._latest.clear()  # which holds frames, and all their tensors

    def check(self) -> None:
        """Refuse a model with nothing to record, and an argument that had no effect."""
        batches = self.recording.batches
        if not batches and not recurrent_modules(self.model):
            raise TypeError(
                f"A {type(self.model).__name__} has no torch.nn.RNN, LSTM or GRU in it, none of "
                "their cells, and no tap that ran. In a loop of your own, mark each signal where "
                'it is computed: h = rnnlib.tap("h", ...).'
            )
        seen = {name: None for each in batches.values() for batch in each for name in batch.steps}
        if batches and (missing := [name for name in self.signals or () if name not in seen]):
            raise ValueError(f"There is no signal {missing[0]!r}. Choose from {', '.join(seen)}.")
        for edit in self.edits:
            own = [batch for each in batches.values() for batch in each if edit in batch.edits]
            if own and edit.signal not in own[0].steps:
                names = ", ".join(own[0].steps)
                raise ValueError(
                    f"There is no signal {edit.signal!r} to edit. Choose from {names}."
                )
            if edit.position >= (steps := max(map(len, own), default=0)):
                raise ValueError(
                    f"An edit at position {edit.position} is past the end, and was never made: "
                    f"{_described(edit.module)} took {steps} steps."
                )

    def _on_call(self, caller: Caller, call: Call) -> Any:
        steps, names = len(call.xs), SIGNALS[call.mode]
        self._count(names, steps * call.state[-1].numel())
        latest = self._latest.get(caller.name)
        goes_on = latest and latest.is_continued_by(caller, call, self._round)
        batch = latest.batch if latest and goes_on else self._begin_call(caller, call)
        span = np.arange(len(batch), len(batch) + steps)
        if self.keep_graph or any(edit.acts_at(span).any() for edit in batch.edits):
            result, layers, by_step = run_stepwise(call, batch.edits, len(batch))
            for depth, signals in enumerate(by_step if self.keep_graph else ()):
                batch.graph[depth] += signals
        else:
            result, made = call.run()
            layers, gap = signals_of(call, made)
            batch.problem = batch.problem or _disagreement(caller.name, call, gap)
        for depth, each in enumerate(layers):
            self._keep(batch, depth, each)
        batch.steps.update(dict.fromkeys(names, steps))
        batch.calls += 1
        last = [part.detach() for part in call.state_in(result)]
        copies = dict(enumerate(part.clone() for part in last))
        self._latest[caller.name] = LatestCall(batch, caller, copies, self._round, last[0])
        return result

    def _begin_call(self, caller: Caller, call: Call) -> RecordedBatch:
        initial: list[Signals] = [{} for _ in call.weights]
        for name, part in zip("hc", call.state, strict=False):
            for state, directions in zip(initial, part.chunk(len(initial)), strict=True):
                state[name] = to_numpy(torch.cat(list(directions), -1))
        batch = self._begin(caller.name, initial, call.xs.shape[1])
        batch.backward_from = call.state[-1].shape[-1] if call.is_bidirectional else None
        if call.batch_sizes is not None:
            batch.lengths = call.lengths.numpy()
            for each in caller.variables.values():
                if isinstance(each, PackedSequence) and each.unsorted_indices is not None:
                    batch.order = to_numpy(each.unsorted_indices)
        return batch

    def _begin(self, name: str, initial: list[Signals], size: int) -> RecordedBatch:
        batches = self.recording.batches
        edits = [edit for edit in self.edits if edit.module in (None, name)]
        batch = RecordedBatch(edits, initial, size=size)
        batches.setdefault(name, []).append(batch)
        self._expect_edits_to_name(list(batches))
        self._round += name == next(iter(batches))  # when the first module starts over, all do
        return batch

    def __call__(self, name: str, values: Any, time_dim: int | None) -> Any:
        """Record one `tap`, and return its values with any edits."""
        if (caller := find_caller(self.names)) is None:
            return values
        steps = _as_steps(name, values, time_dim)
        self._count([name], steps.numel())
        latest = self._latest.get(caller.name)
        if not latest or latest.caller.frame is not caller.frame:
            if latest and latest.is_continued_by_tap(caller, steps):
                batch = latest.batch
            else:
                batch = self._begin(caller.name, [{}], steps.shape[1])
            batch.calls += 1
            latest = self._latest[caller.name] = LatestCall(batch, caller, {}, self._round)
        batch, first = latest.batch, latest.batch.steps[name]
        if latest.returned is not None or steps.shape[1] != batch.size:
            raise ValueError(
                f"tap({name!r}) has a batch of {steps.shape[1]}, and does not fit the earlier "
                f"signals of {_described(caller.name)}. Tap (batch, hidden) at each step or, for "
                "all the steps at once, give time_dim."
            )
        for edit in (edit for edit in batch.edits if edit.signal == name):
            index_among("layer", edit.layer, 1)
            expect_unit(edit, steps.shape[-1])
            values = values.clone()
            steps = _as_steps(name, values, time_dim)  # a view
            steps[edit.acts_at(torch.arange(first, first + len(steps))), :, edit.unit] = edit.value
        if self.keep_graph:
            graph = batch.graph[0]
            batch.at_once.update([] if time_dim is None else [name])
            graph += [{} for _ in range(first + len(steps) - len(graph))]
            for t, step in enumerate([values] if time_dim is None else steps, first):
                graph[t][name] = step
        latest.state[name] = (copy := steps.detach().clone())[-1]
        self._keep(batch, 0, {name: copy})
        batch.steps[name] += len(steps)
        return values

    def _keep(self, batch: RecordedBatch, depth: int, signals: Signals) -> None:
        for name, values in signals.items():
            if self.signals is None or name in self.signals:
                batch.pieces[depth].setdefault(name, []).append(to_numpy(values))

    def _count(self, names: Sequence[str], each: int) -> None:
        self._numbers += each * sum(self.signals is None or name in self.signals for name in names)
        if self._numbers > MAX_NUMBERS:
            raise ValueError(
                f"A recording holds up to {MAX_NUMBERS:,} numbers, and this would have "
                f"{self._numbers:,}. Record fewer or shorter sequences, or fewer signals=."
            )

    def _expect_edits_to_name(self, recurrent: list[str]) -> None:
        for module in (edit.module for edit in self.edits):
            if len(recurrent) > 1 if module is None else module not in self.names.values():
                names = recurrent or list(self.names.values())
                raise ValueError(f"An Edit's module should be one of {names}, but is {module!r}.")


def _as_steps(name: str, values: Any, time_dim: int | None) -> Tensor:
    """Return a view of what was tapped, as `(time, batch, hidden)`."""
    if not isinstance(values, Tensor):
        raise TypeError(f"tap({name!r}) should be given a tensor, not a {type(values).__name__}.")
    steps = values[None] if time_dim is None else values.movedim(time_dim, 0)
    if steps.ndim not in (2, 3):
        raise ValueError(
            f"tap({name!r}) has shape {tuple(values.shape)}. One step is (batch, hidden). For all "
            "the steps at once, give their axis, as in time_dim=1."
        )
    return steps if steps.ndim == 3 else steps[:, None]


def _disagreement(name: str, call: Call, gap: float) -> str:
    """Say what is amiss, if the `h` that follows from our gates is not the module's own."""
    device = call.xs.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else call.xs.dtype
    # A GPU may multiply float32 with only ten bits of precision.
    if gap <= max(1e-4 if device == "cpu" else 5e-3, 16 * torch.finfo(dtype).eps):
        return ""
    advice = "Call model.eval(), to switch dropout off." if call.dropout else "Try it in float64."
    return (
        f"The gates that rnnlib works out for {_described(name)} give an h that is off by "
        f"{gap:.2g} from its own output, so they are not shown. {advice}"
    )


def _described(name: str | None) -> str:
    return f"the submodule {name!r}" if name else "the model"
