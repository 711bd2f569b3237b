"""Who is in the class: those on the roster, and any others who have handed something in."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from difflib import SequenceMatcher

from rnncourse.grader.folder import ClassFolder, read_json, write_json
from rnncourse.grader.submissions.downloads import SubmittedFile
from rnncourse.grader.submissions.names import name_orders, simplify
from rnncourse.grader.submissions.roster import Student


class People:
    """`roster` and `others` both map `Student.key` to the student."""

    def __init__(self, folder: ClassFolder) -> None:
        self._folder, self._file = folder, folder.root / "students.json"
        stored = read_json(self._file) if self._file.exists() else {"roster": [], "others": []}
        # Files and accounts whose owner the instructor named, so that they need say so only once.
        self.assigned: dict[str, str] = stored.get("assigned", {})
        self.roster, self.others = (
            _by_key([Student(**s | {"aliases": tuple(s["aliases"])}) for s in stored[group]])
            for group in ("roster", "others")
        )

    def __getitem__(self, key: str) -> Student:
        return self.roster.get(key) or self.others.get(key) or Student(key)

    def set_roster(self, students: Sequence[Student]) -> None:
        """Replace the roster. Whoever has left it keeps their files and grades."""
        students = [self._keep_existing_id(student, students) for student in students]
        everyone, self.roster = self.others | self.roster, _by_key(students)
        self.others = {key: s for key, s in everyone.items() if key not in self.roster}
        self.save()
        with self._folder.gradebook() as gradebook:
            for student in students:
                gradebook.update_or_create_student(student.key, email=student.email or None)

    def register(self, student: Student) -> str:
        """Add a student if they are new. Return their key, in the case that it first had."""
        by_lower = {key.lower(): key for key in [*self.others, *self.roster]}
        if student.key.lower() not in by_lower:
            self.others[student.key] = student
        return by_lower.get(student.key.lower(), student.key)

    def find(self, wanted: str, keys: Sequence[str]) -> list[str]:
        """Return those of `keys` that have this id or e-mail address, or name in either order."""
        exact = [key for key in keys if wanted.casefold() in map(str.casefold, self._names(key))]
        return exact or [key for key in keys if name_orders(wanted) & name_orders(self[key].name)]

    def closest(self, wanted: str, keys: Sequence[str]) -> list[str]:
        """Return the three of `keys` whose id, name or e-mail address is most like this text."""

        def similarity(key: str) -> float:
            known = {"", *(form for name in self._names(key) for form in name_orders(name))}
            return max(SequenceMatcher(None, simplify(wanted), form).ratio() for form in known)

        return sorted(keys, key=similarity, reverse=True)[:3]

    def remember_owner(self, file: SubmittedFile, row: str, key: str, by_account: bool) -> None:
        """Record whose a file is, which would otherwise go to `row`, or whose its account is."""
        in_row, account, by_content = _lookup_keys(file, row)
        lookups = [account] if by_account and account else [in_row, by_content]
        self.assigned |= dict.fromkeys(lookups, key)

    def forget_owner(self, file: SubmittedFile, row: str, keys: Collection[str]) -> None:
        """Undo `remember_owner`, where it named one of `keys`."""
        for entry in _lookup_keys(file, row):
            if self.assigned.get(entry) in keys:
                del self.assigned[entry]

    def owner_of(self, file: SubmittedFile, row: str) -> str | None:
        """Return the recorded owner. On a roster's row, the same content alone is not enough."""
        lookups = _lookup_keys(file, row)[: 2 if row in self.roster else None]
        return next(filter(None, map(self.assigned.get, lookups)), None)

    def save(self) -> None:
        """Write both lists to the class folder."""
        groups = {"roster": self.roster, "others": self.others}
        lists = {name: list(map(asdict, group.values())) for name, group in groups.items()}
        write_json(self._file, {**lists, "assigned": self.assigned})

    def _names(self, key: str) -> tuple[str, ...]:
        student = self[key]
        return key, student.id, student.name, student.email, *student.aliases

    def _keep_existing_id(self, student: Student, listed: Sequence[Student]) -> Student:
        """Return the student under their earlier id, if they have handed in work under that one."""
        same = [
            known
            for known in (self.others | self.roster).values()
            if known.email.casefold() == student.email.casefold() != ""
            or known.canvas == student.canvas != ""
        ]
        same = [known for known in same if (self._folder.submitted / known.key).exists()]
        if len(same) != 1 or any(same[0].key == each.key for each in listed):
            return student
        return replace(student, id=same[0].id, aliases=(student.id, *student.aliases))


def _lookup_keys(file: SubmittedFile, row: str) -> tuple[str, str, str]:
    by_content = f"{file.digest.hex()} {file.parts[-1]}"
    return f"{by_content} from {row}", file.origin.account, by_content


def _by_key(students: Sequence[Student]) -> dict[str, Student]:
    return {student.key: student for student in students}
