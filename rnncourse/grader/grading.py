"""Grading a class: in parallel, saving each student as they finish."""

import hashlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace

import nbformat
from nbformat import NotebookNode

from rnncourse.errors import CourseError
from rnncourse.grader.authoring.assignment import Assignment, read_assignment
from rnncourse.grader.autograde.outcome import Edition, Outcome, grade_files
from rnncourse.grader.autograde.student_process import Limits
from rnncourse.grader.folder import ClassFolder
from rnncourse.grader.release import solved_notebook
from rnncourse.grader.results import records
from rnncourse.grader.results.formgrader import marking_notebook
from rnncourse.grader.submissions.downloads import SubmittedFile
from rnncourse.grader.submissions.student_files import StudentFiles
from rnncourse.grader.terms import Rules, Terms
from rnnlib.files import write_atomically


def out_of_date(folder: ClassFolder, name: str, keys: Sequence[str]) -> list[str]:
    """Return the students whose files, assignment or terms have changed since they were graded."""
    with folder.gradebook() as gradebook:
        in_gradebook = {each.student_id for each in gradebook.assignment_submissions(name)}
    rules = Rules(folder, name)

    def is_current(key: str) -> bool:
        terms, outcome = rules.of(key), records.load_outcome(folder, name, key)
        files = StudentFiles(folder, name, key).files(terms.handed_in)
        # Canvas adds or drops LATE in a file's name when the due date there changes.
        is_renamed = outcome.file not in ["", *(file.parts[-1] for file in files)]
        fingerprint = _fingerprint(folder, name, key, files, terms)
        return not is_renamed and outcome.fingerprint == fingerprint

    return [key for key in keys if key not in in_gradebook or not is_current(key)]


def grade(
    folder: ClassFolder, assignment: Assignment, keys: Sequence[str], limits: Limits, jobs: int
) -> Iterator[str]:
    """Grade these students in parallel, and yield each one's key once their outcome is saved."""
    name, released = assignment.name, _released_cells(folder, assignment.name)
    editions = [Edition(assignment, released), *_earlier_editions(folder, name)]
    rules = Rules(folder, name)

    def grade_one(key: str) -> tuple[str, Outcome]:
        submitted, terms = StudentFiles(folder, name, key), rules.of(key)
        submitted.keep_copies()
        files = submitted.files(terms.handed_in)
        fingerprint = _fingerprint(folder, name, key, files, terms)
        return key, replace(grade_files(editions, files, limits, terms), fingerprint=fingerprint)

    with folder.gradebook() as gradebook, ThreadPoolExecutor(jobs) as pool:
        try:
            for finished in as_completed([pool.submit(grade_one, key) for key in keys]):
                key, outcome = finished.result()
                notebook = nbformat.writes(marking_notebook(released, outcome))
                write_atomically(folder.path("autograded", name, key) / f"{name}.ipynb", notebook)
                records.save_outcome(folder, gradebook, name, key, outcome)
                yield key
        except BaseException:
            limits.stop.set()
            pool.shutdown(cancel_futures=True)
            raise


def _released_cells(folder: ClassFolder, name: str) -> list[NotebookNode]:
    file = folder.path("release", name) / f"{name}.ipynb"
    if not file.exists():
        raise CourseError(f"{file} is missing. Run `rnnlib class release {name}` again.")
    return nbformat.read(file, as_version=4).cells


def _earlier_editions(folder: ClassFolder, name: str) -> Iterator[Edition]:
    for file in folder.earlier_answer_keys(name):
        assignment = read_assignment(name, file.read_text(encoding="utf-8"), folder.secret)
        yield Edition(assignment, solved_notebook(assignment).cells)


def _fingerprint(
    folder: ClassFolder, name: str, key: str, files: Sequence[SubmittedFile], terms: Terms
) -> str:
    digest = hashlib.sha256(folder.answer_key(name).read_bytes())
    for file in files:
        digest.update(file.digest + file.time.encode())
    digest.update(str(StudentFiles(folder, name, key).collected_at()).encode())
    # The repr is part of stored fingerprints: a change to `Terms` would regrade these students.
    selection = Terms(terms.count, terms.due, terms.late_penalty)
    if len(files) > 1 and selection != Terms():
        digest.update(repr(selection).encode())
    return digest.hexdigest()
