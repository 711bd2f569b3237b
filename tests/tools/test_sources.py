"""A lesson's page: nothing for our sake, no answer too soon, and no cell that spoils another."""

import ast
import re
import sys
from collections import Counter
from types import SimpleNamespace

import pytest

from rnncourse.learner.predictions import shuffled
from tools import sources
from tools.sources import VARYING_TAGS, has_tag, lesson_sources, reading_copy, set_up_cell

from cell_names import names_in

RUNS = {source.stem: sources.with_claims(source) for source in lesson_sources()}
PAGES = {lesson: reading_copy(run).cells for lesson, run in RUNS.items()}
SOLVED = {
    source.stem: sources.with_claims(source, solved=True).cells for source in lesson_sources()
}
each_lesson = pytest.mark.parametrize("lesson", RUNS)


def code(cells):
    return [cell for cell in cells if cell.cell_type == "code"]


def asserts_in(cells):
    trees = (ast.parse(cell.source) for cell in code(cells))
    return sum(isinstance(node, ast.Assert) for tree in trees for node in ast.walk(tree))


def test_claims_are_tested_and_out_of_sight():
    shown = sum(map(asserts_in, PAGES.values()))
    assert shown <= 10 and sum(asserts_in(run.cells) for run in RUNS.values()) >= 133 + shown


@each_lesson
def test_a_cell_that_nbval_passes_over_is_followed_by_a_claim(lesson):
    cells = code(RUNS[lesson].cells)
    for cell, following in zip(cells, [*cells[1:], None], strict=True):
        assert "NBVAL" not in cell.source
        assert not has_tag(cell, "claim") or asserts_in([cell]), cell.source
        if has_tag(cell, "nbval-ignore-output") and not has_tag(cell, "reveal"):
            assert VARYING_TAGS & set(cell.metadata.tags)
            assert asserts_in([cell]) or has_tag(following, "claim"), cell.source


@each_lesson
def test_nothing_on_the_page_is_there_only_for_a_claim(lesson):
    shown = [cell for cell in code(SOLVED[lesson]) if not has_tag(cell, "claim")]
    read = set().union(*(names_in(cell.source).reads for cell in shown))
    unused = set().union(*(names_in(cell.source).sets for cell in shown)) - read
    claims = [names_in(cell.source) for cell in code(SOLVED[lesson]) if has_tag(cell, "claim")]
    assert not unused & set().union(*(claim.needs for claim in claims))
    imports = (node for cell in shown for node in ast.parse(cell.source).body)
    aliases = (
        a for node in imports if isinstance(node, ast.Import | ast.ImportFrom) for a in node.names
    )
    assert not unused & {alias.asname or alias.name for alias in aliases}


@each_lesson
def test_the_page_does_not_lean_on_a_claim(lesson):
    cells = code(SOLVED[lesson])
    hidden = set().union(*(names_in(c.source).sets for c in cells if has_tag(c, "claim")))
    needed = set().union(*(names_in(c.source).needs for c in cells if not has_tag(c, "claim")))
    assert not hidden & needed


@each_lesson
def test_any_cell_can_be_run_again_at_any_time(lesson):
    """A variable that a cell takes from another must be set by one cell alone."""
    cells = [names_in(cell.source) for cell in code(PAGES[lesson])]
    setters = Counter(name for cell in cells for name in cell.sets)
    assert not {name for cell in cells for name in cell.needs if setters[name] > 1}


@each_lesson
def test_a_solution_finds_each_name_that_it_needs_already_set(lesson):
    """So it does at its own place what it does at the end, where nbval's run checks it."""
    cells = [cell for cell in code(SOLVED[lesson]) if not has_tag(cell, "claim")]
    for place, cell in enumerate(cells):
        assert not re.search(r"\.(yours|stands_in_for)\b", cell.source)  # only a stand-in has these
        if has_tag(cell, "exercise"):
            later = set().union(*(names_in(each.source).sets for each in cells[place + 1 :]))
            assert not names_in(cell.source).needs & later, cell.source


def test_a_variable_that_a_cell_takes_from_another_is_noticed():
    cell = names_in(
        "x = f(x)\nfor k in ks:\n    y = [k * v for v in x]\ndef g(a):\n    return a + b"
    )
    assert (cell.needs, cell.sets) == ({"f", "x", "ks", "b"}, {"x", "k", "y", "g"})


@each_lesson
def test_each_predict_is_a_guess_then_an_experiment_then_the_comparison(lesson):
    marks = {"**Predict.**": "P", "\nguess(": "G", "\nreveal(": "R", sources.WHY_TITLE: "W"}
    order = "".join(
        "".join(mark for text, mark in marks.items() if text in cell.source) or cell.cell_type[0]
        for cell in PAGES[lesson]
    )
    assert re.fullmatch("([mc]|PGc[mc]*RW?)*", order) and "P" in order, order
    asked = re.findall(r'\n(?:guess|reveal)\(\s*"(.*?)"', "".join(c.source for c in PAGES[lesson]))
    assert asked[::2] == asked[1::2]
    for cell in PAGES[lesson][1:]:  # after the set-up; the arrow keys skip a folded cell
        is_folded = cell.metadata.get("jupyter", {}).get("source_hidden", False)
        assert is_folded == has_tag(cell, "reveal")


@each_lesson
def test_the_options_of_a_predict_are_alike_in_length_and_written_as_shown(lesson):
    for cell in (cell for cell in PAGES[lesson] if has_tag(cell, "guess")):
        name, *options = map(ast.literal_eval, ast.parse(cell.source).body[-1].value.args)
        assert options == shuffled(name, options)
        if lengths := [len(option) for option in options]:
            assert max(lengths) <= max(1.5 * min(lengths), min(lengths) + 10), options


@pytest.mark.parametrize("lesson", [lesson for lesson in RUNS if lesson >= "02"])
def test_a_lesson_opens_with_two_questions_from_earlier_ones(lesson):
    prose = "\n".join(cell.source for cell in PAGES[lesson] if cell.cell_type == "markdown")
    first_section = prose.split("\n## ")[1]
    assert first_section.startswith("Warm-up\n")
    parts = re.findall(r"^\*\*(\d)\.\*\*|<summary>(Answer)", first_section, re.MULTILINE)
    assert list(map("".join, parts)) == ["1", "Answer", "2", "Answer"]


def test_no_two_questions_are_kept_under_one_name():
    text = "".join(cell.source for cells in PAGES.values() for cell in cells)
    names = re.findall(r'\nguess\(\s*"(.*?)"', text)
    assert len(set(names)) == len(names) >= 44


@each_lesson
def test_folded_text_cannot_be_opened_by_a_double_click(lesson):
    for cell in PAGES[lesson]:
        assert ("<details>" in cell.source) == (cell.metadata.get("editable") is False)
        assert not ("<summary>Hint" in cell.source and "<summary>Solution" in cell.source)
        assert ":::" not in cell.source


@each_lesson
def test_the_second_sitting_needs_nothing_that_catching_up_passes_over(lesson):
    cells = code(SOLVED[lesson])
    breaks = [k for k, cell in enumerate(cells) if "catch_up(" in cell.source]
    assert len(breaks) == ("Two sittings" in PAGES[lesson][1].source)
    for k in breaks:
        last = [sources.exercise_in(cell) for cell in cells[:k] if has_tag(cell, "exercise")][-1]
        assert f'catch_up(after="{last.name}")' in cells[k].source
        skipped = [cell for cell in cells[:k] if has_tag(cell, "first-sitting")]
        assert not [c for c in cells[:k] if has_tag(c, "trained") and c not in skipped]
        lost = set().union(*(names_in(cell.source).sets for cell in skipped))
        assert not [cell.source for cell in cells[k:] if names_in(cell.source).needs & lost]


@each_lesson
def test_the_fields_words_are_used(lesson):
    text = "\n".join(cell.source for cell in PAGES[lesson])
    ours = r"read-out|check slice|\brecit|\bchances?( of| to|\.)|\bshare of (?!the sum)"
    assert not re.findall(ours, text, re.IGNORECASE)


def test_the_set_up_cell_installs_in_colab_and_nowhere_else(monkeypatch):
    def commands_run(address):
        ran = []
        shell = SimpleNamespace(run_line_magic=lambda *words: ran.append(" ".join(words)))
        monkeypatch.setattr("rnncourse.colab.install_dependencies", lambda: ran.append("the rest"))
        exec(set_up_cell(address).source, {"get_ipython": lambda: shell})
        return ran

    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    assert commands_run("") == []
    colab = SimpleNamespace(files=SimpleNamespace(upload=lambda: {"course (1).zip": b""}))
    monkeypatch.setitem(sys.modules, "google.colab", colab)
    assert commands_run("") == ['pip install --quiet --no-deps "./course (1).zip"', "the rest"]
    assert commands_run("file:///a") == [
        'pip install --quiet --no-deps "git+file:///a"',
        "the rest",
    ]
    monkeypatch.setattr("importlib.util.find_spec", lambda name: True)
    assert commands_run("") == ["the rest"]  # which may have been interrupted
