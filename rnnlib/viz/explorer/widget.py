"""The explorer: read, search, edit and explain a network's memory, on text typed this moment."""

from pathlib import Path
from typing import Any

import numpy as np
import traitlets

from rnnlib.arrays import Array
from rnnlib.probe import Edit, Trace
from rnnlib.probe.inputs import Series, Text, shared_start
from rnnlib.probe.traces import index_among
from rnnlib.threads import single_threaded
from rnnlib.viz.explorer.output_picture import draw_input_and_outputs
from rnnlib.viz.explorer.payload import edit_as_json, serialise_session
from rnnlib.viz.explorer.replay import snapshot_index
from rnnlib.viz.explorer.saving import add_explanations, saved_session
from rnnlib.viz.explorer.serialising import serialise_predictions
from rnnlib.viz.explorer.session import Session
from rnnlib.viz.explorer.space_picture import draw_space
from rnnlib.viz.explorer.text_picture import ColouredText, draw_predictions, draw_text_and_units
from rnnlib.viz.picture import Picture
from rnnlib.viz.widget import SavableWidget

VIEWS = (
    "text",
    "next",
    "outputs",
    "curves",
    "units",
    "cell",
    "space",
    "habits",
    "search",
    "edit",
    "explain",
)
_VALIDATED = ("signal", "unit", "layer", "position", "views", "snapshot", "feature", "output")


class Explorer(SavableWidget):
    """The kernel sends every signal of each step that changes; looking needs only the browser."""

    _module = Path(__file__).with_name("main.js")
    _page_module = Path(__file__).with_name("page_session.js")

    text = traitlets.Unicode().tag(sync=True)
    # The browser reports these late, and an echo would undo whatever was chosen since.
    signal = traitlets.Unicode().tag(sync=True, echo_update=False)
    unit = traitlets.Int().tag(sync=True, echo_update=False)
    layer = traitlets.Int().tag(sync=True, echo_update=False)
    position = traitlets.Int().tag(sync=True, echo_update=False)  # -1 stays at the end
    views: Any = traitlets.List().tag(sync=True, echo_update=False)
    snapshot = traitlets.Int().tag(sync=True, echo_update=False)  # its index, given Snapshots
    space: Any = traitlets.Dict().tag(sync=True, echo_update=False)  # see space.py
    # Which of a series' features, and which output, is drawn. A name is turned into its index.
    feature: Any = traitlets.Any(0).tag(sync=True, echo_update=False)
    output: Any = traitlets.Any().tag(sync=True, echo_update=False)
    title = traitlets.Unicode().tag(sync=True)
    more = traitlets.Bool().tag(sync=True)  # whether there are buttons for the other views
    suppress_overlay = traitlets.Bool().tag(sync=True)  # Explain leaves the text's colours alone
    edits: Any = traitlets.List(traitlets.Instance(Edit)).tag(
        sync=True,
        to_json=lambda edits, _widget: [edit_as_json(edit) for edit in edits],
        from_json=lambda edits, _widget: [Edit(**edit) for edit in edits],
    )
    # One trait, so that the browser never pairs new tokens with old values.
    reading: Any = traitlets.Dict().tag(sync=True)
    problem = traitlets.Unicode().tag(sync=True)
    _answered = traitlets.Unicode().tag(sync=True)  # the last text that was read, or refused

    def __init__(self, session: Session, **traits: Any) -> None:
        self._session, self._refused, self._serial = session, False, 0
        # Checked before the widget exists, so that a wrong option leaves none behind.
        traits |= {name: self._validated(name, traits[name]) for name in _VALIDATED}
        super().__init__(text=session.text, edits=list(session.edits), _view_count=0, **traits)
        self._answered = self.text
        self._publish()
        self.observe(self._on_input_change, ["text", "edits", "snapshot"])
        self.observe(self._on_view_count_change, "_view_count")
        self.on_msg(self._on_message)

    @property
    def session(self) -> Session:
        """The model and its runs, which are made again if they were freed."""
        if self._session.is_freed:
            self._session.update(self._session.text, self._session.edits)
            self._publish()
        return self._session

    @property
    def trace(self) -> Trace:
        """The run that is shown: of the present layer, with the present edits."""
        return self.session.traces[self.layer]

    @property
    def outputs(self) -> Array | None:
        """The `(time, outputs)` that the Output view shows, with NaN where there is none."""
        return self.session.outputs.values if self.session.outputs else None

    def picture(self) -> Picture:
        """Draw the start of the text, coloured as it is now."""
        picture, replay = self._picture_of_run(), self.session.replay
        return replay.beneath(picture, self.snapshot) if replay else picture

    def _picture_of_run(self) -> Picture:
        session, text = self.session, self.coloured_text()
        if "space" in self.views and session.tokens:
            return draw_space(session, self.layer, self.position, self.space, text)
        outputs = session.outputs if "outputs" in self.views else None
        if session.shown_series is not None or outputs:
            series = None if session.shown_series is None else session.series
            assert series is None or isinstance(series, Series)
            return draw_input_and_outputs(text, series, outputs, self.feature, self.output)
        if "edit" in self.views and session.predicts_tokens and session.tokens:
            assert isinstance(session.run.inputs, Text)
            vocabulary = session.run.inputs.tokenizer.tokens
            return draw_predictions(text, vocabulary, session.probs(self.position))
        return draw_text_and_units(text, self.trace, "units" in self.views)

    def coloured_text(self) -> ColouredText:
        """Return the text with the numbers that now colour it."""
        style = self.session.styles.get(self.signal)
        if style:
            values = self.trace[self.signal][:, 0, self.unit]
            description = f"{style.title} {self.signal} of unit {self.unit}".strip()
        else:
            guesses = serialise_predictions(self.session.model, self.session.run, 0)
            values = np.frombuffer(guesses["surprise"], "<f4")
            description = "surprise in nats"
        tokens, by_word = self.session.tokens, self.session.by_word
        return ColouredText(tokens, values, self.signal, description, by_word, style)

    @single_threaded()
    def _page_state(self) -> dict[str, Any]:
        saved = saved_session(self.session)
        if (self.more or "explain" in self.views) and not saved["model"]:
            add_explanations(saved, self.session, self.position, self.output)
        return super()._page_state() | saved

    @traitlets.validate(*_VALIDATED)
    def _on_proposal(self, proposal: Any) -> Any:
        name = proposal.trait.name
        if name == "position" and self._is_from_browser(name):  # which may be ahead of the text
            return proposal.value
        return self._validated(name, proposal.value)

    def _is_from_browser(self, name: str) -> bool:
        return name in self._property_lock

    def _validated(self, name: str, value: Any) -> Any:
        top = self.session.traces[-1]
        if name == "views":
            views = [value] if isinstance(value, str) else list(value)
            if unknown := [view for view in views if view not in VIEWS]:
                raise ValueError(
                    f"There is no view {unknown[0]!r}. Choose from {', '.join(VIEWS)}."
                )
            return views
        if name == "signal":
            if value == "surprise" and self.session.predicts_tokens:
                return value
            top[value]  # raises, naming the signals that there are
            return value if value in self.session.styles else top.memory  # as for a projected h
        if name == "snapshot":
            return snapshot_index(self.session.replay, value)
        if name == "feature":
            series = None if self.session.shown_series is None else self.session.series
            return _index_of(name, value, series.names if isinstance(series, Series) else ["input"])
        if name == "output":
            outputs = self.session.outputs
            return (
                value if value is None else _index_of(name, value, outputs.names if outputs else [])
            )
        if name == "layer":
            return index_among("layer", value, len(self.session.traces))
        length, _, units = top[top.memory].shape
        low, count = (0, units) if name == "unit" else (-1, max(length, 1))
        if not low <= value < count:
            raise ValueError(f"{name} should be from 0 to {count - 1}, but is {value}.")
        return int(value)

    def _on_input_change(self, change: Any) -> None:
        session = self.session
        # After a refusal the box holds one text, and edits still apply to the one before.
        text = session.text if change.name != "text" and self._refused else self.text
        try:
            edits = self.edits if self.edits != session.edits else self._surviving_edits(text)
            if (text, edits, self.snapshot) != (session.text, session.edits, session.snapshot):
                self._publish(session.update(text, edits, self.snapshot))
            elif change.name == "text":
                self.problem = ""
        except Exception as error:
            if change.name != "text" and not self._is_from_browser(change.name):
                raise
            self.problem = str(error)  # a callback's traceback would go to a log that nobody sees
        finally:
            self._refused, self._answered = self.text != session.text, self.text
            self.unobserve(self._on_input_change, "edits")
            self.edits = list(session.edits)
            self.observe(self._on_input_change, "edits")

    def _surviving_edits(self, text: str) -> list[Edit]:
        """Return the edits whose text, up to their position, has not changed."""
        inputs = self.session.run.inputs
        same = shared_start(inputs, inputs.tokenizer(text)) if isinstance(inputs, Text) else np.inf
        return [edit for edit in self.session.edits if edit.position < same]

    @single_threaded()
    def _publish(self, first: int = 0) -> None:
        """Send the steps from `first` on. A view that lacks the earlier ones asks for all."""
        self._serial += 1
        # `serial` goes last, so that the browser's equality check exits early.
        reading = serialise_session(self._session, first) | {"serial": self._serial}
        with self.hold_sync():
            self.problem, self.reading = "", reading

    def _on_view_count_change(self, change: Any) -> None:
        """Free the runs while no view is shown, since IPython keeps every cell's result alive."""
        if change.new:
            self.session  # noqa: B018
        else:
            self._session.free()
            self.reading = {}

    @single_threaded()
    def _on_message(self, _widget: object, message: dict[str, Any], _buffers: object) -> None:
        if message.get("resend") and not self._session.is_freed:
            self._publish()
        elif message.get("question") in self.session.questions:
            try:
                reply = {"answer": getattr(self.session, message["question"])(**message["details"])}
            except Exception as error:  # the learner's own cell or property may raise anything
                reply = {"problem": str(error)}
            self.send(reply | {"id": message["id"]})


def _index_of(option: str, wanted: int | str, names: list[str]) -> int:
    if wanted in names:
        return names.index(str(wanted))
    if isinstance(wanted, str) or not names:
        raise ValueError(f"There is no {option} {wanted!r}. The {option}s here are {names}.")
    return index_among(option, wanted, len(names))
