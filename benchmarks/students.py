"""Made-up submissions, each with the points that it should get, for tests and benchmarks."""

import copy
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rnncourse.grader.authoring.assignment import Assignment
from rnncourse.grader.folder import ClassFolder

Notebook = dict[str, Any]


def notebook_of(folder: ClassFolder, name: str, step: str) -> Notebook:
    """Read the `source` or `release` notebook, with each cell's source as one string."""
    notebook = json.loads((folder.path(step, name) / f"{name}.ipynb").read_bytes())
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
    return notebook


def solved_by_student(folder: ClassFolder, name: str) -> Notebook:
    """Return the students' copy, with every answer put in."""
    solutions = {
        cell["id"]: cell["source"] for cell in notebook_of(folder, name, "source")["cells"]
    }
    notebook = notebook_of(folder, name, "release")
    for cell in notebook["cells"]:
        if cell["metadata"].get("nbgrader", {}).get("solution"):
            cell["source"] = solutions[cell["id"]].replace("### ", "# ").replace("SOLUTION", "")
    return notebook


def changed(notebook: Notebook, sources: Mapping[str, str], *extra: str) -> Notebook:
    """Return a copy with new text in the cells of these ids, and with code cells added."""
    notebook = copy.deepcopy(notebook)
    for cell in notebook["cells"]:
        cell["source"] = sources.get(cell["id"], cell["source"])
    blank: Notebook = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    notebook["cells"] += [blank | {"id": f"own-{k}", "source": s} for k, s in enumerate(extra)]
    return notebook


def with_body(assignment: Assignment, question: str, start: str) -> dict[str, str]:
    """Return the right answer to a question, with a line of code put in before the rest."""
    exercise = next(q.exercise for q in assignment.questions if q.name == question)
    first, rest = exercise.solution.split("\n", 1)
    return {f"answer-{question}": f"{first}\n    {start}\n{rest}"}


def with_mistake(assignment: Assignment, question: str, mistake: str) -> dict[str, str]:
    """Return an answer that makes a known mistake."""
    exercise = next(q.exercise for q in assignment.questions if q.name == question)
    known = next(each for each in exercise.mistakes if each.name == mistake)
    return {f"answer-{question}": known.applied_to(exercise.solution)}


def save(path: Path, notebook: Notebook) -> Path:
    """Write a notebook, making its folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook), encoding="utf-8")
    return path
