"""Widgets with sliders beside live curves. `sliders` is the part that they share."""

from rnnlib.viz.benches.cell import cell_bench, plot_run
from rnnlib.viz.benches.gain import gain_bench, gradient_at_gain

__all__ = ["cell_bench", "gain_bench", "gradient_at_gain", "plot_run"]
