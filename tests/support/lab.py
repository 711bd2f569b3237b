"""A real JupyterLab, started by `rnnlib start`, and a real browser to drive it."""

import contextlib
import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from collections import defaultdict

import nbformat
import numpy as np
import psutil
from playwright.sync_api import expect

BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    # On macOS and Windows, Chrome is not on the PATH.
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "${PROGRAMFILES}/Google/Chrome/Application/chrome.exe",
    "${PROGRAMFILES(X86)}/Google/Chrome/Application/chrome.exe",
    "${LOCALAPPDATA}/Google/Chrome/Application/chrome.exe",
)
FEATURES_OFF = (
    # Even when headless, each new window spends most of a second on these.
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,SpareRendererForSitePerProcess",
    # This list replaces Playwright's, so it repeats what that turns off for quiet and steadiness.
    "AimEnabled,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch",
    "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,LensOverlay,PaintHolding",
    "HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,TcpPortRandomizationWin",
    "ThirdPartyStoragePartitioning",
)
QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    f"--disable-features={','.join(FEATURES_OFF)}",
]
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "apputils-extension/themes": {"adaptive-theme": True},  # follows the browser's colour scheme
    "notebook-extension/tracker": {"windowingMode": "none"},  # draws cells that are out of view
}
PATIENCE_MS = 120_000
KERNEL_IS_IDLE = (
    "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus === 'idle'"
)
OPEN = "async path => { await jupyterapp.commands.execute('docmanager:open', { path }) }"
EMPTY_THE_PAGE = """async () => {
  for (const widget of [...jupyterapp.shell.widgets("main")]) {
    await widget.sessionContext?.shutdown();
    widget.dispose();
  }
  return !document.querySelector(".jp-Dialog");
}"""

_spare_pages = defaultdict(list)


def find_browser():
    found = (shutil.which(os.path.expandvars(place)) for place in BROWSERS)
    return os.environ.get("RNNLIB_BROWSER") or next(filter(None, found), None)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def serve(home, module=("rnnlib", "start")):
    """Yield the address of a server on `home / "course"`, its token, and that folder."""
    for name, settings in SETTINGS.items():
        path = home / "settings/@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings), encoding="utf-8")
    port = free_port()
    token, address = secrets.token_hex(), f"http://127.0.0.1:{port}"
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTERLAB_WORKSPACES_DIR", "IPYTHONDIR"]
    environment = os.environ | {name: str(home / name) for name in folders}
    environment |= {"JUPYTERLAB_SETTINGS_DIR": str(home / "settings"), "JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", *module, str(home / "course"), "--port", str(port)]
    command += ["--ip=127.0.0.1", "--no-browser", "--allow-root", "--expose-app-in-browser"]
    command += ["--LabApp.extension_manager=readonly"]
    command += ["--JupyterNotebookApp.expose_app_in_browser=True"]
    with (home / "server.log").open("wb") as log:
        server = psutil.Popen(command, env=environment, stdout=log, stderr=subprocess.STDOUT)
    try:
        _wait_for(address, home / "server.log")
        yield address, token, home / "course"
    finally:
        for process in [*server.children(recursive=True), server]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()


def _wait_for(address, log):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(600):
        with contextlib.suppress(OSError), direct.open(f"{address}/api", timeout=1):
            return
        time.sleep(0.1)
    raise TimeoutError(log.read_text(encoding="utf-8"))


def open_notebook(browser, server, name, height=900):
    """Return a page with this notebook alone in it, on a new kernel.

    JupyterLab takes seconds to load, so `close` only empties the page, and keeps it for the next.
    """
    address, token, _ = server
    spare, size = _spare_pages[browser, address], {"width": 1280, "height": height}
    if spare:
        page = spare.pop()
        page.set_viewport_size(size)
        page.evaluate(OPEN, name)
    else:
        page = browser.new_page(viewport=size)
        page.set_default_timeout(PATIENCE_MS)
        page.goto(f"{address}/lab/workspaces/{secrets.token_hex(4)}/tree/{name}?token={token}")

    def close():
        page.close = lambda: None
        if page.evaluate(EMPTY_THE_PAGE):
            spare.append(page)
        else:
            page.context.close()

    page.close = close
    wait_until_ready(page)
    return page


def wait_until_ready(page):
    page.wait_for_function(KERNEL_IS_IDLE)
    expect(page.locator("#jupyterlab-splash")).to_have_count(0, timeout=PATIENCE_MS)


def run_all(page):
    command(page, "notebook:run-all-cells")


def new_notebook(server, cells):
    """Save a notebook of these cells in the course folder, and return its name."""
    kernel = {"name": "python3", "display_name": "Python 3"}
    cells = [nbformat.v4.new_code_cell(code) for code in cells]
    path = server[2] / f"{secrets.token_hex(4)}.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)
    return path.name


def run_cells(browser, server, cells, **options):
    """Open a new notebook of these cells, and run it."""
    page = open_notebook(browser, server, new_notebook(server, cells), **options)
    run_all(page)
    return page


def type_text(explorer, text):
    explorer.get_by_label("Text to read").fill(text)
    expect(explorer.locator(".passage")).to_have_text(text)


def shades(explorer):
    """Return the colour behind each token as a share of the full scale, purple being negative."""
    colours = explorer.locator(".passage span").evaluate_all(
        "all => all.map(span => span.style.backgroundColor)"
    )
    return shades_of(colours)


def shades_of(colours):
    red, _, _, alpha = np.array([re.findall(r"[\d.]+", colour) for colour in colours], float).T
    return np.where(red == 0x84, -alpha, alpha) / 0.8


def command(page, name):
    page.evaluate("name => window.jupyterapp.commands.execute(name)", name)


def select_cell(page, text):
    """Select the first code cell that has this text, and return it."""
    index = page.evaluate(
        """text => {
          const notebook = window.jupyterapp.shell.currentWidget.content;
          const has = ({ model: m }) => m.type === "code" && m.sharedModel.source.includes(text);
          return (notebook.activeCellIndex = notebook.widgets.findIndex(has));
        }""",
        text,
    )
    assert index >= 0, text
    return page.locator(".jp-Notebook:visible .jp-Cell").nth(index)


def run_cell(page, text, *, with_those_above=False):
    cell = select_cell(page, text)
    if with_those_above:
        command(page, "notebook:run-all-above")
        select_cell(page, text)
    command(page, "notebook:run-cell")
    return cell


def rewrite_cell(page, text, old, new):
    select_cell(page, text)
    page.evaluate(
        """([old, fresh]) => {
          const cell = window.jupyterapp.shell.currentWidget.content.activeCell.model.sharedModel;
          cell.source = cell.source.replace(old, fresh);
        }""",
        [old, new],
    )


def restart_kernel(page):
    page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.restartKernel()")


def reload(page):
    page.reload()
    wait_until_ready(page)
