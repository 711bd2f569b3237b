"""Comparing names and ids, which each system spells in its own way."""

import re
import unicodedata


def strip_accents(text: str) -> str:
    """Return the text in lower case, with no accents."""
    parts = unicodedata.normalize("NFKD", text.casefold())
    return "".join(char for char in parts if not unicodedata.combining(char))


def simplify(text: str) -> str:
    """Drop case, accents, spaces and punctuation, and the leading zeros that spreadsheets lose."""
    return re.sub(r"[\W_]", "", strip_accents(text)).lstrip("0")


def name_orders(name: str) -> set[str]:
    """Return each rotation of a name's words, simplified: Canvas puts the family name first."""
    words = re.split(r"[\s,]+", name)
    return {simplify("".join(words[k:] + words[:k])) for k in range(len(words))} - {""}


def names_agree(given: str, listed: str) -> bool:
    """Tell whether one name is the other with words left out. `given` may have lost its spaces."""
    words = sorted(filter(None, map(simplify, re.split(r"\W+", listed))), key=len, reverse=True)
    rest, lacking = simplify(given), 0
    for word in words:
        lacking += word not in rest
        rest = rest.replace(word, "", 1)
    return not rest or not lacking
