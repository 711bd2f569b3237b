"""Trying mutations until the answer passes, and deciding how much that proves."""

import ast
import contextlib
import itertools
import math
from dataclasses import replace
from operator import itemgetter
from typing import Any, NamedTuple

from rnncourse.checker.pointer import Pointer
from rnncourse.checker.repair.candidates import (
    Mutation,
    candidates,
    may_interact,
    moved_to_definition,
)
from rnncourse.checker.repair.closeness import closeness_of, faults_in
from rnncourse.checker.repair.harness import Harness
from rnncourse.checker.repair.program import Location
from rnncourse.checker.repair.value_log import fingerprint
from rnncourse.checker.trials import Trial

TIE_SEARCH_SECONDS = 0.6  # seconds, once there is a repair
TIME_FRACTIONS = (1, 0.6, 0.6, 0.3)  # of the time that is left, for each level of mutations
MAX_PARTIAL_FIXES = 3  # how many partial fixes are tried with a second mutation
PARTIAL = "A change here puts part of the result right, but not all of it."
# A mutation's level is its rule's round, plus one of these offsets for its line.
DIVERGES, UNKNOWN, LOOKS_RIGHT = -1, 0, 1


class Repair(NamedTuple):
    """A mutation that makes the answer pass. Of two, the greater `rank` is believed."""

    mutation: Mutation
    rank: tuple[int, ...]


def find_line(harness: Harness, is_named: bool) -> Pointer | None:
    """Return the line that the evidence points at, or None if it does not settle on one."""
    search = Search.begin(harness)
    if search is None:
        return None
    for level, fraction in enumerate(TIME_FRACTIONS):
        if repairs := search.try_level(level, fraction):
            best = max(repairs, key=lambda repair: repair.rank)
            # Once the mistake is named, a doubtful line would add little, and might mislead.
            repairs += search.rivals_of(best, level) if is_named else []
            needed = best.rank[:2] if is_named else best.rank
            lines = {repair.mutation.line for repair in repairs if repair.rank >= needed}
            return _pointer(best.mutation) if len(lines) == 1 else None
        if level < 2 and (found := _pair(harness, search.partial_fixes(clearly=True)[:1], [0])):
            return found
    if is_named:
        return None
    if found := _pair(harness, search.partial_fixes()[:MAX_PARTIAL_FIXES], [0, 1, 2]):
        return found
    for mutation in search.partial_fixes(clearly=True):
        return replace(_pointer(mutation), idea="", mended="", remark=PARTIAL)
    return None


def _pair(harness: Harness, firsts: list[Mutation], levels: list[int]) -> Pointer | None:
    """Point at the first of these mutations after which a second makes the answer pass."""
    for level, first in itertools.product(levels, firsts):
        one = _pointer(first)
        with harness.mutated(first):
            search = Search.begin(harness)
            for repair in search.try_level(level, 0.4, find_ties=False) if search else []:
                two = _pointer(repair.mutation)
                place = f"line {two.line} of `{two.function}`"
                both = f"{one.mended}\n# and then, at {place}:\n{two.mended}"
                return replace(one, mended=both, remark=f"The fix has a second step, at {place}.")
    return None


def _pointer(mutation: Mutation) -> Pointer:
    loc, mended = mutation.loc, mutation.corrected_text()
    part = loc.text if isinstance(loc.node, ast.expr) else ""
    return loc.source.pointer(loc.node.lineno, part=part, idea=mutation.idea, mended=mended)


class Search:
    """The search for one mutation of the current program. Each is first tried on one case."""

    @classmethod
    def begin(cls, harness: Harness) -> "Search | None":
        """Start a search, or return None if the program passes or had to be stopped."""
        trials = [harness.trial(case) for case in harness.cases]
        failing = [trial for trial in trials if trial and not trial.passed]
        return cls(harness, failing[0], faults_in(trials)) if failing and all(trials) else None

    def __init__(self, harness: Harness, failing: Trial, faults: set[str]) -> None:
        self.harness, self.failing, self.case, self.faults = harness, failing, failing.case, faults
        self.closeness = closeness_of(failing, harness.exercise.tolerance)
        self.yours, self.ours = harness.recorded(self.case), harness.recorded(self.case, True)
        self._offsets = {
            loc: self._level_offset(loc)
            for loc in harness.program.locations()
            if loc.statement is loc and any(n in self.yours.by_node for n in ast.walk(loc.node))
        }
        suspects = [loc for loc, offset in self._offsets.items() if offset == DIVERGES]
        self._offsets |= dict.fromkeys(suspects[1:], UNKNOWN)  # the rest may follow from the first
        self._gains: dict[Mutation, tuple[bool, float]] = {}

    def try_level(self, level: int, fraction: float, find_ties: bool = True) -> list[Repair]:
        """Try the mutations of one level, for up to this fraction of the time that is left."""
        harness, repairs = self.harness, list[Repair]()
        stop_at = (1 - fraction) * harness.time_left
        work = [
            (statement, number)
            for statement, offset in sorted(
                self._offsets.items(), key=lambda pair: (pair[1], len(pair[0].text))
            )
            for number in range(3)
            if max(0, number + offset) == level
        ]
        for mutation in candidates(harness.program, self.yours, work):
            if harness.time_left < stop_at or (repairs and not find_ties):
                break
            if any(mutation.line == repair.mutation.line for repair in repairs):
                continue
            if repair := self._try(mutation):
                repairs.append(repair)
                stop_at = max(stop_at, harness.time_left - TIE_SEARCH_SECONDS)
        return repairs

    def rivals_of(self, repair: Repair, level: int) -> list[Repair]:
        """Look further, for repairs on the lines that share a variable with this one's."""
        own, harness = repair.mutation.loc.statement.node, self.harness
        self._offsets = {
            loc: offset
            for loc, offset in self._offsets.items()
            if loc.node is not own and not hasattr(loc.node, "body") and may_interact(own, loc.node)
        }
        harness.deadline -= max(0, harness.time_left - TIE_SEARCH_SECONDS)
        return [r for later in range(level + 1, 4) for r in self.try_level(later, 1)]

    def partial_fixes(self, clearly: bool = False) -> list[Mutation]:
        """Return the best mutation of each line, among those that brought the result closer.

        One helps clearly if it puts some output right on every case, and spoils none.
        """
        best: dict[Any, Mutation] = {}
        for mutation, (is_clear, _) in sorted(self._gains.items(), key=itemgetter(1), reverse=True):
            if is_clear or not clearly:
                best.setdefault(mutation.line, mutation)
        return list(best.values())

    def _try(self, mutation: Mutation) -> Repair | None:
        """Return the repair, if this is one. Prefer the line that defines a value to its use."""
        if mutation.kind in self.harness.skipped:
            return None
        with contextlib.ExitStack() as stack:
            try:
                stack.enter_context(self.harness.mutated(mutation))
            except (SyntaxError, ValueError, TypeError):  # it does not compile
                return None
            repair = Repair(mutation, self._rank(mutation)) if self._passes(mutation) else None
        if not (earlier := (repair or mutation in self._gains) and moved_to_definition(mutation)):
            return repair
        repair = self._try(earlier) or repair
        if self._gains.get(earlier, (False, -1)) >= self._gains.get(mutation, (True, math.inf)):
            del self._gains[mutation]
        return repair

    def _passes(self, mutation: Mutation) -> bool:
        harness = self.harness
        if not (trial := harness.trial(self.case)):
            return False
        if trial.passed and harness.passes_all_cases():
            return True
        closeness = closeness_of(trial, harness.exercise.tolerance)
        if closeness > self.closeness + 1e-3:
            is_clear = faults_in([trial]) < faults_in([self.failing])
            is_clear = is_clear and faults_in(map(harness.trial, harness.cases)) < self.faults
            self._gains[mutation] = is_clear, round(closeness, 4)
        return False

    def _rank(self, mutation: Mutation) -> tuple[int, ...]:
        """Rank a repair. One that only cancels a mistake leaves earlier values wrong, so is low."""
        statement = mutation.loc.statement
        counterparts = self.harness.recorded(self.case).fingerprints & self.ours.fingerprints
        offset = self._offsets.get(statement, UNKNOWN)
        is_return = isinstance(statement.node, ast.Return)
        only_adds = isinstance(mutation.loc.node, ast.expr) and mutation.wraps_original
        is_plain = not only_adds and not mutation.anchor
        return offset != LOOKS_RIGHT, len(counterparts), is_plain, not is_return

    def _level_offset(self, statement: Location) -> int:
        """Return a line's offset. It looks right if the reference computes the same values."""
        value = getattr(statement.node, "value", statement.node)
        found = {each.fingerprint for each in self.yours.by_node.get(value, ())} - {None}
        right = self.ours.fingerprints - {fingerprint(part.yours) for part in self.failing.wrong}
        if not (isinstance(value, ast.BinOp | ast.Call) and found) or self.failing.error:
            return UNKNOWN
        return LOOKS_RIGHT if found <= right else DIVERGES
