"""The course, installed outside the checkout from a wheel and from a git address."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from rnncourse.learner.course_folder import lessons
from rnnlib.text import PARROT

ROOT = Path(__file__).parent.parent
RUN_LESSON = """
import sys, nbclient, nbformat, rnnlib
assert sys.prefix in rnnlib.__file__
lesson = nbformat.read("00_start_here.ipynb", 4)
lesson.cells.append(nbformat.v4.new_code_cell("import rnnlib; print(rnnlib.__file__)"))
nbclient.execute(lesson)
assert lesson.cells[-1].outputs[0].text.strip() == rnnlib.__file__
assert "application/vnd.jupyter.widget-view+json" in nbformat.writes(lesson)
"""


def run(*command, cwd=None):
    paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    others = os.pathsep.join(path for path in paths if Path(path).resolve() != ROOT.resolve())
    subprocess.run(command, cwd=cwd, check=True, env=os.environ | {"PYTHONPATH": others})


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    place = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", place, cwd=ROOT)
    return next(place.glob("*.whl"))


def as_git_address(place):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    for folder in ("rnnlib", "rnncourse", "tools", "notebooks"):
        shutil.copytree(ROOT / folder, place / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, place)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "test"]):
        run("git", *command, cwd=place)
    return f"git+{place.as_uri()}"


def install(package, home):
    """Return a new environment's Python, its `rnnlib` command and its site-packages."""
    venv.create(home, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": home, "platbase": home})
    # The dependencies are borrowed, to save a download. This checkout's own link is not.
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"), "utf-8")
    python = shutil.which("python", path=paths["scripts"])
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(python, "-m", "pip", "install", "-q", "--no-compile", *options, package)
    return python, shutil.which("rnnlib", path=paths["scripts"]), Path(paths["purelib"])


def contents(installed):
    files = [path for path in installed.rglob("*") if path.is_file()]
    own_history = ("RECORD", "direct_url.json")
    return {f.relative_to(installed): f.read_bytes() for f in files if f.name not in own_history}


@pytest.mark.slow
def test_a_git_address_installs_the_same_files_as_the_wheel(wheel, tmp_path):
    *_, from_wheel = install(wheel, tmp_path / "one")
    _, rnnlib, from_git = install(as_git_address(tmp_path / "git"), tmp_path / "other")
    assert contents(from_git) == contents(from_wheel)
    run(rnnlib, "start", "course", "--no-lab", cwd=tmp_path)
    assert (tmp_path / "course" / lessons()[0].name).is_file()


@pytest.mark.slow
def test_install_start_upgrade_and_run_a_lesson(wheel, tmp_path):
    home, course = tmp_path / "été 1" / "env", tmp_path / "été 1" / "mes leçons"
    python, rnnlib, installed = install(wheel, home)
    run(rnnlib, "start", course, "--no-lab", cwd=tmp_path)
    assert {path.name for path in course.iterdir()} == {path.name for path in lessons()}
    assert not [path for path in installed.rglob("*") if path.stem in ("source", "a1_rnn", "tools")]
    for asset in [*ROOT.glob("rnnlib/**/*.*"), *ROOT.glob("rnncourse/**/*.*")]:
        assert asset.suffix == ".pyc" or (installed / asset.relative_to(ROOT)).exists()

    edited = course / lessons()[1].name
    edited.write_text("my work", encoding="utf-8")
    newer = lessons()[2].read_text(encoding="utf-8").replace("vanilla", "upgraded")
    for name in (edited.name, lessons()[2].name, "99_new.ipynb"):  # as an upgrade would
        (installed / "rnncourse/lessons" / name).write_text(newer, encoding="utf-8")
    run(rnnlib, "start", course, "--no-lab", cwd=tmp_path)
    assert edited.read_text("utf-8") == "my work"
    for name in (lessons()[2].name, "99_new.ipynb"):
        assert "The upgraded RNN" in (course / name).read_text("utf-8")
    run(python, "-c", RUN_LESSON, cwd=course)

    shutil.rmtree(installed / "rnncourse")  # the library stands alone
    (tmp_path / "text.txt").write_text(PARROT, encoding="utf-8")
    run(rnnlib, "train", "text.txt", "--out", "mine.safetensors", "--steps", "5", cwd=tmp_path)
    run(rnnlib, "explore", "mine.safetensors", "text.txt", "--out", "page.html", cwd=tmp_path)
    assert "Red-capped" in (tmp_path / "page.html").read_text(encoding="utf-8")
