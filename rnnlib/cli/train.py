"""`rnnlib train`: a `Training`, reported on a terminal."""

import itertools
import shutil
import tempfile
import warnings
from argparse import Namespace
from contextlib import closing
from pathlib import Path
from typing import Any

from tqdm import tqdm

from rnnlib.cli.language_models import harmless
from rnnlib.nn import CheckpointError, Diverged, Training, load, sample
from rnnlib.nn.process import dedicate_to_training
from rnnlib.nn.recipe import MOST_PASSES
from rnnlib.nn.sampling import describe_unseen
from rnnlib.text import Corpus


def train(corpus: Corpus, args: Namespace, settings: dict[str, Any]) -> int:
    """Train, save the best model at `args.out`, and report on it."""
    out = Path(args.out).expanduser()
    _expect_writable(out)
    earlier = None if args.resume is None else load(args.resume or out)
    if earlier and (unseen := describe_unseen(earlier.vocabulary, corpus.training)):
        warnings.warn(unseen, stacklevel=1)
    limits = {"steps": args.steps, "seconds": args.seconds}
    run = Training(
        corpus, **limits, out=out, resume=earlier, device=args.device, seed=args.seed, **settings
    )
    if out.exists():
        print(f"The model that was in {out} is kept as {_keep_a_copy(out)}.")
    print(run, flush=True)
    dedicate_to_training()
    try:
        _follow(run)
    except (KeyboardInterrupt, Diverged):
        if run.best_step or earlier:
            print(f"Stopped. The best model so far is in {out}. Add --resume to go on from it.")
        else:
            print("Stopped before there was a model to save.")
        raise
    if run.best_step:
        print(f"Saved the model of update {run.best_step:,}, which did best, in {out}.")
    else:
        print(f"No update improved on the model that was resumed, so that is the one in {out}.")
    print(f"Held out: {run.held_out_score()}\n")
    print(harmless(sample(run.model, length=300, seed=args.seed)))
    return 0


def _follow(run: Training) -> None:
    layout = "{percentage:3.0f}% |{bar:30}| {remaining} left{postfix}"
    bar = tqdm(total=1000, bar_format=layout, leave=False, disable=None)
    with bar, closing(iter(run)) as updates:
        for progress in updates:
            bar.set_postfix_str(f"loss {progress.loss:.3f}", refresh=False)
            bar.update(int(1000 * progress.spent) - bar.n)
            if progress.check_loss is not None:
                bar.clear()
                when = f"{progress.seconds:6.1f} s, update {progress.step:6,}"
                print(f"{when}: loss {progress.check_loss:.3f} on the check slice", flush=True)
    if not run.budget.steps and progress.seconds < (run.budget.seconds or 0):
        print(
            f"Finished early, after {MOST_PASSES} passes over the text. --steps can ask for more."
        )


def _expect_writable(out: Path) -> None:
    """Find out now, and not after the training, that the model has nowhere to go."""
    if out.is_dir():
        raise CheckpointError(
            f"{out} is a folder. Name a file, such as {out / 'mine.safetensors'}."
        )
    if out.exists():
        try:
            load(out)
        except CheckpointError as error:
            raise CheckpointError(f"{error} It is left alone: choose another --out.") from None
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out.parent).close()
    except OSError as error:
        raise CheckpointError(
            f"{out} cannot be written: {error.strerror}. Choose another --out."
        ) from None


def _keep_a_copy(out: Path) -> Path:
    names = (out.with_stem(f"{out.stem}.old-{number}") for number in itertools.count(1))
    return Path(shutil.copy2(out, next(name for name in names if not name.exists())))
