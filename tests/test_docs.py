"""The documentation's examples run, and its links lead somewhere."""

import re
import runpy
from pathlib import Path
from xml.etree import ElementTree

import pytest

from rnncourse.learner import course_folder
from tools import build, slides

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_resolve(page, tmp_path):
    text = page.read_text(encoding="utf-8")
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        (tmp_path / "example.py").write_text(code, encoding="utf-8")
        runpy.run_path(str(tmp_path / "example.py"))
    for target in re.findall(r'(?:\]\(|src=")([\w./-]+)[#)"]', text):
        assert (page.parent / target).exists(), target


def test_the_readme_links_every_lesson():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert all(f"(notebooks/{lesson.name})" in readme for lesson in course_folder.lessons())


@pytest.mark.slow
def test_the_build_draws_every_diagram_in_the_guide_as_svg(tmp_path, monkeypatch):
    guide = (ROOT / "docs/teaching.md").read_text(encoding="utf-8")
    kept = slides.FOLDER
    monkeypatch.setattr(slides, "FOLDER", tmp_path)
    monkeypatch.setattr(build, "lesson_sources", list)
    monkeypatch.setattr("sys.argv", ["build"])
    assert build.main() == 0
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {path.name for path in kept.iterdir()}
    for name in names:
        titles = [ElementTree.parse(each / name).findtext("{*}title") for each in (tmp_path, kept)]
        assert f"(slides/{name})" in guide and titles[0] and titles[0] == titles[1]
