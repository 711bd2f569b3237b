"""Two commands at once, and the files that an instructor brings."""

import threading
from pathlib import Path

import pytest

from rnncourse.grader.commands import marks
from rnncourse.grader.submissions.people import People
from rnnlib.cli import main

from instructor import NAME, column, fill_sheet, run

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("remembered")]


def test_of_two_imports_at_once_the_second_waits_and_reports_the_clash(
    folder, deliver, tmp_path, monkeypatch, capsys
):
    deliver({"one_11_701_a.ipynb": ["Mine."]})
    run("sheet", 1, "bound")
    mine, theirs = (fill_sheet("bound", tmp_path / f"{k}.csv", {"11": (k, "")}) for k in (8, 3))
    statuses, is_waiting, take_back = [], threading.Event(), marks.marking_sheets.import_sheet
    second = threading.Thread(
        target=lambda: statuses.append(main(["class", "import", "1", str(theirs)]))
    )

    def start_the_second_first(*arguments):
        if second.ident is None:
            second.start()
            assert is_waiting.wait(120)
        return take_back(*arguments)

    monkeypatch.setattr(marks.marking_sheets, "import_sheet", start_the_second_first)
    monkeypatch.setattr(
        "rnncourse.grader.folder.print", lambda *_, **__: is_waiting.set(), raising=False
    )
    run("import", 1, mine)
    second.join()
    assert statuses == [1] and "marked meanwhile" in capsys.readouterr().err
    assert column("bound") == {"11": "8"}


@pytest.mark.filterwarnings("ignore::rnnlib.text.EncodingGuess")
def test_each_command_that_reads_a_text_takes_its_encoding(folder, deliver, tmp_path, capsys):
    text = "id,name,a1_rnn\n11,Muñoz,\n12,Chloè,\n"
    Path("list.csv").write_text(text, encoding="cp1252")
    run("init", ".", "--roster", "list.csv", status=1)
    assert "--encoding" in capsys.readouterr().err and not People(folder).roster
    named = ("--encoding", "cp1252")
    run("init", ".", "--roster", "list.csv", *named)
    deliver({"munoz_11_701_a.ipynb": ["Mine."]}, "--roster", "list.csv", *named)
    assert column("name") == {"11": "Muñoz", "12": "Chloè"}
    run("sheet", 1, "bound")
    sheet = fill_sheet("bound", tmp_path / "sheet.csv", {"11": (8, "Très bien, señor")})
    sheet.write_text(sheet.read_text(encoding="utf-8"), encoding="cp1252")
    run("import", 1, sheet, *named)
    run("mark", 1, "11", "leaking", 10)
    run("export", 1, "--into", "list.csv", "--out", "filled.csv", *named)
    assert Path("filled.csv").read_text(encoding="cp1252") == text.replace("z,", "z,98")
    assert "Très bien, señor" in Path("feedback/11", NAME, f"{NAME}.html").read_text("utf-8")
    source = folder.source_file(NAME)
    source.write_text(source.read_text("utf-8").replace("A bound", "Muñoz"), "cp1252", "replace")
    run("release", 1, *named)
    assert "Muñoz" in folder.answer_key(NAME).read_text(encoding="utf-8")
