"""The diagram of the cell."""

import pytest
from matplotlib.text import Text

from rnnlib import viz
from rnnlib.viz.palette import INK, SIGNAL_STYLES

from pictures import words_in


@pytest.mark.parametrize("gates", ["", "i", "if", "ifo"])
def test_the_diagram_has_exactly_the_gates_asked_for(gates):
    words = " ".join(words_in(viz.draw_cell(gates)))
    assert [gate for gate in "ifo" if SIGNAL_STYLES[gate].title in words] == list(gates)


@pytest.mark.parametrize(
    ("lit", "strong"), [(None, "fgio"), ("c", ""), ("f", "f"), ("i", "gi"), ("o", "o")]
)
def test_only_the_lit_path_keeps_its_colours(lit, strong):
    picture = viz.draw_cell(lit=lit)
    colours = {text.get_text(): text.get_color() for text in picture.figure.findobj(Text)}
    assert [
        part for part in "fgio" if colours[f"${part}_t$"] == SIGNAL_STYLES[part].colour
    ] == list(strong)
    assert (colours["$h_t$"] == INK) == (lit in (None, "o"))
    assert ("pale" in picture.caption) == (lit is not None)


@pytest.mark.parametrize("lit", ["o", "if", ""])
def test_a_path_that_the_cell_lacks_cannot_be_lit(lit):
    with pytest.raises(ValueError, match="lit must be one of"):
        viz.draw_cell("if", lit=lit)
