"""Only a final mark reaches a platform's gradebook, or a student."""

import zipfile
from pathlib import Path

import pytest

from rnncourse.grader import notes

from instructor import NAME, column, feedback, fill_sheet, grades, rows_of, run, written

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("remembered")]
CANVAS = "Student,ID,SIS User ID,a1_rnn (900)\nOne,11,1,\nTwo,12,2,55\nThree,13,3,\n"


def mark_all(tmp_path, *keys):
    run("sheet", 1)
    marks = dict.fromkeys(keys, (10, ""))
    run("import", 1, *(fill_sheet(q, tmp_path / f"{q}.csv", marks) for q in ("bound", "leaking")))


def returned(heading="a1_rnn (900)"):
    """Return the gradebook's column, the files in the zip, and who has a page."""
    Path("f.zip").unlink(missing_ok=True)
    run("export", 1, "--into", "list.csv", "--out", "f.csv", "--feedback", "f.zip")
    names = zipfile.ZipFile("f.zip").namelist() if Path("f.zip").exists() else []
    pages = sorted(page.parts[1] for page in Path("feedback").rglob("*.html"))
    return [row[heading] for row in rows_of(Path("f.csv"))], names, pages


def test_essays_and_lateness_hold_a_mark_back_until_they_are_decided(deliver, tmp_path, capsys):
    run("rules", 1, "--due", "2020-03-02", "--late-penalty", 10, "--count", "latest")
    one, two, three = "one_11_701_a.ipynb", "two_LATE_12_702_a.ipynb", "three_LATE_13_703_a.ipynb"
    deliver({one: ["1"], two: ["2"], three: ["3"]}, "--roster", written(CANVAS))
    run("export", 1, "--into", "list.csv", "--out", "f.csv", "--feedback", "f.zip", status=1)
    assert not [*Path().glob("f.*"), *Path("feedback").rglob("*.html")]
    said = capsys.readouterr().out
    assert "One (11); Two (12); Three (13): bound is not marked." in said
    assert "NOT FINAL: One (11); Two (12); Three (13)." in said and "keeps the 55" in said

    mark_all(tmp_path, "11", "12", "13")
    capsys.readouterr()
    for students in ([], ["12"]):
        run("settle", 1, *students)
        said = capsys.readouterr().out
        assert f"adjust {NAME} 12 --handed-in" in said and "Nothing needs" not in said
    assert returned() == (["100", "55", ""], [one], ["11"])
    run("adjust", 1, "12", "--handed-in", "2020-03-04 09:00")
    run("adjust", 1, "13", "--late-penalty", 0)
    assert returned() == (["100", "80", "100"], [one, two, three], ["11", "12", "13"])

    deliver({"one_11_704_a.ipynb": ["Anew."]})
    assert returned() == (["", "80", "100"], [two, three], ["12", "13"])
    run("settle", 1)
    assert column("final")["11"] == "yes"
    deliver({"one_11_705_a.ipynb": ["And again."]})
    assert column("final")["11"] == "no"
    mark_all(tmp_path, "11")  # the same points as before
    assert column("final")["11"] == "yes"

    deliver({"one_LATE_11_705_a.ipynb": ["And again."]})  # the due date on Canvas was corrected
    assert column("final")["11"] == "no"


def test_the_time_goes_to_the_notebook_that_the_note_names(deliver):
    run("rules", 1, "--due", "2020-03-02", "--late-penalty", 10)
    files = {"one_11_701_a.ipynb": ["Same."], "one_LATE_11_702_a.ipynb": ["Same."]}
    deliver(files | {"two_LATE_12_703_a.ipynb": ["Full."], "two_LATE_12_704_a.ipynb": [""]})
    assert column("notes")["11"] == "" and "two_LATE_12_703_a" in column("notes")["12"]
    run("adjust", 1, "12", "--handed-in", "2020-03-03 09:00")
    assert "two_LATE_12_704_a" in column("notes")["12"]  # it may have cost no more
    run("adjust", 1, "12", "--handed-in", "2020-03-05 09:00")
    assert column("total") == {"11": "80", "12": "70"}


def test_work_with_no_owner_is_not_settled_with_the_rest(deliver, capsys):
    deliver({"stranger_99_701_a.ipynb": ["Mine.", "1"]}, "--roster", written(CANVAS))
    for key in ("11", "12", "13"):
        run("adjust", 1, key, "--excuse")
    run("settle", 1)
    assert "Nothing needs" not in capsys.readouterr().out
    run("settle", 1, next(key for key in grades() if key.startswith("unknown-")))
    assert "Nothing needs a person" in capsys.readouterr().out


def test_a_note_stays_settled_when_it_is_reworded(folder, tmp_path, monkeypatch):
    (tmp_path / "s1.ipynb").write_bytes(b'{"cells": [')
    run("grade", 1, tmp_path / "s1.ipynb")
    assert column("final") == {"s1": "no"}
    run("settle", 1, "s1")
    assert "cut short" not in Path("rules", f"{NAME}.json").read_text(encoding="utf-8")
    monkeypatch.setitem(notes.MESSAGES, "unreadable-file", "Alas for {0}.")
    assert [(row["notes"], row["final"]) for row in grades().values()] == [
        ("Alas for s1.ipynb.", "yes")
    ]


def test_work_that_is_left_out_costs_its_mark_only_by_name(deliver, folder, tmp_path, capsys):
    deliver({"two_12_702_a.ipynb": ["First."]}, "--roster", written(CANVAS))
    mark_all(tmp_path, "12")
    (inbox := tmp_path / "inbox").mkdir()
    for name in ("one_11_701_a.ipynb", "two_12_704_a.ipynb"):
        (inbox / name).write_bytes(b'{"cells": [')
    (inbox / "three_13_703_a.pdf").write_bytes(b"%PDF-1.4")
    run("grade", 1, inbox)
    run("settle", 1)
    assert f"To accept 0 of 100: rnnlib class settle {NAME} 11" in capsys.readouterr().out
    assert column("final") == {"11": "no", "12": "no", "13": "no"}
    run("settle", 1, "One")
    assert "Accepted for One (11), who has 0 of 100" in capsys.readouterr().out
    assert column("final") == {"11": "yes", "12": "no", "13": "no"}
    assert "Nothing could be graded" in feedback(folder, "11")
    assert "again" not in feedback(folder, "11")


def test_a_missing_student_needs_a_person_and_then_a_page_by_hand(
    deliver, folder, tmp_path, capsys
):
    deliver({"one_11_701_a.ipynb": ["1"]}, "--roster", written(CANVAS))
    run("adjust", 1, "Two", "--excuse")
    capsys.readouterr()
    mark_all(tmp_path, "11")
    assert "Three (13): Nothing was handed in" in capsys.readouterr().out
    run("adjust", 1, "Three", "--total", 0, "--reason", "Not handed in")
    assert "Nothing needs a person" in capsys.readouterr().out
    assert returned()[0] == ["100", "55", "0"]
    assert f"by hand to Three (13): {folder.feedback_page(NAME, '13')}" in capsys.readouterr().out
    assert "Nothing could be graded" not in feedback(folder, "13")
    assert "a right one in its place" not in feedback(folder, "11")


WORKSHEET = """Identifier,Full name,Email address,Group,Grade,Last modified (submission)
Participant 7,Lone Wolf,w@example.org,Default group,,-
Participant 8,Student One,1@example.org,Team_A,,"Tuesday, 3 March 2020, 9:05 AM"
Participant 9,Student Two,2@example.org,Team_A,,"Tuesday, 3 March 2020, 9:05 AM"
"""
ROSTER = "id,name,email\n0,Lone Wolf,w@example.org\n1,Student One,1@example.org\n"
ROSTER += "2,Student Two,2@example.org\n"


@pytest.mark.parametrize("by_hand", [False, True], ids=["by the worksheet", "by assign"])
def test_a_group_on_moodle_fills_each_members_row(deliver, tmp_path, by_hand):
    """The group's number is also that of a participant who is not in it."""
    run("init", ".", "--roster", written(ROSTER, "roster.csv"))
    files = {"Team A_7_assignsubmission_file/a.ipynb": ["Ours.", "1"]}
    written(WORKSHEET)
    if by_hand:
        deliver(files)
        run("assign", 1, *(key for key in grades() if key.startswith("unknown-")), "1", "2")
    else:
        run("rules", 1, "--due", "2020-03-02", "--late-penalty", 10)
        deliver(files, "--worksheet", "list.csv")
    mark_all(tmp_path, "1", "2")
    folders = ["Student One_8", "Student Two_9"]
    names = [f"{each}_assignsubmission_file/feedback.html" for each in folders]
    total = "100" if by_hand else "90"
    assert returned("Grade") == (["", total, total], names, ["1", "2"])
    Path("f.zip").unlink()
    run("export", 1, "--feedback", "f.zip", status=int(by_hand))
    assert Path("f.zip").exists() != by_hand
