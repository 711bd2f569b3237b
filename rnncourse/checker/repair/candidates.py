"""Applying the table of rules to one program, which gives its candidate mutations."""

import ast
import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from rnncourse.checker.repair.mutations import MOVED, RULES
from rnncourse.checker.repair.program import Location, Program
from rnncourse.checker.repair.site import Site, names_in_scope
from rnncourse.checker.repair.value_log import ValueLog

MAX_MOVE = 4  # lines


class EditKind(NamedTuple):
    """The mutations of one line that share an idea, named so that another process can find them."""

    function: str
    line: int
    idea: str


@dataclass(frozen=True, eq=False)
class Mutation:
    """New nodes for one location. A statement that moves also has an `anchor`, where it arrives."""

    loc: Location
    new: Any
    idea: str
    anchor: Location | None = None
    is_after: bool = False

    @property
    def line(self) -> tuple[Any, int]:
        """Its function's source, and its line there."""
        return self.loc.source, self.loc.node.lineno

    @property
    def kind(self) -> EditKind:
        """If one mutation crashes the worker, others of its kind are likely to."""
        return EditKind(self.loc.source.function.__qualname__, self.loc.node.lineno, self.idea)

    @contextlib.contextmanager
    def applied(self) -> Iterator[None]:
        """Change the syntax tree within the block."""
        with contextlib.ExitStack() as stack:
            stack.enter_context(self.loc.replaced_with(self.new))
            if self.anchor:
                pair = [self.loc.node, self.anchor.node]
                stack.enter_context(
                    self.anchor.replaced_with(pair[::-1] if self.is_after else pair)
                )
            yield

    @property
    def wraps_original(self) -> bool:
        """Whether the new expression has the whole of the old one in it."""
        return ast.unparse(self.loc.node) in ast.unparse(self.new)

    def corrected_text(self) -> str:
        """Return the statement as it becomes."""
        statement = self.loc.statement
        if self.anchor:
            side, line = "after" if self.is_after else "before", _first_line(self.anchor.node)
            inside = " the whole of" * (self.is_after and hasattr(self.anchor.node, "body"))
            return f"Move it to just {side}{inside}: {line}"
        if statement is not self.loc:
            if "\n" in statement.text and not hasattr(statement.node, "body"):
                return f"In place of that part, write: {_first_line(self.new)}"
            with self.applied():
                return _first_line(statement.node)
        lines = [_first_line(node) for node in self.new]
        return "Leave it out." if lines == ["pass"] else "\n".join(lines)


def candidates(
    program: Program, values: ValueLog, work: list[tuple[Location, int]]
) -> Iterator[Mutation]:
    """Yield the mutations of each `(statement, round)`, by the rules of that round."""
    known = {function: names_in_scope(function, values) for function in program.functions}
    for statement, round_number in work:
        own = [loc for loc in statement.walk() if loc.statement is statement]
        sites = [Site(loc, values, known[loc.function]) for loc in own]
        tried = {(site.loc, site.text) for site in sites}
        for rule in (rule for rule in RULES if rule.round == round_number):
            for site in sites:
                for rewritten in filter(None, rule.rewrite(site)):
                    text = rewritten if isinstance(rewritten, str) else ast.unparse(rewritten)
                    if (site.loc, text) not in tried and (new := _parsed(rewritten, site.loc)):
                        tried.add((site.loc, text))
                        yield Mutation(site.loc, new, rule.idea)
        if round_number == 0:
            yield from _moves(statement)


def moved_to_definition(mutation: Mutation) -> Mutation | None:
    """For a mutation of a variable, return the same one on the line that computes it."""
    used, function = mutation.loc.node, mutation.loc.function
    is_returned = mutation.loc.parent and isinstance(mutation.loc.parent.node, ast.Return)
    if not isinstance(used, ast.Name) or not isinstance(used.ctx, ast.Load) or is_returned:
        return None
    uses = [loc for loc in function.walk() if getattr(loc.node, "id", "") == used.id]
    match [loc.parent for loc in uses if isinstance(loc.node.ctx, ast.Store)]:
        case [Location(node=ast.Assign(value=ast.BinOp() | ast.Call() as value)) as statement]:
            loc = next(loc for loc in statement.walk() if loc.node is value)
            computed, name = f"({ast.unparse(value)})", rf"(?<![.'\w]){used.id}\b"
            new = re.sub(name, lambda _: computed, ast.unparse(mutation.new))
            return Mutation(loc, _parsed(new, loc), mutation.idea)
    return None


def _moves(statement: Location) -> Iterator[Mutation]:
    node = statement.node
    if not isinstance(node, ast.Assign | ast.AugAssign | ast.Expr | ast.Return):
        return
    gap = [ast.copy_location(ast.Pass(), node)]
    for anchor in statement.function.walk():
        if not (isinstance(anchor.node, ast.stmt) and anchor.parent and statement.parent):
            continue
        is_after = anchor.node.lineno > node.lineno
        crosses_a_block = anchor.parent.node is not statement.parent.node
        is_near = abs(anchor.node.lineno - node.lineno) <= MAX_MOVE
        if anchor.node is node or not (is_near or crosses_a_block):
            continue
        if isinstance(node, ast.Return) and not crosses_a_block:  # it would only hide other lines
            continue
        is_just_before = not crosses_a_block and statement.index == (anchor.index or 0) + 1
        if is_just_before and not hasattr(anchor.node, "body"):  # that one's move is the same
            continue
        if crosses_a_block or may_interact(node, anchor.node):
            for side in {is_after, not is_after} if crosses_a_block else {is_after}:
                yield Mutation(statement, gap, MOVED, anchor, side)


def may_interact(a: ast.stmt, b: ast.stmt) -> bool:
    """Tell whether one statement may change what the other reads."""

    def names(node: ast.AST) -> set[str]:
        return {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}

    def assigned(node: Any) -> set[str]:
        return names(node.targets[0]) if isinstance(node, ast.Assign) else names(node)

    are_calls = isinstance(a, ast.Expr) and isinstance(b, ast.Expr)
    return are_calls or bool(assigned(a) & names(b) or assigned(b) & names(a))


def _parsed(rewritten: Any, loc: Location) -> Any:
    """Return nodes at the old one's position, so that a second mutation finds its line."""
    is_statement = isinstance(loc.node, ast.stmt)
    if not isinstance(rewritten, str):
        if not hasattr(rewritten, "lineno"):
            ast.fix_missing_locations(ast.copy_location(rewritten, loc.node))
        return [rewritten] if is_statement else rewritten
    try:
        tree: Any = ast.parse(rewritten, mode="exec" if is_statement else "eval")
    except SyntaxError:
        return None
    for node in ast.walk(tree):
        ast.copy_location(node, loc.node)
    return tree.body


def _first_line(node: ast.AST) -> str:
    line = ast.unparse(node).partition("\n")[0]
    return line if '"' in line else line.replace("'", '"')
