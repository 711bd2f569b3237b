"""Times, as platforms write them."""

import pytest

from rnncourse.grader.submissions.platforms import origin_of
from rnncourse.grader.submissions.times import format_time, parse_worded_time


@pytest.mark.parametrize(
    "text",
    [
        "Monday, 2 March 2026, 9:05 PM",
        "Monday, March 2, 2026, 9:05\u202fPM",
        "Montag, 2. März 2026, 21:05",
        "lundi 2 mars 2026, 21:05",
    ],
)
def test_a_time_in_words(text):
    assert format_time(parse_worded_time(text)) == "2026-03-02 21:05"


def test_times_in_file_names_and_texts_that_are_none():
    for name in (
        "11-900 - Student One - Mar 2, 2026 1205 AM - a1_rnn.ipynb",
        "A 1_one_attempt_2026-03-02-00-05-09_a1_rnn.ipynb",
    ):
        assert format_time(origin_of([name]).time) == "2026-03-02 00:05"
    assert {
        parse_worded_time(text) for text in ("-", "31 February 2026, 9:05", "2 marca 2026, 9:05")
    } == {""}
