"""Build the site: a tour, the lessons, the manual and a reference. It works offline."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path

import nbformat

from rnncourse.learner.course_folder import lessons
from tools.site import reference
from tools.site.lessons import prepare_for_reading
from tools.site.tour import front_page
from tools.site.widgets import with_live_widgets

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def stage(sources: Path, live: list[int] | None) -> None:
    """Copy the pages in the repository's own layout, so that their links hold on both."""
    shutil.copytree(ROOT / "docs", sources / "docs")
    shutil.copytree(HERE / "static", sources / "_static")
    shutil.copytree(str(files("jupyter_server_mathjax") / "static"), sources / "_static/mathjax")
    for name in ("LICENSE", "README.md"):
        shutil.copy(ROOT / name, sources)
    pages = {
        "index.md": front_page(sources) + (HERE / "contents.md").read_text(encoding="utf-8"),
        "api.md": reference.api(),
        "commands.md": reference.commands(),
    }
    for name, text in pages.items():
        (sources / name).write_text(text, encoding="utf-8")
    (sources / "notebooks").mkdir()

    def stage_lesson(lesson: Path) -> None:
        notebook = nbformat.read(lesson, as_version=4)
        if live is None or int(lesson.name[:2]) in live:
            notebook = with_live_widgets(notebook, lesson.stem, sources / "_static/widgets")
        prepare_for_reading(notebook)
        nbformat.write(notebook, sources / "notebooks" / lesson.name)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(stage_lesson, lessons()))


def main() -> int:
    """Build, and fail on any warning, such as a link that leads nowhere."""
    parser = argparse.ArgumentParser(prog="python run.py site", description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "build/site", help="default: build/site")
    parser.add_argument(
        "--live",
        metavar="LESSON",
        nargs="*",
        type=int,
        help="run only these lessons for their widgets; the others show still pictures",
    )
    args = parser.parse_args()
    if args.out.exists() and any(args.out.iterdir()) and not (args.out / ".buildinfo").exists():
        parser.error(f"{args.out} holds other files. Name an empty folder, or an earlier site.")
    with tempfile.TemporaryDirectory() as temporary:
        sources, cache = Path(temporary, "sources"), Path(temporary, "cache")
        print("Running the lessons for their widgets. This takes a few minutes.", flush=True)
        stage(sources, args.live)
        options = ["--quiet", "--fail-on-warning", "-c", str(HERE), "-d", str(cache)]
        options += ["-D", f"html_static_path={sources / '_static'}"]
        status = subprocess.call([sys.executable, "-m", "sphinx", *options, sources, args.out])
    if not status:
        print(f"Open {args.out.resolve() / 'index.html'}")
    return status


if __name__ == "__main__":
    raise SystemExit(main())
