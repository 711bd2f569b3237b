"""From release to gradebook, by the commands that an instructor types."""

import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from rnncourse.grader.folder import CHECKOUT, SETTINGS
from rnncourse.grader.results import records

from instructor import NAME, draft, feedback, grades, run
from students import changed, notebook_of, save, solved_by_student, with_mistake

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("remembered")]
ROSTER = 'id,name\n1,=One+2\n2,"Two, Jr."\n3,<script>Three</script>\n4,Föur\n5,Five\n'


@pytest.fixture
def inbox(folder, tmp_path):
    solved = solved_by_student(folder, NAME)
    slip = with_mistake(folder.load_released(NAME), "leaky_step", "no bias")
    save(tmp_path / "inbox/one_1_101_a1_rnn.ipynb", solved)
    save(tmp_path / "inbox/two_LATE_2_102_work.txt", changed(solved, slip))
    save(
        tmp_path / "inbox/three_3_103_a1.ipynb",
        changed(solved, slip | {"bound": "<script>a</script>"}),
    )
    (tmp_path / "inbox/four_4_104_a1_rnn.ipynb").write_bytes(b'{"cells": [')
    (tmp_path / "roster.csv").write_text(ROSTER, encoding="utf-8")
    return tmp_path / "inbox"


def test_from_a_zip_to_the_csv_feedback_and_summary(folder, inbox, tmp_path, capsys):
    archive = Path(shutil.make_archive(tmp_path / "all", "zip", inbox))
    with zipfile.ZipFile(archive, "a") as extra:
        for name in ("../../escape.ipynb", f"{tmp_path}/escape.ipynb"):
            extra.writestr(zipfile.ZipInfo(name), "{}")
    before = archive.read_bytes()
    run("grade", 1, archive, "--roster", tmp_path / "roster.csv")
    assert "2  leaky_step: no bias" in capsys.readouterr().out
    assert archive.read_bytes() == before and not list(tmp_path.parent.rglob("escape.ipynb"))
    table = grades()
    assert [(row["name"], row["status"], row["total"]) for row in table.values()][:5] == [
        ("'=One+2", "graded", "80"),
        ("Two, Jr.", "graded", "75"),
        ("<script>Three</script>", "graded", "75"),
        ("Föur", "unreadable", "0"),
        ("Five", "missing", ""),
    ]
    assert (table["2"]["leaky_step"], table["2"]["bound"], table["2"]["to_mark"]) == ("5", "", "2")
    assert "late" in table["2"]["notes"] and "cut short" in table["4"]["notes"]
    marking = (folder.path("autograded", NAME, "3") / f"{NAME}.ipynb").read_text("utf-8")
    for page in (
        draft("3"),
        marking,
        Path("reports", f"{NAME}.html").read_text("utf-8"),
    ):
        assert "The bias is left out" in page and "&lt;script&gt;a" in page
        assert "<script" not in page and "hidden_points" not in page


def test_marks_by_hand_survive_a_regrade(folder, inbox, tmp_path):
    run("grade", 1, inbox, "--roster", tmp_path / "roster.csv")
    for question, points in [("bound", 10), ("leaking", 10)]:
        run("mark", 1, "1", question, points)
    run("mark", 1, "two, jr.", "bound", 7, "--comment", "Say why <b>")
    run("mark", 1, "2", "bound", 11, status=1)
    run("grade", 1, "--student", "2")
    assert [grades()[key]["total"] for key in "12"] == ["100", "82"]
    assert "Say why &lt;b&gt;" in draft("2") and "100 of 100" in feedback(folder, "1")
    first = folder.path("submitted", NAME, "2") / f"{NAME}.ipynb"
    again = save(
        tmp_path / "again.ipynb", changed(solved_by_student(folder, NAME), {"bound": "New."})
    )
    run("grade", 1, again, "--student", "2")
    row = grades()["2"]
    assert row["total"] == "87" and "bound has changed since it was marked" in row["notes"]
    assert first.read_bytes() == (inbox / "two_LATE_2_102_work.txt").read_bytes()
    assert Path("reports", f"{NAME}.old-1.csv").exists()


def test_grading_resumes_after_an_interrupt(folder, inbox, monkeypatch, capsys):
    store, done = records.save_outcome, []

    def interrupted(*arguments):
        if len(done) == 2:
            raise KeyboardInterrupt
        done.append(store(*arguments))

    with monkeypatch.context() as patch:
        patch.setattr(records, "save_outcome", interrupted)
        run("grade", 1, inbox, status=130)
    assert [row["status"] for row in grades().values()].count("not graded yet") == 2
    for expected in ("Graded now: 2.", "Graded now: 0."):
        capsys.readouterr()
        run("grade", 1, inbox)
        assert expected in capsys.readouterr().out
    assert [row["total"] for row in grades().values()] == ["80", "75", "75", "0"]


@pytest.mark.skipif(sys.platform == "win32", reason="links need privileges")
def test_a_link_to_the_solutions_earns_nothing(folder):
    folder.path("submitted", NAME, "s").mkdir(parents=True)
    link = folder.path("submitted", NAME, "s") / f"{NAME}.ipynb"
    link.symlink_to(folder.path("source", NAME) / f"{NAME}.ipynb")
    run("grade", 1)
    assert grades()["s"]["status"] == "unreadable"


def test_an_assignment_can_be_altered_until_and_after_it_is_graded(folder, inbox, capsys):
    source = folder.source_file(NAME)
    text = source.read_text(encoding="utf-8")
    run("grade", 1, inbox)
    for edit, says in [
        (text.replace('written="bound"', 'written="other"'), "not added, removed or renamed"),
        (
            text.replace("return np.stack(hs)", "return np.stak(hs)"),
            "It was at: return np.stak(hs)",
        ),
        (text.replace("no bias\", ' + p", "no bias\", ' - p"), "The mistake 'no bias'"),
    ]:
        source.write_text(edit, encoding="utf-8")
        run("release", 1, status=1)
        assert says in capsys.readouterr().err
    save(
        folder.path("source", NAME) / f"{NAME}.ipynb",
        changed(notebook_of(folder, NAME, "source"), {"bound": "Mine."}),
    )
    source.write_text(
        text.replace("leaky_step,\n    10,", "leaky_step,\n    30,"), encoding="utf-8-sig"
    )
    run("release", 1)
    assert "Mine." in (folder.root / "keys" / f"{NAME}.old-1.ipynb").read_text("utf-8")
    run("grade", 1)
    assert (grades()["1"]["total"], grades()["1"]["out_of"]) == ("100", "120")


def test_init_again_overwrites_nothing_and_mistakes_are_explained(folder, tmp_path, capsys):
    folder.source_file(NAME).write_text("mine", encoding="utf-8")
    before = (folder.root / SETTINGS).read_bytes()
    run("init", ".")
    assert (folder.root / SETTINGS).read_bytes() == before
    assert folder.source_file(NAME).read_text(encoding="utf-8") == "mine"
    for arguments, says in [
        (["release", "1"], "no questions"),
        (["release", "9"], "one of the assignments: a1_rnn"),
        (["grade", "2"], "Nobody has handed in"),
        (["grade", "2", "nowhere"], "There is no"),
        (["grade", "2", ".."], "holds the class itself"),
        (["grade", "2", "--jobs", "0"], "jobs should be"),
        (["export", "2", "--out", "gradebook.db"], "ends in .csv"),
        (["export", "2", "--class", tmp_path], "not a class folder"),
        (["init", tmp_path / "new", "--from", tmp_path], "name its folder with --from"),
    ]:
        run(*arguments, status=1)
        assert says in capsys.readouterr().err


def test_the_manuals_example_can_be_released_and_graded(folder, tmp_path):
    manual = (CHECKOUT / "docs/teaching.md").read_text(encoding="utf-8")
    folder.source_file("a6_decay").write_text(manual.split("```")[1].removeprefix("py"), "utf-8")
    run("release", 6)
    run("grade", 6, save(tmp_path / "s1.ipynb", solved_by_student(folder, "a6_decay")))
    run("export", 6)
    assert "s1,,,graded,6,10,6,,1,,no" in Path("reports/a6_decay.csv").read_text(encoding="utf-8")


def test_a_stray_file_stays_with_the_owner_that_it_is_given(folder, tmp_path):
    (tmp_path / "roster.csv").write_text(ROSTER, encoding="utf-8")
    stray = save(tmp_path / "mail/a1_rnn.ipynb", solved_by_student(folder, NAME))
    run("grade", 1, stray.parent, "--roster", tmp_path / "roster.csv")
    run("grade", 1, stray, "--student", "Five")
    assert "also under unknown-" in grades()["5"]["notes"]
    shutil.rmtree(next(folder.root.glob("submitted/unknown-*")))
    (tmp_path / "mail/Five.pdf").write_bytes(b"%PDF-1.4")
    run("grade", 1, stray.parent)
    assert [row["total"] for row in grades().values()] == ["", "", "", "", "80"]
    assert grades()["5"]["notes"] == "Five.pdf is not a notebook."


def test_a_class_can_be_made_from_an_environment_that_is_not_activated(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    run("init", tmp_path / "new")
    run("release", 1, "--class", tmp_path / "new")
    assert zipfile.ZipFile(tmp_path / "new/handouts/a1_rnn.zip").namelist() == [
        f"{NAME}/{NAME}.checks",
        f"{NAME}/{NAME}.ipynb",
    ]
