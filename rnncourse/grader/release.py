"""From an assignment's source to the students' copy, by way of nbgrader."""

import copy
import io
import logging
import traceback
import zipfile
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_notebook
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory

from rnncourse.checker.attempts import attempt
from rnncourse.errors import CourseError
from rnncourse.grader.authoring import checks
from rnncourse.grader.authoring.assignment import Assignment, draw_variant, read_assignment
from rnncourse.grader.autograde.scoring import score_in_process
from rnncourse.grader.folder import ClassFolder
from rnncourse.markup import KERNEL, expand
from rnnlib.files import save_backup, write_atomically
from rnnlib.text import read_text


def release(folder: ClassFolder, name: str, encoding: str | None = None) -> Path:
    """Write the solved notebook and the students' copy. Return a zip of the students' files."""
    answer_key, assignment = _validate_source(folder, name, encoding)
    source = folder.path("source", name)
    solved = source / f"{name}.ipynb"
    if solved.exists() and not folder.answer_key(name).exists():
        raise CourseError(f"{solved} was not made by rnnlib. Move it, or rename the assignment.")
    _sync_gradebook_cells(folder, assignment)
    if solved.exists() and _was_edited(solved, folder.load_released(name)):
        backup = save_backup(solved, folder.answer_key(name).with_suffix(".ipynb"))
        print(f"Edits to {solved} are not released. That notebook is kept as {backup}.")
    if (before := folder.answer_key(name)).exists() and before.read_bytes() != answer_key.encode():
        save_backup(before, before.parent / "earlier" / before.name)
    write_atomically(folder.answer_key(name), answer_key)
    write_atomically(solved, nbformat.writes(solved_notebook(assignment)))
    write_atomically(source / f"{name}.checks", checks.checks_json(assignment.questions))
    _generate(folder, name)
    return _write_zip(folder.path("release", name), folder.root / "handouts" / f"{name}.zip")


def solved_notebook(assignment: Assignment) -> NotebookNode:
    """Return the notebook that nbgrader calls the source."""
    cells = copy.deepcopy(assignment.cells)
    for cell in cells:
        if cell.cell_type == "markdown":
            cell.source = expand(cell.source)
    return new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


def _validate_source(
    folder: ClassFolder, name: str, encoding: str | None
) -> tuple[str, Assignment]:
    """Read the source, and make sure that its solutions score in full and its mistakes apply."""
    file = folder.source_file(name)
    if not name.isidentifier() or not name.isascii():
        raise CourseError(f"Rename {file}: use only letters, digits and _, as in a5_attention.py.")
    text = read_text(file, encoding)
    try:
        answer_key = draw_variant(name, text + "\n", folder.secret)
        assignment = read_assignment(name, answer_key, folder.secret)
        if not assignment.points:
            raise CourseError("It has no questions.")
        for question in assignment.questions:
            cases, exercise = assignment.hidden[question.name], question.exercise
            mark = score_in_process(question, cases, question.answer)
            if mark.fault:
                raise CourseError(f"{question.name} fails its own test. {' '.join(mark.sentences)}")
            for mistake in exercise.mistakes:
                attempt(exercise, exercise.wrong_version(mistake), cases[0].arguments)
    except Exception as error:  # the source is a program, and the instructor's to fix
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename[0] == "<"]
        line = f"\nIt was at: {frames[-1].line}" if frames and frames[-1].line else ""
        cause = error if isinstance(error, CourseError) else f"{type(error).__name__}: {error}"
        raise CourseError(f"Nothing was released. Fix {file}. {cause}{line}") from None
    return answer_key, assignment


def _sync_gradebook_cells(folder: ClassFolder, assignment: Assignment) -> None:
    """Update the gradebook's list of cells, as nbgrader refuses new ones once it has grades."""
    name = assignment.name
    with folder.gradebook() as gradebook:
        if name not in folder.released_names() or not gradebook.assignment_submissions(name):
            return
        old_ids = {cell.id for cell in folder.load_released(name).cells}
        new_ids = {cell.id for cell in assignment.cells}
        if not all(cell.startswith("given-") for cell in old_ids ^ new_ids):
            raise CourseError(
                f"{name} has grades, so its questions can be changed, but not added, removed or "
                f"renamed. Compare {folder.source_file(name)} with {folder.answer_key(name)}."
            )
        notebook = gradebook.find_notebook(name, name)
        stored_cells = {cell.name: cell for cell in notebook.source_cells}
        for cell in stored_cells.keys() - new_ids:
            gradebook.db.delete(stored_cells[cell])
        for cell in new_ids - stored_cells.keys() - {"identity"}:
            gradebook.add_source_cell(cell, name, name, cell_type="markdown")
        gradebook.db.commit()


def _was_edited(solved: Path, before: Assignment) -> bool:
    try:
        cells = nbformat.read(solved, as_version=4).cells
    except ValueError:
        return True
    return [cell.source for cell in cells] != [c.source for c in solved_notebook(before).cells]


def _generate(folder: ClassFolder, name: str) -> None:
    logged, log = io.StringIO(), logging.Logger("nbgrader", logging.ERROR)
    log.addHandler(logging.StreamHandler(logged))
    course = CourseDirectory(config=folder.config, assignment_id=name)
    try:
        GenerateAssignment(course, config=folder.config, log=log, force=True).start()
    except NbGraderException as error:
        cause = logged.getvalue() or error
        raise CourseError(f"nbgrader could not release {name}.\n{cause}") from None


def _write_zip(release: Path, target: Path) -> Path:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(release.rglob("*")):
            archive.write(file, Path(release.name) / file.relative_to(release))
    write_atomically(target, content.getvalue())
    return target
