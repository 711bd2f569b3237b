"""Lesson 02: the vanilla RNN."""

import numpy as np

from rnncourse.checker.draws import Draw
from rnncourse.checker.exercise import Exercise, Mistake, Shortfall
from rnnlib.arrays import Array, Params
from rnnlib.scratch import softmax
from rnnlib.scratch.rnn_steps import rnn_forward, rnn_step
from rnnlib.text import one_hot

SETTLING, DOTS = 10, 100


def latch_weights() -> Params:
    """Return one unit's weights that remember which of "(" and "[" came before the dots."""
    return {"W": np.array([[4.0, 0.0, -4.0]]), "U": np.array([[2.0]]), "b": np.array([0.0])}


def _judge_latch(p: Params) -> Shortfall | None:
    ids = np.array([[0, 2]] + [[1, 1]] * DOTS)
    p = {name: np.asarray(weights, dtype=float) for name, weights in p.items()}
    with np.errstate(all="ignore"):
        hs = rnn_forward(one_hot(ids, 3), np.zeros((2, 1)), p)[..., 0]
    margins = (hs * [1, -1]).min(axis=1)
    if margins[SETTLING:].min() > 0.5:
        return None
    measured = (
        f"After `(`, h starts at {hs[0, 0]:.2f} and ends at {hs[-1, 0]:.2f}. "
        f"After `[`, it starts at {hs[0, 1]:.2f} and ends at {hs[-1, 1]:.2f}."
    )
    if margins[0] <= 0:
        return Shortfall(measured, "brackets not told apart")
    if hs[-1, 0] * hs[-2, 0] < -0.01:
        return Shortfall(measured, "flips")
    if margins[-1] > 0.5:
        return Shortfall(
            f"It gets there too slowly: after {SETTLING} dots, h is {hs[SETTLING, 0]:.2f} and "
            f"{hs[SETTLING, 1]:.2f}."
        )
    if np.abs(hs[-1]).min() > 0.5 and hs[-1, 0] * hs[-1, 1] > 0:
        return Shortfall(measured, "pushed one way")
    return Shortfall(measured, "fades" if np.abs(hs[-1]).max() <= 0.5 else None)


def _logits(draw: Draw) -> tuple[Array]:
    leading = {2: (2,), 3: (3, 3), 4: (3,)}.get(draw.inputs, (2, 4))  # 2 or 3 axes, some square
    return (draw.data(*leading, draw.inputs),)


EXERCISES = [
    Exercise(
        rnn_step,
        lambda d: (d.data(d.batch, d.inputs), d.state(), d.weights("W U b")),
        outputs="h",
        mistakes=[
            Mistake(
                "no tanh", "np.tanh( => (", "The sum is right, but it never goes through `tanh`."
            ),
            Mistake("no bias", ' + p["b"] =>', "The bias is missing."),
            Mistake(
                "bias outside",
                ' + p["b"]) => ) + p["b"]',
                "The bias is added after the `tanh`. It belongs inside.",
            ),
            Mistake(
                "no state",
                ' + h_prev @ p["U"].T =>',
                "The previous state plays no part, so this network has no memory.",
            ),
            Mistake(
                "state without U",
                'h_prev @ p["U"].T => h_prev',
                "The previous state is added as it is, without going through `U`.",
            ),
            Mistake(
                "U not transposed",
                'p["U"].T => p["U"]',
                "`U` is not transposed. It is square, so NumPy cannot object, but each unit gets "
                "another's weights.",
            ),
            Mistake(
                "columns for rows",
                'x @ p["W"].T + h_prev @ p["U"].T => p["W"] @ x + p["U"] @ h_prev',
                "`W @ x` is for one vector. With a batch of rows, it is written `x @ W.T`, and "
                "likewise for `U`.",
            ),
            Mistake(
                "W not transposed",
                'p["W"].T => p["W"]',
                "`W` is not transposed. It is stored `(hidden, input)`, and `x` is "
                "`(batch, input)`.",
            ),
            Mistake(
                "tanh of each term",
                ".T + h_prev => .T) + np.tanh(h_prev",
                "The input and the state each get a `tanh` of their own. Add first, and apply "
                "`tanh` once.",
            ),
            Mistake(
                "tanh of the input alone",
                [".T + h_prev => .T) + (h_prev"],
                "Only the input's term goes through `tanh`. Look at where your bracket closes.",
            ),
            Mistake(
                "state subtracted",
                "+ h_prev => - h_prev",
                "The state's term is subtracted, where it should be added.",
            ),
            Mistake(
                "sigmoid for tanh",
                ["np.tanh( => 1 / (1 + np.exp(-(", 'p["b"]) => p["b"])))'],
                "You use a sigmoid. This cell uses `tanh`.",
            ),
        ],
    ),
    Exercise(
        rnn_forward,
        lambda d: (d.data(d.time, d.batch, d.inputs), d.state(), d.weights("W U b")),
        outputs="hs[t]",
        mistakes=[
            Mistake(
                "state not carried",
                "rnn_step(x, h, p) => rnn_step(x, h0, p)",
                "Every step starts from `h0`. Each must start from the state that the step "
                "before it made.",
            ),
            Mistake(
                "h0 ignored",
                "h = h0 => h = np.zeros(h0.shape)",
                "You start from zeros, whatever `h0` is.",
            ),
            Mistake(
                "old state recorded",
                ["        hs.append(h)\n =>", "h = rnn_step => hs.append(h); h = rnn_step"],
                "You record each state before the step, so `hs[t]` has not yet read `xs[t]`.",
            ),
            Mistake(
                "h0 included",
                "hs = [] => hs = [h0]",
                "Your result starts with `h0`. It should hold only the states after each step.",
            ),
            Mistake(
                "last state only",
                "np.stack(hs) => h",
                "You return only the last state. Return all of them.",
            ),
            Mistake(
                "batch first",
                "np.stack(hs) => np.stack(hs, axis=1)",
                "Your result is `(batch, time, hidden)`. Time goes first.",
            ),
            Mistake(
                "joined end to end",
                "np.stack => np.concatenate",
                "The states are joined along the batch axis. `np.stack` gives them a new axis "
                "for time.",
            ),
            Mistake(
                "loop over the batch",
                "in xs: => in xs.swapaxes(0, 1):",
                "Your loop runs across the batch. It should run along time, the first axis.",
            ),
            Mistake(
                "return inside the loop",
                "    return =>         return",
                "You return after the first step. Is `return` indented into the loop?",
            ),
        ],
    ),
    Exercise(
        latch_weights,
        judge=_judge_latch,
        mistakes=[
            Mistake(
                "brackets not told apart",
                "-4.0 => 4.0",
                "The first step does not yet send `(` above zero and `[` below it. That is the "
                "job of `W`.",
            ),
            Mistake(
                "flips",
                "[[2.0]] => [[-2.0]]",
                "h changes its sign at every dot, because `U` is negative.",
            ),
            Mistake(
                "fades",
                "[[2.0]] => [[0.9]]",
                "The memory decays as the dots go by. Each step must win back what `tanh` takes "
                "away.",
            ),
            Mistake(
                "pushed one way",
                "4.0, 0.0 => 4.0, 1.5",
                "Both texts end on the same side: the dots, or the bias, keep pushing h one way.",
            ),
        ],
    ),
    Exercise(
        softmax,
        _logits,
        outputs="y",
        quiet=True,
        mistakes=[
            Mistake(
                "overflow",
                "np.exp(shifted) => np.exp(logits)",
                "The formula is right, but `exp` overflows on large scores. Subtract each row's "
                "largest score first.",
            ),
            Mistake(
                "one maximum for all",
                "logits.max(axis=-1, keepdims=True) => logits.max()",
                "You subtract the largest score of the whole array. A row far below it becomes "
                "0/0, so use each row's own.",
            ),
            Mistake(
                "one sum for all",
                "exps.sum(axis=-1, keepdims=True) => exps.sum()",
                "The whole array sums to 1. Each row should.",
            ),
            Mistake(
                "first axis",
                "axis=-1 => axis=0",
                "You normalise along the first axis. The tokens lie along the last.",
            ),
            Mistake(
                "axis 1",
                "axis=-1 => axis=1",
                "`axis=1` is the last axis only of a 2-D array. Use `axis=-1`.",
            ),
            Mistake(
                "not normalised",
                " / exps.sum(axis=-1, keepdims=True) =>",
                "The exponentials are never divided by their sum.",
            ),
            Mistake(
                "no keepdims",
                ", keepdims=True =>",
                "Without `keepdims=True` the last axis is dropped, and NumPy lines the rest up "
                "with the wrong axes.",
            ),
        ],
    ),
]
