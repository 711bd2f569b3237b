"""The progress file."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnncourse.learner import course_folder, progress_file
from rnncourse.learner.progress_file import FILE_NAME, SavedProgress


@given(st.sets(st.text()), st.dictionaries(st.text(), st.text() | st.floats(allow_nan=False)))
def test_what_is_added_is_read_back(tmp_path_factory, passed, guesses):
    folder = tmp_path_factory.mktemp("course")
    assert progress_file.add(folder, passed) == progress_file.add(folder, guesses=guesses) == ""
    assert progress_file.read(folder) == SavedProgress(passed, guesses)


def test_the_format_is_as_documented(tmp_path):
    progress_file.add(tmp_path, ["b", "a"], {"q": 2})
    stored = {"format": 1, "passed": ["a", "b"], "guesses": {"q": 2}}
    assert json.loads((tmp_path / FILE_NAME).read_bytes()) == stored
    assert progress_file.read(tmp_path) == SavedProgress({"a", "b"}, {"q": 2})
    progress_file.add(tmp_path, revealed=["q"])
    progress_file.add(tmp_path, ["a"])
    assert json.loads((tmp_path / FILE_NAME).read_bytes()) == stored | {"revealed": ["q"]}


def test_two_lessons_at_once_do_not_undo_each_other(tmp_path, monkeypatch):
    monkeypatch.setattr(progress_file, "LOCK_SECONDS", 60)
    names = [f"exercise {k}" for k in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda name: progress_file.add(tmp_path, [name]), names)) == {""}
    assert progress_file.read(tmp_path).passed == set(names)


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
    (tmp_path / FILE_NAME).write_bytes(damage)
    assert progress_file.read(tmp_path) == SavedProgress()
    assert "was damaged" in progress_file.add(tmp_path, ["a"])
    assert progress_file.read(tmp_path).passed == {"a"}
    assert (tmp_path / ".progress.old-1.json").read_bytes() == damage


def test_a_file_that_must_not_be_written_is_left_alone(tmp_path, monkeypatch):
    (tmp_path / FILE_NAME).write_bytes(newer := b'{"format": 2}')
    assert "a newer rnnlib" in progress_file.add(tmp_path, ["a"])
    monkeypatch.setattr("os.access", lambda *_: False)  # permissions do not bind root
    assert "read-only" in progress_file.add(tmp_path, ["a"])
    assert (tmp_path / FILE_NAME).read_bytes() == newer


def test_only_a_folder_of_copies_keeps_progress(folder, monkeypatch):
    (folder / course_folder.OLD_COPIES).mkdir()
    places = {
        folder / course_folder.OLD_COPIES: folder,
        folder.parent: None,
        course_folder.lessons()[0].parent: None,
    }
    for place, found in places.items():
        monkeypatch.chdir(place)
        assert course_folder.find_course_folder() == found
