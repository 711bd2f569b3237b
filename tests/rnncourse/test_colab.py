"""The set-up cell's second half, with a stand-in for pip and Colab's own versions."""

import subprocess
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from rnncourse import colab
from rnncourse.errors import CourseError

SETTINGS = (Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8")
NEEDED = tomllib.loads(SETTINGS)["project"]["dependencies"]
# The oldest of what Colab has installed, from googlecolab/backend-info's pip-freeze.txt.
IN_COLAB = {
    "anywidget": "0.9.21",
    "chardet": "5.2.0",
    "ipython": "7.34.0",
    "ipywidgets": "7.7.1",
    "matplotlib": "3.10.0",
    "numpy": "2.1.3",
    "pandas": "2.2.3",
    "psutil": "5.9.5",
    "traitlets": "5.7.1",
}


class Colab:
    """pip brings each requirement that is not met up to version 99."""

    def __init__(self):
        self.versions, self.status = dict(IN_COLAB), 0

    def pip(self, command, **_):
        self.asked = [Requirement(line) for line in command[command.index("--quiet") + 1 :]]
        for each in self.asked:
            if each.name in self.versions and self.versions[each.name] not in each.specifier:
                self.versions[each.name] = "99"
        return subprocess.CompletedProcess(command, self.status, "", "what pip said")


@pytest.fixture
def machine(monkeypatch):
    machine, providers = Colab(), {name: [name] for name in IN_COLAB}
    monkeypatch.setattr(colab, "_replaced_while_loaded", set())
    monkeypatch.setattr(colab.subprocess, "run", machine.pip)
    monkeypatch.setattr(colab.metadata, "requires", lambda _: [*NEEDED, "ruff; extra == 'dev'"])
    monkeypatch.setattr(colab.metadata, "version", machine.versions.get)
    monkeypatch.setattr(colab.metadata, "packages_distributions", lambda: providers)
    return machine


def test_only_chardet_is_upgraded_and_jupyterlab_is_left_out(machine, monkeypatch):
    monkeypatch.delitem(colab.sys.modules, "chardet", raising=False)
    colab.install_dependencies()
    assert machine.versions == IN_COLAB | {"chardet": "99"}
    left_out = {Requirement(line).name for line in NEEDED} ^ {each.name for each in machine.asked}
    assert left_out == {"jupyterlab"}


def test_an_upgrade_of_what_is_loaded_stops_the_lesson_until_a_restart(machine, monkeypatch):
    monkeypatch.setitem(colab.sys.modules, "chardet", object())
    for _ in range(2):
        with pytest.raises(CourseError, match=r"older chardet\. Choose Runtime > Restart"):
            colab.install_dependencies()
    colab._replaced_while_loaded.clear()  # as a restart does
    colab.install_dependencies()


def test_a_failure_of_pip_is_shown(machine):
    machine.status = 1
    with pytest.raises(CourseError, match="what pip said"):
        colab.install_dependencies()
