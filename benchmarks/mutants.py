"""Every version of a function that differs from it by one mechanical slip."""

import ast
import copy
import re
from collections.abc import Iterator

# NumPy fills all memory on a list that holds itself, in C, whoever calls it. So does a loop that
# appends to the list that it runs through.
SELF_APPEND = re.compile(r"\b(\w+)\.append\(\1\)|for \w+ in (\w+):\n(?: {8}.*\n)* {8}\2\.append")
OPERATORS: dict[type[ast.operator], list[type[ast.operator]]] = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add, ast.Div, ast.MatMult],
    ast.Div: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.Pow: [ast.Mult],
}


def mutants(source: str) -> list[str]:
    """Change an operator, a sign, a transpose, a name, a key or a number, or drop a term."""
    tree = ast.parse(source)
    nodes = list(ast.walk(tree))
    names = {node.arg for node in nodes if isinstance(node, ast.arg)} - {"self"}
    names |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    keys = {
        ast.unparse(n.slice) for n in nodes if isinstance(n, ast.Subscript) and _is_key(n.slice)
    }
    found: dict[str, None] = {}
    for node in nodes:
        for replacement in _slips(node, sorted(names), sorted(keys)):
            # Seeding deepcopy's memo makes it put the replacement in the node's place.
            mutant = copy.deepcopy(tree, {id(node): replacement})
            found[ast.unparse(ast.fix_missing_locations(mutant))] = None
    return [m for m in found if m != ast.unparse(tree) and not SELF_APPEND.search(m)]


def _slips(node: ast.AST, names: list[str], keys: list[str]) -> Iterator[ast.AST]:
    match node:
        case ast.BinOp(left, operator, right):
            yield from (ast.BinOp(left, op(), right) for op in OPERATORS.get(type(operator), []))
            yield from (left, right, ast.UnaryOp(ast.USub(), node))
            if isinstance(operator, ast.MatMult):
                yield ast.BinOp(ast.Attribute(left, "T"), operator, right)
                yield ast.BinOp(left, operator, ast.Attribute(right, "T"))
        case ast.AugAssign(target, _, value):
            yield from (ast.Assign([target], value), ast.AugAssign(target, ast.Sub(), value))
        case ast.UnaryOp(ast.USub(), inner) | ast.Attribute(inner, "T") | ast.Call(args=[inner]):
            yield inner
        case ast.Name(name, ast.Load()) if name in names:
            yield from (ast.Name(other) for other in names)
        case ast.Subscript(holder, key, ast.Load()) if _is_key(key):
            yield from (ast.Subscript(holder, ast.parse(k, mode="eval").body) for k in keys)
        case ast.Constant(number) if isinstance(number, int | float):
            yield ast.Constant(not number if isinstance(number, bool) else number + 1)


def _is_key(node: ast.AST) -> bool:
    return isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)
