"""What the kernel sends the browser about a session's run. `types.js` lists the keys."""

import dataclasses
from typing import Any

from rnnlib.probe import Edit
from rnnlib.probe.inputs import Text
from rnnlib.viz.browser.weights import float32_bytes
from rnnlib.viz.explorer.landmarks import landmarks_of
from rnnlib.viz.explorer.serialising import (
    describe_run,
    serialise_layer,
    serialise_predictions,
    serialise_signal,
)
from rnnlib.viz.explorer.session import MAX_CHARACTERS, MAX_EDIT, Session
from rnnlib.viz.explorer.space import serialise_small_model, state_names


def serialise_session(session: Session, first: int = 0) -> dict[str, Any]:
    """Return the description, and the steps from `first` on: a browser may have those before it."""
    model, run, unedited = session.model, session.run, session.unedited
    tokens, states = session.tokens[first:], state_names(run.traces[-1], session.styles)
    runs = dict.fromkeys([unedited, run])
    guesses = [session.predicts_tokens and serialise_predictions(model, r, first) for r in runs]
    unedited_states = [
        {name: serialise_signal(trace[name][first:, 0]) for name in states}
        for trace in (unedited.traces if session.edits else [])
    ]
    text = None if run.misalignment else run.inputs
    unknown = text.tokenizer.unknown(tokens) if isinstance(text, Text) else []
    return _describe_session(session) | {
        "first": first,
        "tokens": tokens,
        "unknown": [first + step for step in unknown],
        "layers": [serialise_layer(trace, session.styles, first) for trace in run.traces],
        "guesses": guesses[-1] or None,
        "uneditedGuesses": guesses[0] or None,
        "uneditedStates": unedited_states or None,
    }


def _describe_session(session: Session) -> dict[str, Any]:
    """Return the part of the payload that is quick to make, however long the text is."""
    model, run, replay = session.model, session.run, session.replay
    nan = f"The signals are NaN or infinite from position {session.first_nan}."
    notices = [run.notice, run.misalignment, nan * (session.first_nan is not None)]
    return describe_run(model, run, session.styles) | {
        "byWord": session.by_word,
        "outputs": session.outputs and session.outputs.serialised(),
        "inputs": None if session.shown_series is None else float32_bytes(session.shown_series.T),
        "edits": [edit_as_json(edit) for edit in session.edits],
        "states": state_names(run.traces[-1], session.styles),
        "smallModel": serialise_small_model(model, run),
        "training": replay and replay.serialised(replay.steps) | {"index": session.snapshot},
        "canType": not session.series,
        "canEdit": run.is_repeatable,
        "limits": {"characters": MAX_CHARACTERS, "tokens": session.most_tokens, "edit": MAX_EDIT},
        "notice": " ".join(filter(None, notices)),
        "questions": session.questions,
        "properties": list(session.properties),
        "landmarks": [each._asdict() for each in landmarks_of(model)],
    }


def edit_as_json(edit: Edit) -> dict[str, Any]:
    """Return an edit's fields as plain numbers and strings."""
    fields = dataclasses.asdict(edit).items()
    return {name: value.item() if hasattr(value, "item") else value for name, value in fields}
