"""The class folders that the releases made, unpacked afresh for each test."""

import shutil
from pathlib import Path

import pytest


@pytest.fixture
def enter_class(tmp_path, monkeypatch):
    def enter(release):
        shutil.unpack_archive(Path(__file__).parent / release / "class.zip", tmp_path)
        monkeypatch.chdir(tmp_path)

    return enter
