"""Running a model on changed copies of one batch, for `diagnose`, and comparing the outputs."""

import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Distribution
from torch.nn.utils.rnn import PackedSequence, pad_packed_sequence

from rnnlib.nn.calls import ignoring_cudnn_warning, recurrent_modules
from rnnlib.probe.backends.isolation import ModuleState
from rnnlib.probe.backends.runner import INPUT_ERRORS
from rnnlib.probe.record import Recorder
from rnnlib.probe.watchers import Watcher
from rnnlib.taps import listening

GIVE_LOSS = "Give loss=lambda output: criterion(output, targets)."


class Undecided(Exception):
    """A check cannot be made. The message says why."""


class TrainingPass(NamedTuple):
    """One pass in training mode. A weight that the loss does not reach has the gradient None."""

    outputs: list[Tensor]
    loss: Tensor
    grads: dict[str, Tensor | None]
    watcher: Watcher


class Experiment:
    """One model and one batch. Every run starts from the state in which the model was found.

    Attributes:
        steps: the batch, as `(batch, time, ...)`.
        real: `(batch, time)`, false at padding and, with no `lengths`, at what may be padding.
        loss_watcher: what the loss alone called.
        output: in evaluation mode, the first tensor that the loss reads, or else the first.
    """

    def __init__(
        self,
        model: nn.Module,
        batch: Tensor,
        batch_dim: int,
        time_dim: int | None,
        call: Callable[[Tensor], Any],
        lengths: Tensor | None,
        causal: bool,
        loss: Callable[[Any], Tensor] | None,
    ) -> None:
        self.model, self.batch, self.call = model, batch, call
        self.lengths, self.causal, self.loss = lengths, causal, loss
        self.saved, self.watcher, recorder = ModuleState(model), Watcher(), Recorder(model)
        self.weights = {name: w for name, w in model.named_parameters() if w.requires_grad}
        with self.isolated(), listening(recorder), recorder, self.watcher:
            result = call(batch.clone())
        if (own := set(map(id, model.parameters()))) and not own & self.watcher.used.keys():
            raise ValueError("None of this model's weights was used. Does call= use another model?")
        self.recording = recorder.recording
        self.steps_taken = {len(b) for each in self.recording.batches.values() for b in each}
        others = [dim for dim in range(batch.ndim) if dim != batch_dim]
        # An axis as wide as a layer's input holds features, whatever a faulty loop makes of it.
        layers = () if self.watcher.saw("conv.*") else recurrent_modules(model).values()
        times = self.steps_taken - {1, *(layer.input_size for layer in layers)}
        fitting = [dim for dim in others if batch.shape[dim] in times]
        self.dims = batch_dim, (fitting or others)[0] if time_dim is None else time_dim
        self.steps = batch.movedim(self.dims, (0, 1))
        self.size, self.time = self.steps.shape[:2]
        self._keys = _fingerprints(self.steps)
        self.real = _real_steps(self._keys, lengths)
        self.outputs, self.loss_watcher = tensors_in(result), (reader := Watcher())
        try:
            with self.isolated(), _undecided_on_error("The loss"), reader:
                loss and loss(result)
        except Undecided as failure:  # any other is reported by the checks that need the loss
            if isinstance(failure.__cause__, TypeError):
                raise TypeError(f"{failure}. {GIVE_LOSS}") from failure.__cause__
        usable = [k for k, t in enumerate(self.outputs) if t.is_floating_point() and t.ndim]
        self._chosen = [k for k in usable if id(self.outputs[k]) in reader.used] or usable
        self._dtypes = {dtype for _, dtype in self.watcher.calls if dtype.is_floating_point}

    @contextmanager
    def isolated(self, seed: int = 0, training: bool = False) -> Iterator[None]:
        """Surround a run, and then put the model back. The caller puts the generators back."""
        random.seed(seed)
        np.random.seed(seed)
        torch.default_generator.manual_seed(seed)
        if torch.cuda.is_initialized():
            torch.cuda.manual_seed_all(seed)
        try:
            self.model.train(training)
            with torch.set_grad_enabled(training), listening(), ignoring_cudnn_warning():
                yield
        finally:
            self.saved.restore()

    def run(
        self, steps: Tensor, seed: int = 0, mode: AbstractContextManager[Any] | None = None
    ) -> Tensor:
        """Return the output in evaluation mode, for a batch of `(batch, time, ...)`."""
        if not self._chosen:
            raise Undecided("The model returns no tensor of real numbers for each example.")
        batch = steps.movedim((0, 1), self.dims).clone(memory_format=torch.contiguous_format)
        with self.isolated(seed):
            with _undecided_on_error("On a changed batch, the model"), mode or nullcontext():
                result = self.call(batch)
            return tensors_in(result)[self._chosen[0]].detach().to("cpu", copy=True).double()

    @cached_property
    def output(self) -> Tensor:
        """The output for the batch as it is, if a change in it can be taken as evidence."""
        output = self.run(self.steps)
        if output.isnan().any():
            raise Undecided("The output has NaN in it.")
        if self.moved(output, self.run(self.steps)).any():
            raise Undecided(
                "Two identical runs differ, so a state or a generator is kept outside the model."
            )
        return output

    def changing(self, where: Tensor) -> Tensor:
        """Return the output, with other values in the steps that `(batch, time)` marks."""
        steps = self.steps.clone()
        steps[where] = self._replacements[where]
        if (output := self.run(steps)).shape != self.output.shape:
            raise Undecided("The output's shape depends on the values in the batch.")
        return output

    def moved(self, before: Tensor, after: Tensor, at_least: float = 1e-5) -> Tensor:
        """Return where two outputs differ by more than rounding, relative to their size."""
        rounding = 8 * max((torch.finfo(dtype).eps for dtype in self._dtypes), default=0)
        size = before.abs().nan_to_num(posinf=0)
        return (before - after).abs() > max(at_least, rounding) * (size + size.median())

    def layouts(self, output: Tensor, time: int) -> dict[Any, Tensor]:
        """Return each way to read an output as `(batch, time, ...)`."""
        dims, shape, found = range(output.ndim), output.shape, dict[Any, Tensor]()
        for pair in ((b, t) for b in dims for t in dims if b != t):
            if (shape[pair[0]], shape[pair[1]]) == (self.size, time):
                found[pair] = output.movedim(pair, (0, 1))
        if len(output) == self.size * time:
            found["by example"] = output.unflatten(0, (self.size, time))
            found["by step"] = output.unflatten(0, (time, self.size)).transpose(0, 1)
        return found

    def forward(self) -> Any:
        """Call the model on the batch, inside `isolated(training=True)`."""
        with _undecided_on_error("In training mode, the model"):
            return self.call(self.batch.clone())

    def train(self, seed: int = 0, moves: Mapping[str, Tensor] | None = None) -> TrainingPass:
        """Return the gradients of the loss, or with none, of the sum of the outputs."""
        with self.isolated(seed, training=True):
            for name, move in (moves or {}).items():
                self.weights[name].data = self.weights[name].data + move
            with Watcher() as watcher:
                result = self.forward()
                outputs = tensors_in(result)
                with _undecided_on_error("The loss"):
                    loss = (self.loss(result) if self.loss else total(outputs)).sum()
            return TrainingPass(outputs, loss, self.gradients(loss), watcher)

    @cached_property
    def training(self) -> TrainingPass:
        """The first pass in training mode."""
        return self.train()

    def gradients(self, value: Tensor) -> dict[str, Tensor | None]:
        """Return the gradient at each weight. No `.grad` is set, and no earlier graph is freed."""
        if not (value.requires_grad and self.weights):
            return dict.fromkeys(self.weights)
        with _undecided_on_error("The backward pass"):
            weights = list(self.weights.values())
            grads = torch.autograd.grad(value, weights, retain_graph=True, allow_unused=True)
        dense = (None if grad is None else grad.to_dense() for grad in grads)
        return dict(zip(self.weights, dense, strict=True))

    @cached_property
    def _replacements(self) -> Tensor:
        """For each step, a different real step of the batch: so every id and range stays valid."""
        keys, first = np.unique(self._keys[self.real].numpy(), return_index=True)
        if len(keys) < 2:
            raise Undecided("Every step of the batch is the same. Give a batch of real data.")
        places = keys.searchsorted(self._keys.numpy())
        shifts = np.random.default_rng(0).integers(1, len(keys), self._keys.shape)
        return self.steps[self.real][first[(places + shifts) % len(keys)]]


def tensors_in(result: Any) -> list[Tensor]:
    """Return the tensors in a model's result. A list of like tensors, one a step, is stacked."""
    if isinstance(result, Tensor | np.ndarray):
        return [torch.as_tensor(result)]
    if isinstance(result, PackedSequence):
        return [pad_packed_sequence(result)[0]]
    if isinstance(result, Distribution | SimpleNamespace) or hasattr(result, "__match_args__"):
        result = getattr(result, "__dict__", result)  # a dataclass, but not a named tuple
    parts = result.values() if isinstance(result, Mapping) else result
    if not isinstance(result, list | tuple | Mapping):
        return []
    found = [tensor for part in parts for tensor in tensors_in(part)]
    if isinstance(result, list) and len(found) == len(result) > 2:
        return [torch.stack(found)] if len({tensor.shape for tensor in found}) == 1 else []
    return found


def total(outputs: list[Tensor]) -> Tensor:
    """Return one number that depends on all the outputs."""
    return sum((t.float().sum().cpu() for t in outputs if t.is_floating_point()), torch.zeros(()))


@contextmanager
def _undecided_on_error(who: str) -> Iterator[None]:
    """Surround the user's code, which may refuse a batch or a mode that it was not made for."""
    try:
        yield
    except INPUT_ERRORS as error:
        first_line = str(error).partition("\n")[0]
        raise Undecided(f"{who} raised {type(error).__name__}: {first_line}") from error


def _fingerprints(steps: Tensor) -> Tensor:
    """Return a number for each step, the same for equal steps and 0 for zeros."""
    flat = steps.cpu().double().nan_to_num(1e9, 1e10, -1e10).reshape(*steps.shape[:2], -1)
    return (flat * torch.tensor(np.random.default_rng(0).uniform(1, 2, flat.shape[-1]))).sum(-1)


def _real_steps(keys: Tensor, lengths: Tensor | None) -> Tensor:
    """Padding is at the end, unless the steps at the start look more like it."""
    time = keys.shape[1]
    if lengths is None:
        filler = keys[:, -2:].flatten().mode().values
        if filler != 0 and (keys[:, -2:] == filler).sum() < 2:
            return torch.ones_like(keys, dtype=torch.bool)
        return (keys != filler).flip(1).cumsum(1).flip(1) > 0
    if lengths.max() > time:
        raise ValueError(
            f"lengths go up to {lengths.max()}, but the batch has {time} steps. Check batch_dim, "
            "and if time is not the first of the other axes, give time_dim."
        )
    real = torch.arange(time) < lengths[:, None]
    return max(
        (real, real.flip(1)), key=lambda r: (len(keys[~r].unique()) == 1, not keys[~r].any())
    )
