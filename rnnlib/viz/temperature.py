"""Temperature and top-k on sliders, beside what they do to one prediction and to a whole sample."""

import textwrap
import warnings
from pathlib import Path
from typing import Any

import traitlets

from rnnlib.nn import LanguageModel, UnseenTokens, sample
from rnnlib.nn.language_model import evaluating
from rnnlib.nn.sampling import describe_unseen, next_probabilities, prompt_ids
from rnnlib.probe.model import adapt
from rnnlib.threads import single_threaded
from rnnlib.viz.browser.weights import serialise_model
from rnnlib.viz.palette import GREY, POSITIVE
from rnnlib.viz.picture import Picture, new_figure
from rnnlib.viz.plots import visible
from rnnlib.viz.widget import SavableWidget

BARS, LENGTH, MAX_PROMPT_LENGTH = 10, 240, 2000


def temperature_bench(model: LanguageModel, prompt: str) -> "TemperatureBench":
    """Return a widget that samples from `model` after `prompt`, with sliders for the sampling."""
    return TemperatureBench(model, prompt)


class TemperatureBench(SavableWidget):
    """The widget. Its seed stays the same until another sample is asked for."""

    _module = Path(__file__).with_name("temperature.js")
    _page_module = Path(__file__).with_name("temperature_page.js")

    # prompt, temperature, top_k (None for all) and seed
    controls: Any = traitlets.Dict().tag(sync=True)
    result: Any = traitlets.Dict().tag(sync=True)

    def __init__(self, model: LanguageModel, prompt: str) -> None:
        self._network = model
        controls: Any = {"prompt": prompt, "temperature": 1.0, "top_k": None, "seed": 0}
        super().__init__(controls=controls, result=self._compute(**controls))
        self.observe(self._on_change, "controls")

    def _page_state(self) -> dict[str, Any]:
        adapted = adapt(self._network)
        model = serialise_model(adapted, adapted.inputs(""))
        if model is None:
            raise ValueError(
                "This model cannot run in a page: it is too large, or has been altered."
            )
        sizes = {"bars": BARS, "length": LENGTH, "longest": MAX_PROMPT_LENGTH}
        return super()._page_state() | {"model": model, "sizes": sizes}

    def _on_change(self, _change: object) -> None:
        self.result = self._compute(**self.controls)

    @single_threaded()
    def _compute(self, prompt: str, temperature: float, top_k: int | None, seed: int) -> Any:
        model, vocabulary = self._network, self._network.vocabulary
        asked = {"prompt": prompt, "temperature": temperature, "top_k": top_k, "seed": seed}
        notice = describe_unseen(vocabulary, prompt)
        if len(prompt) > MAX_PROMPT_LENGTH:
            prompt = prompt[-MAX_PROMPT_LENGTH:]
            notice = f"Only the last {MAX_PROMPT_LENGTH:,} characters of the prompt are read."
        with evaluating(model), warnings.catch_warnings(action="ignore", category=UnseenTokens):
            logits = model([[index] for index in prompt_ids(vocabulary, prompt)])[-1, 0]
            text = sample(model, prompt, LENGTH, temperature=temperature, top_k=top_k, seed=seed)
        own, used = logits.softmax(0), next_probabilities(logits, temperature, top_k)
        bars = [
            {"token": visible(vocabulary.tokens[k]), "own": own[k].item(), "used": used[k].item()}
            for k in logits.argsort(descending=True)[:BARS].tolist()
        ]
        return {"bars": bars, "prompt": prompt, "text": text, "notice": notice, "for": asked}

    def picture(self) -> Picture:
        """Draw the bars, and the start of the sample."""
        bars, temperature = self.result["bars"], self.controls["temperature"]
        lines = (self.result["prompt"] + self.result["text"]).splitlines()
        wrapped = [part for line in lines for part in textwrap.wrap(line, 52) or [""]]
        with new_figure(8.4, 2.9) as figure:
            left, right = figure.subplots(1, 2, width_ratios=[2, 3])
            rows = range(len(bars))
            left.barh(rows, [bar["used"] for bar in bars], color=POSITIVE)
            left.plot([bar["own"] for bar in bars], rows, "|", c=GREY, ms=12, mew=2)
            left.set_yticks(rows, [bar["token"] for bar in bars], family="monospace")
            left.set(xlabel="probability of being drawn", ylabel="next character", xlim=(0, 1))
            left.invert_yaxis()
            right.text(0, 1, "\n".join(wrapped[:13]), va="top", family="monospace", size=9)
            right.axis("off")
            note = f"Run this cell for the sliders.  temperature = {temperature:g}"
            figure.suptitle(note, size=10, x=0.02, ha="left")
        return Picture(
            figure, "The likeliest next characters, and a sample that follows the prompt."
        )
