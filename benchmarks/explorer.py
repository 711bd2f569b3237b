"""Time the explorer in real JupyterLab, with `tolstoy` (256 units) and its views open.

Each time runs from an input event to the end of the first frame that shows the result, less the
wait for that frame to begin when the work is all in the browser.
"""

import statistics
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from playwright.sync_api import sync_playwright

from rnnlib.text import FERRY

sys.path.insert(0, str(Path(__file__).parent.parent / "tests" / "browser"))
lab = import_module("lab")

VIEWS = ["text", "next", "curves", "units", "cell"]
CELL = f"import rnnlib\nrnnlib.explore(rnnlib.load('tolstoy'), 'a', signal='c', views={VIEWS})"
MEASURE = """async (root, { control, values, wait }) => {
  const frame = () => new Promise(requestAnimationFrame);
  const painted = () => new Promise((done) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = done;
    port2.postMessage(0);
  });
  const times = [];
  for (const value of values) {
    await new Promise((done) => setTimeout(done, wait ? 400 : 30));
    await frame();
    const [input, started] = [root.querySelector(control), performance.now()];
    const answered = wait && new Promise((done) =>
      new MutationObserver(done).observe(root.querySelector(".sheet"), { childList: true }));
    if (value === null) input.click();
    else {
      input.value = value;
      input.dispatchEvent(new Event("input"));
    }
    if (wait) await answered.then(frame);
    await painted();
    times.push(performance.now() - started);
  }
  return times;
}"""


def main() -> None:
    """Print a Markdown table of medians and worst cases, in milliseconds."""
    with (
        tempfile.TemporaryDirectory() as home,
        sync_playwright() as playwright,
        lab.serve(Path(home)) as server,
    ):
        browser = playwright.chromium.launch(
            executable_path=lab.find_browser(), args=lab.QUIET_BROWSER
        )
        root = lab.run_cells(browser, server, [CELL], height=1400).locator(".rnnlib-explorer")
        edit = root.get_by_role("button", name="Edit")

        def cell(control: str, values: object, wait: bool = False) -> str:
            times = root.evaluate(MEASURE, {"control": control, "values": values, "wait": wait})
            return f"{statistics.median(times):.0f} ({max(times):.0f}) |"

        print(
            "| Characters | Scrub step | Scrub jump | Other unit | New text | Edit at the start |"
        )
        for length, repeats in ((2000, 11), (20_000, 3)):
            texts = [(FERRY * 8)[7 * k :][:length] for k in range(repeats)]
            new_text = cell("textarea", texts, wait=True)
            step = cell("[aria-label=Position]", list(range(1000, 1200)))
            jump = cell("[aria-label=Position]", [k * 733 % length for k in range(40)])
            unit = cell("[aria-label=Unit]", list(range(1, 41)))
            root.get_by_label("Position").fill("1")
            edit.click()
            edited = cell("[data-view=edit] .main", [None] * repeats, wait=True)
            edit.click()
            print(f"| {length:,} |", step, jump, unit, new_text, edited, flush=True)


if __name__ == "__main__":
    main()
