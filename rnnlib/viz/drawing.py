"""The boxes, arrows and labels from which every diagram is made."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from rnnlib.viz.palette import GREY, INK, LINE_COLOURS
from rnnlib.viz.picture import Picture, new_figure

Point = tuple[float, float]
PRIMARY, SECONDARY = LINE_COLOURS[:2]  # for emphasis: neither can be taken for a gate
GRADIENT, MUTED = LINE_COLOURS[3:5]
PALE = 0.36  # how much of its colour a part keeps when it is not lit


class Box(NamedTuple):
    """Where something was drawn, so that arrows can meet its sides."""

    x: float
    y: float
    width: float
    height: float

    def left(self, up: float = 0) -> Point:
        return self.x - self.width / 2, self.y + up

    def right(self, up: float = 0) -> Point:
        return self.x + self.width / 2, self.y + up

    def top(self, along: float = 0) -> Point:
        return self.x + along, self.y + self.height / 2

    def bottom(self, along: float = 0) -> Point:
        return self.x + along, self.y - self.height / 2


@dataclass(frozen=True)
class Pen:
    """Draws on one set of axes. `scale` shrinks what is measured in points: text and lines."""

    figure: Figure
    axes: Axes
    scale: float = 1.0
    strength: float = 1.0

    def lit(self, is_lit: bool) -> "Pen":
        """Return a pen that draws at full strength, or a pale one."""
        return replace(self, strength=1.0 if is_lit else PALE)

    def panel(self, bounds: tuple[float, float, float, float], x: Point, y: Point) -> "Pen":
        """Return a pen with its own coordinates, for the part (left, bottom, width, height)."""
        axes = self.axes.inset_axes(bounds, transform=self.axes.transData, xlim=x, ylim=y)
        axes.axis("off")
        return replace(self, axes=axes)

    def picture(self, caption: str) -> Picture:
        return Picture(self.figure, caption)

    def text(
        self, place: Point, text: str, size: float = 10.5, colour: str = INK, **style: Any
    ) -> None:
        style = {"ha": "center", "va": "center", "color": self._ink(colour)} | style
        self.axes.text(*place, text, size=size * self.scale, parse_math=True, zorder=6, **style)

    def note(self, place: Point, text: str, colour: str = MUTED, **style: Any) -> None:
        """Write a remark, smaller and paler than a label."""
        self.text(place, text, 9.5, colour, **style)

    def word(self, centre: Point, text: str, size: float = 13, shape: Point = (0.5, 0.34)) -> Box:
        """Write a label at which arrows can start or end."""
        self.text(centre, text, size)
        return Box(*centre, *shape)

    def box(
        self, centre: Point, shape: Point, text: str = "", colour: str = INK, size: float = 10.5
    ) -> Box:
        fill = tint(colour, 0.06 if colour in (INK, GREY) else 0.2)
        self.text(centre, text, size)
        return self._rounded(Box(*centre, *shape), fill, colour, lw=1.5, zorder=4)

    def tile(
        self, centre: Point, shape: Point, text: str, colour: str = GREY, size: float = 10.5
    ) -> Box:
        """Draw an entry of an array. Data has no outline, which tells it from a layer."""
        self.text(centre, text, size)
        return self._rounded(Box(*centre, *shape), tint(colour, 0.2), "white", lw=1.5, zorder=4)

    def frame(self, corner: Point, opposite: Point) -> Box:
        """Draw the grey card behind a cell, or behind a group."""
        (left, bottom), (right, top) = corner, opposite
        box = Box((left + right) / 2, (bottom + top) / 2, right - left, top - bottom)
        return self._rounded(box, "#f7f7f7", "#cccccc", lw=1, zorder=0)

    def operator(self, centre: Point, sign: str, colour: str = INK) -> Box:
        """Draw a sign in a circle. Its size is in points, so it is round on any axes."""
        size = 22 * self.scale**1.5
        ring: Any = {"mfc": "white", "mec": self._ink(colour), "mew": 1.8 * self.scale}
        self.axes.plot(*centre, "o", ms=size, zorder=5, **ring)
        self.text(centre, f"${sign}$", 14, colour, va="center_baseline")
        return Box(*centre, 0.32, 0.32)

    def line(self, points: Sequence[Point], colour: str = INK, lw: float = 1.5) -> None:
        self.axes.plot(*zip(*points, strict=True), **self._stroke(colour, lw))

    def arrow(
        self, points: Sequence[Point], colour: str = INK, lw: float = 1.5, ls: str = "-"
    ) -> None:
        *corners, tip = points
        stroke: Any = self._stroke(colour, lw) | {"ls": ls}
        self.axes.plot(*zip(*corners, strict=True), **stroke)
        # Shaft and head are separate, or a dashed arrow would have a ragged head.
        size = (11 + 3.5 * lw) * self.scale
        shaft = {"arrowstyle": "-", "shrinkB": 0.3 * size}
        head = {"arrowstyle": "-|>", "shrinkB": 0, "mutation_scale": size, "lw": 0, "ls": "-"}
        for part in (shaft, head):
            self.axes.add_patch(FancyArrowPatch(corners[-1], tip, shrinkA=0, **stroke | part))

    def gradient(self, points: Sequence[Point], lw: float = 1.5) -> None:
        self.arrow(points, GRADIENT, lw, "--")

    def chain(self, *boxes: Box, colour: str = INK) -> None:
        """Join each box to the next by an arrow. Each pair shares a row or a column."""
        for a, b in pairwise(boxes):
            if a.y == b.y:
                ends = [a.right(), b.left()] if a.x < b.x else [a.left(), b.right()]
            else:
                ends = [a.top(), b.bottom()] if a.y < b.y else [a.bottom(), b.top()]
            self.arrow(ends, colour)

    def _rounded(self, box: Box, fill: str, edge: str, lw: float, zorder: int) -> Box:
        corner = box.left(-box.height / 2)
        patch = FancyBboxPatch(corner, box.width, box.height, "round,pad=0,rounding_size=0.07")
        patch.set(fc=self._ink(fill), ec=self._ink(edge), lw=lw * self.scale, zorder=zorder)
        self.axes.add_patch(patch)
        return box

    def _stroke(self, colour: str, lw: float) -> dict[str, Any]:
        # Pale lines lie beneath lit ones.
        return {"color": self._ink(colour), "lw": lw * self.scale, "zorder": 1 + self.strength}

    def _ink(self, colour: str) -> str:
        return tint(colour, self.strength)


def tint(colour: str, strength: float) -> str:
    """Mix a colour with white. Transparency would show where lines overlap."""
    red, green, blue = (1 - strength * (1 - part) for part in to_rgb(colour))
    return to_hex((red, green, blue))


@contextmanager
def canvas(width: float, height: float) -> Iterator[Pen]:
    """Open a blank figure whose coordinates are inches from its bottom left corner."""
    with new_figure(width, height) as figure:
        figure.set_layout_engine("none")
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(0, height))
        axes.axis("off")
        yield Pen(figure, axes)
