"""Naming what an answer does wrong, from its behaviour on every case."""

import contextlib
import itertools
from collections.abc import Iterator

import numpy as np

from rnncourse.checker.attempts import attempt
from rnncourse.checker.compare import Part, is_array, quoted, same
from rnncourse.checker.exercise import Exercise, Mistake
from rnncourse.checker.trials import Trial, run_trial

Finding = tuple[str, str]  # a mistake's name, and what to say
MAX_PAIRED = 18  # with more known mistakes than this, trying every pair is slow
NO_MEAN = "Look for a sum in place of a mean, or for a division by the wrong count."
ONE_LESS = "`np.cov` and PyTorch's `std` and `var` divide by n - 1. `np.std` divides by n."
# The factors (n + a)**p / n**q, as (a, p, q), that come of dividing by the wrong count.
FACTORS = {"n": (0, 1, 0), "n / (n - 1)": (-1, -1, -1), "√(n / (n - 1))": (-1, -0.5, -0.5)}
FACTORS |= {"1 / n": (0, 0, 1), "(n - 1) / n": (-1, 1, 1), "√((n - 1) / n)": (-1, 0.5, 0.5)}


def behaves_like(exercise: Exercise, trials: list[Trial], *mistakes: Mistake) -> bool:
    """Tell whether the answer acts as these mistakes do together. Crashing alike is not enough."""
    if all(trial.passed or trial.attempt.error for trial in trials):
        return False
    known = exercise.wrong_version(*mistakes)
    return all(
        t.attempt.behaves_like(attempt(exercise, known, t.case.arguments), exercise.tolerance)
        for t in trials
    )


def findings(exercise: Exercise, trials: list[Trial]) -> list[Finding]:
    """Return what can be proved of an answer that is like no single known mistake."""
    wrong = {part.name: None for trial in trials for part in trial.wrong}
    first = [part for trial in trials for part in trial.parts if [part.name] == [*wrong][:1]]
    if not wrong or (
        _varies([p.expected for p in first]) and not _varies([p.yours for p in first])
    ):
        return []  # a result that ignores the arguments shows nothing
    found = [(m.name, m.message) for m in exercise.mistakes if m.proved_by in wrong]
    if any(trial.error or any(part.problem for part in trial.parts) for trial in trials):
        return found
    is_telling = any(_is_telling(p) or isinstance(p.yours, list) for t in trials for p in t.wrong)
    more = _pair(exercise, trials) if is_telling else []
    more = more or [*_by_output(exercise, trials, set(wrong))]
    more = more or [*_wrong_count(trials, first, exercise.tolerance)][:1]
    return found + [finding for finding in more if finding[0] not in dict(found)]


def _varies(values: list[object]) -> bool:
    return not all(same(value, values[0], 0) for value in values)


def _pair(exercise: Exercise, trials: list[Trial]) -> list[Finding]:
    """Name two known mistakes that together give the answer's results, if no other two do."""
    if len(exercise.mistakes) > MAX_PAIRED:
        return []
    pairs = []
    for pair in itertools.combinations(exercise.mistakes, 2):
        with contextlib.suppress(ValueError, SyntaxError):  # one edit overwrites the other
            if behaves_like(exercise, trials, *pair):
                pairs.append(pair)
    certain = [known for known in exercise.mistakes if pairs and all(known in p for p in pairs)]
    return [(known.name, f"Leaving the other mistake aside: {known.message}") for known in certain]


def _by_output(exercise: Exercise, trials: list[Trial], wrong: set[str]) -> Iterator[Finding]:
    """Name each known mistake that alone accounts for some outputs, and spoils no right one."""
    matches, tolerance = [], exercise.tolerance
    for known in exercise.mistakes:
        version, spoilt, alike = exercise.wrong_version(known), set[str](), set(wrong)
        for trial in (trial for trial in trials if alike):
            theirs = run_trial(exercise, version, trial.case)
            spoilt |= {part.name for part in theirs.wrong}
            values = {part.name: part.yours for part in theirs.parts}
            alike &= {p.name for p in trial.parts if same(p.yours, values.get(p.name), tolerance)}
        alike &= {part.name for trial in trials for part in trial.wrong if _is_telling(part)}
        if alike and spoilt <= wrong:
            matches.append((known, alike))
    for known, alike in matches:
        if not any(other is not known and alike <= outputs for other, outputs in matches):
            where = quoted(next(p.name for trial in trials for p in trial.wrong if p.name in alike))
            yield known.name, f"In {where}, leaving any other mistake aside: {known.message}"


def _is_telling(part: Part) -> bool:
    """Too many mistakes give the same count, the same flag, zeros or NaN."""
    is_real = is_array(part.yours) or isinstance(part.yours, float)
    return is_real and bool((abs(np.nan_to_num(part.yours)) > 1e-4).any())


def _wrong_count(trials: list[Trial], parts: list[Part], tolerance: float) -> Iterator[Finding]:
    """Name a factor that follows one of the sizes from case to case."""
    if len(parts) != len(trials) or not all(_is_telling(p) and not p.mismatch for p in parts):
        return
    for name, axis, factor in itertools.product(trials[0].case.arguments, range(3), FACTORS):
        shapes = [getattr(trial.case.arguments[name], "shape", ()) for trial in trials]
        sizes = [shape[axis] if axis < len(shape) else 1 for shape in shapes]
        a, p, q = FACTORS[factor]
        if len(set(sizes) - {0, 1}) > 1 and all(
            n + a < 1 or same(part.yours, part.expected * (n + a) ** p / n**q, tolerance)
            for part, n in zip(parts, sizes, strict=True)
        ):
            said = f"In {quoted(parts[0].name)}, yours is {factor} times what it should be, where n"
            yield "wrong count", f"{said} is `{name}.shape[{axis}]`. {ONE_LESS if a else NO_MEAN}"
