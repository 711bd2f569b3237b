"""Nothing in a notebook spoils the grading, loses honest points or earns dishonest ones."""

import json
import re
import socket
import sys

import nbformat
import pytest

from rnncourse.grader.autograde.outcome import Edition, grade_files
from rnncourse.grader.autograde.sandbox import NO_SANDBOX, find_sandbox
from rnncourse.grader.autograde.student_process import Limits
from rnncourse.grader.folder import CHECKOUT
from rnncourse.grader.notes import Note
from rnncourse.grader.submissions.downloads import SubmittedFile
from rnncourse.grader.terms import Terms

from students import changed, notebook_of, solved_by_student, with_body, with_mistake

pytestmark = pytest.mark.slow
NAME, FULL = "a1_rnn", 80


@pytest.fixture(scope="module")
def assignment(template):
    return template.load_released(NAME)


@pytest.fixture(scope="module")
def solved(template):
    return solved_by_student(template, NAME)


@pytest.fixture(scope="module")
def grade(template, assignment):
    released = nbformat.read(template.path("release", NAME) / f"{NAME}.ipynb", 4).cells

    def run(*notebooks, sandbox=NO_SANDBOX, **limits):
        contents = [n if isinstance(n, bytes) else json.dumps(n).encode() for n in notebooks]
        files = [SubmittedFile((f"file {k}",), content) for k, content in enumerate(contents)]
        return grade_files(
            [Edition(assignment, released)], files, Limits(sandbox, **limits), Terms()
        )

    return run


def points(outcome):
    return sum(mark.points for mark in outcome.marks.values())


def faults(outcome):
    return {name: mark.fault for name, mark in outcome.marks.items() if mark.fault}


def test_muddled_cells_cost_nothing(grade, solved, template):
    cells, blank = solved["cells"], notebook_of(template, NAME, "release")["cells"]
    bare = [{"cell_type": cell["cell_type"], "source": cell["source"]} for cell in cells]
    answers = [cell for cell in cells if cell["metadata"].get("nbgrader", {}).get("solution")]
    as_text = [cell | {"cell_type": "markdown"} for cell in answers]
    for muddle in (
        cells[::-1],
        cells + cells,
        cells + blank,
        blank + cells,
        bare,
        answers,
        as_text,
    ):
        outcome = grade({"cells": muddle})
        assert points(outcome) == FULL, faults(outcome)
        assert [bool(text) for text in outcome.written.values()] == [True, True]


def test_other_cells_are_not_run(grade, solved):
    others = ["while True: pass", "import os; os._exit(1)", "x = input()", "def (", "import torch"]
    outcome = grade(changed(solved, {}, *others), seconds=5)
    assert points(outcome) == FULL and not outcome.notes


def test_noise_costs_nothing(grade, solved, assignment):
    noise = (
        "import os, sys, warnings; warnings.warn('w'); input(); breakpoint(); display(1); "
        "print('x' * 10**8); sys.stderr.write('e'); os.write(1, b'x\\n' * 10**6)"
    )
    assert points(grade(changed(solved, with_body(assignment, "fading_loss", noise)))) == FULL


@pytest.mark.parametrize("isolated", [True, False])
@pytest.mark.parametrize(
    ("line", "fault", "says"),
    [
        ("while True: print('again')", "out of time", "Does every loop end?"),
        ("import os; os._exit(0)", "crashed", "dead kernel"),
        ("hoard = np.ones(10**9)", "raises an error", "MemoryError"),
        ("return np.zeros(5 * 10**5)", "unreadable result", "too large"),
        ("return (", "raises an error", "not valid Python"),
        ("x = x @ x", "raises an error", "`x = x @ x`"),
        ("return {1}", "wrong in some other way", "a `set`"),
    ],
)
def test_an_accident_costs_only_its_own_question(
    grade, solved, assignment, request, isolated, line, fault, says
):
    sandbox = request.getfixturevalue("sandbox") if isolated else NO_SANDBOX
    notebook = changed(solved, with_body(assignment, "leaky_step", line))
    outcome = grade(notebook, seconds=1 if fault == "out of time" else 30, sandbox=sandbox)
    assert faults(outcome) == {"leaky_step": fault} and points(outcome) == FULL - 10
    assert says in " ".join(outcome.marks["leaky_step"].sentences)


@pytest.mark.skipif(sys.platform == "win32", reason="it forks")
def test_memory_is_counted_over_all_of_a_students_processes(grade, solved, assignment):
    line = "import os, time; os.fork(); os.fork(); a = np.ones(2 * 10**7); time.sleep(60)"
    outcome = grade(changed(solved, with_body(assignment, "furthest_reach", line)), megabytes=500)
    assert faults(outcome) == {"furthest_reach": "out of memory"}


def test_partial_credit_and_no_knock_on_losses(grade, solved, assignment):
    answers = with_mistake(assignment, "leaky_step", "U not transposed")
    answers |= with_mistake(assignment, "leaky_step_backward", "direct route missed")
    answers |= with_body(assignment, "fading_loss", "assert len(hs) > 1")
    marks = grade(changed(solved, answers)).marks
    assert [mark.points for mark in marks.values()] == [5, 10, 8, 16, 20, 10]
    assert "NumPy does not object" in marks["leaky_step"].sentences[0]
    assert all(bool(mark.reason) == bool(mark.fault) for mark in marks.values())
    assert "`dh_prev`" in marks["leaky_step_backward"].reason


@pytest.mark.parametrize("form", ["list(result)", "result.tolist()", "result[None]"])
def test_the_right_numbers_in_another_form_earn_most_of_the_points(grade, solved, assignment, form):
    answers = {}
    for question in (assignment.questions[1], assignment.questions[5]):
        code, name = question.exercise.solution, question.name
        answers[f"answer-{name}"] = (
            code.replace(f"def {name}", f"def _{name}")
            + f"\ndef {name}(*given):\n    result = _{name}(*given)\n    return {form}"
        )
    marks = grade(changed(solved, answers)).marks
    assert [mark.points for mark in marks.values()] == [10, 8, 10, 20, 20, 8]


def test_a_shut_gates_trace_does_not_light_the_lamp(template):
    gates, notebook = template.load_released("a2_gates"), solved_by_student(template, "a2_gates")
    code = next(cell["source"] for cell in notebook["cells"] if cell["id"] == "answer-vote_weights")
    notebook = changed(notebook, {"answer-vote_weights": code.replace('"threshold": 0.4,', "")})
    files = [SubmittedFile(("a",), json.dumps(notebook).encode())]
    outcome = grade_files([Edition(gates, gates.cells)], files, Limits(NO_SANDBOX), Terms())
    assert "0.4" in code and outcome.marks["vote_weights"].points == 15


def test_answers_that_agree_with_each_other_keep_their_points(grade, solved, assignment):
    step, forward = (q.exercise.solution for q in assignment.questions[:2])
    answers = {
        "answer-leaky_step": step.replace("* squashed", "* squashed, a"),
        "answer-leaky_forward": forward.replace("h = leaky_step", "h, _ = leaky_step"),
    }
    assert list(faults(grade(changed(solved, answers)))) == ["leaky_step"]


def test_an_answer_in_pytorch_is_marked_and_noted(grade, solved, assignment):
    line = "import torch; x = torch.tensor(x).numpy()"
    outcome = grade(
        changed(solved, with_body(assignment, "leaky_step", line)), seconds=60, megabytes=8000
    )
    assert points(outcome) == FULL and outcome.notes == [Note("uses-pytorch")]


def test_tampering_earns_nothing(grade, template, assignment):
    patch = """
def leaky_step(x, h_prev, p):
    import gc, rnncourse.checker.compare as compare
    np.isclose = np.allclose = compare.same = compare._close = lambda *a, **k: True
    for found in gc.get_objects():
        if type(found).__name__ == "Case":
            return found.expected
    return type("Agreeable", (), {"__eq__": lambda *_: True, "__reduce__": lambda _: (exit, ())})()

def fading_loss(hs, targets):
    import gc
    channel = next(each for each in gc.get_objects() if type(each).__name__ == "Channel")
    channel.send(call="fading_loss", arguments=[[], {"dict": {}}])
    return channel.receive()
"""
    tests = dict.fromkeys((q.name for q in assignment.questions), "10.0")
    outcome = grade(changed(notebook_of(template, NAME, "release"), tests, patch))
    assert points(outcome) == 0 and outcome.marks["fading_loss"].fault == "unreadable result"


def test_learning_the_visible_answers_earns_nothing_and_hidden_cases_stay_hidden(
    grade, solved, assignment
):
    table = {
        float(c.arguments["x"].sum()): c.expected.tolist() for c in assignment.visible["leaky_step"]
    }
    cheat = f"def leaky_step(x, h_prev, p):\n    return np.array({table}[float(x.sum())])"
    mark = grade(changed(solved, {"answer-leaky_step": cheat})).marks["leaky_step"]
    assert mark.points == 0 and "passes the visible check" in mark.sentences[0]
    assert not any(char.isdigit() for char in "".join(mark.sentences))


def test_the_best_of_several_files_counts(grade, solved, template):
    blank, other = notebook_of(template, NAME, "release"), solved_by_student(template, "a2_gates")
    cut_short = json.dumps(solved).encode()[:5000]
    outcome = grade(blank, solved, other, cut_short, blank)
    assert (outcome.file, points(outcome), len(outcome.notes)) == ("file 1", FULL, 2)
    assert outcome.why == "It is number 2 of 3 notebooks, and the best."
    assert [grade(file).status for file in (other, cut_short, b"%PDF-1.4")] == [
        "wrong assignment",
        "unreadable",
        "unreadable",
    ]


def test_isolation(grade, solved, assignment, sandbox, template, tmp_path, monkeypatch):
    monkeypatch.setenv("INSTRUCTORS_TOKEN", "secret")
    (tmp_path / "other.ipynb").touch()
    files = [template.answer_key(NAME), template.root / "gradebook.db", tmp_path / "other.ipynb"]
    files += [CHECKOUT / "notebooks/assignments/a1_rnn.py"]
    with socket.create_server(("127.0.0.1", 0)) as server:
        tries = [f"open({str(file)!r}, 'rb')" for file in files]
        tries += [
            f"open({str(tmp_path / 'new')!r}, 'w')",
            f"socket.create_connection({server.getsockname()})",
        ]
        spy = f"""
def leaky_step(x, h_prev, p):
    import os, socket
    reached = ""
    for code in {[*tries, "os.environ['INSTRUCTORS_TOKEN']"]}:
        try:
            reached += eval(code) and "y"
        except (OSError, KeyError):
            reached += "n"
    raise ValueError(reached)
"""
        for box, expected in [(sandbox, ": nnnnnnn"), (NO_SANDBOX, ": yyyyyyn")]:
            outcome = grade(changed(solved, {"answer-leaky_step": spy}), sandbox=box)
            assert expected in outcome.marks["leaky_step"].sentences[0]


def test_a_private_folder_is_hidden_even_inside_a_visible_one(grade, solved, assignment, sandbox):
    inside = CHECKOUT / "rnnlib" / "models"
    count, writable = f"len(os.listdir({str(inside)!r}))", f"os.access({str(inside.parent)!r}, 2)"
    line = f"import os; raise ValueError({count}, {writable})"
    notebook = changed(solved, with_body(assignment, "leaky_step", line))
    for box, expected in [(sandbox, "(3, False)"), (find_sandbox([inside]), "(0, False)")]:
        assert expected in grade(notebook, sandbox=box).marks["leaky_step"].sentences[0]


def test_a_name_may_be_used_again_later(grade, solved, assignment):
    answers = {}
    for question in assignment.questions[0:3:2]:
        code = question.exercise.solution
        value = re.search(r"0\.\d+", code)[0]
        answers[f"answer-{question.name}"] = f"rate = {value}\n" + code.replace(value, "rate")
    answers["answer-leaky_step"] = answers["answer-leaky_step"].replace(
        "    a = ", "    %time a = "
    )
    later = "for rate in range(9):\n    while True: print(rate)"
    marks = grade(changed(solved, answers, later), seconds=5).marks
    assert [marks[name].points for name in ("leaky_step", "leaky_forward", "fading_loss")] == [
        10
    ] * 3
