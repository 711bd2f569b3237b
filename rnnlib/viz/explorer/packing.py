"""Traces in the form in which the browser gets them. `reading.js` is the other side."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rnnlib.arrays import Array
from rnnlib.probe import Trace, half_lives, saturation
from rnnlib.probe.equations import agree, lstm_output, standard_update
from rnnlib.probe.inputs import Text
from rnnlib.probe.model import Model
from rnnlib.probe.predict import outputs_of, probs_of, surprise_at
from rnnlib.probe.run import Run
from rnnlib.viz.browser.weights import floats
from rnnlib.viz.palette import GREY, Look, look_of

FULL_SCALE = 32_767
LARGEST_IN_16_BITS = 100  # which keeps the error well below the last digit that is shown
GUESSES = 8
_STEPS_CHECKED = 200
_STEPS_AT_ONCE = 1000  # a large vocabulary makes each row long


def pack(model: Model, run: Run, looks: Mapping[str, Look]) -> dict[str, Any]:
    """Return the signals, and what the views need to describe them."""
    top = run.traces[-1]
    units = top[top.memory].shape[-1]
    packed: dict[str, Any] = {
        "unknown": [],
        "lookAlikes": [],
        "signals": [{"name": name, **look._asdict()} for name, look in looks.items()],
        "memory": top.memory,
        "kind": _kind(top) | {"squash": model.cells and model.cells.network.activation},
        "readsH": "h" in top.initial,
        "units": units,
        "backwardFrom": top.backward_from or units,
        "layers": [_pack_layer(trace, looks) for trace in run.traces],
    }
    if isinstance(run.inputs, Text) and top.tokens is not None:
        tokenizer = run.inputs.tokenizer
        usual = (tokenizer.stand_in or "all zeros") if tokenizer.is_used else "your code reads them"
        packed |= {"unknown": tokenizer.unknown(top.tokens), "standIn": usual}
        packed["lookAlikes"] = list(tokenizer.look_alikes.items())
    return packed


def pack_signal(values: Array) -> dict[str, Any]:
    """Store `(time, units)` in 16 bits, on a scale for each unit, or in 32 if that would show."""
    sizes = np.abs(values).max(axis=0, initial=1e-6).astype(np.float32)
    if not sizes.max() <= LARGEST_IN_16_BITS:
        return {"units": len(sizes), "values": floats(values)}
    levels = np.rint(values * (FULL_SCALE / sizes)).clip(-FULL_SCALE, FULL_SCALE).astype("<i2")
    return {"units": len(sizes), "levels": levels.tobytes(), "scales": floats(sizes / FULL_SCALE)}


def pack_guesses(model: Model, run: Run) -> dict[str, Any]:
    """Return the likeliest next tokens at each step, and the surprise at each token."""
    assert isinstance(run.inputs, Text)
    tokenizer = run.inputs.tokenizer
    ids, count = tokenizer.ids(run.inputs.tokens), min(GUESSES, len(tokenizer.tokens))
    following = np.roll(ids, -1)[:, None]
    best, probs, given = np.zeros((len(ids), count), int), np.zeros((len(ids), count)), ids * 0.0
    for start in range(0, len(ids), _STEPS_AT_ONCE):
        rows = slice(start, start + _STEPS_AT_ONCE)
        part = probs_of(outputs_of(model, run, rows))
        best[rows] = np.argpartition(-part, count - 1)[:, :count]
        probs[rows] = np.take_along_axis(part, best[rows], 1)
        given[rows] = np.take_along_axis(part, following[rows], 1)[:, 0]
    nats = surprise_at(np.concatenate([[np.nan], given])[:-1], ids)
    used, places = np.unique(best, return_inverse=True)
    return {
        "count": count,
        "names": [tokenizer.tokens[index] for index in used],
        "places": places.astype("<i4").tobytes(),
        "chances": floats(probs),
        "surprise": floats(nats),
    }


def _pack_layer(run: Trace, looks: Mapping[str, Look]) -> dict[str, Any]:
    gates = [name for name, look in looks.items() if look.is_gate and run.shape[0]]
    kept: Any = run.update.kept(run) if run.update and run.update.keep and run.shape[0] else None
    has_half_life = kept is not None and kept.min() >= 0 and kept.max() <= 1
    start = run.initial.get(run.memory)  # which taps do not show
    return {
        "values": {name: pack_signal(run[name][:, 0]) for name in looks},
        "start": [] if start is None else np.nan_to_num(start[0]).tolist(),
        "saturation": {name: np.round(saturation(run[name]), 3).tolist() for name in gates},
        "halfLives": half_lives(kept).clip(max=1e9).tolist() if has_half_life else None,
    }


def _kind(run: Trace) -> dict[str, Any]:
    """Say which of the standard equations the cell obeys, so that no false one is shown."""
    is_standard = run.update and run.update == standard_update(run, run.memory)
    shows = "c" in run and "h" in run and run["c"].shape == run["h"].shape
    if shows:
        s = run.first_steps(_STEPS_CHECKED)
        shows = agree(np.where(s.overwritten("h"), s["h"], lstm_output(s)), s["h"])
    return {"update": run.memory if is_standard else None, "output": shows}


def looks_in(layers: Sequence[Trace]) -> dict[str, Look]:
    """Return the look of each signal that has a number for every unit, as far as it is true.

    A cell of one's own may use our letters for other things, or let a gate exceed 1.
    """
    top, looks = layers[-1], {}
    memory = top[top.memory]
    is_gru = "z" in top and "c" not in top
    keepers = [factor.signal for factor in top.update.keep] if top.update else []
    for name in top:
        if top[name].shape[1:] == memory.shape[1:]:
            look = Look("", GREY) if name in ("r", "z", "n") and not is_gru else look_of(name)
            exceeds = any(((run[name] < 0) | (run[name] > 1)).any() for run in layers)
            looks[name] = look._replace(is_gate=(look.is_gate or name in keepers) and not exceeds)
    return looks
