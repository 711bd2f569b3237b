"""A small Transformer to race: 4 layers, 4 heads, width 128 and a context of 64.

That is the shape of nanoGPT's CPU recipe. Positions are rotary, which learns faster.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from rnnlib.text import Vocabulary

LAYERS, HEADS, WIDTH, CONTEXT = 4, 4, 128, 64
STRIDE = 16  # in scoring, every character sees at least CONTEXT - STRIDE before it


class Block(nn.Module):
    """Causal attention and a two-layer network, each added to its own input."""

    def __init__(self) -> None:
        super().__init__()
        self.attend = nn.Linear(WIDTH, 3 * WIDTH, bias=False)
        self.merge = nn.Linear(WIDTH, WIDTH, bias=False)
        self.widen = nn.Linear(WIDTH, 4 * WIDTH, bias=False)
        self.narrow = nn.Linear(4 * WIDTH, WIDTH, bias=False)
        nn.init.zeros_(self.merge.weight)
        nn.init.zeros_(self.narrow.weight)

    def forward(self, x: Tensor, turns: Tensor) -> Tensor:
        """Map `(batch, time, width)` to the same."""
        q, k, v = self.attend(_normed(x)).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        seen = F.scaled_dot_product_attention(_turn(q, turns), _turn(k, turns), v, is_causal=True)
        x = x + self.merge(seen.transpose(1, 2).flatten(2))
        return x + self.narrow(F.gelu(self.widen(_normed(x))))


class Transformer(nn.Module):
    """It has `LanguageModel.logits`, so that the same code trains it and scores it."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.embedding = nn.Embedding(len(vocabulary), WIDTH)
        self.blocks = nn.ModuleList(Block() for _ in range(LAYERS))
        self.read_out = nn.Linear(WIDTH, len(vocabulary))
        rates = 1000.0 ** -torch.linspace(0, 1, WIDTH // HEADS // 2)
        self.turns = torch.exp(1j * torch.arange(CONTEXT)[:, None] * rates)

    def logits(self, ids: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor | None]:
        """In scoring, the state is the text just read, and the context slides along it."""
        ids = torch.as_tensor(ids).long().clamp(min=0)
        if self.training:
            return self._window(ids), None
        pieces, context = [], ids[:0] if state is None else state
        for fresh in ids.split(STRIDE):
            context = torch.cat([context, fresh])[-CONTEXT:]
            pieces.append(self._window(context)[-len(fresh) :])
        return torch.cat(pieces), context

    def _window(self, ids: Tensor) -> Tensor:
        x = self.embedding(ids.T)
        for block in self.blocks:
            x = block(x, self.turns[: len(ids)])
        return self.read_out(_normed(x)).transpose(0, 1)


def _normed(x: Tensor) -> Tensor:
    return F.layer_norm(x, (WIDTH,))


def _turn(x: Tensor, turns: Tensor) -> Tensor:
    return torch.view_as_real(torch.view_as_complex(x.unflatten(-1, (-1, 2))) * turns).flatten(-2)
