"""Following a module's imports, and importing them again from the one script."""

import json
import subprocess

import pytest
from deno import find_deno_bin

from rnnlib.viz.browser.bundle import bundle
from rnnlib.viz.palette import SIGNAL_STYLES


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder / next(iter(files))


def evaluate(script, expression):
    """Run the script with no leave to read a file or to reach the network."""
    source = f"{script}console.log(JSON.stringify({expression}));"
    command = [find_deno_bin(), "run", "--no-config", "--ext=js", "-"]
    return json.loads(subprocess.check_output(command, input=source, encoding="utf-8"))


def test_each_form_of_import_is_followed_and_each_module_runs_once(tmp_path):
    files = {
        "main.js": """
/** @import { Absent } from "./types.js" */
import "./sub/log.js";
import {
  log,
} from "./sub/log.js";
import first, * as rest from './log.js';
export { late } from "./sub/late.js";
export const path = "./absent.js", text = "</script> é $& \\\\";
export const seen = [log, first, rest.second];""",
        "log.js": "export default 1;\nexport const second = 2;",
        "sub/log.js": "export const log = [];\nlog.push('once'); // and no end of line",
        "sub/late.js": """import { log } from "../sub/log.js";
export const late = log.push("late");""",
    }
    script, _ = bundle(write(tmp_path, files))
    assert "</script" not in script and tmp_path.parent.name not in script
    assert evaluate(script, "entries[0]") == {
        "late": 2,
        "path": "./absent.js",
        "text": "</script> é $& \\",
        "seen": [["once", "late"], 1, 2],
    }


def test_styles_come_once_each_with_the_importers_last(tmp_path):
    files = {"a.js": 'import "./b.js";', "b.js": "", "c.js": 'import "./b.js";', "unused.js": ""}
    write(tmp_path, files | {name.replace(".js", ".css"): name[0] for name in files})
    assert bundle(tmp_path / "a.js", tmp_path / "c.js").style == "bac"


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("./a.js", "^a.js imports b.js imports a.js. Move"),
        ("./absent.js", 'b.js imports "./absent.js", which is not'),
        ("c.js", 'b.js imports "c.js", which is not a relative path'),
    ],
)
def test_an_import_that_cannot_work_is_named(tmp_path, path, message):
    files = {"a.js": 'import "./b.js";', "b.js": f'import "{path}";', "c.js": ""}
    with pytest.raises(ValueError, match=message):
        bundle(write(tmp_path, files))


def test_the_palette_is_pythons(pytestconfig):
    script, _ = bundle(pytestconfig.rootpath / "rnnlib/viz/palette.js")
    assert evaluate(script, "entries[0].PALETTE.looks.f") == SIGNAL_STYLES["f"]._asdict()
