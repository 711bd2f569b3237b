"""Setting a signal as a cell runs, and following the change through the rest of the step."""

import inspect
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from rnnlib.arrays import cast_like, to_numpy
from rnnlib.cell import Cell, Override, Signals
from rnnlib.probe.equations import agree, find_update, lstm_output
from rnnlib.taps import listening


@dataclass(frozen=True)
class Edit:
    """Hold one unit's `signal` at `value`, at the step `position` or, if `onward`, from it.

    In a model with several recurrent submodules, `module` is the name of the one to edit.
    """

    signal: str
    unit: int
    value: float
    position: int = 0
    onward: bool = False
    layer: int = -1
    module: str | None = None

    def __post_init__(self) -> None:
        for name in ("unit", "position"):
            if not isinstance(number := getattr(self, name), Integral) or int(number) < 0:
                raise ValueError(f"{name} should be a whole number, 0 or more, but is {number!r}.")
        if not isinstance(self.value, Real) or not math.isfinite(self.value):
            raise ValueError(f"value should be a finite number, but is {self.value!r}.")

    def acts_at(self, step: Any) -> Any:
        """Say whether the edit is in force at a step, or at each of an array of steps."""
        return step >= self.position if self.onward else step == self.position


def expect_within(edits: Sequence[Edit], steps: int) -> None:
    """Refuse an edit that would never be made."""
    if beyond := [edit.position for edit in edits if edit.position >= steps]:
        raise ValueError(
            f"An edit at position {beyond[0]} is past the end: the last position is {steps - 1}."
        )


def expect_unit(edit: Edit, units: int) -> None:
    """Refuse an edit of a unit that is not there."""
    if edit.unit >= units:
        raise ValueError(f"unit should be from 0 to {units - 1}, but is {edit.unit}.")


def edited(cell: Cell, edits: Sequence[Edit], steps: Iterable[int]) -> Cell:
    """Return a cell that makes the edits in one run through `steps`. A later edit wins."""
    if not edits:
        return cell
    clock, takes_override = iter(steps), "override" in inspect.signature(cell.step).parameters
    dependencies: _Dependencies | None = None

    def step(*arguments: Any) -> Signals:
        nonlocal dependencies
        now, offered = next(clock), set()
        if not (due := [edit for edit in edits if edit.acts_at(now)]):
            return cell.step(*arguments)

        def override(name: str, values: Any, _time_dim: object = None) -> Any:
            offered.add(name)
            for edit in due:
                if edit.signal == name:
                    values = values * 1  # a copy, of an array or of a tensor
                    values[:, edit.unit] = float(edit.value)
            return values

        with listening(override):
            signals = cell.step(*arguments, **({"override": override} if takes_override else {}))
        if not offered:
            dependencies = dependencies or _Dependencies(cell, arguments[:-1])
            signals = dependencies.recompute(signals, arguments[1:], override)
        if missed := sorted({edit.signal for edit in due} - offered):
            names = ", ".join(sorted(offered))
            raise ValueError(f"There is no signal {missed[0]!r} to edit. Choose from {names}.")
        return signals

    return replace(cell, step=step)


class _Dependencies:
    """Which signals of an untapped step depend on which, found by running it on random numbers."""

    def __init__(self, cell: Cell, arguments: Sequence[Any]) -> None:
        rng, self.carries = np.random.default_rng(0), list(cell.carries)
        given = dict(enumerate(arguments)) | dict(cell.params)
        floats = [k for k, v in given.items() if hasattr(v, "shape") and "float" in str(v.dtype)]
        drawn = {
            k: rng.normal(0, 0.5 / max((1, *given[k].shape[1:])) ** 0.5, given[k].shape)
            for k in floats
        }
        self.hidden_size = arguments[1].shape[-1]

        def run(changes: dict[Any, Any]) -> Signals:
            p = given | {k: cast_like(v, given[k]) for k, v in (drawn | changes).items()}
            signals = cell.step(*(p.pop(k) for k in range(len(arguments))), p)
            return {name: to_numpy(values)[None] for name, values in signals.items()}

        base = run({})
        self.moved_together = [
            {name for name, values in run(change).items() if (values != base[name]).any()}
            for change in self._perturbations(drawn)
        ]
        states = enumerate(self.carries, start=1)
        found = (find_update(base, name, drawn[k][None]) for k, name in states)
        self.updates = [update for update in found if update]
        self.has_lstm_output = {"c", "h"} <= base.keys() and agree(lstm_output(base), base["h"])

    def _perturbations(self, drawn: dict[Any, Any]) -> Iterator[dict[Any, Any]]:
        for key, values in drawn.items():
            # One block of rows at a time, since the weights of several gates may be stacked.
            for start in range(0, len(values) if values.ndim else 0, self.hidden_size):
                changed = values.copy()
                changed[start : start + self.hidden_size] += 0.3
                yield {key: changed}

    def recompute(self, signals: Signals, state: Sequence[Any], override: Override) -> Signals:
        """Edit a step that has been taken, or refuse if what follows from the edit is unknown."""
        new = {name: override(name, values) for name, values in signals.items()}
        before, explained = dict(zip(self.carries, state, strict=False)), set()
        equations: dict[str, Any] = {
            u.memory: lambda s, u=u: u.value(s, before[u.memory]) for u in self.updates
        }
        if self.has_lstm_output:
            equations.setdefault("h", lstm_output)
        for name, equation in equations.items():
            if agree(equation(signals), signals[name]):
                new[name] = override(name, equation(new))
                explained.add(name)
        changed = [name for name in signals if not agree(new[name], signals[name])]
        for name in changed:
            for other in sorted(signals.keys() - explained - {name}):
                if not any(name in moved and other not in moved for moved in self.moved_together):
                    raise ValueError(
                        f"In this cell {other!r} may depend on {name!r}, and not by a standard "
                        "equation, so the edit cannot be followed through. In its step, write "
                        f"each signal as {name} = rnnlib.tap({name!r}, ...)."
                    )
        return new
