"""`grade`, and the commands after which some students must be graded again."""

from argparse import Namespace

from rnncourse.errors import CourseError
from rnncourse.grader import grading
from rnncourse.grader.commands.assign import hand_over
from rnncourse.grader.commands.common import list_what_is_open, one_student, report, set_roster
from rnncourse.grader.commands.running import Runner, opened_with_limits
from rnncourse.grader.folder import ClassFolder
from rnncourse.grader.handin import intake
from rnncourse.grader.handin.deliveries import Delivered
from rnncourse.grader.handin.handover import Handovers
from rnncourse.grader.handin.people import People
from rnncourse.grader.handin.receipts import HandedIn
from rnncourse.grader.handin.roster import roster_in
from rnncourse.grader.handin.submission import cells_if_any
from rnncourse.grader.handin.tables import Table, read_table
from rnncourse.grader.handin.times import shown, typed_time
from rnncourse.grader.results import records, standing
from rnncourse.grader.setting.assignment import Assignment
from rnncourse.grader.terms import BEST, LATEST, Rules, Terms
from rnnlib.cli.terminal import sanitise


def grade(args: Namespace) -> None:
    """Take in any files, and grade whoever needs it."""
    folder, assignment = opened_with_limits(args)
    roster, worksheet = (
        file and read_table(file, dict(args.columns), args.encoding)
        for file in (args.roster, args.worksheet)
    )
    if worksheet and not (args.files and all(each.participant for each in roster_in(worksheet))):
        raise CourseError("--worksheet takes Moodle's grading worksheet, along with the download.")
    if args.handed_in and not args.files:
        raise CourseError("--handed-in says when some files came. Name them too, or use `adjust`.")
    runner = Runner(folder, assignment, args)
    set_roster(folder, roster_in(roster) if roster else None)
    if owners := Handovers(folder, assignment.name).owners_by_roster():
        hand_over(runner, {row: [key] for row, key in owners.items()})
    runner.grade(_students_to_grade(folder, assignment.name, args, worksheet or roster))
    list_what_is_open(report(folder, assignment))


def rules(args: Namespace) -> None:
    """Set the terms for the whole class."""
    folder, assignment = opened_with_limits(args)
    due, rules = args.due and typed_time(args.due), Rules(folder, assignment.name)
    _expect_a_usable_penalty(args, "" if args.clear else rules.of(None).due)
    rules.change(None, args.clear, count=args.count, due=due, late_penalty=args.late_penalty)
    terms = rules.of(None)
    print(f"The {terms.count} notebook counts. Due: {shown(terms.due) or 'no date'}.")
    print(f"Each day late costs {terms.late_penalty:g}% of the full points.")
    _bring_up_to_date(folder, assignment, args)


def adjust(args: Namespace) -> None:
    """Set one student's own terms."""
    folder, assignment = opened_with_limits(args)
    name, key = assignment.name, one_student(folder, args.student)
    if args.total is not None and not (args.reason and 0 <= args.total <= 10**4):
        raise CourseError(
            "Give --total from 0 to 10,000, with a --reason that the student may read."
        )
    count = args.count
    if count not in (None, BEST, LATEST) and not (count.isdecimal() and int(count)):
        raise CourseError(f"--count takes {BEST}, {LATEST}, or a notebook's number from 1.")
    due, time = (each and typed_time(each) for each in (args.due, args.handed_in))
    rules, terms = Rules(folder, name), {"reason": args.reason, "excused": args.excuse}
    _expect_a_usable_penalty(args, rules.of(None if args.clear else key).due)
    if time:
        file = _notebook_to_date(folder, assignment, key, rules.of(key))
        earlier = {} if args.clear else rules.of(key).handed_in
        terms["handed_in"] = {**earlier, file.digest.hex(): time}
        print(sanitise(f"{file.parts[-1]} is taken as handed in at {shown(time)}."))
    if args.total is not None:
        work, out_of = records.stored(folder, name, key)[1].digest, sum(assignment.points.values())
        terms |= {"total": args.total, "total_for": work, "total_out_of": out_of}
    rules.change(key, args.clear, count=count, due=due, late_penalty=args.late_penalty, **terms)
    _bring_up_to_date(folder, assignment, args)
    for row in (row for row in standing.rows(folder, assignment) if row.key == key):
        not_final = " That is not final." * row.is_held
        print(sanitise(f"\nAdjusted: {row.student}, who now has {row.total_text}.{not_final}"))


def _expect_a_usable_penalty(args: Namespace, standing_due: str) -> None:
    if not 0 <= (args.late_penalty or 0) <= 100:
        raise CourseError("Give --late-penalty as a percentage for each day, from 0 to 100.")
    if args.late_penalty and not (args.due or standing_due):
        raise CourseError("A late penalty needs a due date. Add --due.")


def _notebook_to_date(
    folder: ClassFolder, assignment: Assignment, key: str, terms: Terms
) -> Delivered:
    """Return the one that counts if a note asks for its time, and otherwise the latest."""
    row = next((row for row in standing.rows(folder, assignment) if row.key == key), None)
    is_asked = row and any(note.code in standing.ASKING_THE_TIME for note in row.notes)
    if row and is_asked and (counted := standing.counted_file(folder, assignment.name, row)):
        return counted
    files = HandedIn(folder, assignment.name, key).files(terms.handed_in)
    if not (notebooks := [file for file in files if cells_if_any(file.content)]):
        raise CourseError(f"{key} has handed in no notebook for {assignment.name}.")
    return notebooks[-1]


def _bring_up_to_date(folder: ClassFolder, assignment: Assignment, args: Namespace) -> None:
    if keys := folder.students_with_files(assignment.name):
        if stale := grading.out_of_date(folder, assignment.name, keys):
            Runner(folder, assignment, args).grade(stale)
        list_what_is_open(report(folder, assignment))


def _students_to_grade(
    folder: ClassFolder, name: str, args: Namespace, worksheet: Table | None
) -> list[str]:
    people, time = People(folder), typed_time(args.handed_in) if args.handed_in else ""
    owner = None
    if args.student and args.files:
        is_known = people.roster or people.find(args.student, list(people.others))
        owner = people[one_student(folder, args.student) if is_known else args.student]
    if args.files:
        keys = intake.take_in(folder, name, args.files, owner, worksheet, time, not args.roster)
        if owner:
            return keys
    keys = folder.students_with_files(name)
    if not keys:
        raise CourseError(
            f"Nobody has handed in {name}. Name the folder or zip of their notebooks after it, "
            "or run `nbgrader collect --update` first."
        )
    if args.student:
        return [one_student(folder, args.student, keys)]
    return keys if args.again else grading.out_of_date(folder, name, keys)
