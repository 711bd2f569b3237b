"""Training on a whole text: choosing the settings, checking as it goes, and keeping the best."""

import copy
import math
import os
import sys
from collections.abc import Generator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch

from rnnlib.arrays import Array, Seed
from rnnlib.nn.checkpoints import make_way, replace_with, reserving
from rnnlib.nn.language_model import LanguageModel, cross_entropy, evaluating
from rnnlib.nn.recipe import recipe_for
from rnnlib.nn.sampling import describe_unseen, unseen_in
from rnnlib.nn.scoring import Score, score
from rnnlib.nn.updates import Budget, Progress, updates
from rnnlib.text import Corpus, TextError, Vocabulary
from rnnlib.text.corpora import CORPORA
from rnnlib.text.file_reader import normalise_text
from rnnlib.text.vocabulary import UNKNOWN

DEFAULT_SECONDS = 60
INPUT_GAIN = 3.5
FEWEST_CHARACTERS, MOST_SYMBOLS, MOST_SCORED = 40, 30_000, 1_000_000
MOST_UNSEEN = 0.2  # the share of a text that a resumed model may be unable to read
CHECKS, CHECK_BLOCKS, BLOCK = 20, 32, 256


class Training:
    """A run that happens as you iterate over it, yielding `Progress` after each update.

    However the run ends, `model` is left with the weights that did best on a small slice of the
    training text, which is not trained on. `settings` override the fields of the `Recipe`.
    `latest` is the last update made, and `checks` has the loss on that slice, by update.
    """

    def __init__(
        self,
        text: str | Corpus,
        *,
        steps: int | None = None,
        seconds: float | None = None,
        out: str | os.PathLike[str] | None = None,
        resume: LanguageModel | None = None,
        device: str = "cpu",
        seed: Seed = None,
        **settings: Any,
    ) -> None:
        self.corpus = _as_corpus(text)
        self.budget = Budget(steps, DEFAULT_SECONDS if steps is seconds is None else seconds)
        self.out, self._rng = out, np.random.default_rng(seed)
        vocabulary = resume.vocabulary if resume else _vocabulary_of(self.corpus)
        _expect_readable(vocabulary, self.corpus.training if resume else "")
        ids = vocabulary.lookup(self.corpus.training)
        _expect_enough(ids)
        self._ids, self._check_blocks = set_aside(ids)
        if resume:
            _expect_same_shape(resume, settings)
            settings = resume.config | settings
        sizes = len(self._ids), len(vocabulary)
        self.recipe = recipe_for(*sizes, steps, self.budget.seconds, **settings)
        self.model = LanguageModel(vocabulary, **self.recipe.model_config, seed=self._rng)
        self._start_from(resume)
        self.model.to(_usable(device))
        self.best_loss, self.best_step = self._check() if resume else math.inf, 0
        self._best_weights = copy.deepcopy(self.model.state_dict())
        self.latest: Progress | None = None
        self.checks: dict[int, float] = {}
        self._file = None if out is None else Path(out).expanduser()
        self.kept = self._file and make_way(self._file)
        self._last_seen = self._stamp()

    def __iter__(self) -> Generator[Progress, None, None]:
        with reserving(self._file) if self._file else nullcontext():
            yield from self._run()

    def _run(self) -> Generator[Progress, None, None]:
        checks_made, self.latest = 0, None
        self.checks.clear()
        if self.best_loss < math.inf:
            self._save()  # a resumed model is the best so far
        try:
            for progress in updates(self.model, self._ids, self.recipe, self.budget, self._rng):
                self.latest = progress
                # Checks crowd towards the start, where a short text has its best moment.
                if (due := int(CHECKS * math.sqrt(progress.spent))) > checks_made:
                    progress = progress._replace(check_loss=self._keep_if_best(progress.step))
                    checks_made = due
                yield progress
        finally:
            if not sys.is_finalizing():  # torch aborts if it is used while Python shuts down
                self._finish()

    def __str__(self) -> str:
        weights, recipe = sum(p.numel() for p in self.model.parameters()), self.recipe
        return (
            f"{recipe.cell.upper()} of {recipe.layers} x {recipe.hidden_size} units ({weights:,} "
            f"weights), on {len(self._ids):,} characters of {len(self.model.vocabulary):,} kinds, "
            f"in batches of {recipe.batch_size} x {recipe.window}."
        )

    def held_out_score(self) -> Score:
        """Score the held-out text, up to `MOST_SCORED` characters. Nothing is chosen by this."""
        return score(self.model, self.corpus.held_out[:MOST_SCORED])

    def _start_from(self, earlier: LanguageModel | None) -> None:
        if earlier:
            self.model.load_state_dict(earlier.state_dict())
            return
        # PyTorch's starting weights let little of the input through, and the first seconds show it.
        for name, weights in self.model.named_parameters():
            if "weight_ih" in name or name == "read_out.weight":
                weights.data *= INPUT_GAIN
        # Begin by knowing how common each character is. A sample is enough to tell.
        sample = self._ids[:: 1 + len(self._ids) // 10**6]
        scores = np.log1p(np.bincount(sample, minlength=len(self.model.vocabulary)))
        self.model.read_out.bias.data.copy_(torch.from_numpy(scores - scores.mean()))

    def _finish(self) -> None:
        if self.latest and self.latest.step not in self.checks:
            self._keep_if_best(self.latest.step)
        self.model.load_state_dict(self._best_weights)
        self.model.eval()

    def _check(self) -> float:
        with evaluating(self.model):
            groups = torch.as_tensor(self._check_blocks).split(8, dim=1)
            total = sum(cross_entropy(self.model(g[:-1]), g[1:], "sum").item() for g in groups)
        return total / self._check_blocks[1:].size

    def _keep_if_best(self, step: int) -> float:
        loss = self._check()
        if loss < self.best_loss:
            self._best_weights = copy.deepcopy(self.model.state_dict())
            self._save()
            self.best_loss, self.best_step = loss, step
        self.checks[step] = loss
        return loss

    def _save(self) -> None:
        if self._file:
            if self._stamp() != self._last_seen:  # something else has been saved there meanwhile
                self.kept = make_way(self._file)
            replace_with(self.model, self._file)
            self._last_seen = self._stamp()

    def _stamp(self) -> tuple[int, int] | None:
        found = self._file.stat() if self._file and self._file.exists() else None
        return found and (found.st_ino, found.st_mtime_ns)


def set_aside(ids: Array) -> tuple[Array, Array]:
    """Return the ids to train on, and `(time, blocks)` to check on: a twentieth at most."""
    wanted = int(np.clip(len(ids) // 20, 4, CHECK_BLOCKS * BLOCK))
    parts = np.array_split(ids, math.ceil(wanted / BLOCK))
    length = wanted // len(parts)
    blocks = np.stack([part[:length] for part in parts], axis=1)
    return np.concatenate([part[length:] for part in parts]), blocks


def _as_corpus(text: str | Corpus) -> Corpus:
    if isinstance(text, Corpus):
        return text
    if not isinstance(text, str) or text in CORPORA or os.path.isfile(text[:1000]):  # noqa: PTH113
        raise TextError(
            f"Training takes the text itself. For {text}, pass it to load_corpus first."
        )
    return Corpus.of(normalise_text(text))


def _vocabulary_of(corpus: Corpus) -> Vocabulary:
    symbols = set(corpus.training) | set(corpus.held_out)
    if not 2 <= len(symbols) <= MOST_SYMBOLS:
        raise TextError(
            f"The number of different characters in the text is {len(symbols):,}, and training "
            f"takes from 2 to {MOST_SYMBOLS:,}. Choose another text."
        )
    return Vocabulary(symbols, "character")


def _expect_readable(vocabulary: Vocabulary, text: str) -> None:
    if unseen_in(vocabulary, text)[1] > MOST_UNSEEN:
        raise TextError(
            f"{describe_unseen(vocabulary, text)} A model cannot gain characters, so train a new "
            "one on this text, and do not resume."
        )


def _expect_enough(ids: Array) -> None:
    if (known := np.count_nonzero(ids != UNKNOWN)) < FEWEST_CHARACTERS:
        raise TextError(
            f"Training needs {FEWEST_CHARACTERS} characters that the model can read, besides the "
            f"last tenth, and the text has {known}. Give it more: a page will do, and a book is "
            "best."
        )


def _expect_same_shape(model: LanguageModel, settings: dict[str, Any]) -> None:
    for name, value in model.config.items():
        if name != "dropout" and settings.get(name, value) != value:
            raise ValueError(
                f"The model to resume has {name} {value!r}, which cannot become "
                f"{settings[name]!r}. Leave that setting out, or train a new model."
            )


def _usable(device: str) -> torch.device:
    try:
        return torch.zeros(1, device=device).cpu().new_zeros(1, device=device).device
    except (RuntimeError, AssertionError, ImportError):  # which one depends on the device
        raise ValueError(
            f"The device {device!r} is not available to this PyTorch. Use 'cpu', or 'cuda' or "
            "'mps' on a machine and a build of PyTorch that have it."
        ) from None
