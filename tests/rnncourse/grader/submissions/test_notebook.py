"""Making sense of a handed-in notebook."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbformat.v4 import new_markdown_cell

from rnncourse.grader.submissions.notebook import NotebookCell, Unreadable, read_cells
from rnncourse.grader.submissions.written_answers import written_answers


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_notebook_reads_the_same_in_any_unicode(encoding):
    text = json.dumps(
        {"cells": [{"cell_type": "code", "source": ["é\r\n", "b"]}]}, ensure_ascii=False
    )
    assert read_cells(text.encode(encoding)) == [NotebookCell("code", "é\nb", "")]


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["cells", "source", "metadata", "nbgrader", "id"]), inner)
    ),
)


@given(st.binary() | JSON.map(lambda value: json.dumps({"cells": [value]}).encode()))
def test_any_file_gives_cells_or_a_reason(content):
    try:
        assert all(isinstance(cell.source, str) for cell in read_cells(content))
    except Unreadable as reason:
        assert str(reason).startswith("is ")


ASK = "Say why the gradient cannot grow on its way back."
FIRST = {"given-1": ASK, "why": "YOUR ANSWER HERE", "given-3": "Next."}
SECOND = {"given-1": "Rest a while.", "given-2": "Now give a proof.", "why": "", "given-4": "Next."}


@pytest.mark.parametrize("has_ids", [True, False])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([("given-1", ASK), ("why", "So."), ("", "And."), ("given-3", "Next.")], "So.\n\nAnd."),
        ([("given-1", ASK), ("", "So."), ("why", "YOUR ANSWER HERE")], "So."),
        ([("given-1", ASK), ("why", "YOUR ANSWER HERE\nSo."), ("why", "So.")], "So."),
        ([("given-1", ASK + " So."), ("why", "YOUR ANSWER HERE")], "So."),
        ([("given-1", ASK.replace("grow", "rise")), ("why", "So.")], "So."),
        ([("given-1", ASK.replace("grow", "rise")), ("why", "YOUR ANSWER HERE")], ""),
        (
            [("given-1", ASK), ("given-1", "The gradient cannot."), ("why", "")],
            "The gradient cannot.",
        ),
        ([("given-1", "Rest a while."), ("given-2", "Now give a proof."), ("why", "So.")], "So."),
    ],
)
def test_a_written_answer_is_found_on_any_handout(cells, expected, has_ids):
    handouts = [[new_markdown_cell(text, id=k) for k, text in h.items()] for h in (SECOND, FIRST)]
    cells = [NotebookCell("markdown", source, label * has_ids) for label, source in cells]
    assert written_answers(cells, handouts, ["why"]) == ({"why": expected}, False)
    strayed = written_answers(
        [*cells, NotebookCell("markdown", "Next.", ""), NotebookCell("markdown", "Or.", "")],
        handouts,
        ["why"],
    )
    assert strayed == ({"why": expected}, True)
