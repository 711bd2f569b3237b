"""Which notebook variables a cell needs, and which it sets."""

import ast
import symtable
from functools import cache
from typing import NamedTuple


class Names(NamedTuple):
    needs: set  # from other cells, whether at once or when one of its functions is called
    reads: set
    sets: set


@cache
def names_in(source):
    needs, reads, sets = set(), set(), set()
    for statement in ast.parse(source).body:
        top = symtable.symtable(_without_comprehension_targets(statement), "<cell>", "exec")
        own = {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}
        used = {s.get_name() for s in top.get_symbols() if s.is_referenced()} | _inner_reads(top)
        reads_first = isinstance(statement, ast.Assign | ast.AugAssign)
        needs |= used - sets - (set() if reads_first else own)
        reads, sets = reads | used, sets | own
    return Names(needs, reads, sets)


def _inner_reads(table):
    inner = table.get_children()
    direct = {s.get_name() for child in inner for s in child.get_symbols() if s.is_global()}
    return direct.union(*map(_inner_reads, inner))


def _without_comprehension_targets(statement):
    """From Python 3.12 a comprehension has no table of its own, but a generator still does."""

    class AsGenerators(ast.NodeTransformer):
        def visit_ListComp(self, node):
            self.generic_visit(node)
            item = ast.Tuple([node.key, node.value]) if hasattr(node, "key") else node.elt
            return ast.GeneratorExp(item, node.generators)

        visit_SetComp = visit_DictComp = visit_ListComp

    return ast.unparse(AsGenerators().visit(statement))
