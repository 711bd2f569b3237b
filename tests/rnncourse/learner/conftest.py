"""A freshly handed-out course folder, and a kernel that has checked nothing."""

import shutil

import pytest

from rnncourse.learner import answers, catch_up, predictions
from rnnlib import cli


@pytest.fixture(scope="session")
def fresh_folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("learner") / "mon cours d'été"
    assert cli.main(["start", str(path), "--no-lab"]) == 0
    return path


@pytest.fixture
def folder(fresh_folder, tmp_path, monkeypatch):
    path = shutil.copytree(fresh_folder, tmp_path / fresh_folder.name)
    monkeypatch.chdir(path)
    return path


@pytest.fixture(autouse=True)
def restart_kernel():
    def restart():
        for memory in (
            answers.kernel_statuses,
            answers._warnings_shown,
            answers._stand_ins_used,
            catch_up._failed_breaks,
            predictions._guess_widgets,
        ):
            memory.clear()

    restart()
    return restart
