"""What lessons 06 to 09 share: an exercise for a step, and one for weights set by hand."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch

from rnncourse.checker.draws import Draw
from rnncourse.checker.exercise import Exercise, Mistake, Shortfall
from rnncourse.exercises.cell_mistakes import gate_mistakes, state_mistakes
from rnnlib.cell import Step
from rnnlib.nn.cells import Weights
from rnnlib.nn.task_cells import answers, reference_cell, score
from rnnlib.tasks.memory import PASS_MARK, Task


class Symptom(NamedTuple):
    """A mistake that is proved when a signal's size, for one input, lies outside a range."""

    mistake: Mistake
    signal: str
    x: tuple[float, float, float]
    low: float = 0.0
    high: float = 1.0


def draw_weights(draw: Draw, gates: str) -> dict[str, torch.Tensor]:
    """Draw trainable weights for a cell with these gates."""
    names = " ".join(["W_c", *(f"W_{gate} b_{gate}" for gate in gates)])
    return {name: torch.tensor(w, requires_grad=True) for name, w in draw.weights(names).items()}


def step_exercise(step: Step, gates: str) -> Exercise:
    """Ask for the step of a cell with these gates."""

    def arguments(draw: Draw) -> tuple[Any, ...]:
        x = torch.tensor(draw.data(draw.batch, draw.inputs))
        return x, torch.tensor(draw.state(), requires_grad=True), draw_weights(draw, gates)

    return Exercise(
        step, arguments, mistakes=gate_mistakes(gates, "torch.") + state_mistakes(gates, "torch")
    )


def weights_exercise(
    reference: Callable[[], Weights], task: Task, symptoms: Sequence[Symptom]
) -> Exercise:
    """Ask for any weights that solve `task`."""
    wrong_head = Mistake(
        "read-out",
        "W_out=3.6 => W_out=1",
        "The cell itself does its job: with another `W_out`, these weights would pass.",
    )

    def judge(given: Weights) -> Shortfall | None:
        p = {name: weights.detach().float() for name, weights in given.items()}
        cell = reference_cell(p)
        error = score(cell, task)
        if error < PASS_MARK:
            return None
        measured = (
            f"The relative error on {task.name} is {error:.3f}, and must be under {PASS_MARK}."
        )
        if score(reference_cell(_with_best_head(p, task)), task) < PASS_MARK / 4:
            return Shortfall(measured, wrong_head.name)
        for mistake, signal, x, low, high in symptoms:
            value = float(cell.step(torch.tensor([x]).float(), torch.zeros(1, 1), p)[signal])
            if abs(value) < low or abs(value) > high:
                evidence = (
                    f"For value {x[0]}, mark {x[1]} and ask {x[2]}, `{signal}` is {value:.3f}."
                )
                return Shortfall(f"{evidence} {measured}", mistake.name)
        return Shortfall(f"{measured} Try these numbers in the widget, and watch each curve.")

    return Exercise(reference, judge=judge, mistakes=[wrong_head, *(s.mistake for s in symptoms)])


def _with_best_head(p: Weights, task: Task) -> Weights:
    inputs, targets, scored = task.sample(200, seed=0)
    hs = answers(reference_cell({**p, "W_out": torch.ones(1, 1)}), inputs).numpy()
    best = (scored * hs * targets).sum() / max((scored * hs**2).sum(), 1e-12)
    return {**p, "W_out": torch.full((1, 1), float(best))}
