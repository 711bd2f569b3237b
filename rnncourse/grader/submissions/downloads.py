"""The files in a folder or zip. Archives are read in memory, so no name in one is ever a path."""

import contextlib
import hashlib
import io
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from rnncourse.errors import CourseError
from rnncourse.grader.notes import Note
from rnncourse.grader.submissions.platforms import Origin, origin_of

MAX_FILE_BYTES, MAX_TOTAL_BYTES, MAX_FILES = 100 * 10**6, 2 * 10**9, 20_000
MAX_INNER_FILES, MAX_NESTING = 100, 3  # in one student's own zip
_SYSTEM_FILES = ("__macosx", "__pycache__", "thumbs.db", "desktop.ini")
_UTF8_NAMES = 0x800


@dataclass(frozen=True)
class SubmittedFile:
    """One file that a student handed in.

    Attributes:
        parts: its path in the download, with its name last.
        problem: why it cannot be graded, to follow its name in a sentence.
        time: when the student handed it in, if anything says.
        arrived: when it was taken into the class folder.
        doubt: anything about its owner for the instructor to look at.
        is_shared: it is one member's copy of a group's file, so a name in it proves nothing.
        is_collected: it came through nbgrader's exchange, so its time was set by the student.
    """

    parts: tuple[str, ...]
    content: bytes = b""
    problem: str = ""
    time: str = ""
    arrived: str = ""
    doubt: Note | None = None
    is_shared: bool = False
    is_collected: bool = False

    @cached_property
    def origin(self) -> Origin:
        """What the platform's name for the file says about it."""
        return origin_of(self.parts)

    @cached_property
    def digest(self) -> bytes:
        """A hash of the content, whatever the file's name."""
        return hashlib.sha256(self.content + self.problem.encode()).digest()


def read_download(source: Path) -> list[SubmittedFile]:
    """Return every file, the oldest first, also those in students' own zips."""
    if not source.exists():
        raise CourseError(f"There is no {source.absolute()}. Name a folder, zip or notebook.")
    found: Iterable[SubmittedFile]
    # One student's folder or zip, named alone, still says whose it is.
    prefix = tuple(part for part in source.resolve().parts[-2:] if origin_of([part]).platform)
    if source.is_dir():
        found = (read_file(p, prefix + p.relative_to(source).parts) for p in _files_under(source))
    elif source.suffix.lower() == ".zip":
        found = _from_class_zip(source, prefix)
    else:
        found = [read_file(source.resolve(), (*prefix, source.name))]
    files, total = list[SubmittedFile](), 0
    for file in (inner for outer in found for inner in _unpack(outer, MAX_NESTING, 1)):
        files.append(file)
        total += len(file.content)
        _expect_within_limits(source, len(files), total)
    if not files:
        raise CourseError(f"There are no files in {source}. Name the download of submissions.")
    return files


def _files_under(folder: Path) -> list[Path]:
    paths = [p for p in folder.rglob("*") if not is_system_file(p.relative_to(folder).parts)]
    _expect_within_limits(folder, len(paths), 0)
    files = (path for path in paths if path.is_symlink() or path.is_file())
    return sorted(files, key=lambda path: (path.lstat().st_mtime, path))


def read_file(path: Path, parts: tuple[str, ...] = ()) -> SubmittedFile:
    """Read one submitted file. `parts` is its path in the download, by default its name alone."""
    parts = parts or (path.name,)
    if path.is_symlink():  # it could lead to the solutions
        return SubmittedFile(parts, problem="is a link, and not a file")
    if path.is_dir():
        return SubmittedFile(parts, problem="is a folder, whose files were not read")
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            return _too_large(parts)
        return SubmittedFile(parts, path.read_bytes())
    except OSError as error:
        return SubmittedFile(parts, problem=f"cannot be opened ({error.strerror})")


def _from_class_zip(source: Path, prefix: tuple[str, ...]) -> Iterator[SubmittedFile]:
    try:
        archive = zipfile.ZipFile(source)
    except zipfile.BadZipFile:
        raise CourseError(f"{source} is not a whole zip file. Download it again.") from None
    with archive:
        sizes = [m.file_size for m in archive.infolist() if m.file_size <= MAX_FILE_BYTES]
        _expect_within_limits(source, len(archive.infolist()), sum(sizes))
        yield from _members(archive, prefix)


def _unpack(file: SubmittedFile, depth: int, budget: float) -> list[SubmittedFile]:
    """Return the files in a student's zip, or any other file itself. Nested zips share limits."""
    if not _is_zip(file.parts[-1]) or file.problem:
        return [file]

    def unopened(problem: str) -> list[SubmittedFile]:
        return [SubmittedFile(file.parts, file.content, problem)]

    def fits(members: list[zipfile.ZipInfo]) -> bool:
        size = sum(member.file_size for member in members)
        return len(members) <= MAX_INNER_FILES * budget and size <= MAX_FILE_BYTES * budget

    if not depth:
        return unopened(f"is inside {MAX_NESTING} other zips, and was not opened")
    try:
        archive = zipfile.ZipFile(io.BytesIO(file.content))
    except Exception:  # zipfile has many errors for damage
        return unopened("is not a whole zip file")
    members = [m for m in archive.infolist() if not m.is_dir() and not is_system_file(_parts_of(m))]
    rest = []
    if not fits(members):
        excess = f"holds {len(members)} files, of {sum(m.file_size for m in members) // 10**6} MB"
        members = [m for m in members if ".ipynb" in m.filename.lower() or _is_zip(m.filename)]
        if not fits(members):
            return unopened(f"{excess} in all, and was not opened")
        rest = unopened(f"{excess} in all, so only its notebooks were taken out")
    budget /= max(1, sum(_is_zip(member.filename) for member in members))
    inner = _members(archive, file.parts, members)
    files = [each for member in inner for each in _unpack(member, depth - 1, budget)]
    return files + rest or unopened("is an empty zip")


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def _parts_of(member: zipfile.ZipInfo) -> tuple[str, ...]:
    name = member.filename
    if not member.flag_bits & _UTF8_NAMES:
        with contextlib.suppress(UnicodeError):  # macOS writes UTF-8 without saying so
            name = name.encode("cp437").decode()
    return tuple(part for part in name.replace("\\", "/").split("/") if part.strip("."))


def _members(
    archive: zipfile.ZipFile, outer: tuple[str, ...], only: list[zipfile.ZipInfo] | None = None
) -> Iterator[SubmittedFile]:
    for member in sorted(archive.infolist() if only is None else only, key=lambda m: m.date_time):
        parts = _parts_of(member)
        if not parts or member.filename.endswith(("/", "\\")) or is_system_file(parts):
            continue
        if member.file_size > MAX_FILE_BYTES:
            yield _too_large(outer + parts)
            continue
        try:
            with archive.open(member) as stream:
                file = SubmittedFile(outer + parts, stream.read(member.file_size))
        except Exception:  # zipfile has many errors for damage, passwords and odd compression
            file = SubmittedFile(outer + parts, problem="is damaged or locked in the zip")
        yield file


def is_system_file(parts: tuple[str, ...]) -> bool:
    """Tell whether a system or a platform made this file, and not a student."""
    hidden = any(part.startswith(".") or part.lower() in _SYSTEM_FILES for part in parts)
    return hidden or parts == ("index.html",)  # Moodle's table of contents


def _too_large(parts: tuple[str, ...]) -> SubmittedFile:
    limit = MAX_FILE_BYTES // 10**6
    return SubmittedFile(parts, problem=f"is over {limit} MB, and was neither read nor kept")


def _expect_within_limits(source: Path, count: int, size: int) -> None:
    if count > MAX_FILES or size > MAX_TOTAL_BYTES:
        raise CourseError(
            f"{source} is over the limit of {MAX_FILES:,} files or {MAX_TOTAL_BYTES // 10**9} GB. "
            "Grade it in parts."
        )
