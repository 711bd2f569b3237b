"""Sentences as HTML. What is between backticks becomes `<code>`, and the rest is escaped."""

import html
import re


def paragraph(sentence: str) -> str:
    """Return a sentence as a block of HTML."""
    return f'<div style="margin-top:4px">{sentence_to_html(sentence)}</div>'


def sentence_to_html(sentence: str) -> str:
    """Return a sentence as inline HTML."""
    return re.sub("`([^`]+)`", r"<code>\1</code>", html.escape(sentence, quote=False))
