"""Storing each file of a download with the student who owns it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache
from pathlib import Path

from rnncourse.errors import CourseError
from rnncourse.grader.folder import ClassFolder
from rnncourse.grader.notes import Note
from rnncourse.grader.submissions.downloads import SubmittedFile, read_download
from rnncourse.grader.submissions.identity import Claim, claim_as_unknown, identify
from rnncourse.grader.submissions.moodle_worksheet import Worksheet
from rnncourse.grader.submissions.notebook import cells_or_empty
from rnncourse.grader.submissions.people import People
from rnncourse.grader.submissions.roster import Student
from rnncourse.grader.submissions.student_files import StudentFiles, is_bookkeeping
from rnncourse.grader.submissions.tables import Table
from rnncourse.grader.submissions.times import to_iso
from rnncourse.grader.submissions.transfers import Transfers


def store(
    folder: ClassFolder,
    assignment: str,
    source: Path,
    owner: Student | None = None,
    worksheet: Table | None = None,
    time: str = "",
    require_match: bool = True,
) -> list[str]:
    """Copy in the files of a folder, zip or notebook. Return the students that they belong to.

    `require_match` refuses a worksheet with no file here. One used as a roster may be an older one.
    """
    if folder.root.is_relative_to(source.resolve()):
        raise CourseError(f"{source} holds the class itself. Name only the students' files.")
    files, people, now = read_download(source), People(folder), to_iso(datetime.now())
    sheet = Worksheet(worksheet)
    work = [file for file in files if not is_bookkeeping(file.parts[-1])]
    files = sheet.copy_to_members(work or files)
    accounts = {file.origin.account for file in files}
    if worksheet and require_match and accounts.isdisjoint(sheet.logins):
        raise CourseError(
            f"None of the participants in {worksheet.path} has a file in {source}. Moodle numbers "
            "them anew for each assignment: download this one's worksheet. For group work, it "
            'needs a column of groups, which --column group="HEADING" can name.'
        )
    claims = identify(files, assignment, list(people.roster.values()), sheet.logins)
    by_student = defaultdict(list)
    earlier = cache(lambda key: StudentFiles(folder, assignment, key).files())
    for file, claim in zip(files, claims, strict=True):
        if owner:
            people.remember_owner(file, claim.student.key, people.register(owner), by_account=True)
        if key := people.owner_of(file, claim.student.key):
            claim = Claim(people[key])
        else:
            claim = _check_account(file, claim, earlier(claim.student.key))
            key = people.register(_resolve_former(file, claim.student, people))
        listed = _worksheet_time(sheet.times.get(file.origin.account, ""), file, earlier(key))
        when = time or file.origin.time or listed
        by_student[key].append(replace(file, time=when, arrived=now, doubt=claim.doubt))
    people.save()
    groups = {key: [key, *Transfers(folder, assignment).group_of(key)] for key in by_student}
    for key, new_files in by_student.items():
        new_files.sort(key=lambda file: (not cells_or_empty(file.content), file.origin.upload))
        for member in groups[key]:
            StudentFiles(folder, assignment, member).add(new_files)
    return list(dict.fromkeys(member for group in groups.values() for member in group))


def _worksheet_time(time: str, file: SubmittedFile, earlier: Sequence[SubmittedFile]) -> str:
    """Return `time`, or "" if the worksheet is out of date, and it is an earlier file's time."""
    dated = [old for old in earlier if old.time and old.origin.account == file.origin.account]
    is_new = time and all(old.digest != file.digest for old in dated)
    moment = datetime.fromisoformat
    return "" if is_new and any(moment(old.time) >= moment(time) for old in dated) else time


def _resolve_former(file: SubmittedFile, student: Student, people: People) -> Student:
    """Return the student, or the one who left the roster and has this file's Canvas number."""
    user = file.origin.canvas_user
    former = (each for each in people.others.values() if user and each.canvas == user)
    return student if student.key in people.roster else next(former, student)


def _check_account(file: SubmittedFile, claim: Claim, earlier: Sequence[SubmittedFile]) -> Claim:
    origin = file.origin
    accounts = {old.origin.account for old in earlier if old.origin.platform == origin.platform}
    if file.is_shared or not origin.platform or not accounts or origin.account in accounts:
        return claim
    return claim_as_unknown(file, origin.name, Note("second-account", (str(claim.student),)))
