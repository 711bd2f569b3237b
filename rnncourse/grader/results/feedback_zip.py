"""Feedback as one zip, named so that Canvas and Moodle return each file to its student."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import nbformat
from nbformat.v4 import new_markdown_cell, new_notebook

from rnncourse.grader.authoring.assignment import Assignment
from rnncourse.grader.folder import ClassFolder
from rnncourse.grader.results.gradebook_export import FilledGradebook
from rnncourse.grader.results.grades import GradeRow
from rnncourse.grader.results.markdown import as_html_for_jupyter
from rnncourse.grader.results.pages import render_page
from rnncourse.grader.submissions.names import names_agree
from rnncourse.grader.submissions.people import People
from rnncourse.grader.submissions.platforms import CANVAS, MOODLE, Origin, moodle_folder
from rnncourse.grader.submissions.roster import Student
from rnncourse.grader.submissions.student_files import StudentFiles
from rnncourse.markup import KERNEL

# Canvas shows a returned file under the name of the student's own, so it must be of that kind.
_CANVAS_SUFFIXES = (".ipynb", ".json", ".txt", ".zip")


class FeedbackZip(NamedTuple):
    """The zip, and the students with a final mark who are in it, and who are left out."""

    content: bytes
    included: list[str]
    left_out: list[Student]
    is_for_moodle: bool


def zip_feedback(
    folder: ClassFolder,
    assignment: Assignment,
    rows: Sequence[GradeRow],
    filled: FilledGradebook | None,
) -> FeedbackZip:
    """Return the feedback for each final mark, to go with the gradebook that was filled, if any."""
    participants, scaled = (filled.participants, filled.scaled) if filled else ({}, {})
    by_account, roster, files = defaultdict(list), People(folder).roster, {}
    for row in rows:
        if entry := participants.get(row.key):
            origin: Origin | None = Origin(MOODLE, number=entry.participant, name=entry.name)
        else:
            origin = _latest_origin(StudentFiles(folder, assignment.name, row.key))
        if origin and (entry or _is_own(origin, row.student, row.key in roster)):
            by_account[origin.account].append((row, origin))
    included = [each[0] for each in by_account.values() if len(each) == 1 and each[0][0].is_final]
    for row, origin in included:
        render = partial(render_page, "feedback", assignment, row=row, scaled=scaled.get(row.key))
        feedback = render().encode(errors="replace")
        label = re.sub(r"[/\\]", "-", origin.label)
        if origin.platform == MOODLE:
            files[f"{moodle_folder(origin.name, origin.number)}/feedback.html"] = feedback
        elif label.lower().endswith(".zip"):
            files[_avoid_link_prefix(label)] = _zip_files({"feedback.html": feedback})
        else:
            files[_avoid_link_prefix(label)] = _as_notebook(render(prose=as_html_for_jupyter))
    keys = [row.key for row, _ in included]
    left_out = [row.student for row in rows if row.is_final and row.key not in keys]
    is_for_moodle = any(origin.platform == MOODLE for _, origin in included)
    return FeedbackZip(_zip_files(files), keys, left_out, is_for_moodle)


def _is_own(origin: Origin, student: Student, is_on_roster: bool) -> bool:
    """Tell whether the account is the student's. Moodle takes a group's number for a person's."""
    if origin.platform == MOODLE and origin.name:
        return is_on_roster and bool(student.name) and names_agree(origin.name, student.name)
    return student.canvas in ("", origin.canvas_user or student.canvas)


def _latest_origin(student_files: StudentFiles) -> Origin | None:
    """Return the origin of the latest upload, by which Canvas identifies a submission."""
    origins = [file.origin for file in reversed(student_files.files())]
    on_canvas = [each for each in origins if each.platform == CANVAS]
    usable = [each for each in on_canvas if each.label.lower().endswith(_CANVAS_SUFFIXES)]
    usable += [each for each in origins if each.platform == MOODLE]
    return max(usable, key=lambda origin: origin.upload, default=None)


def _avoid_link_prefix(name: str) -> str:
    """Rename a file whose last part begins with "link", which Canvas would skip."""
    return re.sub(r"_(link[^_]*)$", r"_my-\1", name)


def _as_notebook(html: str) -> bytes:
    body = html.partition("<body>")[2].rpartition("</body>")[0].strip()
    one_block = re.sub(r"\n(?=\s*\n)", "&#10;", body)  # at a blank line, Markdown would take over
    cell = new_markdown_cell(f"<div>{one_block}</div>", id="feedback")
    notebook = new_notebook(cells=[cell], metadata={"kernelspec": KERNEL})
    return nbformat.writes(notebook).encode(errors="replace")


def _zip_files(files: Mapping[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():  # undated, so that the same feedback gives the same zip
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return content.getvalue()
