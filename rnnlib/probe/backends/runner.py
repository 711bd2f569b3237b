"""Running someone's module once, in such a way that nothing is changed by it."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import torch
from torch import nn

from rnnlib.arrays import Array
from rnnlib.nn.calls import ignoring_cudnn_warning
from rnnlib.probe.backends.calling import as_array, call_on, like_weights
from rnnlib.probe.backends.isolation import ModuleState, RandomState
from rnnlib.probe.edit import Edit
from rnnlib.probe.inputs import Inputs, arranged
from rnnlib.probe.record import Recorder
from rnnlib.probe.recording import Recording
from rnnlib.probe.traces import Trace
from rnnlib.taps import listening
from rnnlib.text.vocabulary import UNKNOWN

# What a forward raises when its input has a shape or a length that it does not take.
INPUT_ERRORS = (AssertionError, IndexError, RuntimeError, TypeError, ValueError)


class RecordedRun(NamedTuple):
    """The chosen submodule's layers, the model's first output, and all that was recorded."""

    traces: list[Trace]
    output: Array | None
    recording: Recording

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the output."""
        return () if self.output is None else self.output.shape


@dataclass(eq=False)
class ModuleRunner:
    """Each run is in evaluation mode, from the model's present state, with the same random draws.

    Afterwards the model and the global generators are as they were.
    """

    model: nn.Module
    call: Callable[[Any], Any] | None
    module: str | None  # by default, the last that runs
    takes_any_id: bool = False  # as a LanguageModel, which reads an unknown token as zeros
    layout: str = ""
    state: Any = None  # the model's second argument
    weights: dict[Any, Array] = field(default_factory=dict)  # to use in place of its own
    draws: RandomState = field(default_factory=RandomState)

    @cached_property
    def takes_ids(self) -> bool:
        """Whether the model looks tokens up itself."""
        return self.takes_any_id or any(isinstance(m, nn.Embedding) for m in self.model.modules())

    def forward(self, inputs: Inputs) -> Callable[[], Any]:
        """Return a function that calls the model on one sequence."""
        if self.call:
            return partial(self.call, inputs.raw)
        values = inputs.encoded(self.takes_ids)
        has_unknown = values.dtype.kind == "i" and UNKNOWN in values
        if inputs.tokens and has_unknown and not self.takes_any_id:
            raise ValueError(
                f"{inputs.tokens[int(values.argmin())]!r} is not in the vocabulary, which has no "
                "<unk> to stand for it. Leave it out."
            )
        x = like_weights(self.model, arranged(values, self.layout))
        return partial(call_on, self.model, x, copy.copy(self.state))

    def recorder(self, edits: Sequence[Edit], **options: Any) -> Recorder:
        """Return a recorder, for which an edit with no module is one of the chosen submodule."""
        named = [replace(e, module=self.module) if e.module is None else e for e in edits]
        return Recorder(self.model, named, **options)

    @contextmanager
    def isolated(
        self, recorder: Recorder | None, saved: ModuleState | None = None
    ) -> Iterator[None]:
        """Surround one run. It is hidden from any other recording."""
        saved = saved or ModuleState(self.model)
        try:
            for weights, drawn in self.weights.items():  # `call` knows only the one model
                weights.data = weights.new_tensor(drawn)
            self.model.eval()
            grad = torch.set_grad_enabled(bool(recorder and recorder.keep_graph))
            with (
                grad,
                self.draws.replayed(),
                listening(*filter(None, [recorder])),
                recorder or nullcontext(),
                ignoring_cudnn_warning() if self.weights else nullcontext(),
            ):
                yield
        finally:
            saved.restore()

    def record(self, forward: Callable[[], Any], edits: Sequence[Edit] = ()) -> RecordedRun:
        """Record one run."""
        with self.isolated(recorder := self.recorder(edits)):
            output = as_array(forward())
        return self._result(recorder, output)

    def attempt(self, inputs: Inputs) -> RecordedRun | Exception:
        """Record one run, or return the error with which the model refuses its input."""
        forward, recorder = self.forward(inputs), self.recorder(())
        try:
            with self.isolated(recorder):
                output = as_array(forward())
        except INPUT_ERRORS as error:
            return error
        return self._result(recorder, output)

    def output(self, inputs: Inputs, edits: Sequence[Edit], saved: ModuleState) -> Any:
        """Return the first output alone. Edits past the end are left out."""
        due, forward = [edit for edit in edits if edit.position < len(inputs)], self.forward(inputs)
        with self.isolated(self.recorder(due, signals=()) if due else None, saved):
            return as_array(forward())

    def _result(self, recorder: Recorder, output: Array | None) -> RecordedRun:
        recorder.check()
        if not (ran := [name for name in recorder.names.values() if name in recorder.recording]):
            raise ValueError("No recurrent layer of this model ran. Does call= use another model?")
        self.module = ran[-1] if self.module is None else self.module
        return RecordedRun(recorder.recording.layers(self.module), output, recorder.recording)
