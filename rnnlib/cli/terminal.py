"""Showing any text, and progress, on any terminal."""

import io
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from tqdm import tqdm

QUIET_SECONDS, SECONDS_BETWEEN_LINES = 2, 15


def harmless(text: str) -> str:
    """Show the control codes in a text, which a terminal would otherwise obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda code: ascii(code[0])[1:-1], text)


def print_any_character() -> None:
    """A Windows console takes any character, but a pipe or file there defaults to a code page."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


@contextmanager
def progress(task: str, total: int) -> Iterator[Callable[[int], object]]:
    """Yield a function that counts work done: in place on a terminal, and as lines in a log."""
    layout = task + ": {percentage:.0f}% done, {remaining} left"
    if sys.stderr.isatty():
        with tqdm(total=total, delay=QUIET_SECONDS, leave=False, bar_format=layout) as bar:
            yield bar.update
        return
    start, done, due = 0.0, 0, float(QUIET_SECONDS)

    def advance(count: int) -> None:
        nonlocal start, done, due
        if not done:  # time spent on setting up would spoil the estimate
            start = monotonic()
        done = min(done + count, total)
        if (elapsed := monotonic() - start) >= due:
            due = elapsed + SECONDS_BETWEEN_LINES
            print(tqdm.format_meter(done, total, elapsed, bar_format=layout), file=sys.stderr)

    yield advance
