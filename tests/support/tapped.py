"""Cells written by hand, as modules with a loop. All take `(batch, time, features)`."""

import torch
from torch import nn

from rnnlib import tap


class LoopLSTM(nn.Module):
    """With neither option it is `nn.LSTM`, whose weights it keeps in `self.p`."""

    def __init__(self, inputs, units, norm=False, peepholes=False):
        super().__init__()
        self.x, self.u = nn.Linear(inputs, 4 * units), nn.Linear(units, 4 * units)
        self.norm = nn.LayerNorm(units) if norm else nn.Identity()
        self.peep = nn.Parameter(torch.randn(3, units) * peepholes)

    def forward(self, xs, state=None):
        h, c = state or [xs.new_zeros(len(xs), self.u.in_features)] * 2
        hs = []
        for x in xs.unbind(1):
            i, f, g, o = (self.x(x) + self.u(h)).chunk(4, 1)
            i = tap("i", torch.sigmoid(i + self.peep[0] * c))
            f = tap("f", torch.sigmoid(f + self.peep[1] * c))
            c = tap("c", f * c + i * tap("g", g.tanh()))
            o = tap("o", torch.sigmoid(o + self.peep[2] * c))
            hs.append(h := tap("h", o * self.norm(c).tanh()))
        return torch.stack(hs, 1), (h, c)


class MinGRU(nn.Module):
    """Its `z` is the fraction that is replaced, and is computed for all steps at once."""

    def __init__(self, inputs, units):
        super().__init__()
        self.gate, self.candidate = nn.Linear(inputs, units), nn.Linear(inputs, units)

    def forward(self, xs, h=None):
        zs = tap("z", self.gate(xs).sigmoid(), time_dim=1)
        ns = tap("n", self.candidate(xs), time_dim=1)
        h, hs = 0 if h is None else h, []
        for z, n in zip(zs.unbind(1), ns.unbind(1), strict=True):
            hs.append(h := tap("h", (1 - z) * h + z * n))
        return torch.stack(hs, 1), h
