"""Class lists, however they were saved."""

import re

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnncourse.errors import CourseError
from rnncourse.grader.submissions.roster import Student, parse_roster
from rnncourse.grader.submissions.tables import read_table

TWO = [Student("007", "Zoë One", "z@example.org"), Student("12", "Two, Jr.", "t@example.org")]


CLEAN = 'Student ID,Name,Email\n007,Zoë One,z@example.org\n12,"Two, Jr.",t@example.org\n'


SEMICOLONS = "Student ID;Name;Email\n007;Zoë One;z@example.org\n12;Two, Jr.;t@example.org\n"


def read_roster(path, **named):
    return parse_roster(read_table(path, named))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        ("sep=;\n" + SEMICOLONS).encode(),
        SEMICOLONS.replace(";", "\t").encode("utf-16"),
        ("Spring term\n\n" + CLEAN + ",,\n\n").encode(),
        CLEAN.replace("007", '"=""007"""').replace("Student ID", " STUDENT_ID ").encode(),
        (CLEAN + CLEAN).encode(),
        *(
            (CLEAN + footer).encode()
            for footer in ("Total: 2", "Total,2,", ",TOTAL:,2", "2 students", "Printed: 2 May 2026")
        ),
        b"Student ID,Name,Surname,Email\n007,Zo\xc3\xab One,One,z@example.org\n"
        b'12,"Two,",Jr.,t@example.org\n',
        *(
            f"{headings}\nZoë;One;007;z@example.org\nTwo,;Jr.;12;t@example.org".encode()
            for headings in (
                "Vorname;Nachname;Matrikelnummer;E-Mail",
                "Name;Surname;Student ID;Email",
                "Vorname;Name;Matr.-Nr.;E-Mail-Adresse",
                "Prénom;Nom;Numéro d’étudiant;Courriel",
            )
        ),
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(content, tmp_path):
    (tmp_path / "roster.csv").write_bytes(content)
    assert read_roster(tmp_path / "roster.csv") == TWO


def test_a_name_that_is_like_a_footer_is_kept(tmp_path):
    text = "id,name,surname\n1,Total,Count\n2,Ali,Ali\n3,,\n"
    (tmp_path / "roster.csv").write_text(text, encoding="utf-8")
    assert [s.name for s in read_roster(tmp_path / "roster.csv")] == ["Total Count", "Ali Ali", ""]


def test_a_workbook_is_read_from_the_sheet_that_has_the_list(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in [["ID", "Name", "E-mail"], *([s.id, s.name, s.email] for s in TWO)]:
        sheet.append(row)
    sheet["A2"], sheet["A3"] = 7, 12.0
    sheet["A2"].number_format = "000"
    book.save(tmp_path / "roster.xlsx")
    assert read_roster(tmp_path / "roster.xlsx") == TWO


def test_any_other_heading_can_be_named(tmp_path):
    (file := tmp_path / "roster.csv").write_text("Номер;Имя\n007;Zoë One\n", encoding="utf-8")
    assert read_roster(file, id="номер", name="Имя") == [Student("007", "Zoë One")]
    with pytest.raises(CourseError, match="no heading 'Nr'"):
        read_roster(file, id="Nr")


def test_canvas_and_moodle_lists(tmp_path):
    file = tmp_path / "roster.csv"
    canvas = "Student,ID,SIS User ID,Quiz\n    Points Possible,,,10\n"
    canvas += '"One, Zoë",55,s1,\n"Student, Test",9,,\n'
    file.write_text(canvas, encoding="utf-8")
    assert read_roster(file) == [Student("55", "One, Zoë", aliases=("s1",), canvas="55")]
    file.write_text("First name,Surname,ID number,Email address\nZoë,One,,z@example.org\n", "utf-8")
    assert read_roster(file) == [Student("z@example.org", "Zoë One", "z@example.org")]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("7,One\n", "no row of headings"),
        ("id,name\n", "no students"),
        ("id,name\n7,One\n7,Two\n", "row 3, is the second student"),
        ("id,name\n7,Two, Jr.\n", "row 2, has more values"),
        ("id,name\n7,One\nEnd of report\n", "row 3, has only"),
        ("id,name\n" + "7,One\n" * 10**6, "over 5 MB"),
    ],
    ids=range(6),
)
def test_a_bad_roster_is_explained(text, says, tmp_path):
    (tmp_path / "roster.csv").write_text(text, encoding="utf-8")
    with pytest.raises(CourseError, match=says):
        read_roster(tmp_path / "roster.csv")


@given(st.text(min_size=1), st.text(min_size=1))
def test_any_id_makes_a_safe_folder_name_of_its_own(one, other):
    assert re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.@-]*", Student(one).key)
    assert (Student(one).key == Student(other).key) == (one == other)
