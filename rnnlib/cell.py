"""A cell is one step of a recurrent network. One loop unrolls any cell, in NumPy or PyTorch."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Signals = dict[str, Any]
Step = Callable[..., Signals]
Override = Callable[[str, Any], Any]


def unchanged(_name: str, values: Any) -> Any:
    """The override of a step that nobody is editing."""
    return values


@dataclass(frozen=True)
class Cell:
    """A step function together with its weights.

    `step(x, *state, params)` returns a dict of named signals, each `(batch, hidden)`.
    `carries` names the signals that come back as the next step's state, in argument order.
    A step may also take `override=`, and pass each signal through `override(name, values)`.
    """

    step: Step
    params: Mapping[str, Any]
    carries: Sequence[str] = ("h", "c")

    @property
    def input_weights(self) -> Any:
        """The `(hidden, input)` matrix that tells the cell's sizes and its kind of array."""
        for name in ("W", "W_c"):
            if name in self.params:
                return self.params[name]
        raise ValueError(
            f"A Cell's params need a (hidden, input) matrix named 'W' or 'W_c', "
            f"but hold only {list(self.params)}."
        )

    def unroll(self, xs: Iterable[Any], state: Sequence[Any]) -> list[Signals]:
        """Read `xs` one step at a time, and return the signals of every step."""
        history = []
        for x in xs:
            signals = self.step(x, *state, self.params)
            state = [signals[name] for name in self.carries]
            history.append(signals)
        return history
