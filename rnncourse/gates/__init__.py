"""What lessons 06 to 10 import to try small cells. Learners' copies rely on every name here.

`weights` makes their starting weights. `training` trains many at once, sped up by `linear_memory`.
"""

from collections.abc import Sequence

from rnncourse.gates.training import train_cells
from rnncourse.gates.weights import jam_open, random_vanilla_weights, random_weights
from rnnlib.cell import Cell
from rnnlib.nn.task_cells import answers, hand_set, score
from rnnlib.tasks import PASS_MARK, Task

__all__ = [
    "answers",
    "hand_set",
    "jam_open",
    "random_vanilla_weights",
    "random_weights",
    "report",
    "score",
    "train_together",
]


def train_together(
    cells: Sequence[Cell], tasks: Task | Sequence[Task], updates: int, seed: int = 0
) -> list[float]:
    """Train the cells in place, on one task or on one each. Return each one's relative error."""
    from rnnlib.viz import progress_bar  # here, so that checking an answer loads no matplotlib

    tasks = [tasks] * len(cells) if isinstance(tasks, Task) else tasks
    list(progress_bar(train_cells(cells, tasks, updates, seed), total=updates))
    return [score(cell, task) for cell, task in zip(cells, tasks, strict=True)]


def report(label: str, errors: Sequence[float]) -> None:
    """Print how many cells pass, and every error, from the best to the worst."""
    passing = sum(error < PASS_MARK for error in errors)
    listed = "  ".join(f"{error:.3f}" for error in sorted(errors))
    print(f"{label}: {passing} of {len(errors)} pass\n    relative errors: {listed}")
