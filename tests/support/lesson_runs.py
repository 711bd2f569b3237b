"""One run of each lesson serves nbval, the claims and the solutions.

nbval runs the reading copy and compares its outputs. Each claim runs at its place in between. Then,
in the same kernel, the exercises are solved.
"""

from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell
from nbval.plugin import IPyNbCell, IPyNbFile

from tools.sources import SOURCES, exercise_in, has_tag, with_claims

from cell_names import names_in

HELPERS = "__import__('in_kernel')"  # binds no name that the lesson could come to lean on


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(file_path, parent):
    collectors = yield
    if file_path.parent != SOURCES.parent:
        return collectors
    return [Lesson.from_parent(parent, path=each.path) for each in collectors]


class Lesson(IPyNbFile):
    """nbval's own cells, and ours among them."""

    def collect(self):
        source = SOURCES / f"{self.path.stem}.py"
        stored = super().collect()
        cells = code_cells(source)
        for place, cell in enumerate(cells):
            if has_tag(cell, "claim"):
                later = (c for c in cells[place:] if not has_tag(c, "claim"))
                needed = sorted(set().union(*(names_in(c.source).needs for c in later)))
                code = (
                    f"_restore = {HELPERS}.remember(globals(), {needed})\n{cell.source}\n_restore()"
                )
                yield self._added(f"Claim {place}", code)
            elif item := next(stored, None):
                yield item
        yield from stored  # if it is stale, which a test of its own reports
        solved = [cell for cell in code_cells(source, solved=True) if has_tag(cell, "exercise")]
        for cell in solved:
            name = exercise_in(cell).name
            yield self._added(f"Solution {name}", cell.source, f"`{name}` passes.")
        lesson, count = int(source.name[:2]), len(solved)
        code = f"{HELPERS}.expect_solutions_in_use(globals(), {lesson})\nprint(progress({lesson}))"
        yield self._added("Solved", code, f"passed so far: {count} of {count}")

    def setup(self):
        super().setup()
        self.kernel.kc.execute_interactive(
            f"__import__('sys').path.append({str(Path(__file__).parent)!r})", silent=True
        )

    def _added(self, name, code, says=None):
        options = dict.fromkeys(["skip", "check", "check_exception"], False)
        cell = new_code_cell(code, metadata={"says": says})
        return AddedCell.from_parent(self, name=name, cell_num=-1, cell=cell, options=options)


class AddedCell(IPyNbCell):
    """A cell with no stored output. It must not raise, and may have something that it must say."""

    def runtest(self):
        super().runtest()
        said = "".join(
            out.get("text") or out.data.get("text/plain", "") for out in self.test_outputs
        )
        if (says := self.cell.metadata.says) and (
            says not in said or "[Used the reference" in said
        ):
            self.raise_cell_error(f"It should say {says!r} with no help from the reference", said)

    def reportinfo(self):
        return self.path, 0, f"{self.path.name}::{self.name}"


def code_cells(source, solved=False):
    return [cell for cell in with_claims(source, solved=solved).cells if cell.cell_type == "code"]
