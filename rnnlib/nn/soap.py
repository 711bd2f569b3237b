"""The optimiser behind `rnnlib train`. It is tuning, and no lesson depends on reading it."""

import math
from typing import Any

import torch
from torch import Tensor

COVARIANCE_EVERY, EIGENBASIS_EVERY, EAGER_STEPS = 4, 20, 10
COVARIANCE_BETA = 0.95


class Soap(torch.optim.Optimizer):
    """AdamW for matrices, run in the eigenbasis of the covariance of the gradient's rows.

    This is the one-sided form of SOAP (Vyas et al., 2024). A layer's inputs are strongly
    correlated. Adam scales each weight alone, so it can undo that only in the rotated basis.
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
                step = _update_eigenbasis(state, matrix.grad)
                rotated = matrix.grad @ state["eigenbasis"]
                state["exp_avg"].lerp_(rotated, 1 - beta1)
                state["exp_avg_sq"].mul_(beta2).addcmul_(rotated, rotated, value=1 - beta2)
                direction = state["exp_avg"] / state["exp_avg_sq"].sqrt().add_(1e-9)
                step_size = lr * math.sqrt(1 - beta2**step) / (1 - beta1**step)
                decay = 1 - lr * group["weight_decay"]
                matrix.addmm_(direction, state["eigenbasis"].T, beta=decay, alpha=-step_size)


def _update_eigenbasis(state: dict[str, Any], grad: Tensor) -> int:
    """Update the covariance and its eigenbasis when they are due. Return this step's number."""
    if not state:
        eye = torch.eye(grad.shape[1]).to(grad)
        state.update(
            step=0, eigenbasis=eye, covariance=0 * eye, exp_avg=0 * grad, exp_avg_sq=0 * grad
        )
    step = state["step"] = state["step"] + 1
    if step % COVARIANCE_EVERY == 0 or step < EAGER_STEPS:
        state["covariance"].addmm_(grad.T, grad, beta=COVARIANCE_BETA, alpha=1 - COVARIANCE_BETA)
    if step % EIGENBASIS_EVERY == 0 or (step < EAGER_STEPS and step.bit_count() == 1):
        covariance = state["covariance"].cpu()  # Apple's GPUs have no eigh
        covariance = covariance / (covariance.trace() + 1e-30) + 1e-9 * torch.eye(len(covariance))
        try:
            eigenbasis = torch.linalg.eigh(covariance).eigenvectors.to(grad)
        except torch.linalg.LinAlgError:  # type: ignore[attr-defined]
            return step  # the old eigenbasis will do for a while longer
        state.update(
            exp_avg=state["exp_avg"] @ (state["eigenbasis"].T @ eigenbasis), eigenbasis=eigenbasis
        )
    return step
