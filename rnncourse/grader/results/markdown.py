"""Showing a student's Markdown, with its maths and images. It runs nothing, and fetches nothing."""

import html
import re
from collections.abc import Callable, Sequence
from typing import Any
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

MAX_FORMULA_CHARACTERS = 3000
_ATTRIBUTES = "display displaystyle mathvariant mathcolor stretchy fence form accent columnalign"
_MACRO = re.compile(r"\\(def|(re)?newcommand|newenvironment)(?![a-z])")  # they can grow for ever


def as_html(text: str) -> Markup:
    """Return HTML with the maths as MathML, which needs no script."""
    return Markup(_WITH_MATHML.render(text))


def as_html_for_jupyter(text: str) -> Markup:
    """Return HTML with the maths left as TeX, since Jupyter removes MathML."""
    return Markup(_WITH_TEX.render(text))


def _mathml(tex: str, is_block: bool) -> str:
    as_typed = f"<code>{html.escape(tex)}</code>"
    if len(tex) > MAX_FORMULA_CHARACTERS or _MACRO.search(tex):
        return as_typed
    known = re.sub(r"\\(begin|end)\{equation\*?\}", "", tex.replace("{aligned}", "{align*}"))
    try:
        tree = convert_to_element(known, display="block" if is_block else "inline")
    except Exception:  # it has an error of its own for each way of mistyping TeX
        return as_typed
    # The converter's own writer lets HTML through `\text`, and links through `\href`.
    for element in tree.iter():
        element.text = element.text and html.unescape(element.text)
        element.attrib = {k: v for k, v in element.attrib.items() if k in _ATTRIBUTES.split()}
    return tostring(tree, encoding="unicode", short_empty_elements=False)


def _tex(tex: str, is_block: bool) -> str:
    fence = "$$" if is_block else "$"
    return fence + " ".join(tex.replace("<", r"\lt ").replace(">", r"\gt ").split()) + fence


def _image(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    source = html.escape(str(tokens[index].attrs["src"]))
    if source.startswith("data:image/"):
        return f'<img src="{source}" alt="A pasted image" style="max-width:100%">'
    return f"[an image that is not in the notebook: {source}]"


def _markdown_parser(maths: Callable[[str, bool], str]) -> MarkdownIt:
    parser = MarkdownIt("js-default").disable(["link", "autolink", "reference"])
    parser.add_render_rule("image", _image)
    parser.use(amsmath_plugin, renderer=lambda tex: maths(tex, True))
    return parser.use(
        dollarmath_plugin,
        allow_labels=False,
        double_inline=True,
        renderer=lambda tex, options: maths(tex, options["display_mode"]),
    )


_WITH_MATHML, _WITH_TEX = _markdown_parser(_mathml), _markdown_parser(_tex)
