"""The explorer's still picture, where there is a series to draw or a head's outputs."""

import numpy as np
from matplotlib.axes import Axes

from rnnlib.arrays import Array
from rnnlib.viz.explorer.outputs import Outputs
from rnnlib.viz.explorer.picture import LINE_HEIGHT, RUN_ME, ColouredText
from rnnlib.viz.palette import INK, SERIES
from rnnlib.viz.picture import Picture, new_figure

LABELLED_UP_TO = 40  # tokens along the time axis


def draw_answers(text: ColouredText, series: Array | None, outputs: Outputs | None) -> Picture:
    """Draw the coloured text or series, and beneath it what the model says after each step."""
    heights = [LINE_HEIGHT * max(text.lines, 2) if series is None else 1.3, *[1.5] * bool(outputs)]
    title, steps = f"The {text.what}.  {RUN_ME}", len(text.tokens)
    with new_figure(8.4, sum(heights) + 1.1) as figure:
        rows = figure.subplots(len(heights), height_ratios=heights, squeeze=False)[:, 0]
        if series is None:
            scale = text.draw(rows[0], title)
            rows[0].set_ylim(max(text.lines, 2), 0)
        else:
            scale = text.scale(steps)
            for t, value in enumerate(text.values):
                rows[0].axvspan(t - 0.5, t + 0.5, fc=scale.to_rgba(value), alpha=0.7, lw=0)
            rows[0].plot(series[:, : len(SERIES)], color=INK, lw=1.2)
            rows[0].set(xlim=(-0.5, steps - 0.5), ylabel="input")
            rows[0].set_title(title, loc="left", size=10)
        if outputs:
            _draw_outputs(rows[1], outputs)
        if series is None and steps <= LABELLED_UP_TO:
            rows[-1].set_xticks(range(steps), [token.strip() for token in text.tokens])
        rows[-1].set(xlabel="steps read", xlim=(-0.5, steps - 0.5))
        figure.colorbar(scale, ax=list(rows), label=text.signal, pad=0.02)
    said = ", and the model's output after each step" if outputs else ""
    return Picture(figure, f"The input, coloured by the {text.what}{said}.")


def _draw_outputs(axes: Axes, outputs: Outputs) -> None:
    tried = np.flatnonzero(np.isfinite(outputs.values[:, 0]))
    order = np.arange(len(outputs.names))
    if outputs.are_probs:
        order = np.argsort(-outputs.values[tried].max(axis=0) - outputs.values[-1])
    for k, colour, marker in zip(order, SERIES[:4], "os^v", strict=False):
        style = {"color": colour, "marker": marker if len(tried) <= LABELLED_UP_TO else "", "ms": 4}
        axes.plot(tried, outputs.values[tried, k], label=outputs.names[k], **style)  # type: ignore[arg-type]
    if outputs.target is not None:
        axes.plot(outputs.target[:, 0], "--", color=INK, lw=1, label="target")
    axes.set_ylabel("probability" if outputs.are_probs else "output")
    axes.legend(ncols=5, loc="lower left", bbox_to_anchor=(0, 0.97), frameon=False)
