"""Each exercise accepts right answers, and names each of its known mistakes as itself."""

from functools import cache

import numpy as np
import pytest
import torch

from rnncourse.checker.attempts import draw_cases
from rnncourse.checker.catalogue import all_exercises
from rnnlib import check

from right_answers import (
    lesson_20,
    lesson_21,
    lessons_00_12_13,
    lessons_01_to_05,
    lessons_06_to_11,
    lessons_14_to_17,
    lessons_18_19,
)

RIGHT_ANSWERS = vars(lessons_01_to_05) | vars(lessons_06_to_11) | vars(lesson_20) | vars(lesson_21)
RIGHT_ANSWERS |= vars(lessons_00_12_13) | vars(lessons_14_to_17) | vars(lessons_18_19)
each_exercise = pytest.mark.parametrize("exercise", all_exercises(), ids=lambda e: e.name)
draw_once = cache(draw_cases)


@pytest.fixture(autouse=True)
def _same_cases(monkeypatch):
    """An exercise's cases are seeded, so all the answers to it can share them."""
    monkeypatch.setattr("rnncourse.checker.diagnose.draw_cases", draw_once)


@pytest.fixture(autouse=True)
def _no_line_search(monkeypatch):
    """Showing a result starts the search for its line, which `test_repair.py` tests."""
    monkeypatch.setattr("rnncourse.learner.answers.find_faulty_line", lambda *_, **__: None)


def test_names_are_unique():
    names = [exercise.name for exercise in all_exercises()]
    assert len(set(names)) == len(names)


@each_exercise
def test_the_solution_and_two_other_ways_of_writing_it_pass(exercise):
    others = [RIGHT_ANSWERS[f"{exercise.name}__{letter}"] for letter in "ab"]
    for answer in (exercise.variant(exercise.solution), *others):
        result = check(answer, exercise.name)
        assert result.passed, result


@each_exercise
def test_every_known_mistake_is_named_as_itself(exercise):
    assert exercise.mistakes
    for mistake in exercise.mistakes:
        result = check(exercise.wrong_version(mistake))
        assert (result.status, result.mistake) == ("failed", mistake.name), result
        assert mistake.message in str(result)


@each_exercise
@pytest.mark.parametrize("junk", [0, float("nan"), "text", [], {}, (1, 2), object(), [[1], [1, 2]]])
def test_junk_fails_with_no_crash_and_no_guess(exercise, junk):
    result = check(lambda *arguments: junk, exercise.name)
    assert (result.status, result.mistake) == ("failed", None)
    assert result.sentences and result._repr_html_()


@pytest.mark.parametrize(
    "exercise", [e for e in all_exercises() if e.planted], ids=lambda e: e.name
)
def test_a_mystery_keeps_its_secret(exercise):
    result = check(exercise.wrong_version(exercise.planted))
    assert (result.status, result.mistake, result.wrong) == ("waiting", None, ())


SPOILS = {
    "detached": lambda v: v.detach() if torch.is_tensor(v) and v.requires_grad else v,
    "float64": lambda v: v.double() if torch.is_tensor(v) and v.is_floating_point() else v,
    "int32": lambda v: v.int() if torch.is_tensor(v) and v.dtype == torch.long else v,
    "a list": lambda v: v.tolist() if getattr(v, "ndim", 0) else v,
    "a tensor": lambda v: torch.tensor(v) if isinstance(v, np.ndarray) else v,
}
# The lessons convert these, or only look at them.
HARMLESS = {
    "float64": {
        "gradient_by_lag",
        "next_probabilities",
        "jam_open",
        "recurrent_attention",
        "delta_write",
        *(f"{task}_weights" for task in ("hold", "select", "latest", "speak", "first")),
    },
    "a tensor": {"stream_batches"},
}


@each_exercise
@pytest.mark.parametrize("spoil", SPOILS)
def test_right_numbers_in_a_form_that_would_break_a_later_cell_do_not_pass(exercise, spoil):
    changed = []

    def spoilt(value):
        if isinstance(value, dict):
            return {key: spoilt(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(spoilt, value))
        changed.append((new := SPOILS[spoil](value)) is not value)
        return new

    result = check(lambda *arguments: spoilt(exercise.reference(*arguments)), exercise.name)
    assert not (result and any(changed)) or exercise.name in HARMLESS.get(spoil, ())
