"""Generating text from a language model."""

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
_MAX_LISTED = 10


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
    choose, vocabulary = make_sampler(temperature, top_k, seed), model.vocabulary
    prompt = normalise_text(prompt)
    if report := describe_unseen(vocabulary, prompt):
        warnings.warn(report, UnseenTokens, stacklevel=2)

    def choose_and_report(logits: Tensor) -> int:
        each(vocabulary.tokens[chosen := choose(logits)])
        return chosen

    ids = prompt_ids(vocabulary, prompt)
    with evaluating(model), single_threaded():
        return vocabulary.decode(continue_ids(model, ids, length, choose_and_report))


def make_sampler(temperature: float, top_k: int | None, seed: Seed) -> Callable[[Tensor], int]:
    """Return a function that draws an id from logits, using one random number each time."""
    if not 0 <= temperature < math.inf:
        raise ValueError(f"temperature should be 0 or more, but is {temperature!r}.")
    if top_k is not None:
        expect_counts(top_k=top_k)
    rng = np.random.default_rng(seed)

    def choose(logits: Tensor) -> int:
        # With the largest at 0, no temperature is so small that the division overflows.
        shifted = (logits - logits.max()).cpu().double()
        probs = next_probabilities(shifted, temperature, top_k).numpy()
        return int(rng.choice(len(probs), p=probs))

    return choose


def prompt_ids(vocabulary: Vocabulary, prompt: str) -> list[int]:
    """Return the prompt's ids, or the start id alone if the prompt is empty."""
    return vocabulary.lookup(prompt).tolist() or [start_id(vocabulary)]


def start_id(vocabulary: Vocabulary) -> int:
    """Return the id that stands before a text: a line break if there is one, else `UNKNOWN`."""
    return vocabulary.tokens.index("\n") if "\n" in vocabulary else UNKNOWN


def unseen_tokens(vocabulary: Vocabulary, text: str) -> tuple[list[str], float]:
    """Return the tokens that the model has never seen, the commonest first, and their rate."""
    if not (unseen := vocabulary.unseen(text)):
        return [], 0
    tokens = vocabulary.split(text) if vocabulary.unit == "word" else text
    counts = Counter(tokens[:: 1 + len(tokens) // 10**6])  # of a long text, a sample will do
    rate = sum(counts[token] for token in unseen) / counts.total()
    return sorted(unseen, key=lambda token: -counts[token]), rate


def describe_unseen(vocabulary: Vocabulary, text: str) -> str:
    """Say which tokens of `text` the model has never seen, or return an empty string."""
    unseen, rate = unseen_tokens(vocabulary, text)
    if not unseen:
        return ""
    more = f" and {len(unseen) - _MAX_LISTED:,} more" if len(unseen) > _MAX_LISTED else ""
    report = f"The model has never seen {' '.join(map(repr, unseen[:_MAX_LISTED]))}{more}, "
    report += f"and reads {'each' if len(unseen) > 1 else 'it'} as all zeros."
    report += f" That is {f'{rate:.1%}' if rate >= 0.001 else 'under 0.1%'} of the text."
    families = [family for family in _LOOK_ALIKES if set(family) & set(unseen)]
    if alike := [mark for family in families for mark in family if mark in vocabulary]:
        report += f" It does know {' '.join(map(repr, alike))}."
    return report
