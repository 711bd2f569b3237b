"""`rnnlib start`, `upgrade`, `restore` and `progress`."""

import os
import shlex
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rnncourse.errors import CourseError
from rnncourse.learner import course_folder
from rnncourse.learner.course_map import course_map
from rnncourse.learner.lab import open_lab

DEFAULT_FOLDER = Path("my-course")
ADVICE = "Choose a folder that you can write to, and close programs that have it open."


def add_commands(commands: Any) -> None:
    """Add all four to an argparse parser's subparsers."""
    start = commands.add_parser(
        "start",
        epilog="Other options, such as --port 8890, go to JupyterLab. Put DIR before them.",
    )
    start.add_argument("--no-lab", action="store_true", help="only copy the lessons")
    restore = commands.add_parser("restore")
    restore.add_argument("lesson", metavar="LESSON", help="its number or name, such as 7")
    upgrade, progress = commands.add_parser("upgrade"), commands.add_parser("progress")
    runs = {start: _start, upgrade: _upgrade, restore: _restore, progress: _progress}
    for command, run in runs.items():
        command.set_defaults(run=run, advice=ADVICE)
        command.add_argument(
            "folder",
            metavar="DIR",
            nargs="?",
            type=Path,
            help="your course folder (default: my-course, or the one that you are in)",
        )


def split_lab_options(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return our arguments, and JupyterLab's. argparse would take `--port 8890` for a DIR."""
    if "start" not in arguments[:1]:
        return list(arguments), []
    ours: list[str] = []
    lab_options: list[str] = []
    for argument in arguments:
        is_positional = not (lab_options or argument[:1] == "-")
        is_ours = is_positional or argument in ("--no-lab", "-h", "--help")
        (ours if is_ours else lab_options).append(argument)
    return ours, lab_options


def _start(args: Namespace) -> int:
    folder, lab_options = _folder(args), args.lab_options
    if args.no_lab and lab_options:
        raise CourseError(f"With --no-lab, nothing would use {' '.join(lab_options)}.")
    first_page = course_folder.last_used_copy(folder.resolve())  # before any copy is replaced
    copies = course_folder.copy_lessons(folder)
    added = len(copies.added)
    kept = len(course_folder.lessons()) - added - len(copies.replaced)
    print(f"Your lessons are in {folder.resolve()}: {added} new, {kept} left as they were.")
    _report(copies)
    if copies.outdated:
        print(
            f"There is a newer edition of {_numbers(copies.outdated)}, which you have edited. To "
            f"get it with your work carried over, {_how_to_run('upgrade', folder)}"
        )
    if args.no_lab:
        return 0
    print("Opening JupyterLab. To stop it, press Ctrl+C here twice.", flush=True)
    return open_lab(first_page, lab_options)


def _upgrade(args: Namespace) -> int:
    folder = _folder(args)
    if not any((folder / lesson.name).exists() for lesson in course_folder.lessons()):
        raise CourseError(f"There are no lessons in {folder}. Name the folder that has yours.")
    copies = course_folder.copy_lessons(folder)
    print(f"Your lessons are in {folder.resolve()}.")
    if copies.added:
        print(f"Added: {_numbers(copies.added)}.")
    for copy in copies.outdated:
        merged, kept = course_folder.upgrade(copy)
        print(f"Upgraded {copy.name}.", *merged.summary(), sep="\n    ")
        print(f"    Your old copy is kept as {kept.relative_to(folder)}.", flush=True)
    _report(copies)
    if copies.outdated or copies.replaced:
        print("If one of these lessons is open, choose File > Reload Notebook from Disk.")
    elif not any(copies):
        print("Every lesson is up to date.")
    return 1 if copies.unreadable else 0


def _restore(args: Namespace) -> int:
    lesson, folder = course_folder.find_lesson(args.lesson), _folder(args)
    kept = course_folder.restore(lesson, folder)
    print(f"{folder / lesson.name} is a fresh copy.")
    if kept:
        print(f"Your own is kept as {kept}.")
        print("If the lesson is open, choose File > Reload Notebook from Disk.")
    return 0


def _progress(args: Namespace) -> int:
    folder = _folder(args)
    course_folder.expect_course_folder(folder)
    print(course_map(folder))
    return 0


def _folder(args: Namespace) -> Path:
    """Return the folder named, or `my-course`, or the one that the terminal is in."""
    if args.folder:
        return args.folder.expanduser()
    if not DEFAULT_FOLDER.exists() and (here := course_folder.find_course_folder()):
        present = [(here / lesson.name).exists() for lesson in course_folder.lessons()]
        if sum(present) > len(present) / 2:  # one lesson among downloads is no course folder
            return here
    return DEFAULT_FOLDER


def _report(copies: course_folder.CopyReport) -> None:
    if copies.replaced:
        numbers = _numbers(copies.replaced)
        print(f"Replaced by the new edition, since you had not edited them: {numbers}.")
    for copy, reason in copies.unreadable.items():
        how = _how_to_run(f"restore {copy.name[:2]}", copy.parent)
        print(f"{copy.name} is left as it is. {reason} To keep it and get a fresh copy, {how}")


def _how_to_run(command: str, folder: Path) -> str:
    where = f'"{folder.resolve()}"' if os.name == "nt" else shlex.quote(str(folder.resolve()))
    return (
        "run this in JupyterLab's terminal, or with `python run.py` in place of `rnnlib`:\n"
        f"    rnnlib {command} {where}"
    )


def _numbers(copies: Sequence[Path]) -> str:
    return ", ".join(path.name[:2] for path in copies)
