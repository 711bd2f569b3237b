"""The student's process. It is sent code and arguments, and sends back what the code returned.

Each message is a line of JSON. The grader trusts none of the replies.
"""

import builtins
import contextlib
import json
import os
import sys
from ast import Module
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from rnncourse.checker.attempts import attempt
from rnncourse.checker.exercise import Answer, Exercise, InvalidResult
from rnncourse.checker.learner_code import explain_error
from rnncourse.grader.marking.needed import Statement, needed_for, parse_cells, up_to_its_check
from rnncourse.grader.setting import wire
from rnncourse.grader.setting.checks import signature_only

LARGEST_FILE = 50 * 2**20


class Channel:
    """The pipes to the grader, moved out of the way of `print` and `input`."""

    def __init__(self) -> None:
        self._in, self._out = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        nowhere = os.open(os.devnull, os.O_RDWR)
        for standard in (0, 1, 2):
            os.dup2(nowhere, standard)

    def receive(self) -> Any:
        """Wait for the next message. With the grader gone, stop."""
        return json.loads(self._in.readline() or sys.exit())

    def send(self, **message: Any) -> None:
        """Send one message."""
        self._out.write(json.dumps(message).encode() + b"\n")
        self._out.flush()


def serve() -> None:
    """Answer requests until the grader closes the pipe."""
    channel = Channel()
    start = channel.receive()
    _limit_self(**start["limits"])
    vars(builtins).update(input=_nothing, display=_nothing, breakpoint=_nothing)
    shell = SimpleNamespace(run_line_magic=_nothing, system=_nothing)
    vars(builtins).update(get_ipython=lambda: shell)
    channel.send(ready=True)
    statements, broken = parse_cells(start["cells"])
    while request := channel.receive():
        name = request["name"]
        namespace = {other: _stand_in(other, channel) for other in request["stand_ins"]}
        notebook = statements if request["whole"] else up_to_its_check(name, statements)
        errors = _run(needed_for(name, notebook, namespace), namespace)
        answer = namespace.get(name)
        for arguments in map(wire.decode, request["cases"]):
            if callable(answer):
                reply = _try(name, answer, arguments)
            else:
                reason = broken.get(name) or f"The notebook has no function `{name}`. {errors}"
                reply = wire.encode_attempt(wire.failed(reason.strip()))
            channel.send(attempt=reply, used_torch="torch" in sys.modules)


def _run(statements: Sequence[Statement], namespace: dict[str, Any]) -> str:
    """Run them, and then once more any that failed, since cells get reordered."""
    supplied, errors = dict(namespace), dict[Statement, str]()
    namespace["__name__"] = "__main__"
    for _ in range(2):
        errors = {}
        for statement in statements:
            try:
                exec(compile(Module([statement.node], []), statement.file, "exec"), namespace)
            except (Exception, SystemExit) as error:
                errors[statement] = f"Code that it needs raised `{type(error).__name__}`: {error}"
        statements = list(errors)
    namespace.update(supplied)
    return next(iter(errors.values()), "")


def _try(name: str, answer: Answer, arguments: dict[str, Any]) -> dict[str, Any]:
    first_line = signature_only(name, list(arguments))
    tried = attempt(Exercise(first_line), answer, arguments)
    if tried.error and not isinstance(tried.error, InvalidResult):
        return wire.encode_attempt(tried, " ".join(explain_error(tried.error, answer, first_line)))
    return wire.encode_attempt(tried)


def _stand_in(name: str, channel: Channel) -> Answer:
    def call(*arguments: Any, **named: Any) -> Any:
        channel.send(call=name, arguments=wire.encode([arguments, named]))
        tried = wire.decode_attempt(channel.receive())
        if tried.error:
            raise tried.error
        return tried.value

    return call


def _limit_self(memory: int, cpu_seconds: int, processes: int | None) -> None:
    """The grader also watches from outside, which is all that Windows has."""
    if sys.platform == "win32":
        return
    import resource

    limits = {
        resource.RLIMIT_AS: memory,
        resource.RLIMIT_CPU: cpu_seconds,  # in case the grader itself is killed
        resource.RLIMIT_FSIZE: LARGEST_FILE,
        resource.RLIMIT_CORE: 0,
    }
    if processes:
        limits[resource.RLIMIT_NPROC] = processes
    for kind, most in limits.items():
        with contextlib.suppress(ValueError, OSError):  # macOS refuses the first
            resource.setrlimit(kind, (most, most))


def _nothing(*_arguments: Any, **_named: Any) -> str:
    return ""
