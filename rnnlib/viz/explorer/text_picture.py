"""The explorer's static picture: coloured text, above a heat map or one unit's curve."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize

from rnnlib.arrays import Array, expect_shape
from rnnlib.probe import Trace
from rnnlib.viz.palette import INK, LINE_COLOURS, POSITIVE, SIGNAL_STYLES, SignalStyle, style_of
from rnnlib.viz.picture import DIVERGING_CMAP, Picture, new_figure

COLUMNS, MAX_LINES = 76, 8
LINE_HEIGHT = 0.27
RUN_ME = "Run this cell for the live widget."


@dataclass(frozen=True)
class ColouredText:
    """Tokens with a number each. `signal` chooses the colours, and labels them."""

    tokens: Sequence[str]
    values: Array
    signal: str
    description: str
    by_word: bool = False
    own_style: SignalStyle | None = None

    @property
    def style(self) -> SignalStyle:
        """How the signal is shown."""
        return self.own_style or style_of(self.signal)

    @cached_property
    def layout(self) -> list[tuple[int, int, str]]:
        """The column, line and printed form of each token that fits."""
        layout, column, line = [], 0, 0
        for token in self.tokens:
            if column + len(token) > COLUMNS:
                column, line = 0, line + 1
            if line == MAX_LINES:
                break
            layout.append((column, line, token if token.isprintable() else " "))
            column = COLUMNS if token == "\n" else column + len(token) + self.by_word
        return layout

    @property
    def lines(self) -> int:
        """The number of lines drawn."""
        return self.layout[-1][1] + 1 if self.layout else 1

    def scale(self, steps: int) -> ScalarMappable:
        """Return the colour scale for the first `steps` values."""
        style, values = self.style, np.nan_to_num(self.values[:steps])
        limit = np.abs(values).max(initial=1e-6)
        if style.is_gate or (self.signal not in SIGNAL_STYLES and (values >= 0).all()):
            strongest, high = (style.colour, 1) if style.is_gate else (POSITIVE, limit)
            shades = LinearSegmentedColormap.from_list("unsigned", ["white", strongest])
            return ScalarMappable(Normalize(0, high), shades)
        return ScalarMappable(Normalize(-limit, limit), DIVERGING_CMAP)

    def draw(self, axes: Axes, title: str) -> ScalarMappable:
        """Draw the text, and return its colour scale."""
        scale, values = self.scale(len(self.layout)), np.nan_to_num(self.values[: len(self.layout)])
        boxes = []
        for left, top, token in self.layout:
            right, bottom = left + len(token), top + 0.92
            boxes.append([(left, top), (right, top), (right, bottom), (left, bottom)])
            centre = ((left + right) / 2, top + 0.68)
            axes.text(*centre, token, ha="center", family="monospace", size=10, in_layout=False)
        axes.add_collection(PolyCollection(boxes, facecolors=scale.to_rgba(values), alpha=0.85))
        axes.set(xlim=(0, COLUMNS), ylim=(self.lines, 0))
        axes.axis("off")
        axes.set_title(title, loc="left", size=10)
        return scale


def plot_text(text: str, values: Mapping[str, Any], *, label: str, caption: str) -> Picture:
    """Draw a short text once for each named array, coloured by a number for each character."""
    texts = {
        name: ColouredText(text, np.asarray(v, float), label, name) for name, v in values.items()
    }
    for name, each in texts.items():
        expect_shape(name, each.values, (len(text),))
    return _stacked(texts, caption)


def draw_texts(texts: Mapping[str, ColouredText]) -> Picture:
    """Draw several explorers' texts, one above another."""
    titled = {f"{name}: the {each.description}.  {RUN_ME}": each for name, each in texts.items()}
    return _stacked(titled, f"One text, coloured as it is read by each of: {', '.join(texts)}.")


def draw_text_and_units(text: ColouredText, run: Trace, all_units: bool) -> Picture:
    """Draw as much of the text as fits in a few lines, and beneath it the same steps in a row."""
    all_units = all_units and text.signal in run and run[text.signal].shape[-1] > 1
    heights = [LINE_HEIGHT * text.lines, 1.8 if all_units else 1.2]
    with new_figure(8.4, sum(heights) + 1.1) as figure:
        text_axes, lower_axes = figure.subplots(2, height_ratios=heights)
        scale = text.draw(text_axes, f"The {text.description}.  {RUN_ME}")
        if text.layout:
            (_draw_all_units if all_units else _draw_one_unit)(lower_axes, text, run, scale)
        lower_axes.set_xlabel("words read" if text.by_word else "characters read")
        figure.colorbar(scale, ax=[text_axes, lower_axes], label=text.signal, pad=0.02)
    return Picture(figure, f"A text, coloured by the {text.description} as the network reads it.")


def draw_predictions(
    text: ColouredText, tokens: Sequence[str], probs: Mapping[str, Array]
) -> Picture:
    """Draw the text, above each named set of probabilities for the likeliest of `tokens`."""
    best = np.argsort(-np.max(list(probs.values()), axis=0))[:5]
    heights = [LINE_HEIGHT * max(text.lines, 2), 1.2]
    with new_figure(8.4, sum(heights) + 1.1) as figure:
        text_axes, bar_axes = figure.subplots(2, height_ratios=heights)
        scale = text.draw(text_axes, f"The {text.description}.  {RUN_ME}")
        text_axes.set_ylim(max(text.lines, 2), 0)
        for k, (name, values) in enumerate(probs.items()):
            xs = np.arange(len(best)) + 0.35 * (k - (len(probs) - 1) / 2)
            bar_axes.bar(xs, values[best], 0.33, color=LINE_COLOURS[k], label=name)
        names = [{" ": "space", "\n": "new line"}.get(tokens[k], tokens[k]) for k in best]
        bar_axes.set_xticks(range(len(best)), names)
        bar_axes.set(xlabel="what the model expects next", ylabel="probability")
        if len(probs) > 1:
            bar_axes.legend()
        figure.colorbar(scale, ax=[text_axes, bar_axes], label=text.signal, pad=0.02)
    return Picture(
        figure, f"A text, coloured by the {text.description}, and the model's next guesses."
    )


def _stacked(texts: Mapping[str, ColouredText], caption: str) -> Picture:
    heights = [LINE_HEIGHT * max(each.lines, 2) for each in texts.values()]
    with new_figure(8.4, sum(heights) + 0.5 * len(heights)) as figure:
        all_axes = figure.subplots(len(heights), height_ratios=heights, squeeze=False)[:, 0]
        for axes, (title, each) in zip(all_axes, texts.items(), strict=True):
            scale = each.draw(axes, title)
            axes.set_ylim(max(each.lines, 2), 0)
            figure.colorbar(scale, ax=axes, label=each.signal, pad=0.01, aspect=6)
    return Picture(figure, caption)


def _draw_all_units(axes: Axes, text: ColouredText, run: Trace, scale: ScalarMappable) -> None:
    values, is_gate = run[text.signal][: len(text.layout), 0], text.style.is_gate
    scaled = values if is_gate else values / np.abs(values).max(axis=0, initial=1e-6)
    low = 0 if is_gate else -1
    axes.imshow(scaled.T, cmap=scale.cmap, vmin=low, vmax=1, aspect="auto", interpolation="none")
    axes.set_ylabel("unit" if is_gate else "unit (each to its own scale)")
    axes.locator_params(integer=True)


def _draw_one_unit(axes: Axes, text: ColouredText, run: Trace, _scale: ScalarMappable) -> None:
    # A cell of one unit was built to show a gate, and what matters is what that does to its memory.
    alone = run[run.memory].shape[-1] == 1
    name, values = (run.memory, run[run.memory][:, 0, 0]) if alone else (text.signal, text.values)
    steps = len(text.layout)
    axes.plot(values[:steps], color=INK, drawstyle="steps-mid")
    axes.set(
        ylabel=f"{(style_of(name) if alone else text.style).title} {name}",
        xlim=(-0.5, max(steps, COLUMNS) - 0.5),
    )
