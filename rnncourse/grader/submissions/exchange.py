"""When a file reached nbgrader's exchange, by the one clock there that a student cannot set."""

import glob
from datetime import datetime
from pathlib import Path

from rnncourse.grader.folder import ClassFolder
from rnncourse.grader.submissions.downloads import SubmittedFile, read_file
from rnncourse.grader.submissions.times import to_iso


def first_seen(folder: ClassFolder, assignment: str, key: str, file: SubmittedFile) -> str:
    """Return the earliest time at which the exchange had these very bytes, or "" if it has none.

    The folder's name, `timestamp.txt` and the time of modification all come from the student's own
    program. The time of the last change of status, `st_ctime`, comes from the system.
    """
    if not (root := folder.config.Exchange.get("root")):
        return ""
    inbound = folder.root / root / folder.course.course_id / "inbound"
    copies: list[Path] = list(inbound.glob(glob.escape(f"{key}+{assignment}+") + "*/*"))
    times = [
        max(copy.lstat().st_ctime, copy.parent.lstat().st_ctime)
        for copy in copies
        if copy.name == file.parts[-1] and read_file(copy).digest == file.digest
    ]
    return to_iso(datetime.fromtimestamp(min(times))) if times else ""
