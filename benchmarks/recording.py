"""Time `record` against the plain forward pass, and weigh what it keeps."""

import statistics
import time
from collections.abc import Callable
from functools import partial

import torch

from rnnlib import record

LAYERS, UNITS, STEPS, ROUNDS = 2, 256, 1000, 9


def seconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def recorded(layer: torch.nn.Module, xs: torch.Tensor) -> int:
    """Return the bytes that a recording keeps."""
    with record(layer) as runs:
        layer(xs)
    return sum(values.nbytes for run in runs.layers("") for values in run.values())


def main() -> None:
    print("| Layer | Batch | Forward (ms) | Recorded (ms) | Ratio | Kept (MB) |")
    print("|---|--:|--:|--:|--:|--:|")
    for kind in (torch.nn.LSTM, torch.nn.GRU):
        for batch in (1, 16):
            layer, xs = kind(UNITS, UNITS, LAYERS), torch.randn(STEPS, batch, UNITS)
            runs = partial(layer, xs), partial(recorded, layer, xs)
            with torch.no_grad():
                kept, times = recorded(layer, xs), [list(map(seconds, runs)) for _ in range(ROUNDS)]
            plain, recording = (1000 * statistics.median(each) for each in zip(*times, strict=True))
            cells = f"{plain:.0f} | {recording:.0f} | {recording / plain:.1f} | {kept / 1e6:.0f}"
            print(f"| {kind.__name__} | {batch} | {cells} |")


if __name__ == "__main__":
    main()
