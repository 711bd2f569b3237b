"""Grading one student: every file that they handed in, and which of them counts."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from nbformat import NotebookNode

from rnncourse.grader.authoring.assignment import Assignment, given_texts
from rnncourse.grader.autograde.scoring import STOP_FAULTS, Mark, score_code
from rnncourse.grader.autograde.student_process import Limits
from rnncourse.grader.notes import Note
from rnncourse.grader.submissions.downloads import SubmittedFile
from rnncourse.grader.submissions.notebook import (
    NotANotebook,
    NotebookCell,
    Unreadable,
    declared_value,
    read_cells,
)
from rnncourse.grader.submissions.platforms import is_blackboard_receipt
from rnncourse.grader.submissions.written_answers import written_answers
from rnncourse.grader.terms import BEST, LATEST, Terms

GRADED, MISSING, UNREADABLE = "graded", "missing", "unreadable"
WRONG_ASSIGNMENT, NOT_GRADED = "wrong assignment", "not graded yet"
MAX_FILES = 5
EARLIER_HANDOUT = "It was marked by the earlier handout that you worked on."


class Edition(NamedTuple):
    """One release of an assignment, with the cells that were handed out."""

    assignment: Assignment
    cells: Sequence[NotebookNode]


@dataclass
class Outcome:
    """The autograder's result for one student. Marks given by hand are in the gradebook alone.

    The student sees `notes`, and `why` this file counts. `doubts` are for the instructor.
    `marked_for` has a hash of each answer as it was when a person marked it. `fingerprint` is a
    hash of the files, terms and answer key that were graded.
    """

    status: str
    file: str = ""
    notes: list[Note] = field(default_factory=list)
    marks: dict[str, Mark] = field(default_factory=dict)
    written: dict[str, str] = field(default_factory=dict)
    code: list[str] = field(default_factory=list)
    why: str = ""
    doubts: list[Note] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    time: str = ""
    arrived: str = ""
    marked_for: dict[str, str] = field(default_factory=dict)
    fingerprint: str = ""

    @property
    def counted(self) -> SubmittedFile:
        """The name and times of the file that counts, without its content."""
        return SubmittedFile((*self.folders, self.file), time=self.time, arrived=self.arrived)

    @property
    def digest(self) -> str:
        """A hash of all the answers."""
        return hashlib.sha256(json.dumps([self.code, self.written]).encode()).hexdigest()


def grade_files(
    editions: Sequence[Edition], files: Sequence[SubmittedFile], limits: Limits, terms: Terms
) -> Outcome:
    """Return the outcome that counts, with notes on the other files. Editions go newest first."""
    assignment = editions[0].assignment
    usable, refused = _split_usable(assignment, files)
    remarks = [note for outcome in refused[-MAX_FILES:] for note in outcome.notes]
    if len(refused) > MAX_FILES:
        remarks.append(Note("more-files", (str(len(refused) - MAX_FILES),)))
    doubts = list(dict.fromkeys(file.doubt for file in files if file.doubt))
    if not usable:
        remarks += [Note("only-receipt")] * bool(files and not refused)
        status = max((each.status for each in refused), default=UNREADABLE if files else MISSING)
        return Outcome(status, notes=remarks, doubts=doubts)

    def rank(outcome: Outcome) -> tuple[float, int, bool]:
        penalty = terms.penalty(outcome.counted, sum(assignment.points.values()))
        is_decided = not terms.late_penalty or terms.days_late(outcome.counted) is not None
        points = sum(mark.points for mark in outcome.marks.values())
        return points - penalty, sum(map(bool, outcome.written.values())), is_decided

    numbers, why = _eligible(len(usable), terms.count)
    outcomes = {k: _grade(editions, *usable[k - 1], limits) for k in reversed(numbers)}
    number, chosen = max(outcomes.items(), key=lambda each: rank(each[1]))
    if len(usable) > 1:
        chosen.why = f"It is number {number} of {len(usable)} notebooks, and {why}."
        doubts += _doubts_about_choice(usable, chosen, list(outcomes.values()), terms)
    if not all(chosen.written.values()):
        doubts += [
            Note("answer-in-file", n.subjects) for n in remarks if n.code == "not-a-notebook"
        ]
    return replace(chosen, notes=chosen.notes + remarks, doubts=chosen.doubts + doubts)


def _split_usable(
    assignment: Assignment, files: Sequence[SubmittedFile]
) -> tuple[list[tuple[SubmittedFile, list[NotebookCell]]], list[Outcome]]:
    usable, refused = [], []
    for file in (file for file in files if not is_blackboard_receipt(file.parts[-1])):
        name = file.parts[-1]
        try:
            if file.problem:
                raise Unreadable(file.problem)
            cells = read_cells(file.content)
        except Unreadable as reason:
            code = "not-a-notebook" if isinstance(reason, NotANotebook) else "unreadable-file"
            refused.append(Outcome(UNREADABLE, name, [Note(code, (name,), str(reason))]))
            continue
        if any(cell.defines(q.name) for cell in cells for q in assignment.questions) or any(
            cell.grade_id in assignment.written for cell in cells
        ):
            usable.append((file, cells))
        else:
            note = Note("wrong-assignment", (name, assignment.name))
            refused.append(Outcome(WRONG_ASSIGNMENT, name, [note]))
    return usable, refused


def _eligible(count: int, rule: str) -> tuple[Sequence[int], str]:
    """Return the numbers of the notebooks to grade, and what to call the one that wins."""
    if rule == BEST:
        among = "" if count <= MAX_FILES else f" of the last {MAX_FILES}"
        return range(1, count + 1)[-MAX_FILES:], f"the best{among}"
    if rule == LATEST or int(rule) > count:
        return [count], "the latest"
    return [int(rule)], "the one that the instructor chose"


def _doubts_about_choice(
    usable: Sequence[tuple[SubmittedFile, list[NotebookCell]]],
    chosen: Outcome,
    graded: Sequence[Outcome],
    terms: Terms,
) -> list[Note]:
    doubts = [
        Note("identity-differs", (variable,))
        for variable in ("NAME", "STUDENT_ID")
        if len({declared_value(cells, variable).casefold() for _, cells in usable} - {""}) > 1
    ]
    last_two = {(file.arrived, file.time, file.origin.upload) for file, _ in usable[-2:]}
    if terms.count == LATEST and len(last_two) == 1:
        doubts.append(Note("came-together"))
    if graded[0].written != chosen.written and any(graded[0].written.values()):
        doubts.append(Note("later-answers"))
    return doubts


def _grade(
    editions: Sequence[Edition], file: SubmittedFile, cells: Sequence[NotebookCell], limits: Limits
) -> Outcome:
    assignment, released = editions[0]
    code = [cell.source for cell in cells if cell.is_code]
    marks, used_torch = score_code(assignment, code, limits)
    texts = {cell.source.strip() for cell in cells}
    their_edition = max(editions, key=lambda each: len(texts & given_texts(each.cells)))
    if their_edition is not editions[0] and any(mark.fault for mark in marks.values()):
        marks |= _better_marks(their_edition.assignment, assignment, marks, code, limits)
    notes = [Note("uses-pytorch")] * used_torch
    notes += [Note("stopped", (q, m.fault)) for q, m in marks.items() if m.fault in STOP_FAULTS]
    for question in assignment.questions:
        versions = {cell.source for cell in cells if cell.defines(question.name)}
        if len(versions - {cell.source for cell in released}) > 1 and marks[question.name].fault:
            notes.append(Note("defined-twice", (question.name,)))
    handouts = [edition.cells for edition in editions]
    given = {""}.union(*map(given_texts, handouts))
    own_code = [source for source in code if source.strip() not in given]
    written, has_other_prose = written_answers(cells, handouts, assignment.written)
    outcome = Outcome(GRADED, file.parts[-1], notes, marks, written, own_code)
    if has_other_prose and not all(written.values()):
        outcome.doubts.append(Note("stray-prose"))
    return replace(outcome, folders=list(file.parts[:-1]), time=file.time, arrived=file.arrived)


def _better_marks(
    old: Assignment, new: Assignment, marks: dict[str, Mark], code: Sequence[str], limits: Limits
) -> dict[str, Mark]:
    """Return the marks that are higher by the student's earlier handout than by the latest."""
    better = {}
    for name, mark in score_code(old, code, limits)[0].items():
        points = round(mark.points * new.points.get(name, 0) / (old.points[name] or 1), 2)
        if name in marks and points > marks[name].points:
            sentences = [*mark.sentences, EARLIER_HANDOUT]
            better[name] = replace(mark, points=points, sentences=sentences)
    return better
