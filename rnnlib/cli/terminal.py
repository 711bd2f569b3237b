"""Terminal output: safe text, and progress reports."""

import io
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from tqdm import tqdm

DELAY_SECONDS, SECONDS_BETWEEN_LINES = 2, 15


def sanitise(text: str) -> str:
    """Return the text with its control codes escaped, since a terminal would obey them."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda code: ascii(code[0])[1:-1], text)


def configure_output_encoding() -> None:
    """Let stdout and stderr print any character. On Windows, a pipe defaults to a code page."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


@contextmanager
def progress_reporter(task: str, total: int) -> Iterator[Callable[[int], object]]:
    """Yield a function that counts work done: in place on a terminal, and as lines in a log."""
    bar_format = task + ": {percentage:.0f}% done, {remaining} left"
    if sys.stderr.isatty():
        with tqdm(total=total, delay=DELAY_SECONDS, leave=False, bar_format=bar_format) as bar:
            yield bar.update
        return
    start, done, next_report = 0.0, 0, float(DELAY_SECONDS)

    def advance(count: int) -> None:
        nonlocal start, done, next_report
        if not done:  # time spent on setting up would spoil the estimate
            start = monotonic()
        done = min(done + count, total)
        if (elapsed := monotonic() - start) >= next_report:
            next_report = elapsed + SECONDS_BETWEEN_LINES
            print(tqdm.format_meter(done, total, elapsed, bar_format=bar_format), file=sys.stderr)

    yield advance
