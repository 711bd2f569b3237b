"""The interpretable units of the shipped models, such as the quote cell."""

import hashlib
from typing import NamedTuple

import numpy as np

from rnnlib.probe.model import Model


class Landmark(NamedTuple):
    """A unit whose cell state follows something in the text. The first is the one to open on."""

    name: str
    layer: int
    unit: int


# By their weights, so that a model which has been trained further loses its names.
_BY_FINGERPRINT = {
    "4fde3480d4c4": [  # tolstoy
        Landmark("the quote cell", 0, 135),
        Landmark("the word-length cell", 0, 185),
        Landmark("the space cell", 0, 234),
    ],
    "2c95a05d8b50": [  # shakespeare
        Landmark("the line-length cell", 1, 10),
        Landmark("the speaker's-name cell", 1, 26),
        Landmark("the word-length cell", 0, 150),
    ],
    "2286178bed3e": [  # python
        Landmark("the indentation cell", 0, 157),
        Landmark("the string cell", 0, 48),
        Landmark("the bracket cell", 0, 191),
    ],
}


def landmarks_of(model: Model) -> list[Landmark]:
    """Return the named units of a shipped model, and none for any other."""
    if not model.cells or not model.cells.network.mode:
        return []
    row = np.asarray(model.cells.network.layers[-1][0].params["U"][0], "<f4")
    return _BY_FINGERPRINT.get(hashlib.sha256(row.tobytes()).hexdigest()[:12], [])
