"""What an instructor types and reads, from within the class folder."""

import csv
import io
import zipfile
from functools import cache
from pathlib import Path

from rnncourse.grader.autograde.sandbox import SandboxUnavailable, find_sandbox
from rnnlib.cli import main

NAME = "a1_rnn"


@cache
def has_sandbox():
    try:
        return bool(find_sandbox([]))
    except SandboxUnavailable:
        return False


def run(*arguments, status=0):
    """Where there can be no sandbox, as on Windows, waive it: the notebooks are our own."""
    waives = arguments[0] in ("grade", "assign", "rules", "adjust") and not has_sandbox()
    assert main(["class", *map(str, arguments), *["--no-isolation"] * waives]) == status


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as table:
        return list(csv.DictReader(table))


def grades():
    run("export", 1)
    return {row["student_id"]: row for row in rows_of(Path("reports", f"{NAME}.csv"))}


def column(heading):
    return {key: row[heading] for key, row in grades().items()}


def written(text, name="list.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def draft(key):
    return Path("drafts", NAME, f"{key}.html").read_text(encoding="utf-8")


def feedback(folder, key):
    return (folder.path("feedback", NAME, key) / f"{NAME}.html").read_text(encoding="utf-8")


def fill_sheet(question, copy, marks, separator=","):
    """Fill in a copy of a marking sheet as a spreadsheet would, which drops leading zeros."""
    rows = rows_of(Path("marking", f"{NAME}-{question}.csv"))
    for row in rows:
        row["points"], row["comment"] = marks.get(
            row["student_id"], (row["points"], row["comment"])
        )
        row["student_id"] = row["student_id"].lstrip("0")
    with copy.open("w", encoding="utf-8", newline="") as table:
        writer = csv.DictWriter(table, rows[0], delimiter=separator)
        writer.writeheader()
        writer.writerows(reversed(rows))
    return copy


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()
