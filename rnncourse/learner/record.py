"""The progress file: passed exercises and guesses. docs/setup.md describes its format."""

import contextlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from rnncourse.learner.handout import lessons
from rnnlib.files import save_backup, write_atomically

FILE, FORMAT = ".progress.json", 1
LOCK_SECONDS = 2
Guess = str | float


@dataclass
class Record:
    """The exercises that have ever passed, the guesses, and those whose result has been shown."""

    passed: set[str] = field(default_factory=set)
    guesses: dict[str, Guess] = field(default_factory=dict)
    revealed: set[str] = field(default_factory=set)


class _Damaged(Exception):
    """The file is not a record."""


def course_folder() -> Path | None:
    """Return the folder of lessons that this kernel runs in, if it does."""
    with contextlib.suppress(OSError):
        for folder in (Path.cwd(), Path.cwd().parent):  # old copies lie one level down
            if folder != lessons()[0].parent and any((folder / n.name).exists() for n in lessons()):
                return folder
    return None


def read(folder: Path | None) -> Record:
    """Return what is kept in the folder. What cannot be read counts as nothing."""
    try:
        return _read(folder / FILE) if folder else Record()
    except (OSError, _Damaged):
        return Record()


def add(
    folder: Path | None,
    passed: Iterable[str] = (),
    guesses: Mapping[str, Guess] = {},
    revealed: Iterable[str] = (),
) -> str:
    """Add to the folder's record. Return a sentence if anything went wrong, and never raise."""
    if folder is None:
        return ""
    file, remark = folder / FILE, ""
    try:
        # Another open lesson may be adding to it at the same moment.
        with FileLock(file.with_suffix(".lock"), timeout=LOCK_SECONDS):
            if file.exists() and not os.access(file, os.W_OK):
                raise PermissionError("it is read-only")
            try:
                old = _read(file)
            except _Damaged:
                old = Record()
                remark = f"{file} was damaged, so it starts anew, beside {save_backup(file).name}."
            new = {"passed": sorted({*old.passed, *passed}), "guesses": {**old.guesses, **guesses}}
            if shown := sorted({*old.revealed.difference(guesses), *revealed}):
                new["revealed"] = shown
            write_atomically(file, json.dumps({"format": FORMAT, **new}, indent=1) + "\n")
    except OSError as error:
        return f"Your progress is not being saved in {file}: {error}. The lesson still works."
    return remark


def _read(file: Path) -> Record:
    try:
        data = json.loads(file.read_bytes())
    except FileNotFoundError:
        return Record()
    except (ValueError, RecursionError):
        raise _Damaged from None
    match data:
        case {"format": int(version)} if version > FORMAT:
            raise PermissionError("it was written by a newer rnnlib")
        case {"format": 1, "passed": list(passed), "guesses": dict(guesses)} if (
            isinstance(revealed := data.get("revealed", []), list)
            and all(isinstance(name, str) for name in passed + revealed)
            and all(isinstance(guess, str | int | float) for guess in guesses.values())
        ):
            return Record(set(passed), guesses, set(revealed))
    raise _Damaged
