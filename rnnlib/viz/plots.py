"""The few kinds of plot that the lessons need. Each takes its text alternative as `caption`."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import FormatStrFormatter, MaxNLocator, NullFormatter

from rnnlib.arrays import expect_shape
from rnnlib.tasks.memory import PASS_MARK
from rnnlib.viz.palette import GREY, INK, POSITIVE, SERIES
from rnnlib.viz.picture import SIGNED, Picture, new_figure

DASHES = ("-", "--", "-.", ":", (0, (6, 1, 1, 1, 1, 1)))


def plot_lines(
    curves: Mapping[str, Any],
    *,
    x: str,
    y: str,
    caption: str,
    at: Any = None,
    log: bool = False,
    levels: Mapping[str, float] | None = None,
    limits: tuple[float, float] | None = None,
) -> Picture:
    """Plot named curves. A 2-D entry is one line for each seed; `levels` are drawn as rules.

    If the entries are themselves dicts of curves, each becomes a titled panel.
    """
    nested = isinstance(next(iter(curves.values())), Mapping)
    panels = curves if nested else {"": curves}
    with new_figure(8.4, 3.7 if nested else 3.3) as figure:
        all_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        for axes, (title, panel) in zip(all_axes, panels.items(), strict=True):
            for (label, values), colour, dash in zip(panel.items(), cycle(SERIES), cycle(DASHES)):
                rows = np.atleast_2d(np.asarray(values, dtype=float))
                xs = np.arange(rows.shape[1]) if at is None else np.asarray(at)
                style = {"color": colour, "ls": dash, "lw": 2 if len(rows) == 1 else 1.3}
                lines = axes.plot(xs, rows.T, marker="o" if len(xs) < 15 else "", **style)
                lines[0].set_label(label)
            for label, level in (levels or {}).items():
                axes.axhline(level, color=GREY, lw=1, ls=(0, (1, 2)), label=label)
            axes.set(xlabel=x, title=title, yscale="log" if log else "linear")
            axes.xaxis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]))
            axes.grid(alpha=0.2)
        first = all_axes[0]
        first.set(ylabel=y, ylim=limits)
        if log:
            first.yaxis.set_major_formatter(FormatStrFormatter("%g"))
            first.yaxis.set_minor_formatter(NullFormatter())
        handles, labels = first.get_legend_handles_labels()
        place: Any = "outside lower center" if nested else "outside right center"
        figure.legend(handles, labels, loc=place, ncols=len(labels) if nested else 1)
    return Picture(figure, caption)


def plot_matrix(
    values: Any, *, rows: Sequence[str], columns: Sequence[str], x: str, y: str, caption: str
) -> Picture:
    """Draw a small matrix with its numbers written in."""
    matrix = np.asarray(values, dtype=float)
    limit = np.abs(matrix).max() * 1.2 or 1
    with new_figure(min(8.4, 1.6 + 0.55 * len(columns)), 0.9 + 0.34 * len(rows)) as figure:
        axes = figure.subplots()
        axes.imshow(matrix, cmap=SIGNED, vmin=-limit, vmax=limit, aspect="auto")
        for (row, column), value in np.ndenumerate(matrix):
            axes.text(column, row, f"{round(value, 2) + 0:g}", ha="center", va="center", size=9)
        axes.set_xticks(range(len(columns)), [visible(label) for label in columns])
        axes.set_yticks(range(len(rows)), [visible(label) for label in rows])
        axes.set(xlabel=x, ylabel=y)
    return Picture(figure, caption)


def plot_attention(weights: Any, *, source: str, written: str, caption: str) -> Picture:
    """Draw `(written, source)` weights: where the decoder looked, for each character it wrote."""
    expect_shape("weights", np.asarray(weights), (len(written), len(source)))
    shade = LinearSegmentedColormap.from_list("attention", ["white", SERIES[0]])
    with new_figure(min(8.4, 2.2 + 0.17 * len(source)), 0.9 + 0.17 * len(written)) as figure:
        axes = figure.subplots()
        image = axes.imshow(np.asarray(weights), cmap=shade, vmin=0, vmax=1, aspect="auto")
        axes.set_xticks(range(len(source)), list(source), family="monospace")
        axes.set_yticks(range(len(written)), list(written), family="monospace")
        axes.tick_params(length=0)
        axes.grid(alpha=0.12)
        axes.set(xlabel="character read by the encoder", ylabel="character written by the decoder")
        figure.colorbar(image, label="weight", shrink=0.5)
    return Picture(figure, caption)


def plot_seeds(errors: Mapping[str, Sequence[float]], *, caption: str) -> Picture:
    """Draw each seed's relative error as a dot, one row for each kind of cell."""
    with new_figure(8.4, 1.1 + 0.55 * len(errors)) as figure:
        axes = figure.subplots()
        for row, values in enumerate(errors.values()):
            spread = row + np.linspace(-0.25, 0.25, len(values))  # so that equal errors all show
            axes.plot(values, spread, "o", color=SERIES[0], alpha=0.7)
        for level, label in ((PASS_MARK, "pass mark"), (1, "always answering 0")):
            axes.axvline(level, color=GREY, lw=1, ls="--")
            axes.text(level, -0.55, label, ha="center", va="bottom", color="#555555")
        axes.set_yticks(range(len(errors)), list(errors))
        axes.set(xscale="log", ylim=(len(errors) - 0.5, -0.5))
        everything = np.concatenate([[0.002, 1.5], *errors.values()])
        axes.set_xlim(everything.min() / 2, everything.max() * 2)
        axes.set_xlabel("relative error on new sequences (lower is better)")
        axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    return Picture(figure, caption)


def plot_table(errors: Mapping[str, Mapping[str, Sequence[float]]], *, caption: str) -> Picture:
    """Tabulate `errors[cell][task]`: the median, the range, and how many seeds pass."""
    cells = list(errors)
    tasks = list(errors[cells[0]])
    passing = [[np.mean(np.less(errors[c][task], PASS_MARK)) for c in cells] for task in tasks]
    shade = LinearSegmentedColormap.from_list("passing", ["#f4f4f4", POSITIVE])
    with new_figure(8.4, 0.9 + 0.85 * len(tasks)) as figure:
        axes = figure.subplots()
        axes.imshow(passing, cmap=shade, vmin=0, vmax=1.3, aspect="auto")
        for row, column in np.ndindex(len(tasks), len(cells)):
            seeds = np.asarray(errors[cells[column]][tasks[row]])
            detail = f"{seeds.min():.3f} to {seeds.max():.3f}\n"
            detail += f"{np.sum(seeds < PASS_MARK)} of {len(seeds)} pass"
            style: Any = {"ha": "center", "va": "center", "color": INK}
            axes.text(column, row - 0.23, f"{np.median(seeds):.3f}", weight="bold", **style)
            axes.text(column, row + 0.15, detail, size=8.5, **style)
        axes.set_xticks(range(len(cells)), cells)
        axes.set_yticks(range(len(tasks)), tasks)
        axes.set_xticks(np.arange(len(cells)) - 0.5, minor=True)
        axes.set_yticks(np.arange(len(tasks)) - 0.5, minor=True)
        axes.grid(which="minor", color="white", lw=3)
        axes.tick_params(which="both", length=0, labeltop=True, labelbottom=False)
        axes.spines[:].set_visible(False)
        axes.set(xlabel="cell", ylabel="task")
    return Picture(figure, caption)


def visible(token: str) -> str:
    """Give white space a shape."""
    return {" ": "␣", "\n": "↵", "\t": "→"}.get(token, token)
