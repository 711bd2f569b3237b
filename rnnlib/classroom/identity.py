"""Deciding whose each file is. A file that cannot be placed is never given to someone by guess."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from rnnlib.classroom.deliveries import Delivered
from rnnlib.classroom.roster import Student, unaccented
from rnnlib.classroom.submission import Unreadable, declared, read_cells
from rnnlib.text.reading import tidy

UNKNOWN = "unknown-"
_CANVAS = re.compile(r"(?P<name>[^_\s]+)_(?i:late_)?(?P<number>\d+)_\d+_.+")
_MOODLE = re.compile(r"(?P<name>.+?)_(?P<number>\d+)_assignsubmission_.*")
_COPY_MARKS = re.compile(r"\(\d+\)|-copy\d*|\b(copy of|copy|final|untitled\d*)\b", re.IGNORECASE)


@dataclass(frozen=True)
class _Clues:
    """What a file's place, name and first cell say, from the most trusted to the least."""

    platform: str
    number: str
    name: str
    folders: Sequence[str]
    own_id: str
    own_name: str
    leftover: str  # the file's name without the assignment's


def identify(
    files: Sequence[Delivered], assignment: str, roster: Sequence[Student]
) -> list[Student]:
    """Return a student for each file: the one on the roster that the clues fit, or a new one."""
    index: dict[str, set[Student]] = defaultdict(set)
    for student in roster:
        labels = [student.id, student.key, student.email, student.email.partition("@")[0]]
        for form in {*map(_plain, [*labels, *student.aliases]), *_forms(student.name)} - {""}:
            index[form].add(student)
    shared = _wrapping_folders(files)
    clues = [_clues(file, assignment, shared) for file in files]
    numbers = defaultdict(set)  # Moodle's differ between assignments, but do tell namesakes apart
    for clue in clues:
        numbers[clue.name].add(clue.number)
    students = []
    for file, clue in zip(files, clues, strict=True):
        has_namesake = len(numbers[clue.name]) > 1
        found = _match(clue, file.parts[:shared], index, has_namesake)
        students.append(found or _newcomer(clue, file, has_namesake))
    return students


def _wrapping_folders(files: Sequence[Delivered]) -> int:
    depth = 0
    while all(len(f.parts) > depth + 1 and f.parts[depth] == files[0].parts[depth] for f in files):
        depth += 1
    return depth


def _clues(file: Delivered, assignment: str, shared: int) -> _Clues:
    try:
        cells = read_cells(file.content)
    except Unreadable:
        cells = []
    platform = number = name = ""
    for part in reversed(file.parts):
        for title, pattern in (("canvas", _CANVAS), ("moodle", _MOODLE)):
            if match := pattern.fullmatch(part):
                platform, number, name = title, match["number"], tidy(match["name"])

    def without_assignment(part: str) -> str:
        stem = re.sub(r"(?i)(\.(ipynb|zip|json|txt|pdf|html|py|checks))+$", "", part)
        words = rf"(?i){assignment.replace('_', '.?')}|\b{assignment.partition('_')[0]}\b"
        rest = _COPY_MARKS.sub(" ", re.sub(words, " ", stem.replace("_", " ")))
        return " ".join(rest.split()).strip(" -.")

    folders = [part for part in map(without_assignment, file.parts[shared:-1]) if part]
    own_id, own_name = declared(cells, "STUDENT_ID"), declared(cells, "NAME")
    leftover = without_assignment(file.parts[-1])
    return _Clues(platform, number, name, folders, own_id, own_name, leftover)


def _match(
    clue: _Clues, wrappers: Sequence[str], index: dict[str, set[Student]], has_namesake: bool
) -> Student | None:
    """Go down the clues. Each narrows the field, and none can overrule a more trusted one."""

    def fitting(text: str) -> set[Student]:
        return set().union(*(index.get(form, set()) for form in _forms(text)))

    inside = [clue.own_id, clue.own_name]
    if clue.platform:
        number = f"participant {clue.number}" if clue.platform == "moodle" else clue.number
        if len(numbered := fitting(number)) == 1:
            return numbered.pop()
        texts = [clue.own_id] if has_namesake else [clue.name, *inside]
    else:
        texts = [*clue.folders, *inside, clue.leftover, *clue.leftover.split(), *wrappers]
    field: set[Student] = set()
    for text in texts:
        fits = fitting(text)
        field = field & fits or field or fits
    return field.pop() if len(field) == 1 else None


def _newcomer(clue: _Clues, file: Delivered, has_namesake: bool) -> Student:
    if clue.platform == "canvas":
        return Student(clue.number, clue.own_name or clue.name)
    if clue.platform == "moodle":
        return Student(f"{clue.name} {clue.number}" if has_namesake else clue.name, clue.name)
    place = "/".join(file.parts).encode(errors="replace")
    nameless = UNKNOWN + hashlib.sha256(place + file.content).hexdigest()[:6]
    label = next(filter(None, [*clue.folders, clue.own_id, clue.own_name, clue.leftover]), nameless)
    return Student(label, clue.own_name)


def _plain(text: str) -> str:
    """Ignore case, accents, spaces and signs, and the zeros that spreadsheets drop."""
    return re.sub(r"[\W_]", "", unaccented(text)).lstrip("0")


def _forms(name: str) -> set[str]:
    """A name may be written family name first, as Canvas does."""
    words = re.split(r"[\s,]+", name)
    return {_plain("".join(words[k:] + words[:k])) for k in range(len(words))}
