"""A whole term on each platform: from the roster to the gradebook and feedback that go back."""

import csv
import io
import json
import zipfile
from pathlib import Path

import nbformat
import pytest

from instructor import NAME, draft, fill_sheet, grades, run, zipped
from students import changed, solved_by_student, with_mistake

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("remembered")]
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="  # noqa: E501


def correct_the_handout(folder, old, new):
    source = folder.source_file(NAME)
    text = source.read_text(encoding="utf-8")
    assert old in text
    source.write_text(text.replace(old, new, 1), encoding="utf-8")
    run("release", 1)


def work(notebook, bound, own_id="", **cells):
    sources = {"bound": bound, "identity": f'NAME = ""\nSTUDENT_ID = "{own_id}"'} | cells
    return json.dumps(changed(notebook, sources)).encode()


@pytest.fixture
def handouts(folder):
    """The solved notebook, before and after a word and a cell were added."""
    first = solved_by_student(folder, NAME)
    correct_the_handout(
        folder, "## 7. A bound", '## Breathe\n"""\n\n# %% [markdown]\nr"""\n## 7. A bound'
    )
    correct_the_handout(folder, "no gradient can grow", "no gradient can ever grow")
    return first, solved_by_student(folder, NAME)


CANVAS = """\ufeff\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (899),a1_rnn (900),Current Score\r
,,,,,,Manual Posting,\r
    Points Possible,,,,,10.00,50.00,(read only)\r
"One, Student",1002,1001,one,Section 1,7.00,,70.00\r
"Two, Student",12,1002,two,Section 1,8.00,,80.00\r
"Thrée, Student",13,1003,three,Section 1,9.00,,90.00\r
"Four, Student",14,1004,four,Section 1,,EX,\r
"Five, Student",15,1005,five,Section 1,,3.00,\r
"Six, Student",16,1006,six,Section 1,,,\r
""".encode()


def test_a_term_on_canvas(folder, handouts, tmp_path, capsys):
    first, corrected = handouts
    slip = with_mistake(folder.load_released(NAME), "leaky_step", "no bias")
    (gradebook := tmp_path / "grades.csv").write_bytes(CANVAS)
    run("init", ".", "--roster", gradebook)
    run("rules", 1, "--due", "2026-03-02", "--late-penalty", 10, "--count", "latest")
    own_zip = zipped({"in.zip": zipped({"a.ipynb": work(corrected, "Two's.")}), "p.jpg": b"\xff"})
    download = {
        "onestudent_1002_7001_a1_rnn.ipynb": work(first, "One's: $a<b$."),
        "twostudent_12_7002_link_to_work.zip": own_zip,
        "threestudent_LATE_13_7003_a1_rnn.ipynb": work(corrected, "Three's."),
        "fourstudent_14_7004_a1_rnn.ipynb": work(corrected, ""),
        "sixstudent_16_7005_a1_rnn.ipynb": work(corrected, "Six's.", own_id="1003"),
    }
    (archive := tmp_path / "submissions.zip").write_bytes(zipped(download))
    capsys.readouterr()
    run("grade", 1, "--jobs", 2, archive)
    said = capsys.readouterr().out.partition("These need a person")[2]
    assert "p.jpg is not a notebook" in said and "adjust a1_rnn 13 --handed-in" in said
    (stray,) = (key for key in grades() if key.startswith("unknown-"))
    assert f"({stray}): Whose is it?" in said and grades()["16"]["status"] == "missing"
    run("mark", 1, stray, "bound", 4, "--comment", "For Six.")
    run("assign", 1, stray, "six")
    run("adjust", 1, "13", "--handed-in", "2026-03-04 09:00")
    run("adjust", 1, "13", "--due", "2026-03-03")

    run("sheet", 1)
    sheet = Path("marking", f"{NAME}-bound.html").read_text(encoding="utf-8")
    assert "Rubric" in sheet and "One's: <span" in sheet and "<mo>&lt;</mo>" in sheet
    mine = fill_sheet("bound", tmp_path / "mine.csv", {"1002": (8, "For One."), "12": (10, "")})
    theirs = fill_sheet("bound", tmp_path / "theirs.csv", {"1002": (2, "No."), "13": (10, "")})
    all_right = fill_sheet("leaking", tmp_path / "other.csv", dict.fromkeys(grades(), (10, "")))
    run("import", 1, mine, all_right)
    run("import", 1, theirs, status=1)
    assert "(1002) was marked meanwhile" in capsys.readouterr().err

    download["onestudent_1002_7009_final.ipynb"] = work(first, "One's, anew.", **slip)
    archive.write_bytes(zipped(download))
    run("grade", 1, archive)
    table = grades()
    assert [row["total"] for row in table.values()] == ["93", "100", "90", "90", "", "94"]
    assert (table["13"]["days_late"], table["13"]["late_penalty"]) == ("1", "10")
    assert table["1002"]["counted"].endswith("final.ipynb")
    assert table["1002"]["notes"] == "bound has changed since it was marked by hand."

    filled, upload = tmp_path / "filled.csv", tmp_path / "feedback.zip"
    export = ("export", 1, "--into", gradebook, "--out", filled, "--feedback", upload)
    run(*export)
    assert "NOT FINAL" in capsys.readouterr().out
    run("settle", 1)
    run(*export)
    assert "NOT FINAL" not in capsys.readouterr().out
    expected = CANVAS.replace(b"7.00,,", b"7.00,46.5,").replace(b"8.00,,", b"8.00,50,")
    expected = expected.replace(b"9.00,,", b"9.00,45,").replace(
        b"six,Section 1,,", b"six,Section 1,,47"
    )
    assert filled.read_bytes() == expected and gradebook.read_bytes() == CANVAS
    with zipfile.ZipFile(upload) as returned:
        assert {*returned.namelist()} == {*download} - {"onestudent_1002_7001_a1_rnn.ipynb"}
        inner = zipfile.ZipFile(io.BytesIO(returned.read("twostudent_12_7002_link_to_work.zip")))
        assert b"Two's." in inner.read("feedback.html")
        texts = {
            name: nbformat.reads(returned.read(name).decode(), 4).cells[0].source
            for name in returned.namelist()
            if name.endswith(".ipynb")
        }
    for comment, owner in [
        ("For One.", "one"),
        ("a right one in its place", "one"),
        ("For Six.", "six"),
        ("In the gradebook, that is 47 of 50.", "six"),
        ("lateness cost 10", "three"),
        ("extension, until 2026-03-03 23:59", "three"),
    ]:
        assert [name.partition("student")[0] for name in texts if comment in texts[name]] == [owner]


MOODLE = """\ufeffID,"Vollständiger Name",E-Mail-Adresse,Bewertung,Bestwertung,"Zuletzt geändert (Abgabe)","Zuletzt geändert (Bewertung)"
Teilnehmer/in501,"Eins Müller",eins@example.org,,"100,00","Montag, 2. März 2026, 23:59",-
Teilnehmer/in502,"Gleicher Name",zwei@example.org,,"100,00","Mittwoch, 4. März 2026, 09:05",-
Teilnehmer/in503,"Gleicher Name",drei@example.org,,"100,00","Montag, 2. März 2026, 09:05",-
Teilnehmer/in504,Vier,vier@example.org,"12,00","100,00",-,-
Teilnehmer/in505,Fünf,fuenf@example.org,,"100,00",-,-
""".encode()  # noqa: E501
REGISTRAR = """Vorname;Nachname;Matrikelnummer;E-Mail
Eins;Müller;0502;eins@example.org
Gleicher;Name;0002;zwei@example.org
Gleicher;Name;0003;drei@example.org
;Vier;0004;vier@example.org
;Fünf;0005;fuenf@example.org
"""


def test_a_term_on_moodle(folder, handouts, tmp_path, capsys):
    first, corrected = handouts
    (roster := tmp_path / "liste.csv").write_text(REGISTRAR, encoding="utf-8")
    (worksheet := tmp_path / "bewertungen.csv").write_bytes(MOODLE)
    run("init", ".", "--roster", roster)
    bare = changed(first, {"bound": "Eins: ![x](attachment:a.png)"})
    for cell in bare["cells"]:
        cell |= {"metadata": {}, "attachments": {"a.png": {"image/png": PIXEL}}}
        del cell["id"]
    download = {
        "Eins Müller_501_assignsubmission_file/a1_rnn.ipynb": json.dumps(bare).encode(),
        "Eins Müller_501_assignsubmission_file/foto.jpg": b"\xff",
        "Gleicher Name_502_assignsubmission_file/a1_rnn.ipynb": work(corrected, "Zwei."),
        "Gleicher Name_503_assignsubmission_file/a1_rnn.ipynb": work(corrected, "Drei."),
        "Fünf_505_assignsubmission_file/a1_rnn.ipynb": b'{"cells": [',
    }
    (archive := tmp_path / "abgaben.zip").write_bytes(zipped(download))
    run("grade", 1, archive, "--worksheet", worksheet)
    run("rules", 1, "--due", "2026-03-02 23:59", "--late-penalty", 5)
    assert f"data:image/png;base64,{PIXEL}" in draft("0502")

    run("sheet", 1, "bound")
    marks = {"0502": ("7,5", "=gut"), "0002": (10, ""), "0003": (10, "")}
    run("import", 1, fill_sheet("bound", tmp_path / "hilfe.csv", marks, separator=";"))
    for key in marks:
        run("mark", 1, key, "leaking", 10)
    correct_the_handout(folder, "## 8. Is", '## Again\n"""\n\n# %% [markdown]\nr"""\n## 8. Is')
    run("grade", 1)
    run("adjust", 1, "0003", "--total", 60, "--reason", "Agreed <b>in person")
    run("adjust", 1, "Vier", "--excuse")
    assert [(key, row["status"], row["total"]) for key, row in grades().items()] == [
        ("0002", "graded", "90"),
        ("0003", "graded", "60"),
        ("0004", "excused", ""),
        ("0005", "unreadable", "0"),
        ("0502", "graded", "97.5"),
    ]
    assert grades()["0502"]["notes"] == "foto.jpg is not a notebook."

    filled, upload = tmp_path / "filled.csv", tmp_path / "feedback.zip"
    run("export", 1, "--into", worksheet, "--out", filled, "--feedback", upload)
    assert "Upload filled.csv first, and feedback.zip after" in capsys.readouterr().out
    before, after = (
        list(csv.reader(io.StringIO(f.read_text("utf-8")))) for f in (worksheet, filled)
    )
    assert [row.pop(3) for row in after] == ["Bewertung", "97,5", "90", "60", "12,00", ""]
    assert after == [row[:3] + row[4:] for row in before]
    with zipfile.ZipFile(upload) as returned:
        pages = {name: returned.read(name).decode() for name in returned.namelist()}
    for text, number in [("=gut", 501), ("Zwei.", 502), ("Agreed &lt;b&gt;in person", 503)]:
        (name,) = (name for name, page in pages.items() if text in page)
        assert name.endswith(f"_{number}_assignsubmission_file/feedback.html")
    assert len(pages) == 3


def test_a_corrected_equation_costs_nothing_to_those_on_the_first_handout(folder, tmp_path):
    first = solved_by_student(folder, NAME)
    correct_the_handout(folder, "## 7. A bound", "## 7. A limit")
    correct_the_handout(folder, '"fade": pick(', '"fade": 0.5 * pick(')
    second = solved_by_student(folder, NAME)
    stale = {
        "answer-fading_loss": next(
            c["source"] for c in first["cells"] if c["id"] == "answer-fading_loss"
        )
    }
    (tmp_path / "in").mkdir()
    (tmp_path / "in/first.ipynb").write_bytes(work(first, ""))
    (tmp_path / "in/second.ipynb").write_bytes(work(second, "", **stale))
    run("grade", 1, tmp_path / "in")
    assert [row["fading_loss"] for row in grades().values()] == ["10", "0"]
    assert "earlier handout" in draft("first")


def test_bad_terms_are_explained_and_change_nothing(folder, tmp_path, capsys):
    (tmp_path / "list.csv").write_text("id,name\n1,One\n", encoding="utf-8")
    run("init", ".", "--roster", tmp_path / "list.csv")
    for arguments, says in [
        (["rules", 1, "--due", "2/3/26"], "in the form"),
        (["rules", 1, "--late-penalty", 5], "needs a due date"),
        (["rules", 1, "--due", "2026-03-02", "--late-penalty", "nan"], "from 0 to 100"),
        (["adjust", 1, "One", "--total", 5], "--reason"),
        (["adjust", 1, "One", "--count", "0"], "a notebook's number"),
        (["adjust", 1, "One", "--handed-in", "2026-03-02"], "no notebook"),
        (["adjust", 1, "Two", "--excuse"], "not a student here"),
        (["adjust", 1, "One", "--late-penalty", 5], "needs a due date"),
        (["grade", 1, "--handed-in", "2026-03-02"], "Name them too"),
        (["sheet", 1, "leaky_step"], "one of: bound, leaking"),
        (["import", 1, tmp_path / "list.csv"], "not a marking sheet"),
        (["export", 1, "--into", tmp_path / "list.csv"], "--column points="),
        (["export", 1, "--into", tmp_path / "list.csv", "--out", tmp_path / "list.csv"], "itself"),
        (["export", 1, "--feedback", tmp_path / "f.zip"], "no mark is final"),
    ]:
        run(*arguments, status=1)
        assert says in capsys.readouterr().err
    assert not (folder.root / "rules").exists()
    run("adjust", 1, "One", "--total", 5, "--reason", "By e-mail.")
    run("export", 1, "--feedback", tmp_path / "f.zip", status=1)
    assert "Canvas or Moodle" in capsys.readouterr().err
