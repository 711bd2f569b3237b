"""Reading the cells of a student's notebook, even one that breaks the notebook schema."""

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

MAX_CELLS, MAX_SOURCE_CHARACTERS, MAX_IMAGES = 5000, 2 * 10**6, 50


class Unreadable(Exception):
    """A file cannot be graded. The message completes a sentence that begins with its name."""


class NotANotebook(Unreadable):
    """The file is of another kind, and not a damaged notebook."""


@dataclass(frozen=True)
class NotebookCell:
    """A cell of a student's notebook. `grade_id` is nbgrader's. `images` has names and URLs."""

    kind: str
    source: str
    grade_id: str
    images: Sequence[tuple[str, str]] = ()
    outputs: Any = field(default=None, compare=False, repr=False)  # as the file has them

    @property
    def is_code(self) -> bool:
        """Whether it is code, or an answer cell that was turned into Markdown by accident."""
        return self.kind == "code" or self.grade_id.startswith("answer-")

    def defines(self, name: str) -> bool:
        """Say whether the cell has a function of this name."""
        return self.is_code and bool(re.search(rf"\bdef\s+{name}\b", self.source))

    def with_images(self, text: str) -> str:
        """Return `text` with the cell's pasted images in place of the references to them."""
        for name, url in self.images:
            spellings = "|".join(map(re.escape, {name, quote(name)}))
            target = f"attachment:({spellings})"
            pattern = rf"!\[[^\]\n]*\]\({target}\)|<img [^<>]*{target}[^<>]*>"
            if match := re.search(pattern, text):
                text = f"{text[: match.start()]}![]({url}){text[match.end() :]}"
        return text


def read_cells(content: bytes) -> list[NotebookCell]:
    """Return the cells. Little is required of the file, since editors break its schema freely."""
    if not content.strip():
        raise Unreadable("is empty")
    encoding = json.detect_encoding(content)
    try:
        raw = json.loads(content.decode(encoding, errors="replace"), strict=False)["cells"]
        cells = [_cell(each) for each in raw if isinstance(each, dict)]
    except (ValueError, KeyError, TypeError, RecursionError):
        if '"cell' in content[:1000].decode(encoding, errors="replace"):
            raise Unreadable("is cut short or damaged") from None
        raise NotANotebook("is not a notebook") from None
    if len(cells) > MAX_CELLS or sum(len(cell.source) for cell in cells) > MAX_SOURCE_CHARACTERS:
        raise Unreadable(f"has over {MAX_CELLS:,} cells or {MAX_SOURCE_CHARACTERS:,} characters")
    return cells


def cells_or_empty(content: bytes) -> list[NotebookCell]:
    """Return the cells of a notebook, and none for any other file."""
    try:
        return read_cells(content)
    except Unreadable:
        return []


def declared_value(cells: Sequence[NotebookCell], variable: str) -> str:
    """Return what the student wrote after `NAME =` or `STUDENT_ID =`."""
    pattern = rf"^{variable}[ \t]*=([^#\n]{{0,120}})"
    found = (m for cell in cells for m in re.findall(pattern, cell.source, re.MULTILINE))
    return next(filter(None, (" ".join(text.strip(" \"'“”‘’").split()) for text in found)), "")


def images_in(bundle: Any) -> Iterator[str]:
    """Yield a data URL for each picture in an attachment or an output. SVG can hold scripts."""
    for kind, data in bundle.items() if isinstance(bundle, dict) else ():
        if kind in ("image/png", "image/jpeg", "image/gif", "image/webp"):
            yield f"data:{kind};base64,{re.sub(r'[^A-Za-z0-9+/=]', '', join_lines(data))}"


def join_lines(text: Any) -> str:
    """Return a notebook's text as one string. A file may store it as a list of lines."""
    return "".join(map(str, text)) if isinstance(text, list) else str(text)


def _cell(raw: dict[str, Any]) -> NotebookCell:
    text, grade_id = join_lines(raw.get("source") or ""), ""
    match raw:
        case {"metadata": {"nbgrader": {"grade_id": str(grade_id)}}} | {"id": str(grade_id)}:
            pass
    text = text.encode(errors="replace").decode().replace("\r\n", "\n")  # no lone surrogates
    images = tuple(_images(raw.get("attachments")))
    return NotebookCell(str(raw.get("cell_type")), text, grade_id, images, raw.get("outputs"))


def _images(attachments: Any) -> Iterator[tuple[str, str]]:
    named = attachments.items() if isinstance(attachments, dict) else ()
    for name, bundle in itertools.islice(named, MAX_IMAGES):
        for url in images_in(bundle):
            yield name.encode(errors="replace").decode(), url
