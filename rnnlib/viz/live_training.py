"""Training as it happens: a loss curve that grows, above samples of what the model writes."""

import html
from collections.abc import Callable, Iterable
from contextlib import closing

import numpy as np
from IPython.display import display

from rnnlib.nn import Training, sample
from rnnlib.viz.palette import LINE_COLOURS
from rnnlib.viz.picture import Picture, new_figure
from rnnlib.viz.progress import progress_bar

# Samples change fastest at the start. These are fractions of the run.
SAMPLE_AT = (0, 0.02, 0.1, 0.4, 1)
REDRAWS = 10


def watch_losses(losses: Iterable[float], total: int, write: Callable[[], str]) -> list[float]:
    """Plot a loop of your own that yields `total` losses. `write()` returns a sample of text."""
    view = _LiveView(write)
    try:
        for step, loss in enumerate(progress_bar(losses, total), start=1):
            view.record(loss, step / total)
    except KeyboardInterrupt:
        print(f"\rStopped at update {len(view.losses):,}.".ljust(60))
        view.draw()
        view.add_sample(f"{len(view.losses):,}")
    return view.losses


def watch(training: Training, prompt: str = "") -> None:
    """Run a `Training`, with a live plot. If you interrupt it, it keeps the best model so far."""
    view = _LiveView(lambda: prompt + sample(training.model, prompt, 160, seed=0), (0, 0.1, 0.4))
    view.validation_losses = training.validation_losses
    ticks = iter(progress_bar(range(100)))
    try:
        with closing(iter(training)) as updates:
            shown = 0
            for progress in updates:
                view.record(progress.loss, progress.spent)
                while shown < int(101 * progress.spent):
                    next(ticks, None)
                    shown += 1
    except KeyboardInterrupt:
        if training.latest and training.latest.step > len(view.losses):
            view.losses.append(training.latest.loss)  # stopped while that update was being checked
        print(f"\rStopped at update {len(view.losses):,}; the best model is kept.".ljust(60))
        view.draw()
    view.add_sample(f"best ({training.best_step:,})")


class _LiveView:
    """Two plain outputs, replaced in place, so that a saved notebook keeps their last state."""

    def __init__(self, write: Callable[[], str], sample_at: Iterable[float] = SAMPLE_AT) -> None:
        self.losses: list[float] = []
        self.validation_losses: dict[int, float] = {}
        self._write, self._sample_at = write, list(sample_at)
        self._redraws = 0
        self._rows: dict[str, str] = {}
        self._curve, self._table = (
            display({"text/plain": ""}, raw=True, display_id=True) for _ in range(2)
        )

    def record(self, loss: float, fraction_done: float) -> None:
        self.losses.append(loss)
        if self._sample_at and fraction_done >= self._sample_at[0]:
            self._sample_at = [fraction for fraction in self._sample_at if fraction > fraction_done]
            self.add_sample(f"{len(self.losses):,}")
        if int(REDRAWS * fraction_done) > self._redraws:
            self._redraws = int(REDRAWS * fraction_done)
            self.draw(fraction_done)

    def draw(self, fraction_done: float = 1) -> None:
        """Draw the losses so far across this fraction of the width."""
        if self._curve and self.losses:
            data, metadata = self._picture(fraction_done).mime_bundle()
            self._curve.update(data, metadata=metadata, raw=True)

    def add_sample(self, label: str) -> None:
        left = 'style="text-align:left;vertical-align:top"'
        # MathJax leaves a <pre> alone, so a $ in a sample stays a dollar sign.
        text = f'<pre style="white-space:pre-wrap;margin:0">{html.escape(self._write())}</pre>'
        self._rows[label] = f"<tr><td {left}>{label}</td><td {left}>{text}</td></tr>"
        head = f"<tr><th {left}>update</th><th {left}>what the model writes</th></tr>"
        rows = "".join(self._rows.values())
        table = f'<table style="width:756px;margin:0;table-layout:auto">{head}{rows}'
        if self._table:
            self._table.update({"text/html": f"{table}</table>"}, raw=True)

    def _picture(self, fraction_done: float) -> Picture:
        steps = np.arange(1, len(self.losses) + 1)
        groups = np.array_split(steps, min(len(steps), 150))
        means = [np.mean(self.losses[group[0] - 1 : group[-1]]) for group in groups]
        with new_figure(8.4, 2.6) as figure:
            axes = figure.subplots()
            axes.plot(
                [group.mean() for group in groups], means, c=LINE_COLOURS[0], label="training"
            )
            if self.validation_losses:
                points = list(self.validation_losses), list(self.validation_losses.values())
                axes.plot(*points, "o--", c=LINE_COLOURS[1], ms=4, label="validation")
                axes.legend()
            axes.set(xlabel="update", ylabel="loss (nats per character)")
            axes.set_xlim(0, len(steps) / fraction_done)
            axes.grid(alpha=0.2)
        return Picture(
            figure, f"The loss at each update of the training run, up to {len(steps):,}."
        )
