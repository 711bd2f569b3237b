"""Filing delivered files with the students whom they belong to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache
from pathlib import Path

from rnncourse.errors import CourseError
from rnncourse.grader.folder import ClassFolder
from rnncourse.grader.handin.deliveries import Delivered, read_delivery
from rnncourse.grader.handin.handover import Handovers
from rnncourse.grader.handin.identity import Claim, identify, unplaced
from rnncourse.grader.handin.people import People
from rnncourse.grader.handin.receipts import HandedIn, is_ours
from rnncourse.grader.handin.roster import Student
from rnncourse.grader.handin.submission import cells_if_any
from rnncourse.grader.handin.tables import Table
from rnncourse.grader.handin.times import kept
from rnncourse.grader.handin.worksheets import Worksheet
from rnncourse.grader.notes import Note


def take_in(
    folder: ClassFolder,
    assignment: str,
    source: Path,
    owner: Student | None = None,
    worksheet: Table | None = None,
    time: str = "",
    must_fit: bool = True,
) -> list[str]:
    """Copy in the files of a folder, zip or notebook. Return the students that they belong to.

    A roster may be another assignment's worksheet. Without `must_fit`, that is no mistake.
    """
    if folder.root.is_relative_to(source.resolve()):
        raise CourseError(f"{source} holds the class itself. Name only the students' files.")
    files, people, now = read_delivery(source), People(folder), kept(datetime.now())
    sheet = Worksheet(worksheet)
    files = sheet.shared_out([file for file in files if not is_ours(file.parts[-1])] or files)
    if worksheet and must_fit and sheet.logins.keys().isdisjoint(f.origin.account for f in files):
        raise CourseError(
            f"None of the participants in {worksheet.path} has a file in {source}. Moodle numbers "
            "them anew for each assignment: download this one's worksheet. For group work, it "
            'needs a column of groups, which --column group="HEADING" can name.'
        )
    claims = identify(files, assignment, list(people.roster.values()), sheet.logins)
    by_student = defaultdict(list)
    earlier = cache(lambda key: HandedIn(folder, assignment, key).files())
    for file, claim in zip(files, claims, strict=True):
        if owner:
            people.remember(file, claim.student.key, people.note(owner))
        if key := people.owner_of(file, claim.student.key):
            claim = Claim(people[key])
        else:
            claim = _unless_a_namesake(file, claim, earlier(claim.student.key))
            key = people.note(_unless_they_left(file, claim.student, people))
        listed = _unless_outdated(sheet.times.get(file.origin.account, ""), file, earlier(key))
        when = time or file.origin.time or listed
        by_student[key].append(replace(file, time=when, arrived=now, doubt=claim.doubt))
    people.save()
    groups = {key: [key, *Handovers(folder, assignment).group_of(key)] for key in by_student}
    for key, own in by_student.items():
        own.sort(key=lambda file: (not cells_if_any(file.content), file.origin.upload))
        for member in groups[key]:
            HandedIn(folder, assignment, member).add(own)
    return list(dict.fromkeys(member for group in groups.values() for member in group))


def _unless_outdated(time: str, file: Delivered, earlier: Sequence[Delivered]) -> str:
    """A worksheet that is older than the download has the time of the file before this one."""
    dated = [old for old in earlier if old.time and old.origin.account == file.origin.account]
    is_new = time and all(old.digest != file.digest for old in dated)
    moment = datetime.fromisoformat
    return "" if is_new and any(moment(old.time) >= moment(time) for old in dated) else time


def _unless_they_left(file: Delivered, student: Student, people: People) -> Student:
    """Someone who is no longer on the roster is still known by their number on Canvas."""
    left = (each for each in people.others.values() if each.canvas == file.origin.canvas_user != "")
    return student if student.key in people.roster else next(left, student)


def _unless_a_namesake(file: Delivered, claim: Claim, earlier: Sequence[Delivered]) -> Claim:
    origin = file.origin
    accounts = {old.origin.account for old in earlier if old.origin.platform == origin.platform}
    if file.is_shared or not origin.platform or not accounts or origin.account in accounts:
        return claim
    return unplaced(file, origin.name, Note("second-account", (str(claim.student),)))
