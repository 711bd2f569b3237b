"""Training on a whole text: choosing the settings, validating as it goes, and keeping the best."""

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
from rnnlib.nn.checkpoints import back_up_existing, locked, overwrite
from rnnlib.nn.language_model import LanguageModel, cross_entropy, evaluating
from rnnlib.nn.recipe import choose_recipe
from rnnlib.nn.sampling import describe_unseen, unseen_tokens
from rnnlib.nn.scoring import Score, score
from rnnlib.nn.training_loop import Budget, TrainingProgress, training_steps
from rnnlib.text import Corpus, TextError, Vocabulary
from rnnlib.text.corpora import CORPORA
from rnnlib.text.file_reader import normalise_text
from rnnlib.text.vocabulary import UNKNOWN

DEFAULT_SECONDS = 60
INPUT_GAIN = 3.5
MIN_CHARACTERS, MAX_VOCABULARY, MAX_SCORED = 40, 30_000, 1_000_000
MAX_UNSEEN = 0.2  # the fraction of a text that a resumed model may be unable to read
VALIDATIONS, VALIDATION_BLOCKS, BLOCK_LENGTH = 20, 32, 256


class Training:
    """A run that happens as you iterate over it, yielding `TrainingProgress` after each update.

    However the run ends, `model` is left with the weights that did best on a small validation
    set, cut from the training text. `settings` override the fields of the `Recipe`.
    `latest` is the last update made, and `validation_losses` are by update.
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
        self._ids, self._validation_blocks = split_validation(ids)
        if resume:
            _expect_same_shape(resume, settings)
            settings = resume.config | settings
        sizes = len(self._ids), len(vocabulary)
        self.recipe = choose_recipe(*sizes, steps, self.budget.seconds, **settings)
        self.model = LanguageModel(vocabulary, **self.recipe.model_config, seed=self._rng)
        self._initialise(resume)
        self.model.to(_available_device(device))
        self.best_loss, self.best_step = self._validation_loss() if resume else math.inf, 0
        self._best_weights = copy.deepcopy(self.model.state_dict())
        self.latest: TrainingProgress | None = None
        self.validation_losses: dict[int, float] = {}
        self._file = None if out is None else Path(out).expanduser()
        self.backup = self._file and back_up_existing(self._file)
        self._last_file_id = self._file_id()

    def __iter__(self) -> Generator[TrainingProgress, None, None]:
        with locked(self._file) if self._file else nullcontext():
            yield from self._run()

    def _run(self) -> Generator[TrainingProgress, None, None]:
        validations_made, self.latest = 0, None
        self.validation_losses.clear()
        if self.best_loss < math.inf:
            self._save()  # a resumed model is the best so far
        try:
            for progress in training_steps(
                self.model, self._ids, self.recipe, self.budget, self._rng
            ):
                self.latest = progress
                # Validate more often near the start, since a short text soon overfits.
                if (due := int(VALIDATIONS * math.sqrt(progress.spent))) > validations_made:
                    progress = progress._replace(check_loss=self._validate(progress.step))
                    validations_made = due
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
        """Score the held-out text, up to `MAX_SCORED` characters. Nothing is chosen by this."""
        return score(self.model, self.corpus.held_out[:MAX_SCORED])

    def _initialise(self, resumed: LanguageModel | None) -> None:
        if resumed:
            self.model.load_state_dict(resumed.state_dict())
            return
        # PyTorch's starting weights let little of the input through, and the first seconds show it.
        for name, weights in self.model.named_parameters():
            if "weight_ih" in name or name == "read_out.weight":
                weights.data *= INPUT_GAIN
        # Begin by knowing how common each character is. A sample is enough to tell.
        sample = self._ids[:: 1 + len(self._ids) // 10**6]
        logits = np.log1p(np.bincount(sample, minlength=len(self.model.vocabulary)))
        self.model.read_out.bias.data.copy_(torch.from_numpy(logits - logits.mean()))

    def _finish(self) -> None:
        if self.latest and self.latest.step not in self.validation_losses:
            self._validate(self.latest.step)
        self.model.load_state_dict(self._best_weights)
        self.model.eval()

    def _validation_loss(self) -> float:
        with evaluating(self.model):
            groups = torch.as_tensor(self._validation_blocks).split(8, dim=1)
            total = sum(cross_entropy(self.model(g[:-1]), g[1:], "sum").item() for g in groups)
        return total / self._validation_blocks[1:].size

    def _validate(self, step: int) -> float:
        loss = self._validation_loss()
        if loss < self.best_loss:
            self._best_weights = copy.deepcopy(self.model.state_dict())
            self._save()
            self.best_loss, self.best_step = loss, step
        self.validation_losses[step] = loss
        return loss

    def _save(self) -> None:
        if self._file:
            if self._file_id() != self._last_file_id:  # something else was saved there meanwhile
                self.backup = back_up_existing(self._file)
            overwrite(self.model, self._file)
            self._last_file_id = self._file_id()

    def _file_id(self) -> tuple[int, int] | None:
        found = self._file.stat() if self._file and self._file.exists() else None
        return found and (found.st_ino, found.st_mtime_ns)


def split_validation(ids: Array) -> tuple[Array, Array]:
    """Return the ids to train on, and `(time, blocks)` to validate on: a twentieth at most."""
    wanted = int(np.clip(len(ids) // 20, 4, VALIDATION_BLOCKS * BLOCK_LENGTH))
    parts = np.array_split(ids, math.ceil(wanted / BLOCK_LENGTH))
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
    characters = set(corpus.training) | set(corpus.held_out)
    if not 2 <= len(characters) <= MAX_VOCABULARY:
        raise TextError(
            f"The number of different characters in the text is {len(characters):,}, and training "
            f"takes from 2 to {MAX_VOCABULARY:,}. Choose another text."
        )
    return Vocabulary(characters, "character")


def _expect_readable(vocabulary: Vocabulary, text: str) -> None:
    if unseen_tokens(vocabulary, text)[1] > MAX_UNSEEN:
        raise TextError(
            f"{describe_unseen(vocabulary, text)} A model cannot gain characters, so train a new "
            "one on this text, and do not resume."
        )


def _expect_enough(ids: Array) -> None:
    if (known := np.count_nonzero(ids != UNKNOWN)) < MIN_CHARACTERS:
        raise TextError(
            f"Training needs {MIN_CHARACTERS} characters that the model can read, besides the "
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


def _available_device(device: str) -> torch.device:
    try:
        return torch.zeros(1, device=device).cpu().new_zeros(1, device=device).device
    except (RuntimeError, AssertionError, ImportError):  # which one depends on the device
        raise ValueError(
            f"The device {device!r} is not available to this PyTorch. Use 'cpu', or 'cuda' or "
            "'mps' on a machine and a build of PyTorch that have it."
        ) from None
