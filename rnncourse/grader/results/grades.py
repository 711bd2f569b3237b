"""Each student's grade: the autograder's marks, those given by hand, and the terms, combined."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from nbgrader.api import Gradebook

from rnncourse.grader.authoring.assignment import Assignment
from rnncourse.grader.autograde.outcome import GRADED, MISSING, NOT_GRADED, Outcome
from rnncourse.grader.folder import ClassFolder
from rnncourse.grader.notes import Note
from rnncourse.grader.results.records import entries, load_outcome
from rnncourse.grader.submissions import exchange
from rnncourse.grader.submissions.downloads import SubmittedFile
from rnncourse.grader.submissions.identity import UNKNOWN
from rnncourse.grader.submissions.notebook import cells_or_empty
from rnncourse.grader.submissions.people import People
from rnncourse.grader.submissions.roster import Student
from rnncourse.grader.submissions.student_files import StudentFiles
from rnncourse.grader.submissions.times import format_time
from rnncourse.grader.terms import Rules, Terms

EXCUSED = "excused"
TIME_NOTES = ("late-undecided", "time-undecided", "time-contradicted", "time-unconfirmed")
_HOLDING_AN_OVERRIDE = ("total-outdated", "total-out-of", "regrade")
_NOT_HANDED_IN = (
    "Nothing was handed in, so there is no mark. Grade their work when it comes, or run "
    '`rnnlib class adjust` with `--total 0 --reason "Not handed in"`, or with `--excuse`.'
)


@dataclass
class GradeRow:
    """One student's row of the grades. A question's points are None until it is marked."""

    key: str
    student: Student
    outcome: Outcome
    terms: Terms
    out_of: float
    points: dict[str, float | None]
    comments: dict[str, str] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)  # for the instructor
    has_extension: bool = False

    @property
    def status(self) -> str:
        """The outcome's status, or `EXCUSED`."""
        return EXCUSED if self.terms.excused else self.outcome.status

    @property
    def earned(self) -> float:
        """The points for the questions, so far."""
        return round(sum(points or 0 for points in self.points.values()), 2)

    @property
    def days_late(self) -> int | None:
        """The days late, rounded up, or None if that is unknown."""
        return self.terms.days_late(self.outcome.counted)

    @property
    def penalty(self) -> float:
        """The points that are taken off for lateness."""
        return min(self.earned, self.terms.penalty(self.outcome.counted, self.out_of))

    @property
    def total(self) -> float | None:
        """The points after any penalty or override. None if excused, missing or not graded yet."""
        if self.terms.excused or self.terms.total is not None:
            return None if self.terms.excused else self.terms.total
        if self.status in (MISSING, NOT_GRADED):
            return None
        return round(self.earned - self.penalty, 2)

    @property
    def total_text(self) -> str:
        """The total for a message, such as "80 of 100 so far"."""
        if self.total is None:
            return f"no mark ({self.status})"
        return f"{self.total:g} of {self.out_of:g}" + " so far" * bool(self.unmarked)

    @property
    def is_missing(self) -> bool:
        """Whether they handed in nothing, and have been given no total."""
        return self.status == MISSING and self.total is None

    @property
    def unmarked(self) -> list[str]:
        """The written answers that are waiting for a mark."""
        if self.terms.excused or self.terms.total is not None:
            return []
        return [name for name in self.outcome.written if self.points[name] is None]

    @property
    def open_notes(self) -> list[Note]:
        """The notes that the instructor has yet to deal with."""
        return [n for n in self.notes if n not in self.terms.settled and not self.terms.excused]

    def is_held_by(self, note: Note) -> bool:
        """Say whether this note, while it is open, keeps the mark from being final."""
        if self.terms.total is not None:
            return note.code in _HOLDING_AN_OVERRIDE
        return note.holds_mark or self.status != GRADED  # a person must accept a 0 for a bad file

    @property
    def is_final(self) -> bool:
        """Whether the total may reach a platform's gradebook, or the student."""
        is_open = self.unmarked or any(map(self.is_held_by, self.open_notes))
        return self.total is not None and not is_open and not self.key.startswith(UNKNOWN)

    @property
    def is_held(self) -> bool:
        """Whether the student should get a mark, but it is not final."""
        is_dismissed = self.key.startswith(UNKNOWN) and not self.open_notes
        is_owed = self.total is not None or self.status == NOT_GRADED
        return is_owed and not self.is_final and not is_dismissed


def grade_rows(
    folder: ClassFolder, assignment: Assignment, stale: Collection[str] = ()
) -> list[GradeRow]:
    """Return a row for everyone on the roster, and for everyone else who handed this in."""
    people, name, found = People(folder), assignment.name, []
    handed_in, rules = folder.students_with_files(name), Rules(folder, name)
    with folder.gradebook() as gradebook:
        known = (s.id for s in gradebook.students if s.submissions or s.id not in people.others)
        expected = people.roster or [key for key in known if UNKNOWN not in key]
        for key in sorted({*expected, *handed_in}, key=str.casefold):
            outcome = load_outcome(folder, name, key) if key in handed_in else Outcome(MISSING)
            points, out_of = dict.fromkeys(assignment.points), sum(assignment.points.values())
            row = GradeRow(key, people[key], outcome, rules.of(key), out_of, points)
            row.has_extension = rules.has_extension(key)
            marking = list(_load_marks(row, gradebook, name))
            row.notes = [*outcome.notes, *_owner_notes(row, people)]
            row.notes += [*_lateness_notes(folder, name, row), *marking]
            row.notes += [Note("regrade")] * (key in stale)
            found.append(row)
    for unlisted in (row for row in found if row.key not in people.roster and row.earned):
        for row in found:
            if row.key in people.roster and row.outcome.digest == unlisted.outcome.digest:
                row.notes.append(Note("also-under", (unlisted.key,)))
    return found


def open_items(rows: Sequence[GradeRow]) -> dict[str, list[GradeRow]]:
    """Return the rows under each thing that needs a person. What holds a mark back is first."""
    holding, others = defaultdict(list), defaultdict(list)
    for row in sorted(rows, key=lambda row: not row.key.startswith(UNKNOWN)):
        for note in row.open_notes:
            if row.is_held_by(note):
                holding[str(note)].append(row)
            else:
                others[f"{note} (This holds no mark back.)"].append(row)
        for name in row.unmarked if row.is_held else ():
            holding[f"{name} is not marked."].append(row)
        if row.is_missing:
            holding[_NOT_HANDED_IN].append(row)
    return holding | others


def counted_file(folder: ClassFolder, assignment: str, row: GradeRow) -> SubmittedFile | None:
    """Return the notebook that counts, or None if it has changed since it was graded."""
    counted = (row.outcome.file, row.outcome.time, row.outcome.arrived)
    for file in reversed(StudentFiles(folder, assignment, row.key).files(row.terms.handed_in)):
        if (file.parts[-1], file.time, file.arrived) == counted:
            sources = {cell.source for cell in cells_or_empty(file.content)}
            if sources.issuperset(row.outcome.code):
                return file
    return None


def _load_marks(row: GradeRow, gradebook: Gradebook, name: str) -> Iterator[Note]:
    """Fill in the points and comments, and yield notes on them."""
    if row.outcome.status in (MISSING, NOT_GRADED):
        return
    if not (by_question := entries(gradebook, name, row.key)):
        row.outcome = Outcome(NOT_GRADED)
    for question, entry in by_question.items():
        grade, (manual, row.comments[question]) = entry.grade, entry.manual
        if grade.auto_score is not None or manual is not None:
            row.points[question] = round(grade.score, 2)
        expected = grade.max_score if grade.auto_score is None else grade.auto_score
        if entry.is_outdated:
            yield Note("mark-outdated", (question, row.outcome.digest))
        elif manual is not None and manual > grade.max_score:
            yield Note("over-maximum", (question, f"{manual:g}", f"{grade.max_score:g}"))
        elif manual is not None and manual < expected and not row.comments[question]:
            yield Note("no-comment", (question,))
    if row.terms.total is not None and row.terms.total_for != row.outcome.digest:
        yield Note("total-outdated", (row.outcome.digest,))
    if row.terms.total_out_of not in (None, row.out_of):
        yield Note("total-out-of", (f"{row.terms.total_out_of:g}", f"{row.out_of:g}"))
    if by_question and not row.terms.due and (late := grade.assignment.total_seconds_late):
        yield Note("hours-late", (f"{late / 3600:.1f}",))  # by a due date that was set in nbgrader


def _owner_notes(row: GradeRow, people: People) -> Iterator[Note]:
    yield from row.outcome.doubts
    if row.key.startswith(UNKNOWN) and not row.outcome.doubts:
        yield Note("no-owner", (row.outcome.file or "file this",))
    elif people.roster and row.key not in people.roster and not row.key.startswith(UNKNOWN):
        yield Note("not-on-roster")


def _lateness_notes(folder: ClassFolder, name: str, row: GradeRow) -> Iterator[Note]:
    terms, is_late = row.terms, row.outcome.counted.origin.is_late
    if not (terms.due and terms.late_penalty) or terms.total is not None:  # no mark depends on it
        if is_late and (not terms.due or row.days_late is None):
            yield Note("canvas-late")
        if row.days_late is None:
            yield Note("no-time")
    elif row.days_late is None and is_late:
        yield Note("late-undecided", (name, row.key, row.outcome.file))
    elif row.days_late is None:
        yield Note("time-undecided", (name,))
    elif (file := counted_file(folder, name, row)) and file.is_collected:
        if file.digest.hex() in terms.handed_in:
            return
        claimed = format_time(file.time) or "none"
        seen = exchange.first_seen(folder, name, row.key, file)
        if not seen:
            yield Note("time-unconfirmed", (claimed,))
        elif (terms.days_late(replace(file, time=seen)) or 0) > row.days_late:
            yield Note("time-contradicted", (name, row.key, claimed, format_time(seen)))
