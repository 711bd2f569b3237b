"""Lines of Python, with a kind for each character from the standard library's `tokenize`."""

import io
import keyword
import random
import re
import tokenize
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from rnnlib.text.corpora import load_corpus

KINDS = ("plain", "keyword", "called name", "string", "number", "comment")
MIN_LENGTH, MAX_LENGTH = 8, 60
_BY_TYPE = {tokenize.STRING: "string", tokenize.NUMBER: "number", tokenize.COMMENT: "comment"}
_F_STRING = re.compile(r"(?i)\b(r?[ft]|[ft]r)['\"]")  # which Python 3.12 cuts up differently


class Line(NamedTuple):
    """`kinds` has an index into `KINDS` for each character. `assigns` is for an outermost `=`."""

    text: str
    kinds: list[int]
    assigns: bool


def label_line(text: str) -> Line | None:
    """Label one line, or return None if `tokenize` cannot take it alone."""
    try:
        tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
    except (tokenize.TokenError, SyntaxError, ValueError):
        return None
    if "\n" in text or _F_STRING.search(text) or any(t.type == tokenize.ERRORTOKEN for t in tokens):
        return None
    kinds, depth, assigns = [0] * len(text), 0, False
    for token, following in pairwise(tokens):
        kind = _BY_TYPE.get(token.type, "plain")
        if token.type == tokenize.NAME and keyword.iskeyword(token.string):
            kind = "keyword"
        elif token.type == tokenize.NAME and following.string == "(":
            kind = "called name"
        for place in range(token.start[1], min(token.end[1], len(text))):
            kinds[place] = KINDS.index(kind)
        depth += (token.string in ("(", "[", "{")) - (token.string in (")", "]", "}"))
        assigns |= token.string == "=" and depth == 0
    return Line(text, kinds, assigns)


def python_lines(training: int, held_out: int) -> tuple[list[Line], list[Line]]:
    """Return distinct lines of the standard library. The two lists come from different files."""
    corpus, seen = load_corpus("python_source"), set[str]()

    def lines_of(source: str) -> Iterator[Line]:
        code = re.sub(r'(?s)""".*?"""|\'\'\'.*?\'\'\'', "", source)  # docstrings are prose
        texts = sorted({line.strip() for line in code.splitlines()} - seen)
        random.Random(0).shuffle(texts)
        for text in texts:
            if MIN_LENGTH <= len(text) <= MAX_LENGTH and (line := label_line(text)):
                seen.add(text)
                yield line

    first, second = (
        list(islice(lines_of(source), count))
        for count, source in zip((training, held_out), corpus, strict=True)
    )
    return first, second
