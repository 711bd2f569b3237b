"""What the failed trials show: on which cases, in which outputs, with what side effects."""

from dataclasses import replace
from typing import Any

import numpy as np

from rnncourse.checker.attempts import draw_cases, failing_call
from rnncourse.checker.compare import is_array
from rnncourse.checker.draws import PLANS
from rnncourse.checker.exercise import Answer, Exercise, InvalidResult
from rnncourse.checker.learner_code import (
    explain_error,
    where_raised,
)
from rnncourse.checker.localise import contrast, locate
from rnncourse.checker.result import Result
from rnncourse.checker.trials import Trial, run_trial

EDGES = {
    "one step": "on a sequence of one step",
    "batch of one": "on a batch of one",
    "square": "when all the sizes are equal",
    "zero state": "when the previous state is zero",
    "huge inputs": "on inputs of about 1000",
    "long": "on a long sequence",
}


def explain(exercise: Exercise, answer: Answer, trials: list[Trial], may_draw: bool) -> Result:
    """Describe the plainest failure. An assignment's cases are given, so it may draw no more."""
    shown = min((trial for trial in trials if not trial.passed), key=_plainness)
    printed = shown.attempt.printed.rstrip()
    arguments = failing_call(exercise, answer, shown.case)
    result = Result(exercise.name, "failed", arguments=arguments, printed=printed)
    if isinstance(shown.error, InvalidResult):
        return replace(result, sentences=[str(shown.error)])
    retried = _edges_again(exercise, answer, trials) if may_draw else []
    context = [*_edge_facts([*trials, *retried]), *_describe_call(arguments)]
    if shown.error:
        sentences = [*explain_error(shown.error, answer, exercise.reference), *context]
        return replace(result, sentences=sentences, raised_at=where_raised(shown.error, answer))
    sentences = _side_effects(trials)
    if not shown.wrong:
        return replace(result, sentences=[*sentences, *context])
    place = locate([t.parts for t in trials if t.parts], exercise.tolerance, exercise.backward)
    part = min(shown.wrong, key=lambda part: part.name != place.first)
    remarks, evidence = contrast(part, exercise.tolerance, exercise.backward)
    if part.misfit:
        sentences += [*remarks, *place.sentences, *context]
    else:
        sentences += [*place.sentences, *context, *remarks]
    return replace(
        result,
        sentences=sentences,
        wrong=place.wrong,
        gate=place.gate,
        step=place.step,
        evidence=evidence,
    )


def _plainness(trial: Trial) -> tuple[bool, bool, int]:
    """A crash comes first. Then the smallest case, unless it is square or its numbers huge."""
    size = sum(
        int(np.prod(value.shape)) for value in trial.case.arguments.values() if is_array(value)
    )
    is_crash = trial.error is not None and not isinstance(trial.error, InvalidResult)
    return trial.case.edge in ("square", "huge inputs"), not is_crash, size


def _side_effects(trials: list[Trial]) -> list[str]:
    changed = dict.fromkeys(name for trial in trials for name in trial.attempt.changed)
    sentences = [
        f"Your code changes its argument `{name}`, which the caller still needs. `a += b` and "
        "`a[k] = b` alter `a` itself, and neither `b = a` nor `dict(a)` copies an array. Make a "
        "new one, as `a + b` and `a.copy()` do."
        for name in changed
    ]
    warnings = [trial.attempt.warning for trial in trials if trial.attempt.warning]
    return sentences + [f"NumPy warned: {warning}." for warning in warnings[:1]]


def _edges_again(exercise: Exercise, answer: Answer, trials: list[Trial]) -> list[Trial]:
    """One case can pass by luck, so an edge is tried on others before it is called right."""
    passed = {trial.case.edge for trial in trials if trial.passed} - {None}
    plans = [plan for plan in PLANS if plan[0] in passed]
    cases = [case for seed in (1, 2) for case in draw_cases(exercise, plans, seed, repeats=False)]
    return [run_trial(exercise, answer, case) for case in cases if case.edge]


def _edge_facts(trials: list[Trial]) -> list[str]:
    ordinary = [trial.passed for trial in trials if not trial.case.edge]
    failed = {t.case.edge for t in trials if not t.passed}
    edges = {EDGES[t.case.edge]: t.case.edge not in failed for t in trials if t.case.edge}
    if all(ordinary):
        failing = " and ".join(edge for edge, passed in edges.items() if not passed)
        return [f"It is right on ordinary cases, and fails {failing}."]
    edges.pop(EDGES["huge inputs"], None)  # saturation hides most mistakes, which is no clue
    passing = " and ".join(edge for edge, passed in edges.items() if passed)
    return [f"It is right {passing}."] if passing and not any(ordinary) else []


def _describe_call(arguments: dict[str, Any]) -> list[str]:
    facts = [
        f"`{name}` of shape {tuple(value.shape)}" if is_array(value) else f"`{name}` = {value!r}"
        for name, value in arguments.items()
        if is_array(value) or _is_readable(value)
    ]
    return [f"The smallest failing case has {', '.join(facts)}."] if facts else []


def _is_readable(value: Any) -> bool:
    if isinstance(value, list):
        return len(value) <= 12 and all(isinstance(item, int | float | str) for item in value)
    return isinstance(value, int | float | str | tuple)
