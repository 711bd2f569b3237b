"""The snapshots that an explorer replays, and their loss curve. `views/training.js` draws it."""

import copy
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from rnnlib.probe.model import Model
from rnnlib.probe.snapshots import Snapshots
from rnnlib.probe.traces import index_among
from rnnlib.viz.browser.weights import float32_bytes
from rnnlib.viz.palette import INK, LINE_COLOURS
from rnnlib.viz.picture import Picture, course_style

CURVE_POINTS = 200
CURVE_INCHES = 1.5


class Replay:
    """`Snapshots` as they stand now: those that are taken later do not move the slider."""

    def __init__(self, snapshots: Snapshots, adapt: Callable[[Any], Model], raw: Any) -> None:
        snapshots.expect_replayable()
        self._snapshots, self._adapt, self.steps = copy.copy(snapshots), adapt, snapshots.steps
        self._raw = raw
        self._losses = {step: loss for step, loss in snapshots.curve if np.isfinite(loss)}
        points = np.array(list(self._losses.items()))
        parts = np.array_split(points, min(len(points), CURVE_POINTS)) if len(points) else []
        self._curve = np.reshape([part.mean(axis=0) for part in parts], (-1, 2))

    @cached_property
    def _sizes(self) -> list[dict[str, bytes]]:
        """How large each unit's signals are once trained, so that a replay keeps one scale."""
        model = self.model_at(-1)
        return [
            {name: float32_bytes(np.abs(trace[name]).max((0, 1), initial=0)) for name in trace}
            for trace in model.run(model.inputs(self._raw)).traces
        ]

    def model_at(self, index: int) -> Model:
        """Return the model of one snapshot."""
        return self._adapt(self._snapshots[index])

    def serialised(self, steps: list[int]) -> dict[str, Any]:
        """Return the curve for a slider that stops at `steps`, which lie evenly along it."""
        places = np.interp(self._curve[:, 0], steps, range(len(steps)))
        return {
            "steps": steps,
            "losses": [self._losses.get(step) for step in steps],
            "curve": np.column_stack([places, self._curve[:, 1]]).tolist(),
            "sizes": self._sizes,
        }

    def beneath(self, picture: Picture, index: int) -> Picture:
        """Add the loss curve to a still picture, with a line at its snapshot."""
        figure, step = picture.figure, self.steps[index]
        figure.set_figheight(height := figure.get_figheight() + CURVE_INCHES)
        share = CURVE_INCHES / height
        figure.set_layout_engine("constrained", rect=(0, share, 1, 1 - share))
        with course_style():
            axes = figure.add_axes((0.09, 0.33 * share, 0.85, 0.6 * share))
            axes.plot(*self._curve.T, color=LINE_COLOURS[0])
            axes.axvline(step, color=INK)
            axes.set(xlabel=f"update (the picture above is of update {step:,})", ylabel="loss")
        return Picture(figure, f"{picture.caption} Beneath it is the loss during training.")


def snapshot_index(replay: Replay | None, index: int) -> int:
    """Count the index of a snapshot from the start, and refuse one that is not there."""
    if replay is None and index not in (0, -1):
        raise ValueError("snapshot= chooses among Snapshots, but this is one model.")
    return index_among("snapshot", index, len(replay.steps) if replay else 1)
