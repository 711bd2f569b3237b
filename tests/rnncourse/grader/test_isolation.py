"""No command runs a student's code outside the sandbox, unless it is told to."""

import sys
from pathlib import Path

import pytest

from rnncourse.grader.autograde import sandbox as sandboxes
from rnnlib.cli import main

from instructor import NAME, column, draft, run, written
from students import changed, save, solved_by_student, with_body

pytestmark = pytest.mark.slow


def summary():
    return Path("reports", f"{NAME}.html").read_text(encoding="utf-8")


def test_without_a_sandbox_every_command_refuses_until_it_is_waived(
    folder, tmp_path, monkeypatch, capsys
):
    sign = tmp_path / "it ran"
    line = with_body(folder.load_released(NAME), "leaky_step", f"open({str(sign)!r}, 'w')")
    notebook = changed(solved_by_student(folder, NAME), line)
    first = save(tmp_path / "one_11_701_a.ipynb", notebook)
    second = save(tmp_path / "one_11_702_a.ipynb", changed(notebook, {"bound": "Anew."}))
    run("init", ".", "--roster", written("id,name\n11,One\n12,Two\n"))
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(sandboxes.shutil, "which", lambda _: None)
    for command in [
        ["grade", "1", str(first)],
        ["grade", "1", str(second)],
        ["rules", "1", "--count", "latest"],
        ["adjust", "1", "11", "--count", "1"],
        ["assign", "1", "11", "12"],
        ["assign", "1", "11", "--undo"],
    ]:
        before = sorted(folder.root.glob("submitted/**/*"))
        assert main(["class", *command]) == 1
        assert "--no-isolation" in capsys.readouterr().err
        assert not sign.exists() and sorted(folder.root.glob("submitted/**/*")) == before
        assert main(["class", *command, "--no-isolation"]) == 0
        assert "NOT ISOLATED" in capsys.readouterr().err
        sign.unlink()
    assert "--no-isolation" in summary()
    assert main(["class", "adjust", "1", "11", "--excuse"]) == 0  # it runs no code


def test_the_solutions_stay_out_of_the_feedback_and_a_waiver_stays_on_record(
    folder, sandbox, tmp_path
):
    source = folder.path("source", NAME) / f"{NAME}.ipynb"
    line = f"raise ValueError(open({str(source)!r}).read().split('BEGIN SOLUTION')[1][:80])"
    notebook = changed(
        solved_by_student(folder, NAME), with_body(folder.load_released(NAME), "leaky_step", line)
    )
    run("grade", 1, save(tmp_path / "s1.ipynb", notebook))
    assert "FileNotFoundError" in draft("s1") and "--no-isolation" not in summary()
    run("grade", 1, "--again", "--no-isolation")
    assert "FileNotFoundError" not in draft("s1")
    run("grade", 1, "--again")
    assert "--no-isolation" in summary() and column("total") == {"s1": "70"}


@pytest.mark.parametrize(
    ("system", "remedy"), [("win32", "wsl --install"), ("darwin", "lima"), ("linux", "apt install")]
)
def test_each_system_has_its_own_remedy(system, remedy, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(sandboxes.SandboxUnavailable, match=remedy):
        patch.setattr(sys, "platform", system)
        patch.setenv("PATH", "")
        sandboxes.find_sandbox([])


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")
@pytest.mark.parametrize(
    ("says", "remedy"),
    [("Unknown option --size", "0.7 or newer"), ("setting up uid map: denied", "AppArmor")],
)
def test_a_bubblewrap_that_fails_has_its_remedy(says, remedy, tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text(f"#!/bin/sh\necho 'bwrap: {says}' >&2; exit 1", "utf-8")
    (tmp_path / "bwrap").chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(sandboxes.SandboxUnavailable, match=remedy):
        sandboxes.find_sandbox([])
