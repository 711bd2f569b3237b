"""The checks that `diagnose` runs, and their table.

Each check returns what it tried and saw, or None if all is well, or raises `Undecided`. A false
alarm is worse than a miss, so a check passes if any reading of the output's axes is innocent.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from rnnlib.arrays import to_numpy
from rnnlib.nn.calls import recurrent_modules
from rnnlib.probe.experiment import GIVE_LOSS, Experiment, Undecided, tensors_in, total
from rnnlib.probe.watchers import LongerUnpacking

EXTRA_PADDING = 3
FLAT = 4.6  # a sigmoid's input beyond this gives a gate within 0.01 of 0 or 1
# With these, a sound model may pass over a step or two.
SKIPS_STEPS = r"(a|arg|cum)?(max|min)(imum)?|median|topk|sort|round|sign|unfold|.*pool.*|conv.*"
# With these, a sound model may rely on what the padding holds.
READS_PADDING = r"eq|ne|[gl][te]|bool|sign|is(in|nan|finite)|.*nonzero|any|logical_.*|clamp|conv.*"
# With only these, a loss cannot pick the right pairs out of a table of differences.
PLAIN_LOSS = {"abs", "pow", "square", "sqrt", "mean", "sum"}
READ_H_N = (
    "To sum up each example in one vector, take h_n[-1] or, from a bidirectional layer, "
    "torch.cat([h_n[-2], h_n[-1]], 1)."
)


def non_finite(e: Experiment) -> str | None:
    """A logit of minus infinity is allowed: it is how a class is ruled out."""
    if any((t.isnan() | (t == torch.inf)).any() for t in e.outputs):
        source = "So does the batch." if not e.batch.isfinite().all() else "The batch has none."
        return f"On this batch, the output has NaN or infinity in it. {source}"
    if e.loss and not e.training.loss.isfinite():
        return f"On this batch, the loss is {e.training.loss.item()}."
    grads = e.training.grads.items()
    if bad := [name for name, grad in grads if grad is not None and not grad.isfinite().all()]:
        return f"A backward pass gave NaN or infinity as the gradient of {_listed(bad)}."
    return None


def random_in_eval(e: Experiment) -> str | None:
    """Run under other seeds."""
    if any(e.moved(e.output, e.run(e.steps, seed)).any() for seed in (1, 2)):
        return "After model.eval(), the same batch gave different outputs."
    return None


def batch_mixing(e: Experiment) -> str | None:
    """Change one example at a time. No output may follow two, or lie in another example's row."""
    shape = e.output.shape
    if e.size == 1:
        raise Undecided("It needs a batch of two examples or more.")
    if all(n % e.size for n in shape):
        raise Undecided(f"No axis of the output, {tuple(shape)}, has a place for each example.")
    dims = [dim for dim, n in enumerate(shape) if n == e.size]
    has_rows = e.size in shape[: 1 + (len(shape) > 2)]  # and not, by chance, so many classes
    returns_order = any(t.shape == (e.size,) and not t.is_floating_point() for t in e.outputs)
    earlier = torch.zeros(shape, dtype=torch.bool)
    for k in sorted({0, 1, e.size - 1}):
        moved = e.moved(e.output, e.changing(e.real & (torch.arange(e.size) == k)[:, None]))
        strays = all(moved.sum() > moved.select(dim, k).sum() for dim in dims)
        if (moved & earlier).any() or (strays and has_rows and not returns_order):
            return f"Changing example {k} alone changed the output for another example."
        earlier |= moved
    if not earlier.any():
        raise Undecided("The output did not respond to the examples that were changed.")
    return None


def saturated_gates(e: Experiment) -> str | None:
    """Every gate of a layer must be stuck, since one or two are often held open on purpose."""
    layers = _recorded_shares(e)
    for name in ("sigmoid", "tanh"):  # in a loop written by hand, the gates cannot be told apart
        if not layers and len(calls := e.watcher.activations[name]) >= e.time:
            values = to_numpy(torch.cat([each.flatten() for each in calls]))
            layers = {f"the loop's {name}": [_share_stuck(values, name == "tanh")]}
    if not layers:
        raise Undecided("No layer's gates could be recorded, and no loop calls sigmoid or tanh.")
    is_unscaled = e.batch.is_floating_point() and (e.steps[e.real].abs() > 30).any()
    for layer, shares in layers.items():
        # A trained RNN with no gates holds its memories at the limits of tanh.
        if min(shares) > (0.5 if len(shares) > 1 else 0.7 if is_unscaled else 0.9):
            return f"On this batch, {layer} had {min(shares):.0%} or more of its values at a limit."
    return None


def ignores_steps(e: Experiment) -> str | None:
    """Look for a step that matters beside one that has no effect at all. Forgetting is gradual."""
    if e.time < 3 or (e.lengths is None and not e.real[:, -1].any()):
        raise Undecided("It needs three steps or more, and lengths= if all examples end alike.")
    # Each step's distance from the end, where 1 is the last.
    back = (e.real | (e.lengths is None)).flip(1).cumsum(1).flip(1)

    def with_last(count: int) -> Tensor:
        return e.changing(e.real & (back <= count))

    if (by_last := with_last(1) != e.output).any():
        if (by_last & (e.changing(e.real & (back > 1)) != e.output)).any():
            return None
        if any(not w.any() for name, w in e.weights.items() if "bias" not in name):
            raise Undecided("The output shows no memory, but weights at zero could be hiding it.")
        return "What depends on the last step stayed exactly the same when all the others changed."
    count = bisect_left(range(e.time + 1), True, 2, key=lambda n: not with_last(n).equal(e.output))
    longest = int(back.max())
    may_shift = e.layouts(e.output, e.time) or e.layouts(e.output, e.time - 1)  # to predict a step
    may_pool = min(e.steps_taken, default=longest) < longest or e.watcher.saw(SKIPS_STEPS, True)
    spare = max(2, longest // 4) if may_shift or may_pool else 0
    if count - 1 <= spare or not e.moved(e.output, with_last(count), 1e-4).any():
        raise Undecided("The last step had no effect, but pooling or forgetting could explain it.")
    last = "step" if count == 2 else f"{count - 1} steps"
    return f"Changing the last {last} of every example left the output exactly the same."


def future_leak(e: Experiment) -> str | None:
    """Change the later steps, and watch the earlier outputs."""
    if not e.causal:
        raise Undecided("Give causal=True, if each step's output may use no later step.")
    if e.time == 1 or not e.layouts(e.output, e.time):
        raise Undecided(f"The output, {tuple(e.output.shape)}, is not a sequence of {e.time}.")
    middle = max(1, int(e.real.any(0).nonzero().float().mean()))
    for cut in (middle, middle + 1):  # two, since pooled pairs leak at every other step
        moved = e.moved(e.output, e.changing(e.real & (torch.arange(e.time) >= cut)), 1e-4)
        if all(view[:, :cut].any() for view in e.layouts(moved, e.time).values()):
            return f"Changing the steps from {cut} on changed the outputs before step {cut}."
    return None


def padding_changes_output(e: Experiment) -> str | None:
    """Add padding. What it holds is changed only as a last resort: a model may find it by that."""
    if e.lengths is None or e.real.all():
        raise Undecided("Give lengths=, with a batch in which some examples are padded.")
    padding = e.steps[~e.real][0].expand(e.size, EXTRA_PADDING, *e.steps.shape[2:])
    start = 0 if e.real[:, 0].all() else EXTRA_PADDING  # where the old steps now begin
    longer = torch.cat([padding, e.steps] if start else [e.steps, padding], 1)
    tried, after = f"Adding {EXTRA_PADDING} steps of padding", None
    for mode in (LongerUnpacking(EXTRA_PADDING), None):
        with suppress(Undecided):  # the model may hold a mask, or take only one length
            after = e.run(longer, mode=mode) if after is None else after
    if after is None and e.watcher.saw(READS_PADDING):
        raise Undecided("The model does not take a batch with more padding.")
    if after is None:
        tried, after, start = "Changing what the padding holds", e.changing(~e.real), 0
    grown, pairs = EXTRA_PADDING * (after.shape != e.output.shape), []
    for time in {e.time, int(e.lengths.max())}:
        new, real = e.layouts(after, time + grown), e.real[:, :time]
        for key, old in e.layouts(e.output, time).items():
            if key in new and new[key].shape[2:] == old.shape[2:]:
                pairs.append((old[real], new[key][:, start * bool(grown) :][:, :time][real]))
    if grown and not pairs:
        raise Undecided("With more padding, the output's real steps could not be found.")
    if all(e.moved(old, new, 1e-3).any() for old, new in pairs or [(e.output, after)]):
        return f"{tried} changed the output for the same examples."
    return None


def softmax_before_loss(e: Experiment) -> str | None:
    """See whether a loss that takes logits is given what a softmax or a sigmoid returned."""
    if not e.loss:
        raise Undecided(GIVE_LOSS)
    seen = e.training.watcher
    for name, given in seen.logits:
        inside = given[(given > 0) & (given < 1)].float()
        if not len(inside) or given.min() < 0 or given.max() > 1:
            continue
        made = [p.flatten().float() for f in ("softmax", "sigmoid") for p in seen.activations[f]]
        sums = (given.sum(dim) for dim in range(given.ndim))
        if any((s - 1).abs().max() < 1e-5 for s in sums) or (
            made and torch.isin(torch.cat(made), inside[:8]).sum() >= len(inside[:8])
        ):
            return f"In training mode, {name} was given probabilities, between 0 and 1."
    return None


def loss_broadcasts(e: Experiment) -> str | None:
    """Find a table of every output less every target, which the loss then only adds up."""
    if not e.loss:
        raise Undecided(GIVE_LOSS)
    seen, _ = e.loss_watcher, e.training  # which says so if the loss fails
    is_plain = len(seen.differences) == 1 and seen.since_difference <= PLAIN_LOSS
    for a, b, result in seen.differences:
        pairs = torch.broadcast_shapes(a.shape, b.shape).numel()
        if a.numel() == b.numel() < pairs and a.data_ptr() != b.data_ptr():
            shapes = f"The loss compares shape {tuple(a.shape)} with shape {tuple(b.shape)}"
            if is_plain or not result.ndim:
                return f"{shapes}, so each output is scored against several targets."
            raise Undecided(f"{shapes}, in {pairs} pairs. Is that meant?")
    return None


def no_gradient(e: Experiment) -> str | None:
    """Find weights that take part in the forward pass, and yet cannot learn."""
    if not e.loss or not e.weights:
        raise Undecided("All the weights are frozen." if e.loss else GIVE_LOSS)
    run, registered = e.training, set(map(id, e.model.parameters()))
    held = [t for t in e.saved.tensors if isinstance(t, nn.Parameter) and t.requires_grad]
    if lost := [w for w in held if id(w) in run.watcher.used and id(w) not in registered]:
        return (
            f"{len(lost)} of the model's arrays of weights are not in model.parameters(), so no "
            "optimizer gets their gradients. Put layers in an nn.ModuleList, not a list."
        )
    if run.loss == 0 or not run.loss.isfinite() or e.time == 1:
        raise Undecided("It needs two steps or more, and a loss that is finite and not 0.")
    idle = [name for name, w in e.weights.items() if _is_idle(name, w, run.grads[name])]
    reached = {name: grad for name, grad in run.grads.items() if grad is not None}
    moves = {n: -0.01 * grad.sign() for n, grad in reached.items() if not e.weights[n].any()}
    for seed in (1, 2):  # a layer may be dropped at random, or lie behind one that starts at zero
        if any(id(e.weights[name]) in run.watcher.used for name in idle):
            grads = e.train(seed, moves).grads
            idle = [name for name in idle if _is_idle(name, e.weights[name], grads[name])]
    cores = {id(w) for layer in recurrent_modules(e.model).values() for w in layer.parameters()}
    learns = reached.keys() & ([n for n, w in e.weights.items() if id(w) in cores] or e.weights)
    others = e.gradients(total(run.outputs)) if idle and learns else {}  # heads for other losses
    spare = [n for n in idle if run.grads[n] is None and others.get(n) is not None]
    spare += [name for name in idle if id(e.weights[name]) not in run.watcher.used]
    if cut_off := [name for name in idle if name not in spare]:
        cause = "a detach, a dropped result, weights that start at zero, or the wrong row of h_n"
        if all(re.search(r"weight_hh_l\d+_reverse$", name) for name in cut_off):
            cause = "reading the output's last step, where the backward direction has only begun"
        return (
            f"The model uses {_listed(cut_off)}, but the loss sent no gradient there. The likely "
            f"cause is {cause}. {READ_H_N}"
        )
    if spare:
        raise Undecided(f"This loss makes no use of {_listed(spare)}. Is that meant?")
    return None


def state_not_detached(e: Experiment) -> str | None:
    """Call twice, and see whether the two graphs share a node."""
    if not e.weights:
        raise Undecided("All the weights are frozen.")
    older = _graph(e.saved.tensors)
    with e.isolated(training=True):
        first, second = (_graph(tensors_in(e.forward())) for _ in range(2))
    # A weight's own node is always shared, and under autocast so is its cast.
    if any(n.next_functions and "ToCopy" not in n.name() for n in (first & second) - older):
        return "The model was called twice, and the second output's graph led into the first call."
    return None


class Check(NamedTuple):
    """An experiment, the likely cause and the usual fix, and the lesson that explains them."""

    run: Callable[[Experiment], str | None]
    advice: str
    lesson: int
    unless: tuple[str, ...] = ()  # earlier findings that could give the same symptom


CHECKS = {
    "non-finite": Check(
        non_finite,
        "The likely cause is a missing value, a log, root or division at 0, or a state that "
        "explodes. Fill the gaps, add a small constant, or scale the inputs and weights down.",
        5,
    ),
    "random-in-eval": Check(
        random_in_eval,
        "The likely cause is dropout left on, or a state or layer drawn anew in forward. Make "
        "layers, nn.Dropout too, in __init__, and start the state at zero.",
        18,
    ),
    "batch-mixing": Check(
        batch_mixing,
        "The likely cause is a wrong batch_first, a view where a transpose is needed, a softmax or "
        "mean along the batch, or a sort that is not undone. Check each axis, layer by layer.",
        18,
    ),
    "saturated-gates": Check(
        saturated_gates,
        "Almost no gradient passes there. The likely cause is unscaled inputs, or starting weights "
        "that are too large. Scale each feature to a mean of 0 and a standard deviation of 1, and "
        "use PyTorch's own starting weights.",
        3,
    ),
    "ignores-steps": Check(
        ignores_steps,
        "The likely cause is an index that picks the wrong step, or a loop that does not hand its "
        f"state on. In a loop, pass each step's state to the next. {READ_H_N}",
        18,
        unless=("batch-mixing", "saturated-gates"),
    ),
    "future-leak": Check(
        future_leak,
        "The likely cause is a bidirectional layer, or a convolution, attention or mean that "
        "reaches forward in time. Read in one direction, and mask the later steps.",
        19,
    ),
    "padding-changes-output": Check(
        padding_changes_output,
        "The likely cause is that the layer reads the padding, which changes its last output and "
        "h_n. Pad at the end, and pack the layer's input with nn.utils.rnn.pack_padded_sequence"
        "(inputs, lengths, enforce_sorted=False), adding batch_first=True if the layer has it. "
        f"{READ_H_N} Any pooling or attention needs a mask too. Then diagnose again, with "
        "call=lambda x: model(x, lengths).",
        15,
        unless=("random-in-eval",),
    ),
    "softmax-before-loss": Check(
        softmax_before_loss,
        "The likely cause is a softmax or sigmoid at the end of forward. Take it out: the loss "
        "needs logits or, for nll_loss, ctc_loss and kl_div, their log_softmax.",
        18,
    ),
    "loss-broadcasts": Check(
        loss_broadcasts,
        "The model can then learn only their average. The likely cause is a spare axis of size 1. "
        "Give both the same shape, as with output.view_as(targets).",
        19,
    ),
    "no-gradient": Check(
        no_gradient,
        "Until then, those weights cannot learn.",
        18,
        unless=("saturated-gates",),
    ),
    "state-not-detached": Check(
        state_not_detached,
        "Training will fail, or grow slower with each batch. The likely cause is a state kept from "
        "call to call. Keep state.detach() or, if your loop resets it, do so in call= too.",
        12,
    ),
}


def _recorded_shares(e: Experiment) -> dict[str, list[float]]:
    """Return for each built-in layer the share of each gate's values that are stuck."""
    found = defaultdict[str, dict[str, list[float]]](lambda: defaultdict(list))
    for name in recurrent_modules(e.model):
        batches = [batch for batch in e.recording.batches.get(name, []) if not batch.problem]
        for depth, trace in (each for batch in batches for each in enumerate(batch.traces())):
            real = e.real.T.numpy() if trace.shape[:2] == (e.time, e.size) and e.real.any() else ...
            for signal in [s for s in "ifgorzn" if s in trace] or ["h"]:
                share = _share_stuck(trace[signal][real], is_tanh=signal in "gnh")
                found[f"layer {depth} of {name or 'the model'}"][signal].append(share)
    return {layer: [*map(fmean, gates.values())] for layer, gates in found.items()}


def _share_stuck(values: Any, is_tanh: bool) -> float:
    distance = abs(values) if is_tanh else abs(2 * values - 1)  # σ(x) = (1 + tanh(x / 2)) / 2
    is_flat = distance >= np.tanh(FLAT if is_tanh else FLAT / 2)
    return float((is_flat & (distance <= 1)).mean())  # a ReLU goes beyond 1, and is not stuck


def _is_idle(name: str, weight: Tensor, grad: Tensor | None) -> bool:
    """A sound bias or learned first state can have a gradient of zero, but no sound matrix."""
    is_matrix = weight.ndim > 1 and (
        "weight" in name or (weight.ndim == 2 and min(weight.shape) > 1)
    )
    return grad is None or (is_matrix and not grad.any())


def _graph(tensors: Iterable[Tensor]) -> set[Any]:
    nodes, waiting = set(), [tensor.grad_fn for tensor in tensors]
    while waiting:
        if (node := waiting.pop()) is not None and node not in nodes:
            nodes.add(node)
            waiting += [parent for parent, _ in node.next_functions]
    return nodes


def _listed(names: list[str]) -> str:
    *first, last = names if len(names) <= 4 else [*names[:3], f"{len(names) - 3} more"]
    return f"{', '.join(first)} and {last}" if first else last
