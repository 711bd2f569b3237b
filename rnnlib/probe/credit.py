"""Credit assignment: which steps wrote a memory, and which inputs could sway it.

Both are bookkeeping. Only an edit shows a cause.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rnnlib.arrays import Array, expect_counts
from rnnlib.probe.edit import Edit
from rnnlib.probe.inputs import Encoder
from rnnlib.probe.model import Model, run_model
from rnnlib.probe.predict import are_classes, are_probs, outputs_of
from rnnlib.probe.run import GradientNorms, Run, Target
from rnnlib.probe.traces import Trace, index_among
from rnnlib.threads import single_threaded


class Shares(NamedTuple):
    """What is left of each step's writing, `(time,)`, and of the initial state."""

    steps: Array
    initial: float


def shares(run: Trace, unit: int, position: int, sequence: int = 0) -> Shares:
    """Split a unit's memory at `position` into parts that sum to it.

    Unrolled, `c = f * c_prev + i * g` is a sum of each step's `i * g`, times every later `f`.
    An edit to the memory itself counts as that step's writing, and wipes out all before it.
    """
    if (update := run.update) is None:
        raise ValueError(
            "This cell's memory is not a gated sum, as an LSTM's or a GRU's is, so it cannot be "
            "split into contributions. Use gradient_reach."
        )
    alone = run.sequence(sequence)
    length, _, units = alone[update.memory].shape
    unit, position = index_among("unit", unit, units), index_among("position", position, length)
    own = {name: s[:, 0, unit].astype(float) for name, s in alone.items() if s.shape[-1] == units}
    overwritten = alone.overwritten(update.memory)[:, 0, unit]
    kept = np.where(overwritten, 0, update.kept(own))
    written = np.where(overwritten, own[update.memory], update.written(own))
    backward = unit >= (run.backward_from or units)
    latest_first = np.arange(position, length) if backward else np.arange(position, -1, -1)
    surviving, first = np.cumprod([1, *kept[latest_first[:-1]]]), latest_first[-1]
    steps = np.zeros(run.shape[0])
    steps[latest_first] = written[latest_first] * surviving
    initial = alone.initial.get(update.memory)  # which taps do not show
    left = (
        own[update.memory][first] - written[first]
        if initial is None
        else initial[0, unit] * kept[first]
    )
    return Shares(steps, float(left * surviving[-1]))


@single_threaded()
def gradient_reach(
    model: Any,
    text: Any,
    position: int,
    unit: int | None = None,
    *,
    layer: int = -1,
    edits: Sequence[Edit] = (),
    span: int = 500,
    encoder: Encoder | None = None,
    softmax: bool | None = None,
    **options: Any,
) -> Array:
    """Return the norm of a gradient at each step's input vector, `(time,)`.

    It is the gradient of `unit`'s memory at `position` or, with no unit, of the output there: the
    log probability of the likeliest class, or the sum of plain outputs. Steps before the last
    `span` are not measured, and have NaN, unless the model is bidirectional.
    """
    if unit is None and layer != -1:
        raise ValueError("layer= says where a unit is. Give the unit too, or leave layer= out.")
    if unit is not None and softmax is not None:
        raise ValueError("softmax= is for the gradient of the output. With a unit, leave it out.")
    adapted, run = run_model(model, text, edits, encoder=encoder, **options)
    return input_gradients(adapted, run, position, unit, layer, span, softmax)


def input_gradients(
    model: Model,
    run: Run,
    position: int,
    unit: int | None,
    layer: int,
    span: int,
    softmax: bool | None = None,
) -> Array:
    """Do `gradient_reach` for a run that has been made."""
    expect_counts(span=span)
    position = index_among("position", position, len(run.aligned().inputs))
    trace = run.traces[depth := index_among("layer", layer, len(run.traces))]
    first = 0 if trace.backward_from else max(0, position + 1 - span)
    if unit is None:
        found = output_gradients(model, run, position, first, softmax=softmax)
    else:
        memory = trace.memory
        unit = index_among("unit", unit, trace[memory].shape[-1])
        target = Target(position, depth, lambda signals: signals[memory][:, unit])
        found = _checked(model.gradients(run, target, first), trace[memory][position, 0, unit])
    norms = np.zeros(len(run.inputs))
    norms[:first], norms[first:][: len(found.inputs)] = np.nan, found.inputs
    return norms


def output_gradients(
    model: Model,
    run: Run,
    position: int,
    first: int = 0,
    answer: int | None = None,
    softmax: bool | None = None,
) -> GradientNorms:
    """Differentiate the log probability of `answer` or the likeliest class, or a plain sum."""
    row = outputs_of(model, run, slice(position, position + 1))
    if np.isnan(row).any():
        raise ValueError(f"The model gives no output at position {position}. Try the last, -1.")
    is_class, is_normalised = are_classes(row, run, softmax), are_probs(row)
    chosen = int(row.argmax()) if answer is None else answer

    def pick(outputs: Any) -> Any:
        if not is_class:
            return outputs.sum(1)
        if isinstance(outputs, np.ndarray):
            logits = np.log(outputs) if is_normalised else outputs
            return logits[:, chosen] - np.logaddexp.reduce(logits, axis=1)
        return outputs[:, chosen].log() if is_normalised else outputs.log_softmax(1)[:, chosen]

    return _checked(model.gradients(run, Target(position, None, pick), first), pick(row)[0])


def _checked(found: GradientNorms, shown: float) -> GradientNorms:
    if not np.isclose(found.value, shown, rtol=0.02, atol=0.02, equal_nan=True):
        raise ValueError(
            f"Run again for its gradient, the model gives {found.value:.3g} where it gave "
            f"{shown:.3g}. If it has been changed since, read the input again."
        )
    return found
