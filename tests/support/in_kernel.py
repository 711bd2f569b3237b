"""What the cells that `lesson_runs.py` adds call, inside a lesson's kernel."""

import inspect
import random
import sys

import numpy as np

from rnncourse.checker import catalogue
from rnncourse.checker.sources import global_names, own_functions


def remember(variables, needed):
    """Return what to call after a claim, so that the page goes on as it would have without it.

    That puts the random generators back, and asserts that the `needed` variables are intact.
    """
    torch = sys.modules.get("torch")
    own = [
        each.bit_generator for each in variables.values() if isinstance(each, np.random.Generator)
    ]
    states = [generator.state for generator in own]
    shared = random.getstate(), np.random.get_state(), torch and torch.get_rng_state()
    before = {name: _numbers(variables[name]) for name in needed if name in variables}

    def restore():
        for generator, state in zip(own, states, strict=True):
            generator.state = state
        random.setstate(shared[0])
        np.random.set_state(shared[1])
        if torch:
            torch.set_rng_state(shared[2])
        changed = [name for name in before if _numbers(variables[name]) != before[name]]
        assert not changed, f"The claim changes {changed}, which the page goes on to use."

    return restore


def _numbers(value):
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.nn.Module):
        value = value.state_dict()
    elif torch and isinstance(value, torch.Tensor):
        value = value.detach().numpy()
    elif isinstance(getattr(value, "params", None), dict):
        value = value.params
    if isinstance(value, dict | list | tuple):
        return [_numbers(each) for each in (value.values() if isinstance(value, dict) else value)]
    return hash(value.tobytes()) if isinstance(value, np.ndarray) else None


def expect_solutions_in_use(variables, lesson):
    """Assert that the lesson now calls its solutions, and that they do what the references did.

    A solution is its reference's source, so they differ only if a name in it means something else.
    """
    references = {each.name: each.reference for each in catalogue.exercises_of(lesson)}
    for exercise, reference in references.items():
        functions, theirs = own_functions(variables[exercise]), vars(inspect.getmodule(reference))
        assert functions and all(each.__globals__ is variables for each in functions), exercise
        for name in {name for each in functions for name in global_names(each.__code__)}:
            mine = references.get(name, variables.get(name))
            assert mine is theirs.get(name), f"In {exercise}, the lesson's {name} is another thing."
