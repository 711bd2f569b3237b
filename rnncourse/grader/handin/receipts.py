"""One student's files under `submitted/`, and what is known of how each came."""

import contextlib
import itertools
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from rnncourse.errors import CourseError
from rnncourse.grader.folder import ClassFolder, read_json, write_json
from rnncourse.grader.handin.deliveries import Delivered, is_clutter, read_file
from rnncourse.grader.handin.submission import cells_if_any
from rnncourse.grader.handin.times import kept
from rnncourse.grader.notes import Note
from rnncourse.grader.setting.variants import seed_for
from rnnlib.files import is_taken, write_atomically

RECEIPTS = "received.json"
_NBGRADER_FILES = ("timestamp.txt", "submission_secret.txt", "submission_attempt.txt")
_DETAILS = ("problem", "time", "arrived")


class HandedIn:
    """All that one student has handed in for one assignment."""

    def __init__(self, folder: ClassFolder, assignment: str, key: str) -> None:
        self._folder, self._assignment = folder, assignment
        self.place = folder.path("submitted", assignment, key)
        self.copies = folder.root / "earlier" / key / assignment

    def files(self, times: Mapping[str, str] | None = None) -> list[Delivered]:
        """Return the files, the latest last. `times` overrules when any came, by their digests."""
        replaced = sorted(set(self.copies.glob("*")) - {self._copy()})
        files = [file for place in [*replaced, self.place] for file in self._read(place).values()]
        files = [replace(f, time=(times or {}).get(f.digest.hex(), f.time)) for f in files]
        if all(file.time for file in files):
            return sorted(files, key=lambda file: datetime.fromisoformat(file.time))
        if all(file.origin.upload for file in files):
            return sorted(files, key=lambda file: file.origin.upload)
        return files

    def add(self, files: Sequence[Delivered]) -> None:
        """Copy in those that are new. Of the others, keep any detail that was not known."""
        present = self._read(self.place)
        for file in files:
            name = next((name for name, old in present.items() if _is_same(old, file)), None)
            if name:
                old = present[name]
                parts = file.parts if file.origin.platform else old.parts
                present[name] = replace(old, parts=parts, time=old.time or file.time)
                if present[name] != old:
                    self._note(name, present[name])
            else:
                present[name := self._free_name(file)] = file
                self._note(name, file)
                write_atomically(self.place / name, file.content)

    def add_from(self, put_away: Path) -> None:
        """Copy in the files of a row that was closed."""
        for place in [*sorted(put_away.glob("earlier/*")), put_away / "submitted"]:
            self.add(list(self._read(place).values()))

    def remove(self, files: Sequence[Delivered]) -> None:
        """Take out files that were given to this student in error, and are now kept elsewhere."""
        digests = {file.digest for file in files}
        for place in [*self.copies.glob("*"), self.place]:
            for name in (name for name, old in self._read(place).items() if old.digest in digests):
                (place / name).unlink()

    def keep_copies(self) -> None:
        """`nbgrader collect --update` deletes all that a student handed in before."""
        shutil.rmtree(self._copy(), ignore_errors=True)
        shutil.copytree(self.place, self._copy(), symlinks=True)

    def collected_at(self, place: Path | None = None) -> datetime | None:
        """Return the time on what came through nbgrader's exchange, in UTC with no zone."""
        with contextlib.suppress(Exception):  # it is in a file that the student wrote
            moment = self._folder.course.get_existing_timestamp(str(place or self.place))
            return moment if kept(moment.replace(tzinfo=UTC)) else None
        return None

    def _copy(self) -> Path:
        return self.copies / f"{self.collected_at() or datetime(2000, 1, 1):%Y%m%d-%H%M%S-%f}"

    def _read(self, place: Path) -> dict[str, Delivered]:
        receipts, moment, files = self._receipts(place), self.collected_at(place), {}
        paths = [p for p in place.glob("*") if not is_ours(p.name) and not is_clutter((p.name,))]
        for path in sorted(paths, key=lambda p: (receipts.get(p.name, {}).get("number", 0), p)):
            file = read_file(path)
            if receipt := receipts.get(path.name):
                details = {detail: receipt[detail] for detail in _DETAILS if receipt.get(detail)}
                doubt = Note.from_json(receipt["doubt"]) if receipt.get("doubt") else None
                parts = (*receipt.get("folders", ()), receipt["from"])
                file = replace(file, parts=parts, doubt=doubt, **details)
            else:
                time = kept(moment.replace(tzinfo=UTC)) if moment else ""
                file = replace(file, time=time, is_collected=True)
            files[path.name] = file
        return files

    def _note(self, name: str, file: Delivered) -> None:
        receipts = self._receipts(self.place)
        known = receipts[name]["number"] if name in receipts and is_taken(self.place / name) else 0
        number = known or 1 + max((each["number"] for each in receipts.values()), default=0)
        receipts[name] = {"from": file.parts[-1], "folders": file.parts[:-1], "number": number}
        receipts[name] |= {detail: getattr(file, detail) for detail in _DETAILS}
        receipts[name]["doubt"] = file.doubt and asdict(file.doubt)
        write_json(self.place / RECEIPTS, {"seal": seal_of(self._folder), "files": receipts})

    def _receipts(self, place: Path) -> dict[str, dict[str, Any]]:
        """Through nbgrader's exchange, a student can put anything under this name."""
        try:
            stored = read_json(place / RECEIPTS)
        except (OSError, CourseError):
            return {}
        return stored["files"] if stored.get("seal") == seal_of(self._folder) else {}

    def _free_name(self, file: Delivered) -> str:
        given = re.search(r"\.[A-Za-z0-9]{1,5}$", file.parts[-1])
        suffix = given[0] if given and not cells_if_any(file.content) else ".ipynb"
        names = (f"{self._assignment}{f'.{k}' * (k > 1)}{suffix}" for k in itertools.count(1))
        return next(name for name in names if not is_taken(self.place / name))


def seal_of(folder: ClassFolder) -> str:
    """Return what tells our own receipts from a student's, who does not know the secret."""
    return f"{seed_for(folder.secret, 'receipts'):x}"


def is_ours(name: str) -> bool:
    """Tell whether a file is bookkeeping, or came with the handout."""
    return name in (RECEIPTS, *_NBGRADER_FILES) or name.endswith(".checks")


def _is_same(old: Delivered, new: Delivered) -> bool:
    """A file that is handed in again, unchanged, becomes the latest."""
    pairs = [(old.time, new.time), (old.origin.upload, new.origin.upload)]
    return old.digest == new.digest and not any(a and b and a != b for a, b in pairs)
