"""One map of the course: its paths, what is done, and what to open next."""

import functools
import html
import json
import re
import urllib.parse
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rnncourse.learner import record
from rnncourse.learner.handout import lessons
from rnncourse.learner.matching import CHECK_CALL

# Each path's lessons, and those of which one must come first.
PATHS = {
    "Build it": (range(12), ()),
    "Use it": ((12, 18, 19), (10,)),
    "Look inside": ((13, 14), (10,)),
    "Toward today": ((15, 16, 17), (12, 18)),
}
_HEADING = re.compile(r"^##+ (.+)", re.M)


class Stop(NamedTuple):
    """A lesson, with how many of its exercises have passed."""

    file: str
    title: str
    passed: int
    exercises: int


@dataclass(frozen=True, repr=False)
class CourseMap:
    """The lessons by number. It shows itself as text, or in a notebook with links."""

    stops: dict[int, Stop]

    @property
    def up_next(self) -> Stop | None:
        """The first unfinished lesson from the furthest one begun, or else before it."""
        furthest = max((number for number, stop in self.stops.items() if stop.passed), default=0)
        order = sorted(self.stops, key=lambda number: number < furthest)
        stops = (self.stops[number] for number in order)
        return next((stop for stop in stops if stop.passed < stop.exercises), None)

    def __repr__(self) -> str:
        lines = []
        for heading, stops in self._paths().items():
            lines += [heading, *(f"  {stop.title:46}{_state(stop)}".rstrip() for stop in stops)]
        stop = self.up_next
        return "\n".join([*lines, "", f"Open next: {stop.file}" if stop else "All done."])

    def _repr_html_(self) -> str:
        def link(stop: Stop) -> str:
            return f'<a href="{stop.file}">{html.escape(stop.title)}</a>'

        def row(stop: Stop) -> str:
            bar = "#009e73" if stop.passed == stop.exercises else "rgba(128,128,128,0.3)"
            style = f"display:flex;gap:1em;margin:3px 0;padding:0 8px;border-left:4px solid {bar}"
            state = f'<span style="margin-left:auto;white-space:nowrap">{_state(stop)}</span>'
            return f'<div style="{style}">{link(stop)}{state}</div>'

        blocks = [
            f'<div style="break-inside:avoid;padding-bottom:8px"><strong>{heading}</strong>'
            f"{''.join(map(row, stops))}</div>"
            for heading, stops in self._paths().items()
        ]
        stop = self.up_next
        ending = f"<strong>Open next:</strong> {link(stop)}" if stop else "All done."
        return f'<div style="columns:22em 2;max-width:56em">{"".join(blocks)}</div>{ending}'

    def _paths(self) -> dict[str, list[Stop]]:
        paths = {}
        for name, (numbers, needs) in PATHS.items():
            after = f" (after lesson {' or '.join(map(str, needs))})" if needs else ""
            paths[name + after] = [self.stops[number] for number in numbers]
        return paths


def course_map(folder: Path | None = None) -> CourseMap:
    """Return the map for a course folder: by default, the one that this notebook is in."""
    passed = record.read(folder or record.course_folder()).passed
    return CourseMap({int(lesson.name[:2]): _stop(lesson, passed) for lesson in lessons()})


@functools.cache
def link_to_equation(exercise: str) -> str:
    """Return HTML that leads to the last section before an exercise with an equation in it.

    Failing that, it is the exercise's own section. One from outside the course has no link.
    """
    for lesson in lessons():
        heading = with_equation = ""
        for cell in json.loads(lesson.read_bytes())["cells"]:
            source = "".join(cell["source"])
            if cell["cell_type"] == "markdown":
                heading = [heading, *_HEADING.findall(source)][-1]
                is_another_exercises = "`" in heading and f"`{exercise}`" not in heading
                if "$$" in source and not is_another_exercises:
                    with_equation = heading
            elif exercise in CHECK_CALL.findall(source):
                title = (with_equation or heading).replace("`", "")
                address = f"{lesson.name}#{urllib.parse.quote(title.replace(' ', '-'))}"
                return f'<div>Read again: <a href="{address}">{html.escape(title)}</a></div>'
    return ""


def _stop(lesson: Path, passed: set[str]) -> Stop:
    # Read from the notebook, because the exercises' own modules would load torch.
    sources = ["".join(cell["source"]) for cell in json.loads(lesson.read_bytes())["cells"]]
    names = {name for source in sources for name in CHECK_CALL.findall(source)}
    title = re.findall(r"^# (\d\d.*)", "\n".join(sources), re.MULTILINE)[0]
    return Stop(lesson.name, title, len(names & passed), len(names))


def _state(stop: Stop) -> str:
    if stop.passed == stop.exercises:
        return "done"
    return f"{stop.passed} of {stop.exercises} exercises" if stop.passed else ""
