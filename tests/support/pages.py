"""Saved pages, opened from disk with no network."""

import re
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect

PATIENCE_MS = 60_000


@pytest.fixture
def open_page(browser, tmp_path):
    with opener(browser, tmp_path) as save_and_open:
        yield save_and_open


@contextmanager
def opener(browser, folder):
    """Yield a function that saves a widget and opens it. The page gains `widget` and `app`."""
    opened, errors = [], []

    def save_and_open(widget, width=860, **options):
        path = folder / f"a é {len(opened)}.html"
        widget.save_page(path, title="<i>title</i>")
        text = path.read_text(encoding="utf-8")
        text = text.replace("const pageModel =", "const pageModel = window.widget =")
        text = text.replace("const app = new App", "const app = window.app = new App")
        path.write_text(text, encoding="utf-8")
        page = browser.new_page(offline=True, viewport={"width": width, "height": 900}, **options)
        opened.append(page)
        page.on("pageerror", lambda error: errors.append(error.stack or error))
        page.on("requestfailed", lambda request: errors.append(request.url))
        page.goto(path.as_uri())
        expect(page.locator("h1")).to_have_text("<i>title</i>")
        page.wait_for_function("window.widget")  # modules are imported after the page has loaded
        return settled(page)

    yield save_and_open
    for page in opened:
        page.close()
    assert not errors, errors


def settled(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    page.wait_for_function(
        """() => {
          const reading = widget.get("reading"), { length } = [...(widget.get("text") ?? "")];
          const isRead = !reading || reading.byWord || app.reading.length === length;
          return isRead && !document.querySelector("[aria-busy=true]");
        }""",
        timeout=PATIENCE_MS,
    )
    return page


def press(within, *names):
    for name in names:
        within.get_by_role("button", name=name, exact=True).click()


def numbers_in(text):
    found = re.findall(r"-?\d+\.\d+(?:e[-+]?\d+)?|\d+(?=%)", text.replace("−", "-"))
    return [float(number) for number in found]


def numbers(locator):
    return numbers_in(" ".join(locator.all_inner_texts()))


def close(drawn, expected, atol=0.01):
    np.testing.assert_allclose(drawn, expected, atol=atol)
