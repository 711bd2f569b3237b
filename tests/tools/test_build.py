"""The committed notebooks are fresh, whole and honest, and their solved versions run."""

import ast
import re
import shutil

import nbformat
import pytest

from rnncourse.checker.catalogue import exercises_of
from rnncourse.learner import course_folder
from tools import build, sources
from tools.sources import exercise_in, lesson_sources, reading_copy

each_lesson = pytest.mark.parametrize("source", lesson_sources(), ids=lambda path: path.stem)


def cells_of(source):
    return nbformat.read(build.built_path(source), as_version=4).cells


def tagged(cells, tag):
    return [cell for cell in cells if tag in cell.metadata.get("tags", [])]


def text_of(cell):
    outputs = cell.get("outputs", [])
    return "".join(out.get("text") or out.get("data", {}).get("text/plain", "") for out in outputs)


def signatures(code):
    functions = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.FunctionDef))
    return {node.name: ast.unparse(node.args) for node in functions}


def test_every_notebook_has_a_source():
    assert [path.stem for path in course_folder.lessons()] == [
        path.stem for path in lesson_sources()
    ]


@each_lesson
def test_the_notebook_is_fresh_and_executed(source):
    assert build.why_stale(source) is None, "run: python run.py build"


def test_staleness_is_noticed(tmp_path):
    last = lesson_sources()[-1]
    (tmp_path / "source").mkdir()
    source = shutil.copy(last, tmp_path / "source" / last.name)
    assert build.why_stale(source) == "it has not been built"
    nbformat.write(reading_copy(sources.with_claims(source)), build.built_path(source))
    assert "not run" in build.why_stale(source)
    shutil.copy(build.built_path(last), tmp_path)
    assert build.why_stale(source) is None
    source.write_text(last.read_text(encoding="utf-8") + "print(1)\n", encoding="utf-8")
    assert "differ" in build.why_stale(source)


@each_lesson
def test_exercises_are_waiting_with_hint_and_solution(source):
    cells = cells_of(source)
    stubs = tagged(cells, "exercise")
    assert [exercise_in(stub) for stub in stubs] == exercises_of(int(source.name[:2]))
    assert len(stubs) >= 3
    for stub in stubs:
        exercise, after = exercise_in(stub), cells.index(stub) + 1
        folded = "".join(cell.source for cell in cells[after : after + 2])
        assert "is waiting" in text_of(stub)
        assert signatures(stub.source) == signatures(exercise.solution)
        assert re.findall("<summary>(.*)</summary>", folded) == ["Hint", "Solution"]
        assert bool(exercise.planted) != stub.source.endswith(f"= checked({exercise.name})")
    assert "[Used the reference" in "".join(map(text_of, cells))


@each_lesson
def test_outputs_need_no_kernel_and_pictures_are_described(source):
    for cell in cells_of(source):
        outputs = cell.get("outputs", [])
        assert not [
            out for out in outputs if out.output_type == "error" or out.get("name") == "stderr"
        ]
        assert not [out for out in outputs if build.WIDGET_VIEW in out.get("data", {})]
        pictures = [out for out in outputs if "image/png" in out.get("data", {})]
        assert all(len(picture.metadata["image/png"]["alt"]) > 30 for picture in pictures)
        if re.search(
            r"^(explore|diagram|viz\.(plot_\w+|draw_\w+|\w+_bench|side_by_side|watch))\(",
            cell.source,
            re.M,
        ):
            assert pictures or cell.cell_type == "markdown", cell.source


@each_lesson
def test_from_lesson_02_on_there_is_a_diagram(source):
    code = "\n".join(cell.source for cell in cells_of(source))
    assert source.name < "02" or re.search(r"^(diagram|viz\.draw_\w+)\(", code, re.MULTILINE)


@pytest.mark.slow
@pytest.mark.thorough  # nbval's run has the claims and the solutions too: see lesson_runs.py
@each_lesson
def test_the_solved_lesson_bears_out_its_claims_and_runs_on_its_own_code(source):
    cells = build.execute(sources.with_claims(source, solved=True)).cells
    for stub in tagged(cells, "exercise"):
        assert text_of(stub) == f"`{exercise_in(stub).name}` passes."
    printed, count = "".join(map(text_of, cells)), len(tagged(cells, "exercise"))
    assert "[Used the reference" not in printed
    assert f"passed so far: {count} of {count}" in printed
