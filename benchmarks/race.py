"""Race an n-gram, an RNN, a GRU, an LSTM and a Transformer on Tiny Shakespeare, at equal time.

Each is scored on every character of the last tenth, given the text before it. The recurrent
models are `rnnlib train` with its defaults. With --tune the last tenth is not touched, and the
end of the training text stands in for it.
"""

import argparse
import ast
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.ticker import ScalarFormatter
from transformer import CONTEXT, Transformer

from rnnlib.nn import Training, score
from rnnlib.nn.process_tuning import tune_process_for_training
from rnnlib.nn.recipe import Recipe
from rnnlib.nn.training_loop import Budget, training_steps
from rnnlib.text import Corpus, KneserNey, Vocabulary, load_corpus
from rnnlib.viz.palette import LINE_COLOURS
from rnnlib.viz.picture import new_figure
from rnnlib.viz.plots import DASHES

NAMES = {
    "lstm": "LSTM",
    "gru": "GRU",
    "rnn": "RNN",
    "transformer": "Transformer",
    "ngram": "n-gram",
}
EVAL_AT_SECONDS = (2, 5, 15, 45)
ORDER = 7
# The Transformer's shape is fixed, so only these fields are read.
TRANSFORMER = {"batch_size": 16, "window": CONTEXT, "lr": 0.004, "weight_decay": 0.1}
Curve = list[tuple[float, float]]  # seconds of training, and the held-out loss then


def run(name: str, corpus: Corpus, seconds: float, seed: int, settings: Any, eval_at: Any) -> Curve:
    """Train one model. The clock stops while it is scored."""
    vocabulary = Vocabulary.of_characters("".join(corpus))
    ids, model = vocabulary.lookup(corpus.training), None
    if name == "ngram":
        started = time.perf_counter()
        counts = KneserNey(ids, len(vocabulary), settings.get("order", ORDER))
        spent = time.perf_counter() - started
        return [(spent, counts.losses(vocabulary.lookup(corpus.held_out)).mean())]
    if name == "transformer":
        torch.manual_seed(seed)
        model, recipe = Transformer(vocabulary), replace(Recipe(), **TRANSFORMER | settings)
        steps: Any = training_steps(model, ids, recipe, Budget(seconds=seconds), seed)
    else:
        steps = Training(corpus, seconds=seconds, seed=seed, cell=name, **settings)
    network: Any = model or steps.model
    curve: Curve = []
    for progress in steps:
        if len(curve) < len(eval_at) and progress.seconds >= eval_at[len(curve)]:
            curve.append((progress.seconds, score(network, corpus.held_out).nats_per_char))
    return [*curve, (progress.seconds, score(network, corpus.held_out).nats_per_char)]


def plot(curves: dict[str, list[Curve]], seconds: float, path: Path) -> None:
    """Draw a line for every seed."""
    with new_figure(8.4, 4) as figure:
        axes = figure.subplots()
        for (name, runs), colour, dash in zip(curves.items(), LINE_COLOURS, DASHES, strict=False):
            for curve in runs:
                points = curve if len(curve) > 1 else [*curve, (seconds, curve[0][1])]
                (line,) = axes.plot(*np.transpose(points), c=colour, ls=dash, marker=".", lw=1.2)
            line.set_label(NAMES[name])
        axes.set(xscale="log", xlabel="seconds of training", ylabel="held-out nats per character")
        axes.set_xticks([1, *EVAL_AT_SECONDS, seconds])
        axes.xaxis.set_major_formatter(ScalarFormatter())
        axes.grid(alpha=0.2)
        axes.legend()
        figure.savefig(path, dpi=120)


def main() -> None:
    """Print a Markdown table of medians and ranges."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=NAMES, default=list(NAMES))
    parser.add_argument("--seconds", type=float, default=115)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--tune", nargs="*", metavar="SETTING=VALUE")
    parser.add_argument("--plot", type=Path, metavar="FILE.png")
    args = parser.parse_args()
    tune_process_for_training()  # as `rnnlib train` does
    corpus, eval_at = (
        load_corpus("tinyshakespeare"),
        [s for s in EVAL_AT_SECONDS if s < args.seconds],
    )
    if args.tune is not None:
        corpus, eval_at = Corpus.of(corpus.training), []
    pairs = (pair.split("=") for pair in args.tune or [])
    settings = {name: ast.literal_eval(value) for name, value in pairs}
    print("| Model |", *(f"{s:g} s |" for s in [*eval_at, args.seconds]))
    curves = {}
    for name in args.models:
        curves[name] = [run(name, corpus, args.seconds, s, settings, eval_at) for s in args.seeds]
        losses = np.array(curves[name])[..., 1].T
        cells = (f"{np.median(row):.4f} ({row.min():.4f} to {row.max():.4f}) |" for row in losses)
        print(f"| {NAMES[name]} |", *cells, *(args.tune or []), flush=True)
    if args.plot:
        plot(curves, args.seconds, args.plot)


if __name__ == "__main__":
    main()
