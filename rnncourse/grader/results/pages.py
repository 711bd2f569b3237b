"""Filling in the templates. All that comes from a student is escaped."""

import re
from typing import Any

import jinja2
from markupsafe import Markup, escape

from rnncourse.grader.authoring.assignment import Assignment
from rnncourse.grader.results.markdown import as_html
from rnncourse.grader.submissions.times import format_time
from rnncourse.markup import expand

_PAGES = jinja2.Environment(loader=jinja2.PackageLoader(__name__), autoescape=True)
_PAGES.filters["points"] = lambda points: f"{round(points, 2):g}"
_PAGES.filters["time"] = format_time
_PAGES.filters["with_code"] = lambda text: Markup(
    re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text)))
)


def render_page(template: str, assignment: Assignment, **values: Any) -> str:
    """Return the HTML of a template."""
    texts = {cell.id: expand(cell.source) for cell in assignment.cells}
    called = {used.__name__ for question in assignment.questions for used in question.uses}
    values = {"assignment": assignment, "texts": texts, "called": called, "prose": as_html} | values
    return _PAGES.get_template(f"{template}.html").render(values)
