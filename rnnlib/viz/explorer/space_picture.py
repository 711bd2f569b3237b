"""The still picture of the state-space view."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rnnlib.arrays import Array
from rnnlib.probe.dynamics import fixed_points, step_map
from rnnlib.viz.explorer.session import Session
from rnnlib.viz.explorer.text_picture import LINE_HEIGHT, RUN_ME, ColouredText
from rnnlib.viz.palette import GREY, INK
from rnnlib.viz.picture import Picture, new_figure

TRAIL, STARTS, GRID = 40, 60, 13
FLOW_COLOUR, FIXED_COLOUR = "#1a85c8", "#009e73"
MARKERS = {"stable": "o", "saddle": "x", "repelling": "o", "marginal": "."}


def draw_space(
    session: Session, layer: int, position: int, space: dict[str, Any], text: ColouredText
) -> Picture:
    """Draw the text above the path of the state, with the flow if one is chosen."""
    name, last = space["state"], min(position, len(text.tokens) - 1) % len(text.tokens)
    states = np.nan_to_num(session.traces[layer][name][:, 0]).astype(float)
    basis, labels = projection(states, space["axes"])
    path = states @ basis
    share = path.var(axis=0).sum() / max(states.var(axis=0).sum(), 1e-30)
    if wanted := space["property"] if "property_values" in session.questions else "":
        values, title = np.array(session.property_values(wanted)), f"property “{wanted}”"
        text = replace(text, values=values, signal=wanted, description=title, own_style=None)
    series, outputs = session.shown_series, session.outputs
    heights = [LINE_HEIGHT * text.lines if series is None else 0.8, 3.4 if labels[1] else 1.2]
    with new_figure(8.4, sum(heights) + 0.6) as figure:
        mosaic: Any = [["text", "text"], ["plane", "output" if outputs else "."]]
        axes = figure.subplot_mosaic(mosaic, height_ratios=heights, width_ratios=[1.5, 1])
        if series is None:
            text.draw(axes["text"], f"The {text.description}.  {RUN_ME}")
        else:
            axes["text"].plot(series[:, 0], color=GREY)
            axes["text"].set(xlabel="step", ylabel="input", title=RUN_ME)
        plane, steps = axes["plane"], range(max(0, last + 1 - TRAIL), last + 1)
        colours = text.scale(len(text.layout)).to_rgba(np.nan_to_num(text.values))
        plane.scatter(path[:, 0], path[:, 1], s=16, c=colours, edgecolors=GREY, linewidths=0.3)
        plane.plot(*path[steps].T, color=GREY, linewidth=0.8)
        moves = np.linalg.norm(np.diff(path, axis=0, prepend=0), axis=1)
        for t in sorted(steps, key=lambda t: moves[t]) if series is None else ():
            token = text.tokens[t].replace(" ", "␣") if text.tokens[t].isprintable() else "↵"
            circle = {"boxstyle": "circle,pad=0.15", "fc": colours[t], "ec": GREY, "lw": 0.4}
            plane.annotate(token, path[t], ha="center", va="center", size=8, bbox=circle)
        if space["flow"] is not None:
            _draw_flow(plane, session, space, basis, last)
        title = f"{name}: {share:.0%} of its variance" if states.shape[1] > 2 else name
        plane.locator_params(nbins=5)
        plane.yaxis.set_visible(bool(labels[1]))
        plane.set(xlabel=labels[0], ylabel=labels[1], title=f"The path of {title}")
        if outputs:
            axes["output"].plot(outputs.values[:, 0], color=INK, drawstyle="steps-mid")
            axes["output"].set(xlabel="position", ylabel=outputs.names[0], box_aspect=0.6)
    return Picture(figure, f"The input, above the path that the state {name} takes as it is read.")


def projection(states: Array, choice: dict[str, Any] | None) -> tuple[Array, list[str]]:
    """Return `(units, 2)` axes at right angles, and their names, as `projection.js` does."""
    count = states.shape[1]
    units = (choice or {}).get("units", [0, 1] if not choice and count <= 2 else None)
    if units:
        return np.eye(count, count + 1)[:, units], [f"unit {k}" * (k < count) for k in units]
    given = np.reshape(choice["direction"] if choice else [], (-1, count))
    centred = states - states.mean(axis=0)
    rest = centred - centred @ given.T @ given
    components = np.linalg.eigh(rest.T @ rest).eigenvectors.T[::-1][:2]
    components *= np.sign(components.max(axis=1) + components.min(axis=1))[:, None]
    names = ["the given direction", "principal component of the rest"]
    return np.vstack([given, components])[:2].T, (
        names if choice else ["principal component 1", "principal component 2"]
    )


def _draw_flow(plane: Axes, session: Session, space: Any, basis: Array, step: int) -> None:
    """Draw the fixed points and, where the picture is the whole state, a grid of arrows."""
    trace, cells = session.traces[0], session.model.cells
    assert cells
    series = session.shown_series
    x = space["flow"] if series is None else series[step]
    names, count = cells.network.layers[0][0].carries, len(basis)
    drawn = np.kron([[name == space["state"]] for name in names], basis)  # from a whole state
    starts = np.hstack([trace[name][:, 0] for name in names])[:: 1 + len(trace["h"]) // STARTS]
    if len(drawn) <= 2 and "direction" not in (space["axes"] or {}):
        ticks = np.linspace(-1, 1, GRID) * max(1, np.abs(starts).max())
        starts = np.stack(np.meshgrid(*[ticks] * count), axis=-1).reshape(-1, count)
        moves = (step_map(cells, x)(starts) - starts) @ drawn
        if moves.any():
            plane.quiver(*(starts @ drawn).T, *moves.T, color=FLOW_COLOUR, alpha=0.6, angles="xy")
    points = fixed_points(cells, x, starts=starts)
    for kind, marker in MARKERS.items():
        if found := [point.state @ drawn for point in points if point.kind == kind]:
            style: Any = {"color": FIXED_COLOUR, "ms": 9, "mew": 1.5, "ls": "", "zorder": 4}
            fill = "none" if kind == "repelling" else "full"
            plane.plot(*np.transpose(found), marker=marker, fillstyle=fill, label=kind, **style)
    if points:
        plane.legend(title="fixed points", loc="upper left", bbox_to_anchor=(1, 1))
