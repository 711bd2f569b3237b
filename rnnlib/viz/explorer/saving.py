"""What a saved explorer needs in place of its session. `page_session.js` is the other side."""

import copy
import pickle
from typing import Any

import numpy as np

from rnnlib.probe.inputs import values_of
from rnnlib.probe.properties import PROPERTIES
from rnnlib.viz.browser.weights import serialise_model
from rnnlib.viz.explorer.payload import serialise_session
from rnnlib.viz.explorer.serialising import serialise_signal
from rnnlib.viz.explorer.session import Session

RECORDED = (
    "This page holds one recorded run, since its model does not run in a browser. For other "
    "inputs, edits and gradients, use rnnlib.explore in a notebook."
)
MAX_SNAPSHOT_BYTES = 20_000_000
MAX_EXPLAINED, EXPLAINED_STEPS = 48, 2_500  # outputs, and their steps in all
_COMPUTED_IN_THE_PAGE = (
    "tokens",
    "unknown",
    "layers",
    "guesses",
    "uneditedGuesses",
    "uneditedStates",
)


def saved_session(session: Session) -> dict[str, Any]:
    """Return a page's traits: the model itself if the page can run it, or else its present run."""
    saved = _saved_moment(session)
    if session.replay:
        saved = _saved_snapshots(session, len(pickle.dumps(saved)))
    model, run = saved["model"], session.run
    known = {
        name: values_of(wanted, run.inputs).tolist()
        for name, wanted in session.properties.items()
        if session.tokens
        and not run.misalignment
        and not (model and wanted is PROPERTIES.get(name))
    }
    control = session.control() if not model and "search" in saved["reading"]["questions"] else []
    return saved | {
        "text": session.text,
        "problem": "",
        "properties": known,
        "control": [serialise_signal(trace[trace.memory][:, 0]) for trace in control],
    }


def add_explanations(
    saved: dict[str, Any], session: Session, position: int, output: int | None
) -> None:
    """Give a recorded run those of the output that is shown and, if it is short, of the others."""
    if "attribution" not in session.questions:
        return
    steps, shown = len(session.tokens), session.outputs
    position = steps - 1 if position < 0 else min(position, steps - 1)
    ranks = list(range(len(shown.names) if shown else 0))
    if shown and shown.are_probs:
        ranks = np.argsort(-shown.unedited[position]).tolist()
    saved["explanations"] = found = list[dict[str, Any]]()
    for index in [output, *ranks]:
        if len(found) >= np.clip(EXPLAINED_STEPS // steps, 1, MAX_EXPLAINED):
            break
        if index not in [each["output"] for each in found]:
            try:
                while (answer := session.attribution(position, index)) is None:
                    pass
            except ValueError as refusal:  # the page says why, and its other views still work
                saved["unexplained"] = str(refusal)
                break
            found.append(answer)
    saved["reading"]["questions"].append("attribution")


def _saved_moment(session: Session, as_recording: bool = False) -> dict[str, Any]:
    reading: dict[str, Any] = serialise_session(session) | {"training": None}
    can_run = not as_recording and not session.outputs
    if can_run and (model := serialise_model(session.model, session.run.inputs)):
        kept = {key: value for key, value in reading.items() if key not in _COMPUTED_IN_THE_PAGE}
        return {"model": model, "reading": kept}
    can_search = bool(session.tokens and session.model.can_reinitialise)
    needs_no_model = ["property_values", *["search"] * can_search]
    changes = {
        "canType": False,
        "canEdit": False,
        "questions": [name for name in reading["questions"] if name in needs_no_model],
        "notice": f"{RECORDED} {reading['notice']}",
    }
    return {"model": None, "reading": reading | changes}


def _saved_snapshots(session: Session, size_of_one: int) -> dict[str, Any]:
    """Return as many snapshots as a page has room for, evenly spread, and the one that is shown."""
    assert session.replay
    steps, other = session.replay.steps, copy.copy(session)
    count = min(len(steps), max(2, MAX_SNAPSHOT_BYTES // size_of_one))
    indices = sorted({*np.linspace(0, len(steps) - 1, count).round().astype(int), session.snapshot})

    def moment(index: int, as_recording: bool = False) -> dict[str, Any]:
        other.update(session.text, session.edits, index)
        return _saved_moment(other, as_recording)

    moments, shown = [moment(index) for index in indices], indices.index(session.snapshot)
    if len({each["model"] is None for each in moments}) > 1:  # as when training has diverged
        moments = [moment(index, as_recording=True) for index in indices]
    training = session.replay.serialised([steps[index] for index in indices])
    return moments[shown] | {"moments": moments, "training": training, "snapshot": shown}
