"""`trace`: run a model, and keep every named signal."""

from collections.abc import Sequence
from typing import Any

from rnnlib.probe.adapters import arranged, network_of, state_of
from rnnlib.probe.conversions import is_module
from rnnlib.probe.edits import Edit, expect_within
from rnnlib.probe.reader import Encoder, Reader, reader_of
from rnnlib.probe.traces import Trace


def trace(
    model: Any,
    inputs: Any,
    state: Any = None,
    *,
    layer: int = -1,
    encoder: Encoder | None = None,
    edits: Sequence[Edit] = (),
) -> Trace:
    """Run `model` on `inputs` and `state`, given as that model takes them, and keep every signal.

    A language model takes a string. So does any model, given an `encoder`: a `Vocabulary` for
    one-hot inputs, or a function from a character to its input vector.
    """
    if isinstance(inputs, str):
        reader = reader_of(model, encoder)
        depth = reader.network.depth_of(layer)
        return reader.read(inputs, edits, state_of(reader.layer, reader.network, state, (1,)))[
            depth
        ]
    if isinstance(model, Reader):
        raise TypeError("A Reader takes a string. To give vectors, trace its layer.")
    network = network_of(model)
    depth = network.depth_of(layer)
    if is_module(model) and hasattr(model, "vocabulary"):
        inputs = model.vectors(inputs)
    xs, start = arranged(model, network, inputs, state)
    expect_within(edits, len(xs))
    return network.run(xs, start, edits)[depth]
