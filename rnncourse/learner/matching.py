"""Matching the cells of an edited lesson to its original, and those to a new edition's."""

import functools
import re
from itertools import pairwise

from rnncourse.learner.editions import Cell

CHECK_CALL = re.compile(r"check(?:ed)?\((\w+)\)\Z")  # how an exercise's cell ends
# The least share of word pairs that makes a cell an edit of another, or its revision.
EDITED, REVISED = 0.5, 0.2


def exercise_name(cell: Cell) -> str | None:
    """Return the name of the exercise that a lesson's cell sets, if it sets one."""
    call = CHECK_CALL.search(cell["source"])
    return call[1] if call and defines(cell, call[1]) else None


def defines(cell: Cell, name: str) -> bool:
    """Say whether a cell gives `name` a value, other than by checking it."""
    pattern = rf"^((def|class) +{name}\b|{name} *=(?!=| *(checked|yours_or_reference)\())"
    return cell["cell_type"] == "code" and bool(re.search(pattern, cell["source"], re.MULTILINE))


def same_text(one: Cell, other: Cell) -> bool:
    """Say whether two cells differ in nothing but blank lines and line endings."""
    return _lines(one["source"]) == _lines(other["source"])


def find_origins(edited: list[Cell], original: list[Cell]) -> list[int | None]:
    """Return, for each edited cell, its index in the original, or None if the learner added it."""
    origins = [
        next((i for i, old in enumerate(original) if same_text(cell, old)), None) for cell in edited
    ]
    for i, stub in enumerate(original):
        if name := exercise_name(stub):
            ranks = [
                (_calls_check(cell, name), cell.get("id") == stub["id"], k)
                for k, cell in enumerate(edited)
                if origins[k] is None and defines(cell, name)
            ]
            # Beside an untouched exercise, only a cell that is checked counts as its answer.
            if ranks and (max(ranks)[0] or i not in origins):
                origins[max(ranks)[-1]] = i
    missing = [i for i in range(len(original)) if i not in origins]
    for k, cell in enumerate(edited):
        if origins[k] is None:
            scores = [(_edit_score(cell, original[i]), i) for i in missing]
            score, origin = max(scores, default=(0, 0))
            origins[k] = origin if score >= EDITED else None
    return origins


def find_revision(old: Cell, new: list[Cell]) -> int | None:
    """Return the index of the cell that takes the place of `old` in a new edition, if one does."""
    name = exercise_name(old)
    scores = [
        (1 if name or same_text(old, cell) else _overlap(old, cell, of_longer=True), i)
        for i, cell in enumerate(new)
        if exercise_name(cell) == name
    ]
    score, index = max(scores, default=(0, 0))
    return index if score >= REVISED else None


def _calls_check(cell: Cell, name: str) -> bool:
    return bool(re.search(rf"\bcheck(ed)?\({name}\)", cell["source"]))


def _edit_score(cell: Cell, old: Cell) -> float:
    """Score how likely `cell` is an edit of `old`: by its id, or by its words if that was lost."""
    return (cell.get("id") == old["id"]) + _overlap(cell, old, of_longer=False)


def _overlap(one: Cell, other: Cell, *, of_longer: bool) -> float:
    """Return the share of the longer or the shorter cell's word pairs that both cells have."""
    shorter, longer = sorted((_word_pairs(one["source"]), _word_pairs(other["source"])), key=len)
    if one["cell_type"] != other["cell_type"] or not shorter:
        return 0
    return len(shorter & longer) / len(longer if of_longer else shorter)


@functools.lru_cache(maxsize=1024)
def _word_pairs(source: str) -> set[tuple[str, str]]:
    return set(pairwise(re.findall(r"\w+", source)))


@functools.lru_cache(maxsize=1024)
def _lines(source: str) -> list[str]:
    return [line.rstrip() for line in source.splitlines() if line.strip()]
