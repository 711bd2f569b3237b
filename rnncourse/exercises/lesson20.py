"""Lesson 20: fixed points, their stability, and directions in the state space."""

import numpy as np

from rnncourse.checker.draws import Draw
from rnncourse.checker.exercise import Exercise, Mistake
from rnnlib.arrays import Array


def jacobian_at(h: Array, U: Array, b: Array) -> Array:
    """Return the Jacobian of the step `tanh(U h + b)`."""
    derivatives = 1 - np.tanh(U @ h + b) ** 2
    return np.diag(derivatives) @ U


def find_fixed_point(h: Array, U: Array, b: Array, rounds: int) -> Array:
    """Run Newton's method from `h`."""
    for _ in range(rounds):
        move = np.tanh(U @ h + b) - h
        J = jacobian_at(h, U, b)
        h = h + np.linalg.solve(np.eye(len(h)) - J, move)
    return h


def unstable_directions(J: Array) -> int:
    """Count the eigenvalues whose size is above 1."""
    eigenvalues = np.linalg.eigvals(J)
    return int(np.sum(np.abs(eigenvalues) > 1))


def move_to_score(hs: Array, direction: Array, score: float) -> Array:
    """Move each row along `direction`, until its product with that is `score`."""
    missing = score - hs @ direction  # (states,)
    return hs + np.outer(missing, direction) / (direction @ direction)


def mystery_lamp(text: str) -> Array:
    """Give 1 once a "c" has been followed by an "a". A "b" starts again."""
    lamp, is_ready, is_on = [], False, False
    for char in text:
        if char == "c":
            is_ready = True
        elif char == "a" and is_ready:
            is_on = True
        elif char == "b":
            is_ready = is_on = False
        lamp.append(is_on)
    return np.array(lamp, dtype=float)


def _near_a_saddle(draw: Draw) -> tuple[Array, Array, Array, int]:
    size = draw.hidden
    U = np.diag(np.resize([2.0, 0.3], size)) + 0.1 * draw.normal(size, size)
    point = draw.rng.uniform(-0.3, 0.3, size)
    start = point + draw.rng.uniform(-0.1, 0.1, size)
    return start, U, np.arctanh(point) - U @ point, 2  # after more, a slower method agrees too


def _lamp_text(draw: Draw) -> tuple[str]:
    pieces = ["a.c..a.b", "cb.a.b", "ca.a.c.bab", "c.c.a..b", "ac.b"]
    return ("".join(draw.rng.permutation(pieces)),)


EXERCISES = [
    Exercise(
        jacobian_at,
        lambda d: (d.state()[0], *d.weights("U b").values()),
        mistakes=[
            Mistake(
                "slope at the old state",
                "np.tanh(U @ h + b) => h",
                "You take the derivative, `1 - h**2`, at the old state. It needs the new one: the "
                "two agree only at a fixed point.",
            ),
            Mistake(
                "columns scaled",
                "np.diag(derivatives) @ U => U * derivatives",
                "You scale the columns of `U`. A new unit's derivative should scale its row.",
            ),
            Mistake(
                "transposed",
                "np.diag(derivatives) @ U => U.T * derivatives",
                "This is the transpose. Row i should hold the derivatives of new unit i.",
            ),
            Mistake(
                "no slope", "np.diag(derivatives) @ U => U", "The derivative of `tanh` is left out."
            ),
            Mistake(
                "no bias", " + b =>", "The bias is left out. It changes the derivative of `tanh`."
            ),
            Mistake(
                "diagonal only",
                "np.diag(derivatives) @ U => np.diag(derivatives) * U",
                "Only the diagonal is left. Multiply the two matrices with `@`, and not with `*`.",
            ),
            Mistake(
                "slope not squared",
                ") ** 2 => )",
                "The derivative of `tanh` is 1 minus its square. Yours lacks the square.",
            ),
            Mistake(
                "no tanh",
                "np.tanh(U @ h + b) => (U @ h + b)",
                "The derivative is worked out from the sum, and not from its `tanh`.",
            ),
        ],
    ),
    Exercise(
        find_fixed_point,
        _near_a_saddle,
        mistakes=[
            Mistake(
                "runs the network",
                "np.linalg.solve(np.eye(len(h)) - J, move) => move",
                "You run the network itself, which moves away from an unstable point. Add the "
                "correction `d` in place of the network's own move.",
            ),
            Mistake(
                "one round",
                "range(rounds) => range(1)",
                "You make one correction. The step is not a straight line, so repeat it from "
                "the new `h`.",
            ),
            Mistake(
                "first Jacobian kept",
                "J = jacobian_at(h, U, b) => J = J if _ else jacobian_at(h, U, b)",
                "Every round uses the Jacobian at the start. Work it out again at the new `h`.",
            ),
            Mistake(
                "wrong sign",
                "h + np.linalg => h - np.linalg",
                "The correction has the wrong sign. The matrix is `I - J`, the right side is "
                "`F(h) - h`, and `d` is added.",
            ),
            Mistake(
                "no identity",
                "np.eye(len(h)) - J => -J",
                "The identity matrix is missing. We want a zero of `F(h) - h`, and not of `F(h)`.",
            ),
            Mistake(
                "multiplied, not solved",
                "np.linalg.solve(np.eye(len(h)) - J, move) => (np.eye(len(h)) - J) @ move",
                "You multiply by `I - J`. Solve for `d`, with `np.linalg.solve`.",
            ),
        ],
    ),
    Exercise(
        unstable_directions,
        lambda d: (0.6 * d.normal(d.hidden + 3, d.hidden + 3),),
        mistakes=[
            Mistake(
                "real parts",
                "np.abs(eigenvalues) => eigenvalues.real",
                "You miss the eigenvalues that are negative or complex. A factor of -2 also "
                "makes a change grow, so compare sizes, with `np.abs`.",
            ),
            Mistake(
                "positive real parts",
                "np.abs(eigenvalues) > 1 => eigenvalues.real > 0",
                "That is the rule for continuous time. Here a change is multiplied at each step, "
                "so it grows if the factor's size is above 1.",
            ),
            Mistake(
                "singular values",
                "np.linalg.eigvals(J) => np.linalg.svd(J)[1]",
                "Singular values describe one step. Many steps depend on the eigenvalues.",
            ),
            Mistake(
                "the diagonal",
                "np.linalg.eigvals(J) => np.diag(J)",
                "The diagonal is not the eigenvalues, as a rule. Use `np.linalg.eigvals`.",
            ),
            Mistake("stable ones", "> 1 => < 1", "You count the directions that shrink."),
        ],
    ),
    Exercise(
        move_to_score,
        lambda d: (d.between(-1, 1), d.normal(d.hidden), float(d.rng.uniform(1, 2))),
        mistakes=[
            Mistake(
                "length ignored",
                " / (direction @ direction) =>",
                "That works only for a direction of length 1. Work out how much the score rises "
                "when you add `direction` once.",
            ),
            Mistake(
                "length, not its square",
                "(direction @ direction) => np.linalg.norm(direction)",
                "You divide by the length of `direction`. Adding `direction` once raises the "
                "score by the square of its length.",
            ),
            Mistake(
                "added, not set",
                "score - hs @ direction => np.full(len(hs), score)",
                "You raise every score by `score`. Each should end at `score`, whatever it was.",
            ),
            Mistake(
                "the rest is lost",
                ["score - hs @ direction => np.full(len(hs), score)", "hs + np => np"],
                "The score is right, but all else that the state held is erased. Start from `hs`.",
            ),
            Mistake(
                "moved away",
                "score - hs @ direction => hs @ direction - score",
                "You move each state away from the score.",
            ),
        ],
    ),
    Exercise(
        mystery_lamp,
        _lamp_text,
        outputs="the lamp[t]",
        mistakes=[
            Mistake(
                "two states",
                " and is_ready =>",
                "Your rule has two states, and the network has more attractors than that. Does "
                "the letter that lights the lamp always do so?",
            ),
            Mistake(
                "neighbours only",
                "lamp.append(is_on) => lamp.append(is_on); is_ready = char == 'c'",
                "Your rule needs two letters to be neighbours. Try some dots between them.",
            ),
            Mistake(
                "half a reset",
                "is_ready = is_on = False => is_on = False",
                "Your rule turns the lamp off, but remembers something from before. Look at the "
                "fixed points of the letter that turns it off.",
            ),
            Mistake(
                "never off",
                "is_ready = is_on = False => pass",
                "Your lamp never goes off. One of the letters can turn it off.",
            ),
        ],
    ),
]
