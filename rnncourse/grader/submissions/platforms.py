"""What the name that a platform gave to a file says about it."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from rnncourse.grader.submissions.times import parse_worded_time, to_iso
from rnnlib.text.file_reader import normalise_text

CANVAS, MOODLE, BRIGHTSPACE, BLACKBOARD = "Canvas", "Moodle", "Brightspace", "Blackboard"
_NAME_PATTERNS = [
    (MOODLE, r"(?:Participant|Teilnehmer.?in)_(?P<number>\d+)_assignsubmission_.*"),
    (MOODLE, r"(?P<name>.+?)_(?P<number>\d+)_assignsubmission_.*"),
    (BLACKBOARD, r"(?P<number>.+?_[^_\s]+)_attempt_(?P<stamp>\d{4}(?:-\d\d){5})(_.+|\.txt)"),
    (BRIGHTSPACE, r"(?P<number>\d+-\d+) - (?P<name>.+?) - (?P<time>.+?\d [AP]M)( - .+)?"),
    (CANVAS, r"(?P<late>LATE_)?(?P<number>anon_[A-Za-z0-9]+)_(?P<upload>\d{3,18})_.+"),
    (CANVAS, r"(?P<name>[^_\s]*)_(?P<late>(?i:late)_)?(?P<number>\d+)_(?P<upload>\d{3,18})_.+"),
]


@dataclass(frozen=True)
class Origin:
    """Where a file came from. All is empty for one that no platform named.

    Attributes:
        label: the name that the platform gave to the file, or to its folder.
        number: the platform's own for the student. It is no id on a roster. Blackboard gives
            the assignment's title and then the user name, and either may have a `_` in it.
        upload: Canvas's number for the file. A later file has a greater one.
    """

    platform: str = ""
    label: str = ""
    number: str = ""
    name: str = ""
    upload: int = 0
    is_late: bool = False
    time: str = ""

    @property
    def account(self) -> str:
        """The platform and its number for the student, which all their files share."""
        return self.platform and f"{self.platform} {self.number}"

    @property
    def canvas_user(self) -> str:
        """The `ID` in Canvas's gradebook, unless the work is anonymous or from elsewhere."""
        return self.number if self.platform == CANVAS and self.number.isdigit() else ""


def origin_of(parts: Sequence[str]) -> Origin:
    """Parse the outermost part of the path that a platform named. The student named the rest."""
    for part in parts:
        for platform, pattern in _NAME_PATTERNS:
            if match := re.fullmatch(pattern, part[:500]):
                groups = match.groupdict("")
                name, upload = normalise_text(groups.get("name", "")), int(groups.get("upload", 0))
                is_late, time = bool(groups.get("late")), _time_in(groups)
                return Origin(platform, part, groups["number"], name, upload, is_late, time)
    return Origin()


def moodle_folder(name: str, participant: str) -> str:
    """Return the name of a participant's folder, in a download or in a zip of feedback."""
    name = re.sub(r"[_/\\]", " ", name) or "Participant"
    return f"{name}_{participant}_assignsubmission_file"


def is_blackboard_receipt(name: str) -> bool:
    """Tell whether this is the page of details that Blackboard adds to every attempt."""
    return origin_of([name]).platform == BLACKBOARD and bool(re.search(r"(-\d\d){5}\.txt$", name))


def _time_in(groups: dict[str, str]) -> str:
    with contextlib.suppress(KeyError, ValueError, OverflowError):
        return to_iso(datetime.strptime(groups["stamp"], "%Y-%m-%d-%H-%M-%S"))
    return parse_worded_time(groups["time"]) if "time" in groups else ""
