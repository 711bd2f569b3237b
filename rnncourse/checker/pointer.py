"""The wrong line of the learner's code, with hints that are revealed one at a time."""

import html
from dataclasses import dataclass

from rnncourse.checker.html_text import paragraph

CONTEXT = 2  # lines shown on each side
_MARK = '<mark style="background-color:rgba(213,94,0,0.3);color:inherit">'


@dataclass(frozen=True)
class Pointer:
    """The line at fault. A hint that is not known is empty.

    Attributes:
        function: the answer, or the helper or method of it that holds the line.
        line: counting that function's `def` as 1.
        listing: the function's lines.
        part: the part of the line that is wrong.
        idea: the kind of mistake.
        mended: the corrected line, or what to do with it.
        remark: what must be said at once, such as that there is a second mistake.
    """

    function: str
    line: int
    listing: tuple[str, ...]
    part: str = ""
    idea: str = ""
    mended: str = ""
    remark: str = ""

    def text(self) -> str:
        """Return the line as plain text, which cannot fold the hints and so leaves them out."""
        hints = [f"`.pointer.{hint}`" for hint in ("part", "idea", "mended") if getattr(self, hint)]
        more = [f"For more help, see this result's {', then '.join(hints)}."] if hints else []
        return "\n".join([self._opening, f"    {self.listing[self.line - 1].strip()}", *more])

    def html(self) -> str:
        """Return the line, highlighted among its neighbours."""
        rows = []
        for number, line in enumerate(self.listing, 1):
            code = html.escape(line.strip())
            code = f"{_MARK}{code}</mark>" if number == self.line else code
            if abs(number - self.line) <= CONTEXT:
                indent = line[: len(line) - len(line.lstrip())]
                rows.append(f'<span style="opacity:0.6">{number:2}</span>  {indent}{code}')
        return paragraph(self._opening) + _block("\n".join(rows))

    def hints_html(self, link: str) -> str:
        """Return the hints, each folded inside the one before. `link` is a link to the lesson."""
        hints = {
            "Which part of the line?": self.part and _block(html.escape(self.part)),
            "What kind of mistake?": self.idea and paragraph(self.idea) + link,
            "Show me the corrected line": self.mended and _block(html.escape(self.mended)),
        }
        folded = ""
        for title, body in reversed(hints.items()):
            if body:
                summary = f'<summary style="cursor:pointer">{title}</summary>'
                folded = f'<details style="margin-top:4px">{summary}{body}{folded}</details>'
        return folded

    @property
    def _opening(self) -> str:
        return f"Look at line {self.line} of `{self.function}`. {self.remark}".rstrip()


def _block(code: str) -> str:
    return f'<pre style="margin:4px 0 4px 1em;background:none;white-space:pre-wrap">{code}</pre>'
