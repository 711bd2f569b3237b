"""A next-token model made of PyTorch's own fast layers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from rnnlib.arrays import Array, expect_counts, expect_ids
from rnnlib.cell import Cell
from rnnlib.nn.seeding import TorchSeed, generator_for
from rnnlib.text import Vocabulary
from rnnlib.text.vocabulary import UNKNOWN

LAYERS = {"rnn": nn.RNN, "lstm": nn.LSTM, "gru": nn.GRU}
CellName = Literal["rnn", "lstm", "gru"]
State = Any  # as the built-in layer has it: `(h, c)` for an LSTM, `h` for the others


class LanguageModel(nn.Module):
    """An embedding, a built-in recurrent `layer`, and a head, `read_out`, that gives the logits.

    With no `embedding_size`, tokens are one-hot. `dropout` applies to each layer's outputs.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        hidden_size: int,
        cell: CellName = "lstm",
        *,
        embedding_size: int | None = None,
        layers: int = 1,
        dropout: float = 0.0,
        seed: TorchSeed = None,
    ) -> None:
        super().__init__()
        width = len(vocabulary) if embedding_size is None else embedding_size
        expect_counts(hidden_size=hidden_size, embedding_size=width, layers=layers)
        expect_builtin_cell(cell)
        if not 0 <= dropout < 1:
            raise ValueError(f"dropout should be at least 0 and below 1, but is {dropout!r}.")
        self.vocabulary = vocabulary
        self.config: dict[str, Any] = {
            "hidden_size": int(hidden_size),
            "cell": cell,
            "embedding_size": embedding_size and int(embedding_size),
            "layers": int(layers),
            "dropout": float(dropout),
        }
        self.embedding = nn.Embedding(len(vocabulary), width) if embedding_size else None
        inner_dropout = dropout if layers > 1 else 0  # PyTorch skips the top layer
        self.layer: nn.RNNBase = LAYERS[cell](width, hidden_size, layers, dropout=inner_dropout)
        self.dropout = nn.Dropout(dropout)
        self.read_out = nn.Linear(hidden_size, len(vocabulary))
        generator, limit = generator_for(seed), hidden_size**-0.5
        # PyTorch's own scheme, drawn again from our seed.
        for weights in [*self.layer.parameters(), *self.read_out.parameters()]:
            nn.init.uniform_(weights, -limit, limit, generator=generator)
        if self.embedding:
            nn.init.normal_(self.embedding.weight, generator=generator)

    def vectors(self, ids: Tensor | Array) -> Tensor:
        """Return what `layer` reads for these ids. For `UNKNOWN`, that is all zeros."""
        like = self.read_out.weight
        ids = torch.as_tensor(ids)
        known = ids != UNKNOWN
        expect_ids("ids", (ids * known).cpu(), len(self.vocabulary))
        ids = (ids * known).to(like.device, torch.long)
        rows = self.embedding(ids) if self.embedding else F.one_hot(ids, len(self.vocabulary))
        return rows * known.to(like)[..., None]

    def logits(self, ids: Tensor | Array, state: State = None) -> tuple[Tensor, State]:
        """Return logits `(time, batch, tokens)` for ids `(time, batch)`, and the last state."""
        hs, state = self.layer(self.vectors(ids), state)
        return self.read_out(self.dropout(hs)), state

    def forward(self, ids: Tensor | Array) -> Tensor:
        """Return the logits alone, reading from a state of zeros."""
        return self.logits(ids)[0]

    def loss(self, inputs: Tensor | Array, targets: Tensor | Array) -> Tensor:
        """Return the mean cross-entropy in nats."""
        return cross_entropy(self(inputs), targets)


def expect_builtin_cell(cell: object) -> None:
    """Refuse anything but the name of one of PyTorch's layers."""
    if isinstance(cell, Cell):
        raise ValueError(
            "A Cell of your own trains in a plain loop: see 'Training a cell of your own' in "
            "docs/library.md."
        )
    if not isinstance(cell, str) or cell not in LAYERS:
        raise ValueError(f"cell should be one of {list(LAYERS)}, but is {cell!r}.")


def cross_entropy(logits: Tensor, targets: Tensor | Array, reduction: str = "mean") -> Tensor:
    """Return the loss of `(time, batch, tokens)` logits, ignoring `UNKNOWN` targets."""
    ids = torch.as_tensor(targets).to(logits.device, torch.long).flatten()
    return F.cross_entropy(logits.flatten(0, 1), ids, ignore_index=UNKNOWN, reduction=reduction)


def detached(state: State) -> State:
    """Return the same state without its history, so that no gradient goes back past it."""
    if isinstance(state, tuple):
        return tuple(part.detach() for part in state)
    return None if state is None else state.detach()


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Switch off dropout and gradients, and afterwards leave the model in the mode it was in."""
    modes = {part: part.training for part in model.modules()}
    try:
        with torch.no_grad():
            model.eval()
            yield
    finally:
        for part, was_training in modes.items():
            part.training = was_training
