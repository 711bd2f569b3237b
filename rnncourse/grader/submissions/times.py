"""Times, as instructors type them and as platforms write them. They are kept as ISO text."""

import re
from datetime import datetime
from functools import cache

from babel.dates import get_month_names

from rnncourse.errors import CourseError

_DAY_AND_CLOCK = re.compile(r"\D*(\d\d?)\D+(\d{4})\D+(\d\d?):?(\d\d)\s*([ap]m)?", re.IGNORECASE)


def to_iso(moment: datetime) -> str:
    """Return a time as ISO text. One with no zone is taken to be in this machine's."""
    return moment.astimezone().isoformat(timespec="seconds")


def format_time(time: str) -> str:
    """Return an ISO time as people read it, in this machine's zone."""
    return time and f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M}"


def parse_typed_time(text: str) -> str:
    """Return a time from the command line as ISO text. A day alone stands for its end."""
    try:
        return to_iso(datetime.fromisoformat(text + " 23:59:59" * (len(text) == len("2026-03-02"))))
    except (ValueError, OverflowError):
        raise CourseError(f'Write the time {text!r} in the form "2026-03-02 23:59".') from None


def parse_worded_time(text: str) -> str:
    """Read a time whose month is in English, German or French. Return "" for anything else."""
    months = [_months()[word] for word in re.findall(r"\w+", text.lower()) if word in _months()]
    if not months or not (match := _DAY_AND_CLOCK.fullmatch(text)):
        return ""
    day, year, hour, minute = map(int, match.groups()[:4])
    if half := match[5]:
        hour = hour % 12 + 12 * (half.lower() == "pm")
    try:
        return to_iso(datetime(year, months[0], day, hour, minute))
    except (ValueError, OverflowError):
        return ""


@cache
def _months() -> dict[str, int]:
    lists = [get_month_names("wide", locale=language) for language in ("en", "de", "fr")]
    lists.append(get_month_names("abbreviated", locale="en"))
    return {name.lower(): number for names in lists for number, name in names.items()}
