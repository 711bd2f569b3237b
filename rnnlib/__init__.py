"""rnnlib: the library under a course that builds the RNN and the LSTM, gate by gate."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rnnlib.doors import door

if TYPE_CHECKING:
    from rnnlib.cell import Cell
    from rnnlib.nn import load
    from rnnlib.probe import Trace, trace
    from rnnlib.probe.record import record
    from rnnlib.taps import tap
    from rnnlib.text import read_text
    from rnnlib.viz import explore

__all__ = ["Cell", "Trace", "explore", "load", "read_text", "record", "tap", "trace"]
_FROM_THE_COURSE, _forward = door(__name__)
__all__ += _FROM_THE_COURSE

_HOMES = {
    "Cell": "cell",
    "Trace": "probe",
    "explore": "viz",
    "load": "nn",
    "read_text": "text",
    "record": "probe.record",
    "tap": "taps",
    "trace": "probe",
}
_PACKAGES = ("exercises", "nn", "probe", "scratch", "tasks", "text", "viz")


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `import rnnlib` loads neither torch nor matplotlib.
    if name in _HOMES:
        return getattr(import_module(f"rnnlib.{_HOMES[name]}"), name)
    if name in _PACKAGES:
        return import_module(f"rnnlib.{name}")
    return _forward(name)


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES]
