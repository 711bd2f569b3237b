"""What `check` says about answers that are not among an exercise's known mistakes."""

import numpy as np
import pytest
import torch

from rnncourse.checker import Exercise, Mistake
from rnncourse.checker.catalogue import find
from rnncourse.learner import answers
from rnncourse.learner.answers import checked, progress
from rnnlib import check
from rnnlib.scratch.linear import linear_backward
from rnnlib.scratch.rnn_steps import rnn_step

NOTEBOOK_U = np.eye(5)


@pytest.fixture(autouse=True)
def fresh_kernel(monkeypatch):
    answers.kernel_statuses.clear()
    monkeypatch.setattr("rnncourse.learner.answers._stand_ins_used", {})


def edited(name, *edits):
    return find(name).wrong_version(Mistake("", edits, ""))


def test_a_mistake_is_known_by_behaviour_however_it_is_written():
    def rnn_step(x, h_prev, p):
        return np.tanh(np.einsum("bi,hi->bh", x, p["W"]) + np.dot(h_prev, p["U"]) + p["b"])

    assert check(rnn_step).mistake == "U not transposed"


def test_an_unknown_mistake_is_traced_to_its_gate():
    result = check(edited("lstm_step_backward", "df * f * (1 - f) => df * f * (1 - i)"))
    assert (result.mistake, result.gate) == (None, "f")
    assert result.wrong == ("dx", "dh_prev", 'grads["W_f"]', 'grads["U_f"]', 'grads["b_f"]')
    assert "All the rest is right" in str(result) and "(1 - f)" not in str(result)


def test_an_unknown_mistake_is_traced_to_its_step():
    result = check(edited("rnn_backward", "dhs[t] + dh_later => dhs[t] + dh_later / 2"))
    assert (result.mistake, result.step) == (None, 4)
    assert "right on a sequence of one step" in str(result)
    assert result.evidence.wrong.all() and len(result.arguments["xs"]) == 3


def test_one_output_of_the_wrong_kind_does_not_hide_the_rest():
    result = check(edited("rnn_step_backward", "return dx, dh_prev => return dx, p"))
    assert result.wrong == ("dh_prev",)
    assert "but got a `dict`" in str(result) and "Already right: `dx`" in str(result)


def test_two_mistakes_at_once_are_located_and_named():
    result = check(edited("lstm_step", ' + p["b_i"] =>', ' + p["b_o"] =>'))
    assert (result.gate, result.wrong) == (None, ("i", "o", "c", "h"))
    assert result.mistake == "input gate without bias and output gate without bias"


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda h: None, "Is its `return` missing?"),
        (torch.tensor, "but got a tensor"),
        (lambda h: h.tolist(), "joins a list into one"),
        (lambda h: h[None], "but yours has shape (1, 1, 4)"),
        (lambda h: h[0] if len(h) == 1 else h, "fails on a batch of one"),
        (lambda h: h.T, "The axes are reversed"),
        (lambda h: h * np.nan, "NaN"),
        (lambda h: 3 * h, "3 times what it should be"),
        (lambda h: h.astype(complex), "real numbers"),
        (lambda h: torch.tensor(h).to_sparse(), "real numbers"),
        (lambda h: exit(), "SystemExit"),
    ],
)
def test_a_spoilt_result_is_explained(spoil, said):
    result = check(lambda x, h_prev, p: spoil(rnn_step(x, h_prev, p)), "rnn_step")
    assert not result and result.mistake in (None, "no return") and said in str(result)


def test_an_exception_quotes_the_learners_line_and_none_of_ours():
    def rnn_step(x, h_prev, p):
        print("reached")
        return p["W"] @ x

    text = str(check(rnn_step))
    assert "`ValueError`" in text and '`return p["W"] @ x`' in text
    assert '`p["W"]` has shape (4, 2), `x` has shape (1, 2)' in text
    assert text.count("reached") == 1 and "rnnlib" not in text and "Traceback" not in text


@pytest.mark.parametrize(
    ("name", "edit", "said"),
    [
        ("adder_step", "torch.tanh(c) => c.numpy()", "Use the one in `torch`"),
        ("lstm_step", "W_c => W_g", "although they make `g`"),
        ("train_step", "logits, _ = => logits =", "Unpack it first"),
        (
            "train_step",
            "logits.flatten(0, 1), targets.flatten() => logits[:1], targets[:1]",
            "Flatten",
        ),
        ("linear_backward", "dout @ W => W @ dout @ x @ W", "the last axis of `a`"),
        (
            "MyRNN",
            "torch.randn(hidden_size, h => torch.rand(hidden_size, h",
            "should start as `Ux`",
        ),
        (
            "MyRNN",
            "nn.Parameter(torch.zeros(output_size)) => torch.zeros(output_size)",
            "never be trained",
        ),
        ("MyRNN", "torch.zeros(output_size) => torch.randn(output_size)", "start at zero"),
        ("cross_entropy", "np.log(given).mean() => np.log(given.prod()) / len(y)", "infinity"),
        ("generate", "choose(y[0, 0]) => 0", "never calls `choose`"),
        ("xavier_initializer", "uniform(-limit, => normal(0,", "bell curve"),
    ],
)
def test_common_dead_ends_get_advice(name, edit, said):
    assert said in str(check(edited(name, edit)))


def test_results_in_the_wrong_order():
    def swapped(dout, x, W):
        dx, dW, db = linear_backward(dout, x, W)
        return dW, db, dx

    assert "in the order `dW, db, dx`. Return `dx, dW, db`" in str(
        check(swapped, "linear_backward")
    )


def test_a_changed_argument_fails_a_right_value():
    def rnn_step(x, h_prev, p):
        p["b"] += x[0, 0] * 0 + 1
        return np.tanh(x @ p["W"].T + h_prev @ p["U"].T + p["b"] - 1)

    assert "changes its argument `p`" in str(check(rnn_step))


def test_a_notebook_variable_is_pointed_out():
    def rnn_step(x, h_prev, p):
        return np.tanh(x @ p["W"].T + h_prev @ NOTEBOOK_U.T + p["b"])

    assert "takes `NOTEBOOK_U` from the notebook" in str(check(rnn_step))


@pytest.mark.parametrize("cut", ['"h": h => "h": h.detach()', "c_prev + => c_prev.detach() +"])
def test_a_step_cut_off_from_autograd_fails(cut):
    assert "autograd cannot go back" in str(check(edited("adder_step", cut)))


def test_nudging_an_argument_and_putting_it_back_is_no_change():
    def numerical_gradient(f, x, eps=1e-5):
        grad = np.zeros(x.shape)
        for index in np.ndindex(x.shape):
            x[index] += eps
            above = f(x)
            x[index] -= 2 * eps
            grad[index] = (above - f(x)) / (2 * eps)
            x[index] += eps
        return grad

    assert check(numerical_gradient)


def test_state_kept_between_calls_is_pointed_out():
    keeper = edited("rnn_forward", "h0, p): => h0, p, hs=[]):", "    hs = []\n =>")
    assert "between calls" in str(check(keeper))


def test_a_fixed_helper_is_noticed():
    helpers = {"squash": np.sin}

    def rnn_step(x, h_prev, p):
        return helpers["squash"](x @ p["W"].T + h_prev @ p["U"].T + p["b"])

    assert not check(rnn_step)
    helpers["squash"] = np.tanh
    assert checked(rnn_step) is rnn_step


def test_mirrored_weights_get_the_same_diagnosis():
    mirrored = edited("hold_weights", "[0.3, 0, 0], W_out=3.6 => [-3, 0, 0], W_out=-1")
    assert check(mirrored).mistake == "saturated"


def test_mistakes_in_calling_check():
    def rnn_stpe(x, h_prev, p):
        return x

    assert "Did you mean `rnn_step`" in str(check(rnn_stpe))
    assert "its own inputs" in str(check(rnn_step, np.zeros(3)))
    assert "the class itself" in str(check(find("MyRNN").reference(1, 1, 1)))
    assert "Give it the function itself" in str(check(np.zeros(3)))
    assert "`rnn_step(x, h_prev, p)`" in str(check(lambda x: x, "rnn_step"))


def test_an_interrupt_is_reported_and_the_loop_is_not_run_again(capsys):
    calls = []

    def rnn_step(x, h_prev, p):
        calls.append(x)
        raise KeyboardInterrupt

    assert checked(rnn_step) is not rnn_step and len(calls) == 1
    assert "interrupted" in capsys.readouterr().out
    print("still printing")
    assert "still printing" in capsys.readouterr().out


def test_the_reference_stands_in_only_until_the_answer_passes(capsys):
    def blank(x, h_prev, p):
        raise NotImplementedError

    assert check(blank, "rnn_step").status == "waiting"
    stand_in = checked(blank, "rnn_step")
    assert stand_in(np.ones((1, 1)), np.ones((1, 1)), dict.fromkeys("WUb", np.zeros((1, 1)))) == 0
    assert "reference in place of your rnn_step" in capsys.readouterr().out
    assert not check(stand_in) and checked(stand_in) is stand_in
    assert "0 of 4" in str(progress(2))

    mine = edited("rnn_step")
    assert checked(mine) is mine
    assert "`rnn_step` passes" in capsys.readouterr().out
    assert progress(2).statuses["rnn_step"] == "passed" and "1 of 4" in str(progress(2))


def test_a_check_leaves_the_learners_random_numbers_alone():
    before = torch.get_rng_state()
    assert check(find("MyRNN").reference) and torch.equal(torch.get_rng_state(), before)


def test_an_edit_that_fits_nothing_is_the_authors_error():
    with pytest.raises(ValueError, match="where old is part of this solution"):
        edited("rnn_step", "no such text => x")


def test_a_short_list_that_an_answer_fails_on_is_shown():
    result = check(lambda numbers: list(numbers), "running_total")
    assert f"`numbers` = {result.arguments['numbers']}" in str(result)


def test_an_exercise_may_expect_an_empty_list_and_must_name_each_output():
    assert [bool(check(f, Exercise(lambda: []))) for f in (lambda: [], lambda: [1])] == [
        True,
        False,
    ]
    with pytest.raises(ValueError, match="returns 2 things, but outputs='the result' names 1"):
        check(lambda: (1, 2), Exercise(lambda: (1, 2)))


def test_tensors_inside_a_tuple_are_tried_in_float32_too():
    def product(x, state):
        return x @ state[0].T

    exercise = Exercise(product, lambda d: (torch.tensor(d.state()), (torch.tensor(d.state()),)))
    assert "trains in float32" in repr(check(lambda x, state: x @ state[0].T.double(), exercise))
