"""The explorer's static picture, where there is a series to draw or a head's outputs."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from rnnlib.probe.inputs import Series
from rnnlib.viz.explorer.outputs import Outputs
from rnnlib.viz.explorer.text_picture import LINE_HEIGHT, RUN_ME, ColouredText
from rnnlib.viz.palette import INK, LINE_COLOURS
from rnnlib.viz.picture import Picture, new_figure

MAX_LABELLED_STEPS = 40  # tokens along the time axis
DATE_TICKS = 4


def draw_input_and_outputs(
    text: ColouredText,
    series: Series | None,
    outputs: Outputs | None,
    feature: int,
    output: int | None,
) -> Picture:
    """Draw the coloured text, or one feature of a series, above the outputs at each step."""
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
            rows[0].plot(series.values[:, feature], color=INK, lw=1.2)
            rows[0].set(xlim=(-0.5, steps - 0.5), ylabel="input")
            if series.names != ["input"]:
                rows[0].legend(rows[0].lines, [series.names[feature]], loc="best", frameon=True)
            rows[0].set_title(title, loc="left", size=10)
        if outputs:
            _draw_outputs(rows[1], outputs, output)
        if series is None and steps <= MAX_LABELLED_STEPS:
            rows[-1].set_xticks(range(steps), [token.strip() for token in text.tokens])
        rows[-1].set(xlabel="steps read", xlim=(-0.5, steps - 0.5))
        if series is not None and series.times:
            for axes in rows:
                _label_steps(axes, series.times)
            rows[-1].set_xlabel("the last row read")
        elif series is not None and outputs and outputs.target_times:
            _label_steps(rows[-1], outputs.target_times)
            rows[-1].set_xlabel("the target's row")
        figure.colorbar(scale, ax=list(rows), label=text.signal, pad=0.02)
    with_outputs = ", and the model's output after each step" if outputs else ""
    return Picture(figure, f"The input, coloured by the {text.description}{with_outputs}.")


def _label_steps(axes: Axes, times: Sequence[str]) -> None:
    middles = np.unique(((np.arange(DATE_TICKS) + 0.5) * len(times) / DATE_TICKS).astype(int))
    axes.set_xticks(middles, [times[t] for t in middles], size=9)


def _draw_outputs(axes: Axes, outputs: Outputs, chosen: int | None) -> None:
    """Draw the chosen output and its target, or the classes that end, or ever are, likeliest."""
    steps = np.flatnonzero(np.isfinite(outputs.values).any(axis=1))
    order = [chosen or 0]
    if outputs.are_probs:
        last, ever = (np.argsort(-v) for v in (outputs.values[-1], np.fmax.reduce(outputs.values)))
        order = [*dict.fromkeys([*order * (chosen is not None), *last[:2], *ever])]
    for k, colour, marker in zip(order, LINE_COLOURS[:4], "os^v", strict=False):
        style = {
            "color": colour,
            "marker": marker if len(steps) <= MAX_LABELLED_STEPS else "",
            "ms": 4,
        }
        axes.plot(steps, outputs.values[steps, k], **style)  # type: ignore[arg-type]
    names = [outputs.names[k] for k in order[: len(axes.lines)]]
    if outputs.target is not None:
        axes.plot(outputs.target[:, order[0]], "--", color=INK, lw=1)
        names.append(f"target for {names[0]}" if outputs.are_probs else "target")
    axes.set_ylabel("probability" if outputs.are_probs else "output")
    axes.legend(axes.lines, names, ncols=5, loc="lower left", bbox_to_anchor=(0, 0.97))
