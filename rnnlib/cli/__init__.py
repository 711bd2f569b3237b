"""The `rnnlib` command. Each module here adds its commands, and loads torch only to run one."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import version

from rnnlib.cli import classroom, explore, language_models, lessons
from rnnlib.course.handout import CourseError

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    _print_any_character()
    arguments, for_lab = lessons.split_off_lab_options(sys.argv[1:] if argv is None else argv)
    args = _parser().parse_args(arguments, argparse.Namespace(for_lab=for_lab))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say(message)
            return args.run(args)
    except (CourseError, ValueError, ArithmeticError) as error:
        _say(error)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # the reader has had enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (OSError, RuntimeError, MemoryError) as error:  # pathlib raises the second for a bad ~
        _say(f"{error}. {args.advice}")
    return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="rnnlib", description="The RNN and LSTM, gate by gate.")
    parser.add_argument("--version", action="version", version=version("rnnlib"))
    commands = parser.add_subparsers(dest="command", required=True)
    lessons.add_commands(commands)
    language_models.add_commands(commands)
    explore.add_commands(commands)
    classroom.add_commands(commands)
    return parser


def _print_any_character() -> None:
    """A Windows console takes any character, but a pipe or file there defaults to a code page."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def _say(message: object) -> None:
    print(f"rnnlib: {message}", file=sys.stderr)
