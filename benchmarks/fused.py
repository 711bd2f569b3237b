"""Time an LSTM's forward and backward pass in float32, four ways, and the fused one's memory."""

import argparse
import statistics
import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from rnnlib.scratch.fused import FusedLSTM
from rnnlib.scratch.lstm_steps import init_lstm, lstm_backward, lstm_forward
from rnnlib.scratch.torch_layout import to_torch_layout

SIZES = [(25, 1, 65, 100), (64, 32, 64, 128), (64, 32, 64, 256), (100, 64, 64, 512)]
# After their work, each library's threads spin for a while, and would slow the other's.
REST_SECONDS, BURST_SECONDS = 0.15, 0.15
Run = Callable[[], Any]


def implementations(steps: int, batch: int, inputs: int, hidden: int) -> dict[str, Run]:
    """Each run finds the gradients of the weights and the inputs, and returns the latter."""
    rng = np.random.default_rng(0)
    p = {name: w.astype(np.float32) for name, w in init_lstm(inputs, hidden, seed=rng).items()}
    xs, dhs = (rng.normal(size=(steps, batch, n)).astype(np.float32) for n in (inputs, hidden))
    zeros, fused = np.zeros((batch, hidden), np.float32), FusedLSTM()
    builtin = torch.nn.LSTM(inputs, hidden)
    builtin.load_state_dict({name: torch.tensor(w) for name, w in to_torch_layout(p).items()})
    W, U, b, _ = weights = list(builtin.parameters())
    x, dh = torch.tensor(xs, requires_grad=True), torch.tensor(dhs)

    def torch_loop() -> Any:
        h = c = torch.tensor(zeros)
        hs = []
        for from_x in x @ W.T + b:
            i, f, g, o = (from_x + h @ U.T).chunk(4, dim=1)
            c = f.sigmoid() * c + i.sigmoid() * g.tanh()
            hs.append(h := o.sigmoid() * c.tanh())
        return torch.autograd.grad(torch.stack(hs), [x, W, U, b], dh)[0]

    def run_fused() -> Any:
        fused.forward(xs, zeros, zeros, p)
        return fused.backward(dhs, zeros)[0]

    return {
        "torch.nn.LSTM": lambda: torch.autograd.grad(builtin(x)[0], [x, *weights], dh)[0],
        "PyTorch loop": torch_loop,
        "readable NumPy": lambda: lstm_backward(
            dhs, zeros, xs, zeros, zeros, lstm_forward(xs, zeros, zeros, p), p
        )[0],
        "fused NumPy": run_fused,
    }


def interleaved(runs: dict[str, Run], rounds: int) -> dict[str, list[float]]:
    """Time the runs in turn. Each round gives the median of a burst of calls, after a warm-up."""
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(rounds):
        for name, run in runs.items():
            time.sleep(REST_SECONDS)
            run()
            stamps = [time.perf_counter()]
            while stamps[-1] - stamps[0] < BURST_SECONDS:
                run()
                stamps.append(time.perf_counter())
            seconds[name].append(float(np.median(np.diff(stamps))))
    return seconds


def peak_megabytes(steps: int, batch: int, inputs: int, hidden: int) -> float:
    """Return the most memory that one pass of the fused LSTM holds."""
    run = implementations(steps, batch, inputs, hidden)["fused NumPy"]
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main(rounds: int) -> None:
    """Print the table."""
    square = np.ones((2048, 2048), np.float32)
    best_rate = 2 * 2048**3 / min(interleaved({"": lambda: square @ square}, rounds)[""])
    print(f"A large matrix product: {best_rate / 1e9:.0f} GFLOP/s")
    ratios = []
    for size in SIZES:
        runs = implementations(*size)
        for run in runs.values():
            np.testing.assert_allclose(run(), runs["torch.nn.LSTM"](), atol=1e-3)
        seconds = interleaved(runs, rounds)
        each = np.divide(seconds["fused NumPy"], seconds["torch.nn.LSTM"])
        ratios.append(float(np.median(each)))
        steps, batch, inputs, hidden = size
        work = 3 * 2 * steps * batch * 4 * hidden * (hidden + inputs)  # one product out, two back
        print(f"{size}: fused / torch = {ratios[-1]:.2f} ({each.min():.2f} to {each.max():.2f})")
        for name, times in seconds.items():
            middle = statistics.median(times)
            print(
                f"  {name:15}{1000 * middle:8.2f} ms {work / middle / best_rate:5.0%} of that rate"
            )
    print(f"Geometric mean of the ratios: {statistics.geometric_mean(ratios):.2f}")
    for steps in (64, 640):
        print(f"{steps} steps: {peak_megabytes(steps, *SIZES[1][1:]):.1f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    main(parser.parse_args().rounds)
