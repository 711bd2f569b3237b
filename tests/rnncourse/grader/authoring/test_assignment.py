"""The assignments: their solutions, their known mistakes, and the students' copy."""

import itertools
import json
import os
import re
import subprocess
import sys
from functools import cache
from types import SimpleNamespace

import nbformat
import numpy as np
import pytest
import torch
from jupyter_client import KernelManager
from nbclient import NotebookClient

from rnncourse.checker.catalogue import all_exercises
from rnncourse.errors import CourseError
from rnncourse.grader.authoring.assignment import draw_variant, read_assignment
from rnncourse.grader.authoring.checks import checks_json
from rnncourse.grader.autograde.outcome import Edition, grade_files
from rnncourse.grader.autograde.sandbox import NO_SANDBOX
from rnncourse.grader.autograde.scoring import score_in_process
from rnncourse.grader.autograde.student_process import Limits
from rnncourse.grader.folder import CHECKOUT
from rnncourse.grader.submissions.downloads import SubmittedFile
from rnncourse.grader.terms import Terms
from rnnlib.classroom import Checks
from rnnlib.scratch import gradient_errors, orthogonal_initializer

from students import notebook_of, solved_by_student

SOURCES = {path.stem: path for path in sorted(CHECKOUT.glob("notebooks/assignments/*.py"))}
SECRETS = [f"class {k}" for k in range(8)]
OPPOSITES = ("class 0", "class 5")  # between them, they take both sides of each `# if DRAWN`
each_assignment = pytest.mark.parametrize("name", SOURCES)
pytestmark = pytest.mark.slow


def thorough_but(values, *usual):
    """Leave all but these values to `--thorough`."""
    return [
        each if each in usual else pytest.param(each, marks=pytest.mark.thorough) for each in values
    ]


@cache
def version(name, secret):
    key = draw_variant(name, SOURCES[name].read_text(encoding="utf-8"), secret)
    return read_assignment(name, key, secret)


def solutions(name, secret):
    return version(name, secret).questions[0].answer.__globals__


def share(assignment, answers):
    marks = [
        score_in_process(q, assignment.hidden[q.name], answers[q.name])
        for q in assignment.questions
    ]
    return sum(mark.points for mark in marks) / sum(q.points for q in assignment.questions)


@each_assignment
@pytest.mark.parametrize("secret", thorough_but(SECRETS, *OPPOSITES))
def test_each_mistake_is_named_and_costs_points(name, secret, tmp_path):
    assignment = version(name, secret)
    assert sum(assignment.points.values()) == 100
    assert share(assignment, solutions(name, secret)) == 1
    (tmp_path / "checks").write_text(checks_json(assignment.questions), encoding="utf-8")
    check = Checks(tmp_path / "checks")
    for question in assignment.questions:
        assert check(question.answer, question.through), question.name
        for mistake in question.exercise.mistakes:
            wrong, scored = question.exercise.wrong_version(mistake), question
            if question.through:  # weights that behave as the wrong version does
                scored = type(question)(
                    **{
                        **{k: v for k, v in vars(question).items() if k != "exercise"},
                        "through": lambda _, text, wrong=wrong: wrong(text),
                    }
                )
                wrong = question.answer
            mark = score_in_process(scored, assignment.hidden[question.name], wrong)
            assert mark.fault == mistake.name
            assert (
                question.points / 2 * (mistake in question.slips) <= mark.points < question.points
            )
            assert check(wrong, scored.through).mistake == mistake.name


@pytest.mark.parametrize(
    ("name", "leaks", "holds"),
    [("vote", 6, 10), ("vote", 7, 20), ("switch", 6, 10), ("counter", 7, 10), ("button", 5, 10)],
)
def test_a_unit_must_remember_for_as_long_as_the_handout_says(name, leaks, holds):
    gates = version("a2_gates", SECRETS[0])
    question = next(each for each in gates.questions if each.name == f"{name}_weights")

    def points(cases, b_f):
        return score_in_process(question, cases, lambda: question.answer() | {"b_f": b_f}).points

    for cases in (gates.visible[question.name], gates.hidden[question.name]):
        assert points(cases, leaks) < points(cases, holds) == question.points


@each_assignment
@pytest.mark.parametrize("count", thorough_but([4, 20], 4))
def test_a_solution_copied_from_another_class_fails(name, count):
    pairs = list(itertools.permutations(SECRETS[:5], 2))[:count]
    shares = [share(version(name, ours), solutions(name, theirs)) for ours, theirs in pairs]
    assert max(shares) < 1 and np.median(shares) < 0.35, sorted(shares)


@each_assignment
def test_no_solution_from_a_lesson_earns_anything(name):
    assignment = version(name, SECRETS[0])
    simplify = [e.reference for e in all_exercises() if not isinstance(e.reference, type)]
    for question, borrowed in itertools.product(assignment.questions, simplify):
        if borrowed.__code__.co_argcount == question.answer.__code__.co_argcount:
            assert (
                score_in_process(question, assignment.hidden[question.name], borrowed).points == 0
            )


@each_assignment
def test_hidden_cases_differ_from_the_visible_and_between_classes(name):
    one, other = version(name, SECRETS[0]), version(name, SECRETS[1])
    for question in one.hidden:
        groups = [one.hidden[question], one.visible[question], other.hidden[question]]
        texts = [{repr(case.arguments) for case in cases} for cases in groups]
        assert not texts[0] & texts[1] and not texts[0] & texts[2]


@pytest.mark.parametrize("squash", thorough_but(range(4), 0))
@pytest.mark.parametrize("leak", thorough_but(range(11), 1, 2))
def test_the_experiment_on_reach_holds_for_each_draw(leak, squash, monkeypatch):
    choices = iter([leak, squash, 0, 0])
    pick = lambda *options: options[next(choices)]  # noqa: E731
    monkeypatch.setattr("rnncourse.grader.authoring.assignment.make_picker", lambda *_: pick)
    assignment, shown = version.__wrapped__("a1_rnn", ""), []
    given = {
        "check": SimpleNamespace(ready=lambda *names: True),
        "viz": SimpleNamespace(plot_lines=lambda curves, **_: curves),
        "orthogonal_initializer": orthogonal_initializer,
        "display": shown.append,
    }
    (cell,) = (cell for cell in assignment.cells if "def reach_at" in cell.source)
    exec(cell.source, assignment.questions[0].answer.__globals__ | given)  # it asserts its claim
    assert len(shown) == 1


class TorchAsNumpy:
    """Lets a solution's forward pass run on tensors, so that autograd can judge its backward."""

    arcsinh, arctan = torch.asinh, torch.atan
    where = staticmethod(lambda *a: torch.tensor(np.where(*a)))
    tile = staticmethod(lambda a, reps: a.repeat(reps))

    def __getattr__(self, name):
        return getattr(torch, name)


def assert_gradients(loss, params, grads, namespace, monkeypatch):
    assert max(gradient_errors(loss, params, grads).values()) < 1e-6
    tensors = {name: torch.tensor(value, requires_grad=True) for name, value in params.items()}
    monkeypatch.setitem(namespace, "np", TorchAsNumpy())
    monkeypatch.setitem(namespace, "sigmoid", torch.sigmoid)
    loss(tensors).backward()
    for name, tensor in tensors.items():
        np.testing.assert_allclose(grads[name], tensor.grad, atol=1e-10)


def weighted(hs, dhs):
    return sum(
        (h * (torch.tensor(dh) if torch.is_tensor(h) else dh)).sum()
        for h, dh in zip(hs, dhs, strict=True)
    )


@pytest.mark.parametrize("secret", SECRETS)
def test_the_leaky_rnns_gradients(secret, monkeypatch):
    s = solutions("a1_rnn", secret)
    dhs, xs, starts, h0, hs, p = (
        version("a1_rnn", secret).hidden["leaky_backward"][0].arguments.values()
    )
    dloss = s["fading_loss"](hs, dhs)[1]
    assert (
        gradient_errors(lambda v: s["fading_loss"](v["hs"], dhs)[0], {"hs": hs}, {"hs": dloss})[
            "hs"
        ]
        < 1e-6
    )
    dxs, dh0, grads = s["leaky_backward"](dhs, xs, starts, h0, hs, p)
    run = s["leaky_forward"](xs[:, :1], starts[:, :1] & False, h0[:1], p)[:, 0]
    pre = xs[:, 0] @ p["W"].T + np.vstack([h0[:1], run[:-1]]) @ p["U"].T + p["b"]
    reach = s["furthest_reach"](pre, p["U"])[-1]
    assert_gradients(
        lambda v: weighted(s["leaky_forward"](v["xs"], starts, v["h0"], v), dhs),
        p | {"xs": xs, "h0": h0},
        grads | {"xs": dxs, "h0": dh0},
        s,
        monkeypatch,
    )
    tensors = {name: torch.tensor(value) for name, value in p.items()}
    jacobian = torch.autograd.functional.jacobian(
        lambda h: s["leaky_forward"](
            torch.tensor(xs[:, :1]), starts[:, :1] & False, h[None], tensors
        )[-1, 0],
        torch.tensor(h0[0]),
    )
    assert np.isclose(np.linalg.norm(jacobian, 2), reach)


@pytest.mark.parametrize("secret", SECRETS)
def test_the_variant_lstms_gradients(secret, monkeypatch):
    s, hidden = solutions("a3_variant", secret), version("a3_variant", secret).hidden
    _, _, x, h, c, step, weights = hidden["variant_step_backward"][0].arguments.values()
    nudged = [s["variant_step"](x, h, c + nudge, weights)["c"] for nudge in (1e-6, -1e-6)]
    assert np.allclose((nudged[0] - nudged[1]) / 2e-6, s["direct_slope"](c, step, weights))
    dhs, xs, steps, p = hidden["variant_backward"][0].arguments.values()
    dxs, grads = s["variant_backward"](dhs, xs, steps, p)
    assert_gradients(
        lambda v: weighted([step["h"] for step in s["variant_forward"](v["xs"], v)], dhs),
        p | {"xs": xs},
        grads | {"xs": dxs},
        s,
        monkeypatch,
    )


def test_the_language_models_gradients():
    s, rng = solutions("a4_language", SECRETS[0]), np.random.default_rng(0)
    text = draw_variant("a4_language", SOURCES["a4_language"].read_text("utf-8"), SECRETS[0])
    scale, taken = (
        float(re.search(p, text)[1]) for p in (r"logits = (\S+) \*", r"takes (\S+) away")
    )
    ids, targets, E = (
        rng.integers(5, size=(4, 3)),
        rng.integers(5, size=(4, 3)),
        rng.normal(size=(5, 6)),
    )
    hs = np.tanh(E[ids])  # any function of the inputs will do for the LSTM
    loss, dlogits = s["smoothed_loss"](scale * hs @ E.T, targets)
    dE = s["tied_gradient"](ids, scale * dlogits @ E * (1 - hs**2), hs, dlogits)

    def whole(v):
        return s["smoothed_loss"](scale * np.tanh(v["E"][ids]) @ v["E"].T, targets)[0]

    assert gradient_errors(whole, {"E": E}, {"E": dE})["E"] < 1e-6
    table = torch.tensor(E, requires_grad=True)
    logits = (scale * table[ids].tanh() @ table.T).flatten(0, 1)
    theirs = torch.nn.functional.cross_entropy(
        logits, torch.tensor(targets).flatten(), label_smoothing=taken * 5 / 4
    )
    theirs.backward()
    assert np.isclose(loss, theirs.item()) and np.allclose(dE, table.grad)


@each_assignment
def test_the_solved_copy_scores_in_full_and_the_blank_one_nothing(name, template):
    assignment = template.load_released(name)
    released = nbformat.read(template.path("release", name) / f"{name}.ipynb", 4).cells
    solved, blank = (
        grade_files(
            [Edition(assignment, released)],
            [SubmittedFile(("a",), json.dumps(notebook).encode())],
            Limits(NO_SANDBOX),
            Terms(),
        )
        for notebook in (solved_by_student(template, name), notebook_of(template, name, "release"))
    )
    assert {q: mark.points for q, mark in solved.marks.items()} == {
        q.name: q.points for q in assignment.questions
    }
    assert all(solved.written.values()) and len(solved.written) >= 2
    assert {(mark.points, mark.fault) for mark in blank.marks.values()} == {(0, "blank")}
    assert not any(blank.written.values())


@each_assignment
def test_the_students_copy_holds_no_solution_or_hidden_test(name, template):
    files = {
        path.name: path.read_text("utf-8") for path in template.path("release", name).iterdir()
    }
    assert set(files) == {f"{name}.ipynb", f"{name}.checks"}
    cells = [cell["source"] for cell in notebook_of(template, name, "release")["cells"]]
    everything = "\n".join([*cells, files[f"{name}.checks"]])
    for word in (
        "SOLUTION",
        "HIDDEN",
        "hidden_points",
        "Question(",
        "DRAWN",
        "=>",
        template.secret,
    ):
        assert word not in everything
    assignment = template.load_released(name)
    for cell in assignment.cells:
        solution = re.findall(r"BEGIN SOLUTION\n(.*?)### END", cell.source, re.DOTALL)
        lines = (
            [cell.source[:80]] if cell.id in assignment.written else "".join(solution).splitlines()
        )
        assert not [line for line in lines if len(line.strip()) > 40 and line.strip() in everything]
    for cases in assignment.hidden.values():
        first = next(iter(cases[0].arguments.values()))
        assert (
            json.dumps(first) if isinstance(first, str) else repr(first.ravel().tolist())
        ) not in everything


@pytest.fixture(scope="module")
def kernel():
    """One for all the notebooks, so that each need not import torch and matplotlib again."""
    manager = KernelManager(client_class="jupyter_client.asynchronous.AsyncKernelClient")
    manager.start_kernel()
    yield manager
    manager.shutdown_kernel(now=True)


@each_assignment
@pytest.mark.parametrize("solved", [False, True], ids=["blank", "solved"])
def test_run_all_works(name, solved, template, kernel):
    cells = solved_by_student(template, name) if solved else notebook_of(template, name, "release")
    notebook, place = nbformat.from_dict(cells), template.path("release", name)
    for cell in notebook.cells:  # nothing is asserted of assignment 4's second model
        cell.source = cell.source.replace("train(400, 1)", "train(4, 1)")
    afresh = f"import os\nos.chdir({str(place)!r})\n%reset -f"
    notebook.cells.insert(0, nbformat.v4.new_code_cell(afresh))
    (client := NotebookClient(notebook, km=kernel)).execute()
    client.kc.stop_channels()
    count = len(template.load_released(name).questions)
    assert f"{count * solved} of {count}" in notebook.cells[-1].outputs[0].data["text/plain"]
    assert ("This cell runs once" in json.dumps(notebook)) == (not solved and name != "a2_gates")


@pytest.mark.parametrize("secret", thorough_but(SECRETS[:4], SECRETS[0]))
def test_the_projects_baseline_can_be_beaten(secret):
    s = dict(solutions("a5_forecast", secret), torch=torch, nn=torch.nn)
    s["check"] = SimpleNamespace(ready=lambda *names: False)
    for cell in version("a5_forecast", secret).cells:
        if re.search("def water_demand|def report", cell.source):
            exec(cell.source, s)
    inputs, targets = s["lead_examples"](s["training"], 48)
    scaled, centres, spreads = s["scale_each"](inputs)
    xs, ys = torch.tensor(scaled).float(), torch.tensor((targets - centres) / spreads).float()
    dear = s["cost_and_skill"](np.zeros(1), np.zeros(1), np.ones(1))[0]
    torch.manual_seed(0)
    model = s["FirstAttempt"]()
    assert s["report"](model, s["test"]) < 0
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for rows in torch.randint(len(xs), (600, 64)):
        short = ys[rows] - model(xs[rows])
        optimizer.zero_grad()
        torch.maximum(dear * short, (dear - 1) * short).mean().backward()
        optimizer.step()
    assert s["report"](model, s["test"]) > 0.1


def test_an_assignment_puts_its_kernel_on_one_thread(template):
    code = (
        "import sys, threadpoolctl; from rnnlib.classroom import Checks; Checks(sys.argv[1]); "
        "print({pool['num_threads'] for pool in threadpoolctl.threadpool_info()} <= {1})"
    )
    command = [sys.executable, "-c", code, template.path("release", "a1_rnn") / "a1_rnn.checks"]
    unset = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    assert subprocess.check_output(command, env=unset, text=True).strip() == "True"


def test_a_missing_checks_file_is_explained(tmp_path):
    with pytest.raises(CourseError, match="handed out with this notebook"):
        Checks(tmp_path / "a1_rnn.checks")
