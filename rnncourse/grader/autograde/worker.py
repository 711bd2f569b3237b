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
from rnncourse.grader.authoring import codec
from rnncourse.grader.authoring.checks import signature_only
from rnncourse.grader.autograde.slicing import Statement, parse_cells, slice_for, up_to_check

MAX_FILE_BYTES = 50 * 2**20


class Channel:
    """The pipes to the grader, moved off stdin and stdout so that `print` cannot disturb them."""

    def __init__(self) -> None:
        self._in, self._out = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        devnull = os.open(os.devnull, os.O_RDWR)
        for standard in (0, 1, 2):
            os.dup2(devnull, standard)

    def receive(self) -> Any:
        """Wait for the next message. Exit if the grader has closed the pipe."""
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
    vars(builtins).update(input=_no_op, display=_no_op, breakpoint=_no_op)
    shell = SimpleNamespace(run_line_magic=_no_op, system=_no_op)
    vars(builtins).update(get_ipython=lambda: shell)
    channel.send(ready=True)
    statements, broken = parse_cells(start["cells"])
    while request := channel.receive():
        name = request["name"]
        namespace = {other: _substitute(other, channel) for other in request["substitutes"]}
        notebook = statements if request["whole_notebook"] else up_to_check(name, statements)
        errors = _run(slice_for(name, notebook, namespace), namespace)
        answer = namespace.get(name)
        for arguments in map(codec.decode, request["cases"]):
            if callable(answer):
                reply = _run_case(name, answer, arguments)
            else:
                reason = broken.get(name) or f"The notebook has no function `{name}`. {errors}"
                reply = codec.encode_attempt(codec.failed_attempt(reason.strip()))
            channel.send(attempt=reply, used_torch="torch" in sys.modules)


def _run(statements: Sequence[Statement], namespace: dict[str, Any]) -> str:
    """Run the statements, and retry any that failed, as cells get reordered. Return an error."""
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


def _run_case(name: str, answer: Answer, arguments: dict[str, Any]) -> dict[str, Any]:
    stub = signature_only(name, list(arguments))
    tried = attempt(Exercise(stub), answer, arguments)
    if tried.error and not isinstance(tried.error, InvalidResult):
        return codec.encode_attempt(tried, " ".join(explain_error(tried.error, answer, stub)))
    return codec.encode_attempt(tried)


def _substitute(name: str, channel: Channel) -> Answer:
    def call(*arguments: Any, **named: Any) -> Any:
        channel.send(call=name, arguments=codec.encode([arguments, named]))
        tried = codec.decode_attempt(channel.receive())
        if tried.error:
            raise tried.error
        return tried.value

    return call


def _limit_self(memory: int, cpu_seconds: int, processes: int | None) -> None:
    """Set this process's resource limits. On Windows, only the grader's polling applies."""
    if sys.platform == "win32":
        return
    import resource

    limits = {
        resource.RLIMIT_AS: memory,
        resource.RLIMIT_CPU: cpu_seconds,  # in case the grader itself is killed
        resource.RLIMIT_FSIZE: MAX_FILE_BYTES,
        resource.RLIMIT_CORE: 0,
    }
    if processes:
        limits[resource.RLIMIT_NPROC] = processes
    for kind, limit in limits.items():
        with contextlib.suppress(ValueError, OSError):  # macOS refuses the first
            resource.setrlimit(kind, (limit, limit))


def _no_op(*_arguments: Any, **_named: Any) -> str:
    return ""
