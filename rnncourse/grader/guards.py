"""Exporters that stop nbgrader's Autograde and Generate Feedback on our assignments.

A class's `nbgrader_config.py` names these exporters, so their names must stay. nbgrader makes its
exporter before it runs or removes anything, and swallows the errors of its hooks.
"""

from pathlib import Path
from typing import Any

from nbconvert.exporters import HTMLExporter, NotebookExporter
from nbgrader.converters import NbGraderException


class AutogradeGuard(NotebookExporter):
    """Refuses to run a whole notebook with the instructor's rights."""

    def __init__(self, parent: Any, **options: Any) -> None:
        _refuse(parent, "run the students' code outside the sandbox", "grade")
        super().__init__(parent=parent, **options)  # type: ignore[no-untyped-call]


class FeedbackGuard(HTMLExporter):
    """Refuses to write marks that may not be final, and that lack any late penalty."""

    def __init__(self, parent: Any, **options: Any) -> None:
        _refuse(parent, "show students marks that are not final", "export")
        super().__init__(parent=parent, **options)  # type: ignore[no-untyped-call]


def _refuse(converter: Any, harm: str, command: str) -> None:
    course = converter.coursedir
    for key in Path(course.root, "keys").glob(f"{course.assignment_id}.py"):
        message = f"That would {harm}. Run `rnnlib class {command} {key.stem}` instead."
        converter.log.error(message)
        raise NbGraderException(message)
