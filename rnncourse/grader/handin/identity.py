"""Deciding whose each file is. A file that cannot be placed is never given to someone by guess."""

import hashlib
import itertools
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rnncourse.grader.handin.deliveries import Delivered
from rnncourse.grader.handin.names import could_be
from rnncourse.grader.handin.platforms import BLACKBOARD, Origin, is_cover_note
from rnncourse.grader.handin.roster import Index, Student
from rnncourse.grader.handin.submission import cells_if_any, declared
from rnncourse.grader.notes import Note

UNKNOWN = "unknown-"
_COPY_MARKS = re.compile(r"\(\d+\)|-copy\d*|\b(copy of|copy|final|untitled\d*)\b", re.IGNORECASE)
Evidence = list[tuple[str, set[Student]]]  # each thing that is said, and whom it fits


class Claim(NamedTuple):
    """Whose a file is taken to be, and anything about that for the instructor to look at."""

    student: Student
    doubt: Note | None = None


def identify(
    files: Sequence[Delivered],
    assignment: str,
    roster: Sequence[Student],
    logins: Mapping[str, str] | None = None,
) -> list[Claim]:
    """Return a claim for each file. `logins` has the id or address of any platform's account."""
    index, by_account = Index(roster), defaultdict(list)
    for file in files:
        by_account[file.origin.account].append(file)
    loose = by_account.pop("", [])
    names = [own[0].origin.name for own in by_account.values()]
    titled = [f.origin.number for f in files if f.origin.platform == BLACKBOARD]
    claims = _by_place_and_content(loose, assignment, index)
    for account, own in by_account.items():
        has_namesake = names.count(own[0].origin.name) > 1
        is_titled = own[0].origin.platform == BLACKBOARD
        users = _user_names(own, titled) if is_titled else [(logins or {}).get(account, "")]
        claim = _by_account(own, index, users, has_namesake)
        claims |= dict.fromkeys(own, claim)
    return [claims[file] for file in files]


def unplaced(file: Delivered, name: str, doubt: Note | None = None) -> Claim:
    """Give a file a row of its own, which it shares only with others from its account."""
    mark = file.origin.account.encode() or "/".join(file.parts).encode(errors="replace")
    digest = hashlib.sha256(mark + file.content * (not file.origin.account)).hexdigest()
    return Claim(Student(UNKNOWN + digest[:6], name), doubt)


def _user_names(files: Sequence[Delivered], titled: Sequence[str]) -> list[str]:
    """Return what an account on Blackboard may be called, the likeliest first.

    Its receipt says. Without one, the title is no longer than what all the accounts share.
    """
    words = files[0].origin.number.split("_")
    columns = zip(*(each.split("_")[:-1] for each in titled), strict=False)
    shared = len(list(itertools.takewhile(lambda column: len({*column}) == 1, columns)))
    endings = ["_".join(words[k:]) for k in reversed(range(1, len(words)))]
    receipts = [f.content.partition(b"\n")[0] for f in files if is_cover_note(f.parts[-1])]
    said = [each for each in endings if any(f"({each})".encode() in line for line in receipts)]
    return said or endings[len(words) - 1 - max(shared, 1) :]


def _by_account(
    files: list[Delivered], index: Index, users: list[str], has_namesake: bool
) -> Claim:
    origin, (ids, names) = files[0].origin, _typed_in(files)
    holders = set().union(*map(index.called, users)) or index.holding(origin)
    # Beside a name that agrees, a number may well be the id on a roster that was made by hand.
    named = index.called(origin.name) or {
        each
        for each in index.called(origin.canvas_user)
        if origin.name and each.name and could_be(origin.name, each.name)
    }
    evidence = [(f"the account on {origin.platform}", holders)]
    evidence += [(f"the name on {origin.platform}", named), *_typed_evidence(ids, names, index)]
    name = origin.name or "".join(names[:1])
    found, doubt = _agreed(evidence)
    if not found:
        label = origin.canvas_user or users[0] or origin.name
        label += f" {origin.number}" * (has_namesake and label == origin.name != "")
        newcomer = Student(
            label or "".join(ids[:1]), "".join(names[:1]) or name, "", (), origin.canvas_user
        )
        return _newcomer(newcomer, files[0], index, doubt)
    is_holder, is_typed = found in holders, any(found in index.called(each) for each in ids)
    doubt = _objection(origin, found, has_namesake and not (is_holder or is_typed))
    is_certain = is_holder and origin.canvas_user  # a group's work comes under another name
    return Claim(found, doubt) if is_certain or not doubt else unplaced(files[0], name, doubt)


def _objection(origin: Origin, found: Student, could_be_a_namesake: bool) -> Note | None:
    if origin.name and found.name and not could_be(origin.name, found.name):
        return Note("name-differs", (str(found), origin.platform, origin.name))
    if origin.canvas_user and found.canvas not in ("", origin.canvas_user):
        return Note("other-canvas-account", (str(found),))
    return Note("namesakes", (str(found),)) if could_be_a_namesake else None


def _by_place_and_content(
    files: Sequence[Delivered], assignment: str, index: Index
) -> dict[Delivered, Claim]:
    shared, claims = _wrapping_folders(files) if len(files) > 1 else 0, {}
    for file in files:
        *folders, leftover = (_without(assignment, part) for part in file.parts[shared:])
        ids, names = _typed_in([file])
        words = [word for word in leftover.split() if len(word) > 3]
        evidence = [("its folder", index.called(folder)) for folder in folders]
        evidence += _typed_evidence(ids, names, index)
        evidence += [("the file's name", index.called(text)) for text in [leftover, *words]]
        found, doubt = _agreed(evidence)
        # A folder alone may be a section's, and not a student's.
        label = [*ids, *names, " ".join(filter(None, [*folders, leftover]))][0]
        newcomer = Student(label, "".join(names))
        claims[file] = Claim(found) if found else _newcomer(newcomer, file, index, doubt)
    notebooks = [f for f in files if ".ipynb" in f.parts[-1].lower() or cells_if_any(f.content)]
    for extra in set(files).difference(notebooks):
        if claims[extra].student not in index.students:
            claims[extra] = _owner_of_those_beside(extra, notebooks, claims) or claims[extra]
    return claims


def _owner_of_those_beside(
    extra: Delivered, notebooks: Sequence[Delivered], claims: Mapping[Delivered, Claim]
) -> Claim | None:
    """A photograph goes with the notebooks in its folder or zip, if they are all one student's."""
    for depth in reversed(range(len(extra.parts))):
        if near := {claims[n] for n in notebooks if n.parts[:depth] == extra.parts[:depth]}:
            return near.pop() if len(near) == 1 else None
    return None


def _typed_in(files: Sequence[Delivered]) -> tuple[list[str], list[str]]:
    read = [cells_if_any(file.content) for file in files if not file.is_shared]
    ids, names = ({declared(cells, each) for cells in read} for each in ("STUDENT_ID", "NAME"))
    return sorted(ids - {""}), sorted(names - {""})


def _typed_evidence(ids: list[str], names: list[str], index: Index) -> Evidence:
    typed = [*(("STUDENT_ID", each) for each in ids), *(("NAME", each) for each in names)]
    return [(f"its {variable}", index.called(text)) for variable, text in typed]


def _agreed(evidence: Evidence) -> tuple[Student | None, Note | None]:
    """Return the one student whom all the evidence fits, or else what is wrong with it."""
    telling = [(what, fits) for what, fits in evidence if fits]
    agreed = set.intersection(*(fits for _, fits in telling)) if telling else set()
    if len(agreed) == 1:
        return agreed.pop(), None
    said = (f"{what} fits {' and '.join(sorted(map(str, fits))[:3])}" for what, fits in telling)
    conflict = Note("evidence-conflicts", detail="; ".join(dict.fromkeys(said)))
    return None, conflict if telling else None


def _newcomer(student: Student, file: Delivered, index: Index, doubt: Note | None) -> Claim:
    is_taken = any(student.key.lower() == each.key.lower() for each in index.students)
    if doubt or is_taken or not student.id:
        return unplaced(file, student.name, doubt)
    return Claim(student)


def _wrapping_folders(files: Sequence[Delivered]) -> int:
    depth = 0
    while all(len(f.parts) > depth + 1 and f.parts[depth] == files[0].parts[depth] for f in files):
        depth += 1
    return depth


def _without(assignment: str, part: str) -> str:
    stem = re.sub(r"(?i)(\.(ipynb|zip|json|txt|pdf|html|py|checks|jpe?g|png))+$", "", part)
    words = rf"(?i){assignment.replace('_', '.?')}|\b{assignment.partition('_')[0]}\b"
    rest = _COPY_MARKS.sub(" ", re.sub(words, " ", stem.replace("_", " ")))
    return " ".join(rest.split()).strip(" -.")
