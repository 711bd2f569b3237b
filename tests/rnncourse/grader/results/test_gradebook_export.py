"""Filling a platform's own file."""

import pytest

from rnncourse.grader.autograde.outcome import GRADED, Outcome
from rnncourse.grader.results.gradebook_export import fill_gradebook
from rnncourse.grader.results.grades import GradeRow
from rnncourse.grader.submissions.roster import Student
from rnncourse.grader.submissions.tables import read_table
from rnncourse.grader.terms import Terms

BLACKBOARD = '"Last Name"\t"First Name"\t"Username"\t"a1_rnn [Total Pts: 10 Score] |900"\r\n'
FILES = {
    "Brightspace": (
        "OrgDefinedId,a1_rnn Points Grade,End-of-Line Indicator\n#007,{},#\n#8,,#\n",
        "82.5",
    ),
    "Blackboard": ("\ufeff" + BLACKBOARD + '"One"\t"Zoë"\t"007"\t"{}"\r\n', "8.25"),
    "French": (
        'Identifiant;Nom complet;Note;Note maximale;Avis\nParticipant501;Zoë One;{};20,00;"a\n;b"',
        "16,5",
    ),
    "Canvas": (
        "LastName,FirstName,ID,SIS User ID,Section,A1 RNN (900)\n    Points Possible,,,,,100.00\n"
        "Two,Student,007,8,S,\nOne,Zoë,11,007,S,{}\n",
        "82.5",
    ),
}


def row(student, file="a1_rnn.ipynb"):
    return GradeRow(student.key, student, Outcome(GRADED, file), Terms(), 100, {"all": 82.5})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
@pytest.mark.parametrize("platform", FILES)
def test_one_value_changes_and_no_other_byte(platform, encoding, tmp_path):
    text, points = FILES[platform]
    text = "\ufeff" + text.removeprefix("\ufeff")
    (file := tmp_path / "grades.xls").write_bytes(text.format("").encode(encoding))
    filled = fill_gradebook(read_table(file), "a1_rnn", [row(Student("007", "Zoë One"))])
    assert filled.content == text.format(points).encode(encoding)


def test_a_grade_goes_to_no_row_by_guess(tmp_path):
    (file := tmp_path / "grades.csv").write_text(FILES["Canvas"][0].format(""), encoding="utf-8")
    for rows in (
        [row(Student("8", "Zoë One"))],
        [row(Student("x", "Zoë One"), "onezoe_99_7001_a.ipynb")],
        [row(Student("x", "Zoë One")), row(Student("y", "Zoë One"))],
    ):
        filled = fill_gradebook(read_table(file), "a1_rnn", rows)
        assert filled.content == file.read_bytes() and len(filled.remarks) == len(rows)


@pytest.mark.parametrize(
    ("platform", "file", "canvas"),
    [
        ("Canvas", "{}_11_7001_a.ipynb", "11"),
        ("French", "{}_501_assignsubmission_file_a.ipynb", ""),
    ],
)
def test_an_accounts_number_needs_the_name_to_agree(platform, file, canvas, tmp_path):
    (path := tmp_path / "grades.csv").write_text(FILES[platform][0].format(""), encoding="utf-8")
    for name, grades in {"teamred": 0, "onezoe": 1}.items():
        rows = [row(Student("x", name, canvas=canvas), file.format(name))]
        assert fill_gradebook(read_table(path), "a1_rnn", rows).grades == grades
