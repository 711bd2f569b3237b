"""Assignments on nbgrader. Students need only `Checks`, and not the `classroom` extra."""

from rnncourse.grader.setting.checks import Checks
from rnncourse.grader.setting.questions import Question

__all__ = ["Checks", "Question"]
