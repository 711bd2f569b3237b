"""Where no fix is found: the first line whose value has no counterpart in the reference."""

import ast
from collections.abc import Callable

import numpy as np

from rnncourse.checker.repair.program import Location, Program
from rnncourse.checker.repair.value_log import (
    Fingerprint,
    LogEntry,
    ValueLog,
    copied,
    fingerprint,
    instrumented,
)


def first_divergence(
    program: Program, yours: ValueLog, ours: ValueLog, is_better: Callable[[], bool]
) -> Location | None:
    """Find an expression that makes a wrong value out of right ones.

    A value with no counterpart may only be another way to the answer. So one of the reference's is
    put in its place, and it counts as wrong only if a wrong output then comes right.
    """
    lacking = {
        tuple(entry.fingerprint for entry in run): run
        for run in ours.by_node.values()
        if any(entry.fingerprint not in yours.fingerprints for entry in run)
    }
    suspects = []
    for loc in program.locations():
        run = yours.by_node.get(loc.node, [])
        unmatched = next(
            (entry for entry in run if entry.fingerprint not in ours.fingerprints), None
        )
        is_computed = isinstance(loc.node, ast.BinOp | ast.UnaryOp | ast.Call)
        if unmatched and is_computed and _reads_right_values(loc, unmatched.time, yours, ours):
            suspects.append((unmatched.time, loc, run))
    for _, loc, run in sorted(suspects, key=lambda suspect: suspect[0]):
        for right in lacking.values():
            if _are_alike(run, right):
                values = (copied(entry.value) for entry in right * 2)  # some answers are run twice
                with instrumented(program, [loc], lambda _, own, given=values: next(given, own)):  # type: ignore[misc]
                    if is_better():
                        return loc
    return None


def _reads_right_values(loc: Location, until: int, yours: ValueLog, ours: ValueLog) -> bool:
    """Tell whether all its inputs match the reference's. A helper's result counts as an input."""
    helpers = {function.node.name for function in yours.variables}
    inputs = [
        node
        for node in ast.walk(loc.node)
        if (isinstance(node, ast.Name | ast.Subscript) and node is not loc.node)
        or (isinstance(node, ast.Call) and ast.unparse(node.func) in helpers)
    ]
    read = (
        entry for node in inputs for entry in yours.by_node.get(node, ()) if entry.time <= until
    )
    return all(_fingerprints(entry) <= ours.fingerprints for entry in read)


def _fingerprints(entry: LogEntry) -> set[Fingerprint | None]:
    """Return the fingerprint of a value, or of each array in it if it is a list."""
    if not isinstance(entry.value, list):
        return {entry.fingerprint}
    return {fingerprint(each) for each in entry.value if not np.isscalar(each)}


def _are_alike(run: list[LogEntry], other: list[LogEntry]) -> bool:
    if len(run) != len(other) or not any(entry.fingerprint for entry in other):
        return False
    return np.shape(run[0].value) == getattr(other[0].value, "shape", ())
