"""The cells and saved outputs that a marker checks a written answer against. Nothing is rerun."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rnncourse.grader.authoring.assignment import Assignment, given_texts
from rnncourse.grader.submissions.notebook import NotebookCell, images_in, join_lines

MAX_OUTPUT_CHARACTERS = 6000  # characters of one cell's output
MAX_IMAGE_CHARACTERS = 5 * 10**6  # for one notebook
_IDENTITY = re.compile(r"^(NAME|STUDENT_ID)[ \t]*=.*\n?", re.MULTILINE)
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


class DisplayedCell(NamedTuple):
    """One code cell. `is_added` says that it is neither the handout's nor an answer to it."""

    source: str
    text: str
    images: list[str]
    is_added: bool


def displayed_cells(assignment: Assignment, cells: Sequence[NotebookCell]) -> list[DisplayedCell]:
    """Return the student's own code, and any given cell that has an output. It has no names."""
    given = given_texts(assignment.cells)
    checks = {cell.source for cell in assignment.cells if cell.id in assignment.points}
    displayed, budget = [], MAX_IMAGE_CHARACTERS
    for cell in (cell for cell in cells if cell.is_code):
        source, texts, images = _IDENTITY.sub("", cell.source).strip(), list[str](), list[str]()
        for text, image in _outputs(cell.outputs):
            if len(image) > budget:
                text, image = "[A picture is left out: this notebook has too many.]\n", ""
            budget -= len(image)
            texts.append(text)
            images += [image] * bool(image)
        if source and source not in checks and (source not in given or texts):
            is_answer = any(cell.defines(question.name) for question in assignment.questions)
            is_added = source not in given and not is_answer
            displayed.append(DisplayedCell(source, _truncate("".join(texts)), images, is_added))
    return displayed


def _outputs(outputs: Any) -> Iterator[tuple[str, str]]:
    """Yield each as text or as an image's data URL. A student's HTML is never shown."""
    for output in outputs if isinstance(outputs, list) else ():
        match output:
            case {"text": text}:
                yield join_lines(text), ""
            case {"ename": name, "evalue": value}:
                yield f"{name}: {value}\n", ""
            case {"data": dict(bundle)} if image := next(images_in(bundle), ""):
                yield "", image
            case {"data": {"text/plain": text}}:
                yield join_lines(text) + "\n", ""


def _truncate(text: str) -> str:
    """A progress bar leaves only its last state, and a long log its start and its end."""
    lines = _COLOUR_CODE.sub("", text).split("\n")
    text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines).rstrip()
    if len(text) <= MAX_OUTPUT_CHARACTERS:
        return text
    half, left_out = MAX_OUTPUT_CHARACTERS // 2, len(text) - MAX_OUTPUT_CHARACTERS
    return f"{text[:half]}\n[{left_out:,} characters are left out.]\n{text[-half:]}"
