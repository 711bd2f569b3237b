"""`catch_up`, in a shell that has run nothing."""

import inspect
import json

import pytest
from IPython.core.interactiveshell import InteractiveShell

from rnncourse.errors import CourseError
from rnncourse.learner import answers
from rnncourse.lesson import catch_up

IMPORTS = "from rnncourse.lesson import checked, guess, reveal"
ANSWER = """def running_total(numbers):
    return [sum(numbers[: k + 1]) for k in range(len(numbers))]

running_total = checked(running_total)"""
BLANK = ANSWER.replace("return", "raise NotImplementedError  #")


@pytest.fixture
def variables(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setenv("JPY_SESSION_NAME", str(tmp_path / "mine.ipynb"))
    monkeypatch.chdir(tmp_path)
    shell = InteractiveShell(user_module=type(inspect)("lesson"))
    monkeypatch.setattr("rnncourse.learner.catch_up.get_ipython", lambda: shell)
    return shell.user_ns


def save(path, *sources):
    sources = [IMPORTS, *sources, 'catch_up(after="running_total")', "later = 1"]
    cells = [{"cell_type": "code", "source": source, "metadata": {}} for source in sources]
    path.write_text(json.dumps({"cells": cells}), encoding="utf-8")
    return path


def test_only_the_code_above_is_run_and_no_guess_is_revealed(variables, tmp_path, capsys):
    save(tmp_path / "mine.ipynb", ANSWER, "print('noise')", 'reveal("q", lambda: skipped, "")')
    catch_up(after="running_total")
    said = "Caught up: your answers and the first half's variables are back.\n"
    assert capsys.readouterr() == (said, "") and "later" not in variables
    assert inspect.getsource(variables["running_total"]) in ANSWER


@pytest.mark.parametrize(
    "cell, cause",
    [
        ("def helper(x):\n    return x +", "SyntaxError in its line 2"),
        ("def helper(x):\n    return x\nhelper(y)", "NameError: name 'y'"),
    ],
)
def test_the_first_cell_to_fail_is_named_until_it_is_fixed(
    variables, tmp_path, capsys, cell, cause
):
    save(tmp_path / "mine.ipynb", cell, ANSWER, "1 / 0")
    for _ in range(2):
        with pytest.raises(CourseError, match=rf"(?s)Not caught up.*def helper\(x\):.*{cause}"):
            catch_up(after="running_total")
    assert capsys.readouterr() == ("", "") and variables["running_total"]([1, 2]) == [1, 3]
    save(tmp_path / "mine.ipynb", "helper = 1", ANSWER)
    catch_up(after="running_total")
    assert "Caught up" in capsys.readouterr().out and variables["helper"] == 1
    catch_up(after="running_total")
    assert "already" in capsys.readouterr().out


def test_with_no_saved_notebook_the_courses_copy_is_run(variables, tmp_path, monkeypatch, capsys):
    (tmp_path / "course").mkdir()
    done = "weighted_sums = None  # checked(weighted_sums)"
    ours = save(tmp_path / "course/00.ipynb", done, BLANK, "total = running_total([1, 2])")
    monkeypatch.setattr("rnncourse.learner.catch_up.lessons", lambda: [ours])
    variables["weighted_sums"], answers.kernel_statuses["weighted_sums"] = "mine", "passed"
    catch_up(after="running_total")
    assert "Our answers stand in" in capsys.readouterr().out
    assert variables["total"] == [1, 3] and variables["weighted_sums"] == "mine"
    with pytest.raises(CourseError, match="No lesson has a break after 'other'"):
        catch_up(after="other")
