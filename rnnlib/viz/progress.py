"""The lessons' progress bar."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress_bar(items: Iterable[Item], total: int | None = None) -> Iterable[Item]:
    """Iterate with a progress bar. It is text, since a widget breaks in a reopened notebook."""
    layout = "working {percentage:3.0f}% |{bar:30}| {remaining} left"
    return tqdm(items, total=total, file=sys.stdout, leave=False, bar_format=layout)
