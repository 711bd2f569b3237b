"""Marking sheets: one question's answers go out to a marker, and the marks come back."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from rnncourse.errors import CourseError
from rnncourse.grader.authoring.assignment import Assignment
from rnncourse.grader.folder import ClassFolder
from rnncourse.grader.results.grades import GradeRow, counted_file
from rnncourse.grader.results.pages import render_page
from rnncourse.grader.results.records import entries, load_outcome
from rnncourse.grader.results.reports import as_csv, escape_formula
from rnncourse.grader.results.saved_outputs import displayed_cells
from rnncourse.grader.submissions.notebook import cells_or_empty
from rnncourse.grader.submissions.people import People
from rnncourse.grader.submissions.tables import Table, parse_number
from rnnlib.files import write_atomically

HEADINGS = ["answer", "student_id", "question", "out_of", "points", "comment", "row_code"]


def write_sheet(
    folder: ClassFolder, assignment: Assignment, rows: Sequence[GradeRow], question: str
) -> tuple[Path, bytes]:
    """Write the page to read. Return where the table to fill in belongs, and its content."""
    name, table, answers = assignment.name, [HEADINGS], []
    answered = [row for row in rows if row.outcome.written.get(question)]
    texts = [row.outcome.written[question] for row in answered]
    with folder.gradebook() as gradebook:
        for number, (row, text) in enumerate(zip(answered, texts, strict=True), start=1):
            entry = entries(gradebook, name, row.key)[question]
            points, comment = entry.manual
            state = (text, points, escape_formula(comment))
            code = "-".join([_row_code(folder, name, question, row.key), *map(_digest, state)])
            given = "" if points is None or entry.is_outdated else f"{points:g}"
            maximum = f"{assignment.points[question]:g}"
            student, comment = escape_formula(row.student.id), escape_formula(comment)
            table.append([str(number), student, question, maximum, given, comment, code])
            notebook = counted_file(folder, name, row)
            cells = notebook and displayed_cells(assignment, cells_or_empty(notebook.content))
            first = texts.index(text)
            answers.append({"text": text, "given": given, "first": first, "cells": cells})
    file = folder.root / "marking" / f"{name}-{question}.html"
    write_atomically(file, render_page("sheet", assignment, question=question, answers=answers))
    return file.with_suffix(".csv"), as_csv(table)


def import_sheet(
    folder: ClassFolder, assignment: Assignment, sheet: Table
) -> tuple[int, list[str]]:
    """Enter what the marker changed. Return how many rows, and the conflicts with other marks."""
    name, entered, conflicts = assignment.name, 0, []
    owners = {
        _row_code(folder, name, question, key): (key, question)
        for key in folder.students_with_files(name)
        for question in assignment.written
    }
    with folder.gradebook() as gradebook:
        for where, (owner, answer, *digests), typed in _rows_of(sheet):
            key, question = owners.get(owner, ("", ""))
            if not (entry := entries(gradebook, name, key).get(question)):
                if typed != (None, None):
                    conflicts.append(f"{where} is of no row that {name} has now.")
                continue
            if typed[0] is not None and not 0 <= typed[0] <= (maximum := entry.grade.max_score):
                raise CourseError(f"{where}: give 0 to {maximum:g} points. Nothing was entered.")
            current = (entry.manual[0], escape_formula(entry.manual[1]))
            escaped = (typed[0], typed[1] and escape_formula(typed[1]))
            edited = [k for k in (0, 1) if _digest(escaped[k]) != digests[k]]  # points, comment
            changed = [k for k in edited if escaped[k] not in (None, current[k])]
            is_outdated = _digest(load_outcome(folder, name, key).written.get(question)) != answer
            if typed[0] is not None and entry.is_outdated and not is_outdated:
                changed.append(0)  # a new answer may earn the same points as the old one
            if any(_digest(current[k]) != digests[k] for k in changed):
                student = People(folder)[key]
                conflicts.append(f"{where}: {student} was marked meanwhile, and keeps that mark.")
            elif changed:
                points = typed[0] if 0 in changed else None
                entry.set_mark(points, typed[1] if 1 in changed else None, is_outdated)
                entered += 1
        gradebook.db.commit()
    return entered, conflicts


def _rows_of(sheet: Table) -> list[tuple[str, list[str], tuple[float | None, str | None]]]:
    if not sheet.columns.keys() >= {"code", "points", "comment"}:
        raise CourseError(f"{sheet.path} is not a marking sheet. `rnnlib class sheet` makes one.")
    found = []
    for index, row in sheet.body():
        where, code = f"{sheet.path.name}, row {index + 1}", sheet.value(row, "code").split("-")
        points, comment = sheet.value(row, "points"), row[sheet.columns["comment"][0]].strip()
        if points and parse_number(points) is None:
            raise CourseError(f"{where}: {points!r} is not a number. Nothing was entered.")
        if len(code) == 4:
            comment = re.sub("^'(?=[=+@-])", "", comment)  # undoing `escape_formula`
            found.append((where, code, (parse_number(points), comment or None)))
        elif points or comment:
            raise CourseError(f"{where} has lost its row_code. Nothing was entered.")
    return found


def _row_code(folder: ClassFolder, *which: str) -> str:
    """Return a row's code. It begins with a letter, so that no spreadsheet reformats it."""
    return "r" + _digest([folder.secret, *which])


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:10]
