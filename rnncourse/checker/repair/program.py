"""An answer as syntax trees, in which one node at a time can be replaced and the result run."""

import ast
import contextlib
import copy
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType
from typing import Any

from rnncourse.checker.sources import Source


@dataclass(eq=False)
class Location:
    """A syntax node and its position: `parent.node.field`, at `index` if that is a list."""

    node: Any
    source: Source
    parent: "Location | None" = None
    field: str = ""
    index: int | None = None

    @property
    def statement(self) -> "Location":
        """The statement that this is, or is a part of."""
        return self if isinstance(self.node, ast.stmt) or not self.parent else self.parent.statement

    @property
    def function(self) -> "Location":
        """The outermost `def` around this."""
        return self.parent.function if self.parent else self

    @property
    def text(self) -> str:
        """What the learner wrote here."""
        return ast.get_source_segment(self.source.text, self.node) or ""

    def walk(self) -> Iterator["Location"]:
        """Yield this location, and every statement and expression inside it."""
        if isinstance(self.node, ast.stmt | ast.expr):
            yield self
        for field, value in ast.iter_fields(self.node):
            if isinstance(self.node, ast.FunctionDef) and field != "body":
                continue
            for index, child in enumerate(value) if isinstance(value, list) else [(None, value)]:
                if isinstance(child, ast.AST) and not isinstance(child, ast.pattern):
                    yield from Location(child, self.source, self, field, index).walk()

    @contextlib.contextmanager
    def replaced_with(self, new: Any) -> Iterator[None]:
        """Put another node here within the block. A statement may be replaced by a list."""
        assert self.parent
        old = getattr(self.parent.node, self.field)
        if self.index is not None:
            nodes = new if isinstance(new, list) else [new]
            new = [*old[: self.index], *nodes, *old[self.index + 1 :]]
        setattr(self.parent.node, self.field, new)
        try:
            yield
        finally:
            setattr(self.parent.node, self.field, old)


class Program:
    """The trees of some functions. Installing a tree changes what its function does."""

    def __init__(self, sources: list[Source]) -> None:
        self.functions = [Location(ast.parse(source.text).body[0], source) for source in sources]

    def locations(self) -> list[Location]:
        """Return every statement and expression, of the current trees."""
        return [loc for function in self.functions for loc in function.walk() if loc.parent]

    @contextlib.contextmanager
    def installed(self, *changed: Location) -> Iterator[None]:
        """Within the block, give these functions the code of their current trees."""
        before = [loc.source.function.__code__ for loc in changed]
        try:
            for loc in changed:
                loc.source.function.__code__ = _compiled(loc)
            yield
        finally:
            for loc, code in zip(changed, before, strict=True):
                loc.source.function.__code__ = code


def _compiled(function: Location) -> CodeType:
    tree = copy.copy(function.node)
    # The new code must enclose the very variables that the old did, whether it uses them or not.
    enclosed = ", ".join(function.source.function.__code__.co_freevars)
    module: Any = ast.parse(f"def outer({enclosed}): {'nonlocal' * bool(enclosed)} {enclosed or 0}")
    outer = module.body[0]
    tree.name, tree.body, outer.body = "<edited>", [*outer.body, *tree.body], [tree]
    code = compile(module, "<edited>", "exec")
    for name in ("outer", tree.name):
        code = next(c for c in code.co_consts if getattr(c, "co_name", None) == name)
    return code
