"""A question that is marked by machine: its solution, its mistakes and its cases."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from rnncourse.checker.attempts import Attempt, Case, Replay, attempt, draw_cases
from rnncourse.checker.draws import PLANS, Draw, Plan
from rnncourse.checker.exercise import Answer, Exercise, Mistake
from rnncourse.grader.authoring.codec import failed_attempt
from rnncourse.grader.authoring.partial_credit import share_earned

ORDINARY_CASES, LONG_CASES, LONG_TIME = 6, 2, 40


@dataclass(frozen=True, eq=False)
class Question:
    """An autograded question, which marks the student's version of `answer`.

    Attributes:
        arguments, outputs, backward, mistakes: as in `Exercise`.
        slips: mistakes small enough to earn half of the points.
        uses: earlier answers that this one may call. A wrong one is replaced by its solution.
        through, wanted: for weights set by hand. `through(answer(), *arguments)` must give
            `wanted(*arguments)`, and the mistakes are edits to `wanted`.
    """

    answer: Answer
    points: float
    arguments: Callable[[Draw], tuple[Any, ...]]
    _: KW_ONLY
    outputs: str = "the result"
    backward: bool = False
    mistakes: Sequence[Mistake] = ()
    slips: Sequence[Mistake] = ()
    uses: Sequence[Answer] = ()
    through: Answer | None = None
    wanted: Answer | None = None

    @property
    def name(self) -> str:
        """The name of the function that the student writes."""
        return self.answer.__name__

    @cached_property
    def exercise(self) -> Exercise:
        """The question as an `Exercise`, for the checker."""
        mistakes = [*self.mistakes, *self.slips]
        reference = self.wanted or self.answer
        return Exercise(reference, self.arguments, self.outputs, mistakes, self.backward)

    def cases(self, seed: int | None = None) -> list[Case]:
        """Return the hidden cases for a seed, or else the visible ones."""
        plans = PLANS if seed is None else _hidden_plans(seed)
        cases = draw_cases(self.exercise, plans, seed or 0)
        if self.through:  # weights that leak are right for a while
            long = [(None, LONG_TIME + k, 1, 1, 1) for k in range(LONG_CASES)]
            cases += [replace(c, edge="long") for c in draw_cases(self.exercise, long, seed or 0)]
        return cases

    def partial_credit(self, replay: Replay, mistake: str | None) -> tuple[float, str]:
        """Return the points that a partly right answer earns, and the reason for the student."""
        is_a_slip = any(slip.name == mistake for slip in self.slips)
        share, reason = share_earned(self.exercise, replay, is_a_slip)
        return round(self.points * share, 2), reason


def run_weights(
    exercise: Exercise, through: Answer, weights: Attempt, cases: Sequence[Case]
) -> Replay:
    """Run hand-set weights on each case, with code that the student cannot have altered."""
    if weights.error:
        return Replay(cases, [weights] * len(cases))
    runs = [attempt(exercise, partial(through, weights.value), case.arguments) for case in cases]
    problem = next((run.error for run in runs if run.error), None)
    refusal = failed_attempt(f"These weights cannot be run. {problem}")
    return Replay(cases, [refusal] * len(cases) if problem else runs)


def _hidden_plans(seed: int) -> list[Plan]:
    """Return the plans of the hidden cases: the visible edge cases, with other sizes."""
    rng = np.random.default_rng(seed)
    plans: list[Plan] = []
    for edge in [None] * ORDINARY_CASES + [plan[0] for plan in PLANS if plan[0]]:
        time, batch, inputs, hidden = (int(size) for size in rng.permutation(range(3, 9))[:4])
        if edge == "square":
            time = batch = inputs = hidden
        time, batch = 1 if edge == "one step" else time, 1 if edge == "batch of one" else batch
        plans.append((edge, time, batch, inputs, hidden))
    return plans
