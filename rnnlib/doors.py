"""Every door from the library to the course. Each was released, so copies of lessons use it.

A door only forwards, and imports the course when it is first used.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any

# For each module of the library: the names that it offers, by their module in `rnncourse`.
DOORS = {
    "rnnlib": {"learner.answers": "check"},
    "rnnlib.classroom": {"grader.setting.checks": "Checks", "grader.setting.questions": "Question"},
    "rnnlib.cli": {"cli": "parse_course_command"},
    "rnnlib.course.slides": {"figures.slides": "main"},
    "rnnlib.exercises": {
        "checker": "Draw Exercise Mistake Result Shortfall",
        "learner.answers": "check progress yours_or_reference",
    },
    "rnnlib.text.highlighting": {"figures.labelled_lines": "KINDS Line label_line python_lines"},
    "rnnlib.viz": {
        "figures.benches": "cell_bench gain_bench plot_run",
        "figures.highlighter": "highlighter",
        "figures.results": "plot_attention plot_seeds plot_table",
    },
    "rnnlib.viz.benches": {"figures.benches": "cell_bench gain_bench gradient_at_gain plot_run"},
}
COURSE_COMMANDS = {
    "start": "copy the lessons into a folder, and open JupyterLab there",
    "restore": "get a fresh copy of a lesson, keeping the old",
    "progress": "show what you have done, and what to open next",
    "class": "set and grade assignments, on nbgrader",
}


def door(module: str) -> tuple[list[str], Callable[[str], Any]]:
    """Return the names that a module forwards, and the `__getattr__` that does it."""
    homes = {name: home for home, names in DOORS[module].items() for name in names.split()}

    def forward(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return getattr(import_module(f"rnncourse.{homes[name]}"), name)

    return list(homes), forward
