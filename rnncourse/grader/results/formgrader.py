"""The notebook that nbgrader's formgrader shows, for marking by hand."""

import copy
import html
import re
from collections.abc import Sequence

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from rnncourse.grader.autograde.outcome import GRADED, Outcome
from rnncourse.grader.results.markdown import as_html
from rnncourse.markup import KERNEL


def marking_notebook(released: Sequence[NotebookNode], outcome: Outcome) -> NotebookNode:
    """Put the answers and diagnoses into the released notebook, so that its cells are in order."""
    cells, other_code = copy.deepcopy(list(released)), list(outcome.code)
    for cell in cells:
        if cell.id in outcome.written:
            cell.source = _as_one_block(as_html(outcome.written[cell.id] or "No answer."))
        elif mark := outcome.marks.get(cell.id):
            text = "\n".join([*mark.sentences, mark.reason]).strip() or "It is right."
            cell.outputs = [new_output("stream", name="stdout", text=text)]
            other_code = [source for source in other_code if source != cell.source]
        elif cell.id == "identity" or cell.id.startswith("answer-"):
            name = cell.id.removeprefix("answer-")
            pattern = r"^STUDENT_ID\b" if name == "identity" else rf"\bdef\s+{name}\b"
            answers = [code for code in outcome.code if re.search(pattern, code, re.MULTILINE)]
            cell.source = "\n\n".join(answers)
            other_code = [source for source in other_code if source not in answers]
    if other_code:
        cells += [new_markdown_cell("## The student's other code"), *map(new_code_cell, other_code)]
    if outcome.notes or outcome.status != GRADED:
        notes = html.escape(" ".join([f"Status: {outcome.status}.", *map(str, outcome.notes)]))
        cells.insert(0, new_markdown_cell(_as_one_block(notes)))
    return new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


def _as_one_block(safe_html: str) -> str:
    """The formgrader shows Markdown and TeX unfiltered, in a page that can change grades."""
    line = str(safe_html).replace("\n", "&#10;").replace("$", "&#36;").replace("\\", "&#92;")
    return f'<div class="tex2jax_ignore mathjax_ignore">{line}</div>'
