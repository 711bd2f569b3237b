"""`Trace`: every named signal of one run, and statistics of its gates."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from rnnlib.arrays import Array
from rnnlib.probe.edit import Edit
from rnnlib.probe.equations import Update, find_update

SHUT, OPEN = 0.1, 0.9


class Trace(Mapping[str, Array]):
    """The signals of one layer by name, each `(time, batch, hidden)`.

    Attributes:
        tokens: the text read at each step, or None if the input was not text.
        initial: the state before the first step by name, each `(batch, hidden)`, if it is known.
        edits: those that were made in this layer.
        backward_from: the first of the units that read from the end, if there are any.
        lengths: for a packed batch, each sequence's number of steps. The signals are then masked
            arrays, with zeros beneath the mask.
    """

    def __init__(
        self,
        signals: Mapping[str, Array],
        tokens: Sequence[str] | None = None,
        *,
        initial: Mapping[str, Array] | None = None,
        edits: Sequence[Edit] = (),
        backward_from: int | None = None,
        lengths: Array | None = None,
    ) -> None:
        self._signals = dict(signals)
        self.tokens, self.initial = tokens, dict(initial or {})
        self.edits, self.backward_from, self.lengths = list(edits), backward_from, lengths

    def __getitem__(self, name: str) -> Array:
        if name not in self._signals:
            raise KeyError(f"This trace has no signal {name!r}. It has {', '.join(self)}.")
        return self._masked(self._signals[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._signals)

    def __len__(self) -> int:
        return len(self._signals)

    def __repr__(self) -> str:
        nan = "" if self.first_nan is None else f", NaN or infinite from step {self.first_nan}"
        return f"<Trace of {', '.join(self)}, each {self.shape}{nan}>"

    @property
    def shape(self) -> tuple[int, ...]:
        """`(time, batch, hidden)`, of the first signal."""
        return next(iter(self._signals.values())).shape

    @property
    def memory(self) -> str:
        """The name of the signal that holds the memory: `c` if there is one."""
        if known := [name for name in ("c", *self.initial) if name in self._signals]:
            return known[0]
        return self.update.memory if self.update else "h" if "h" in self else list(self)[-1]

    @cached_property
    def update(self) -> Update | None:
        """The equation by which the memory was really updated, if it is a gated sum."""
        signals = self._signals
        for name in [name for name in ("c", *self.initial) if name in signals][:1] or signals:
            skipped = self.overwritten(name)
            skipped[: int(name not in self.initial)] = True
            if update := find_update(signals, name, np.asarray(self.before(name)), skipped):
                return update
        return None

    @cached_property
    def first_nan(self) -> int | None:
        """The first step at which any signal is NaN or infinite, if there is one."""
        finite = np.all([np.isfinite(values).all((1, 2)) for values in self._signals.values()], 0)
        return None if finite.all() else int(finite.argmin())

    def before(self, name: str) -> Array:
        """Return a signal as each step found it."""
        values = np.asarray(self[name])
        start = self.initial.get(name, np.zeros(values.shape[1:], values.dtype))[None]
        earlier = np.concatenate([start, values])[:-1]
        if self.backward_from:
            later = np.concatenate([values, start])[1:]
            if self.lengths is not None:
                later[self.lengths - 1, np.arange(len(self.lengths))] = start[0]
            half = values.shape[-1] // 2  # with proj_size, h is narrower than the other signals
            earlier[..., half:] = later[..., half:]
        return self._masked(earlier)

    def overwritten(self, name: str) -> Array:
        """Return `(time, 1, hidden)`: where an edit set a signal."""
        steps, _, units = self._signals[name].shape
        mask = np.zeros((steps, 1, units), bool)
        for edit in self.edits:
            if edit.signal == name:
                mask[edit.acts_at(np.arange(steps)), 0, edit.unit] = True
        return mask

    def sequence(self, index: int) -> "Trace":
        """Return one sequence of the batch, as a batch of one with no padding."""
        index = index_among("sequence", index, self.shape[1])
        steps = None if self.lengths is None else self.lengths[index]
        signals = {name: values[:steps, index, None] for name, values in self._signals.items()}
        initial = {name: values[index, None] for name, values in self.initial.items()}
        return self.replace(signals, initial=initial, lengths=None)

    def first_steps(self, count: int) -> "Trace":
        """Return the start of the run."""
        signals = {name: values[:count] for name, values in self._signals.items()}
        return self.replace(signals, tokens=self.tokens and self.tokens[:count])

    def replace(self, signals: Mapping[str, Array], **changes: Any) -> "Trace":
        """Return a Trace of other signals, with this one's attributes apart from `changes`."""
        names = ("tokens", "initial", "edits", "backward_from", "lengths")
        return Trace(signals, **{name: getattr(self, name) for name in names} | changes)

    def _masked(self, values: Array) -> Array:
        if self.lengths is None:
            return values
        padding = (np.arange(len(values))[:, None] >= self.lengths)[..., None]
        return np.ma.array(values, mask=padding.repeat(values.shape[-1], -1), fill_value=0)


def index_among(name: str, index: int, count: int) -> int:
    """Count an index from the start, and refuse one that is out of range."""
    if not isinstance(index, int | np.integer) or not -count <= index < count:
        raise ValueError(
            f"{name} should be from 0 to {count - 1} (-1 is the last), but is {index}."
        )
    return int(index % count)


def edits_in_layer(edits: Sequence[Edit], depth: int, layers: int) -> list[Edit]:
    """Return the edits that are for the layer `depth`, among so many `layers`."""
    return [edit for edit in edits if index_among("layer", edit.layer, layers) == depth]


def saturation(gate: Array) -> tuple[Array, Array]:
    """Return the fraction of steps on which each unit's gate is nearly shut, and nearly open."""
    steps = _unpadded(gate)
    return (steps < SHUT).mean(axis=0), (steps > OPEN).mean(axis=0)


def half_lives(forget_gate: Array) -> Array:
    """Return the steps in which each unit loses half of its state, at its gate's typical rate."""
    # Gates multiply from step to step, so it is their logarithms that are averaged.
    rates = np.abs(np.log(_unpadded(forget_gate).clip(min=1e-7)).mean(axis=0, dtype=float))
    return np.divide(np.log(2), rates, out=np.full_like(rates, np.inf), where=rates != 0)


def _unpadded(signal: Array) -> Array:
    steps = signal.reshape(-1, signal.shape[-1])
    return np.asarray(steps)[~np.ma.getmaskarray(steps[:, 0])] if np.ma.isMA(steps) else steps
