"""`tap`: mark a signal in a cell that you wrote by hand."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Values = TypeVar("Values")
Listener = Callable[[str, Any, int | None], Any]  # takes tap's arguments, and returns the values

listeners: ContextVar[tuple[Listener, ...]] = ContextVar("listeners", default=())


def tap(name: str, values: Values, time_dim: int | None = None) -> Values:
    """Name a signal, and return it: `f = tap("f", torch.sigmoid(...))`.

    Outside a recording this does nothing. Inside one, the values go into the Trace of the module
    that is running, and come back with any edits made. One call is one step, `(batch, hidden)`.
    With `time_dim` it is all the steps, along that axis.
    """
    for listener in listeners.get():
        values = listener(name, values, time_dim)
    return values


@contextmanager
def listening(*active: Listener) -> Iterator[None]:
    """Send taps to these listeners, and to no others."""
    token = listeners.set(active)
    try:
        yield
    finally:
        listeners.reset(token)
