"""The equations that the course's cells share, in terms of their named signals.

A missing gate counts as open. Names alone prove nothing, so callers test that an equation holds.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from rnnlib.probe.conversions import tanh, to_numpy

Values = Mapping[str, Any]


class Equation(NamedTuple):
    """`result = kept(signals) * the result a step ago + written(signals)`."""

    result: str
    needs: str
    reads: str
    kept: Callable[[Values], Any]
    written: Callable[[Values], Any]

    def applies_to(self, signals: Values) -> bool:
        """Say whether the signals have the names that this equation uses."""
        return all(name in signals for name in self.result + self.needs)

    def value(self, signals: Values, before: Any) -> Any:
        """Work out the result, given its value a step ago."""
        return self.kept(signals) * before + self.written(signals)


CELL_STATE = Equation("c", "g", "ifg", lambda s: s.get("f", 1), lambda s: s.get("i", 1) * s["g"])
OUTPUT = Equation("h", "c", "oc", lambda s: 0, lambda s: s.get("o", 1) * tanh(s["c"]))
GRU_STATE = Equation("h", "zn", "zn", lambda s: s["z"], lambda s: (1 - s["z"]) * s["n"])
EQUATIONS = (CELL_STATE, OUTPUT, GRU_STATE)  # in the order in which a step works them out


def agree(ours: Any, theirs: Any) -> bool:
    """Say whether two results differ by no more than rounding."""
    a, b = to_numpy(ours), to_numpy(theirs)
    slack = max(1e-5, 8 * float(np.finfo(np.result_type(b, np.float16)).eps))
    return bool((np.abs(a - b) <= slack * (1 + np.abs(b))).all())
