"""`explore`: make the session and the widget for any model and input."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from rnnlib.arrays import Array
from rnnlib.probe import Edit
from rnnlib.probe.inputs import names_by_id
from rnnlib.probe.model import adapt
from rnnlib.probe.properties import Property
from rnnlib.probe.snapshots import Snapshots
from rnnlib.threads import single_threaded
from rnnlib.viz.explorer.landmarks import landmarks_of
from rnnlib.viz.explorer.outputs import OutputOptions
from rnnlib.viz.explorer.replay import Replay, snapshot_index
from rnnlib.viz.explorer.session import Session
from rnnlib.viz.explorer.space import space_settings
from rnnlib.viz.explorer.widget import Explorer


@single_threaded()
def explore(
    model: Any,
    text: Any,
    *,
    signal: str | None = None,
    unit: int | None = None,
    encoder: Any = None,
    layer: int = -1,
    position: int = -1,
    views: Sequence[str] | None = None,
    more: bool = True,
    edits: Sequence[Edit] = (),
    properties: Mapping[str, Property | Array] | None = None,
    call: Callable[[Any], Any] | None = None,
    labels: Sequence[str] | Mapping[Any, Any] | None = None,
    target: Any = None,
    module: str | None = None,
    split: Callable[[str], list[str]] | None = None,
    softmax: bool | None = None,
    state: str | None = None,
    axes: Any = None,
    flow: str | None = None,
    snapshot: int = -1,
    feature: int | str = 0,
    output: int | str | None = None,
    baseline: Any = None,
) -> Explorer:
    """Watch `model` read a text or a series of numbers, starting on one signal of one unit.

    Args:
        model: any recurrent PyTorch module, anything else that `trace` runs, or `Snapshots`.
        text: a string, numbers of shape `(time,)` or `(time, features)`, or a DataFrame.
        signal: with `unit`, `layer` and `position`, where to start looking. By default that is
            `h` of unit 0, and in a shipped model the cell state of a unit that has a name.
        encoder: the model's vocabulary, or a function from a token to its input vector.
        views: those that are open at first.
        more: whether the viewer may open other views too.
        edits: those to start with.
        properties: further things to search for, by name.
        call: takes the text or series and calls the model, if its `forward` needs more than that.
        labels: the names of the outputs, such as a classifier's classes.
        target: what the model should give after each step.
        module: the name of the recurrent submodule to show. By default, the last.
        split: cuts a text into the tokens that the model reads.
        softmax: whether the outputs are logits over classes. By default, several from a text are.
        state: the signal that the view "space" draws, `"h"` or `"c"`.
        axes: what it is drawn on: two units, or a direction. By default, principal components.
        flow: a token whose arrows and fixed points are drawn. For a series, `"input"`.
        snapshot: which of the `Snapshots` to start on.
        feature: which feature of a series is drawn at first, by its name or its index.
        output: which of the model's outputs is drawn at first, in the same way.
        baseline: what Explain compares the input with, as in `probe.attribute`. By default, zeros.
    """
    adapt_model = partial(adapt, raw=text, encoder=encoder, split=split, call=call, module=module)
    replay = Replay(model, adapt_model, text) if isinstance(model, Snapshots) else None
    if replay and call:
        raise TypeError(
            "call= would run the model itself, and not its snapshots. Put that call in the forward "
            "of a small module, and take Snapshots of that."
        )
    snapshot = snapshot_index(replay, snapshot)
    adapted = replay.model_at(snapshot) if replay else adapt_model(model)
    options = OutputOptions(None if labels is None else names_by_id(labels), target, softmax)
    session = Session(adapted, text, edits, properties or {}, options, replay, snapshot, baseline)
    space = space_settings(session, state, axes, flow)
    space["property"] = next(iter(properties or {}), "")
    if views is None:
        output_view = (
            "next" if session.predicts_tokens else "outputs" if session.outputs else "units"
        )
        sets_space = any(option is not None for option in (state, axes, flow))
        views = ("text", "space") if sets_space else ("text", "curves", "cell", output_view)
    suppress_overlay = signal is not None and "explain" in views
    if signal is None and unit is None and layer == -1 and (named := landmarks_of(session.model)):
        signal, unit, layer = "c", named[0].unit, named[0].layer
    return Explorer(
        session,
        signal=signal or ("h" if "h" in session.styles else session.traces[-1].memory),
        unit=unit or 0,
        layer=layer,
        position=position,
        views=views,
        more=more,
        space=space,
        snapshot=snapshot,
        feature=feature,
        output=output,
        suppress_overlay=suppress_overlay,
    )
