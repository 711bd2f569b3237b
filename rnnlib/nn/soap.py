"""The optimiser behind `rnnlib train`. It is tuning, and no lesson depends on reading it."""

import math
from typing import Any

import torch
from torch import Tensor

MEASURE_EVERY, TURN_EVERY, EAGER_STEPS = 4, 20, 10
SPREAD_MEMORY = 0.95


class Soap(torch.optim.Optimizer):
    """AdamW for matrices, run along the principal axes of the gradient's rows.

    This is the one-sided form of SOAP (Vyas et al., 2024). A layer's inputs are strongly
    correlated, and Adam, which scales each weight alone, cannot undo that until they are turned.
    """

    def __init__(
        self, matrices: Any, lr: float, betas: tuple[float, float], weight_decay: float
    ) -> None:
        super().__init__(matrices, {"lr": lr, "betas": betas, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        """Update every matrix from its gradient."""
        for group in self.param_groups:
            lr, (beta1, beta2) = group["lr"], group["betas"]
            for matrix in group["params"]:
                state = self.state[matrix]
                step = _follow_axes(state, matrix.grad)
                turned = matrix.grad @ state["axes"]
                state["mean"].lerp_(turned, 1 - beta1)
                state["square"].mul_(beta2).addcmul_(turned, turned, value=1 - beta2)
                direction = state["mean"] / state["square"].sqrt().add_(1e-9)
                stride = lr * math.sqrt(1 - beta2**step) / (1 - beta1**step)
                kept = 1 - lr * group["weight_decay"]
                matrix.addmm_(direction, state["axes"].T, beta=kept, alpha=-stride)


def _follow_axes(state: dict[str, Any], gradient: Tensor) -> int:
    """Keep the axes roughly up to date, and return the number of this step."""
    if not state:
        eye = torch.eye(gradient.shape[1]).to(gradient)
        state.update(step=0, axes=eye, spread=0 * eye, mean=0 * gradient, square=0 * gradient)
    step = state["step"] = state["step"] + 1
    if step % MEASURE_EVERY == 0 or step < EAGER_STEPS:
        state["spread"].addmm_(gradient.T, gradient, beta=SPREAD_MEMORY, alpha=1 - SPREAD_MEMORY)
    if step % TURN_EVERY == 0 or (step < EAGER_STEPS and step.bit_count() == 1):
        spread = state["spread"].cpu()  # Apple's GPUs have no eigh
        spread = spread / (spread.trace() + 1e-30) + 1e-9 * torch.eye(len(spread))
        try:
            axes = torch.linalg.eigh(spread).eigenvectors.to(gradient)
        except torch.linalg.LinAlgError:  # type: ignore[attr-defined]
            return step  # the old axes will do for a while longer
        state.update(mean=state["mean"] @ (state["axes"].T @ axes), axes=axes)
    return step
