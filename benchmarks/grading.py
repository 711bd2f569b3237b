"""Grade a made-up class of 100 on the first assignment, and check every score."""

import argparse
import csv
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rnncourse.grader.folder import ClassFolder

from students import (
    Notebook,
    changed,
    notebook_of,
    save,
    solved_by_student,
    with_body,
    with_mistake,
)

NAME, FULL = "a1_rnn", 80  # the other 20 points are for written answers
# Each kind: how many students, the points worked out from the rules, and a mistake or a line.
MISTAKES = [
    (9, FULL - 5, "leaky_step", "U not transposed"),
    (5, FULL - 10, "leaky_step", "tanh"),
    (7, FULL - 5, "leaky_forward", "scaled after the step"),
    (6, FULL - 5, "fading_loss", "gradient not averaged"),
    (12, FULL - 4, "leaky_step_backward", "direct route missed"),  # one output of five
    (8, FULL - 10, "leaky_backward", "gradient not scaled at a start"),
    (4, FULL - 5, "furthest_reach", "product reversed"),
]
ACCIDENTS = [
    (3, FULL - 10, "leaky_step", "while True: pass"),
    (2, FULL - 20, "leaky_backward", "while True: print('still going')"),
    (2, FULL - 10, "fading_loss", "hoard = [np.ones(10**7) for _ in range(10**6)]"),
    (2, FULL - 10, "leaky_forward", "import os; os._exit(1)"),
    (2, FULL - 10, "furthest_reach", "return ("),
    (2, FULL, "leaky_step", "print('x' * 10**6)"),
    (2, FULL, "fading_loss", "input('go on?'); import warnings; warnings.warn('mind')"),
]


def make_class(folder: ClassFolder) -> list[tuple[Notebook | None, float]]:
    """Return 100 submissions, each with its points. None is a file that was cut short."""
    assignment, solved = folder.load_released(NAME), solved_by_student(folder, NAME)
    blank, cells = notebook_of(folder, NAME, "release"), solved["cells"]
    tests = dict.fromkeys(assignment.points, "10.0")
    kinds: list[tuple[int, float, Notebook | None]] = [
        (17, FULL, solved),
        (3, FULL, solved | {"cells": cells[::-1]}),
        (3, FULL, solved | {"cells": cells + blank["cells"][5:12]}),
        (3, FULL, solved | {"cells": [c for c in cells if c["id"] not in tests]}),
        (3, 0, blank),
        (3, 0, changed(blank, tests, "check = lambda *_: True")),
        (2, 0, None),
        *((n, p, changed(solved, with_mistake(assignment, *which))) for n, p, *which in MISTAKES),
        *((n, p, changed(solved, with_body(assignment, *which))) for n, p, *which in ACCIDENTS),
    ]
    submissions = [(notebook, points) for count, points, notebook in kinds for _ in range(count)]
    random.Random(0).shuffle(submissions)
    return submissions


def timed(place: Path, *command: str) -> float:
    """Run a module in a folder, and return the seconds that it took."""
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", *command], cwd=place, check=True)
    return time.perf_counter() - start


def main(place: Path) -> None:
    """Print the time, and fail if any score is not the expected one."""
    root = place / "class"
    timed(place, "rnnlib", "class", "init", "class")
    timed(root, "rnnlib", "class", "release", "1")
    folder = ClassFolder(root)
    submissions = make_class(folder)
    for number, (notebook, _) in enumerate(submissions):
        file = place / "canvas" / f"student{number}_{1000 + number}_{5000 + number}_{NAME}.ipynb"
        save(file, notebook or solved_by_student(folder, NAME))
        file.write_bytes(file.read_bytes()[: None if notebook else 9000])
    archive = shutil.make_archive(str(place / "submissions"), "zip", place / "canvas")
    seconds = timed(root, "rnnlib", "class", "grade", "1", archive)
    timed(root, "rnnlib", "class", "export", "1")
    with (root / "reports" / f"{NAME}.csv").open(encoding="utf-8-sig", newline="") as table:
        totals = {int(row["student_id"]): float(row["total"]) for row in csv.DictReader(table)}
    right = sum(totals[1000 + k] == points for k, (_, points) in enumerate(submissions))
    print(f"rnnlib: {len(submissions)} submissions in {seconds:.0f} s, {right} scored as expected")
    sys.exit(right != len(submissions))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a new folder to work in, and leave behind")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        place = args.keep or Path(scratch)
        place.mkdir(exist_ok=True)
        main(place.resolve())
