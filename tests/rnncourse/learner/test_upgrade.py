"""`rnnlib upgrade`."""

import json
import os
import shlex
import shutil
from pathlib import Path

import jupytext
import nbformat
import nbformat.sign
import pytest

from rnncourse.checker import catalogue
from rnncourse.learner import course_folder
from rnncourse.learner.editions import early_editions, inspect_copy
from rnncourse.learner.matching import exercise_name
from rnnlib import cli
from tools.build import execute

RELEASED = Path(__file__).parents[2] / "released"
TWO, SEVEN = "02_vanilla_rnn.ipynb", "07_input_gate.ipynb"
OLD_SEVEN = "old copies/07_input_gate.old-1.ipynb"


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*.*")}


def solve(notebook, path):
    """Save a notebook with its exercises solved, and a note below the first."""
    stubs = [cell for cell in notebook.cells if exercise_name(cell)]
    for cell in stubs:
        solution = catalogue.find(exercise_name(cell)).solution
        cell.source = f"{solution}  # mine\n\n\n{cell.source.splitlines()[-1]}"
    note = nbformat.v4.new_markdown_cell("My note, with ñ.")
    notebook.cells.insert(notebook.cells.index(stubs[0]) + 1, note)
    nbformat.write(notebook, path)


def second_edition(name):
    return jupytext.read((RELEASED / "0.2/lessons" / name).with_suffix(".py"))


@pytest.fixture
def outdated(folder):
    """A course folder with two solved lessons of the first edition."""
    for name in (TWO, SEVEN):
        solve(nbformat.read(RELEASED / "0.1/lessons" / name, 4), folder / name)
    shutil.copy(RELEASED / "0.2/progress.json", folder / ".progress.json")
    return folder


@pytest.fixture
def revise(tmp_path, monkeypatch):
    """Return a function that makes a later edition of lesson 07."""
    lesson = Path(shutil.copy(course_folder.find_lesson("7"), tmp_path))
    monkeypatch.setattr(course_folder, "lessons", lambda: [lesson])

    def revise():
        notebook = nbformat.read(lesson, 4)
        for cell in notebook.cells:
            if cell.cell_type == "markdown":
                cell.source = f"Revised. {cell.source}"
        nbformat.write(notebook, lesson)
        return notebook

    return revise


def expect_solved_copy_of(lesson, path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    with nbformat.sign.NotebookNotary() as notary:
        assert notary.check_signature(notebook)
    first = next(index for index, cell in enumerate(notebook.cells) if exercise_name(cell))
    assert notebook.cells.pop(first + 1).source == "My note, with ñ."
    for cell, given in zip(notebook.cells, lesson.cells, strict=True):
        assert not cell.get("outputs")
        if name := exercise_name(given):
            solution = catalogue.find(name).solution
            assert cell.source == f"{solution}  # mine\n\n\n{given.source.splitlines()[-1]}"
        else:
            assert cell.source == given.source


def test_it_carries_work_over_keeps_the_old_copy_and_is_then_done(outdated, capsys):
    before = contents(outdated)
    assert cli.main(["upgrade"]) == 0
    said, after = capsys.readouterr().out, contents(outdated)
    assert f"Upgraded {SEVEN}.\n    Answers in place: 3. Cells of your own: 1." in said
    assert str(Path(OLD_SEVEN)) in said and after[OLD_SEVEN] == before[SEVEN]
    assert {name for name in before if after[name] != before[name]} == {TWO, SEVEN}
    expect_solved_copy_of(nbformat.read(course_folder.find_lesson("7"), 4), outdated / SEVEN)
    assert cli.main(["upgrade"]) == cli.main(["start", "--no-lab"]) == 0
    said = capsys.readouterr().out
    assert contents(outdated) == after and "up to date" in said and "newer edition" not in said


@pytest.mark.parametrize("made_by", ["the second edition", "today's", "an editor that drops marks"])
def test_a_copy_goes_through_one_later_edition_after_another(folder, revise, made_by):
    notebook = nbformat.read(folder / SEVEN, 4) if made_by == "today's" else second_edition(SEVEN)
    if "drops" in made_by:
        del notebook.metadata["rnnlib"]
    solve(notebook, folder / SEVEN)
    for _ in range(2):
        lesson = revise()
        assert cli.main(["upgrade"]) == 0
        expect_solved_copy_of(lesson, folder / SEVEN)


def test_the_early_editions_are_the_released_ones(folder):
    for path in RELEASED.glob("0.1/lessons/*.ipynb"):
        assert not inspect_copy(path).is_edited
    for path in RELEASED.glob("0.2/lessons/*.py"):
        assert set(path.read_text("utf-8").split()) & set(early_editions(f"{path.stem}.ipynb"))


def test_start_gives_a_command_that_upgrades_that_folder(outdated, monkeypatch, capsys):
    monkeypatch.chdir(outdated.parent)
    assert cli.main(["start", outdated.name, "--no-lab"]) == 0
    program, *words = shlex.split(capsys.readouterr().out.splitlines()[-1])
    monkeypatch.chdir(outdated.parent.parent)
    assert (program, words[0], cli.main(words)) == ("rnnlib", "upgrade", 0)
    assert OLD_SEVEN in contents(outdated)


@pytest.mark.parametrize("write", range(4))
def test_an_interrupted_run_loses_nothing_and_the_next_finishes_it(outdated, tmp_path, write):
    uninterrupted = shutil.copytree(outdated, tmp_path / "uninterrupted")
    cli.main(["upgrade", str(uninterrupted)])
    before, writes = contents(outdated), iter(range(4))

    def fsync(_descriptor):
        if next(writes) == write:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        assert cli.main(["upgrade"]) == cli.INTERRUPTED
    assert set(before.values()) <= set(contents(outdated).values())
    assert cli.main(["upgrade"]) == 0 and contents(outdated) == contents(uninterrupted)


def a_notebook(source="mine", **metadata):
    cell = {"cell_type": "code", "metadata": {}, "source": source}
    return json.dumps({"nbformat": 4, "metadata": metadata, "cells": [cell]}).encode()


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "damaged"),
        (b"\xff\x00", "damaged"),
        (a_notebook()[:-9], "damaged"),
        (a_notebook(source=[1]), "damaged"),
        (a_notebook(), "edition is unknown"),
        (a_notebook(rnnlib={"edition": "0123", "original": "AAAA"}), "edition is unknown"),
    ],
)
def test_a_file_that_cannot_be_read_is_left_and_named(outdated, capsys, content, reason):
    (outdated / TWO).write_bytes(content)
    assert cli.main(["upgrade"]) == 1
    said = capsys.readouterr().out
    assert f"{TWO} is left as it is" in said and reason in said and f"Upgraded {SEVEN}" in said
    assert (outdated / TWO).read_bytes() == content


def test_a_folder_with_no_lessons_is_refused(tmp_path, capsys):
    assert cli.main(["upgrade", str(tmp_path)]) == 1 and not contents(tmp_path)
    assert "There are no lessons in" in capsys.readouterr().err


@pytest.mark.slow
def test_a_first_edition_copy_runs_and_passes_once_upgraded(outdated):
    assert cli.main(["upgrade"]) == 0
    printed = nbformat.writes(execute(nbformat.read(outdated / TWO, 4)))
    assert "passed so far: 4 of 4" in printed and "[Used the reference" not in printed
