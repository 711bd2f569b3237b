"""Each named unit does what its name says, on text that its model never saw."""

import re

import numpy as np
import pytest

from rnnlib import explore, load, probe, trace
from rnnlib.text import FERRY, NEST_BOXES

PLAY = """KEEPER:
The gate is shut, and none shall pass tonight,
Until the watch has called the morning in.

STRANGER:
Then I will sit beside it on the ground,
And tell you of the road by which I came.

KEEPER:
Say on, but softly, for the town's asleep.

OLD WOMAN:
Who talks so loud beneath my window there?
"""
CODE = NEST_BOXES + "\nnames = ['one bird', 'two birds']\nprint('seen', names, 'in the garden')\n"


def word_length(text):
    return [len(re.split(r"\s", text[: t + 1])[-1]) for t in range(len(text))]


JOBS = {
    "the quote cell": probe.inside_quotes,
    "the word-length cell": word_length,
    "the space cell": probe.matching(r"\s"),
    "the line-length cell": probe.column,
    "the speaker's-name cell": probe.matching(r"^[A-Z ]+:$"),
    "the indentation cell": probe.matching(r"^ +"),
    "the string cell": probe.matching(r"""(['"]).*?\1"""),
    "the bracket cell": probe.bracket_depth,
}


@pytest.mark.parametrize(
    "name, text",
    {"tolstoy": FERRY, "shakespeare": PLAY, "python": CODE}.items(),
    ids=["tolstoy", "shakespeare", "python"],
)
def test_the_names_are_true_and_the_first_is_opened_on(name, text):
    model = load(name)
    explorer = explore(model, text)
    landmarks = [tuple(each.values()) for each in explorer.reading["landmarks"]]
    assert (explorer.signal, explorer.layer, explorer.unit) == ("c", *landmarks[0][1:])
    for job, layer, unit in landmarks:
        c = trace(model, text, layer=layer)["c"][:, 0]
        scores = np.abs(probe.correlations(c, np.array(JOBS[job](text), float)))
        assert scores[unit] > 0.55 and (scores > scores[unit]).sum() < 3, (job, scores[unit])


def test_a_choice_is_kept_and_other_weights_have_no_names():
    model = load("tolstoy")
    assert explore(model, "a", signal="c").unit == 0 and explore(model, "a", unit=3).signal == "h"
    model.layer.weight_hh_l0.data += 1e-3
    changed = explore(model, "a")
    assert (changed.signal, changed.unit, changed.reading["landmarks"]) == ("h", 0, [])
