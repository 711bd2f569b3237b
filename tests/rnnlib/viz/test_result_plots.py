"""Plots of the lessons' results."""

from rnnlib import viz

from pictures import words_in


def test_no_seed_falls_off_the_plot():
    (axes,) = viz.plot_seeds({"a": [1e-6, 0.1, 300]}, caption="c").figure.axes
    assert list(axes.lines[0].get_xdata()) == [1e-6, 0.1, 300]
    assert axes.get_xlim()[0] < 1e-6 and axes.get_xlim()[1] > 300


def test_the_table_gives_median_range_and_passes():
    words = words_in(viz.plot_table({"adder": {"hold": [0.01, 0.02, 0.9]}}, caption="c"))
    assert "0.020" in words and "0.010 to 0.900\n2 of 3 pass" in words
