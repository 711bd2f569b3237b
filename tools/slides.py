"""Draw the course's diagrams as SVG, in `docs/slides/`. `python run.py build` calls this."""

import io
from pathlib import Path

import matplotlib

from rnncourse.diagrams import LESSON_OF, diagram
from rnnlib.files import write_atomically
from rnnlib.viz.diagrams import draw_cell, draw_unrolled

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "slides"


def slides() -> dict[str, bytes]:
    """Return each file's content, by its name, which starts with its lesson's number."""
    pictures = {
        "02_unrolled": draw_unrolled(),
        "04_unrolled_backward": draw_unrolled(backward=True),
        "06_cell_state": draw_cell(""),
        "07_input_gate": draw_cell("i", lit="i"),
        "08_forget_gate": draw_cell("if", lit="f"),
        "09_output_gate": draw_cell("ifo", lit="o"),
        "10_whole_lstm": draw_cell(reads_h=True),
        "11_lstm_backward": draw_cell(reads_h=True, backward=True),
    }
    pictures |= {f"{lesson:02}_{name}": diagram(name) for name, lesson in LESSON_OF.items()}
    files = {}
    for name, picture in pictures.items():
        svg, about = io.BytesIO(), {"Title": picture.caption, "Date": None}
        with matplotlib.rc_context({"svg.hashsalt": name}):  # or its ids change at every run
            picture.figure.savefig(svg, format="svg", metadata=about)
        files[f"{name}.svg"] = svg.getvalue()
    return files


def write_slides() -> None:
    """Write every slide into `FOLDER`."""
    for file, content in slides().items():
        write_atomically(FOLDER / file, content)
