"""A student's Markdown is shown, and does nothing."""

from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnncourse.grader.results.markdown import as_html

PIECES = [
    *[
        "$",
        "$$",
        "\n\n",
        "`",
        "{",
        "}",
        "]",
        ")",
        '"',
        "\\text{",
        "\\href{javascript:a}{",
        "\\style{",
        "\\begin{align}",
        "\\end{align}",
    ],
    *["<script>", "&#60;script&#62;", "<img src=x onerror=a>", "![](", "[a](", "//example.org/a"],
]


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.found += [tag, *(name for name, _ in attributes)]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_nothing_runs_or_is_fetched(text):
    for around in ("{}", "${}$", "$\\text{{{}}}$"):
        found = {*Tags(as_html(around.format(text))).found}
        assert not found & {"script", "img", "a", "href", "src", "onerror", "style"}


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (r"$\frac{a}{b}$", "<mfrac>"),
        (r"$$\begin{aligned} a &= b \\ c &= d \end{aligned}$$", "<mtable"),
        ("$a^b^c$", "<code>a^b^c</code>"),
        (r"$\def\a{\a\a}\a$", "<code>"),
        ("![](data:image/png;base64,AAAA)", '<img src="data:image/png;base64,AAAA"'),
        ("![](mine.png)", "not in the notebook: mine.png"),
    ],
)
def test_maths_and_images(text, shown):
    assert shown in as_html(text)
