"""What each `rnnlib class` command does, and what it tells the instructor."""

from argparse import Namespace

from rnncourse.grader.commands.assign import assign
from rnncourse.grader.commands.common import lock_and_migrate
from rnncourse.grader.commands.export import export
from rnncourse.grader.commands.grade import adjust, grade, rules
from rnncourse.grader.commands.marks import import_sheets, mark, settle, sheet
from rnncourse.grader.commands.prepare import init, release
from rnncourse.grader.folder import ClassFolder

COMMANDS = {
    command.__name__: command
    for command in (release, grade, assign, rules, adjust, mark, sheet, settle, export)
} | {"import": import_sheets}


def run(args: Namespace) -> None:
    """Run one command, while no other is running on the same class."""
    if args.step == "init":
        init(args)
    else:
        with lock_and_migrate(ClassFolder.containing(args.folder)):
            COMMANDS[args.step](args)
