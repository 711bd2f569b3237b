"""The gain of an RNN's recurrent weights on a slider, beside the gradient that it gives."""

from typing import Any

import numpy as np

from rnnlib.arrays import Array
from rnnlib.scratch import orthogonal_initializer
from rnnlib.scratch.rnn_steps import rnn_backward, rnn_forward
from rnnlib.viz.benches.sliders import Curve, Panel, Scene, Slider, SliderBench, plottable
from rnnlib.viz.browser.weights import float32_bytes
from rnnlib.viz.palette import GREY, NEGATIVE

STEPS, UNITS, BATCH = 60, 64, 8


def gain_bench() -> SliderBench:
    """Show how a gradient shrinks or grows on its way back through an untrained RNN."""
    sliders = [Slider("gain of U", 0.7, 0.3, 4, 0.05), Slider("size of inputs", 0.5, 0, 2, 0.05)]

    def make_scene(values: dict[str, float], _example: int) -> Scene:
        gain = values["gain of U"]
        sizes = gradient_at_gain(gain, values["size of inputs"])
        curves = [
            Curve("measured, with tanh", plottable(np.log10(sizes)), NEGATIVE),
            Curve(
                "gain to the power lag",
                plottable(np.arange(len(sizes)) * np.log10(gain)),
                GREY,
                "dashed",
            ),
        ]
        verdict = (
            f"At lag {len(sizes) - 1} the gradient is {sizes[-1]:.1g} times its size at lag 0."
        )
        return Scene([Panel("log10 of gradient", curves, -15, 15)], "lag (steps back)", verdict)

    def page_data() -> dict[str, Any]:
        U, noise, dh_last = map(float32_bytes, _random_arrays(seed=0))
        return {"units": UNITS, "U": U, "noise": noise, "ends": dh_last}

    caption = "Sliders for the gain of U and the size of the inputs, above the gradient by lag."
    return SliderBench(
        sliders, make_scene, caption, page_module="gain_bench.js", page_data=page_data
    )


def gradient_at_gain(gain: float, input_size: float, seed: int = 0) -> Array:
    """Backpropagate from the last state of a random RNN. Return relative sizes, by lag."""
    U, noise, dh_last = _random_arrays(seed)
    p = {"W": np.eye(UNITS), "U": gain * U, "b": np.zeros(UNITS)}
    xs, h0, dhs = input_size * noise, np.zeros(dh_last.shape), np.zeros(noise.shape)
    dhs[-1] = dh_last
    dxs, _, _ = rnn_backward(dhs, xs, h0, rnn_forward(xs, h0, p), p)
    sizes = np.linalg.norm(dxs, axis=-1).mean(axis=1)[::-1]
    return sizes / sizes[0]


def _random_arrays(seed: int) -> tuple[Array, Array, Array]:
    """Return an orthogonal U, inputs of size 1, and the gradient at the last state."""
    rng = np.random.default_rng(seed)
    U = orthogonal_initializer((UNITS, UNITS), 1.0, rng)
    noise = rng.normal(size=(STEPS + 1, BATCH, UNITS))
    return U, noise, rng.normal(size=noise.shape[1:])
