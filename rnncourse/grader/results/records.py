"""Storing outcomes, and the marks given by hand, which are in nbgrader's gradebook."""

import hashlib
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from nbgrader.api import Gradebook, MissingEntry

from rnncourse.errors import CourseError
from rnncourse.grader.autograde.outcome import NOT_GRADED, Outcome
from rnncourse.grader.autograde.scoring import Mark
from rnncourse.grader.folder import ClassFolder, read_json, write_json
from rnncourse.grader.notes import Note
from rnncourse.grader.submissions.people import People
from rnncourse.grader.submissions.student_files import StudentFiles
from rnncourse.grader.submissions.transfers import Transfer

UNMARKED = (None, "")


class GradebookEntry(NamedTuple):
    """nbgrader's two records of one student's answer to one question."""

    grade: Any
    comment: Any

    @property
    def manual(self) -> tuple[float | None, str]:
        """The points and the comment that a person gave."""
        return self.grade.manual_score, self.comment.manual_comment or ""

    @property
    def is_outdated(self) -> bool:
        """Whether the answer has changed since a person marked it, or commented on it."""
        has_points = (self.grade.manual_score, self.grade.auto_score) != (None, None)
        return self.grade.needs_manual_grade and has_points and self.manual != UNMARKED

    def set_mark(self, points: float | None, comment: str | None, outdated: bool = False) -> None:
        """Set the points and the comment, as the formgrader does. None leaves either as it is."""
        if points is not None:
            self.grade.manual_score, self.grade.needs_manual_grade = points, outdated
        if comment is not None:
            self.comment.manual_comment = comment

    def replace_mark(self, mark: tuple[float | None, str]) -> None:
        """Replace the points and the comment, even with none."""
        self.grade.manual_score, self.comment.manual_comment = mark[0], mark[1] or None
        self.grade.needs_manual_grade = mark[0] is None and self.grade.auto_score is None


def entries(gradebook: Gradebook, assignment: str, key: str) -> dict[str, GradebookEntry]:
    """Return a student's entries by question. There are none until they have been graded."""
    try:
        notebook = gradebook.find_submission_notebook(assignment, assignment, key)
    except MissingEntry:
        return {}
    comments = {each.name.removeprefix("answer-"): each for each in notebook.comments}
    return {grade.name: GradebookEntry(grade, comments[grade.name]) for grade in notebook.grades}


def load_outcome(folder: ClassFolder, assignment: str, key: str) -> Outcome:
    """Return the outcome of a student's last grading."""
    try:
        data = read_json(_outcome_file(folder, assignment, key))
    except FileNotFoundError:
        return Outcome(NOT_GRADED)
    data |= {kind: list(map(Note.from_json, data[kind])) for kind in ("notes", "doubts")}
    data["marks"] = {name: Mark(**mark) for name, mark in data["marks"].items()}
    return Outcome(**data)


def save_outcome(
    folder: ClassFolder, gradebook: Gradebook, name: str, key: str, outcome: Outcome
) -> None:
    """Save the autograder's scores, and leave every mark given by hand as it is."""
    before, stamp = load_outcome(folder, name, key), StudentFiles(folder, name, key).collected_at()
    gradebook.update_or_create_student(key)
    with gradebook.db.no_autoflush:  # or SQLAlchemy warns about the way nbgrader builds one
        gradebook.update_or_create_submission(name, key, timestamp=stamp)
    for question, entry in entries(gradebook, name, key).items():
        text, mark = outcome.written.get(question), outcome.marks.get(question)
        was_outdated = entry.is_outdated
        entry.grade.auto_score = mark.points if mark else None if text else 0
        if entry.manual == UNMARKED:
            entry.grade.needs_manual_grade = entry.grade.auto_score is None
        elif before.status != NOT_GRADED:
            marked_for = _mark_digest(before, question, entry)
            if was_outdated:
                marked_for = before.marked_for.get(question, "")
            is_waiting = entry.manual[0] is None and entry.grade.auto_score is None
            is_changed = marked_for != _mark_digest(outcome, question, entry)
            entry.grade.needs_manual_grade = is_waiting or is_changed
            outcome.marked_for[question] = marked_for
    gradebook.db.commit()
    # Last, since this file is the sign that the student is done.
    write_json(_outcome_file(folder, name, key), asdict(outcome))


def mark_by_hand(
    folder: ClassFolder, name: str, key: str, question: str, points: float, comment: str | None
) -> None:
    """Give one mark, in place of any other."""
    with folder.gradebook() as gradebook:
        if not (by_question := entries(gradebook, name, key)):
            raise CourseError(f"{key} is not graded yet. Run `rnnlib class grade` first.")
        if question not in by_question:
            raise CourseError(f"{question!r} should be one of: {', '.join(sorted(by_question))}.")
        if not 0 <= points <= (maximum := by_question[question].grade.max_score):
            raise CourseError(f"{question} takes from 0 to {maximum:g} points.")
        by_question[question].set_mark(points, comment)
        gradebook.db.commit()


def transfer_marks(folder: ClassFolder, name: str, transfer: Transfer) -> list[str]:
    """Copy a row's marks by hand to its new owners. Return a remark on each that was not."""
    remarks = []
    with folder.gradebook() as gradebook:
        given = entries(gradebook, name, transfer.row)
        transfer.marks = {question: entry.manual for question, entry in given.items()}
        for key in transfer.had:
            copied, not_copied = _copy_marks(folder, gradebook, name, transfer.row, key)
            transfer.marked[key] = copied
            remarks += not_copied
        if given and not transfer.stays_open:
            gradebook.remove_submission(name, transfer.row)
    return remarks


def restore_marks(
    folder: ClassFolder, name: str, transfer: Transfer, emptied: Collection[str]
) -> list[str]:
    """Undo `transfer_marks`. Students in `emptied` have no files left, so all theirs go back."""
    remarks, marks = [], {question: tuple(mark) for question, mark in transfer.marks.items()}
    with folder.gradebook() as gradebook:
        for key, questions in transfer.marked.items():
            by_question = entries(gradebook, name, key)
            if key in emptied:
                remarks += _copy_marks(folder, gradebook, name, key, transfer.row)[1]
                gradebook.remove_submission(name, key)
            else:
                for question, entry in by_question.items():
                    if question in questions and entry.manual == marks[question]:
                        entry.replace_mark(UNMARKED)
        for question, entry in entries(gradebook, name, transfer.row).items():
            if entry.manual == UNMARKED:
                entry.replace_mark(marks.get(question, UNMARKED))
        gradebook.db.commit()
    return remarks


def _copy_marks(
    folder: ClassFolder, gradebook: Gradebook, name: str, source: str, key: str
) -> tuple[list[str], list[str]]:
    """Return the questions whose marks were copied, and a remark on each that was not."""
    marked, counted = (load_outcome(folder, name, each) for each in (source, key))
    given, copied, remarks = entries(gradebook, name, source), [], []
    for question, entry in entries(gradebook, name, key).items():
        points, comment = mark = given[question].manual if given else UNMARKED
        if mark != UNMARKED == entry.manual:
            is_changed = _answer(marked, question) != _answer(counted, question)
            entry.set_mark(*mark, outdated=is_changed or given[question].is_outdated)
            copied.append(question)
        elif mark not in (entry.manual, UNMARKED):
            had = " ".join(filter(None, ["" if points is None else f"{points:g} points.", comment]))
            student = People(folder)[key]
            remarks.append(f"{student} keeps their own mark for {question}. {source} had: {had}")
    gradebook.db.commit()
    return copied, remarks


def _answer(outcome: Outcome, question: str) -> object:
    return outcome.code if question in outcome.marks else outcome.written.get(question)


def _mark_digest(outcome: Outcome, question: str, entry: GradebookEntry) -> str:
    return hashlib.sha256(ascii([_answer(outcome, question), entry.manual]).encode()).hexdigest()


def _outcome_file(folder: ClassFolder, assignment: str, key: str) -> Path:
    return folder.path("autograded", assignment, key) / "outcome.json"
