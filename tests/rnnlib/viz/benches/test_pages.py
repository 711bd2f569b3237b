"""In a saved page, each bench works out what its kernel would."""

import numpy as np
import pytest
from pages import close, press, settled
from playwright.sync_api import expect

from rnnlib import load, tasks, viz

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]

GATED = {"W_c": [0.3, 0, 0], "W_out": 3.6, "W_i": [0, 20, 0], "b_i": -10}
SPEAKING = GATED | {"W_f": [0, -20, 0], "b_f": 10, "W_o": [0, 0, 0], "b_o": -10}
BENCHES = {
    "vanilla": (lambda: viz.cell_bench(tasks.HOLD, ["U"], W=[0.5, 0, 0], U=1, b=0, W_out=2), 0.99),
    "input gate": (lambda: viz.cell_bench(tasks.SELECT, ["b_i"], **GATED), -3),
    "output gate": (lambda: viz.cell_bench(tasks.SPEAK, ["W_o[ask]"], **SPEAKING), 20),
    "gain": (viz.gain_bench, 1.2),
}


@pytest.mark.parametrize("name", BENCHES)
def test_a_slider_gives_the_kernels_scene(open_page, name):
    make, value = BENCHES[name]
    bench = make()
    page, slider = open_page(bench, width=390), next(iter(bench.values))
    if bench.has_examples:
        press(page, "Another sequence")
        bench.example = 1
    page.get_by_label(slider, exact=True).fill(str(value))
    bench.values = bench.values | {slider: value}
    scene = settled(page).evaluate("widget.get('scene')")
    assert scene["passed"] == bench.scene["passed"] == (name == "output gate")
    assert scene["code"] == bench.scene["code"]
    assert scene["verdict"] == bench.scene["verdict"] or name == "gain"
    for ours, theirs in zip(scene["panels"], bench.scene["panels"], strict=True):
        assert (ours["low"], ours["high"]) == (theirs["low"], theirs["high"])
        curves = ([curve["values"] for curve in each["curves"]] for each in (ours, theirs))
        close(*(np.array(values, float) for values in curves), atol=1e-4)
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize("temperature, top_k", [(0.5, 3), (0, 20)])
def test_the_temperature_bench_gives_the_kernels_bars(open_page, temperature, top_k):
    bench = viz.temperature_bench(load("python"), "def f(")
    page = open_page(bench)
    bench.controls = {"prompt": "return s", "temperature": temperature, "top_k": top_k, "seed": 0}
    for label, value in {"Prompt": "return s", "Temperature": temperature, "Top k": top_k}.items():
        page.get_by_label(label, exact=True).fill(str(value))
    result = settled(page).evaluate("widget.get('result')")
    close(*([[b["own"], b["used"]] for b in r["bars"]] for r in (result, bench.result)), atol=1e-4)
    if not temperature:
        expect(page.locator(".written")).to_contain_text(bench.result["text"][:30])
