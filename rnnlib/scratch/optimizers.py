"""Gradient clipping, SGD and Adam. The optimisers change `params` in place."""

import numpy as np

from rnnlib.arrays import Params, expect_positive, expect_shape


def clip_gradients(grads: Params, max_norm: float) -> Params:
    """Shrink all gradients by one factor, so that their joint norm is at most `max_norm`."""
    expect_positive(max_norm=max_norm)
    norm = np.sqrt(sum(np.sum(grad**2) for grad in grads.values()))
    scale = max_norm / norm if norm > max_norm else 1.0
    return {name: scale * grad for name, grad in grads.items()}


class SGD:
    """Gradient descent: each weight moves against its gradient, in proportion to it."""

    def __init__(self, params: Params, lr: float) -> None:
        expect_positive(lr=lr)
        self.params, self.lr = params, lr

    def step(self, grads: Params) -> None:
        """Make one update."""
        _expect_finite_gradients(grads, self.params)
        for name, weights in self.params.items():
            weights -= self.lr * grads[name]


class Adam:
    """Each weight moves by its recent mean gradient, over that gradient's recent size."""

    def __init__(
        self,
        params: Params,
        lr: float = 0.001,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
    ) -> None:
        expect_positive(lr=lr)
        self.params, self.lr, self.betas, self.eps = params, lr, betas, eps
        self._exp_avg = {name: np.zeros_like(weights) for name, weights in params.items()}
        self._exp_avg_sq = {name: np.zeros_like(weights) for name, weights in params.items()}
        self._step = 0

    def step(self, grads: Params) -> None:
        """Make one update."""
        _expect_finite_gradients(grads, self.params)
        self._step += 1
        beta1, beta2 = self.betas
        for name, weights in self.params.items():
            self._exp_avg[name] += (1 - beta1) * (grads[name] - self._exp_avg[name])
            self._exp_avg_sq[name] += (1 - beta2) * (grads[name] ** 2 - self._exp_avg_sq[name])
            # Bias correction: both averages start at zero, and so are too small at first.
            mean = self._exp_avg[name] / (1 - beta1**self._step)
            square = self._exp_avg_sq[name] / (1 - beta2**self._step)
            weights -= self.lr * mean / (np.sqrt(square) + self.eps)


def _expect_finite_gradients(grads: Params, params: Params) -> None:
    for name, weights in params.items():
        if name not in grads:
            raise ValueError(f"There is no gradient for {name}, only for {list(grads)}.")
        expect_shape(f"The gradient of {name}", grads[name], weights.shape)
        if not np.isfinite(grads[name]).all():
            raise ValueError(
                f"The gradient of {name} holds NaN or infinity, so no weight was changed. "
                "Training has diverged: lower the learning rate, or clip the gradients."
            )
