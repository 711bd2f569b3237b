"""What importing loads, and what the wheel carries."""

import ast
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from rnnlib.course import handout

ROOT = Path(__file__).parent.parent
TIERS = [
    "arrays cell files",
    "text tasks",
    "scratch",
    "nn",
    "probe",
    "viz",
    "exercises",
    "course",
    "classroom",
    "cli",
]


@pytest.mark.parametrize(
    "code",
    [
        "import rnnlib, rnnlib.cli, rnnlib.scratch, rnnlib.text, rnnlib.tasks",
        "import rnnlib; rnnlib.trace(rnnlib.scratch.LSTM(1, 2), [[[0]]])",
    ],
)
def test_numpy_work_loads_neither_torch_nor_matplotlib(code):
    report = "; import sys; print(sorted({'torch', 'matplotlib'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code + report], text=True).strip() == "[]"


def test_imports_run_one_way():
    tier = {name: level for level, names in enumerate(TIERS) for name in names.split()}
    for path in (ROOT / "rnnlib").rglob("*.py"):
        home = path.relative_to(ROOT / "rnnlib").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if (
                home in tier
                and isinstance(node, ast.ImportFrom)
                and node.module.startswith("rnnlib")
            ):
                for used in node.module.split(".")[1:2] or [alias.name for alias in node.names]:
                    assert tier[used] <= tier[home], f"{path} imports {used}"


@pytest.mark.slow
def test_the_wheel_hands_out_lessons_and_carries_widget_assets_and_models(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(tmp_path)]
    subprocess.run(build, cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = wheel.namelist()
        wheel.extractall(tmp_path / "site")
    for asset in [
        *ROOT.glob("rnnlib/viz/static/**/*.*"),
        *ROOT.glob("rnnlib/models/*"),
        *ROOT.glob("rnnlib/classroom/templates/*"),
    ]:
        assert asset.relative_to(ROOT).as_posix() in names
    assert not [name for name in names if "source/" in name or "a1_rnn" in name]
    start = [sys.executable, "-m", "rnnlib", "start", "../course", "--no-lab"]
    (tmp_path / "site/rnnlib/lessons/99_marker.ipynb").touch()  # proves which copy is used
    subprocess.run(start, cwd=tmp_path / "site", check=True)
    expected = {lesson.name for lesson in handout.lessons()} | {"99_marker.ipynb"}
    assert {path.name for path in (tmp_path / "course").iterdir()} == expected
