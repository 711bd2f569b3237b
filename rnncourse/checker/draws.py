"""The seeded cases that every exercise is run on: sizes that all differ, and edge cases."""

import numpy as np

from rnnlib.arrays import Array, Params

HUGE = 1000.0

# The edge case, if any, then time, batch, input and hidden sizes.
Plan = tuple[str | None, int, int, int, int]
PLANS: tuple[Plan, ...] = (
    (None, 3, 2, 4, 5),
    (None, 6, 4, 5, 3),
    ("one step", 1, 2, 3, 4),
    ("batch of one", 3, 1, 2, 4),
    ("square", 3, 3, 3, 3),
    ("zero state", 4, 2, 3, 5),
    ("huge inputs", 2, 3, 4, 5),
)


class Draw:
    """Sizes and random arrays for one test case."""

    def __init__(self, plan: Plan, seed: int = 0, repeats: bool = True) -> None:
        self._repeats = repeats
        self._edge, self._time, self._batch, self.inputs, self._hidden = plan
        self._used: set[str] = set()
        self.rng = np.random.default_rng([seed, *plan[1:]])

    @property
    def edge(self) -> str | None:
        """The name of the edge case, if it has affected the arguments drawn so far."""
        return self._edge if self._edge in self._used else None

    @property
    def time(self) -> int:
        """The number of steps."""
        self._used.add("one step")
        return self._time

    @property
    def batch(self) -> int:
        """The number of sequences."""
        self._used.add("batch of one")
        return self._batch

    @property
    def hidden(self) -> int:
        """The number of units."""
        self._used.add("square")
        return self._hidden

    def normal(self, *shape: int) -> Array:
        """Draw numbers of ordinary size."""
        return self.rng.normal(size=shape)

    def data(self, *shape: int) -> Array:
        """Draw inputs, which in one case are huge."""
        self._used.add("huge inputs")
        return self.normal(*shape) * (HUGE if self._edge == "huge inputs" else 1)

    def state(self) -> Array:
        """Draw a `(batch, hidden)` state, which in one case is zero."""
        self._used.add("zero state")
        return self.between(-1, 1) * (self._edge != "zero state")

    def between(self, low: float, high: float) -> Array:
        """Draw a `(batch, hidden)` signal."""
        return self.rng.uniform(low, high, (self.batch, self.hidden))

    def ids(self, size: int, *shape: int) -> Array:
        """Draw token ids below `size`, with a repeat whenever there is room for one."""
        ids = self.rng.integers(size, size=shape)
        if ids.size > 2 and self._repeats:
            ids.flat[-1] = ids.flat[0]
        return ids

    def weights(self, names: str) -> Params:
        """Draw weights by their names, such as "W U b" or "W_i b_i W_c"."""
        hidden = self.hidden
        shapes = {"W": (hidden, self.inputs), "U": (hidden, hidden), "b": (hidden,)}
        return {name: 0.6 * self.normal(*shapes[name[0]]) for name in names.split()}
