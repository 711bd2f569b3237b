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
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH, bias=False)
        self.proj = nn.Linear(WIDTH, WIDTH, bias=False)
        self.fc_in = nn.Linear(WIDTH, 4 * WIDTH, bias=False)
        self.fc_out = nn.Linear(4 * WIDTH, WIDTH, bias=False)
        nn.init.zeros_(self.proj.weight)
        nn.init.zeros_(self.fc_out.weight)

    def forward(self, x: Tensor, rotations: Tensor) -> Tensor:
        """Map `(batch, time, width)` to the same."""
        q, k, v = self.qkv(_layer_norm(x)).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(
            _rotate(q, rotations), _rotate(k, rotations), v, is_causal=True
        )
        x = x + self.proj(attended.transpose(1, 2).flatten(2))
        return x + self.fc_out(F.gelu(self.fc_in(_layer_norm(x))))


class Transformer(nn.Module):
    """It has `LanguageModel.logits`, so that the same code trains it and scores it."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.embedding = nn.Embedding(len(vocabulary), WIDTH)
        self.blocks = nn.ModuleList(Block() for _ in range(LAYERS))
        self.head = nn.Linear(WIDTH, len(vocabulary))
        frequencies = 1000.0 ** -torch.linspace(0, 1, WIDTH // HEADS // 2)
        self.rotations = torch.exp(1j * torch.arange(CONTEXT)[:, None] * frequencies)

    def logits(self, ids: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor | None]:
        """In scoring, the state is the text just read, and the context slides along it."""
        ids = torch.as_tensor(ids).long().clamp(min=0)
        if self.training:
            return self._forward_window(ids), None
        pieces, context = [], ids[:0] if state is None else state
        for chunk in ids.split(STRIDE):
            context = torch.cat([context, chunk])[-CONTEXT:]
            pieces.append(self._forward_window(context)[-len(chunk) :])
        return torch.cat(pieces), context

    def _forward_window(self, ids: Tensor) -> Tensor:
        x = self.embedding(ids.T)
        for block in self.blocks:
            x = block(x, self.rotations[: len(ids)])
        return self.head(_layer_norm(x)).transpose(0, 1)


def _layer_norm(x: Tensor) -> Tensor:
    return F.layer_norm(x, (WIDTH,))


def _rotate(x: Tensor, rotations: Tensor) -> Tensor:
    return torch.view_as_real(torch.view_as_complex(x.unflatten(-1, (-1, 2))) * rotations).flatten(
        -2
    )
