"""Properties of a text. Each gives a token a number, for the text up to and including it."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import regex  # which, unlike re, can give up

from rnnlib.arrays import Array

# It is given a string, or a list of words for a model of words, or the numbers of a series.
Property = Callable[[Any], Any]
PATTERN_SECONDS = 2.0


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
    """Return a property that is 1 at each token that a regular expression's match touches."""
    try:
        compiled = regex.compile(pattern, regex.MULTILINE)
    except regex.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}.") from None

    def matches(text: Sequence[str]) -> Array:
        joined = _joined(text)
        seconds = PATTERN_SECONDS + len(joined) / 1e6
        try:
            spans = [match.span() for match in compiled.finditer(joined, timeout=seconds)]
        except TimeoutError:
            raise ValueError(
                f"{pattern!r} takes too long on this text. The usual cause is one repeat inside "
                "another, as in (a+)+."
            ) from None
        inside = marked(spans, len(joined))
        if isinstance(text, str):
            return inside
        starts = np.cumsum([0, *(len(word) + 1 for word in text)])
        return np.array([inside[a : b - 1].any() for a, b in pairwise(starts)], float)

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
