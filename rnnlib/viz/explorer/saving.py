"""What a saved explorer needs in place of its session. `page_session.js` is the other side."""

from typing import Any

from rnnlib.probe.inputs import values_of
from rnnlib.probe.properties import PROPERTIES
from rnnlib.viz.browser.weights import serialise_model
from rnnlib.viz.explorer.serialising import serialise_signal
from rnnlib.viz.explorer.session import Session

RECORDED = (
    "This page holds one recorded run, since its model does not run in a browser. For other "
    "inputs, edits and gradients, use rnnlib.explore in a notebook."
)
_COMPUTED_IN_THE_PAGE = ("tokens", "unknown", "layers", "guesses", "uneditedGuesses")


def saved_session(session: Session, payload: dict[str, Any]) -> dict[str, Any]:
    """Return the model itself if the page can run it, and otherwise its present run."""
    run = session.run
    model = None if session.outputs else serialise_model(session.model, run.inputs)
    known = {
        name: values_of(wanted, run.inputs).tolist()
        for name, wanted in session.properties.items()
        if session.tokens
        and not run.misalignment
        and not (model and wanted is PROPERTIES.get(name))
    }
    saved = {"text": session.text, "problem": "", "model": model, "properties": known}
    if model:
        kept = {key: value for key, value in payload.items() if key not in _COMPUTED_IN_THE_PAGE}
        return saved | {"reading": kept}
    can_search = bool(session.tokens and session.model.can_reinitialise)
    control = session.control() if can_search else []
    changes = {"canType": False, "canEdit": False, "questions": ["search"] * can_search}
    return saved | {
        "control": [serialise_signal(trace[payload["memory"]][:, 0]) for trace in control],
        "reading": payload | changes | {"notice": f"{RECORDED} {payload['notice']}"},
    }
