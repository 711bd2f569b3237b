"""The named corpora: two that every Python carries, so that lessons run offline, and two books."""

import os
import re
import sys
import sysconfig
import unicodedata
import warnings
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics
from typing import NamedTuple, Self

from rnnlib.text import downloads
from rnnlib.text.file_reader import TextError, read_text

# Fixed, because the corpus and its rarer characters differ between Python versions.
ALPHABET = "\n" + "".join(chr(code) for code in range(32, 127))

_PLAIN_PUNCTUATION = str.maketrans("‘’“”–—", "''\"\"--")
_GUTENBERG_LINE = re.compile(r"\*\*\* ?(START|END) OF TH\w+ PROJECT GUTENBERG[^*]{0,300}\*\*\*")
_GUTENBERG_FOOTER = re.compile(r"\nEnd of (?:the )?Project Gutenberg")
_RULED_LINE = re.compile(r"[-=*~^]{4,}")


class Corpus(NamedTuple):
    """A text in two parts: one to train on, and one held out for the final score."""

    training: str
    held_out: str

    @classmethod
    def of(cls, text: str) -> Self:
        """Hold out the last tenth."""
        cut = len(text) * 9 // 10
        return cls(text[:cut], text[cut:])

    def __repr__(self) -> str:
        return f"<Corpus of {len(self.training):,} characters, and {len(self.held_out):,} held out>"


def load_corpus(source: str | os.PathLike[str], encoding: str | None = None) -> Corpus:
    """Return the text of a file, or else the corpus of that name."""
    path = Path(source).expanduser()
    name = str(source).lower().replace("-", "_")
    name = _CORPUS_OF_MODEL.get(name, name)
    if name in CORPORA and not path.is_file():
        if path.is_dir():
            warnings.warn(f"{path} is a folder, so the corpus {name} is read.", stacklevel=2)
        return CORPORA[name]()
    if not path.exists():
        raise TextError(
            f"There is no file {path.absolute()}. Check its name, or choose a corpus: "
            f"{', '.join(CORPORA)}."
        )
    text = read_text(path, encoding)
    if books := _gutenberg_books(text):
        left_out = f"{path} is from Project Gutenberg, so its header and licence are left out."
        warnings.warn(left_out, stacklevel=2)
    return Corpus.of(books or text)


def _gutenberg_books(text: str) -> str:
    """Return what lies between the lines that mark a book's start and end, if there are any."""
    pieces = _GUTENBERG_LINE.split(text) if "***" in text else []
    marked = zip(pieces[1::2], pieces[2::2], strict=True)
    books = (
        _GUTENBERG_FOOTER.split(book)[0].strip("\n") for line, book in marked if line == "START"
    )
    return "\n".join(f"{book}\n" for book in books if book)


@cache
def python_reference() -> str:
    """Return Python's language reference in `ALPHABET`, a paragraph a line, none repeated."""
    paragraphs = (part for name in sorted(topics) for part in topics[name].split("\n\n"))
    # Tables and underlined headings are drawings more than text.
    lines = (_to_ascii(" ".join(p.split())) for p in paragraphs if not _RULED_LINE.search(p))
    return "".join(f"{line}\n" for line in dict.fromkeys(lines) if line)


def _python_source() -> Corpus:
    folder = Path(sysconfig.get_path("stdlib"))
    parts: dict[bool, list[str]] = {False: [], True: []}
    for name in sorted(sys.stdlib_module_names):
        if (path := folder / f"{name}.py").is_file():
            # The name decides, so that a file is on the same side in every version of Python.
            held_out = zlib.crc32(name.encode()) % 10 == 0
            parts[held_out].append(_to_ascii(path.read_text(encoding="utf-8", errors="ignore")))
    if not all(parts.values()):
        raise TextError(f"This Python has no source files in {folder}. Use a full installation.")
    return Corpus("".join(parts[False]), "".join(parts[True]))


def _war_and_peace() -> Corpus:
    text = read_text(downloads.fetch(downloads.WAR_AND_PEACE))
    # The first book's heading stands in the table of contents too.
    start, end = text.rindex("BOOK ONE: 1805"), text.index("End of the Project Gutenberg")
    return Corpus.of(text[start:end].rstrip() + "\n")


def _to_ascii(text: str) -> str:
    unaccented = unicodedata.normalize("NFKD", text.translate(_PLAIN_PUNCTUATION))
    return re.sub(r"[^\n -~]", "", unaccented)


CORPORA: dict[str, Callable[[], Corpus]] = {
    "python_source": _python_source,
    "python_reference": lambda: Corpus.of(python_reference()),
    "tinyshakespeare": lambda: Corpus.of(read_text(downloads.fetch(downloads.TINY_SHAKESPEARE))),
    "war_and_peace": _war_and_peace,
}
_CORPUS_OF_MODEL = {
    "python": "python_source",
    "shakespeare": "tinyshakespeare",
    "tolstoy": "war_and_peace",
}
