"""Due dates, late penalties and overrides, for a whole class and for single students."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from typing import Any

from rnncourse.grader.folder import ClassFolder, read_json, write_json
from rnncourse.grader.notes import Note
from rnncourse.grader.submissions.downloads import SubmittedFile
from rnncourse.grader.submissions.platforms import CANVAS

BEST, LATEST = "best", "latest"


@dataclass(frozen=True)
class Terms:
    """One student's terms for one assignment.

    Attributes:
        count: which notebook counts: `BEST`, `LATEST`, or its number from 1.
        late_penalty: the percentage of the full points that each day, or part of one, costs.
        handed_in: the times that the instructor gave, by the digests of the notebooks.
        total: an override. `total_for` is the digest of the answers when it was given, and
            `total_out_of` is what the assignment was then worth.
        settled: the notes that the instructor has seen, and accepts.
    """

    count: str = BEST
    due: str = ""
    late_penalty: float = 0
    excused: bool = False
    handed_in: Mapping[str, str] = field(default_factory=dict)
    total: float | None = None
    total_for: str = ""
    total_out_of: float | None = None
    reason: str = ""
    settled: Sequence[Note] = ()

    def days_late(self, file: SubmittedFile) -> int | None:
        """Return the days late, rounded up, or None if the file's time is unknown."""
        if not self.due or not file.parts[-1]:
            return 0
        if file.time:
            return max(0, math.ceil(self._time_past_due(file.time) / timedelta(days=1)))
        is_on_time = file.origin.platform == CANVAS and not file.origin.is_late
        arrived_in_time = file.arrived and self._time_past_due(file.arrived) <= timedelta()
        return 0 if is_on_time or arrived_in_time else None

    def penalty(self, file: SubmittedFile, full_points: float) -> float:
        """Return the points that the file's lateness costs."""
        return round((self.days_late(file) or 0) * self.late_penalty / 100 * full_points, 2)

    def _time_past_due(self, time: str) -> timedelta:
        """Ignore seconds: platforms show whole minutes, so the due minute itself is on time."""
        moment, due = (datetime.fromisoformat(each).replace(second=0) for each in (time, self.due))
        return moment - due


class Rules:
    """The stored terms of an assignment. A student's own override the class's, field by field."""

    def __init__(self, folder: ClassFolder, assignment: str) -> None:
        self._file = folder.root / "rules" / f"{assignment}.json"
        stored = read_json(self._file) if self._file.exists() else {}
        self._class: dict[str, Any] = stored.get("class", {})
        self._students: dict[str, dict[str, Any]] = stored.get("students", {})

    def of(self, key: str | None) -> Terms:
        """Return a student's terms, or for None the class's."""
        terms = self._class | self._students.get(key or "", {})
        terms["settled"] = tuple(map(Note.from_json, terms.get("settled", ())))
        return Terms(**terms)

    def has_extension(self, key: str) -> bool:
        """Return whether the student's own due date is later than the class's."""
        own, usual = self.of(key).due, self.of(None).due
        return bool(usual) and datetime.fromisoformat(own) > datetime.fromisoformat(usual)

    def settle(self, key: str, notes: Sequence[Note]) -> None:
        """Save the notes that are accepted for a student, in place of any before."""
        self.change(key, settled=[asdict(Note(note.code, note.subjects)) for note in notes])

    def change(self, key: str | None, clear: bool = False, **terms: Any) -> None:
        """Set the terms that are not None, for a student or for the class, and save them."""
        own = self._students.setdefault(key, {}) if key else self._class
        if clear:
            own.clear()
        own |= {name: value for name, value in terms.items() if value is not None}
        write_json(self._file, {"class": self._class, "students": self._students})
