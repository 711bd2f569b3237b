"""The samples, lessons and assignments that users already hold work with today's code.

All are checked for what they import and call. A few notebooks are run, and with `--thorough` all.
"""

import re
import runpy
import shutil
import zipfile
from pathlib import Path

import jupytext
import nbformat
import pytest

from rnncourse.checker.catalogue import find
from rnnlib import check
from tools.build import execute

import instructor
import surface

RELEASE = Path(__file__).parent / "0.2"
LESSONS = {path.stem: path for path in sorted(RELEASE.glob("lessons/*.py"))}
ASSIGNMENTS = ["a1_rnn", "a2_gates", "a3_variant", "a4_language", "a5_forecast"]
ALWAYS_RUN = ("02_vanilla_rnn", "07_input_gate", "a1_rnn")


def a_few_of(names):
    return [pytest.param(n, marks=[pytest.mark.thorough] * (n not in ALWAYS_RUN)) for n in names]


def source_of(name):
    if name in LESSONS:
        return LESSONS[name].read_text(encoding="utf-8")
    with zipfile.ZipFile(RELEASE / "class.zip") as archive:
        source = archive.read(f"assignments/{name}.py").decode()
    return re.sub(r".*# if not DRAWN.*\n", "", source)  # one class's lines


@pytest.mark.parametrize("path", sorted(RELEASE.glob("samples/*.py")), ids=lambda path: path.stem)
def test_a_sample_of_the_docs_runs(path):
    runpy.run_path(str(path))


@pytest.mark.parametrize("name", [*LESSONS, *ASSIGNMENTS])
def test_what_a_notebook_imports_is_there_and_takes_its_calls(name):
    uses = list(surface.uses_in(source_of(name)))
    assert any(call for _, call in uses)
    for use in uses:
        surface.expect_to_work(*use)


@pytest.mark.parametrize(
    "code",
    [
        "from rnnlib.text import gone",
        "from rnnlib import viz\nviz.gone",
        "import rnnlib\nrnnlib.load()",
        "from rnnlib.text import Vocabulary as V\nV.of_words(text, gone=1)",
    ],
)
def test_a_use_that_would_fail_is_noticed(code):
    with pytest.raises((AttributeError, TypeError)):
        for use in surface.uses_in(code):
            surface.expect_to_work(*use)


@pytest.mark.parametrize("lesson", LESSONS)
def test_the_solutions_that_a_lesson_shows_still_pass(lesson):
    prose = "\n".join(cell.source for cell in jupytext.reads(source_of(lesson), "py:percent").cells)
    solutions = re.findall(r"Solution</summary>\s+```python\n(.*?)```", prose, re.DOTALL)
    assert len(solutions) >= 3
    for solution in solutions:
        name = re.search(r"^(?:def|class) (\w+)", solution, re.MULTILINE)[1]
        assert check(find(name).variant(solution)).passed, name


@pytest.mark.slow
@pytest.mark.parametrize("lesson", a_few_of(LESSONS))
def test_a_lesson_runs(lesson, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = nbformat.writes(execute(jupytext.reads(source_of(lesson), "py:percent")))
    assert "Exercises passed so far: 0 of" in printed and "[Used the reference" in printed


@pytest.mark.slow
@pytest.mark.parametrize("name", a_few_of(ASSIGNMENTS))
def test_an_assignment_runs_and_its_solutions_pass(name, enter_class, monkeypatch):
    enter_class("0.2")
    if not Path("release", name).exists():
        instructor.run("release", name)
    handed_out, solved = (
        nbformat.read(Path(step, name, f"{name}.ipynb"), 4) for step in ("release", "source")
    )
    answers = {cell.id: cell.source for cell in solved.cells if cell.id.startswith("answer-")}
    for cell in handed_out.cells:
        cell.source = answers.get(cell.id, cell.source)
    monkeypatch.chdir(Path("release", name))
    assert re.search(
        r"Exercises passed so far: (\d+) of \1\.", nbformat.writes(execute(handed_out))
    )


@pytest.mark.slow
def test_the_assignment_that_the_docs_gave_as_a_sample_is_released(enter_class):
    enter_class("0.2")
    shutil.copy(RELEASE / "a6_decay.py", "assignments")
    instructor.run("release", "a6_decay")
    assert "def decay(c, g)" in Path("release/a6_decay/a6_decay.ipynb").read_text(encoding="utf-8")
