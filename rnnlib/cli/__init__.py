"""The `rnnlib` command.

`language_models` and `explore` each add their subcommands, and load torch only to run one. The
`COURSE_COMMANDS` are handed to the course.
"""

import os
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import version

from rnnlib.cli import explore, language_models
from rnnlib.cli.parsing import Parser
from rnnlib.cli.terminal import configure_output_encoding
from rnnlib.files import describe_error
from rnnlib.threads import limit_spinning

INTERRUPTED = 130
COURSE_COMMANDS = {
    "start": "copy the lessons into a folder, and open JupyterLab there",
    "upgrade": "get the new edition of each lesson, with your work carried over",
    "restore": "get a fresh copy of a lesson, keeping the old",
    "progress": "show what you have done, and what to open next",
    "class": "set and grade assignments, on nbgrader",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    configure_output_encoding()
    arguments = list(sys.argv[1:] if argv is None else argv)
    if arguments and arguments[0] in COURSE_COMMANDS:
        from rnncourse.cli import parse_course_command

        args = parse_course_command(arguments)
    else:
        args = _parser().parse_args(arguments)
        limit_spinning()  # not for the course: JupyterLab, and every notebook, would inherit it
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _print_error(message)
            return args.run(args)
    except (ValueError, ArithmeticError) as error:
        _print_error(error)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # the reader has had enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (OSError, RuntimeError, MemoryError) as error:  # pathlib raises the second for a bad ~
        _print_error(describe_error(error, args.advice))
    return 1


def _parser() -> Parser:
    parser = Parser(prog="rnnlib", description="The RNN and LSTM, gate by gate.")
    parser.add_argument("--version", action="version", version=version("rnnlib"))
    commands = parser.add_subparsers(dest="command", required=True)
    for name, purpose in COURSE_COMMANDS.items():
        commands.add_parser(name, help=purpose)  # only to be listed
    language_models.add_commands(commands)
    explore.add_commands(commands)
    return parser


def _print_error(message: object) -> None:
    print(f"rnnlib: {message}", file=sys.stderr)
