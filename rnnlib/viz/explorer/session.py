"""The kernel's side of the explorer: one model, one input, its edits, and answers about them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rnnlib.arrays import Array
from rnnlib.probe import Edit, Trace, marked, matching
from rnnlib.probe.attribution import ChosenOutput, choose_output
from rnnlib.probe.credit import input_gradients
from rnnlib.probe.inputs import Inputs, Series, Text, values_of
from rnnlib.probe.model import Model
from rnnlib.probe.predict import outputs_of, predicts_tokens, probs_of, sample_from
from rnnlib.probe.properties import Property
from rnnlib.probe.run import Run
from rnnlib.probe.search import fair_cut, rank_units
from rnnlib.threads import single_threaded
from rnnlib.viz.browser.weights import with_builtin_cells
from rnnlib.viz.explorer.explanation import Explanation
from rnnlib.viz.explorer.outputs import OutputOptions, outputs_shown
from rnnlib.viz.explorer.replay import Replay
from rnnlib.viz.explorer.serialising import signal_styles

MAX_CHARACTERS, MAX_STEPS = 20_000, 4_000  # of a text, and of a series
MAX_EDIT = 1e9
MAX_NUMBERS = 50_000_000  # tokens x signals x units x layers, at two bytes each in the browser
SAMPLE_LENGTH = {False: 120, True: 25}  # tokens, by whether they are words
TEMPERATURE = 0.6
GRADIENT_SPAN = 500
MAX_EXPLANATIONS = 16  # that are kept for one run
ROW_BLOCK = {"i": 0, "f": 1, "g": 2, "o": 3, "r": 0, "z": 1, "n": 2, "h": 0}  # of W, U and b


class Session:
    """Runs the model. It knows nothing of widgets, so that the saved page can use it too."""

    def __init__(
        self,
        model: Model,
        given: Any,
        edits: Sequence[Edit],
        properties: Mapping[str, Property | Array],
        options: OutputOptions,
        replay: Replay | None = None,
        snapshot: int = 0,
        baseline: Any = None,
    ) -> None:
        self.replay, self.snapshot, self.baseline = replay, snapshot, baseline
        self.model, self.options, self.edits = model, options, list(edits)
        self.text = given if isinstance(given, str) else ""
        self.series = None if isinstance(given, str) else model.inputs(given)
        self.first_nan: int | None = None
        self._own_properties = properties
        self._runs: dict[str, Run] = {}
        self.update(self.text, edits)
        if baseline is not None:
            if "attribution" not in self.questions:
                raise ValueError(
                    "baseline= is for explaining an output, which is not offered here."
                )
            self._chosen_output(-1, 0).baseline_vectors()  # which checks it

    @property
    def run(self) -> Run:
        """The run with the edits."""
        return self._runs["edited"]

    @property
    def unedited(self) -> Run:
        """The run without them."""
        return self._runs["unedited"]

    @property
    def is_freed(self) -> bool:
        """Whether the runs have to be made again, by `update`."""
        return not self._runs

    @property
    def most_tokens(self) -> int:
        """The length of the longest input that is read."""
        limit = MAX_NUMBERS // (6 * max(self.model.units, 1))
        return min(limit, MAX_STEPS) if self.series else limit

    @property
    def traces(self) -> list[Trace]:
        """Each layer's Trace, with the edits."""
        return self.run.traces

    @property
    def tokens(self) -> Sequence[str]:
        """What was read at each step or, where that is not a token, the step's number."""
        form = "[{}]" if self.run.misalignment else "{}"
        return self.traces[0].tokens or list(map(form.format, range(self.traces[0].shape[0])))

    @property
    def by_word(self) -> bool:
        """Whether tokens are shown with spaces between them."""
        return not isinstance(self.run.inputs, Text) or self.run.inputs.tokenizer.by_word

    @property
    def shown_series(self) -> Array | None:
        """The series, if there is one and the layer took a step for each of its points."""
        fits = not self.run.misalignment
        return self.series.values if isinstance(self.series, Series) and fits else None

    @property
    def properties(self) -> dict[str, Property | Array]:
        """What can be searched for by name, with the user's own first."""
        own = self._own_properties
        return {**own, **self.run.inputs.properties(), **own}

    @property
    def questions(self) -> list[str]:
        """The methods that a view may call for this model."""
        cells, run = self.model.cells, self.run
        has_gradient = run.is_repeatable and not run.misalignment
        # A language model that we run ourselves has the gradient from its guess, also in a page.
        has_output = self.outputs or (len(run.inputs) and not cells and self.predicts_tokens)
        abilities = {
            "search": True,
            "property_values": not run.misalignment,
            "gradient": has_gradient,
            "attribution": has_gradient and has_output,
            "continuations": cells,  # which can resume a run, and so are quick enough
            "drivers": cells,
        }
        return [name for name, is_able in abilities.items() if is_able]

    @single_threaded()
    def update(self, text: str, edits: Sequence[Edit], snapshot: int | None = None) -> int:
        """Run the model as it is now, and count the first steps at which nothing has changed.

        A failure changes nothing.
        """
        snapshot, edits = self.snapshot if snapshot is None else snapshot, list(edits)
        model = self._model_at(snapshot)
        inputs = self._checked_inputs(model, text, edits)
        unedited = model.run(inputs, [], self._runs.get("unedited"))
        earlier = self._runs.get("edited") if edits == self.edits else None
        run = model.run(inputs, edits, earlier or unedited) if edits else unedited
        predicts = not self.options.given() and predicts_tokens(model, unedited)
        has_outputs = len(inputs) and not predicts
        outputs = outputs_shown(model, run, unedited, self.options) if has_outputs else None
        same = min(run.reused, unedited.reused) if earlier else 0
        if same and not _have_one_head(model, self.model):
            same = 0
        self.model, self.text, self.edits, self.snapshot = model, text, edits, snapshot
        self._runs = {"unedited": unedited, "edited": run}
        self._explanations: dict[tuple[int, int | None], Explanation] = {}
        self.predicts_tokens, self.outputs = predicts, outputs
        if not same:
            self.styles = signal_styles(unedited.traces)
        if self.first_nan is None or self.first_nan >= same:
            self.first_nan = _first_nan(run.traces, same)
        return same

    def _model_at(self, snapshot: int) -> Model:
        if self.replay and snapshot != self.snapshot:
            return self.replay.model_at(snapshot)
        return self.model.refreshed()

    def free(self) -> None:
        """Free the memory of the runs."""
        self._runs, self._explanations = {}, {}

    def control(self) -> list[Trace]:
        """Return an untrained model's run on the same input."""
        if "control" not in self._runs:
            self._runs["control"] = self.model.untrained().run(self.run.inputs)
        return self._runs["control"].traces

    def probs(self, position: int) -> dict[str, Array]:
        """Return each next token's probability without the edits and, if there are any, with."""
        runs = {"without edits": self.unedited} | ({"with edits": self.run} if self.edits else {})
        step = min(position, len(self.tokens) - 1) % len(self.tokens)
        return {
            name: probs_of(outputs_of(self.model, run, slice(step, step + 1)))[0]
            for name, run in runs.items()
        }

    def property_values(self, name: str) -> list[float]:
        """Return a named property at each step."""
        return values_of(self.properties[name], self.run.aligned().inputs).tolist()

    def search(self, layer: int, name: str = "", pattern: str = "", spans: Any = ()) -> Any:
        """Rank units against a named property, a regular expression, or marked spans."""
        values = marked(spans, len(self.tokens))
        if pattern and self.series:
            raise ValueError("A series has no text to match. Mark the stretches to search for.")
        if name or pattern:
            wanted = self.properties[name] if name else matching(pattern)
            values = values_of(wanted, self.run.aligned().inputs)
        if not np.ptp(values):
            return {"wanted": values.tolist()}  # from which the view says what is wrong
        cut, memory = fair_cut(values), self.traces[layer].memory
        trained, untrained = (
            [
                [m.unit, m.found, finite_or_none(m.held_out)]
                for m in rank_units(run[memory][:, 0], values, cut)
            ]
            for run in (self.traces[layer], self.control()[layer])
        )
        return {"trained": trained, "untrained": untrained, "cut": cut, "wanted": values.tolist()}

    def gradient(self, position: int, unit: int | None, layer: int) -> list[float | None]:
        """Measure the gradient that reaches each step."""
        norms = input_gradients(self.model, self.run, position, unit, layer, GRADIENT_SPAN)
        return [finite_or_none(norm) for norm in norms.tolist()]

    def attribution(self, position: int, output: int | None) -> dict[str, Any] | None:
        """Work for a moment on explaining an output without edits. Return None until it is done."""
        known, key = self._explanations, (position, output)
        if key not in known:
            if len(known) == MAX_EXPLANATIONS:
                del known[next(iter(known))]
            known[key] = Explanation(self._chosen_output(position, output))
        return known[key].advance()

    def continuations(self, position: int, seed: int) -> list[str]:
        """Sample from `position` without the edits and with them, on the same random numbers."""
        made = [edit for edit in self.edits if edit.position <= position]
        runs = [(self.unedited, []), (self.run, made)][: 1 + bool(self.edits)]
        length = SAMPLE_LENGTH[self.by_word]
        return [
            sample_from(self.model, run, position, length, edits, TEMPERATURE, seed)
            for run, edits in runs
        ]

    def drivers(self, position: int, unit: int, layer: int, part: str) -> dict[str, Any] | None:
        """Return the terms of one gate's pre-activation, if the weights are known."""
        if (cells := with_builtin_cells(self.model)) is None:
            return None
        p, run = cells.network.layers[layer][0].params, self.traces[layer]
        row = cells.network.hidden_size * ROW_BLOCK[part] + unit
        below = self.traces[layer - 1]["h"][position] if layer else None
        x = cells.vectors(self.run.inputs[position : position + 1])[0] if below is None else below
        h = run.before("h")[position, 0] if "h" in run else 0
        b_x, b_h = (np.broadcast_to(p[name], len(p["U"]))[row] for name in ("b_x", "b_h"))
        terms = {"input": p["W"][row] @ x[0], "state": p["U"][row] * h, "b_x": b_x, "b_h": b_h}
        return {name: np.nan_to_num(term).tolist() for name, term in terms.items()}

    def _chosen_output(self, position: int, output: int | None) -> ChosenOutput:
        run, shown = self.unedited, self.outputs
        if output is None and shown and not shown.are_probs:
            output = 0  # the one that is drawn
        labels, softmax = (shown.names, shown.are_probs) if shown else (None, None)
        return choose_output(self.model, run, output, position, labels, self.baseline, softmax)

    def _checked_inputs(self, model: Model, text: str, edits: Sequence[Edit]) -> Inputs:
        if huge := [edit.value for edit in edits if abs(edit.value) > MAX_EDIT]:
            raise ValueError(
                f"An edit's value may be up to {MAX_EDIT:g} in size, but is {huge[0]:g}."
            )
        if self.series and text:
            raise ValueError("This explorer shows a series. For another, call explore again.")
        if len(text) > MAX_CHARACTERS:
            raise ValueError(
                f"The explorer reads up to {MAX_CHARACTERS:,} characters, and this text has "
                f"{len(text):,}. Give it a shorter passage."
            )
        inputs = self.series or model.inputs(text)
        if self.series and self.replay:  # each snapshot finds its own layout
            inputs = model.inputs(self.series.raw)
        if len(inputs) > (limit := self.most_tokens):
            who = "The" if limit == MAX_STEPS else "With a model this large the"
            raise ValueError(
                f"{who} explorer reads up to {limit:,} {'steps' if self.series else 'tokens'}, and "
                f"this has {len(inputs):,}. Give it a shorter passage."
            )
        return inputs


def _have_one_head(one: Model, other: Model) -> bool:
    """Compare two heads on random states, since those of a run may be 0 where the heads differ."""
    assert one.cells and other.cells  # no other model resumes a run
    hs = np.random.default_rng(0).uniform(-1, 1, (8, one.cells.network.width_of("h")))
    ours, theirs = one.cells.head, other.cells.head
    return np.array_equal(ours(hs), theirs(hs)) if ours and theirs else ours is theirs


def _first_nan(traces: Sequence[Trace], start: int) -> int | None:
    ends = (trace.replace({name: trace[name][start:] for name in trace}) for trace in traces)
    return min((start + end.first_nan for end in ends if end.first_nan is not None), default=None)


def finite_or_none(number: float) -> float | None:
    """Return None in place of NaN or infinity, which JSON does not have."""
    return number if np.isfinite(number) else None
