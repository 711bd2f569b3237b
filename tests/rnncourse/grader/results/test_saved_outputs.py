"""What a marker is shown beside a written answer."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnncourse.grader.authoring.assignment import Assignment
from rnncourse.grader.results.saved_outputs import MAX_OUTPUT_CHARACTERS, displayed_cells
from rnncourse.grader.submissions.notebook import read_cells

from instructor import run
from students import changed, save, solved_by_student


def shown(outputs):
    cell = {"cell_type": "code", "source": "train()", "outputs": outputs}
    return displayed_cells(Assignment("a"), read_cells(json.dumps({"cells": [cell]}).encode()))[0]


@pytest.mark.slow
def test_the_sheet_shows_the_cells_of_the_notebook_that_counts(folder, remembered, tmp_path):
    for skill in ("+1.0%", "+21.5%"):
        identity = {"identity": 'NAME = "Zed"\nSTUDENT_ID = "s1"'}
        notebook = changed(solved_by_student(folder, "a5_forecast"), identity, "report(m<1, test)")
        notebook["cells"][-1]["outputs"] = [
            {"output_type": "stream", "text": [f"skill {skill}\n"]},
            {"output_type": "display_data", "data": {"image/png": "AAAA", "text/plain": "Figure"}},
            {"output_type": "display_data", "data": {"text/html": "<script>a</script>"}},
        ]
        run("grade", 5, save(tmp_path / "a5.ipynb", notebook))
    run("sheet", 5, "model")
    page = Path("marking/a5_forecast-model.html").read_text(encoding="utf-8")
    added, _, rest = page.partition("<details open>")[2].partition("</details>")
    for text in ("report(m&lt;1, test)", "skill +21.5%", "data:image/png;base64,AAAA"):
        assert text in added
    assert "def lead_examples" in rest and "def lead_examples" not in added
    assert not any(text in page for text in ("+1.0%", "Zed", "<script"))


def test_a_progress_bar_and_a_long_log_are_cut_down():
    assert shown([{"text": "1%\r50%\r\x1b[32mdone\x1b[0m\r\n"}]).text == "done"
    text = shown([{"text": ["first\n", "update\n" * 10**4, "skill 0.2\n"]}]).text
    assert (
        text.startswith("first")
        and text.endswith("skill 0.2")
        and len(text) < MAX_OUTPUT_CHARACTERS + 50
    )


KEYS = st.sampled_from(["text", "data", "image/png", "text/plain", "ename", "evalue"])
JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner),
)


@given(JSON)
def test_any_outputs_can_be_shown(outputs):
    assert shown([outputs]).source == shown(outputs).source == "train()"
