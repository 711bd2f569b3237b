"""Collects a JavaScript module, and all that it imports, into one script. See `loader.js`."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from rnnlib.viz.palette import NEGATIVE, POSITIVE, SIGNAL_STYLES

LOADER = Path(__file__).with_name("loader.js")
# The path in `import ... from "path"`, `export ... from "path"` or `import "path"`.
_IMPORT = re.compile(r"""^(?:(?:import|export)[\w\s{},*$]+from|import)\s*["']([^"']+)""", re.M)
_STYLES = {name: style._asdict() for name, style in SIGNAL_STYLES.items()}
_PALETTE = json.dumps({"looks": _STYLES, "negative": NEGATIVE, "positive": POSITIVE})


class Bundle(NamedTuple):
    """`script` sets the constant `entries` to a list, with the exports of each entry point."""

    script: str
    style: str


def bundle(*entries: Path) -> Bundle:
    """Follow the imports from these files. Each module brings the `.css` of its name, if any."""
    entries = tuple(entry.resolve() for entry in entries)
    modules: dict[Path, list[str | Path]] = {}
    for entry in entries:
        _collect(entry, modules, importers=())
    index = {path: k for k, path in enumerate(modules)}
    sources = [
        [index[part] if isinstance(part, Path) else part for part in parts]
        for parts in modules.values()
    ]
    literal = json.dumps(sources).replace("<", "\\u003c")  # so that none can end a page's <script>
    script = (
        f"{_read(LOADER)}"
        f"const modules = await importAll({literal});\n"
        f"const entries = {[index[entry] for entry in entries]}.map((k) => modules[k]);\n"
    )
    sheets = (path.with_suffix(".css") for path in modules)
    return Bundle(script, "".join(_read(sheet) for sheet in sheets if sheet.is_file()))


def _collect(
    path: Path, modules: dict[Path, list[str | Path]], importers: tuple[Path, ...]
) -> None:
    """Add a module to `modules`, after those that it imports, as its source cut at their paths."""
    if path in importers:
        cycle = " imports ".join(each.name for each in (*importers[importers.index(path) :], path))
        raise ValueError(f"{cycle}. Move what they share to a module of its own.")
    if path in modules:
        return
    source = _read(path).replace("{/* palette.py */}", _PALETTE)
    parts: list[str | Path] = []
    end = 0
    for match in _IMPORT.finditer(source):
        imported = (path.parent / match[1]).resolve()
        if not match[1].startswith(".") or not imported.is_file():
            raise ValueError(
                f'{path} imports "{match[1]}", which is not a relative path to a file. '
                'Write it as "./name.js" or "../name.js".'
            )
        _collect(imported, modules, (*importers, path))
        parts += [source[end : match.start(1)], imported]
        end = match.end(1)
    # The comment gives the module its name in the browser's errors and debugger.
    modules[path] = [*parts, f"{source[end:]}\n//# sourceURL={path.parent.name}/{path.name}"]


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
