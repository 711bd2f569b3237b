"""The search for the wrong line: what it finds, what it keeps back, and that it does no harm."""

import _thread
import ast
import itertools
import os
import random
import signal
import textwrap
import threading

import numpy as np
import psutil
import pytest
import torch
from checker import MARK, answers, as_in_a_notebook
from hypothesis import given
from hypothesis import strategies as st

from rnncourse.checker import Exercise, catalogue
from rnncourse.checker.repair import client
from rnncourse.checker.repair.candidates import candidates
from rnncourse.checker.repair.program import Program
from rnncourse.checker.repair.value_log import ValueLog
from rnncourse.checker.sources import sources_of
from rnncourse.learner.course_map import link_to_equation
from rnnlib import check

SUBTRACTS = """
def rnn_step(x, h_prev, p):
    a = x @ p["W"].T + h_prev @ p["U"].T
    {}
    a -= p["b"]
    return np.tanh(a)
"""


def cell(source, name="rnn_step", uses=(), **variables):
    answer = as_in_a_notebook(textwrap.dedent(source), name, list(uses))
    getattr(answer, "__globals__", {}).update(variables)
    return answer


def test_help_comes_one_step_at_a_time():
    result = check(cell(SUBTRACTS.format("").replace('-= p["b"]', '= a - p["b"]  # <b>$')))
    pointer = result.pointer
    assert (result.line, pointer.part, pointer.mended) == (4, 'a - p["b"]', 'a = a + p["b"]')
    assert 'a = a - p["b"]' in repr(result) and pointer.mended not in repr(result)
    shown, *folded = result._repr_html_().split("<details")
    assert "&lt;b&gt;$</mark>" in shown and "operator" not in shown
    assert "operator" in folded[-2] and "02_vanilla_rnn.ipynb#" in folded[-2]
    assert "a = a + p[" in folded[-1] and not any("a = a + p[" in each for each in folded[:-1])


SEEN = {answer["mistake"]: answer for answer in answers("seen")}
KINDS = [
    "The total is appended before",  # a line moves
    "The softmax runs over the decoder's time",  # named, with one line that fixes it
    "The new state is stored but",  # a line is missing
    "The windows are reshaped",  # two edits
    "The bias is added inside the loop",  # a factor
    "dict.fromkeys gives",  # a trap of Python's
    "The candidate is added in place",
    "Missing brackets in the exponent",
    "The lengths are used as indices",  # it raises on a later line
]


@pytest.mark.slow
@pytest.mark.parametrize("start", KINDS)
def test_each_kind_of_mistake_is_found(start):
    (answer,) = (each for mistake, each in SEEN.items() if mistake.startswith(start))
    pointer = check(cell(answer["wrong"], answer["exercise"], answer.get("uses", ()))).pointer
    assert MARK in pointer.listing[pointer.line - 1]


def test_no_wrong_answer_passes_and_no_corrected_version_is_refused():
    for answer in SEEN.values():
        name, uses = answer["exercise"], answer.get("uses", ())
        verdicts = [bool(check(cell(answer[each], name, uses))) for each in ("wrong", "mended")]
        assert verdicts == [False, True], answer["mistake"]


def test_a_helper_a_closure_a_decorator_and_a_method_are_followed():
    def squash(a):
        return np.tanh(a) / 2

    @torch.no_grad()
    def rnn_step(x, h_prev, p):
        return squash(x @ p["W"].T + h_prev @ p["U"].T + p["b"])

    assert (check(rnn_step).pointer.function, check(rnn_step).line) == ("squash", 2)
    solution = catalogue.find("MyRNN").solution.replace("self.co + h", "self.co - h")
    pointer = check(cell(solution, "MyRNN")).pointer
    assert pointer.function == "MyRNN.logits" and "self.co - h" in pointer.listing[pointer.line - 1]


def test_repairs_on_two_lines_that_are_as_good_as_each_other_point_at_neither():
    def doubled(x):
        return 2 * x

    def mine(x):
        a = x + 1
        b = a + 1
        return 2 * (b - 1)  # an edit here is believed last

    result = check(mine, Exercise(doubled, lambda d: (d.normal(3),)))
    assert result.line is None and "stopped" not in repr(result)


def test_a_named_mistake_that_two_lines_could_fix_gets_no_line():
    (answer,) = (
        each for text, each in SEEN.items() if text.startswith("One zeros array is shared")
    )
    result = check(cell(answer["wrong"], answer["exercise"], answer["uses"]))
    assert result.mistake and result.line is None and "stopped" not in repr(result)


def test_a_fix_in_two_steps_is_offered_whole():
    source = """
    def linear_backward(dout, x, W):
        dx = dout @ W / 3
        return dx, dout.T @ x / 5, dout.sum(axis=0)
    """
    mended = check(cell(source, "linear_backward")).pointer.mended.splitlines()
    assert {"dx = dout @ W", "return (dx, dout.T @ x, dout.sum(axis=0))"} < set(mended)
    pointer = check(cell(source.replace("dout.T @ x / 5", "np.cos(W)"), "linear_backward")).pointer
    assert (pointer.line, pointer.mended) == (2, "")  # it would not pass


def test_a_search_that_breaks_down_says_so():
    class Unloadable:
        def __reduce__(self):
            return int, ("no number",)

    result = check(cell(SUBTRACTS.format("thing"), thing=Unloadable()))
    assert "stopped: ValueError" in repr(result) and "stopped: ValueError" in result._repr_html_()


def test_no_source_means_no_line():
    exec(SUBTRACTS.format(""), typed := {"np": np})
    assert check(typed["rnn_step"]).line is None and "Side by side" in repr(
        check(typed["rnn_step"])
    )


def test_a_right_answer_starts_no_search():
    assert check(cell(SUBTRACTS.format("").replace("-=", "+="))).search is None


def test_the_notebook_is_left_as_it_was(capfd):
    log, noise = [], "log.append(1); print(np.random.rand(), random.random(), torch.rand(1))"
    result = check(cell(SUBTRACTS.format(noise), log=log, random=random))

    def state():
        return len(log), random.getstate(), np.random.get_state()[2], torch.get_rng_state().tolist()

    before = state()
    assert result.line == 4 and state() == before and capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "write",
    [
        "path.write_text('x')",
        "path.unlink()",
        "np.save(path, a)",
        "torch.save(a, path)",
        "1  # .save(",
    ],
)
def test_a_branch_that_only_an_edit_reaches_cannot_touch_a_file(tmp_path, write):
    (path := tmp_path / "mine.npy").write_text("mine", encoding="utf-8")
    result = check(cell(SUBTRACTS.format(f"if len(x) > 99: {write}"), path=path))
    assert result.line == 4
    assert path.read_text(encoding="utf-8") == "mine" and list(tmp_path.iterdir()) == [path]


def test_an_edit_that_loops_for_ever_is_passed_over():
    assert check(cell(SUBTRACTS.format("while len(x) > 99: pass"))).line == 4


@pytest.mark.slow
@pytest.mark.parametrize("crash", ["os._exit(1)", "[*itertools.count()]", "7 ** (10**11 + n)"])
def test_after_an_edit_that_ends_its_process_the_search_goes_on_without_it(crash, monkeypatch):
    assert check(cell(SUBTRACTS.format(""))).line == 4
    (worker,) = client._idle
    monkeypatch.setattr(client, "SECONDS", 1)
    trap = eval(f"lambda n: n == 8 and {crash}", {"os": os, "itertools": itertools})
    assert check(cell(SUBTRACTS.format("trap(7)"), trap=trap)).line == 4
    assert not psutil.pid_exists(worker.process.pid)


@pytest.mark.slow
def test_a_search_that_crashes_too_often_says_so(monkeypatch):
    monkeypatch.setattr(client, "MAX_RESTARTS", 0)
    result = check(cell("import os" + SUBTRACTS.format("if len(x) > 99: os._exit(1)")))
    assert result.line is None and "stopped: its process ended" in repr(result)


@pytest.mark.parametrize("form", ["{}", "[{}]"])
def test_an_edit_whose_result_is_too_large_for_a_float_is_passed_over(form):
    source = f"def rnn_step(n, m):\n    return {form}"
    reference, mine = (cell(source.format(each)) for each in ("n * m + n", "n * m"))  # or n ** m
    exercise = Exercise(reference, lambda d: (100 * d.hidden, 100 * d.inputs))
    assert check(mine, exercise).line == 2


@pytest.fixture
def interruptible():
    """A shell starts a background job with Ctrl+C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.slow
def test_the_stop_button_ends_the_search_and_leaves_the_verdict(interruptible):
    assert check(cell(SUBTRACTS.format(""))).line == 4
    (worker,) = client._idle
    result = check(cell("import time" + SUBTRACTS.format("time.sleep(99 * (len(x) > 99))")))
    threading.Timer(1, _thread.interrupt_main).start()
    assert result.line is None and "is not right yet" in repr(result)
    assert worker.process.poll() is not None


@given(st.sampled_from(sorted(SEEN)), st.integers(0, 2), st.data())
def test_a_mutation_can_be_written_out_and_leaves_the_program_as_it_was(mistake, number, data):

    answer = SEEN[mistake]
    program = Program(sources_of(cell(answer["wrong"], answer["exercise"], answer.get("uses", ()))))
    before = [ast.dump(function.node) for function in program.functions]
    statement = data.draw(st.sampled_from([p for p in program.locations() if p.statement is p]))
    for mutation in candidates(program, ValueLog(program, lambda: None), [(statement, number)]):
        assert mutation.corrected_text() and mutation.line[1] >= statement.node.lineno
    assert [ast.dump(function.node) for function in program.functions] == before


def test_every_exercise_has_a_section_to_read_again():
    assert "clip" in link_to_equation("clip_gradients")
    for exercise in catalogue.all_exercises():
        assert ".ipynb#" in link_to_equation(exercise.name), exercise.name
