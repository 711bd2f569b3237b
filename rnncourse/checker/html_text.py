"""Sentences as HTML. Backticks set code, and all else stays text."""

import html
import re


def paragraph(sentence: str) -> str:
    """Set a sentence on a line of its own."""
    return f'<div style="margin-top:4px">{sentence_to_html(sentence)}</div>'


def sentence_to_html(sentence: str) -> str:
    """Escape a sentence, and set what is between backticks as code."""
    return re.sub("`([^`]+)`", r"<code>\1</code>", html.escape(sentence, quote=False))
