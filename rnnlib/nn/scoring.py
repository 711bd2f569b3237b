"""How surprised a language model is by a text."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rnnlib.arrays import Array
from rnnlib.nn.language_model import LanguageModel, cross_entropy, evaluating
from rnnlib.nn.sampling import opening_id
from rnnlib.text import TextError
from rnnlib.text.file_reader import normalise_text
from rnnlib.text.vocabulary import UNKNOWN

# A long text is read in parts, side by side. Each first reads the end of the part before.
SHORTEST_PART, MOST_PARTS, RUN_UP = 10_000, 32, 500
_NUMBERS_AT_ONCE = 2**21


class Score(NamedTuple):
    """The mean loss over `characters`. Those that the model has never seen are left out."""

    nats_per_char: float
    bits_per_char: float
    characters: int
    unseen: int

    def __str__(self) -> str:
        loss = f"{self.nats_per_char:.4f} nats per character ({self.bits_per_char:.4f} bits)"
        return f"{loss}, over {self.characters:,} characters."


def score(model: LanguageModel, text: str, *, advance: Callable[[int], Any] | None = None) -> Score:
    """Score the whole text. `advance` is called with each number of characters read."""
    ids = model.vocabulary.lookup(normalise_text(text))
    known = int(np.count_nonzero(ids != UNKNOWN))
    if not known:
        raise TextError("The text has no character that the model knows, so it has no score.")
    nats = float(losses(model, ids, advance).sum(dtype=np.float64)) / known
    return Score(nats, nats / math.log(2), known, len(ids) - known)


def losses(model: LanguageModel, ids: Array, advance: Callable[[int], Any] | None = None) -> Array:
    """Return each id's cross-entropy in nats, or 0 for `UNKNOWN`, with the state carried along."""
    parts = int(np.clip(len(ids) // SHORTEST_PART, 1, MOST_PARTS))
    run_up = RUN_UP if parts > 1 else 0
    length = math.ceil((len(ids) - run_up) / parts)
    opening = np.array([opening_id(model.vocabulary)], ids.dtype)
    stream = np.concatenate([opening, ids, np.full(parts, UNKNOWN, ids.dtype)])
    window = max(1, _NUMBERS_AT_ONCE // (parts * max(len(model.vocabulary), 1000)))
    result, state = np.zeros(len(stream), np.float32), None
    with evaluating(model):
        for start in range(0, run_up + length, window):
            steps = np.arange(start, min(start + window, run_up + length))
            positions = steps[:, None] + length * np.arange(parts)  # (time, parts)
            logits, state = model.logits(stream[positions], state)
            # The part before gets to a run-up later, and so overwrites these first guesses.
            each = cross_entropy(logits, stream[positions + 1], "none").float().cpu().numpy()
            result[positions] = each.reshape(positions.shape)
            if advance:
                advance(positions.size)
    return result[: len(ids)]
