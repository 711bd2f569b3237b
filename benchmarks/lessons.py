"""Time Run All on lessons and assignments, one at a time, on an idle machine and a busy one.

Lessons are untouched, and assignments have their answers filled in. Busy means that other programs
spin on half of the cores.
"""

import argparse
import math
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path

import nbformat
import psutil
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError
from nbformat import NotebookNode

from rnncourse.grader.folder import ClassFolder
from rnncourse.learner.course_folder import find_lesson, lessons

from students import save, solved_by_student

ASSIGNMENTS = ["a1", "a2", "a3", "a4", "a5"]
# It ends when its input closes, so that it cannot outlive a benchmark that is killed.
SPINNER = """
import sys, threading
def spin():
    while True: pass
threading.Thread(target=spin, daemon=True).start()
sys.stdin.read()
"""


@contextmanager
def busy_cores() -> Iterator[None]:
    """Keep half of the cores busy: one, on a machine that has two."""
    command, count = [sys.executable, "-c", SPINNER], max(1, psutil.cpu_count() // 2)
    with ExitStack() as spinners:
        for _ in range(count):
            spinners.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE))
        yield


def run_all(path: Path, limit: int) -> tuple[float, float, float]:
    """Return the seconds taken with the kernel's start, its peak MB, and the longest silence.

    A run that is stopped after `limit` seconds takes infinitely long.
    """
    notebook = nbformat.read(path, as_version=4)
    peak, finished, started = 0, threading.Event(), time.perf_counter()
    others = set(psutil.Process().children())

    def track_memory() -> None:
        nonlocal peak
        while not finished.wait(0.1):
            with suppress(psutil.NoSuchProcess):
                kernels = set(psutil.Process().children()) - others
                peak = max(peak, sum(kernel.memory_info().rss for kernel in kernels))

    client = NotebookClient(
        notebook,
        timeout_func=lambda _cell: max(1, round(started + limit - time.perf_counter())),
        extra_arguments=["--log-level=ERROR"],
        resources={"metadata": {"path": str(path.parent)}},
    )
    threading.Thread(target=track_memory, daemon=True).start()
    try:
        client.execute()
    except CellTimeoutError:
        return math.inf, peak / 1e6, math.inf
    finally:
        finished.set()
    return time.perf_counter() - started, peak / 1e6, longest_silence(notebook)


def longest_silence(notebook: NotebookNode) -> float:
    """Return the seconds taken by the slowest cell that shows no progress bar."""
    waits = []
    for cell in notebook.cells:
        printed = "".join(output.get("text", "") for output in cell.get("outputs", []))
        if cell.cell_type == "code" and not re.search(r"working +\d+%", printed):
            stamps = [cell.metadata.execution[f"iopub.status.{end}"] for end in ("busy", "idle")]
            start, end = map(datetime.fromisoformat, stamps)
            waits.append((end - start).total_seconds())
    return max(waits)


def solved_assignment(name: str, root: Path) -> Path:
    """Release an assignment such as "a1" in a new class, and return a student's finished copy."""
    for words in (["init", root], ["release", name[1:], "--class", root]):
        command = [sys.executable, "-m", "rnnlib", "class", *map(str, words)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    (released,) = root.glob(f"release/{name}_*/{name}_*.ipynb")
    return save(released, solved_by_student(ClassFolder(root), released.stem))


def main(names: list[str], with_busy: bool, limit: int, scratch: Path) -> None:
    """Print a Markdown table."""
    columns = ["Run All (s)", "Peak memory (MB)", "Longest cell with no bar (s)"]
    columns += ["Busy (s)", "Busy / idle"] * with_busy
    print("| Notebook |", *(f"{column} |" for column in columns))
    print("|---|" + "--:|" * len(columns))
    total = 0.0
    for name in names:
        if name in ASSIGNMENTS:
            path = solved_assignment(name, scratch / name)
        else:
            path = Path(shutil.copy(find_lesson(name), scratch))
        idle, megabytes, silence = run_all(path, limit)
        total += idle
        row = f"| {path.stem} | {idle:.1f} | {megabytes:.0f} | {silence:.1f} |"
        if with_busy:
            with busy_cores():
                busy, _, _ = run_all(path, limit)
            row += f" {busy:.1f} | {busy / idle:.2f} |"
        print(row, flush=True)
    print(f"| all | {total:.0f} |" + " |" * (len(columns) - 1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    everything = [*(lesson.name[:2] for lesson in lessons()), *ASSIGNMENTS]
    parser.add_argument(
        "names", nargs="*", default=everything, help="such as 7 12 a1 (default: all)"
    )
    parser.add_argument("--idle-only", action="store_true", help="leave out the busy case")
    parser.add_argument("--limit", type=int, default=400, help="seconds before a run is stopped")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(args.names, not args.idle_only, args.limit, Path(folder))
