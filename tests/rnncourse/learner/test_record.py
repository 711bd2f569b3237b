"""The progress file."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnncourse.learner import handout, record
from rnncourse.learner.record import FILE, Record


@given(st.sets(st.text()), st.dictionaries(st.text(), st.text() | st.floats(allow_nan=False)))
def test_what_is_added_is_read_back(tmp_path_factory, passed, guesses):
    folder = tmp_path_factory.mktemp("course")
    assert record.add(folder, passed) == record.add(folder, guesses=guesses) == ""
    assert record.read(folder) == Record(passed, guesses)


def test_the_format_is_as_documented(tmp_path):
    record.add(tmp_path, ["b", "a"], {"q": 2})
    stored = {"format": 1, "passed": ["a", "b"], "guesses": {"q": 2}}
    assert json.loads((tmp_path / FILE).read_bytes()) == stored
    assert record.read(tmp_path) == Record({"a", "b"}, {"q": 2})
    record.add(tmp_path, revealed=["q"])
    record.add(tmp_path, ["a"])
    assert json.loads((tmp_path / FILE).read_bytes()) == stored | {"revealed": ["q"]}


def test_two_lessons_at_once_do_not_undo_each_other(tmp_path, monkeypatch):
    monkeypatch.setattr(record, "LOCK_SECONDS", 60)
    names = [f"exercise {k}" for k in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda name: record.add(tmp_path, [name]), names)) == {""}
    assert record.read(tmp_path).passed == set(names)


@pytest.mark.parametrize(
    "damage",
    [
        b"",
        b'{"format": 1, "pass',
        b"\xff\x00",
        b"[]",
        b'{"format": 1, "passed": [[]], "guesses": {}}',
        b'{"format": 1, "passed": [], "guesses": {}, "revealed": 3}',
    ],
)
def test_a_damaged_file_is_kept_and_a_new_one_begun(tmp_path, damage):
    (tmp_path / FILE).write_bytes(damage)
    assert record.read(tmp_path) == Record()
    assert "was damaged" in record.add(tmp_path, ["a"])
    assert record.read(tmp_path).passed == {"a"}
    assert (tmp_path / ".progress.old-1.json").read_bytes() == damage


def test_a_file_that_must_not_be_written_is_left_alone(tmp_path, monkeypatch):
    (tmp_path / FILE).write_bytes(newer := b'{"format": 2}')
    assert "a newer rnnlib" in record.add(tmp_path, ["a"])
    monkeypatch.setattr("os.access", lambda *_: False)  # permissions do not bind root
    assert "read-only" in record.add(tmp_path, ["a"])
    assert (tmp_path / FILE).read_bytes() == newer


def test_only_a_folder_of_copies_keeps_progress(folder, monkeypatch):
    (folder / handout.OLD_COPIES).mkdir()
    places = {
        folder / handout.OLD_COPIES: folder,
        folder.parent: None,
        handout.lessons()[0].parent: None,
    }
    for place, found in places.items():
        monkeypatch.chdir(place)
        assert record.course_folder() == found
