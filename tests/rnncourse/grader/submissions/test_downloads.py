"""The files in a folder or zip."""

import pytest

from rnncourse.errors import CourseError
from rnncourse.grader.submissions import downloads
from rnncourse.grader.submissions.downloads import read_download

from instructor import zipped


def test_clutter_is_skipped_and_a_students_own_zip_is_opened(tmp_path):
    files = {
        "s/work.zip": zipped({"a.ipynb": "1", "big.bin": "2"}),
        "t\\b.ipynb": "3",
        "u/bad.zip": "4",
    }
    clutter = dict.fromkeys(["__MACOSX/s/._a", "s/.ipynb_checkpoints/a.ipynb", "index.html"], "")
    (tmp_path / "all.zip").write_bytes(zipped(files | clutter))
    found = {"/".join(f.parts): f.content for f in read_download(tmp_path / "all.zip")}
    inner = {"s/work.zip/a.ipynb": b"1", "s/work.zip/big.bin": b"2"}
    assert found == inner | {"t/b.ipynb": b"3", "u/bad.zip": b"4"}


def test_a_crowded_or_nested_zip_gives_up_its_notebook_and_is_refused_truly(tmp_path):
    crowded = zipped({"a.ipynb": "1"} | {f"{k}.txt": "" for k in range(101)})
    nests = [zipped({"b.ipynb": "2"})]
    for _ in range(3):
        nests.append(zipped({"in.zip": nests[-1]}))
    (tmp_path / "all.zip").write_bytes(
        zipped({"c.zip": crowded, "d.zip": nests[2], "e.zip": nests[3]})
    )
    assert [(f.content, f.problem[:17]) for f in read_download(tmp_path / "all.zip")] == [
        (b"1", ""),
        (crowded, "holds 102 files, "),
        (b"2", ""),
        (nests[0], "is inside 3 other"),
    ]


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_FILE_BYTES", 1000)
    bomb = "0" * 2000
    (tmp_path / "all.zip").write_bytes(
        zipped({"a": bomb, "b.zip": zipped({"b.ipynb": bomb}), "c": "1"})
    )
    assert [bool(f.problem) for f in read_download(tmp_path / "all.zip")] == [True, True, False]
    monkeypatch.setattr(downloads, "MAX_FILES", 2)
    with pytest.raises(CourseError, match="Grade it in parts"):
        read_download(tmp_path / "all.zip")


def test_damage_to_one_member_spares_the_others(tmp_path):
    content = bytearray(zipped({"a": "abc" * 100, "b": "fine"}))
    content[33:36] = b"\xff\xff\xff"
    (tmp_path / "all.zip").write_bytes(content)
    assert [f.content or f.problem[:10] for f in read_download(tmp_path / "all.zip")] == [
        "is damaged",
        b"fine",
    ]
    (tmp_path / "all.zip").write_bytes(content[:50])
    with pytest.raises(CourseError, match="Download it again"):
        read_download(tmp_path / "all.zip")
