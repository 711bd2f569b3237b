"""Letting a language model write."""

import math
import warnings
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rnnlib.arrays import Seed, expect_counts
from rnnlib.limits import expect_within_limits
from rnnlib.nn.language_model import LanguageModel, evaluating
from rnnlib.text import Vocabulary
from rnnlib.text.file_reader import normalise_text
from rnnlib.text.vocabulary import UNKNOWN
from rnnlib.threads import single_threaded

_LOOK_ALIKES = ('"“”', "'‘’", "-–—")
_LISTED = 10


class UnseenTokens(UserWarning):
    """A text has tokens that are not in the model's vocabulary."""


def next_probabilities(logits: Tensor, temperature: float, top_k: int | None) -> Tensor:
    """Turn one step's logits into the probabilities to draw from."""
    if temperature == 0:
        temperature, top_k = 1, 1
    if top_k is not None:
        unlikely = logits.argsort(descending=True)[top_k:]
        logits = logits.index_fill(0, unlikely, -torch.inf)
    return torch.softmax(logits / temperature, dim=0)


def continue_ids(
    model: Any, prompt: list[int], length: int, choose: Callable[[Tensor], int]
) -> list[int]:
    """Return `length` ids to follow `prompt`, from any model that has `logits(ids, state)`."""
    written: list[int] = []
    unread, state = prompt, None
    for _ in range(length):
        logits, state = model.logits(torch.tensor(unread)[:, None], state)
        unread = [choose(logits[-1, 0])]
        written += unread
    return written


def sample(
    model: LanguageModel,
    prompt: str = "",
    length: int = 300,
    *,
    temperature: float = 0.8,
    top_k: int | None = None,
    seed: Seed = None,
    each: Callable[[str], object] = lambda token: None,
) -> str:
    """Return `length` tokens that the model writes after `prompt`, without the prompt.

    `each` is called with every token as soon as it is drawn.
    """
    if length != 0:
        expect_counts(length=length)
    expect_within_limits(length=length, prompt=len(prompt))
    choose, vocabulary = chooser(temperature, top_k, seed), model.vocabulary
    prompt = normalise_text(prompt)
    if report := describe_unseen(vocabulary, prompt):
        warnings.warn(report, UnseenTokens, stacklevel=2)

    def choose_aloud(logits: Tensor) -> int:
        each(vocabulary.tokens[chosen := choose(logits)])
        return chosen

    ids = prompt_ids(vocabulary, prompt)
    with evaluating(model), single_threaded():
        return vocabulary.decode(continue_ids(model, ids, length, choose_aloud))


def chooser(temperature: float, top_k: int | None, seed: Seed) -> Callable[[Tensor], int]:
    """Return a function that draws an id from logits, using one random number each time."""
    if not 0 <= temperature < math.inf:
        raise ValueError(f"temperature should be 0 or more, but is {temperature!r}.")
    if top_k is not None:
        expect_counts(top_k=top_k)
    rng = np.random.default_rng(seed)

    def choose(logits: Tensor) -> int:
        # With the largest at 0, no temperature is so small that the division overflows.
        shifted = (logits - logits.max()).cpu().double()
        chances = next_probabilities(shifted, temperature, top_k).numpy()
        return int(rng.choice(len(chances), p=chances))

    return choose


def prompt_ids(vocabulary: Vocabulary, prompt: str) -> list[int]:
    """Return what the model reads before it writes. That is never nothing."""
    return vocabulary.lookup(prompt).tolist() or [opening_id(vocabulary)]


def opening_id(vocabulary: Vocabulary) -> int:
    """Return what a model reads before a text begins: a line break, if it knows one."""
    return vocabulary.tokens.index("\n") if "\n" in vocabulary else UNKNOWN


def unseen_in(vocabulary: Vocabulary, text: str) -> tuple[list[str], float]:
    """Return the tokens that the model has never seen, the commonest first, and their share."""
    if not (unseen := vocabulary.unseen(text)):
        return [], 0
    tokens = vocabulary.split(text) if vocabulary.unit == "word" else text
    counts = Counter(tokens[:: 1 + len(tokens) // 10**6])  # of a long text, a sample will do
    share = sum(counts[token] for token in unseen) / counts.total()
    return sorted(unseen, key=lambda token: -counts[token]), share


def describe_unseen(vocabulary: Vocabulary, text: str) -> str:
    """Say which tokens of `text` the model has never seen, or return an empty string."""
    unseen, share = unseen_in(vocabulary, text)
    if not unseen:
        return ""
    more = f" and {len(unseen) - _LISTED:,} more" if len(unseen) > _LISTED else ""
    report = f"The model has never seen {' '.join(map(repr, unseen[:_LISTED]))}{more}, "
    report += f"and reads {'each' if len(unseen) > 1 else 'it'} as all zeros."
    report += f" That is {f'{share:.1%}' if share >= 0.001 else 'under 0.1%'} of the text."
    families = [family for family in _LOOK_ALIKES if set(family) & set(unseen)]
    if alike := [mark for family in families for mark in family if mark in vocabulary]:
        report += f" It does know {' '.join(map(repr, alike))}."
    return report
