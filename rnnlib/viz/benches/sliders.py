"""Sliders beside live curves. The kernel computes a `Scene`; the browser or matplotlib draws it."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import traitlets

from rnnlib.arrays import Array
from rnnlib.viz.palette import INK
from rnnlib.viz.picture import Picture, new_figure
from rnnlib.viz.widget import SavableWidget


@dataclass(frozen=True)
class Slider:
    """One number to set."""

    name: str
    value: float
    low: float
    high: float
    step: float
    colour: str | None = None


@dataclass(frozen=True)
class Curve:
    """A value for each step, or None to leave the step out. No colour means the text's colour."""

    label: str
    values: list[float | None]
    colour: str | None = None
    style: Literal["line", "dashed", "bars", "dots", "rings"] = "line"


@dataclass(frozen=True)
class Panel:
    """Curves that share a vertical axis."""

    label: str
    curves: list[Curve]
    low: float
    high: float


@dataclass(frozen=True)
class Scene:
    """All that is shown for one setting of the sliders."""

    panels: list[Panel]
    x_label: str
    verdict: str
    passed: bool = False
    code: str = ""


class SliderBench(SavableWidget):
    """Draws `make_scene(values, example)` whenever a slider moves or the example changes.

    In a saved page, the file `page_module` does the same from `page_data()`.
    """

    _module = Path(__file__).with_name("sliders.js")

    sliders: Any = traitlets.List().tag(sync=True)
    values: Any = traitlets.Dict().tag(sync=True)
    example = traitlets.Int(0).tag(sync=True)
    has_examples = traitlets.Bool(False).tag(sync=True)
    scene: Any = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        sliders: Sequence[Slider],
        make_scene: Callable[[dict[str, float], int], Scene],
        caption: str,
        *,
        page_module: str,
        page_data: Callable[[], dict[str, Any]],
        has_examples: bool = False,
    ) -> None:
        self._make_scene, self._caption, self._page_data = make_scene, caption, page_data
        self._page_module = Path(__file__).with_name(page_module)
        values = {slider.name: slider.value for slider in sliders}
        super().__init__(
            sliders=[asdict(slider) for slider in sliders],
            values=values,
            has_examples=has_examples,
            scene=self._scene_for(values, 0),
        )
        self.observe(self._on_change, ["values", "example"])

    def _page_state(self) -> dict[str, Any]:
        return super()._page_state() | {"page": self._page_data()}

    def _on_change(self, _change: object) -> None:
        self.scene = self._scene_for(self.values, self.example)

    def _scene_for(self, values: dict[str, float], example: int) -> dict[str, Any]:
        return asdict(self._make_scene(values, example)) | {"values": values}

    def picture(self) -> Picture:
        """Draw the present curves, under the sliders' values."""
        setting = ",  ".join(f"{name} = {value:g}" for name, value in self.values.items())
        note = f"Run this cell for the sliders.  {setting}\n"
        return draw_scene(self._make_scene(self.values, self.example), self._caption, note)


def plottable(values: Array, keep: Any = True) -> list[float | None]:
    """Return a curve's values, with None wherever `keep` is false or a value is not finite."""
    kept = np.isfinite(values) & keep  # JSON has no NaN
    return [float(value) if wanted else None for value, wanted in zip(values, kept, strict=True)]


def draw_scene(scene: Scene, caption: str, note: str = "") -> Picture:
    """Draw a scene with matplotlib."""
    height = max(1.05 * len(scene.panels), 2.4) + 0.9
    with new_figure(8.4, height) as figure:
        all_axes = figure.subplots(len(scene.panels), sharex=True, squeeze=False)[:, 0]
        for axes, panel in zip(all_axes, scene.panels, strict=True):
            for curve in panel.curves:
                ys = np.array(curve.values, dtype=float)
                style: Any = {"color": curve.colour or INK, "label": curve.label}
                if curve.style == "bars":
                    axes.vlines(np.arange(len(ys)), 0, ys, lw=3, **style)
                else:
                    axes.plot(ys, **_MARKS[curve.style], **style)
            margin = 0.1 * (panel.high - panel.low)
            axes.set(ylabel=panel.label, ylim=(panel.low - margin, panel.high + margin))
            axes.axhline(0, color="#cccccc", lw=0.8, zorder=0)
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=9, labelspacing=0.2)
        all_axes[-1].set_xlabel(scene.x_label)
        figure.align_ylabels()
        figure.suptitle(note + scene.verdict, size=10, x=0.02, ha="left")
    return Picture(figure, caption)


_MARKS: dict[str, Any] = {
    "line": {"lw": 1.8},
    "dashed": {"lw": 1.5, "ls": "--"},
    "dots": {"ls": "", "marker": "o", "ms": 4},
    "rings": {"ls": "", "marker": "o", "ms": 7, "mfc": "none", "mew": 1.5},
}
