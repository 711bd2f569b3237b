"""A freshly handed-out course folder, and a kernel that has checked nothing."""

import shutil

import pytest

from rnncourse.learner import answers, breaks, predictions
from rnnlib import cli


@pytest.fixture(scope="session")
def handed_out(tmp_path_factory):
    path = tmp_path_factory.mktemp("learner") / "mon cours d'été"
    assert cli.main(["start", str(path), "--no-lab"]) == 0
    return path


@pytest.fixture
def folder(handed_out, tmp_path, monkeypatch):
    path = shutil.copytree(handed_out, tmp_path / handed_out.name)
    monkeypatch.chdir(path)
    return path


@pytest.fixture(autouse=True)
def restart_kernel():
    def restart():
        for memory in (
            answers.latest,
            answers._said,
            answers._used_by_this_cell,
            breaks._failed,
            predictions._asked,
        ):
            memory.clear()

    restart()
    return restart
