"""Assignments on nbgrader. Students need only `Checks`, and not the `classroom` extra."""

from rnncourse.grader.authoring.checks import Checks
from rnncourse.grader.authoring.questions import Question

__all__ = ["Checks", "Question"]
