"""Copying lessons into a learner's folder, without ever overwriting their work."""

import contextlib
import sqlite3
from pathlib import Path
from typing import NamedTuple

from rnncourse.errors import CourseError
from rnncourse.learner.editions import edition_of, inspect_copy, learners_copy
from rnnlib.files import is_taken, save_backup, write_atomically

OLD_COPIES = "old copies"
_PACKAGE = Path(__file__).resolve().parent.parent


class HandedOut(NamedTuple):
    """The copies that are new, that were replaced, and that are edited but out of date."""

    added: list[Path]
    upgraded: list[Path]
    behind: list[Path]


def lessons() -> list[Path]:
    """Return the built lessons in order: those in the wheel, or else those of the checkout."""
    for folder in (_PACKAGE / "lessons", _PACKAGE.parent / "notebooks"):
        if found := sorted(folder.glob("[0-9][0-9]_*.ipynb")):
            return found
    raise CourseError("This copy of rnnlib has no lessons in it. Install it again.")


def find_lesson(name: str) -> Path:
    """Return the lesson meant by "7", "07", "input_gate" or its file name."""
    wanted = Path(name).name.removesuffix(".ipynb")
    for lesson in lessons():
        number, _, title = lesson.stem.partition("_")
        if wanted.zfill(2) in (number, title, lesson.stem):
            return lesson
    known = ", ".join(lesson.stem for lesson in lessons())
    raise CourseError(f"There is no lesson {name!r}. Give the number or name of one of: {known}.")


def hand_out(folder: Path) -> HandedOut:
    """Add the lessons that `folder` lacks, and replace old ones that were never edited."""
    _prepare(folder)
    result = HandedOut([], [], [])
    for lesson in lessons():
        target = folder / lesson.name
        if not is_taken(target):
            result.added.append(_write_copy(lesson, target))
        elif (copy := inspect_copy(target)).edition != edition_of(lesson):
            if copy.is_edited:
                result.behind.append(target)
            else:
                result.upgraded.append(_write_copy(lesson, target))
    return result


def left_off(folder: Path) -> Path:
    """Return the copy that the learner saved last, or else the first lesson's."""
    copies = [folder / lesson.name for lesson in lessons()]
    states = {path: inspect_copy(path) for path in copies if path.is_file()}
    used = [path for path, copy in states.items() if copy.is_edited or copy.was_run]
    return max(used, key=lambda path: path.stat().st_mtime, default=copies[0])


def restore(lesson: Path, folder: Path) -> Path | None:
    """Put a fresh copy of `lesson` in `folder`. Return where the old one went, if it was edited."""
    expect_course_folder(folder)
    _prepare(folder)
    target, kept = folder / lesson.name, None
    if target.exists() and inspect_copy(target).is_edited:
        kept = save_backup(target, folder / OLD_COPIES / lesson.name)
    _write_copy(lesson, target)
    return kept


def expect_course_folder(folder: Path) -> None:
    """Refuse a folder that is not there."""
    if not folder.is_dir():
        raise CourseError(f"There is no course folder {folder}. Name the one with your lessons.")


def _write_copy(lesson: Path, target: Path) -> Path:
    import nbformat.sign  # slow to load, and most starts copy nothing

    write_atomically(target, text := learners_copy(lesson))
    # JupyterLab shows widgets after a reload only in a notebook that it trusts. If we cannot sign
    # this one, it will do so itself at the first save.
    with contextlib.suppress(OSError, sqlite3.Error), nbformat.sign.NotebookNotary() as notary:
        notary.sign(nbformat.reads(text, as_version=4))
    return target


def _prepare(folder: Path) -> None:
    if folder.resolve() == lessons()[0].parent:
        raise CourseError(f"{folder} holds the original lessons. Choose another folder.")
    if folder.exists() and not folder.is_dir():
        raise CourseError(f"{folder} is a file. Name a folder for the lessons.")
    folder.mkdir(parents=True, exist_ok=True)
