"""How wrong a result is, so that the search can tell when a mutation is a partial fix."""

from collections.abc import Iterable

import numpy as np

from rnncourse.checker.compare import Part
from rnncourse.checker.exercise import InvalidResult
from rnncourse.checker.trials import Trial
from rnnlib.arrays import to_numpy


def faults_in(trials: Iterable[Trial | None]) -> set[str]:
    """Name what is wrong in any of these. An error is not compared with anything else."""
    faults: set[str] = set()
    for trial in trials:
        if trial is None or trial.error:
            return {"an error"}
        faults.update(part.name for part in trial.wrong)
        faults.update(f"{name} is changed" for name in trial.attempt.changed)
        faults.update(["a warning"] * bool(trial.attempt.warning))
    return faults


def closeness_of(trial: Trial, tolerance: float) -> float:
    """Score a result, from -2 for a crash to 2 for one that is right."""
    if trial.error:
        return -1 if isinstance(trial.error, InvalidResult) else -2
    scores = [2.0] * (len(trial.parts) - len(trial.wrong))
    scores += [0 if part.mismatch else 0.1 + _similarity(part, tolerance) for part in trial.wrong]
    side_effects = len(trial.attempt.changed) + bool(trial.attempt.warning)
    return float(np.mean(scores)) - 0.3 * side_effects


def _similarity(part: Part, tolerance: float) -> float:
    """Score the numbers of a wrong part, from 0 to 1."""
    try:
        a, b = (to_numpy(each).astype(float) for each in (part.yours, part.expected))
    except (TypeError, ValueError, RuntimeError, OverflowError):  # they are not plain numbers
        return 0
    if a.shape != b.shape:
        return 0
    with np.errstate(all="ignore"):
        error = np.linalg.norm(a - b) / (np.linalg.norm(b) + 1e-9)
        right = (abs(a - b) <= tolerance * abs(b)).mean()
    return float(right + np.nan_to_num(1 / (1 + error))) / 2
