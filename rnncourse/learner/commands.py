"""`rnnlib start`, `restore` and `progress`."""

import os
import shlex
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rnncourse.errors import CourseError
from rnncourse.learner import handout, record
from rnncourse.learner.course_map import course_map
from rnncourse.learner.lab import open_lab

DEFAULT_FOLDER = Path("my-course")
ADVICE = "Choose a folder that you can write to, and close programs that have it open."


def add_commands(commands: Any) -> None:
    """Add all three to an argparse parser's subparsers."""
    start = commands.add_parser(
        "start",
        epilog="Other options, such as --port 8890, go to JupyterLab. Put DIR before them.",
    )
    start.add_argument("--no-lab", action="store_true", help="only copy the lessons")
    restore = commands.add_parser("restore")
    restore.add_argument("lesson", metavar="LESSON", help="its number or name, such as 7")
    progress = commands.add_parser("progress")
    for command, run in ((start, _start), (restore, _restore), (progress, _progress)):
        command.set_defaults(run=run, advice=ADVICE)
        command.add_argument(
            "folder",
            metavar="DIR",
            nargs="?",
            type=Path,
            help="your course folder (default: my-course, or the one that you are in)",
        )


def split_off_lab_options(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Part our arguments from JupyterLab's. argparse would take `--port 8890` for a DIR."""
    if "start" not in arguments[:1]:
        return list(arguments), []
    ours: list[str] = []
    for_lab: list[str] = []
    for argument in arguments:
        is_ours = argument in ("--no-lab", "-h", "--help") or not (for_lab or argument[:1] == "-")
        (ours if is_ours else for_lab).append(argument)
    return ours, for_lab


def _start(args: Namespace) -> int:
    folder, for_lab = _folder(args), args.for_lab
    if args.no_lab and for_lab:
        raise CourseError(f"With --no-lab, nothing would use {' '.join(for_lab)}.")
    first_page = handout.left_off(folder.resolve())  # before an upgrade clears any outputs
    added, upgraded, behind = handout.hand_out(folder)
    kept = len(handout.lessons()) - len(added) - len(upgraded)
    print(f"Your lessons are in {folder.resolve()}: {len(added)} new, {kept} left as they were.")
    if upgraded:
        print(f"Replaced by the new edition, since you had not edited them: {_numbers(upgraded)}.")
    if behind:
        where = f'"{folder.resolve()}"' if os.name == "nt" else shlex.quote(str(folder.resolve()))
        print(
            f"There is a newer edition of {_numbers(behind)}, which you have edited. To get one, "
            "and keep yours, run this in JupyterLab's terminal:\n"
            f"    rnnlib restore {behind[0].name[:2]} {where}"
        )
    if args.no_lab:
        return 0
    print("Opening JupyterLab. To stop it, press Ctrl+C here twice.", flush=True)
    return open_lab(first_page, for_lab)


def _restore(args: Namespace) -> int:
    lesson, folder = handout.find_lesson(args.lesson), _folder(args)
    kept = handout.restore(lesson, folder)
    print(f"{folder / lesson.name} is a fresh copy.")
    if kept:
        print(f"Your own is kept as {kept}.")
        print("If the lesson is open, choose File > Reload Notebook from Disk.")
    return 0


def _progress(args: Namespace) -> int:
    folder = _folder(args)
    handout.expect_course_folder(folder)
    print(course_map(folder))
    return 0


def _folder(args: Namespace) -> Path:
    """Return the folder named, or `my-course`, or the one that the terminal is in."""
    if args.folder:
        return args.folder.expanduser()
    if not DEFAULT_FOLDER.exists() and (here := record.course_folder()):
        present = [(here / lesson.name).exists() for lesson in handout.lessons()]
        if sum(present) > len(present) / 2:  # one lesson among downloads is no course folder
            return here
    return DEFAULT_FOLDER


def _numbers(copies: Sequence[Path]) -> str:
    return ", ".join(path.name[:2] for path in copies)
