"""The equation by which a cell updates its memory, found from the numbers."""

import math
from collections.abc import Iterator, Mapping
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from rnnlib.arrays import tanh, to_numpy

Values = Mapping[str, Any]
SAMPLE = np.s_[:8, :1, :8]  # enough of a run to rule out most equations


class Factor(NamedTuple):
    """A signal or, as a `complement`, one minus it."""

    signal: str
    complement: bool = False

    def of(self, signals: Values) -> Any:
        """Return its values."""
        return 1 - signals[self.signal] if self.complement else signals[self.signal]


class Update(NamedTuple):
    """`memory = keep * (the memory a step ago) + write`, where each is a product of factors."""

    memory: str
    keep: tuple[Factor, ...]
    write: tuple[Factor, ...]

    def kept(self, signals: Values) -> Any:
        """Return the fraction of the memory that is kept."""
        return math.prod(factor.of(signals) for factor in self.keep)

    def written(self, signals: Values) -> Any:
        """Return what is added to the memory."""
        return math.prod(factor.of(signals) for factor in self.write)

    def value(self, signals: Values, before: Any) -> Any:
        """Return the new memory."""
        return self.kept(signals) * before + self.written(signals)


def standard_update(signals: Values, memory: str) -> Update | None:
    """Return the LSTM's or the GRU's equation, if the names suggest one. It may not hold."""
    if memory == "c" and "g" in signals:
        keep, write = (tuple(Factor(s) for s in names if s in signals) for names in ("f", "ig"))
        return Update("c", keep, write)
    if memory == "h" and "z" in signals and "n" in signals:
        return Update("h", (Factor("z"),), (Factor("z", complement=True), Factor("n")))
    return None


def lstm_output(signals: Values) -> Any:
    """Return the `h` that an LSTM would make of these signals. A missing gate counts as open."""
    return signals.get("o", 1) * tanh(signals["c"])


def find_update(signals: Values, memory: str, before: Any, skipped: Any = False) -> Update | None:
    """Return an equation that `(time, batch, hidden)` signals obey, apart from where `skipped`."""
    alike = {name: s for name, s in signals.items() if s.shape == signals[memory].shape}
    skipped = np.broadcast_to(skipped, before.shape)

    def holds(update: Update, part: Any) -> bool:
        own = {name: values[part] for name, values in alike.items()}
        expected = np.where(skipped[part], own[memory], update.value(own, before[part]))
        return agree(expected, own[memory])

    return next((u for u in _updates(alike, memory) if holds(u, SAMPLE) and holds(u, ...)), None)


def _updates(signals: Values, memory: str) -> Iterator[Update]:
    if standard := standard_update(signals, memory):
        yield standard
    factors = [Factor(name, flag) for flag in (False, True) for name in signals if name != memory]
    writes = [*combinations(factors, 1), *combinations(factors, 2)]
    for keep, write in product([*combinations(factors, 1), ()], writes):
        yield Update(memory, keep, write)


def agree(ours: Any, theirs: Any) -> bool:
    """Say whether two results differ by no more than rounding."""
    a, b = to_numpy(ours), to_numpy(theirs)
    slack = max(1e-5, 8 * float(np.finfo(np.result_type(b, np.float16)).eps))
    return a.shape == b.shape and bool((np.abs(a - b) <= slack * (1 + np.abs(b))).all())
