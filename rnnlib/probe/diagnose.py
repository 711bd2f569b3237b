"""`diagnose`: experiments that find the bugs which raise no error, and their report."""

import inspect
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from rnnlib.probe.backends.isolation import RandomState
from rnnlib.probe.checks import CHECKS
from rnnlib.probe.experiment import Experiment, Undecided
from rnnlib.probe.traces import index_among


class Finding(NamedTuple):
    """A bug: what was tried, what happened, the likely cause and the usual fix."""

    code: str
    message: str


@dataclass(repr=False)
class Report:
    """Iterates over the findings. `passed` lists codes, and `not_checked` gives each a reason."""

    findings: list[Finding] = field(default_factory=list)
    passed: list[str] = field(default_factory=list)
    not_checked: dict[str, str] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def __len__(self) -> int:
        return len(self.findings)

    def __repr__(self) -> str:
        nothing = f"Found nothing. {len(self.passed)} of the {len(CHECKS)} checks were made."
        lines = [f"Found {code}: {message}" for code, message in self] or [nothing]
        lines += [f"Not checked, {code}: {why}" for code, why in self.not_checked.items()]
        lines += [f"Passed: {', '.join(self.passed)}."] * bool(self.passed)
        wrapper = textwrap.TextWrapper(80, subsequent_indent="    ", break_on_hyphens=False)
        return "\n".join(map(wrapper.fill, lines))


def diagnose(
    model: nn.Module,
    batch: Tensor,
    *,
    batch_dim: int,
    call: Callable[[Tensor], Any] | None = None,
    lengths: Tensor | Sequence[int] | None = None,
    causal: bool = False,
    loss: Callable[[Any], Tensor] | None = None,
    time_dim: int | None = None,
) -> Report:
    """Run experiments on a PyTorch model, and report the bugs that raise no error.

    The model, its gradients and the random generators are left as they were.

    Args:
        model: any module, trained or not.
        batch: one tensor of real inputs, as the model takes it.
        batch_dim: the axis of `batch` along which the examples lie.
        call: a function that takes the batch and calls the model, if that needs more arguments.
        lengths: each example's number of real steps, if the batch is padded.
        causal: whether there is an output for each step, which may use no later step.
        loss: a function that takes what the model returns, and gives the training loss.
        time_dim: by default, the first other axis that is as long as a recurrent layer's run.
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"diagnose takes a PyTorch module, not a {type(model).__name__}.")
    if not isinstance(batch, Tensor) or batch.ndim < 2 or not batch.numel():
        raise TypeError(
            "batch should be one tensor, with an axis of examples and an axis of steps. Give the "
            "model any other argument through call, as in call=lambda x: model(x, lengths)."
        )
    batch_dim = index_among("batch_dim", batch_dim, batch.ndim)
    time_dim = None if time_dim is None else index_among("time_dim", time_dim, batch.ndim)
    if time_dim == batch_dim:
        raise ValueError(f"batch_dim and time_dim are both {batch_dim}, but should differ.")
    size, counts = (
        batch.shape[batch_dim],
        None if lengths is None else torch.as_tensor(lengths).cpu(),
    )
    if counts is not None and (counts.shape != (size,) or counts.min() < 1):
        raise ValueError(
            f"lengths should be {size} numbers of 1 or more, one for each example along "
            f"batch_dim={batch_dim}."
        )
    if call is None and inspect.ismethod(model.forward):  # a scripted one has no signature
        _expect_one_argument(model)
    report = Report()
    with RandomState().replayed(), torch.inference_mode(False):
        batch, call = batch.detach().clone(), model if call is None else call
        experiment = Experiment(model, batch, batch_dim, time_dim, call, counts, causal, loss)
        for code, check in CHECKS.items():
            try:
                if causes := [found.code for found in report if found.code in check.unless]:
                    raise Undecided(f"Fix {causes[0]} first, which can look the same.")
                if seen := check.run(experiment):
                    message = f"{seen} {check.advice} See lesson {check.lesson:02}."
                    report.findings.append(Finding(code, message))
                else:
                    report.passed.append(code)
            except Undecided as reason:
                report.not_checked[code] = str(reason)
    return report


def _expect_one_argument(model: nn.Module) -> None:
    others = list(inspect.signature(model.forward).parameters.values())[1:]
    named = (each for each in others if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD))
    if needed := ", ".join(each.name for each in named if each.default is each.empty):
        raise TypeError(
            f"This model's forward needs {needed} as well as the batch, and diagnose gives it only "
            f"the batch. Add call=lambda x: model(x, {needed})."
        )
