"""The marks that the sources of lessons and assignments share."""

import re

from rnnlib.viz.palette import SIGNAL_STYLES

KERNEL = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}

_FOLD = re.compile(r"^:::(\w[^\n]*)\n(.*?)\n:::$", re.DOTALL | re.MULTILINE)
_GATE_SYMBOL = re.compile(r"\\([IFGO])(?![A-Za-z])")


def expand(markdown: str) -> str:
    """Turn the marks for folded blocks and coloured gates into what Jupyter shows."""

    def colour(match: re.Match[str]) -> str:
        gate = match[1].lower()
        return rf"{{\color{{{SIGNAL_STYLES[gate].colour}}}{{{gate}}}}}"

    folded = _FOLD.sub(r"<details>\n<summary>\1</summary>\n\n\2\n\n</details>", markdown)
    spaced = folded.replace("</details>\n\n**", "</details>\n<p></p>\n\n**")  # before a question
    return _GATE_SYMBOL.sub(colour, spaced)
