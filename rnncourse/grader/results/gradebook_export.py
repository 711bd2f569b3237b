"""Filling one column of a platform's own gradebook file, and leaving every other byte as it is."""

import codecs
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rnncourse.errors import CourseError
from rnncourse.grader.results.grades import GradeRow
from rnncourse.grader.submissions.names import names_agree, simplify
from rnncourse.grader.submissions.platforms import MOODLE
from rnncourse.grader.submissions.roster import Student, StudentIndex, students_in
from rnncourse.grader.submissions.tables import Table, parse_number

# What follows the title in a heading: Canvas's, Brightspace's and Blackboard's.
_AFTER_TITLE = re.compile(r" \(\d+\)$| Points Grade\b.*| ?\[Total Pts:.*")
_MAXIMUM = re.compile(r"(?:MaxPoints|Total Pts): ?(?:up to )?(\d+(?:[.,]\d+)?)")
_BOM_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class FilledGradebook(NamedTuple):
    """The new file, how many grades are in it, and what the instructor should know.

    If it is Moodle's worksheet, `participants` has the entry there of each student with a grade.
    `scaled` has each grade whose column has another maximum, such as "19.4 of 20".
    """

    content: bytes
    grades: int
    remarks: list[str]
    participants: dict[str, Student]
    scaled: dict[str, str]


def fill_gradebook(table: Table, assignment: str, rows: Sequence[GradeRow]) -> FilledGradebook:
    """Put each final total into its student's row, scaled to the column's maximum."""
    if not table.separator:
        raise CourseError(f"{table.path} is a workbook. Download the gradebook as CSV.")
    listed = {student: index for index, student in students_in(table)}
    column, body = _column_for(table, assignment, listed), dict(table.body())
    index, claimed, remarks, values, scaled = StudentIndex(listed), defaultdict(list), [], {}, {}
    for row in (row for row in rows if row.is_final):
        claimed[_match_student(row, index)].append(row)
    sole = {student: matched[0] for student, matched in claimed.items() if len(matched) == 1}
    participants = {row.key: s for s, row in sole.items() if s and s.participant}
    for student, matched in claimed.items():
        if not student or len(matched) > 1:
            for row in matched:
                remarks.append(f"Not filled in: {row.student}, since no one row is surely theirs.")
        elif body[listed[student]][column].strip().upper() == "EX":
            remarks.append(f"Not filled in: {student}, who is excused there.")
        else:
            max_text = _maximum(table, column, body[listed[student]])
            maximum = parse_number(max_text) or matched[0].out_of
            points = f"{round((matched[0].total or 0) * maximum / matched[0].out_of, 2):g}"
            if maximum != matched[0].out_of:
                remarks.append(f"The totals are scaled to that column's maximum, {maximum:g}.")
                scaled[matched[0].key] = f"{points} of {maximum:g}"
            has_comma = "," in max_text or (table.separator == ";" and "." not in max_text)
            values[listed[student]] = points.replace(".", ",") if has_comma else points
    for row in (row for row in rows if row.terms.excused or row.is_held):
        found = _match_student(row, index)
        if found and parse_number(mark := body[listed[found]][column]) is not None:
            excused = f"{row.student} is excused, but has {mark} there. Remove it by hand."
            held = f"{row.student} is held back, and keeps the {mark} that was there."
            remarks.append(excused if row.terms.excused else held)
    if claimed[None] and not values and any(student.participant for student in listed):
        remarks.append("Is this the right worksheet? Moodle's numbers differ for each assignment.")
    content = _with_values(table, column, values)
    return FilledGradebook(content, len(values), list(dict.fromkeys(remarks)), participants, scaled)


def _column_for(table: Table, assignment: str, listed: Mapping[Student, int]) -> int:
    headings = table.rows[table.header_row]
    is_worksheet = any(student.participant for student in listed)
    if "points" in table.named or (is_worksheet and "points" in table.columns):
        return table.columns["points"][0]
    titles = [simplify(_AFTER_TITLE.sub("", heading)) for heading in headings]
    if titles.count(simplify(assignment)) != 1:
        choice = [heading for heading in headings if _AFTER_TITLE.search(heading)] or headings
        raise CourseError(
            f"{table.path} should have one column for {assignment}. Name it with "
            f'--column points="HEADING". It has: {"; ".join(choice[:12])}.'
        )
    return titles.index(simplify(assignment))


def _match_student(row: GradeRow, index: StudentIndex) -> Student | None:
    """Return the gradebook's one student who fits this row's ids, name and account, if any.

    Group work comes under the group's name, with a number that says nothing about a member.
    """
    origin, student = row.outcome.counted.origin, row.student
    labels = [student.email, student.name, *([] if student.canvas else [student.id])]
    fits = [found for found in map(index.lookup, labels) if found]
    names = [student.name, *(each.name for each in set().union(*fits) | index.with_account(origin))]
    is_own = not origin.name or any(names_agree(origin.name, name) for name in names if name)
    has_only_a_number = not fits
    if is_own and origin.platform == MOODLE and any(each.participant for each in index.students):
        fits.append(index.with_account(origin))
    user = student.canvas or origin.canvas_user * is_own
    if user and any(each.canvas for each in index.students):
        fits.append({each for each in index.students if each.canvas == user})
    agreed = set.intersection(*fits) if fits else set()
    if has_only_a_number:
        agreed = {each for each in agreed if _may_be_called(each, student.name, origin.name)}
    return agreed.pop() if len(agreed) == 1 else None


def _may_be_called(listed: Student, *names: str) -> bool:
    return not listed.name or any(names_agree(name, listed.name) for name in names if name)


def _maximum(table: Table, column: int, row: list[str]) -> str:
    canvas = (r[column] for _, r in table.body() if simplify(r[0]) == "pointspossible")
    in_heading = _MAXIMUM.findall(table.rows[table.header_row][column])
    return table.value(row, "maximum") or next(canvas, "") or "".join(in_heading)


def _with_values(table: Table, column: int, values: Mapping[int, str]) -> bytes:
    """Return the file with these values set. Latin-1 keeps all other bytes, in any encoding."""
    content, separator = table.path.read_bytes(), re.escape(table.separator)
    encoding = _BOM_ENCODINGS.get(content[:2], "latin-1")
    field = rf'((?:\ufeff|\xef\xbb\xbf)? *"(?:[^"]|"")*")?([^{separator}\r\n]*)'
    records: list[list[str]] = [[]]
    for match in re.finditer(rf"{field}({separator}|\r*\n|\r|\Z)", content.decode(encoding)):
        records[-1] += [match[0].removesuffix(match[3]), match[3]]
        if match[3] != table.separator:
            records.append([])
    for index, value in values.items():
        if len(records[index]) != 2 * len(table.rows[index]) or len(records[index]) <= 2 * column:
            raise CourseError(f"{table.path}, row {index + 1}, is cut short. Download it again.")
        is_quoted = table.separator in value or records[index][2 * column].startswith('"')
        records[index][2 * column] = f'"{value}"' if is_quoted else value
    return "".join(piece for record in records for piece in record).encode(encoding)
