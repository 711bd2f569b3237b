"""`rnnlib train`: a `Training`, reported on a terminal."""

import warnings
from argparse import Namespace
from contextlib import closing
from pathlib import Path
from typing import Any

from tqdm import tqdm

from rnnlib.cli.terminal import sanitise
from rnnlib.nn import Diverged, Training, load, sample
from rnnlib.nn.process_tuning import tune_process_for_training
from rnnlib.nn.recipe import MAX_EPOCHS
from rnnlib.nn.sampling import describe_unseen
from rnnlib.text import Corpus


def train(corpus: Corpus, args: Namespace, settings: dict[str, Any]) -> int:
    """Train, save the best model at `args.out`, and report on it."""
    out = Path(args.out).expanduser()
    resumed = None if args.resume is None else load(args.resume or out)
    limits = {"steps": args.steps, "seconds": args.seconds}
    run = Training(
        corpus, **limits, out=out, resume=resumed, device=args.device, seed=args.seed, **settings
    )
    if resumed and (unseen := describe_unseen(resumed.vocabulary, corpus.training)):
        warnings.warn(unseen, stacklevel=1)
    if run.backup:
        print(f"The model that was in {out} is kept as {run.backup}.")
    print(run, flush=True)
    tune_process_for_training()
    try:
        _run_with_progress_bar(run)
    except (KeyboardInterrupt, Diverged):
        if run.best_step or resumed:
            print(f"Stopped. The best model so far is in {out}. Add --resume to go on from it.")
        else:
            print("Stopped before there was a model to save.")
        raise
    if run.best_step:
        print(f"Saved the model of update {run.best_step:,}, which did best, in {out}.")
    else:
        print(f"No update improved on the model that was resumed, so that is the one in {out}.")
    print(f"Held out: {run.held_out_score()}")
    print("That is the score to quote: it is on text that this run did not train on.")
    print("\nA sample of what it writes:\n")
    print(sanitise(sample(run.model, length=300, seed=args.seed)))
    return 0


def _run_with_progress_bar(run: Training) -> None:
    bar_format = "{percentage:3.0f}% |{bar:30}| {remaining} left{postfix}"
    bar = tqdm(total=1000, bar_format=bar_format, leave=False, disable=None)
    with bar, closing(iter(run)) as updates:
        for progress in updates:
            bar.set_postfix_str(f"loss {progress.loss:.3f}", refresh=False)
            bar.update(int(1000 * progress.spent) - bar.n)
            if progress.check_loss is not None:
                bar.clear()
                when = f"{progress.seconds:6.1f} s, update {progress.step:6,}"
                print(f"{when}: validation loss {progress.check_loss:.3f}", flush=True)
    if not run.budget.steps and progress.seconds < (run.budget.seconds or 0):
        print(f"Finished early, after {MAX_EPOCHS} passes over the text. --steps can ask for more.")
