"""Reading a table that has headings, as spreadsheets and platforms save it."""

import csv
import io
import re
import unicodedata
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import openpyxl

from rnncourse.errors import CourseError
from rnncourse.grader.submissions.names import simplify
from rnnlib.text import read_text

MAX_BYTES, MAX_ROWS, MAX_TITLE_ROWS = 5_000_000, 20_000, 30
# Headings as `simplify` spells them. Of several ids, the earliest here is used.
HEADINGS = {
    "id": "studentid id idnumber studentnumber studentno sisuserid userid username login "
    "sisloginid loginid netid identifier orgdefinedid matrikelnummer matrikelnr matrnr idnummer "
    "anmeldename numerodetudiant numeroetudiant nodetudiant ndetudiant netudiant matricule "
    "numerodidentification nomdutilisateur identifiant",
    "name": "name fullname student studentname vollstandigername nomcomplet nom",
    "first": "firstname firstnames first givenname givennames forename forenames vorname prenom",
    "last": "lastname last surname familyname nachname familienname nomdefamille",
    "email": "email emailaddress mail studentemail emailadresse courriel adressedecourriel "
    "adresseemail adressemail",
    "canvas": "canvasid canvasuserid",
    "participant": "participant",
    "group": "group gruppe groupe",
    "submitted": "lastmodifiedsubmission zuletztgeandertabgabe dernieremodificationtravailremis",
    "points": "points grade bewertung note",
    "maximum": "maximumgrade bestwertung notemaximale",
    "comment": "comment",
    "code": "rowcode",
}
Rows = list[list[str]]


@dataclass(frozen=True)
class Table:
    """A file's rows. `header_row` is the headings' index, and `columns` has indices by kind."""

    path: Path
    rows: Rows
    separator: str  # empty for a workbook
    header_row: int
    columns: dict[str, list[int]]
    named: Mapping[str, str]  # the headings that the instructor pointed out

    def body(self) -> Iterator[tuple[int, list[str]]]:
        """Yield the rows under the headings, each with its index."""
        headings = self.rows[self.header_row]
        for index, row in enumerate(self.rows[self.header_row + 1 :], start=self.header_row + 1):
            if any(value.strip() for value in row[len(headings) :]):
                raise CourseError(
                    f"{self.path}, row {index + 1}, has more values than there are headings. Put "
                    "quotation marks round any value with a comma in it, or add a heading."
                )
            if row != headings:
                yield index, row + [""] * (len(headings) - len(row))

    def values(self, row: list[str], kind: str) -> list[str]:
        """Return what a row has in the columns of one kind, each on one line."""
        found = (" ".join(row[index].split()) for index in self.columns.get(kind, []))
        return list(filter(None, found))

    def value(self, row: list[str], kind: str) -> str:
        """Return a row's first value in the columns of one kind, or ""."""
        return "".join(self.values(row, kind)[:1])


def read_table(
    path: Path, named: Mapping[str, str] | None = None, encoding: str | None = None
) -> Table:
    """Read a CSV, tab-separated or .xlsx file. `named` gives the heading of any kind of column."""
    named = named or {}
    if unknown := named.keys() - HEADINGS.keys():
        raise CourseError(f"--column takes one of {', '.join(HEADINGS)}, and not {unknown.pop()}.")
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise CourseError(
            f"{path} is over {MAX_BYTES // 10**6} MB. Keep only the columns that are needed."
        )
    tables = [
        Table(path, rows, separator, header_row, _columns(row, named), named)
        for separator, rows in _candidate_parses(path, encoding)
        for header_row, row in enumerate(rows[:MAX_TITLE_ROWS] or [[]])
    ]
    table = max(tables, key=lambda each: (len(each.columns), sum(map(len, each.columns.values()))))
    if lacking := named.keys() - table.columns.keys():
        raise CourseError(f"{path} has no heading {named[lacking.pop()]!r}. Check its spelling.")
    if any(map(any, table.rows[MAX_ROWS:])):
        raise CourseError(f"{path} has over {MAX_ROWS:,} rows. Keep only this class's students.")
    return table


def parse_number(text: str) -> float | None:
    """Read a number with a decimal point or comma."""
    is_number = re.fullmatch(r"\s*-?\d*[.,]?\d+\s*", text)
    return float(text.replace(",", ".")) if is_number else None


def _columns(row: list[str], named: Mapping[str, str]) -> dict[str, list[int]]:
    headings = [simplify(value) for value in row]
    known = {kind: words.split() for kind, words in HEADINGS.items()}
    known |= {kind: [simplify(heading)] for kind, heading in named.items()}
    found = {kind: [headings.index(h) for h in known[kind] if h in headings] for kind in known}
    if "id" in headings and {"sisuserid", "sisloginid"} & {*headings}:
        found["canvas"] = found["canvas"] or [headings.index("id")]
    if found["first"] and not found["last"] and "name" not in named:  # as in Prénom, Nom
        found["last"], found["name"] = found["name"], []
    return {kind: indices for kind, indices in found.items() if indices}


def _candidate_parses(path: Path, encoding: str | None) -> Iterator[tuple[str, Rows]]:
    """Yield the rows of each sheet or, for text, by each separator that spreadsheets use."""
    if path.suffix.lower() == ".xlsx" and path.is_file():
        yield from (("", rows) for rows in _sheets_of(path))
        return
    # Blackboard gives the name .xls to tab-separated text.
    is_old_excel = path.is_file() and path.read_bytes().startswith(b"\xd0\xcf\x11\xe0")
    if is_old_excel or path.suffix.lower() in (".ods", ".numbers"):
        raise CourseError(f"{path} cannot be read. Save it as .xlsx or CSV.")
    text = read_text(path, encoding)
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            yield separator, list(reader)
        except csv.Error as error:
            raise CourseError(f"{path}, row {reader.line_num}: {error}. Save it again.") from None


def _sheets_of(path: Path) -> list[Rows]:
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = (sheet.iter_rows(max_row=MAX_ROWS + 1, max_col=60) for sheet in book)
            return [[list(map(_cell_text, row)) for row in sheet] for sheet in sheets]
    except Exception:  # openpyxl passes on the errors of zipfile, XML and its own checks
        raise CourseError(f"{path} is not a whole .xlsx file. Save it again, or as CSV.") from None


def _cell_text(cell: Any) -> str:
    if isinstance(cell.value, int | float) and cell.value == int(cell.value):
        width = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
        return str(int(cell.value)).zfill(width)
    return "" if cell.value is None else unicodedata.normalize("NFC", str(cell.value))
