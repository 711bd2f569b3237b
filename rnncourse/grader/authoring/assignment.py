"""Reading an assignment's source: its cells, its solutions and its questions."""

import ast
import linecache
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import jupytext
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from rnncourse.checker.attempts import Case
from rnncourse.errors import CourseError
from rnncourse.grader.authoring.questions import Question
from rnncourse.grader.authoring.variants import make_picker, seed_for, substitute_draws

IDENTITY = 'NAME = ""\nSTUDENT_ID = ""'
_HEADING = re.compile(r"(?s).*^#+ [^\n]*", re.MULTILINE)


@dataclass
class Assignment:
    """One class's version. `cells` are the solved notebook's, with nbgrader's metadata."""

    name: str
    cells: list[NotebookNode] = field(default_factory=list)
    setup: list[str] = field(default_factory=list)  # given code, which an answer may need
    questions: list[Question] = field(default_factory=list)
    written: dict[str, str] = field(default_factory=dict)  # each question's id, and its prompt's
    points: dict[str, float] = field(default_factory=dict)  # for every question, in order
    visible: dict[str, list[Case]] = field(default_factory=dict)
    hidden: dict[str, list[Case]] = field(default_factory=dict)


def draw_variant(name: str, source: str, secret: str) -> str:
    """Return the source with this class's draws filled in."""
    namespace: dict[str, Any] = {"variant": lambda pick: {}}
    for cell in _cells_of(source):
        if "variant" in cell.metadata.get("tags", []):
            exec(cell.source, namespace)
    return substitute_draws(source, namespace["variant"](make_picker(secret, name)))


def read_assignment(name: str, answer_key: str, secret: str) -> Assignment:
    """Build an assignment from its answer key, by running the solutions and hidden cells."""
    assignment, namespace = Assignment(name), {"__name__": name}
    for cell in _cells_of(answer_key):
        tags, written = cell.metadata.get("tags", []), cell.metadata.get("written")
        if "hidden" in tags:
            for question in _run(cell.source, namespace):
                _add_question(assignment, question, seed_for(secret, name, question.name))
        elif "answer" in tags:
            _run(cell.source, namespace)
            _add_cell(assignment, cell, f"answer-{_last_function(cell.source)}", solution=True)
        elif written:
            assignment.written[written] = assignment.cells[-1].id
            _add_points(assignment, written, cell.metadata["points"])
            _add_cell(assignment, cell, written, solution=True, points=cell.metadata["points"])
        elif "variant" not in tags:
            if "setup" in tags:
                _run(cell.source, namespace)
                assignment.setup.append(cell.source)
            _add_cell(assignment, cell, f"given-{len(assignment.cells)}")
    assignment.cells.insert(1, new_code_cell(IDENTITY, id="identity"))
    return assignment


def given_texts(cells: Iterable[NotebookNode]) -> set[str]:
    """Return the texts of the cells that are not for the student to change."""
    return {cell.source.strip() for cell in cells if cell.id.startswith("given-")}


def _cells_of(source: str) -> list[NotebookNode]:
    return jupytext.reads(source, fmt="py:percent").cells


def _run(code: str, namespace: dict[str, Any]) -> list[Question]:
    """Run a cell, and return the questions that stand in it as bare expressions."""
    file = f"<assignment cell {hash(code)}>"
    linecache.cache[file] = (len(code), None, (code + "\n").splitlines(True), file)  # for `inspect`
    values = []
    for node in ast.parse(code).body:
        if isinstance(node, ast.Expr):
            values.append(eval(compile(ast.Expression(node.value), file, "eval"), namespace))
        else:
            exec(compile(ast.Module([node], []), file, "exec"), namespace)
    return [value for value in values if isinstance(value, Question)]


def _last_function(code: str) -> str:
    names = re.findall(r"^def (\w+)", code, re.MULTILINE)
    if not names or "BEGIN SOLUTION" not in code:
        raise CourseError(f"An answer cell needs a function with ### BEGIN SOLUTION in it:\n{code}")
    return names[-1]


def _add_question(assignment: Assignment, question: Question, seed: int) -> None:
    name = question.name
    if f"answer-{name}" not in [cell.id for cell in assignment.cells]:
        raise CourseError(f'{name} should be the last function of a cell tagged "answer".')
    assignment.questions.append(question)
    assignment.visible[name], assignment.hidden[name] = question.cases(), question.cases(seed)
    _add_points(assignment, name, question.points)
    through = f", through={question.through.__name__}" if question.through else ""
    _add_cell(assignment, new_code_cell(f"check({name}{through})"), name, points=question.points)


def _add_points(assignment: Assignment, name: str, points: float) -> None:
    """Record a question's points, and show them in the heading above it."""
    if name in assignment.points:
        raise CourseError(f"Two questions are named {name}. Rename one.")
    assignment.points[name] = points
    for cell in reversed(assignment.cells):
        if cell.cell_type == "markdown" and (heading := _HEADING.match(cell.source)):
            cell.source = f"{heading[0]} ({points:g} points){cell.source[heading.end() :]}"
            return


def _add_cell(
    assignment: Assignment,
    cell: NotebookNode,
    grade_id: str,
    solution: bool = False,
    points: float | None = None,
) -> None:
    role = {"grade": points is not None, "solution": solution, "locked": not solution}
    worth = {} if points is None else {"points": points}
    cell.metadata = {"nbgrader": {"grade_id": grade_id, "schema_version": 3, **role, **worth}}
    cell.id = grade_id
    assignment.cells.append(cell)
