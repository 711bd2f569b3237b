"""`assign`: a row's files and marks go to their owners, or come back."""

from argparse import Namespace
from collections.abc import Mapping, Sequence

from rnncourse.errors import CourseError
from rnncourse.grader.commands.common import list_what_is_open, one_student, report
from rnncourse.grader.commands.running import Runner, opened_with_limits
from rnncourse.grader.handin.handover import Handovers
from rnncourse.grader.handin.people import People
from rnncourse.grader.handin.receipts import HandedIn
from rnncourse.grader.results import records
from rnnlib.cli.terminal import sanitise


def assign(args: Namespace) -> None:
    """Give the files and marks of a row to their owners."""
    folder, assignment = opened_with_limits(args)
    if bool(args.students) == args.undo:
        raise CourseError("After the row, name the students whose work it is, or give --undo.")
    if args.undo:
        _undo(Runner(folder, assignment, args), one_student(folder, args.row))
    else:
        row = one_student(folder, args.row, folder.students_with_files(assignment.name))
        keys = list(dict.fromkeys(one_student(folder, wanted) for wanted in args.students))
        if keys == [row]:
            raise CourseError(f"Those files are {row}'s already. `settle` accepts a note as it is.")
        hand_over(Runner(folder, assignment, args), {row: keys})
    list_what_is_open(report(folder, assignment))


def hand_over(runner: Runner, owners: Mapping[str, Sequence[str]]) -> None:
    """Give each row to its owners, grade them, and say what went where."""
    folder, name = runner.folder, runner.assignment.name
    people, handovers = People(folder), Handovers(folder, name)
    given = [handovers.give(row, keys) for row, keys in owners.items()]
    runner.grade([key for each in given for key in each.had])
    for handover in given:
        row, names = handover.row, [str(people[key]) for key in owners[handover.row]]
        remarks = [f"The work under {row} is now that of {' and '.join(names)}."]
        doubts = " ".join(map(str, records.stored(folder, name, row)[1].doubts))
        if any(str(each) in doubts for each in people.roster.values()) and not any(
            each in doubts for each in names
        ):
            remarks.append(f"Check that, since its note pointed elsewhere: {doubts}")
        remarks += records.pass_marks_on(folder, name, handover)
        handovers.keep(handover)
        print(*map(sanitise, remarks), sep="\n  ")
    print(f"To undo: rnnlib class assign {name} {row if len(given) == 1 else 'ROW'} --undo")


def _undo(runner: Runner, row: str) -> None:
    folder, name = runner.folder, runner.assignment.name
    handovers = Handovers(folder, name)
    if not (handover := handovers.take_back(row)):
        raise CourseError(f"{row} has not been assigned. Name the row as you gave it to `assign`.")
    emptied = [key for key in handover.had if not HandedIn(folder, name, key).files()]
    runner.grade(sorted({row, *handover.had} - {*emptied}))
    for remark in records.take_marks_back(folder, name, handover, emptied):
        print(sanitise(remark))
    for key in emptied:
        handovers.put_away(key)
    names = " and ".join(str(People(folder)[key]) for key in handover.had)
    print(sanitise(f"The work is under {row} again, and taken from {names}."))
