"""Lesson 12's training loop, with a budget, a learning-rate schedule and a check for divergence."""

import copy
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from rnnlib.arrays import Array, Seed, expect_counts
from rnnlib.nn.language_model import cross_entropy, detached
from rnnlib.nn.recipe import MAX_EPOCHS, Recipe
from rnnlib.nn.soap import Soap

BETAS = (0.85, 0.98)
WARM_UP_STEPS = 10
LR_DECAY_FRACTION = 0.6  # the learning rate falls to zero over this last part of the budget
# Early on, many rough updates beat a few exact ones, so the window starts short and grows.
FIRST_BATCH_CHARACTERS, WINDOW_GROWTH_FRACTION = 256, 0.4
AVERAGING_FRACTION = 0.08  # the model is an average over about this fraction of the updates so far


class Diverged(ArithmeticError):
    """The loss has blown up."""


@dataclass(frozen=True)
class Budget:
    """A number of updates, or of seconds spent making them. With both, the first to run out."""

    steps: int | None = None
    seconds: float | None = None

    def __post_init__(self) -> None:
        if self.steps is not None or self.seconds is None:
            expect_counts(steps=self.steps)
        if self.seconds is not None and not 0 < self.seconds < math.inf:
            raise ValueError(f"seconds should be a number above 0, but is {self.seconds!r}.")

    def spent(self, steps: int, seconds: float, epochs: float) -> float:
        """Return the fraction used. A short text uses up a budget in seconds early."""
        by_work = steps / self.steps if self.steps else epochs / MAX_EPOCHS
        return min(1, max(by_work, seconds / (self.seconds or math.inf)))


class TrainingProgress(NamedTuple):
    """The state after one update. `check_loss` is the validation loss, if one was due."""

    step: int
    seconds: float
    spent: float
    loss: float
    check_loss: float | None = None


def training_steps(
    model: Any, ids: Array, recipe: Recipe, budget: Budget, seed: Seed = None
) -> Iterator[TrainingProgress]:
    """Train any module that has `logits(ids, state)`. The clock stops while the caller works.

    A copy takes the updates, and `model` is its moving average, which has a lower loss.
    """
    rng = np.random.default_rng(seed)
    online_model = copy.deepcopy(model).train().to()  # `to` packs a copy's weights for a GPU again
    optimizers = _optimizers(online_model, recipe)
    groups = [(group, group["lr"]) for each in optimizers for group in each.param_groups]
    # The text is a ring, with the batch's streams spaced evenly round it.
    offsets = rng.integers(len(ids)) + np.arange(recipe.batch_size) * len(ids) // recipe.batch_size
    windows = (
        min(math.ceil(FIRST_BATCH_CHARACTERS / recipe.batch_size), recipe.window),
        recipe.window,
    )
    step, position, seconds, spent, state, max_loss = 0, 0, 0.0, 0.0, None, math.inf
    while spent < 1:
        started = time.perf_counter()
        window = round(np.interp(spent, [0, WINDOW_GROWTH_FRACTION], windows))
        positions = offsets + position + np.arange(window + 1)[:, None]
        batch = torch.as_tensor(ids[positions % len(ids)])
        step, position = step + 1, position + window
        with torch.random.fork_rng(devices=[]):  # dropout has only the global generator
            torch.default_generator.manual_seed(int(rng.integers(2**62)))
            logits, state = online_model.logits(batch[:-1], detached(state))
        loss = cross_entropy(logits, batch[1:], "sum") / batch[1:].numel()
        online_model.zero_grad()
        loss.backward()
        grad_norm = nn.utils.clip_grad_norm_(online_model.parameters(), 1.0)
        if step == 1:
            max_loss = 10 + 3 * max(loss.item(), math.log(logits.shape[-1]))
        if not (loss < max_loss and grad_norm.isfinite()):
            raise Diverged(
                f"Training diverged at update {step}, with a loss of {loss.item():.3g} and a "
                f"gradient norm of {grad_norm.item():.3g}. Lower the learning rate, from "
                f"{recipe.lr:g} to {min(recipe.lr / 10, 0.003):g} or so."
            )
        for group, lr in groups:
            group["lr"] = lr * min(1, step / WARM_UP_STEPS, (1 - spent) / LR_DECAY_FRACTION)
        for optimizer in optimizers:
            optimizer.step()
        for average, weights in zip(model.parameters(), online_model.parameters(), strict=True):
            average.data.lerp_(weights.data, min(1, 1 / (AVERAGING_FRACTION * step)))
        nats = loss.item()  # also waits for a GPU, so that the clock is right
        seconds += time.perf_counter() - started
        spent = budget.spent(step, seconds, position * recipe.batch_size / len(ids))
        yield TrainingProgress(step, seconds, spent, nats)


def _optimizers(model: nn.Module, recipe: Recipe) -> list[torch.optim.Optimizer]:
    embeddings = [part.weight for part in model.modules() if isinstance(part, nn.Embedding)]
    others = [p for p in model.parameters() if not any(p is table for table in embeddings)]
    adam_groups: list[dict[str, Any]] = [
        {"params": embeddings, "weight_decay": recipe.weight_decay},
        {"params": [p for p in others if p.ndim == 1], "weight_decay": 0},
    ]
    return [
        Soap([p for p in others if p.ndim == 2], recipe.lr, BETAS, recipe.weight_decay),
        torch.optim.AdamW(adam_groups, 2 * recipe.lr, BETAS, foreach=True),
    ]
