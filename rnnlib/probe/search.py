"""Finding the units that follow a property of the input, without being fooled by luck."""

from typing import Any, NamedTuple

import numpy as np

from rnnlib.arrays import Array, Seed, expect_shape
from rnnlib.probe.inputs import Encoder, values_of
from rnnlib.probe.model import run_model
from rnnlib.probe.properties import Property
from rnnlib.probe.traces import index_among
from rnnlib.threads import single_threaded


class Match(NamedTuple):
    """A unit's correlation with the property where it was chosen, and on text held out."""

    unit: int
    found: float
    held_out: float


class Findings(NamedTuple):
    """Every unit of the model and of an untrained control, each ranked by `found`."""

    trained: list[Match]
    untrained: list[Match]

    def __repr__(self) -> str:
        rows = [*(("trained", m) for m in self.trained[:3]), ("untrained", self.untrained[0])]
        lines = (f"{name:10}{m.unit:5}{m.found:+8.2f}{m.held_out:+10.2f}" for name, m in rows)
        return "\n".join([f"{'':10} unit   found  held out", *lines])


def correlations(values: Array, wanted: Array) -> Array:
    """Return how well each column of `(time, units)` follows `(time,)`. A constant scores 0."""
    expect_shape("wanted", wanted, (len(values),))
    real = ~np.ma.getmaskarray(values[:, 0])
    values, wanted = np.asarray(values)[real], wanted[real]
    values, wanted = values - values.mean(axis=0, dtype=float), wanted - wanted.mean()
    norms = np.linalg.norm(values, axis=0) * np.linalg.norm(wanted)
    return np.divide(wanted @ values, norms, out=np.zeros(values.shape[1]), where=norms > 1e-12)


def rank_units(values: Array, wanted: Array, cut: int) -> list[Match]:
    """Rank units on the steps before `cut`, and score them on the rest: NaN if it never varies."""
    found, tested = correlations(values[:cut], wanted[:cut]), np.full(values.shape[1], np.nan)
    if len(np.unique(wanted[cut:])) > 1:
        tested = correlations(values[cut:], wanted[cut:])
    order = np.argsort(-np.abs(found), kind="stable").tolist()
    return [Match(unit, float(found[unit]), float(tested[unit])) for unit in order]


def fair_cut(wanted: Array) -> int:
    """Return where to cut a text so that both parts have about half of the property's changes."""
    changes = np.flatnonzero(np.diff(wanted)) + 1
    if not len(changes):
        raise ValueError(
            "The property is the same all through the text, so no unit can be seen to follow it. "
            "Use a text in which it comes and goes."
        )
    # Cut in a gap between two stretches, which is where the property is off.
    gaps = range(2 - int(wanted[0] != 0), len(changes), 2)
    if not gaps:  # one stretch, and so nothing to hold out
        return len(wanted)
    later = min(gaps, key=lambda k: abs(k - len(changes) / 2))
    return int(changes[later - 1] + changes[later]) // 2


@single_threaded()
def search(
    model: Any,
    text: Any,
    wanted: Property | Array,
    *,
    held_out: Any = None,
    signal: str | None = None,
    layer: int = -1,
    seed: Seed = 0,
    encoder: Encoder | None = None,
    **options: Any,
) -> Findings:
    """Rank units by how well a signal, by default the memory, follows `wanted`.

    They are chosen on `text`, which may be a series, and reported on `held_out`, or else on the
    two halves of `text`. `wanted` is a function of a text, or its values on `text`.
    """
    if held_out is not None and not callable(wanted):
        raise TypeError("To be measured on held_out, the property must be a function of a text.")
    adapted, first = run_model(model, text, encoder=encoder, **options)
    runs = [first] if held_out is None else [first, adapted.run(adapted.inputs(held_out))]
    depth, control = index_among("layer", layer, len(first.traces)), adapted.untrained(seed)
    signal = signal or first.traces[depth].memory
    targets = [values_of(wanted, run.aligned().inputs) for run in runs]
    cut, rankings = fair_cut(targets[0]), []
    for each in (runs, [control.run(run.inputs) for run in runs]):
        values = np.concatenate([run.traces[depth][signal][:, 0] for run in each])
        chosen_on = cut if held_out is None else len(targets[0])
        rankings.append(rank_units(values, np.concatenate(targets), chosen_on))
    return Findings(*rankings)
