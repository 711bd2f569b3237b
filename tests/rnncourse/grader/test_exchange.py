"""A class on nbgrader's exchange, and nbgrader's own commands in a class folder."""

import contextlib
import json
import shutil
import sys
from pathlib import Path

import nbformat
import pytest
from nbgrader.apps.nbgraderapp import NbGraderApp
from nbgrader.converters import Autograde, GenerateFeedback, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.validator import Validator

from rnncourse.grader.folder import NBGRADER_SETTINGS, ClassFolder

from instructor import NAME, column, grades, run
from students import changed, notebook_of, save, solved_by_student, with_mistake

pytestmark = [
    pytest.mark.slow,
    pytest.mark.usefixtures("remembered"),
    pytest.mark.skipif(sys.platform == "win32", reason="nbgrader has no exchange there"),
]


@pytest.fixture
def exchange(folder, tmp_path):
    (exchange := tmp_path / "exchange").mkdir()
    with Path(NBGRADER_SETTINGS).open("a", encoding="utf-8") as settings:
        settings.write(f"c.Exchange.root = {str(exchange)!r}\n")
    return exchange


@pytest.fixture
def nbgrader(folder, exchange, tmp_path):
    """Run one of its commands as its script does, but in this process, which has imported it."""

    def command(place, name, *arguments):
        options = [f"--Exchange.root={exchange}", f"--Exchange.cache={tmp_path / 'cache'}"]
        options += [f"--CourseDirectory.course_id={folder.course.course_id}"]
        app = NbGraderApp.subcommands[name][0]()
        with contextlib.chdir(place):
            app.initialize([*arguments, *options])
            app.start()

    return command


def test_the_round_trip_through_nbgraders_own_commands(
    folder, nbgrader, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(Validator, "stream", sys.stdout)
    (home := tmp_path / "student").mkdir()
    nbgrader(folder.root, "release_assignment", NAME)
    nbgrader(home, "fetch_assignment", NAME)
    slip = with_mistake(folder.load_released(NAME), "fading_loss", "power off by one")
    save(home / NAME / f"{NAME}.ipynb", changed(solved_by_student(folder, NAME), slip))
    nbgrader(home, "validate", f"{NAME}/{NAME}.ipynb")
    assert "VALIDATION FAILED ON 1 CELL" in capsys.readouterr().out
    nbgrader(home, "submit", NAME)
    nbgrader(folder.root, "collect", NAME)
    run("grade", 1)
    ((key, row),) = grades().items()
    assert (row["total"], row["notes"]) == ("75", "")
    graded = {file: file.read_bytes() for file in folder.root.glob("autograded/*/*/*")}
    for refused, remedy in [("autograde", "grade"), ("generate_feedback", "export")]:
        with pytest.raises(SystemExit):
            nbgrader(folder.root, refused, NAME, "--force")
        assert f"rnnlib class {remedy} {NAME}" in capsys.readouterr().err
    assert graded == {file: file.read_bytes() for file in graded}

    save(home / NAME / f"{NAME}.ipynb", notebook_of(folder, NAME, "release"))
    nbgrader(home, "submit", NAME)
    nbgrader(folder.root, "collect", NAME, "--update")
    run("grade", 1, save(tmp_path / "zz-by-mail.ipynb", solved_by_student(folder, NAME)))
    assert list(column("total").values()) == ["75", "80"]

    def returned():
        run("export", 1)
        nbgrader(folder.root, "release_feedback", NAME)
        nbgrader(home, "fetch_feedback", NAME)
        return [page.read_text(encoding="utf-8") for page in home.rglob("*.html")]

    assert returned() == []
    for question in ("bound", "leaking"):
        run("mark", 1, key, question, 10)
    (page,) = returned()
    assert "95 of 100" in page and "should have weight 1" in page and "number 1 of 2" in page
    run("rules", 1, "--count", "latest")
    assert list(column("leaky_step").values()) == ["0", "10"]


def test_an_assignment_that_is_not_ours_is_left_to_nbgrader(folder):
    for step in ("submitted", "autograded"):
        save(folder.path(step, "essay", "s1") / "essay.ipynb", nbformat.v4.new_notebook())
    config = ClassFolder(folder.root).config
    for converter in (Autograde, GenerateFeedback):
        for name in ("essay", "*"):
            course = CourseDirectory(config=config, assignment_id=name, student_id_exclude="s1")
            with pytest.raises(NbGraderException) if name == "*" else contextlib.nullcontext():
                converter(course, config=config).start()


def test_a_student_cannot_set_the_time(folder, exchange, capsys):
    def hand_in(key, time, **others):
        place = exchange / folder.course.course_id / "inbound" / f"{key}+{NAME}+{time}+x"
        save(place / f"{NAME}.ipynb", changed(solved, {"bound": "", "leaking": ""}))
        for name, text in {"timestamp.txt": time, **others}.items():
            (place / name).write_text(text, encoding="utf-8")
        shutil.copytree(place, folder.path("submitted", NAME, key))

    solved, early = solved_by_student(folder, NAME), "2020-03-01T09:00:00+00:00"
    receipt = {"from": "a.ipynb", "number": 1, "time": early, "arrived": early}
    forged = json.dumps({"format": 3, "files": {f"{NAME}.ipynb": receipt}})
    hand_in("early", "2020-03-01 09:00:00.000000 UTC")
    hand_in("receipt", "2020-03-01 09:00:00.000000 UTC", **{"received.json": forged})
    run("rules", 1, "--due", "2999-01-01", "--late-penalty", 10)
    assert column("final") == {"early": "yes", "receipt": "yes"}
    run("rules", 1, "--due", "2020-03-02")
    run("settle", 1)
    assert column("final") == {"early": "no", "receipt": "no"}
    assert f"adjust {NAME} early --handed-in" in capsys.readouterr().out
    run("adjust", 1, "early", "--handed-in", "2020-03-04 09:00")
    assert [grades()["early"][each] for each in ("total", "final")] == ["60", "yes"]
    shutil.rmtree(exchange)
    row = grades()["receipt"]
    assert row["final"] == "no" and "student's own program" in row["notes"]
    run("settle", 1)
    assert column("final") == {"early": "yes", "receipt": "yes"}
