"""Drawing a class's own version of an assignment from its secret."""

import hashlib
import itertools
import re
from collections.abc import Callable, Mapping
from typing import Any

from rnncourse.errors import CourseError

_CONDITION = re.compile(r"^(.*?) +# if (not )?DRAWN\.(\w+)\n", re.MULTILINE)
_VALUE = re.compile(r"DRAWN\.(\w+)")


def seed_for(secret: str, *purpose: object) -> int:
    """Return a seed that gives away nothing about the secret, or about any other seed."""
    return int(hashlib.sha256(" ".join(map(str, [secret, *purpose])).encode()).hexdigest(), 16)


def make_picker(secret: str, assignment: str) -> Callable[..., Any]:
    """Return `pick(*options)`. It uses a hash, so that no upgrade can change a class's draw."""
    counter = itertools.count()
    return lambda *options: options[seed_for(secret, assignment, next(counter)) % len(options)]


def substitute_draws(text: str, drawn: Mapping[str, Any]) -> str:
    """Replace each `DRAWN.name`, and keep a line that ends in `# if DRAWN.name` only if it is."""

    def value(name: str) -> Any:
        if name not in drawn:
            raise CourseError(f"DRAWN.{name} is used, but `variant` gives only {list(drawn)}.")
        return drawn[name]

    text = _CONDITION.sub(lambda m: f"{m[1]}\n" * (bool(value(m[3])) != bool(m[2])), text)
    return _VALUE.sub(lambda match: str(value(match[1])), text)
