"""Giving the files of one row to other students, in a way that can be undone."""

import itertools
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from rnncourse.grader.folder import ClassFolder, read_json, write_json
from rnncourse.grader.handin.identity import identify
from rnncourse.grader.handin.people import People
from rnncourse.grader.handin.receipts import HandedIn
from rnnlib.files import is_taken

_RECORD = "given.json"


@dataclass
class Handover:
    """What `assign` did with a row. It stays open if it is among those who get its files.

    Attributes:
        had: for each of the others, the digests of the files that were theirs already.
        marks: the row's points and comment for each question that was marked by hand.
        marked: for each of the others, the questions whose mark they took over.
    """

    row: str
    had: dict[str, list[str]]
    stays_open: bool
    marks: dict[str, Any] = field(default_factory=dict)
    marked: dict[str, list[str]] = field(default_factory=dict)


class Handovers:
    """Those of one assignment. They are kept under `assigned/`, with the rows that they closed."""

    def __init__(self, folder: ClassFolder, assignment: str) -> None:
        self._folder, self._assignment = folder, assignment
        self._root = folder.root / "assigned" / assignment

    def give(self, row: str, keys: Sequence[str]) -> Handover:
        """Give these students the files of a row, now and in later deliveries."""
        people, files, had = People(self._folder), self._of(row).files(), {}
        for key in (key for key in keys if key != row):
            had[key] = [file.digest.hex() for file in self._of(key).files()]
            self._of(key).add([replace(file, doubt=None) for file in files])
        for file in files if row not in keys else []:
            people.remember(file, row, keys[0], with_its_account=len(keys) == 1)
        people.save()
        return Handover(row, had, row in keys)

    def keep(self, handover: Handover) -> None:
        """Record a handover whose marks have moved too, and close its row."""
        place = self._new_place(handover.row)
        write_json(place / _RECORD, asdict(handover))
        if not handover.stays_open:
            self.put_away(handover.row, place)

    def put_away(self, row: str, place: Path | None = None) -> None:
        """Take a row out of the tables, and delete none of its files."""
        own, place = self._of(row), place or self._new_place(row)
        place.mkdir(parents=True, exist_ok=True)
        for name, files in {"submitted": own.place, "earlier": own.copies}.items():
            if files.exists():
                shutil.move(files, place / name)
        for step in ("autograded", "feedback"):
            shutil.rmtree(self._folder.path(step, self._assignment, row), ignore_errors=True)

    def take_back(self, row: str) -> Handover | None:
        """Undo a row's last handover. Whatever its accounts have sent since goes back with it."""
        if not (records := self._records(row)):
            return None
        handover = Handover(**read_json(records[-1]))
        own, people = self._of(row), People(self._folder)
        own.add_from(records[-1].parent)
        digests = {file.digest for file in own.files()}
        accounts = {file.origin.account for file in own.files()} - {""}
        for key, had in handover.had.items():
            new = [file for file in self._of(key).files() if file.digest.hex() not in had]
            given = [f for f in new if f.digest in digests or f.origin.account in accounts]
            own.add(given)
            self._of(key).remove(given)
        for file in own.files():
            people.forget(file, row, handover.had)
        people.save()
        records[-1].rename(records[-1].with_stem("undone"))
        return handover

    def group_of(self, row: str) -> list[str]:
        """Return the students who get a copy of whatever this one hands in."""
        handovers = [Handover(**read_json(record)) for record in self._records(row)]
        return [key for each in handovers if each.stays_open for key in each.had]

    def owners_by_roster(self) -> dict[str, str]:
        """Return the owner of each row that was made before the roster had them."""
        people, rows = People(self._folder), self._folder.students_with_files(self._assignment)
        strays = [row for row in rows if row not in people.roster and not self._places(row)]
        owners = {}
        for row in strays if people.roster else []:
            claims = {*identify(self._of(row).files(), self._assignment, [*people.roster.values()])}
            if len(claims) == 1 and not (claim := claims.pop()).doubt:
                owners[row] = claim.student.key
        free = people.roster.keys() - rows
        claimants = Counter(owners.values())
        return {row: key for row, key in owners.items() if key in free and claimants[key] == 1}

    def _of(self, key: str) -> HandedIn:
        return HandedIn(self._folder, self._assignment, key)

    def _places(self, row: str) -> list[Path]:
        places = (self._root / f"{row}.{k}" for k in itertools.count(1))
        return list(itertools.takewhile(is_taken, places))

    def _new_place(self, row: str) -> Path:
        return self._root / f"{row}.{len(self._places(row)) + 1}"

    def _records(self, row: str) -> list[Path]:
        return [place / _RECORD for place in self._places(row) if (place / _RECORD).exists()]
