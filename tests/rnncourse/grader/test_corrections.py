"""What an instructor corrects, or does in the wrong order."""

from pathlib import Path

import pytest

from instructor import NAME, column, grades, rows_of, run, written

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("remembered")]
CANVAS = (
    "Student,ID,SIS User ID,a1_rnn (900)\n"
    '"One, Student",11,1,\n"Two, Student",12,2,\n"Three, Student",13,3,55\n'
)
MOODLE = "Identifier,Full name,Email address,Grade,Last modified (submission)\n"


@pytest.mark.parametrize("wrong", ["12", "13"])
def test_an_assignment_to_the_wrong_student_is_undone_whole(deliver, capsys, wrong):
    files = {"stranger_99_701_a.ipynb": ["Mine.", "1"], "twostudent_12_702_a.ipynb": ["Two's."]}
    deliver(files, "--roster", written(CANVAS))
    (stray,) = (key for key in grades() if key.startswith("unknown-"))
    run("mark", 1, stray, "bound", 4, "--comment", "Half.")
    run("mark", 1, "12", "leaking", 10)
    before = grades()
    run("assign", 1, stray, wrong)
    assert "pointed elsewhere" in capsys.readouterr().out
    run("assign", 1, stray, "--undo")
    assert grades() == before

    run("assign", 1, stray, wrong)
    deliver(files := files | {"stranger_99_703_b.ipynb": ["Mine.", "1"]})
    run("assign", 1, stray, "--undo")
    deliver(files)
    assert grades()[wrong]["total"] == before[wrong]["total"]
    run("assign", 1, stray, "11")
    assert column("bound") == {"11": "4", "12": "", "13": ""}
    assert "number 2 of 2" in str(grades()["11"])
    run("assign", 1, "12", "--undo", status=1)


def test_a_group_shares_what_one_member_hands_in_now_and_later(deliver):
    deliver({"onestudent_11_701_a.ipynb": ["Ours."]}, "--roster", written(CANVAS))
    run("assign", 1, "11", "11", "12")
    deliver({"onestudent_11_702_final.ipynb": ["Ours, anew."]})
    assert [name[-11:] for name in column("counted").values()] == ["final.ipynb"] * 2 + [""]
    run("assign", 1, "11", "--undo")
    assert column("status") == {"11": "graded", "12": "missing", "13": "missing"}


def test_a_roster_that_comes_late_takes_over_the_rows_and_their_marks(deliver):
    files = {"Student One_5_assignsubmission_file/a.ipynb": ["1"], "onetwo_88_701_a.ipynb": ["2"]}
    deliver(files)
    run("mark", 1, "Student One", "bound", 10)
    deliver(files, "--roster", written("id,name\n1,Student One\n2,Two One\n3,Three\n"))
    assert column("total") == {"1": "90", "2": "80", "3": ""}


def test_someone_who_left_keeps_their_row_beside_a_namesake(deliver):
    run("init", ".", "--roster", written(CANVAS + '"One, Student",14,4,\n'))
    deliver({"onestudent_14_701_a.ipynb": ["Bye."]}, "--roster", written(CANVAS))
    assert column("total") == {"11": "", "12": "", "13": "", "14": "80"}


def test_a_worksheet_that_is_old_or_anothers_gives_no_time(deliver, capsys):
    def sheet(day, number=5):
        row = f'Participant {number},One,one@example.org,,"Monday, {day} March 2026, 9:05 AM"\n'
        return "--worksheet", written(MOODLE + row)

    run("rules", 1, "--due", "2026-03-02", "--late-penalty", 10, "--count", "latest")
    deliver({"One_5_assignsubmission_file/a.ipynb": ["First."]}, *sheet(2))
    again = {"One_5_assignsubmission_file/b.ipynb": ["Second."]}
    deliver(again, *sheet(3, number=6), status=1)
    assert "this one's worksheet" in capsys.readouterr().err
    for _ in range(2):
        deliver(again, *sheet(2))
        (row,) = grades().values()
        assert row["counted"] == "b.ipynb" and "Nothing says when" in row["notes"]
    deliver(again, *sheet(3))
    assert list(column("late_penalty").values()) == ["10"]


def test_a_time_that_was_given_outlives_a_new_download_and_can_be_cleared(deliver, capsys):
    files = {"A_one_attempt_2026-03-04-09-00-00_a.ipynb": ["Late."]}
    run("rules", 1, "--due", "2026-03-02", "--late-penalty", 10, "--count", "latest")
    deliver(files)
    run("adjust", 1, "one", "--handed-in", "2026-03-01")
    assert "one, who now has 80 of 100" in capsys.readouterr().out
    deliver(files)
    assert column("total") == {"one": "80"}
    run("adjust", 1, "one", "--clear")
    assert column("total") == {"one": "60"}


def test_marks_by_hand_are_flagged_for_just_as_long_as_they_do_not_fit(deliver, folder):
    run("rules", 1, "--count", "latest")
    deliver({"one_11_701_a.ipynb": ["First."], "two_12_702_a.ipynb": ["Two's."]})
    run("mark", 1, "11", "bound", 10)
    run("adjust", 1, "12", "--total", 99, "--reason", "Agreed.")
    deliver({"one_11_703_a.ipynb": ["Second."]})
    assert "has changed" in column("notes")["11"]
    run("adjust", 1, "11", "--count", 1)
    assert column("notes") == {"11": "", "12": ""}
    source = folder.source_file(NAME)
    text = source.read_text(encoding="utf-8")
    source.write_text(text.replace('"bound" points=10', '"bound" points=5'), encoding="utf-8")
    run("release", 1)
    run("grade", 1)
    notes = column("notes")
    assert "is worth 5" in notes["11"] and "out of 100, and not 95" in notes["12"]


def test_a_mark_that_the_platform_should_not_hold_is_pointed_out(folder, tmp_path, capsys):
    (tmp_path / "A_11_attempt_2026-03-04-09-00-00.txt").write_text("Name: (11)", encoding="utf-8")
    run("grade", 1, *tmp_path.glob("A_*"), "--roster", written(CANVAS))
    run("adjust", 1, "13", "--excuse")
    run("export", 1, "--into", "list.csv", "--out", "filled.csv", status=1)
    said = capsys.readouterr().out
    assert "Only Blackboard's receipt" in said and "is excused, but has 55 there" in said
    assert not Path("filled.csv").exists()


def test_a_name_is_found_in_either_order_and_a_slip_gets_the_closest(folder, capsys):
    roster = 'id,name\n1,Li Wei\n2,Wei Li\n3,Ann Oh\n4,Bo Oh\n5,"García, José"\n'
    run("init", ".", "--roster", written(roster))
    for typed, key in [("José García", 5), ("jose garcia", 5), ("Wei Li", 2), ("Oh, Ann", 3)]:
        run("adjust", 1, typed, "--excuse")
        assert f"({key}), who now has no mark (excused)" in capsys.readouterr().out
    for typed, says in [("García", "closest: García, José (5)"), ("Li, Wei", "fits several")]:
        run("adjust", 1, typed, "--excuse", status=1)
        assert says in capsys.readouterr().err


def test_a_sheet_can_be_marked_without_its_ids(deliver):
    deliver({"one_11_701_a.ipynb": ["1"]})
    run("sheet", 1, "bound")
    (row,) = rows_of(Path("marking", f"{NAME}-bound.csv"))
    run("import", 1, written(f"answer,points,comment,row_code\n1,7,,{row['row_code']}\n"))
    assert column("bound") == {"11": "7"}
