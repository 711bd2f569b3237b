"""Figures and widgets. They read arrays and traces, and hold no model code."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rnnlib.viz.backward.widget import follow_gradient
from rnnlib.viz.benches import cell_bench, gain_bench, plot_run
from rnnlib.viz.diagrams import draw_cell, draw_unrolled
from rnnlib.viz.explorer.comparing import side_by_side
from rnnlib.viz.explorer.opening import explore
from rnnlib.viz.explorer.picture import plot_text
from rnnlib.viz.plots import plot_lines, plot_matrix
from rnnlib.viz.progress import progress_bar
from rnnlib.viz.result_plots import plot_attention, plot_seeds, plot_table
from rnnlib.viz.tagging.widget import highlighter

if TYPE_CHECKING:
    from rnnlib.viz.temperature import temperature_bench
    from rnnlib.viz.watching import watch, watch_losses

__all__ = [
    "cell_bench",
    "draw_cell",
    "draw_unrolled",
    "explore",
    "follow_gradient",
    "gain_bench",
    "highlighter",
    "plot_attention",
    "plot_lines",
    "plot_matrix",
    "plot_run",
    "plot_seeds",
    "plot_table",
    "plot_text",
    "progress_bar",
    "side_by_side",
    "temperature_bench",
    "watch",
    "watch_losses",
]

_NEED_TORCH = {"temperature_bench": "temperature", "watch": "watching", "watch_losses": "watching"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the lessons in NumPy do not wait for torch.
    if name in _NEED_TORCH:
        return getattr(import_module(f"rnnlib.viz.{_NEED_TORCH[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
