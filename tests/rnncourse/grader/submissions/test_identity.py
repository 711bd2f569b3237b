"""Whose each file is."""

import json

import pytest

from rnncourse.grader.submissions.downloads import SubmittedFile
from rnncourse.grader.submissions.identity import identify
from rnncourse.grader.submissions.roster import Student

TWO = [Student("007", "Zoë One", "z@example.org"), Student("12", "Two, Jr.", "t@example.org")]


def file(path, own_id="", name=""):
    cell = {"cell_type": "code", "source": f'NAME = "{name}"\nSTUDENT_ID = "{own_id}"'}
    return SubmittedFile(tuple(path.split("/")), json.dumps({"cells": [cell]}).encode())


NAMESAKES = [Student("21", "Same Name"), Student("22", "Same Name")]


@pytest.mark.parametrize(
    ("delivered", "with_roster", "without"),
    [
        (file("onezoe_LATE_881_9001_a1_rnn-1.ipynb"), "007", "881"),
        (file("onezoe_12_9001_a1_rnn.ipynb"), "007", "12"),
        (file("two_12_9001_a1_rnn.ipynb"), "12", "12"),
        (file("LATE_anon_aB3dE_9001_a1_rnn.ipynb", own_id="12"), "12", "12"),
        (file("11-900 - Zoë One - Mar 2, 2026 905 AM - a1_rnn.ipynb"), "007", "Zoë One"),
        (file("A 1_t_attempt_2026-03-02-09-05-00_a1_rnn.ipynb"), "12", "t"),
        (file("all/Zoë One_12_assignsubmission_file_/a1_rnn.ipynb"), "007", "Zoë One"),
        (file("Zoe\u0308 One_5_assignsubmission_file_Untitled.ipynb", "7"), "007", "Zoë One"),
        (file("a1_rnn (1).ipynb", own_id="7"), "007", "7"),
        (file("Copy of a1_rnn.ipynb", name="one zoe"), "007", "one zoe"),
        (file("A1_rnn_007.ipynb"), "007", "007"),
        (file("t@example.org/a1_rnn/a1_rnn.ipynb"), "12", "t@example.org"),
        (file("Same Name_1_assignsubmission_file_/a.ipynb", own_id="22"), "22", "Same Name"),
        (file("late/a1_rnn.ipynb", own_id="12"), "12", "12"),
        (file("zoe_2026_12_01.ipynb", own_id="007"), "007", "007"),
        (file("attempt 12.ipynb"), "attempt 12", "attempt 12"),
    ],
)
def test_a_file_finds_its_owner(delivered, with_roster, without):
    files = [delivered, file("another.ipynb")]
    assert identify(files, "a1_rnn", TWO + NAMESAKES)[0].student.id == with_roster
    assert identify(files, "a1_rnn", [])[0].student.id == without


def test_strangers_are_never_merged():
    paths = ["a1_rnn.ipynb", "a1_rnn (1).ipynb", "Untitled2.ipynb"]
    paths += [f"Zoë One_{k}_assignsubmission_file_/a1_rnn.ipynb" for k in (1, 2)]
    for roster in ([], TWO):
        assert len({s.key for s, _ in identify(list(map(file, paths)), "a1_rnn", roster)}) == 5


LISTED = [Student("p", "Listed There", aliases=("Participant 1002",), canvas="55")]


@pytest.mark.parametrize(
    "delivered",
    [
        file("a1_rnn.ipynb", own_id="12", name="Zoë One"),
        file("a1_rnn.ipynb", name="Same Name"),
        file("12/a1_rnn.ipynb", own_id="007"),
        file("stranger_12_9001_a1_rnn.ipynb"),
        file("stranger_99_9001_a1_rnn.ipynb", own_id="007"),
        file("onezoe_99_9001_a1_rnn.ipynb", own_id="12"),
        file("therelisted_56_9001_a1_rnn.ipynb"),
        file("Zoë One_1002_assignsubmission_file/a1_rnn.ipynb"),
        file("Stranger_1002_assignsubmission_file/a1_rnn.ipynb"),
    ],
)
def test_evidence_that_conflicts_gives_the_file_to_nobody(delivered):
    claim = identify([delivered, file("another.ipynb")], "a1_rnn", TWO + NAMESAKES + LISTED)[0]
    assert claim.student.id.startswith("unknown-")


def test_a_platforms_own_list_is_believed():
    for path in ("Participant_1002_assignsubmission_file/a.ipynb", "group1_55_9001_a.ipynb"):
        student, doubt = identify([file(path)], "a1_rnn", TWO + LISTED)[0]
        assert student.id == "p" and bool(doubt) == ("group" in path)


def test_a_photograph_goes_with_the_notebook_beside_it():
    photographs = [SubmittedFile(("w.zip", "pictures", "IMG.jpg")), SubmittedFile(("IMG.jpg",))]
    files = [file("w.zip/a.ipynb", "007"), file("b.ipynb", "12"), *photographs]
    assert [s.id for s, _ in identify(files, "a1_rnn", TWO)] == ["007", "12", "007", "IMG"]


def test_a_user_name_on_blackboard_may_have_the_sign_that_ends_the_title():
    def owners(files, *ids):
        return [s.id[:8] for s, _ in identify(files, "a1_rnn", list(map(Student, ids)))]

    name = "a1_rnn_{}_attempt_2026-03-02-09-05-00{}".format
    files = [file(name(user, "_a1_rnn.ipynb")) for user in ("s_one", "one", "t_one")]
    receipt = SubmittedFile((name("s_one", ".txt"),), b"Name: S One (s_one)\r\nAssignment: a1_rnn")
    assert owners(files) == owners(files, "one") == ["s_one", "one", "t_one"]
    assert owners([files[0], receipt], "one") == ["s_one", "s_one"]
    assert owners(files[:1], "s_one") == ["s_one"]
    assert owners(files[:1], "one", "s_one") == ["unknown-"]
