"""The course's subcommands of `rnnlib`."""

from argparse import Namespace
from collections.abc import Sequence

from rnncourse.grader import options
from rnncourse.learner import commands
from rnnlib.cli.parsing import Parser


def parse_course_command(words: Sequence[str]) -> Namespace:
    """Return the arguments, with the function to `run` and the `advice` for a failure."""
    parser = Parser(prog="rnnlib")
    subparsers = parser.add_subparsers(dest="command", required=True)
    commands.add_commands(subparsers)
    options.add_commands(subparsers)
    ours, lab_options = commands.split_lab_options(words)
    return parser.parse_args(ours, Namespace(lab_options=lab_options))
