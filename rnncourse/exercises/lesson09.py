"""Lesson 09: the output gate."""

from rnncourse.checker.exercise import Exercise, Mistake
from rnncourse.exercises.gate_exercises import (
    Symptom,
    draw_weights,
    step_exercise,
    weights_exercise,
)
from rnncourse.gates.weights import jam_open
from rnnlib.nn.cells import Weights, output_gate_step
from rnnlib.nn.task_cells import hand_set
from rnnlib.tasks import SPEAK


def speak_weights() -> Weights:
    """Shut the output gate with its bias, and let a question open it."""
    return hand_set(
        W_c=[0.3, 0, 0], W_out=3.6, W_i=[0, 16, 0], b_i=-8, W_f=[0, -16, 0], b_f=8,
        W_o=[0, 0, 16], b_o=-8,
    )  # fmt: skip


EXERCISES = [
    weights_exercise(
        speak_weights,
        SPEAK,
        [
            Symptom(
                Mistake(
                    "speaks unasked",
                    "b_o=-8 => b_o=0",
                    "The cell speaks when it is not asked. On those steps `o` must be near 0.",
                ),
                "o",
                (0, 0, 0),
                high=0.12,
            ),
            Symptom(
                Mistake(
                    "silent when asked",
                    "[0, 0, 16] => [0, 16, 0]",
                    "The gate does not open for a question.",
                ),
                "o",
                (0, 0, 1),
                low=0.5,
            ),
        ],
    ),
    step_exercise(output_gate_step, "ifo"),
    Exercise(
        jam_open,
        lambda d: (
            {name: w.detach() for name, w in draw_weights(d, "ifo").items()},
            "ifo"[d.inputs % 3],
        ),
        mistakes=[
            Mistake(
                "original changed",
                "dict(p) => p",
                "You change the weights that you were given, which would jam the caller's cell "
                "too. Put a new tensor into a copy of the dict.",
            ),
            Mistake(
                "jammed shut",
                "1000.0 => -1000.0",
                "That jams the gate shut. The sigmoid of a large positive number is 1.",
            ),
            Mistake(
                "bias of one",
                "1000.0 => 1.0",
                "A bias of 1 gives a gate of about 0.73. The bias goes through the sigmoid.",
            ),
            Mistake(
                "weights, not bias",
                'f"b_ => f"W_',
                "You change the gate's `W`. That opens it only for inputs of the right sign, so "
                "use the bias.",
            ),
        ],
    ),
]
