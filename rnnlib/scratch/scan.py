"""minLSTM, whose gates do not read the state, and the scan that runs it with no loop over time."""

from rnnlib.arrays import Array, Params
from rnnlib.scratch.activations import sigmoid


def min_lstm_terms(xs: Array, p: Params) -> tuple[Array, Array]:
    """Return `kept` and `written` for all steps at once, where h = kept * h_prev + written."""
    i = sigmoid(xs @ p["W_i"].T + p["b_i"])
    f = sigmoid(xs @ p["W_f"].T + p["b_f"])
    g = xs @ p["W_c"].T + p["b_c"]
    return f / (f + i), i / (f + i) * g


def scan_round(kept: Array, written: Array, gap: int) -> tuple[Array, Array]:
    """Join each step's pair to that of `gap` steps earlier. The first `gap` pairs are complete."""
    new_kept, new_written = kept.copy(), written.copy()
    new_kept[gap:] = kept[gap:] * kept[:-gap]
    new_written[gap:] = kept[gap:] * written[:-gap] + written[gap:]
    return new_kept, new_written
