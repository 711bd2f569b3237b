"""`catch_up`: rerunning a lesson's first half after a break, without its slow experiments."""

import contextlib
import json
import os
import re
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.utils.capture import capture_output

from rnncourse.errors import CourseError
from rnncourse.learner.answers import clear_stand_in_uses, kernel_statuses
from rnncourse.learner.course_folder import lessons

_PREDICT = re.compile(r"^(guess|reveal)\(", re.MULTILINE)
_failed_breaks: set[str] = set()  # the breaks at which this kernel's last try left something out


def catch_up(*, after: str) -> None:
    """Quietly run the saved cells above this one, unless the exercise `after` has been run.

    Cells that only serve the first sitting are passed over. Where no notebook is saved, as in
    Colab, the course's own copy of the lesson is run.
    """
    shell = get_ipython()
    if shell is None or (after in kernel_statuses and after not in _failed_breaks):
        print("This kernel has run the first half already.")
        return
    # JupyterLab names the open notebook, which may be a copy. Other editors do not.
    open_here = Path(os.environ.get("JPY_SESSION_NAME", ""))
    saved = _code_above(after, [open_here, *(Path(lesson.name) for lesson in lessons())])
    sources = saved or [
        source
        for source in _code_above(after, lessons())
        # An exercise that was run in this kernel keeps the learner's answer.
        if not any(f"checked({name})" in source for name in kernel_statuses)
    ]
    if not sources:
        raise CourseError(f"No lesson has a break after {after!r}. Run the cells above this one.")
    _failed_breaks.add(after)
    if failures := [failure for source in sources if (failure := _run_quietly(shell, source))]:
        raise CourseError(
            f"Not caught up. {failures[0]}\nFix that cell, save the notebook, and run this cell "
            "again."
        )
    _failed_breaks.remove(after)
    if saved:
        print("Caught up: your answers and the first half's variables are back.")
    else:
        print(
            "Caught up, from the course's copy of this lesson, since no saved copy of yours could "
            "be read here.\nOur answers stand in for yours. To use one of yours, run its cell."
        )


def _code_above(after: str, notebooks: Iterable[Path]) -> list[str]:
    """Return the cells to run, from the first of these notebooks that has the break."""
    for notebook in notebooks:
        with contextlib.suppress(OSError, ValueError, KeyError):
            sources: list[str] = []
            for cell in json.loads(notebook.read_bytes())["cells"]:
                source, tags = "".join(cell["source"]), cell["metadata"].get("tags", [])
                if cell["cell_type"] != "code":
                    continue
                if f'catch_up(after="{after}")' in source:
                    return sources
                if "first-sitting" not in tags and not _PREDICT.search(source):
                    sources.append(source)
    return []


def _run_quietly(shell: Any, source: str) -> str:
    """Run a cell, and return how it failed, if it did. `run_cell` would show a traceback."""
    with capture_output():
        try:
            code = shell.transform_cell(source)
            name = shell.compile.cache(code)  # so that the checker can read an answer's text
            exec(shell.compile(code, name, "exec"), shell.user_global_ns, shell.user_ns)
        except Exception as error:
            cause = traceback.format_exception_only(error)
            if isinstance(error, SyntaxError):
                cause = [f"{type(error).__name__} in its line {error.lineno}: {error.msg}"]
            opening = source.strip().splitlines()[0]
            return f"This cell failed:\n    {opening}\n    ...\n{''.join(cause).strip()}"
        finally:
            shell.events.trigger("post_execute")  # or its figures would be drawn under our cell
            clear_stand_in_uses()
    return ""
