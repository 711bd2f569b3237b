"""An attempt at a case, set beside what was expected."""

from dataclasses import dataclass

from rnncourse.checker.attempts import Attempt, Case, attempt
from rnncourse.checker.compare import Part, pair_up, same
from rnncourse.checker.exercise import Answer, Exercise, InvalidResult

CUT_OFF = (
    "The numbers are right, but autograd cannot go back through all of your code, so it would not "
    "train. Avoid `.detach()`, `.item()` and `torch.tensor(...)` along the way."
)


@dataclass(frozen=True)
class Trial:
    """An attempt at a case. It has `parts` if it could be compared, and `error` if not."""

    case: Case
    attempt: Attempt
    parts: list[Part]
    error: BaseException | None
    wrong: list[Part]

    @property
    def passed(self) -> bool:
        """Whether all is well."""
        return not (self.error or self.wrong or self.attempt.changed or self.attempt.warning)


def run_trial(exercise: Exercise, answer: Answer, case: Case) -> Trial:
    """Try one case."""
    tried = attempt(exercise, answer, case.arguments)
    if tried.error:
        return Trial(case, tried, [], tried.error, [])
    try:
        parts = pair_up(tried.value, case.expected, exercise.outputs)
    except InvalidResult as unusable:
        return Trial(case, tried, [], unusable, [])
    wrong = [part for part in parts if part.wrong_entries(exercise.tolerance).any()]
    # On huge inputs, a sound sigmoid written with exp has a gradient of NaN.
    if (
        not wrong
        and case.edge != "huge inputs"
        and not same(tried.grads, case.grads, exercise.tolerance)
    ):
        return Trial(case, tried, [], InvalidResult(CUT_OFF), [])
    return Trial(case, tried, parts, None, wrong)
