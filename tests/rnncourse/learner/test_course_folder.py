"""`rnnlib start` and `rnnlib restore`."""

import os
import shlex
import shutil
from pathlib import Path

import nbformat
import nbformat.sign
import pytest

from rnncourse.learner import commands, course_folder
from rnnlib import cli

SEVEN = "07_input_gate.ipynb"


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*.*")}


def change(path, edit):
    notebook = nbformat.read(path, 4)
    edit(notebook)
    nbformat.write(notebook, path)


def run_it(notebook):
    next(cell for cell in notebook.cells if cell.cell_type == "code").execution_count = 1
    notebook.cells.append(nbformat.v4.new_code_cell(""))


def write_in_it(notebook):
    notebook.cells[0].source += " My note."


def test_a_copy_is_trusted_and_holds_no_output_and_none_of_our_tags(folder):
    for lesson in course_folder.lessons():
        copy = nbformat.read(folder / lesson.name, 4)
        nbformat.validate(copy)
        with nbformat.sign.NotebookNotary() as notary:
            assert notary.check_signature(copy)
        assert [c.source for c in copy.cells] == [c.source for c in nbformat.read(lesson, 4).cells]
        assert not any(cell.get("outputs") or cell.get("execution_count") for cell in copy.cells)
        tags = {tag for cell in copy.cells for tag in cell.metadata.get("tags", [])}
        assert tags <= {"exercise", "first-sitting"}


def test_start_replaces_what_was_never_edited_and_names_the_rest(folder, capsys):
    fresh = contents(folder)
    released = sorted(Path(__file__).parents[2].glob("released/0.1/lessons/*.ipynb"))
    for path in released:
        shutil.copy(path, folder)
    change(folder / released[0].name, run_it)
    change(folder / SEVEN, write_in_it)
    mine = (folder / SEVEN).read_bytes()
    assert cli.main(["start", "--no-lab", str(folder)]) == 0
    assert contents(folder) == fresh | {SEVEN: mine}
    said = capsys.readouterr().out
    assert "not edited them: 02." in said and "newer edition of 07," in said


def test_a_copy_of_this_edition_is_left_in_peace(folder, capsys):
    change(folder / SEVEN, write_in_it)
    change(folder / "00_start_here.ipynb", run_it)
    before = contents(folder)
    assert cli.main(["start", "--no-lab", str(folder)]) == 0
    assert contents(folder) == before and "newer edition" not in capsys.readouterr().out


def test_jupyterlab_opens_on_the_lesson_that_was_last_worked_on(folder):
    first = folder / "00_start_here.ipynb"
    assert course_folder.last_used_copy(folder) == first
    for when, (path, edit) in enumerate([(folder / SEVEN, write_in_it), (first, run_it)]):
        change(path, edit)
        os.utime(path, (10**9 + when, 10**9 + when))  # long before the untouched ones were written
        assert course_folder.last_used_copy(folder) == path


def test_a_full_disk_during_a_restore_leaves_the_learners_notebook_in_place(folder, monkeypatch):
    def full(_descriptor):
        raise OSError(28, "No space left on device")

    (folder / SEVEN).write_bytes(b"my work")
    before = contents(folder)
    monkeypatch.setattr("os.fsync", full)
    assert cli.main(["restore", "7", str(folder)]) == 1 and contents(folder) == before


def test_start_adds_only_what_is_missing(folder):
    originals = contents(folder)
    assert (
        set(originals) == {lesson.name for lesson in course_folder.lessons()}
        and len(originals) >= 11
    )
    (folder / SEVEN).write_bytes(b"my work")
    (folder / "02_vanilla_rnn.ipynb").unlink()
    assert cli.main(["start", "--no-lab", str(folder)]) == 0
    assert contents(folder) == originals | {SEVEN: b"my work"}


@pytest.mark.parametrize("name", ["7", "07", "input_gate", SEVEN, f"my-course/{SEVEN}"])
def test_restore_keeps_every_old_copy(folder, name):
    before = contents(folder)
    for work in (b"first", b"second"):
        (folder / SEVEN).write_bytes(work)
        assert cli.main(["restore", name, str(folder)]) == 0
    assert cli.main(["restore", name, str(folder)]) == 0  # untouched now, so nothing to keep
    kept = {
        "old copies/07_input_gate.old-1.ipynb": b"first",
        "old copies/07_input_gate.old-2.ipynb": b"second",
    }
    assert contents(folder) == before | kept


@pytest.mark.parametrize("below", [".", course_folder.OLD_COPIES])
def test_a_terminal_in_the_course_folder_needs_no_dir(folder, monkeypatch, below):
    fresh = contents(folder)
    (folder / SEVEN).write_bytes(b"my work")
    (folder / below).mkdir(exist_ok=True)
    monkeypatch.chdir(folder / below)
    assert cli.main(["restore", "7"]) == cli.main(["start", "--no-lab"]) == 0
    assert contents(folder) == fresh | {"old copies/07_input_gate.old-1.ipynb": b"my work"}


def test_one_lesson_among_downloads_is_not_taken_for_a_course_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / SEVEN).write_bytes(b"my work")
    assert cli.main(["restore", "7"]) == 1 and contents(tmp_path) == {SEVEN: b"my work"}


def test_the_notice_of_a_damaged_copy_gives_a_command_for_that_folder(folder, monkeypatch, capsys):
    fresh = contents(folder)
    (folder / SEVEN).write_bytes(b"my work")
    monkeypatch.chdir(folder.parent)
    assert cli.main(["start", folder.name, "--no-lab"]) == 0
    program, *words = shlex.split(capsys.readouterr().out.splitlines()[-1])
    monkeypatch.chdir(folder.parent.parent)
    assert program == "rnnlib" and cli.main(words) == 0 and contents(folder)[SEVEN] == fresh[SEVEN]


def test_an_interrupted_copy_leaves_no_half_lesson(tmp_path, monkeypatch):
    def interrupted(_descriptor):
        raise KeyboardInterrupt

    monkeypatch.setattr("os.fsync", interrupted)
    with pytest.raises(KeyboardInterrupt):
        course_folder.copy_lessons(tmp_path)
    assert contents(tmp_path) == {}


def test_mistakes_get_a_message_and_change_nothing(folder, capsys):
    before = contents(folder)
    for arguments, message in [
        (["restore", "99", str(folder)], "There is no lesson '99'"),
        (["restore", "7", str(folder / "typo")], "There is no course folder"),
        (["start", str(folder / SEVEN), "--no-lab"], "is a file"),
        (["start", str(folder / SEVEN / "below"), "--no-lab"], "Choose a folder that you can"),
        (["restore", "7", str(course_folder.lessons()[0].parent)], "holds the original lessons"),
        (["start", str(folder), "--no-lab", "--port=1"], "nothing would use --port=1"),
    ]:
        assert cli.main(arguments) == 1
        assert message in capsys.readouterr().err
    assert contents(folder) == before


@pytest.mark.parametrize(("given", "used"), [([], "my-course"), (["here"], "here")])
def test_other_options_go_to_jupyterlab(tmp_path, monkeypatch, given, used):
    opened = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(commands, "open_lab", lambda *arguments: opened.append(arguments) or 7)
    assert cli.main(["start", *given, "--port", "8890", "--no-browser"]) == 7
    first = tmp_path.resolve() / used / course_folder.lessons()[0].name
    assert opened == [(first, ["--port", "8890", "--no-browser"])] and first.exists()
