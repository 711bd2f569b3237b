"""Things about a text that a unit might follow. Each gives a number for every token.

A token's number describes the text once that token has been read, as a unit's state does.
"""

import re
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from rnnlib.arrays import Array

# It is given the text as a string or, for a model of words, as a list of them.
Property = Callable[[Any], Any]


def inside_quotes(text: Sequence[str]) -> Array:
    """Give 1 from an opening double quote until the closing one. A blank line closes it too."""
    inside, values, joined = False, [], _joined(text)
    for t, char in enumerate(joined):
        if char in '"“”':
            inside = not inside if char == '"' else char == "“"
        values.append(inside := inside and joined[t - 1 : t + 1] != "\n\n")
    return _by_token(values, text)


def bracket_depth(text: Sequence[str]) -> Array:
    """Count the brackets that are open, of all three kinds."""
    changes = ((char in "([{") - (char in ")]}") for char in _joined(text))
    depths = accumulate(changes, lambda depth, change: max(0, depth + change), initial=0)
    return _by_token(list(depths)[1:], text)


def column(text: Sequence[str]) -> Array:
    """Count the characters since the last line break."""
    counts = accumulate(_joined(text), lambda n, char: 0 if char == "\n" else n + 1, initial=0)
    return _by_token(list(counts)[1:], text)


def matching(pattern: str) -> Property:
    """Return a property that is 1 inside each match of a regular expression."""
    try:
        compiled = re.compile(pattern, re.MULTILINE)
    except re.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}.") from None

    def matches(text: Sequence[str]) -> Array:
        joined = _joined(text)
        spans = [match.span() for match in compiled.finditer(joined)]
        return _by_token(marked(spans, len(joined)), text)

    return matches


def marked(spans: Sequence[Sequence[int]], length: int) -> Array:
    """Give 1 inside each `(start, stop)`, for a text of `length` tokens."""
    values = np.zeros(length)
    for start, stop in spans:
        values[start:stop] = 1
    return values


PROPERTIES: dict[str, Property] = {
    "inside quotes": inside_quotes,
    "bracket depth": bracket_depth,
    "column": column,
}


def _joined(text: Sequence[str]) -> str:
    return text if isinstance(text, str) else " ".join(text)


def _by_token(values: Any, text: Sequence[str]) -> Array:
    """Keep the value at each word's last character."""
    ends = slice(None) if isinstance(text, str) else np.cumsum([len(w) + 1 for w in text]) - 2
    return np.asarray(values, float)[ends]
