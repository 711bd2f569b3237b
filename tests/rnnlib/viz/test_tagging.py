"""The highlighter's side in the kernel."""

from hypothesis import given
from hypothesis import strategies as st

from rnnlib import viz


@given(st.text(max_size=12) | st.just("x" * 300))
def test_the_highlighter_takes_any_text(text):
    widget = viz.highlighter({"mine": lambda line: [1] * len(line)}, "x")
    widget.text = text
    result = widget.result
    assert "".join(result["characters"]) == text.strip()[:200]
    assert all(len(row["kinds"]) == len(result["characters"]) for row in result["rows"])
