"""The class folders that the releases really made, of formats 1 and 2."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnncourse.grader import migration
from rnncourse.grader.folder import CHECKOUT
from rnncourse.grader.migration import BACKUP, parse_note
from rnncourse.grader.notes import MESSAGES, Note

from instructor import NAME, column, grades, rows_of, run


@pytest.fixture
def enter(tmp_path, monkeypatch):
    """Unpack a release's class, and return its files and its table of grades."""

    def unpack(release):
        shutil.unpack_archive(CHECKOUT / "tests/released" / release / "class.zip", tmp_path)
        monkeypatch.chdir(tmp_path)
        table = {row["student_id"]: row for row in rows_of(Path("reports", f"{NAME}.csv"))}
        return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}, table

    return unpack


def assert_nothing_is_lost(files):
    for file in (file for file in files if file.suffix == ".json"):
        assert json.loads(file.read_bytes())["format"] == 3
        assert Path(BACKUP, file).read_bytes() == files[file]
    for file in (file for file in files if file.suffix == ".ipynb"):
        assert Path(BACKUP if file.parts[0] == "source" else "", file).read_bytes() == files[file]
    settings = Path("nbgrader_config.py")
    assert settings.read_bytes().startswith(files[settings])
    assert settings.read_bytes().count(b"AutogradeGuard") == 1


def test_format_1(enter):
    files, then = enter("0.1")
    finals = {"1": "no", "2": "no", "3": "no", "4": ""}
    assert grades() == {key: row | {"final": finals[key]} for key, row in then.items()}
    assert not list(Path("feedback").rglob("*.html"))
    run("settle", 1, "3")
    assert column("final")["3"] == "yes"
    assert_nothing_is_lost(files)


def test_format_2_even_if_the_first_try_is_stopped(enter, monkeypatch, capsys):
    """`tests/released/0.2/README.md` says who is who."""
    files, then = enter("0.2")
    write_json, written = migration.write_json, []

    def stop_after_the_rules(file, data):
        if file.name == "students.json":
            raise KeyboardInterrupt
        written.append(write_json(file, data))

    with monkeypatch.context() as patch:
        patch.setattr(migration, "write_json", stop_after_the_rules)
        run("export", 1, status=130)
    now, said = grades(), capsys.readouterr().out
    assert written and [key for key, row in now.items() if row["final"] == "yes"] == [
        "11",
        "12",
        "15",
    ]
    assert "photo.jpg" not in said and "no comment" not in said  # they were settled
    for key, row in then.items():
        if key in ("13", "14"):  # the release let 14's penalty be settled away
            assert f"adjust {NAME} {key} --handed-in" in said
            row["notes"] = now[key]["notes"]
        for heading in ("due", "handed_in"):  # they are shown in the local time zone
            assert bool(now[key].pop(heading)) == bool(row.pop(heading))
        assert now[key] == row | {"final": now[key]["final"]}
    assert_nothing_is_lost(files)


@pytest.mark.parametrize("code", sorted(migration._SENTENCES.keys() - {"no-time"}))
def test_each_old_sentence_becomes_its_code(code):
    subjects = {
        "stopped": ("leaky_step", "out of time"),
        "more-files": ("3",),
        "hours-late": ("2.5",),
    }.get(code, ("one", "two", "three")[: MESSAGES[code].replace("{detail}", "").count("{")])
    detail = "is empty" if code == "unreadable-file" else "its NAME fits One"
    note = Note(code, subjects + ("work",) * code.endswith("-outdated"), detail)
    assert str(found := parse_note(str(note), "work")) == str(note) and found == note


@given(st.text())
def test_no_sentence_is_lost(sentence):
    assert str(parse_note(sentence)) == sentence
