"""The explorer's static picture, where there is a series to draw or a head's outputs."""

import numpy as np
from matplotlib.axes import Axes

from rnnlib.arrays import Array
from rnnlib.viz.explorer.outputs import Outputs
from rnnlib.viz.explorer.text_picture import LINE_HEIGHT, RUN_ME, ColouredText
from rnnlib.viz.palette import INK, LINE_COLOURS
from rnnlib.viz.picture import Picture, new_figure

MAX_LABELLED_STEPS = 40  # tokens along the time axis


def draw_input_and_outputs(
    text: ColouredText, series: Array | None, outputs: Outputs | None
) -> Picture:
    """Draw the coloured text or series, and beneath it the model's outputs at each step."""
    heights = [LINE_HEIGHT * max(text.lines, 2) if series is None else 1.3, *[1.5] * bool(outputs)]
    title, steps = f"The {text.description}.  {RUN_ME}", len(text.tokens)
    with new_figure(8.4, sum(heights) + 1.1) as figure:
        rows = figure.subplots(len(heights), height_ratios=heights, squeeze=False)[:, 0]
        if series is None:
            scale = text.draw(rows[0], title)
            rows[0].set_ylim(max(text.lines, 2), 0)
        else:
            scale = text.scale(steps)
            for t, value in enumerate(text.values):
                rows[0].axvspan(t - 0.5, t + 0.5, fc=scale.to_rgba(value), alpha=0.7, lw=0)
            rows[0].plot(series[:, : len(LINE_COLOURS)], color=INK, lw=1.2)
            rows[0].set(xlim=(-0.5, steps - 0.5), ylabel="input")
            rows[0].set_title(title, loc="left", size=10)
        if outputs:
            _draw_outputs(rows[1], outputs)
        if series is None and steps <= MAX_LABELLED_STEPS:
            rows[-1].set_xticks(range(steps), [token.strip() for token in text.tokens])
        rows[-1].set(xlabel="steps read", xlim=(-0.5, steps - 0.5))
        figure.colorbar(scale, ax=list(rows), label=text.signal, pad=0.02)
    with_outputs = ", and the model's output after each step" if outputs else ""
    return Picture(figure, f"The input, coloured by the {text.description}{with_outputs}.")


def _draw_outputs(axes: Axes, outputs: Outputs) -> None:
    steps = np.flatnonzero(np.isfinite(outputs.values[:, 0]))
    order = np.arange(len(outputs.names))
    if outputs.are_probs:
        order = np.argsort(-outputs.values[steps].max(axis=0) - outputs.values[-1])
    for k, colour, marker in zip(order, LINE_COLOURS[:4], "os^v", strict=False):
        style = {
            "color": colour,
            "marker": marker if len(steps) <= MAX_LABELLED_STEPS else "",
            "ms": 4,
        }
        axes.plot(steps, outputs.values[steps, k], label=outputs.names[k], **style)  # type: ignore[arg-type]
    if outputs.target is not None:
        axes.plot(outputs.target[:, 0], "--", color=INK, lw=1, label="target")
    axes.set_ylabel("probability" if outputs.are_probs else "output")
    axes.legend(ncols=5, loc="lower left", bbox_to_anchor=(0, 0.97), frameon=False)
