"""The lessons and the small widgets, driven in real JupyterLab."""

import re
import sys

import numpy as np
import pytest
from playwright.sync_api import expect

from rnnlib import load
from rnnlib.nn import sample

import lab

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]

CELLS = [
    "from rnnlib import check, load, viz",
    "viz.gain_bench()",
    'viz.temperature_bench(load("shakespeare"), "ROMEO:\\nI ")',
    "viz.highlighter({'mine': lambda line: [0] * len(line)}, 'x')",
    'def encode(text, tokens):\n    raise ValueError("<b>$x$</b>")\n\ncheck(encode)',
]


@pytest.fixture(scope="module")
def page(browser, server):
    page = lab.run_cells(browser, server, CELLS)
    yield page
    page.close()


@pytest.fixture(scope="module")
def front_page(browser, server):
    page = browser.new_page(viewport={"width": 1280, "height": 800}, color_scheme="dark")
    page.set_default_timeout(lab.PATIENCE_MS)
    page.goto(f"{server[0]}/?token={server[1]}")
    lab.wait_until_ready(page)
    yield page
    page.evaluate(lab.EMPTY_THE_PAGE)  # which ends its kernel
    page.close()


def test_start_opens_the_first_lesson(front_page):
    expect(front_page.locator(".jp-Notebook h1")).to_contain_text("Start here")


@pytest.mark.skipif(sys.platform == "win32", reason="the command is for a Unix shell")
def test_the_terminal_finds_the_command(front_page, server):
    page = front_page
    page.evaluate("async () => { await window.jupyterapp.commands.execute('terminal:create-new') }")
    page.locator(".xterm-screen").click()
    page.keyboard.type("rnnlib start from-terminal --no-lab; exit\n")
    expect(page.locator(".jp-Terminal")).to_have_count(0, timeout=lab.PATIENCE_MS)
    assert (server[2] / "from-terminal/00_start_here.ipynb").is_file()


def test_shift_enter_leaves_the_first_explorer_in_view(front_page):
    page = front_page
    page.get_by_text("import numpy as np").first.click()
    page.keyboard.press("Shift+Enter")
    text = page.locator(".rnnlib-explorer").first.get_by_label("Text to read")
    expect(text).to_be_in_viewport(timeout=lab.PATIENCE_MS)
    page.wait_for_timeout(1500)  # for JupyterLab to finish its own scrolling
    expect(text).to_be_in_viewport()


def test_the_gain_sliders_reach_the_kernel(page):
    bench = page.locator(".rnnlib-bench")
    bench.get_by_label("size of inputs").fill("0")
    bench.get_by_label("gain of U").fill("1")
    expect(bench.locator(".verdict")).to_contain_text("is 1 times its size")
    points = bench.locator("[data-curve^=measured] polyline").get_attribute("points")
    assert np.ptp([float(point.split(",")[1]) for point in points.split()]) < 1e-6


def test_temperature_and_top_k_reach_the_sampler(page):
    bench, model = page.locator(".rnnlib-temperature"), load("shakespeare")
    bench.get_by_label("Prompt").fill("<b>KING")
    bench.get_by_label("Temperature", exact=True).fill("0")
    expect(bench.locator(".chance output").first).to_have_text("100%")
    expect(bench.locator(".notice")).to_contain_text("never seen '<' '>'")
    bench.get_by_label("Prompt").fill("KING")
    bench.get_by_label("Temperature", exact=True).fill("1.5")
    bench.get_by_label("Top k").fill("2")
    bench.get_by_role("button", name="Another sample").click()
    expected = sample(model, "KING", 30, temperature=1.5, top_k=2, seed=1)
    expect(bench.locator(".written")).to_contain_text(f"KING{expected}")
    expect(bench.locator(".chance output").nth(2)).to_have_text("0%")


def test_a_learners_error_message_stays_text(page):
    expect(page.locator(".jp-OutputArea-output").last).to_contain_text("ValueError: <b>$x$</b>")


def test_a_lesson_reads_well_unrun_and_its_gate_can_be_set_by_hand(front_page):
    page = front_page
    assert page.evaluate(lab.EMPTY_THE_PAGE)
    page.evaluate(lab.OPEN, "07_input_gate.ipynb")
    lab.wait_until_ready(page)
    expect(page.locator(".jp-RenderedImage img")).to_have_count(0)
    expect(page.locator("mjx-container").first).to_be_attached()
    expect(page.locator("mjx-merror, details[open]")).to_have_count(0)
    expect(page.get_by_text("Loading widget")).to_have_count(0)

    lab.run_all(page)
    bench = page.locator(".rnnlib-bench")
    expect(bench.locator(".verdict")).to_contain_text("not solved")
    bench.get_by_label("b_i").fill("-8")
    bench.get_by_label("W_i[mark]").fill("16")
    expect(bench.locator(".verdict.passed")).to_be_visible()
    expect(bench.locator(".setting")).to_have_value(re.compile(r"W_i=\[0, 16, 0\], b_i=-8"))
    bench.get_by_role("button", name="Reset").click()
    expect(bench.locator(".verdict")).to_contain_text("not solved")

    explorer = page.locator(".rnnlib-explorer")
    lab.type_text(explorer, "rhyme out")
    assert (lab.shades(explorer) > 0.5).tolist() == [char in "aeiou" for char in "rhyme out"]
    expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)


def test_the_highlighter_colours_what_is_typed_and_keeps_it_as_text(page):
    widget = page.locator(".rnnlib-highlighter")
    widget.get_by_label("A line of Python").fill("f('<b>🦜</b>')")
    expect(widget.get_by_label("mine")).to_have_text("f('<b>🦜</b>')")
    expect(widget.get_by_label("tokenize").locator("span").first).to_have_attribute(
        "title", "called name"
    )
    expect(widget.get_by_label("mine").locator(".wrong")).to_have_count(11)
    widget.get_by_label("A line of Python").fill("f(")
    expect(widget.get_by_role("status")).to_contain_text("cannot label")
