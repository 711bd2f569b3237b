"""A line to type in, coloured by each of several taggers."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import traitlets
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch, Rectangle

from rnnlib.text.highlighting import KINDS, label_line
from rnnlib.viz.palette import INK
from rnnlib.viz.picture import Picture, new_figure
from rnnlib.viz.widget import PicturedWidget

Tagger = Callable[[str], Sequence[int]]
COLOURS = ("#00000000", "#8462c4", "#e69f00", "#44aa99", "#cc6677", "#999999")  # as in KINDS
MAX_CHARACTERS, DRAWN_CHARACTERS = 200, 70
NO_TRUTH = "tokenize cannot label this line alone, so no mistakes are marked."


def highlighter(taggers: Mapping[str, Tagger], text: str) -> "Highlighter":
    """Return the widget. A tagger maps a line to an index into `KINDS` for each character."""
    return Highlighter(taggers, text)


class Highlighter(PicturedWidget):
    """Where `tokenize` can label the line, it comes first, and others' mistakes are underlined."""

    _module = Path(__file__).with_name("highlighter.js")

    text: Any = traitlets.Unicode().tag(sync=True)
    result: Any = traitlets.Dict().tag(sync=True)

    def __init__(self, taggers: Mapping[str, Tagger], text: str) -> None:
        self._taggers = dict(taggers)
        super().__init__(text=text, result=self._compute(text))
        self.observe(lambda _: self.set_trait("result", self._compute(self.text)), "text")

    def _compute(self, typed: str) -> dict[str, Any]:
        text = typed.strip()[:MAX_CHARACTERS]
        truth = label_line(text)
        predictions = {name: tag(text) if text else [] for name, tag in self._taggers.items()}
        rows = ({"tokenize": truth.kinds} if truth else {}) | predictions
        notices = [NO_TRUTH] * (not truth)
        notices += [f"Only {MAX_CHARACTERS} characters are read."] * (
            len(typed.strip()) > MAX_CHARACTERS
        )
        return {
            "for": typed,
            "characters": list(text),
            "rows": [{"name": name, "kinds": list(map(int, row))} for name, row in rows.items()],
            "truth": truth.kinds if truth else None,
            "key": list(zip(KINDS, COLOURS, strict=True)),
            "notice": " ".join(notices),
        }

    def picture(self) -> Picture:
        """Draw the start of the line, once for each tagger."""
        rows, truth = self.result["rows"], self.result["truth"]
        characters = self.result["characters"][:DRAWN_CHARACTERS]
        tints = [to_rgba(colour, 0.45) if kind else "white" for kind, colour in enumerate(COLOURS)]
        with new_figure(8.4, 0.9 + 0.36 * len(rows)) as figure:
            axes = figure.subplots()
            for y, row in enumerate(rows):
                for x, (char, kind) in enumerate(zip(characters, row["kinds"], strict=False)):
                    axes.add_patch(Rectangle((x, y - 0.36), 1, 0.72, fc=tints[kind], lw=0))
                    axes.text(x + 0.5, y, char, ha="center", va="center", family="monospace")
                    if truth and kind != truth[x]:
                        axes.plot([x + 0.1, x + 0.9], [y + 0.36] * 2, color=INK, lw=2)
            axes.set_yticks(range(len(rows)), [row["name"] for row in rows])
            axes.set(xlim=(0, max(len(characters), 56)), ylim=(len(rows) - 0.4, -0.6), xticks=[])
            axes.spines[:].set_visible(False)
            axes.tick_params(length=0)
            axes.set_title(
                "Mistakes are underlined. In JupyterLab you can type a line.", loc="left"
            )
            key = [Patch(fc=tint, label=kind) for kind, tint in zip(KINDS, tints, strict=True)]
            figure.legend(handles=key[1:], loc="outside lower center", ncols=len(key))
        names = ", ".join(row["name"] for row in rows)
        return Picture(figure, f"One line of Python, coloured by each of: {names}.")
