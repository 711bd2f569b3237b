"""A model as it was at moments of its training, for the explorer to replay."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rnnlib.arrays import expect_positive, to_numpy
from rnnlib.probe.copying import ModelCopy
from rnnlib.probe.model import adapt

MEGABYTE = 10**6
Update = TypeVar("Update")


class _Kept(NamedTuple):
    step: int
    number: int  # of takes before this one
    copy: ModelCopy


class Snapshots:
    """Copies of a model, taken as it trains. `explore(snapshots, text)` replays them.

    `snapshots[i]` is the model after `snapshots.steps[i]` updates. `curve` lists `(step, loss)`
    for every take that gave a loss. At either limit every second copy is dropped, and from then
    on half as many are kept. So they stay evenly spread, and the first and the latest always stay.

    Args:
        model: anything that `explore` takes. If the loop makes a new model at each update, and
            does not change this one, set `snapshots.model` to it before each take.
        max_megabytes: the most memory that the copies' weights take, on the model's own device.
        max_count: the most copies to keep.
    """

    def __init__(self, model: Any, *, max_megabytes: float = 256, max_count: int = 128) -> None:
        expect_positive(max_megabytes=max_megabytes)
        if not isinstance(max_count, int | np.integer) or max_count < 2:
            raise ValueError(
                f"max_count should be a whole number, 2 or more, but is {max_count!r}."
            )
        self.model = model
        self.max_megabytes = max_megabytes
        self.max_count = max_count
        self.curve: list[tuple[int, float]] = []
        self._kept: list[_Kept] = []
        self._stride = 1
        if (cells := adapt(model, None).cells) and not cells.can_reinitialise:
            raise ValueError(
                "This cell's step uses weights that it does not take from its params, so they "
                "cannot be copied. Read every weight from p."
            )
        trial = ModelCopy(model)
        trial.expect_independent()
        self._expect_room(2 * trial.nbytes)

    def take(self, step: int, loss: Any = None) -> None:
        """Copy the model as it is after `step` updates. `loss` is a number or a tensor of one."""
        if not isinstance(step, int | np.integer):
            raise TypeError(
                f"step should be a whole number, but is {step!r}. Call take(step, loss)."
            )
        if self._kept and step <= self._kept[-1].step:
            raise ValueError(
                f"These Snapshots already reach step {self._kept[-1].step}, so step {step} cannot "
                "come next. For a new run, make new ones with Snapshots(model), in the same cell "
                "as the loop. To continue a run, count on from snapshots.steps[-1] + 1."
            )
        point = [] if loss is None else [(int(step), _as_number(loss))]
        number = self._kept[-1].number + 1 if self._kept else 0
        latest, stride = _Kept(int(step), number, ModelCopy(self.model)), self._stride
        self._expect_room(_nbytes([*self._kept[:1], latest]))
        while not self._fits(kept := [*(k for k in self._kept if k.number % stride == 0), latest]):
            stride *= 2
        self._kept, self._stride = kept, stride
        self.curve += point

    def track(self, updates: Iterable[Update]) -> Iterator[Update]:
        """Yield what a training loop yields, with a take before it and one after each update.

        The loop must train as it is iterated over, and yield a loss or an object with a `.loss`.
        """
        if isinstance(updates, Sequence):
            raise TypeError(
                f"track needs a loop that trains as it goes, but a {type(updates).__name__} is "
                "already finished. Pass a generator, or call take(step, loss) inside the loop."
            )
        self.take(0)
        for step, update in enumerate(updates, start=1):
            self.take(step, getattr(update, "loss", update))
            yield update

    def expect_replayable(self) -> None:
        """Refuse a history with nothing to show. `take` never does: weights may yet change."""
        if not self._kept:
            raise ValueError(
                "These Snapshots are empty. Call take(step, loss) as the model trains."
            )
        first, *later = (kept.copy for kept in self._kept)
        if later and all(map(first.has_same_numbers, later)):
            raise ValueError(
                f"All {len(self)} snapshots have the same weights, so the model that was given to "
                "Snapshots did not train. If the loop makes a new model, set snapshots.model = "
                "model before each take. Otherwise, check that the optimizer has this model's "
                "weights, and takes its step. To see the unchanged model, use snapshots[-1]."
            )

    @property
    def steps(self) -> list[int]:
        """The step of each copy that is kept, rising."""
        return [kept.step for kept in self._kept]

    @property
    def nbytes(self) -> int:
        """The memory that the copies' weights take."""
        return _nbytes(self._kept)

    def __len__(self) -> int:
        return len(self._kept)

    def __getitem__(self, index: int) -> Any:
        """Return a new copy, so that whatever is done to it leaves the history as it was."""
        if not isinstance(index, int | np.integer) or not -len(self) <= index < len(self):
            raise IndexError(
                f"There are {len(self)} snapshots, so {index!r} is not the index of one. "
                "snapshots.steps lists their steps, and take(step) adds one."
            )
        return ModelCopy(self._kept[index].copy.model).model

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        span = f", steps {self.steps[0]} to {self.steps[-1]}" if self._kept else ""
        kind, size = type(self.model).__name__, self.nbytes / MEGABYTE
        return f"<Snapshots of {kind}: {len(self)} kept{span}, {size:.3g} MB>"

    def _fits(self, kept: list[_Kept]) -> bool:
        return len(kept) <= self.max_count and _nbytes(kept) <= self.max_megabytes * MEGABYTE

    def _expect_room(self, nbytes: int) -> None:
        if nbytes > self.max_megabytes * MEGABYTE:
            raise ValueError(
                f"Two copies of this model take {nbytes / MEGABYTE:.4g} MB, and the limit is "
                f"{self.max_megabytes:g}. Raise it, with Snapshots(model, max_megabytes=...)."
            )


def _nbytes(kept: list[_Kept]) -> int:
    return sum(each.copy.nbytes for each in kept)


def _as_number(loss: Any) -> float:
    values = to_numpy(loss)
    if values.size != 1 or values.dtype.kind not in "fiu":
        raise ValueError(
            f"loss should be one number, but is {values.dtype} of shape {values.shape}. "
            "If there is one for each example, pass their mean."
        )
    return float(values.item())
