"""What a partly right answer earns, and the reason for it."""

import contextlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rnncourse.checker.attempts import Replay
from rnncourse.checker.compare import quoted
from rnncourse.checker.exercise import Exercise
from rnncourse.checker.trials import run_trial

FLAW_PENALTY = 0.2  # of an output's points, for each of: the edge cases, and the form asked for
MIN_SLIP_SHARE = 0.5  # the least that a recognised slip earns


def share_earned(exercise: Exercise, replay: Replay, is_a_slip: bool) -> tuple[float, str]:
    """Return the share of the points, and its reason, which tells nothing of a case's numbers."""
    options = [_by_output(exercise, replay)]
    pairs = zip(replay.attempts, replay.cases, strict=True)
    attempts = [replace(tried, value=_coerce(tried.value, case.expected)) for tried, case in pairs]
    share, reason = _by_output(exercise, Replay(replay.cases, attempts))
    form = "The result is not in the form that was asked for, which costs a fifth."
    options.append((share * (1 - FLAW_PENALTY), f"{form} {reason}".strip()))
    if is_a_slip:
        options.append((MIN_SLIP_SHARE, "That is a small slip, so it earns half."))
    return max(options, key=lambda option: option[0])


def _by_output(exercise: Exercise, replay: Replay) -> tuple[float, str]:
    """Share the points among the outputs. One earns its share only if it is always right."""
    trials = [run_trial(exercise, replay, case) for case in replay.cases]
    names = {part.name: 0 for trial in trials if not trial.case.edge for part in trial.parts}
    alters = any(trial.attempt.changed for trial in trials)
    earned, lost, edges = 0.0, list[str](), dict[str | None, int]()
    for name in names:
        wrong = [t for t in trials if t.error or any(part.name == name for part in t.wrong)]
        if all(trial.case.edge for trial in wrong):
            earned += 1 - FLAW_PENALTY * (bool(wrong) or alters)
            edges |= {trial.case.edge: 0 for trial in wrong}
        else:
            lost.append(quoted(name))
    if not earned:
        return 0, "No output is right on all the ordinary cases."
    reasons = [f"Each output has an equal share, and these lose theirs: {', '.join(lost)}."]
    reasons *= bool(lost)
    reasons += [f"Failing an edge case ({', '.join(map(str, edges))}) costs a fifth."] * bool(edges)
    reasons += ["Altering an argument costs a fifth."] * (alters and not edges)
    return earned / len(names), " ".join(reasons)


def _coerce(actual: Any, expected: Any) -> Any:
    """Convert the answer to the expected types and shapes, without reordering its numbers."""
    if isinstance(expected, Mapping) and isinstance(actual, Mapping):
        return {key: _coerce(actual[key], expected[key]) for key in expected if key in actual}
    is_sequence = isinstance(actual, list | tuple | np.ndarray) and np.iterable(actual)
    if isinstance(expected, list | tuple) and is_sequence and len(actual) == len(expected):
        return type(expected)(map(_coerce, actual, expected))
    with contextlib.suppress(TypeError, ValueError, OverflowError), np.errstate(all="ignore"):
        given, wanted = np.asarray(actual), np.asarray(expected)
        are_numbers = given.dtype.kind in "biuf" and wanted.dtype.kind in "biuf"
        if are_numbers and given.squeeze().shape == wanted.squeeze().shape:
            given = given.reshape(wanted.shape)
            given = cast if np.array_equal(cast := given.astype(wanted.dtype), given) else given
            return given if isinstance(expected, np.ndarray) else given.tolist()
    return actual
