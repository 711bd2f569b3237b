"""Explorers side by side, which share a text and a position."""

from collections.abc import Mapping
from typing import Any

import ipywidgets
import traitlets

from rnnlib.viz.explorer.text_picture import draw_texts
from rnnlib.viz.explorer.widget import Explorer
from rnnlib.viz.widget import WithStaticOutput

VIEW = "application/vnd.jupyter.widget-view+json"


def side_by_side(explorers: Mapping[str, Explorer]) -> "SideBySide":
    """Link explorers, given by their titles. All then read the first one's text."""
    if len(explorers) < 2 or not all(isinstance(each, Explorer) for each in explorers.values()):
        raise ValueError('Give two or more explorers by title: {"RNN": explore(...), ...}.')
    return SideBySide(explorers)


class SideBySide(WithStaticOutput, ipywidgets.HBox):  # type: ignore[misc]
    """A row of explorers, with a static picture for where no kernel runs."""

    def __init__(self, explorers: Mapping[str, Explorer]) -> None:
        self._explorers = dict(explorers)
        first, *others = explorers.values()
        for title, explorer in explorers.items():
            explorer.title = title
            explorer.layout = {"flex": "1 1 0", "min_width": "0"}
        for other in others:
            traitlets.link((first, "text"), (other, "text"))
            if first.session.by_word == other.session.by_word:
                ipywidgets.jslink((first, "position"), (other, "position"))  # with no round trip
        super().__init__([first, *others], layout={"grid_gap": "8px", "align_items": "flex-start"})

    def _live_view(self, **kwargs: Any) -> Any:
        """A box has no bundle under ipywidgets 7, and lacks the metadata that Colab needs."""
        data, metadata = self.children[0]._live_view(**kwargs)
        view = data[VIEW] | {"model_id": self.model_id}
        return data | {VIEW: view}, metadata

    def static_output(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Draw each one's text, as it is coloured now."""
        shown = {title: each.coloured_text() for title, each in self._explorers.items()}
        return draw_texts(shown).mime_bundle()
