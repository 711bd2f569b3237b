"""Hyperparameters chosen from the size of the text and the budget, and never from the machine."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rnnlib.arrays import expect_counts, expect_positive
from rnnlib.limits import MAX_ACTIVATIONS, MAX_WEIGHTS, expect_within_limits
from rnnlib.nn.language_model import CellName, expect_builtin_cell

MAX_EPOCHS = 40  # after this many, a model only overfits

# These were tuned on two laptop-class cores, with `benchmarks/race.py --tune`.
FLOPS = 75e9
SECONDS_PER_STEP = 0.05  # sizes a run whose budget is in steps
CHARACTERS_PER_WEIGHT = 7
TARGET_STEPS = 1550
MIN_WEIGHTS_FOR_TWO_LAYERS = 200_000
GATE_BLOCKS = {"lstm": 4, "gru": 3, "rnn": 1}  # stacked in each layer's weights
BASE_LR = {"lstm": 0.01, "gru": 0.008, "rnn": 0.005}
BASE_HIDDEN_SIZE = 192  # a narrower layer takes a higher learning rate


@dataclass(frozen=True)
class Recipe:
    """The hyperparameters of a model and of its training."""

    cell: CellName = "lstm"
    hidden_size: int = 128
    embedding_size: int | None = 32
    layers: int = 1
    dropout: float = 0.0
    batch_size: int = 16
    window: int = 32
    lr: float = BASE_LR["lstm"]
    weight_decay: float = 0.12

    def __post_init__(self) -> None:
        expect_counts(batch_size=self.batch_size, window=self.window)
        expect_positive(lr=self.lr)
        if not self.weight_decay >= 0:
            raise ValueError(f"weight_decay should be 0 or more, but is {self.weight_decay!r}.")

    @property
    def model_config(self) -> dict[str, Any]:
        """The fields that `LanguageModel` takes."""
        names = ("cell", "hidden_size", "embedding_size", "layers", "dropout")
        return {name: getattr(self, name) for name in names}


def choose_recipe(
    characters: int, vocab_size: int, steps: int | None, seconds: float | None, **given: Any
) -> Recipe:
    """Return a Recipe with the settings `given`, and the rest chosen to suit the text."""
    cell = given.get("cell", "lstm")
    expect_builtin_cell(cell)
    expect_within_limits(steps=steps, seconds=seconds, **given)
    seconds = min(seconds or math.inf, (steps or math.inf) * SECONDS_PER_STEP)
    # Forward and backward, each weight costs six FLOPs for each character.
    compute = seconds * FLOPS / 6
    weights = min(math.sqrt(compute / CHARACTERS_PER_WEIGHT), 20_000 + characters)
    characters_seen = min(compute / weights, MAX_EPOCHS * characters)

    layers, embedding_size = (
        1 + (weights >= MIN_WEIGHTS_FOR_TWO_LAYERS),
        32 if vocab_size < 256 else 64,
    )

    def size_error(units: int) -> float:
        recurrent = GATE_BLOCKS[cell] * units * (embedding_size + (2 * layers - 1) * units)
        return abs(recurrent + units * vocab_size - weights)

    per_batch = min(np.clip(characters_seen / TARGET_STEPS, 768, 3072), characters / 8)
    batch_size = min(16, math.ceil(math.sqrt(per_batch / 3)))
    chosen = Recipe(
        hidden_size=min(range(64, 513, 16), key=size_error),
        embedding_size=embedding_size,
        layers=layers,
        dropout=round(float(np.interp(characters_seen / characters, [4, 20], [0, 0.3])), 2),
        batch_size=batch_size,
        window=math.ceil(per_batch / batch_size),
    )
    units = given.get("hidden_size", chosen.hidden_size)
    expect_counts(hidden_size=units)
    recipe = replace(chosen, **{"lr": BASE_LR[cell] * math.sqrt(BASE_HIDDEN_SIZE / units), **given})
    _expect_fits_in_memory(recipe, vocab_size)
    return recipe


def _expect_fits_in_memory(recipe: Recipe, vocab_size: int) -> None:
    """Refuse a model or a batch that is too large, though each size is within its limit."""
    units, layers, width = recipe.hidden_size, recipe.layers, recipe.embedding_size or vocab_size
    expect_counts(layers=layers, embedding_size=width)
    weights = GATE_BLOCKS[recipe.cell] * units * (width + (2 * layers - 1) * units)
    if (weights := weights + vocab_size * (units + (recipe.embedding_size or 0))) > MAX_WEIGHTS:
        raise ValueError(
            f"That model has {weights:,} weights, and the limit is {MAX_WEIGHTS:,}. Lower "
            "hidden_size (--hidden-size) or layers (--layers)."
        )
    per_batch = recipe.batch_size * recipe.window * (layers * units + width + vocab_size)
    if per_batch > MAX_ACTIVATIONS:
        raise ValueError(
            f"One batch would hold {per_batch:,} numbers, and the limit is {MAX_ACTIVATIONS:,}. "
            "Lower batch_size (--batch-size) or window (--window)."
        )
