"""One name and colour for each signal, in every diagram, equation, plot and widget.

The hues are Okabe and Ito's, chosen for colour-blind readers; all show on white and on black.
"""

from typing import NamedTuple

INK = "#222222"
GREY = "#808080"
NEGATIVE, POSITIVE = "#8462c4", "#e69f00"
# For curves that are not gates: Tol's muted hues, told apart by dash and marker as well.
LINE_COLOURS = ("#332288", "#b08a00", "#44aa99", "#882255", "#666666")


class SignalStyle(NamedTuple):
    """How a signal is shown. A gate lies between 0 and 1; any other signal has a sign."""

    title: str
    colour: str
    is_gate: bool = False


SIGNAL_STYLES = {
    "i": SignalStyle("input gate", "#009e73", is_gate=True),
    "f": SignalStyle("forget gate", "#d55e00", is_gate=True),
    "o": SignalStyle("output gate", "#1a85c8", is_gate=True),
    "g": SignalStyle("candidate", "#cc79a7"),
    "c": SignalStyle("cell state", GREY),
    "h": SignalStyle("hidden state", GREY),
    "r": SignalStyle("reset gate", "#1a85c8", is_gate=True),
    "z": SignalStyle("update gate", "#d55e00", is_gate=True),
    "n": SignalStyle("candidate", "#cc79a7"),
}


def style_of(signal: str) -> SignalStyle:
    """Return a signal's style. An unknown signal gets no title, and grey."""
    return SIGNAL_STYLES.get(signal, SignalStyle("", GREY))
