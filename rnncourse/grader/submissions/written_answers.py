"""Finding the written answers in a notebook that began as any release of the handout.

Cells are known by their text. Their ids get lost and copied, and shift when a cell is added.
"""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from nbformat import NotebookNode

from rnncourse.grader.submissions.notebook import NotebookCell

TEXT_STUB = "YOUR ANSWER HERE"
MIN_SIMILARITY = 0.7  # the share of their words that two versions of a line have in common


class _HandoutCell(NamedTuple):
    lines: list[str]
    words: set[str]
    question: str  # the question whose answer goes under this cell, if any


def written_answers(
    cells: Sequence[NotebookCell],
    handouts: Sequence[Sequence[NotebookNode]],
    questions: Collection[str],
) -> tuple[dict[str, str], bool]:
    """Gather each answer from its own cell, and from any that the student added beside it.

    Also tell whether they wrote any prose that is under no question.
    """
    given, texts = _handout_cells(handouts, questions), {name: list[str]() for name in questions}
    current, has_stray, since_given = "", False, list[str]()
    for cell in cells:
        text = cell.source
        if cell.grade_id in questions:
            current = cell.grade_id
            texts[current] += since_given  # they are above the stub, and the question is gone
            since_given = []
        elif cell.grade_id.startswith("answer-") or (found := _original_of(text, given)):
            has_stray, since_given = has_stray or bool(since_given), []
            is_code = cell.grade_id.startswith("answer-")
            current, text = ("", "") if is_code or not found else (found[0].question, found[1])
        text = cell.with_images(text.replace(TEXT_STUB, "").strip())
        if text and current:
            texts[current].append(text)
        elif text and not cell.is_code:
            since_given.append(text)
    answers = {name: "\n\n".join(dict.fromkeys(parts)) for name, parts in texts.items()}
    return answers, has_stray or bool(since_given)


def _handout_cells(
    handouts: Sequence[Sequence[NotebookNode]], questions: Collection[str]
) -> dict[str, _HandoutCell]:
    given: dict[str, _HandoutCell] = {}
    for handout in handouts:
        for cell, following in zip(handout, [*handout[1:], None], strict=True):
            text = cell.source.strip()
            question = following.id if following and following.id in questions else ""
            if text and cell.id not in questions and (question or text not in given):
                lines = [line.strip() for line in text.splitlines() if line.strip()]
                given[text] = _HandoutCell(lines, _words(text), question)
    return given


def _original_of(text: str, given: dict[str, _HandoutCell]) -> tuple[_HandoutCell, str] | None:
    """Return the handout's cell that this is a version of, and what the student added to it."""
    if text.strip() in given:
        return given[text.strip()], ""
    words = _words(text)
    near = [each for each in given.values() if len(words & each.words) > len(each.words) / 2]
    for original in sorted(near, key=lambda each: -len(words & each.words)):
        added = [_added_text(line, original.lines) for line in text.splitlines()]
        rest = "\n".join(line for line in added if line is not None)
        if len(text.split()) - len(rest.split()) > len(" ".join(original.lines).split()) / 2:
            return original, rest
    return None


def _added_text(line: str, originals: Sequence[str]) -> str | None:
    for original in originals:
        if line.strip().startswith(original):
            return line.strip().removeprefix(original) or None
    words = _words(line)
    similarities = (len(words & theirs) / len(words | theirs) for theirs in map(_words, originals))
    return None if words and any(each >= MIN_SIMILARITY for each in similarities) else line


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
