"""`examine`: find an answer's exercise, catch any misuse of `check`, and return the verdict."""

from typing import Any

from rnncourse.checker import catalogue
from rnncourse.checker.compare import describe
from rnncourse.checker.diagnose import diagnose
from rnncourse.checker.exercise import Exercise
from rnncourse.checker.learner_code import own_frames, point_at
from rnncourse.checker.result import Result


def examine(answer: Any, name: str | Exercise | None = None) -> Result:
    """Try `answer` on the exercise of its own name, or of `name`. A wrong answer never raises."""
    if not isinstance(name, str | Exercise | None):
        advice = "`check` makes up its own inputs. Give it only the function: `check(rnn_step)`."
        return Result("answer", "failed", [advice])
    if not callable(answer):
        advice = (
            f"`check` was given {describe(answer)}. Give it the function itself, with no "
            "brackets after its name, as in `check(rnn_step)`."
        )
        return Result(str(getattr(name, "name", name) or "answer"), "failed", [advice])
    name = name or str(getattr(answer, "__name__", type(answer).__name__))
    exercise = name if isinstance(name, Exercise) else catalogue.find(name)
    if exercise is None:
        return _no_such_exercise(str(name))
    if hasattr(answer, "stands_in_for"):
        advice = "That is the reference, standing in for yours. Run your exercise's cell again."
        return Result(exercise.name, "waiting", [advice])
    if isinstance(exercise.reference, type) and not isinstance(answer, type):
        advice = f"Give `check` the class itself, as in `check({exercise.name})`."
        return Result(exercise.name, "failed", [advice])
    try:
        return diagnose(exercise, answer)
    except KeyboardInterrupt as interrupt:
        frames = own_frames(interrupt, answer)
        place = [*point_at(*frames[-1]), "Does that loop ever end?"] if frames else []
        return Result(exercise.name, "failed", ["The check was interrupted.", *place])


def _no_such_exercise(name: str) -> Result:
    sentences = [f"No exercise is named `{name}`."]
    if near := catalogue.names_like(name):
        sentences.append(f"Did you mean {' or '.join(f'`{other}`' for other in near)}?")
    sentences.append('Keep the name that was given, or say which you mean: `check(mine, "name")`.')
    return Result(name, "failed", sentences)
