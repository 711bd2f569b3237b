"""Students, as class lists and the platforms' gradebooks give them."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rnncourse.errors import CourseError
from rnncourse.grader.submissions.names import name_orders, simplify, strip_accents
from rnncourse.grader.submissions.platforms import MOODLE, Origin
from rnncourse.grader.submissions.tables import Table

_CANVAS_NON_STUDENTS = ("points possible", "student, test", "test student")
_PARTICIPANT = re.compile(r"(?:Participant|Teilnehmer/in) ?(\d+)")
# What a report prints under its list: "Total: 2", "Total 2", "2 students", "Printed: 2 March".
_FOOTER = re.compile(
    r"[^\d:@]+:(\s.*|\d*)"
    r"|((grand |sub)?total( \w+)?|summe|gesamt|insgesamt|anzahl|effectif)\b[\W\d]*"
    r"|\d+ (students|records|rows|studierende|étudiants)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Student:
    """`aliases` are their other ids. `canvas` is their user number there, if that is known."""

    id: str
    name: str = ""
    email: str = ""
    aliases: Sequence[str] = ()
    canvas: str = ""

    @property
    def key(self) -> str:
        """The id in nbgrader's gradebook, which is also a folder's name on any system."""
        reserved = re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?", self.id)
        if re.fullmatch(r"[A-Za-z0-9]([\w.@-]{0,60}[A-Za-z0-9])?", self.id, re.A) and not reserved:
            return self.id
        safe = re.sub(r"[^a-z0-9]+", "-", strip_accents(self.id))[:30].strip("-") or "student"
        return f"{safe}-{hashlib.sha256(self.id.encode(errors='replace')).hexdigest()[:6]}"

    @property
    def participant(self) -> str:
        """Their number in the one Moodle assignment whose worksheet they were read from."""
        found = filter(None, map(_PARTICIPANT.fullmatch, [*self.aliases, self.id]))
        return next((match[1] for match in found), "")

    def __str__(self) -> str:
        return f"{self.name} ({self.key})" if self.name else self.key


class StudentIndex:
    """Finds students by any of their ids, names and addresses."""

    def __init__(self, students: Iterable[Student]) -> None:
        self.students = list(students)
        self._by_form: dict[str, set[Student]] = defaultdict(set)
        for each in self.students:
            labels = [each.id, each.key, each.email, each.email.partition("@")[0], *each.aliases]
            for form in {*map(simplify, labels), *name_orders(each.name)}:
                self._by_form[form].add(each)

    def lookup(self, text: str) -> set[Student]:
        """Return the students who have this id, name or e-mail address."""
        return set().union(*(self._by_form.get(form, set()) for form in name_orders(text)))

    def with_account(self, origin: Origin) -> set[Student]:
        """Return the students who have this account's number on Moodle or Canvas."""
        if origin.platform == MOODLE:
            return {each for each in self.students if each.participant == origin.number}
        return {each for each in self.students if each.canvas == origin.canvas_user != ""}


def parse_roster(table: Table) -> list[Student]:
    """Return a table's students, each of whom must have an id of their own."""
    students: dict[str, Student] = {}
    for index, student in students_in(table):
        is_bare = not (student.name or student.email or student.participant)
        if is_bare and " " in student.id and table.columns.keys() & {"name", "last", "email"}:
            raise CourseError(
                f"{table.path}, row {index + 1}, has only {student.id!r}. If that is a student, "
                "fill in the row. If not, delete it."
            )
        if students.setdefault(student.key.lower(), student) != student:
            raise CourseError(
                f"{table.path}, row {index + 1}, is the second student with the id "
                f"{student.id!r}. Give each student an id of their own."
            )
    if not students:
        raise CourseError(f"{table.path} has headings, but no students under them.")
    return list(students.values())


def students_in(table: Table) -> Iterator[tuple[int, Student]]:
    """Yield each student, with the index of their row."""
    if not table.columns.keys() & {"id", "name", "first", "last", "email", "canvas", "participant"}:
        raise CourseError(
            f"{table.path} has no row of headings that is known here. Use some of: Student ID, "
            'Name, Email. Or name your own, as in --column id="Numer albumu".'
        )
    for index, row in table.body():
        if student := _student_in(table, row):
            yield index, student


def _student_in(table: Table, row: list[str]) -> Student | None:
    # A spreadsheet is told to keep leading zeros by ="0123" or '0123. Brightspace writes #0123.
    given = [re.sub(r"""^="(.*)"$|^['#](.*)$""", r"\1\2", each) for each in table.values(row, "id")]
    ids = [each for each in given if each and not _PARTICIPANT.fullmatch(each)]
    numbered = [table.value(row, "participant"), *filter(_PARTICIPANT.fullmatch, given)]
    participant = [f"Participant {number}" for number in re.findall(r"\d+", " ".join(numbered))[:1]]
    name = _name_in(table, row)
    email, canvas = table.value(row, "email"), table.value(row, "canvas")
    # A participant's number changes with the assignment, so an address makes a better id.
    first, *others = [*(ids or filter(None, [email or canvas])), *participant] or [name]
    is_extra = {name.lower(), table.value(row, "last").lower()} & {*_CANVAS_NON_STUDENTS}
    is_footer = _FOOTER.fullmatch(" ".join(" ".join(row).split()))
    if is_extra or is_footer or not re.search(r"\w", first + name):
        return None
    return Student(first, name, email, tuple(others), canvas)


def _name_in(table: Table, row: list[str]) -> str:
    """Return the whole name. Beside a surname, the column `Name` may hold it all, or the rest."""
    name, first, last = (table.value(row, kind) for kind in ("name", "first", "last"))
    words, wanted = (set(re.findall(r"\w+", strip_accents(each))) for each in (name, last))
    return name if name and (not last or words > wanted) else f"{first or name} {last}".strip()
