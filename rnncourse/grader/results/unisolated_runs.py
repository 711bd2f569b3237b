"""The lasting record of each time that students' code ran outside the sandbox."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from rnncourse.grader.folder import ClassFolder, read_json, write_json
from rnncourse.grader.submissions.times import to_iso


def runs(folder: ClassFolder, assignment: str) -> list[dict[str, Any]]:
    """Return the `time` and the `students` of each run, the oldest first."""
    file = _file(folder, assignment)
    return read_json(file)["runs"] if file.exists() else []


def record(folder: ClassFolder, assignment: str, keys: Sequence[str]) -> None:
    """Add a run. A regrade does not remove it, since it cannot undo what that code did."""
    run = {"time": to_iso(datetime.now()), "students": list(keys)}
    write_json(_file(folder, assignment), {"runs": [*runs(folder, assignment), run]})


def _file(folder: ClassFolder, assignment: str) -> Path:
    return folder.root / "unisolated" / f"{assignment}.json"
