"""Finding the units, or the direction, that follow a property, without being fooled by luck."""

from typing import Any, NamedTuple

import numpy as np

from rnnlib.arrays import Array, Seed, expect_shape
from rnnlib.probe.inputs import Encoder, values_of
from rnnlib.probe.model import run_model
from rnnlib.probe.properties import Property
from rnnlib.probe.traces import index_among
from rnnlib.threads import single_threaded

PENALTIES = 10.0 ** np.arange(-4, 2)  # for each step that a probe is fitted on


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


class LinearProbe(NamedTuple):
    """Its correlation with the property on held-out steps, and that of an untrained control's.

    `signal @ direction + intercept` is the probe's estimate of the property.
    """

    held_out: float
    untrained: float
    direction: Array
    intercept: float

    def __repr__(self) -> str:
        return f"<LinearProbe: held out {self.held_out:+.2f}, untrained {self.untrained:+.2f}>"


def correlations(values: Array, wanted: Array) -> Array:
    """Return how well each column of `(time, units)` follows `(time,)`. A constant scores 0."""
    expect_shape("wanted", wanted, (len(values),))
    real = ~np.ma.getmaskarray(values[:, 0])
    values, wanted = np.asarray(values)[real], wanted[real]
    _expect_finite(values, wanted)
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
    *both, target, cut = _measure(
        model, text, wanted, held_out, signal, layer, seed, encoder=encoder, **options
    )
    return Findings(*(rank_units(values, target, cut) for values in both))


@single_threaded()
def linear_probe(
    model: Any,
    text: Any,
    wanted: Property | Array,
    *,
    held_out: Any = None,
    signal: str = "h",
    layer: int = -1,
    seed: Seed = 0,
    encoder: Encoder | None = None,
    **options: Any,
) -> LinearProbe:
    """Fit `wanted` as a weighted sum of all of a signal's units, by ridge regression.

    The arguments, and the steps that are held out, are those of `search`.
    """
    *both, target, cut = _measure(
        model, text, wanted, held_out, signal, layer, seed, encoder=encoder, **options
    )
    if min(len(np.unique(part)) for part in (target[:cut], target[cut:])) < 2:
        raise ValueError(
            "The property must vary both where the probe is fitted and where it is tested. Use a "
            "longer text, in which it comes and goes several times."
        )
    _expect_finite(*both)
    fits = [_fit_probe(values[:cut].astype(float), target[:cut]) for values in both]
    trained, untrained = (
        float(correlations(values[cut:] @ direction[:, None], target[cut:])[0])
        for values, (direction, _) in zip(both, fits, strict=True)
    )
    return LinearProbe(trained, untrained, *fits[0])


def _expect_finite(*arrays: Array) -> None:
    if not all(np.isfinite(each).all() for each in arrays):
        raise ValueError(
            "The signal or the property is NaN or infinite at some steps. Leave those steps out, "
            "or check the model's weights."
        )


def _fit_probe(values: Array, wanted: Array) -> tuple[Array, float]:
    """Return a direction and an intercept, with the penalty that cross-validation prefers."""
    errors = np.zeros(len(PENALTIES))
    # Whole stretches are left out, since a step gives away its neighbours.
    for left_out in np.array_split(np.arange(len(wanted)), 4):
        directions, intercepts = _ridge(np.delete(values, left_out, 0), np.delete(wanted, left_out))
        residuals = values[left_out] @ directions + intercepts - wanted[left_out, None]
        errors += (residuals**2).sum(axis=0)
    directions, intercepts = _ridge(values, wanted)
    return directions[:, errors.argmin()], float(intercepts[errors.argmin()])


def _ridge(values: Array, wanted: Array) -> tuple[Array, Array]:
    """Fit on standardised units. Return a column for each penalty, in the signal's own scale."""
    mean, std = values.mean(axis=0), values.std(axis=0)
    std[std <= 1e-6 * np.abs(mean)] = np.inf  # a unit that varies only by rounding gets no weight
    z = (values - mean) / std
    variances, basis = np.linalg.eigh(z.T @ z / len(z))
    covariances = (wanted - wanted.mean()) @ z @ basis / len(z)
    directions = basis @ (covariances[:, None] / (variances[:, None] + PENALTIES)) / std[:, None]
    return directions, wanted.mean() - mean @ directions


def _measure(
    model: Any,
    text: Any,
    wanted: Property | Array,
    held_out: Any,
    signal: str | None,
    layer: int,
    seed: Seed,
    **options: Any,
) -> tuple[Array, Array, Array, int]:
    """Return the model's signal, the control's, the property, and the first held-out step."""
    if held_out is not None and not callable(wanted):
        raise TypeError("To be measured on held_out, the property must be a function of a text.")
    adapted, first = run_model(model, text, **options)
    runs = [first] if held_out is None else [first, adapted.run(adapted.inputs(held_out))]
    depth, control = index_among("layer", layer, len(first.traces)), adapted.untrained(seed)
    signal = signal or first.traces[depth].memory
    targets = [values_of(wanted, run.aligned().inputs) for run in runs]
    cut = fair_cut(targets[0])
    trained, untrained = (
        np.concatenate([run.traces[depth][signal][:, 0] for run in each])
        for each in (runs, [control.run(run.inputs) for run in runs])
    )
    return trained, untrained, np.concatenate(targets), cut if held_out is None else len(targets[0])
