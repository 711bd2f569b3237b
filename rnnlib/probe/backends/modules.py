"""The backend for any PyTorch module, which is recorded as its own `forward` runs."""

import copy
from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from torch import nn

from rnnlib.arrays import Array, Seed
from rnnlib.nn.calls import recurrent_modules
from rnnlib.probe.backends.backprop import backward
from rnnlib.probe.backends.calling import call_on, first_output, like_weights, tracked_inputs
from rnnlib.probe.backends.isolation import ModuleState, control_generator
from rnnlib.probe.backends.module_function import ModuleFunction
from rnnlib.probe.backends.runner import INPUT_ERRORS, ModuleRunner, RecordedRun
from rnnlib.probe.backends.trials import Behaviour, are_equal, choose_layout, examine
from rnnlib.probe.edit import Edit
from rnnlib.probe.inputs import LAYOUTS, Inputs, Text, Tokenizer, series_in
from rnnlib.probe.recording import RecordedBatch
from rnnlib.probe.run import GradientNorms, Run, Target, non_empty
from rnnlib.probe.traces import Trace

PREFIX_STEPS = 60_000  # in all the prefixes of one input, for a model that answers only at the end


class ModuleModel:
    """A module, and what trial runs have shown of it."""

    cells, can_reinitialise = None, True

    def __init__(self, runner: ModuleRunner, tokenizer: Tokenizer | None) -> None:
        self._runner, self._tokenizer, self._is_settled = runner, tokenizer, False
        self._behaviour: Behaviour | None = None
        layers = recurrent_modules(runner.model).values()
        self._batch_first = next((getattr(each, "batch_first", True) for each in layers), True)
        self.units = sum(
            m.hidden_size * getattr(m, "num_layers", 1) * (1 + getattr(m, "bidirectional", 0))
            for m in layers
        )

    def refreshed(self) -> Self:
        """Return the model itself, since every run uses the present weights."""
        return self

    def inputs(self, raw: Any) -> Inputs:
        """Return `raw` as a text or a series, with its tokens and time axis found by trial."""
        runner, tokenizer, layouts = self._runner, self._tokenizer, LAYOUTS[self._batch_first]
        if tokenizer is None:
            return choose_layout(runner, series_in(raw, self._batch_first), layouts)
        if self._is_settled or not len(tokenizer(raw)):
            return tokenizer(raw)
        is_open = tokenizer.is_inferred and runner.call  # then only the steps tell what a token is
        others = [tokenizer.splitting(split) for split in (list, str.split) if is_open]
        text = choose_layout(runner, [each(raw) for each in (tokenizer, *others)], layouts)
        self._tokenizer, self._is_settled = text.tokenizer, len(text) > 1
        return text

    def trace(self, raw: Any, state: Any, edits: Sequence[Edit]) -> list[Trace]:
        """Return each layer's Trace of one text or series."""
        self._runner.state = state
        return self.run(self.inputs(raw), edits).traces

    def trace_batch(self, raw: Any, state: Any, edits: Sequence[Edit]) -> list[Trace]:
        """Return each layer's Trace of a whole batch, as the model takes it."""
        runner = self._runner
        x = like_weights(runner.model, raw) if isinstance(raw, np.ndarray) else raw
        forward = (
            partial(runner.call, raw) if runner.call else partial(call_on, runner.model, x, state)
        )
        if edits and runner.module is None:
            runner.record(forward)  # to learn which submodule is the last
        return runner.record(forward, edits).traces

    def run(self, inputs: Inputs, edits: Sequence[Edit] = (), earlier: Run | None = None) -> Run:
        """Run on one sequence. If it all comes out as an `earlier` run did, that is returned."""
        if earlier and not len(inputs):
            return Run(inputs, edits, [trace.first_steps(0) for trace in earlier.traces])
        runner, behaviour = self._runner, self._examined(non_empty(inputs))
        result = runner.record(runner.forward(inputs), edits)
        if result.traces[0].shape[0] == len(inputs) > 1:
            behaviour = self._examined(inputs, retry=True)
        if edits:
            behaviour.expect_repeatable()
        axes = [size for k, size in enumerate(result.shape) if k != behaviour.time_axis]
        run = Run(
            inputs,
            edits,
            [each if each.lengths is None else each.sequence(0) for each in result.traces],
            notice=_notice(runner, inputs, result, behaviour),
            misalignment=_misalignment(inputs, result, behaviour),
            is_repeatable=behaviour.is_repeatable,
            has_grid=sum(size > 1 for size in axes) > 1,
            output=result.output,
        )
        if edits or not earlier or earlier.output is None or inputs.tokens != earlier.inputs.tokens:
            return run
        return earlier if are_equal(run, earlier) else run

    def outputs(self, run: Run, steps: slice = slice(None)) -> Array | None:
        """Return `(time, outputs)`. A model that answers only at the end is run on prefixes."""
        if run.output is None or run.misalignment:
            return None
        if run.outputs_by_step is None:
            run.outputs_by_step = self._outputs_by_step(run, run.output)
        rows, h = run.outputs_by_step, run.traces[-1].get("h", np.zeros((0, 1, 0)))[:, 0]
        is_h = rows.shape == h.shape and np.allclose(rows[-1], h[-1], atol=1e-6)
        return None if is_h else rows[steps]  # it has no head

    def gradients(self, run: Run, target: Target, first: int) -> GradientNorms:
        """Backpropagate from `target` to the model's inputs, or to its embedding's outputs."""
        runner, inputs, top = self._runner, run.inputs, run.traces[-1]
        behaviour = self._examined(inputs)
        behaviour.expect_repeatable()
        if behaviour.time_axis is None and target.depth is None:
            inputs = inputs[: target.position + 1]
        edits = [edit for edit in run.edits if edit.position < len(inputs)]
        recorder = runner.recorder(edits, keep_graph=True)
        with tracked_inputs(runner.model) as xs, runner.isolated(recorder):
            output = first_output(runner.forward(inputs)())
            batch = recorder.recording.batches[runner.module or ""][-1]
            value = self._value_of(target, output, batch)
            if not xs or not getattr(value, "requires_grad", False):
                raise ValueError(
                    "No gradient reaches the input. Call the model itself, outside "
                    "torch.no_grad(), and return its tensor as it is."
                )
            state = sorted({"h", top.memory} & {*top}) if top.memory not in batch.at_once else []
            dxs, states = backward(value, xs, batch.graph[len(run.traces) - 1], state)
        norms = _norms_by_step(dxs, runner.layout, len(inputs))
        return GradientNorms(value.item(), norms[first:], states[first:] if state else None)

    def output_function(self, run: Run, position: int) -> ModuleFunction:
        """Return the outputs at `position` of an unedited run, as a function of its input."""
        behaviour = self._examined(run.inputs)
        behaviour.expect_repeatable()
        if position < len(run.inputs) - 1 and behaviour.time_axis is None:
            if why := run.misalignment or behaviour.prefix_error:
                raise ValueError(f"There is no output at position {position}. Try -1. {why}")
            run = self.run(run.inputs[: position + 1])
        return ModuleFunction(self._runner, run, position, behaviour.time_axis)

    def generate(self, run: Run, step: int, edits: Sequence[Edit]) -> Generator[Array, str, None]:
        """Yield the outputs at `step`, and then those after each token, by reading it all again."""
        assert isinstance(run.inputs, Text)
        text, saved = run.inputs[: step + 1], ModuleState(self._runner.model)
        while True:
            # One token settles neither the layout nor the output's time axis.
            self._examined(self.inputs(text.raw), retry=True).expect_repeatable()
            token = yield self._output_at(self._runner.output(text, edits, saved), -1)
            text = text.tokenizer.joined([*text.tokens, token])

    def untrained(self, seed: Seed = 0) -> Self:
        """Return a control: the same model, which runs with weights drawn afresh."""
        control, rng, drawn = copy.copy(self), control_generator(seed), dict[Any, Array]()
        for part in self._runner.model.modules():
            for name, weights in part.named_parameters(recurse=False):
                limit = getattr(part, "hidden_size", (1, *weights.shape)[-1]) ** -0.5
                drawn[weights] = rng.uniform(-limit, limit, weights.shape)
                if isinstance(part, nn.Embedding):
                    drawn[weights] = rng.normal(size=weights.shape)
                elif isinstance(part, nn.LayerNorm | nn.RMSNorm | nn.GroupNorm | nn.BatchNorm1d):
                    drawn[weights] = np.full(weights.shape, float(name == "weight"))
        control._runner = replace(self._runner, weights=drawn)
        return control

    def _examined(self, inputs: Inputs, retry: bool = False) -> Behaviour:
        """Return what the trials showed. `retry` repeats them if they were inconclusive."""
        if self._behaviour is None or (retry and not self._behaviour.is_conclusive):
            self._behaviour = examine(self._runner, inputs)
        return self._behaviour

    def _value_of(self, target: Target, output: Any, batch: RecordedBatch) -> Any:
        if target.depth is None:
            return target.pick(self._output_at(output, target.position)[None])
        signals = batch.graph[target.depth][target.position]
        return target.pick({name: s.reshape(-1, s.shape[-1])[:1] for name, s in signals.items()})

    def _output_at(self, output: Any, step: int) -> Any:
        axis = self._behaviour.time_axis if self._behaviour else None
        return (output if axis is None else output[(*[slice(None)] * axis, step)]).reshape(-1)

    def _outputs_by_step(self, run: Run, whole: Array) -> Array:
        count, behaviour = len(run.inputs), self._examined(run.inputs)
        if behaviour.time_axis is not None and count > 1:
            return np.moveaxis(whole, behaviour.time_axis, 0).reshape(count, -1)
        rows, saved = np.full((count, whole.size), np.nan), ModuleState(self._runner.model)
        rows[-1] = whole.ravel()
        budget = PREFIX_STEPS // (10 if run.edits else 1)  # an edited run goes step by step
        tried = {*range(0, count, 1 + count**2 // (2 * budget)), *(e.position for e in run.edits)}
        for t in () if behaviour.prefix_error else sorted(tried - {count - 1}, reverse=True):
            try:
                rows[t] = self._runner.output(run.inputs[: t + 1], run.edits, saved).ravel()
            except INPUT_ERRORS:  # too short for this model, as the NaN will show
                break
        return rows


def _norms_by_step(dxs: list[Array], layout: str, steps: int) -> Array:
    """Return each step's norm, given gradients at the input, which may have come in pieces."""
    dxs = [dx.swapaxes(-1, -2) if layout == "bft" else np.atleast_1d(dx) for dx in dxs]
    flat = np.concatenate([dx.ravel() for dx in dxs])
    if steps not in (flat.size, flat.size // dxs[0].shape[-1]):
        raise ValueError(
            f"The model's input has shape {dxs[0].shape}, which is not one vector for each of "
            f"the {steps} steps, so its gradient cannot be split by step."
        )
    return np.linalg.norm(flat.reshape(steps, -1), axis=1)


def _notice(runner: ModuleRunner, inputs: Inputs, result: RecordedRun, behaviour: Behaviour) -> str:
    batches = result.recording.batches
    count = len(batches[runner.module or ""])
    is_ids = not runner.call and inputs.encoded(runner.takes_ids).dtype.kind == "i"
    notices = {
        f"This is module={runner.module!r}, of {[*batches]}.": len(batches) > 1,
        f"It read {count} separate sequences, and this is the last.": count > 1,
        "These are ids. To see a text, give it with encoder=.": is_ids and not inputs.tokens,
        behaviour.prefix_error: behaviour.time_axis is None,
    }
    return " ".join(text for text, applies in notices.items() if text and applies)


def _misalignment(inputs: Inputs, result: RecordedRun, behaviour: Behaviour) -> str:
    (steps, batch, _), count = result.traces[0].shape, len(inputs)
    if (steps, batch) == (1, count) and count > 1:
        return (
            f"The layer took one step on a batch of {batch}, and not {count} steps, so it "
            "remembers nothing. Has batch_first=True been forgotten?"
        )
    why = f"The layer took {steps} steps for an input of {count}"
    if not (why := why if steps != count else behaviour.misalignment):
        return ""
    advice = " If the model cuts the text into other tokens, give that function as split="
    if len(names := list(result.recording)) > 1:
        advice = f" For the layer that reads the input, try module={names[0]!r}"
    elif inputs.tokens is None or steps == count:
        advice = ""
    return f"{why}, so its steps are only numbered.{advice}{'.' * bool(advice)}"
