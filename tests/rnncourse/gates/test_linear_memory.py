"""The short cut through time gives what the plain loop gives, and is taken only where it does."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from rnncourse.gates import answers, random_vanilla_weights, random_weights
from rnncourse.gates.linear_memory import fast_outputs, has_linear_memory
from rnnlib import Cell
from rnnlib.nn import cells
from rnnlib.nn.task_cells import reference_cell


def random_cell(gates, seed, units):
    generator = torch.Generator().manual_seed(seed)
    shapes = {name: w.shape for name, w in random_weights(gates, 0, units=units).items()}
    p = {name: torch.randn(shape, generator=generator).double() for name, shape in shapes.items()}
    return reference_cell({name: w.requires_grad_() for name, w in p.items()})


def random_inputs(steps, seed):
    return torch.randn(steps, 2, 3, generator=torch.Generator().manual_seed(seed)).double()


@given(
    st.sampled_from(["", "i", "if", "ifo"]),
    st.integers(0, 99),
    st.integers(1, 3),
    st.integers(1, 30),
)
def test_answers_and_gradients_are_those_of_the_loop(gates, seed, units, steps):
    cell, xs = random_cell(gates, seed, units), random_inputs(steps, seed)
    assert has_linear_memory(cell, 3)
    both = [run(cell, xs) for run in (fast_outputs, answers)]
    grads = [torch.autograd.grad(y.square().sum(), list(cell.params.values())) for y in both]
    torch.testing.assert_close(*zip(both, grads, strict=True), atol=1e-10, rtol=1e-10)


def test_gradients_match_finite_differences():
    p, xs = random_cell("ifo", 0, 2).params, random_inputs(5, 0)

    def run(*weights):
        return fast_outputs(reference_cell(dict(zip(p, weights, strict=True))), xs)

    assert torch.autograd.gradcheck(run, tuple(p.values()))


@pytest.mark.parametrize("units", [1, 3])
@pytest.mark.parametrize(
    "read",
    [
        lambda c, p: torch.tanh(c),
        lambda c, p: c.clamp(-1000, 1000),
        lambda c, p: c.relu(),
        lambda c, p: c * torch.sigmoid(p["W_out"] * c),  # a peephole, whose weight starts at zero
        lambda c, p: c - c.mean(dim=0),
        lambda c, p: c * (torch.rand_like(c) < 0.9),
        lambda c, p: c if c.sum() > 0 else -c,
    ],
)
def test_a_step_that_reads_its_state_takes_the_loop(read, units):
    def step(x, c_prev, p):
        return cells.forget_gate_step(x, read(c_prev, p), p)

    assert not has_linear_memory(Cell(step, random_weights("if", 0, units=units), "c"), 3)


def test_the_vanilla_rnn_and_the_lstm_take_the_loop():
    vanilla = reference_cell(random_vanilla_weights(0))
    lstm = Cell(cells.reads_h_step, random_weights("ifo", 0, reads_h=True))
    assert not has_linear_memory(vanilla, 3) and not has_linear_memory(lstm, 3)
