"""Captum's three methods of attribution, on one output of any backend, in short steps."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np
import torch
from captum.attr import IntegratedGradients, Occlusion, Saliency
from torch import Tensor

from rnnlib.arrays import Array, to_numpy
from rnnlib.probe.run import NoGradient, OutputFunction

FIRST_POINTS = 16  # on the path, at which a gradient is taken
TOLERANCE = 0.002  # of the change in the output
# Condition numbers: the output's relative change for a small relative change of the input. Above
# the second, rounding to float32 alone exceeds the tolerance, so more points would not help.
EXPLODING, MAX_CONDITION = 100, TOLERANCE * 2**24
NOT_FINITE = "The model gives NaN or infinity on the way. Try another baseline=."


class Interval(NamedTuple):
    """The integral along part of the path, and by how much it misses the output's change there."""

    start: float
    stop: float
    values: Array
    error: float


class Methods:
    """Each method pauses after about `runs` runs of the model, and returns `(time, width)`."""

    def __init__(self, function: OutputFunction, output: int, baseline: Array, runs: int) -> None:
        self._function, self._output, self._runs = function, output, runs
        self._x, self._base = torch.tensor(function.vectors()[None]), torch.tensor(baseline[None])
        self._on_path = {1.0: float(function.value[output])}
        self._sensitivity = 0.0  # the largest |gradient · input| that has been met

    def output_at(self, fraction: float) -> float:
        """Return the output at a point of the straight path from the baseline to the input."""
        if fraction not in self._on_path:
            self._on_path[fraction] = self._forward(self._point(fraction)).item()
        return self._on_path[fraction]

    def gradient(self) -> Generator[None, None, Array]:
        """Differentiate at the input: for a token, along its vector less the baseline's."""
        yield
        grads = Saliency(self._linearised).attribute(self._x.clone().requires_grad_(), abs=False)
        return to_numpy(grads * (self._x - self._base) if self._function.is_embedded else grads)[0]

    def occlusion(self) -> Generator[None, None, Array]:
        """Set each token, or each feature at each step, to the baseline in turn."""
        steps, width = self._x.shape[1:]
        window = width if self._function.is_embedded else 1
        size, found = max(1, self._runs * window // width), []
        for start in range(0, steps, size):
            part = slice(start, start + size)

            def forward(parts: Tensor, part: slice = part) -> Tensor:
                xs = self._x.repeat(len(parts), 1, 1)
                xs[:, part] = parts
                return self._forward(xs)

            options = {"baselines": self._base[:, part], "perturbations_per_eval": self._runs}
            effects = Occlusion(forward).attribute(self._x[:, part], (1, window), **options)
            found.append(to_numpy(effects)[0, :, ::window].astype(float))
            yield
        return np.concatenate(found)

    def integrated_gradients(self, max_points: int) -> Generator[None, None, Array]:
        """Integrate along the path, halving its worst interval until every interval adds up."""
        count = max(1, FIRST_POINTS // self._runs)
        due, done = [(k / count, (k + 1) / count) for k in range(count)], list[Interval]()
        change = self.output_at(1) - self.output_at(0)
        for _ in range(max_points // self._runs):
            done.append(self._integrated(*due.pop()))
            yield
            if due:
                continue
            values = np.sum([each.values for each in done], axis=0)
            if not np.isfinite([change, values.sum()]).all():
                raise NoGradient(NOT_FINITE)
            rounding = 1e-4 * np.abs(values).sum() + 1e-6 * abs(self.output_at(1))
            if sum(each.error for each in done) <= TOLERANCE * abs(change) + rounding:
                return values
            if self._condition_exceeds(MAX_CONDITION):
                break
            start, stop, *_ = done.pop(int(np.argmax([each.error for each in done])))
            due = [(start, (start + stop) / 2), ((start + stop) / 2, stop)]
        raise NoGradient(
            f"Integrated gradients should add up to the change in the output, {change:.3g}, and "
            f"here they do not. {self._cause_and_remedy()}"
        )

    def _cause_and_remedy(self) -> str:
        if not self._condition_exceeds(EXPLODING):
            return (
                "Between the baseline and the input the output jumps or changes often, or a "
                'gradient is cut off. Give a shorter input, or use method="occlusion".'
            )
        is_token = self._function.is_embedded
        example = 'a common token, such as baseline="e"' if is_token else "such as their mean"
        return (
            "Between the baseline and the input the gradient explodes: a trained network can be "
            "chaotic on inputs unlike any that it has seen. "
            'Use method="occlusion", which needs no gradient, or try a baseline more like its '
            f"real inputs ({example})."
        )

    def _condition_exceeds(self, limit: float) -> bool:
        return self._sensitivity > limit * max(map(abs, self._on_path.values()))

    def _integrated(self, start: float, stop: float) -> Interval:
        ends = self._point(stop), self._point(start)
        found = IntegratedGradients(self._linearised).attribute(*ends, n_steps=self._runs)
        change = self.output_at(stop) - self.output_at(start)
        return Interval(start, stop, to_numpy(found)[0], abs(found.sum().item() - change))

    def _point(self, fraction: float) -> Tensor:
        return self._base.lerp(self._x, fraction)

    def _forward(self, xs: Tensor) -> Tensor:
        return xs.new_tensor(self._function.outputs(to_numpy(xs))[:, self._output])

    def _linearised(self, xs: Tensor) -> Tensor:
        """Hand Captum the backend's gradient, since autograd cannot follow every model."""
        grads = xs.new_tensor(self._function.gradients(to_numpy(xs), self._output))
        products = (xs * grads).sum((1, 2))
        self._sensitivity = max(self._sensitivity, products.abs().max().item())
        return products
