"""What the commands share: finding the student, and the closing report."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from rnncourse.errors import CourseError
from rnncourse.grader import grading
from rnncourse.grader.authoring.assignment import Assignment
from rnncourse.grader.folder import ClassFolder
from rnncourse.grader.migration import migrate
from rnncourse.grader.results import grades, reports, unisolated_runs
from rnncourse.grader.submissions.identity import UNKNOWN
from rnncourse.grader.submissions.people import People
from rnncourse.grader.submissions.roster import Student
from rnnlib.cli.terminal import sanitise
from rnnlib.files import save_backup, write_atomically

SHOWN_MISTAKES, SHOWN_ITEMS, SHOWN_STUDENTS = 5, 12, 3


@contextlib.contextmanager
def lock_and_migrate(folder: ClassFolder) -> Iterator[None]:
    """Hold the class's lock, and first bring its files up to date."""
    with folder.locked():
        migrate(folder)
        folder.guard_nbgrader()
        yield


def find_student(folder: ClassFolder, wanted: str, keys: Sequence[str] | None = None) -> str:
    """Return the key of the student with this id, name or address, among `keys` or the class."""
    people = People(folder)
    absent = "is not a student here" if keys is None else "is nobody who has handed this in"
    if keys is None:
        folders = folder.submitted.glob("*")
        keys = sorted({*people.roster, *people.others, *(each.name for each in folders)})
    found = [wanted] if wanted in keys else people.find(wanted, keys)
    found = [key for key in found if key in people.roster] or found
    if len(found) != 1:
        closest = found or people.closest(wanted, keys)
        choice = sanitise("; ".join(str(people[key]) for key in closest))
        problem = "fits several students" if found else absent
        raise CourseError(f"{wanted!r} {problem}. Give an id. The closest: {choice or 'nobody'}.")
    return found[0]


def set_roster(folder: ClassFolder, students: Sequence[Student] | None) -> None:
    """Replace the roster, if one was given."""
    if students:
        (people := People(folder)).set_roster(students)
        print(f"Students on the roster: {len(students)}.")
        if people.others:
            print(f"Others, who keep their files and marks: {len(people.others)}.")
            print("`grade` moves any work of theirs that now fits one student on the roster.")


def current_rows(folder: ClassFolder, assignment: Assignment) -> list[grades.GradeRow]:
    """Return everyone's grades, with a note for anyone whose grading is out of date."""
    name = assignment.name
    stale = grading.out_of_date(folder, name, folder.students_with_files(name))
    return grades.grade_rows(folder, assignment, stale)


def write_reports(folder: ClassFolder, assignment: Assignment) -> list[grades.GradeRow]:
    """Write the feedback and the summary, print how the class did, and return the grades."""
    rows = current_rows(folder, assignment)
    summary = reports.write_pages(folder, assignment, rows)
    statuses = Counter(row.status for row in rows).most_common()
    print(f"In all: {', '.join(f'{count} {status}' for status, count in statuses) or 'nobody'}.")
    if known := [fault for fault in reports.faults(assignment, rows) if fault.message]:
        print("The commonest mistakes:")
        for fault in known[:SHOWN_MISTAKES]:
            print(f"{len(fault.rows):5}  {fault.question}: {fault.name}")
    if runs := unisolated_runs.runs(folder, assignment.name):
        count = len({key for run in runs for key in run["students"]})
        print(f"Students whose code has been run with --no-isolation: {count}.")
    final, held = sum(row.is_final for row in rows), sum(row.is_held for row in rows)
    print(f"Summary: {summary}")
    print(f"Final marks: {final}. Feedback: {folder.root / folder.course.feedback_directory}")
    if held:
        print(f"NOT FINAL, and held back: {held}. Drafts: {folder.root / reports.DRAFTS}")
    return rows


def print_open_items(rows: Sequence[grades.GradeRow]) -> None:
    """Print what needs a person, and the commands that deal with it."""
    items = grades.open_items(rows)
    print(f"\nThese need a person ({len(items)}):" if items else "\nNothing needs a person.")
    for item, affected in list(items.items())[:SHOWN_ITEMS]:
        more = len(affected) - SHOWN_STUDENTS
        who = "; ".join(str(row.student) for row in affected[:SHOWN_STUDENTS])
        who += f" and {more} more" * (more > 0)
        print(sanitise(f"  {who}: {' '.join(item.split())[:500]}"))
    if len(items) > SHOWN_ITEMS:
        print("  The summary lists the rest.")
    if any(row.key.startswith(UNKNOWN) and row.open_notes for row in rows):
        print("`rnnlib class assign` gives an unknown row to its owner.")
    if any(row.unmarked and row.is_held for row in rows):
        print("`rnnlib class sheet` writes the sheets for marking.")
    if any(note.can_be_settled for row in rows for note in row.open_notes):
        print("`rnnlib class settle` accepts a mark as it is, unless its note gives a command.")


def write_with_backup(file: Path, content: bytes, what: str) -> None:
    """Write a file for the instructor. One that was there, and differs, is kept."""
    backup = save_backup(file) if file.is_file() and file.read_bytes() != content else None
    write_atomically(file, content)
    remark = f" (the one that was there is kept as {backup.name})" if backup else ""
    print(f"{what}: {file}{remark}")
