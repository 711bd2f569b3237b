"""Serialising a model for `network.js`, which runs it in the browser."""

from dataclasses import replace
from typing import Any

import numpy as np

from rnnlib.arrays import Array, to_numpy
from rnnlib.probe.backends.cells import CellModel
from rnnlib.probe.backends.weights import of_builtin
from rnnlib.probe.inputs import Inputs, Text
from rnnlib.probe.model import Model
from rnnlib.probe.network import CellNetwork
from rnnlib.probe.predict import logits_of
from rnnlib.text import Vocabulary

MAX_WEIGHTS = 5_000_000  # which make a page of 27 MB
ALWAYS_OPEN = 40.0  # the bias that stands for a gate which a cell does not have
KEYBOARD = [*map(chr, range(32, 127)), "\n", "\t"]
_PARTS = {"LSTM": "ifco", "GRU": "rzc", "RNN_TANH": [""]}


def with_builtin_cells(model: Model) -> CellModel | None:
    """Return the same model as PyTorch's layers would hold it, or None if they cannot.

    They can hold a cell written by hand if its weights have the lessons' names, and it behaves so.
    """
    cells = model.cells
    if cells is None or cells.network.is_bidirectional or "P" in cells.network.layers[0][0].params:
        return None
    if (network := cells.network).mode:
        return cells
    if (builtin := _from_named_weights(network)) is None:
        return None
    # One step can tell them apart, and many would let rounding grow.
    xs = np.random.default_rng(0).normal(size=(8, 4, network.input_size)) * [[0.1], [1], [1], [5]]
    with cells.draws.replayed():
        (own,), (ours,) = network.run(xs), builtin.run(xs)
    is_alike = own.keys() <= ours.keys() and all(
        own[name].shape == ours[name].shape and np.allclose(own[name], ours[name], atol=1e-4)
        for name in own
    )
    return replace(cells, network=builtin, is_custom=False) if is_alike else None


def _from_named_weights(network: CellNetwork) -> CellNetwork | None:
    p, size = network.layers[0][0].params, network.hidden_size
    mode = "GRU" if "W_z" in p else "LSTM" if "W_c" in p else "RNN_TANH"
    weights = {}
    for kind, shape in {"W": (size, network.input_size), "U": (size, size), "b": (size,)}.items():
        blocks = []
        for part in _PARTS[mode]:
            is_absent = kind == "b" and part in ("i", "f", "o") and f"W_{part}" not in p
            usual = np.full(shape, ALWAYS_OPEN * is_absent)
            if (block := to_numpy(p.get(f"{kind}_{part}".rstrip("_"), usual))).size != usual.size:
                return None
            blocks.append(block.reshape(shape))
        weights["b_x" if kind == "b" else kind] = np.concatenate(blocks).astype(float)
    weights["b_h"] = np.zeros_like(weights["b_x"])
    if "b_u" in p and to_numpy(p["b_u"]).size == size:
        weights["b_h"][-size:] = to_numpy(p["b_u"]).ravel()
    return of_builtin(mode, [[weights]])


def serialise_network(builtin: CellNetwork) -> dict[str, Any]:
    """Return a built-in network's weights for the browser."""
    layers = []
    for (cell,) in builtin.layers:
        rows = np.zeros(len(cell.params["U"]))
        biases = {name: rows + cell.params[name] for name in ("b_x", "b_h")}
        layers.append({name: float32_bytes(w) for name, w in {**cell.params, **biases}.items()})
    return {"mode": builtin.mode, "units": builtin.hidden_size, "layers": layers}


def serialise_model(model: Model, text: Inputs) -> dict[str, Any] | None:
    """Return all that a page needs to read any text, or None if this model cannot run there."""
    if not isinstance(text, Text) or (cells := with_builtin_cells(model)) is None:
        return None
    tokenizer, head = text.tokenizer, _linear_head(cells)
    if (split := _name_of_split(tokenizer.split)) is None or (cells.head and head is None):
        return None
    # An encoder that is a function cannot go into a page, but a table of its results can.
    typed = dict.fromkeys([*KEYBOARD, *text.tokens])
    tokens = tokenizer.tokens or [token for token in typed if _can_encode(cells, text, token)]
    is_one_hot = cells.table is None and not tokenizer.function
    table = None if is_one_hot else cells.vectors(tokenizer.joined(tokens))[:, 0]
    weights = (w for (cell,) in cells.network.layers for w in cell.params.values())
    arrays: list[Any] = [table, *(head or ()), *weights]
    if sum(map(np.size, arrays)) > MAX_WEIGHTS:
        return None
    return serialise_network(cells.network) | {
        "tokens": tokens,
        "standIn": tokenizer.stand_in,
        "lookAlikes": list(tokenizer.look_alikes.items()),
        "split": split,
        "table": None if table is None else float32_bytes(table),
        "head": head and {"W": float32_bytes(head[0]), "b": float32_bytes(head[1])},
    }


def _linear_head(cells: CellModel) -> tuple[Array, Array] | None:
    """Return `(outputs, hidden)` weights and a bias that predict as the head does, if any do."""
    if cells.head is None:
        return None
    size = cells.network.hidden_size
    hs = np.random.default_rng(0).uniform(-1, 1, (8, size))
    bias, ones, logits = (logits_of(cells.head(h)) for h in (np.zeros((1, size)), np.eye(size), hs))
    misses = logits - (hs @ (ones - bias) + bias)
    # A softmax ignores what is added to a whole row.
    return ((ones - bias).T, bias[0]) if np.ptp(misses, axis=1).max() < 1e-4 else None


def float32_bytes(array: Any) -> bytes:
    """Return the bytes of a `Float32Array`."""
    return np.asarray(array, "<f4").tobytes()


def _name_of_split(split: Any) -> str | None:
    if isinstance(getattr(split, "__self__", None), Vocabulary):
        return "lower-case words"
    return "characters" if split is list else "words" if split is str.split else None


def _can_encode(cells: CellModel, text: Text, token: str) -> bool:
    try:
        cells.vectors(text.tokenizer.joined([token]))
    except (AssertionError, LookupError, ValueError):  # as an encoder refuses a token
        return False
    return True
