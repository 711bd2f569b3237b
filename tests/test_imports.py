"""What importing loads, and in which direction."""

import ast
import graphlib
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# Each line may import from itself and from the lines above it.
TIERS = [
    "rnnlib.arrays rnnlib.cell rnnlib.files rnnlib.limits rnnlib.taps rnnlib.threads",
    "rnnlib.text rnnlib.tasks",
    "rnnlib.scratch",
    "rnnlib.nn",
    "rnnlib.probe",
    "rnnlib.viz",
    "rnnlib.cli",
    "rnnlib",
    "rnncourse.errors rnncourse.markup rnncourse.symbols",
    "rnncourse.checker",
    "rnncourse.diagrams rnncourse.gates",
    "rnncourse.exercises",
    "rnncourse.learner",
    "rnncourse.grader.authoring",
    "rnncourse.grader.folder rnncourse.grader.notes",
    "rnncourse.grader.submissions",
    "rnncourse.grader.terms",
    "rnncourse.grader.autograde",
    "rnncourse.grader.results",
    "rnncourse.grader",
    "rnncourse",
    "tools",
]
# The library's only imports from the course.
UPWARD = {
    "rnnlib": {"rnncourse.learner.answers"},
    "rnnlib.classroom": {
        "rnncourse.grader.authoring.checks",
        "rnncourse.grader.authoring.questions",
    },
    "rnnlib.cli": {"rnncourse.cli"},
    "rnnlib.exercises": {"rnncourse.checker"},
}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("rnnlib", "rnncourse", "tools")
    for path in (ROOT / package).rglob("*.py")
}


def imported_by(module):
    """Yield the module of each import, also of one inside a function."""
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            for whole in (f"{node.module}.{alias.name}" for alias in node.names):
                yield whole if whole in MODULES else node.module


IMPORTS = {module: set(imported_by(module)) for module in MODULES}


def tier_of(module):
    levels = {name: level for level, names in enumerate(TIERS) for name in names.split()}
    return levels[max((name for name in levels if f"{module}.".startswith(f"{name}.")), key=len)]


def test_imports_run_one_way():
    for module, used in IMPORTS.items():
        upward = {name for name in used & set(MODULES) if tier_of(name) > tier_of(module)}
        assert upward == UPWARD.get(module, set()), module


def test_the_library_does_not_reach_the_course_by_name_either():
    library = {name: path for name, path in MODULES.items() if name.startswith("rnnlib")}
    assert {name for name in library if b"rnncourse." in library[name].read_bytes()} == set(UPWARD)


def test_no_imports_go_round_in_a_circle():
    assert set(graphlib.TopologicalSorter(IMPORTS).static_order()) >= set(MODULES)


def test_each_package_that_is_imported_is_declared_where_it_is_needed():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras, providers = project["optional-dependencies"], packages_distributions()
    for module, used in IMPORTS.items():
        extra = extras["site"] if module.startswith("tools") else []
        extra = extras["classroom"] if module.startswith("rnncourse.grader") else extra
        declared = {re.match(r"[\w-]+", line)[0] for line in project["dependencies"] + extra}
        outside = {name.partition(".")[0] for name in used} - {*sys.stdlib_module_names, *MODULES}
        assert {providers[name][0].lower().replace("_", "-") for name in outside} <= declared, (
            module
        )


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


@pytest.mark.slow
def test_the_library_works_with_the_course_absent():
    code = """
import sys; sys.modules["rnncourse"] = None
import rnnlib, rnnlib.cli, rnnlib.text.highlighting
assert rnnlib.load("tolstoy") and "torch._dynamo" not in sys.modules  # which takes a second
training = rnnlib.nn.Training(rnnlib.text.PARROT, steps=3)
assert len(list(training)) == 3 and "f" in rnnlib.trace(training.model, "a parrot")
assert rnnlib.explore(training.model, "a parrot").picture().caption
bench = rnnlib.viz.cell_bench(rnnlib.tasks.HOLD, ["W_out"], W_c=[0.3, 0, 0], W_out=3.6)
assert bench.scene["passed"] and rnnlib.viz.gain_bench().scene["verdict"]
"""
    subprocess.run([sys.executable, "-c", code], check=True)
