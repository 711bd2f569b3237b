"""Lesson 00: a self-check on Python, NumPy and the chain rule."""

from typing import Any

import numpy as np

from rnncourse.checker.exercise import Answer, Exercise, InvalidResult, Mistake, Shortfall
from rnnlib.arrays import Array


def running_total(numbers: list[int]) -> list[int]:
    """Return the total so far, after each number."""
    totals, total = [], 0
    for number in numbers:
        total = total + number
        totals.append(total)
    return totals


def weighted_sums(x: Array, W: Array, b: Array) -> Array:
    """Return `(batch, outputs)` for `(batch, inputs)`."""
    return x @ W.T + b


def slope_of_square(w: float, x: float, target: float) -> float:
    """Return the derivative of `(w * x - target) ** 2` with respect to `w`."""
    return 2 * (w * x - target) * x


def speech_factors() -> dict[str, float]:
    """Return factors that keep a memory unchanged, until a quotation mark flips its sign."""
    return {"quote": -1.0, "other": 1.0}


def _judge_speech(factors: dict[str, float]) -> Shortfall | None:
    c, sign = 1.0, 1
    for count, char in enumerate(("a" * 99 + '"') * 100, start=1):
        c *= float(factors["quote" if char == '"' else "other"])
        sign *= -1 if char == '"' else 1
        if not sign * c > 0.5:
            place = "inside" if sign < 0 else "outside"
            measured = f"At character {count} of our text, {place} a speech, c is {c:.3g}."
            if 0 <= factors["other"] < 1:
                return Shortfall(measured, "fades")
            return Shortfall(measured, "never flips" if factors["quote"] >= 0 else None)
    return None


def _observe_totals(answer: Answer, numbers: list[int]) -> dict[str, Any]:
    totals = answer(numbers)
    if totals is None:
        raise InvalidResult("Your function returns nothing. End it with `return`, and the list.")
    return {"the totals[t]": totals.tolist() if isinstance(totals, np.ndarray) else totals}


EXERCISES = [
    Exercise(
        running_total,
        lambda d: (d.rng.integers(1, 10, d.time + 1).tolist(),),
        observe=_observe_totals,
        mistakes=[
            Mistake(
                "total forgotten",
                "total + number => number",
                "Each total is only the latest number. Add it to the total so far.",
            ),
            Mistake(
                "one step behind",
                "totals.append(total) => totals.append(total - number)",
                "Each total is noted before its number has been added.",
            ),
            Mistake(
                "last total only",
                "return totals => return total",
                "You return the last total. Return a list of them all.",
            ),
            Mistake(
                "starts with zero",
                "[], 0 => [0], 0",
                "Your list begins with an extra 0. It should have one total for each number.",
            ),
            Mistake(
                "neighbours only",
                "totals.append(total) => totals.append(total)\n        total = number",
                "You add each number to the one before it, and not to the total so far.",
            ),
        ],
    ),
    Exercise(
        weighted_sums,
        lambda d: (d.normal(d.batch, d.inputs), *d.weights("W b").values()),
        mistakes=[
            Mistake("no bias", " + b =>", "The bias `b` is not added."),
            Mistake(
                "W not transposed",
                "W.T => W",
                "`W` has a row for each output, so it needs transposing to meet `x`.",
            ),
            Mistake(
                "element by element",
                "x @ W.T => x * W.T",
                "`*` multiplies element by element. The matrix product is `@`.",
            ),
            Mistake(
                "examples in columns",
                "x @ W.T + b => (x @ W.T + b).T",
                "Your examples are in columns. Keep one in each row, as in `x`.",
            ),
            Mistake(
                "bias for each input",
                "+ b => + b * x.shape[1]",
                "The bias is added once for every input. Add it once, after the sum.",
            ),
            Mistake(
                "last input only",
                "x @ W.T => x[:, -1:] @ W.T[-1:]",
                "Only the last input counts. Add each product to the sum, and do not replace "
                "the sum.",
            ),
        ],
    ),
    Exercise(
        slope_of_square,
        lambda d: tuple(np.round(d.normal(3) + 2, 1).tolist()),
        mistakes=[
            Mistake(
                "inner slope missing",
                "target) * x => target)",
                "That is the derivative of the square alone. The chain rule multiplies it by that "
                "of what is inside, `w * x - target`.",
            ),
            Mistake(
                "wrong variable",
                "target) * x => target) * w",
                "That is the derivative with respect to `x`. We want it with respect to `w`.",
            ),
            Mistake("no factor of 2", "2 * =>", "The derivative of `u ** 2` is `2 * u`."),
            Mistake("wrong sign", "2 * => -2 *", "The size is right, and the sign is wrong."),
            Mistake(
                "the loss itself",
                "2 * (w * x - target) * x => (w * x - target) ** 2",
                "That is the squared error itself, and not its derivative.",
            ),
            Mistake(
                "no brackets",
                "(w * x - target) * x => w * x - target * x",
                "The 2 multiplies only the first term. The whole error needs brackets.",
            ),
        ],
    ),
    Exercise(
        speech_factors,
        judge=_judge_speech,
        mistakes=[
            Mistake(
                "fades",
                '"other": 1.0 => "other": 0.99',
                "Each letter removes some of the memory, so a long text removes all of it.",
            ),
            Mistake("never flips", "-1.0 => 0.0", "A quotation mark must change the sign of `c`."),
        ],
    ),
]
