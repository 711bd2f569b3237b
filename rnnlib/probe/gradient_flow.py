"""Measuring how far back in a sequence a gradient reaches."""

from collections.abc import Callable

import torch
from torch import Tensor


def gradient_by_lag(last_loss: Callable[[Tensor], Tensor], xs: Tensor) -> Tensor:
    """Return the size of the gradient at each input, latest first, over that at the latest."""
    xs = xs.detach().requires_grad_()
    (dxs,) = torch.autograd.grad(last_loss(xs), xs)  # what backward() would put in xs.grad
    sizes = dxs.norm(dim=-1).mean(dim=1)  # (time,)
    by_lag = sizes.flip(0)
    return by_lag / by_lag[0]
