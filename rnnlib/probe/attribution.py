"""Why a model gave an output: which tokens, steps and features moved it, and from how far back."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeVar

import numpy as np

from rnnlib.arrays import Array
from rnnlib.probe.inputs import Encoder, Inputs, Series, Text, names_by_id
from rnnlib.probe.model import Model, run_model
from rnnlib.probe.predict import are_classes, are_tokens
from rnnlib.probe.run import OutputFunction, Run
from rnnlib.probe.tables import is_table, numbers_of
from rnnlib.probe.traces import index_among
from rnnlib.threads import single_threaded

METHODS = ("integrated_gradients", "occlusion", "gradient")
MAX_POINTS = 512  # on the path of integrated gradients
Result = TypeVar("Result")
Steps = Generator[None, None, Result]  # work that pauses often, so that a widget can answer between


@dataclass(frozen=True, eq=False)
class ChosenOutput:
    """One output of a model at one position, with the baseline that stands for no input."""

    function: OutputFunction
    inputs: Inputs
    position: int
    index: int
    name: str
    baseline: Any = None

    @property
    def value(self) -> float:
        """What the model gave."""
        return float(self.function.value[self.index])

    def baseline_vectors(self) -> Array:
        """Return the baseline as `(time, width)`."""
        inputs, given, vectors = self.inputs, self.baseline, self.function.vectors()
        if isinstance(given, str) and isinstance(inputs, Text):
            tokenizer = inputs.tokenizer
            tokens = [given] if given in tokenizer.tokens else tokenizer(given).tokens
            if len(tokens) not in (1, len(inputs)) or tokenizer.unknown(tokens):
                raise ValueError(
                    f"baseline should be one token of the vocabulary, or a text of {len(inputs)}."
                )
            return self.function.vectors(tokenizer.joined(tokens * (len(inputs) // len(tokens))))
        if is_table(given) and hasattr(inputs.raw, "columns"):  # such as table.mean()
            if missing := [name for name in inputs.raw.columns if name not in given]:
                raise ValueError(f"baseline has no value for the column {missing[0]!r}.")
            given = given if list(given.keys()) == list(inputs.raw) else given[inputs.raw.columns]
        array = numbers_of(0 if given is None else given)
        whole = (len(inputs), vectors.shape[1])
        if isinstance(inputs, Series) and array.shape == np.shape(inputs.raw):
            array = Series(array, inputs.layout).values
        fits = array.shape in ((), whole[1:], whole) and array.dtype.kind in "biuf"
        if not fits or not np.isfinite(array).all():
            raise ValueError(
                f"baseline should be a number, or finite numbers of shape {whole[1:]} or {whole}. "
                f"It holds {array.dtype}, with shape {array.shape}."
            )
        return np.broadcast_to(array, whole)[: len(vectors)].astype(float)


class _Shown:
    def picture(self) -> Any:
        """Return the figure that a notebook shows."""
        # Loaded by name, and only now, since the probes do not depend on the plots.
        return import_module("rnnlib.viz.attribution").draw(self)

    def _ipython_display_(self) -> None:
        self.picture()._ipython_display_()


@dataclass(frozen=True, eq=False)
class Attribution(_Shown):
    """What each part of the input did to one output. In a notebook, it shows itself."""

    values: Array  # (time, features) for a series, and (time,) for a text
    method: str
    inputs: Inputs
    position: int
    output: int  # which one is explained
    name: str
    value: float  # of that output
    baseline_value: float | None  # of that output, with the baseline for the whole input


@dataclass(frozen=True, eq=False)
class EffectiveContext(_Shown):
    """One output, when the model has only the last few steps. In a notebook, it shows itself."""

    lengths: Array  # the numbers of steps that were tried, rising to all of them
    values: Array  # the output with each
    is_cut: bool  # or the model needs a fixed length, and earlier steps became the baseline
    name: str
    tolerance: float

    @property
    def margin(self) -> float:
        """The change that counts as none: `tolerance` times the largest that any cut made."""
        largest = np.abs(self.values - self.values[-1]).max()
        margin = max(self.tolerance * largest, 1e-6 * abs(self.values[-1]))
        return float(f"{margin:.2g}")  # as it is printed

    @property
    def steps(self) -> int:
        """The shortest length from which on the output is within `margin` of its full value."""
        far = np.flatnonzero(np.abs(self.values - self.values[-1]) > self.margin)
        return int(self.lengths[far[-1] + 1 if len(far) else 0])


@single_threaded()
def attribute(
    model: Any,
    inputs: Any,
    *,
    output: int | str | None = None,
    position: int = -1,
    method: str = "integrated_gradients",
    baseline: Any = None,
    encoder: Encoder | None = None,
    call: Callable[[Any], Any] | None = None,
    labels: Sequence[str] | None = None,
    **options: Any,
) -> Attribution:
    """Say how much each token, or each feature at each step, moved one output of a model.

    Args:
        model, inputs, encoder, call: any model and one text or series, as `explore` takes them.
        output: its index, its label or, for a language model, its token. It is explained as the
            model gives it, with no softmax added. With no head, the outputs are the units of `h`.
            By default, the only output, or the top class for a text or for probabilities.
        position: the step after which the output is taken.
        method: "integrated_gradients" add up to the output less the baseline's output.
            "occlusion" is the output less the output with that one part set to the baseline.
            "gradient" is the derivative: for a token, along its vector less the baseline's.
        baseline: what stands for no input. By default zeros, or for a text zero embeddings. It may
            be a number, one for each feature, a whole series, a token, or a text as long.
        labels: a name for each output, in a list or in a dict between names and indices.
    """
    if method not in METHODS:
        raise ValueError(f"method should be one of {list(METHODS)}, but is {method!r}.")
    adapted, run = run_model(model, inputs, encoder=encoder, call=call, **options)
    chosen = choose_output(adapted, run, output, position, labels, baseline)
    return finish(attribution_of(chosen, method))


@single_threaded()
def effective_context(
    model: Any,
    inputs: Any,
    *,
    output: int | str | None = None,
    position: int = -1,
    tolerance: float = 0.05,
    baseline: Any = None,
    labels: Sequence[str] | None = None,
    **options: Any,
) -> EffectiveContext:
    """Measure how far back a model reads, by giving it only the last steps up to `position`.

    A model that needs a fixed length gets the `baseline` in place of the earlier steps. The other
    arguments are those of `attribute`.
    """
    if not 0 < tolerance < 1:
        raise ValueError(f"tolerance should be between 0 and 1, but is {tolerance!r}.")
    adapted, run = run_model(model, inputs, **options)
    chosen = choose_output(adapted, run, output, position, labels, baseline)
    found = finish(context_of(chosen, tolerance))
    if found.is_cut and baseline is not None:
        raise ValueError("This model takes shorter inputs, so it needs no baseline=.")
    return found


def choose_output(
    model: Model,
    run: Run,
    output: int | str | None,
    position: int,
    labels: Sequence[str] | None = None,
    baseline: Any = None,
    softmax: bool | None = None,
) -> ChosenOutput:
    """Settle which output is meant, or ask."""
    position = index_among("position", position, len(run.inputs))
    function = model.output_function(run, position)
    row, count = function.value[None], len(function.value)
    labels = None if labels is None else names_by_id(labels)
    if labels is not None and len(labels) != count:
        raise ValueError(f"There are {len(labels)} labels, but the model gives {count} outputs.")
    if labels is None and function.has_head and are_tokens(row, run):
        assert isinstance(run.inputs, Text)
        labels = run.inputs.tokenizer.tokens
    names = [str(label) for label in (() if labels is None else labels)]
    if output is None:
        if count > 1 and not (function.has_head and are_classes(row, run, softmax)):
            raise ValueError(
                f"The model gives {count} numbers, which are not known to be classes. Say which "
                f"to explain, with output= from 0 to {count - 1}."
            )
        output = int(row.argmax())
    elif isinstance(output, str):
        if output not in names:
            raise ValueError(f"No output is called {output!r}. Give its index, or pass labels=.")
        output = names.index(output)
    index = index_among("output", output, count)
    if not np.isfinite(row[0, index]):
        raise ValueError("This output is NaN or infinite. Check the inputs and the weights.")
    name = f"output {index}" if count > 1 else "the output"
    name = name if function.has_head else f"unit {index} of h"
    if names and names[index] not in ("output", name):  # which would say nothing more
        name = f"the output for {names[index]!r}"
    return ChosenOutput(function, run.inputs, position, index, name, baseline)


def attribution_of(
    chosen: ChosenOutput, method: str, runs: int = 16, max_points: int = MAX_POINTS
) -> Steps[Attribution]:
    """Do `attribute` for a chosen output, with about so many `runs` of the model in each step."""
    function = chosen.function
    if method == "gradient" and chosen.baseline is not None and not function.is_embedded:
        raise ValueError("The gradient at a series has no baseline. Leave baseline= out.")
    from rnnlib.probe.methods import NOT_FINITE, Methods  # which loads torch and Captum

    methods = Methods(function, chosen.index, chosen.baseline_vectors(), runs)
    if is_integrated := method == "integrated_gradients":
        values = yield from methods.integrated_gradients(max_points)
    else:
        values = yield from methods.occlusion() if method == "occlusion" else methods.gradient()
    if not np.isfinite(values).all():
        raise ValueError(NOT_FINITE)
    values = values.sum(axis=1, keepdims=True) if function.is_embedded else values
    values = np.pad(values, [(0, len(chosen.inputs) - len(values)), (0, 0)])  # steps not yet read
    return Attribution(
        values[:, 0] if isinstance(chosen.inputs, Text) else values,
        method,
        chosen.inputs,
        chosen.position,
        chosen.index,
        chosen.name,
        chosen.value,
        methods.output_at(0) if is_integrated else None,
    )


def context_of(chosen: ChosenOutput, tolerance: float = 0.05) -> Steps[EffectiveContext]:
    """Do `effective_context` for an output that has been chosen."""
    function, count = chosen.function, chosen.position + 1
    # Every length up to 32, and beyond that about one in every tenth.
    longer = np.geomspace(32, max(count, 32), 1 + int(10 * np.log(max(count / 32, 1))))
    starts = [count - k for k in sorted({*range(1, 33), *map(round, longer)}) if k < count]
    is_cut, found = count == 1 or function.cut(1) is not None, {}
    if not is_cut:
        baseline, vectors = chosen.baseline_vectors(), function.vectors()
    for start in starts:
        if is_cut:
            row = function.cut(start)
        else:
            row = function.outputs(np.vstack([baseline[:start], vectors[start:]])[None])[0]
        if row is not None and np.isfinite(row[chosen.index]):
            found[count - start] = row[chosen.index]
        yield
    found[count] = chosen.value
    lengths, values = np.array([*found]), np.array([*found.values()], float)
    return EffectiveContext(lengths, values, is_cut, chosen.name, tolerance)


def finish(steps: Steps[Result]) -> Result:
    """Take every step of some work, and return its result."""
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value
