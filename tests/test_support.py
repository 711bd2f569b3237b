"""The tests' own machinery notices what it is there to notice."""

import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from rnncourse.checker.catalogue import exercises_of

import in_kernel
import lab


def test_a_claim_cannot_use_up_the_pages_random_numbers():
    def draw():
        return variables["rng"].random(), np.random.rand(), torch.rand(1).item()

    variables = {"rng": np.random.default_rng(0)}
    restore, first = in_kernel.remember(variables, []), draw()
    restore()
    assert draw() == first


@pytest.mark.parametrize("claim", ["xs[0] = 1", "p['W'][0][0] = 1", "model.bias.data += 1"])
def test_a_claim_that_changes_what_the_page_needs_is_noticed(claim):
    variables = {"xs": np.zeros(2), "p": {"W": [torch.zeros(2)]}, "model": torch.nn.Linear(1, 1)}
    needed, not_needed = (in_kernel.remember(variables, names) for names in ([*variables], []))
    exec(claim, variables)
    not_needed()
    with pytest.raises(AssertionError, match="The claim changes"):
        needed()


@pytest.mark.parametrize(
    "spoil", ["np = None", "from rnnlib.scratch.rnn_steps import rnn_step", "rnn_step = print"]
)
def test_a_solution_that_is_not_used_or_finds_another_name_is_noticed(spoil):
    variables = {}
    for exercise in exercises_of(2):
        variables |= vars(sys.modules[exercise.reference.__module__])
    for exercise in exercises_of(2):
        exec(exercise.solution, variables)
    in_kernel.expect_solutions_in_use(variables, 2)
    exec(spoil, variables)
    with pytest.raises(AssertionError):
        in_kernel.expect_solutions_in_use(variables, 2)


@pytest.mark.parametrize(
    "chrome",
    [
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        "C:/Program Files/Google/Chrome/Application/chrome.exe",
    ],
)
def test_chrome_is_found_where_macos_and_windows_keep_it(chrome, monkeypatch):
    monkeypatch.delenv("RNNLIB_BROWSER", raising=False)
    monkeypatch.setenv("PROGRAMFILES", "C:/Program Files")
    monkeypatch.setattr(
        "shutil.which", lambda place: place if Path(place) == Path(chrome) else None
    )
    assert lab.find_browser() == chrome
