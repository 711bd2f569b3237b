"""A language model's cross-entropy on a text."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rnnlib.arrays import Array
from rnnlib.nn.language_model import LanguageModel, cross_entropy, evaluating
from rnnlib.nn.sampling import start_id
from rnnlib.text import TextError
from rnnlib.text.file_reader import normalise_text
from rnnlib.text.vocabulary import UNKNOWN

# A long text is cut into a batch of streams. Each warms up on the end of the stream before it.
MIN_STREAM_LENGTH, MAX_STREAMS, WARM_UP = 10_000, 32, 500
_MAX_LOGITS = 2**21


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
    streams = int(np.clip(len(ids) // MIN_STREAM_LENGTH, 1, MAX_STREAMS))
    warm_up = WARM_UP if streams > 1 else 0
    length = math.ceil((len(ids) - warm_up) / streams)
    first = np.array([start_id(model.vocabulary)], ids.dtype)
    padded = np.concatenate([first, ids, np.full(streams, UNKNOWN, ids.dtype)])
    window = max(1, _MAX_LOGITS // (streams * max(len(model.vocabulary), 1000)))
    result, state = np.zeros(len(padded), np.float32), None
    with evaluating(model):
        for start in range(0, warm_up + length, window):
            steps = np.arange(start, min(start + window, warm_up + length))
            positions = steps[:, None] + length * np.arange(streams)  # (time, streams)
            logits, state = model.logits(padded[positions], state)
            # The stream before reaches the warm-up's positions later, and overwrites their losses.
            nats = cross_entropy(logits, padded[positions + 1], "none").float().cpu().numpy()
            result[positions] = nats.reshape(positions.shape)
            if advance:
                advance(positions.size)
    return result[: len(ids)]
