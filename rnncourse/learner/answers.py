"""A learner's answers: checking them, crediting them, and standing in until they pass."""

import functools
from collections import Counter
from dataclasses import replace
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import display

from rnncourse.checker import Exercise, Result, catalogue, examine
from rnncourse.checker.exercise import Answer
from rnncourse.checker.repair.client import find_faulty_line
from rnncourse.checker.result import ExerciseStatuses, Status
from rnncourse.learner import record
from rnncourse.learner.course_map import link_to_equation

latest: dict[str, Status] = {}  # for each exercise checked in this kernel
_calls = Counter[str]()  # of each stand-in
_used_by_this_cell: dict[str, None] = {}
_said: set[str] = set()  # a trouble with the progress file is told once


def check(answer: Any, name: str | Exercise | None = None) -> Result:
    """Try `answer` on the exercise of its own name, or of `name`. A wrong answer never raises."""
    calls_before = _calls.copy()
    result = examine(answer, name)
    if _calls[result.exercise] > calls_before[result.exercise]:
        advice = f"It calls our `{result.exercise}`, which stands in for yours. Write your own."
        result = Result(result.exercise, "waiting", [advice])
    exercise = None if isinstance(name, Exercise) else catalogue.find(result.exercise)
    result = _with_a_search(result, name if isinstance(name, Exercise) else exercise, answer)
    if exercise is None or answer is exercise.reference or hasattr(answer, "stands_in_for"):
        return result
    latest[exercise.name] = result.status
    if result and (remark := record.add(record.course_folder(), [exercise.name])) not in _said:
        _said.add(remark)
        return replace(result, sentences=[remark] * bool(remark))
    return result


def checked(answer: Answer, name: str | Exercise | None = None) -> Answer:
    """Show the check of `answer`, and return it if it passes. Until then, ours stands in."""
    result = check(answer, name)
    exercise = name if isinstance(name, Exercise) else catalogue.find(result.exercise)
    if result or exercise is None or hasattr(answer, "stands_in_for"):
        display(result)
        return answer
    note = "Until it passes, later cells run on our version."
    if result.status == "failed":
        note += f" To try yours by hand, call `{exercise.name}.yours(...)`."
    display(replace(result, footnote=note))
    return _stand_in(exercise, answer)


def progress(lesson: int) -> ExerciseStatuses:
    """Show which of a lesson's exercises have passed, today or on an earlier day."""
    earlier: dict[str, Status] = dict.fromkeys(record.read(record.course_folder()).passed, "passed")
    statuses = earlier | {name: now for name, now in latest.items() if now != "waiting"}
    names = [exercise.name for exercise in catalogue.exercises_of(lesson)]
    return ExerciseStatuses({name: statuses.get(name, "waiting") for name in names})


def _with_a_search(result: Result, exercise: Exercise | None, answer: Answer) -> Result:
    """Weights set by hand have no wrong line, and finding a mystery's is the learner's task."""
    if result.arguments is None or exercise is None or exercise.judge or exercise.planted:
        return result
    passed = {name for name, status in latest.items() if status == "passed"}
    search = functools.partial(find_faulty_line, exercise, answer, trusted=passed)
    return replace(result, search=search, lesson_link=link_to_equation(exercise.name))


def _stand_in(exercise: Exercise, yours: Answer) -> Answer:
    @functools.wraps(exercise.reference, updated=())
    def stand_in(*args: Any, **kwargs: Any) -> Any:
        _calls[exercise.name] += 1
        _note_use(exercise.name)
        return exercise.reference(*args, **kwargs)

    vars(stand_in).update(stands_in_for=exercise.name, yours=yours)
    return stand_in


def _note_use(name: str) -> None:
    if name in _used_by_this_cell:
        return
    _used_by_this_cell[name] = None
    if shell := get_ipython():
        # Uses between cells, by a widget, must not be charged to the next cell that runs.
        shell.events.register("pre_run_cell", forget_uses)
        shell.events.register("post_run_cell", _report_uses)
    else:
        _report_uses()


def forget_uses(_info: object = None) -> None:
    """Do not tell this cell of the stand-ins that have been called so far."""
    _used_by_this_cell.clear()


def _report_uses(_result: object = None) -> None:
    if _used_by_this_cell:
        print(f"[Used the reference in place of your {', '.join(_used_by_this_cell)}.]")
