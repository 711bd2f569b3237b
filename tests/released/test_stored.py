"""What users stored with a release opens whole."""

import json
import shutil
from pathlib import Path

import pytest

from rnncourse.learner import progress_file
from rnnlib import load
from rnnlib.nn import sample

from instructor import grades, rows_of, run

HERE = Path(__file__).parent


def test_a_checkpoint_of_format_1_still_opens_and_means_the_same():
    model = load(HERE / "0.1/checkpoint.safetensors")
    assert sample(model, "the male", 20, temperature=0) == " has a crimson cap, "


def test_a_progress_file_of_format_1_opens_whole_and_loses_nothing_when_added_to(tmp_path):
    then = json.loads(
        shutil.copy(HERE / "0.2/progress.json", tmp_path / ".progress.json").read_bytes()
    )
    assert not progress_file.add(tmp_path, ["softmax"])
    now = progress_file.read(tmp_path)
    assert (now.passed, now.guesses) == ({*then["passed"], "softmax"}, then["guesses"])


@pytest.mark.slow
def test_a_class_of_format_1_opens_whole(enter_class, capsys):
    enter_class("0.1")
    table, feedback = Path("reports/a1_rnn.csv"), Path("drafts/a1_rnn/2.html")
    then, rows = table.read_bytes(), rows_of(table)
    assert b'2,"Two, Jr.",,graded,82,100,5,10,10,20,20,10,7,' in then  # the 7 was given by hand
    for command, says in [
        ("export 1", "2 graded, 1 unreadable, 1 missing"),
        ("grade 1", "Graded now: 0."),
        ("release 1 2 3 4", "Hand out"),
        ("grade 1 --again", "Graded now: 3."),
    ]:
        table.unlink()
        feedback.unlink(missing_ok=True)
        run(*command.split())
        run("export", 1)
        said = capsys.readouterr().out
        assert says in said and "are not released" not in said
        assert [{key: row[key] for key in rows[0]} for row in rows_of(table)] == rows
        assert "Say why it is bounded." in feedback.read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_class_of_format_2_opens_whole(enter_class, capsys):
    """`0.2/README.md` says who is who."""
    enter_class("0.2")
    then = {row["student_id"]: row for row in rows_of(Path("reports/a1_rnn.csv"))}
    assert [then[key]["total"] for key in ("11", "12", "15")] == ["92", "98", "80"]
    for again, says in [((), "Graded now: 0."), (("--again",), "Graded now: 8.")]:
        run("grade", 1, *again)
        said = capsys.readouterr().out
        assert says in said and "is cut short" in said and "photo.jpg" not in said
        now = grades()
        assert list(now) == list(then)
        for key, row in then.items():
            is_final = key in ("11", "12", "15")
            columns = ["name", "status", "leaky_step", "bound", "leaking", "due", "handed_in"]
            for column in columns + ["total", "late_penalty"] * is_final:
                assert now[key][column] == row[column], (key, column)
        assert "Say why it is bounded." in Path("feedback/11/a1_rnn/a1_rnn.html").read_text("utf-8")
        capsys.readouterr()
