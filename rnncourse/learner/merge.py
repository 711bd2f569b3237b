"""A three-way merge of a lesson: the original, the learner's edited copy, and a new edition."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from rnncourse.learner.definitions import defined_by, definitions_in, supply, used_by
from rnncourse.learner.editions import Cell
from rnncourse.learner.matching import (
    defines,
    exercise_name,
    find_origins,
    find_revision,
    same_text,
)

HEADING = "From your earlier copy"
_HEADING_CELL = f"""## {HEADING}

Below are the lesson's cells that you had changed, and your answers to exercises that it no longer \
has. They are plain text, and do not run. To use one, select it and press `Y` for code or `M` for \
Markdown. Your whole earlier copy, with its outputs, is in the folder `old copies`."""
_SUPPLIED = "# Added by `rnnlib upgrade`: the next cell needs these lines of your earlier copy."
_MAY_FAIL = "raises-exception"  # Run All goes on past an error in a cell with this tag
_PLAIN_TEXT = {"cell_type": "raw", "metadata": {"raw_mimetype": "text/plain"}}
_DOCSTRING = re.compile(r'""".*?"""', re.DOTALL)


@dataclass
class Merged:
    """The new edition's cells with the learner's work in them, and an account of that work."""

    cells: list[Cell] = field(default_factory=list)
    answers: int = 0
    own_cells: int = 0
    set_aside: int = 0
    undefined: set[str] = field(default_factory=set)  # what their code uses, and is now gone

    def summary(self) -> list[str]:
        """Return the account as sentences."""
        lines = [f"Answers in place: {self.answers}. Cells of your own: {self.own_cells}."]
        if self.set_aside:
            lines.append(f'Cells moved to the end, under "{HEADING}": {self.set_aside}.')
        if self.undefined:
            names = ", ".join(sorted(self.undefined))
            lines.append(f"Your code uses names that the lesson no longer defines there: {names}.")
        return lines


def merge(original: list[Cell], edited: list[Cell], new: list[Cell]) -> Merged:
    """Return `new`, with all that `edited` has and `original` lacks."""
    edited = [cell for cell in edited if cell["source"].strip()]
    result, placed, end = Merged(), list(new), len(new) + 1
    before = defaultdict[int, list[Cell]](list)  # the cells to insert before each of the new
    waiting: list[Cell] = []  # own cells after one that is gone: they go before the next that stays
    destination = waiting
    definitions: dict[str, str] = {}
    available: dict[str, dict[str, str]] = {}  # the definitions above each carried cell, by its id
    for k, (cell, origin) in enumerate(zip(edited, find_origins(edited, original), strict=True)):
        old = None if origin is None else original[origin]
        if cell["source"] == _HEADING_CELL:  # of an earlier upgrade
            destination = before[end]
        elif old is None:
            destination.append(_carry(cell, f"own-{k}"))
            available[f"own-{k}"] = definitions
            result.own_cells += 1
        else:
            index, name = find_revision(old, new), exercise_name(old)
            if index is not None:
                before[index] += waiting
                waiting.clear()
            destination = waiting if index is None else before[index + 1]
            if same_text(cell, old):
                pass
            elif index is not None and name and defines(cell, name):
                placed[index] = new[index] | {"source": _answer(cell, old, new[index])}
                available[new[index]["id"]] = definitions
                result.answers += 1
            else:
                before[end].append(_carry(cell | _PLAIN_TEXT, f"own-{k}"))
                result.set_aside += 1
        if cell["cell_type"] == "code":
            definitions = definitions | definitions_in(cell["source"], old["source"] if old else "")
    cells = [each for i, cell in enumerate(placed) for each in (*before[i], cell)]
    cells += [*before[len(new)], *waiting]
    if before[end]:
        cells += [_cell("markdown", _HEADING_CELL, "earlier-copy"), *before[end]]
    result.cells, result.undefined = _supply_definitions(cells, available)
    return result


def _answer(cell: Cell, old_stub: Cell, new_stub: Cell) -> str:
    """Return an answer with the new edition's docstring, and its line that runs the check."""
    source, old, new = cell["source"], old_stub["source"], new_stub["source"]
    docstrings = _DOCSTRING.findall(old), _DOCSTRING.findall(new)
    if len(docstrings[0]) == len(docstrings[1]):
        for was, now in zip(*docstrings, strict=True):
            source = source.replace(was, now)
    was, now = old.splitlines()[-1], new.splitlines()[-1]
    calls = list(re.finditer(rf"^{re.escape(was)}(?=\s*(#.*)?$)", source, re.MULTILINE))
    if not calls:
        return source if now in source else f"{source}\n\n\n{now}"
    return source[: calls[-1].start()] + now + source[calls[-1].end() :]


def _supply_definitions(
    cells: list[Cell], available: dict[str, dict[str, str]]
) -> tuple[list[Cell], set[str]]:
    """Put what a carried cell needs just above it. Also return the names that stay undefined."""
    result, defined, undefined = [], set[str](), set[str]()
    for cell in cells:
        if cell["cell_type"] == "code":
            definitions = available.get(cell["id"], {})
            needed = supply(cell["source"], definitions, defined)
            if needed:
                result.append(_cell("code", "\n".join([_SUPPLIED, *needed]), f"for-{cell['id']}"))
            used = set().union(*map(used_by, [cell["source"], *needed]))
            if gone := (used & definitions.keys()) - defined:
                cell = cell | {"metadata": _tagged(cell["metadata"], _MAY_FAIL)}
            undefined |= gone
            defined |= defined_by(cell["source"])
        result.append(cell)
    return result, undefined


def _carry(cell: Cell, cell_id: str) -> Cell:
    """Return a copy of a learner's cell with no outputs, since the result is signed as trusted."""
    carried = _cell(cell["cell_type"], cell["source"], cell_id)
    if cell["cell_type"] == "code":
        return carried | {"metadata": _tagged(cell["metadata"], _MAY_FAIL)}
    return carried | {key: cell[key] for key in ("metadata", "attachments") if key in cell}


def _cell(cell_type: str, source: str, cell_id: str) -> Cell:
    cell: Cell = {"cell_type": cell_type, "id": cell_id, "metadata": {}, "source": source}
    if cell_type == "code":
        cell.update(metadata={"tags": [_MAY_FAIL]}, outputs=[], execution_count=None)
    return cell


def _tagged(metadata: Cell, tag: str) -> Cell:
    return metadata | {"tags": sorted({*metadata.get("tags", []), tag})}
