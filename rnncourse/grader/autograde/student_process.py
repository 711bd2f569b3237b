"""Starting a student's process, sending it cases, and enforcing its limits."""

import contextlib
import json
import queue
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Any, Self

import psutil

from rnncourse.checker.attempts import Attempt
from rnncourse.checker.exercise import Answer
from rnncourse.errors import CourseError
from rnncourse.grader.authoring import codec
from rnncourse.grader.autograde.sandbox import Sandbox
from rnncourse.grader.autograde.stopwatch import Stopwatch

MAX_REPLY_BYTES, MAX_CALL_BYTES = 2 * 2**20, 2**17  # a call makes work for the grader
MAX_PROCESSES, START_SECONDS, POLL_SECONDS = 32, 120, 0.05


@dataclass(frozen=True)
class Limits:
    """What one answer may take. Setting `stop` ends every process that is under these limits."""

    sandbox: Sandbox
    seconds: float = 15
    megabytes: int = 2000
    stop: threading.Event = field(default_factory=threading.Event)


class ProcessStopped(Exception):
    """The process broke a limit, or died. The arguments are a short label and a sentence."""


class StudentProcess:
    """Runs one notebook's answers. After a crash, the next question gets a new process."""

    def __init__(self, cells: Sequence[str], limits: Limits) -> None:
        self._cells, self._limits = cells, limits
        self._process: subprocess.Popen[bytes] | None = None
        self._scratch = tempfile.TemporaryDirectory(prefix="rnnlib-", ignore_cleanup_errors=True)
        self.used_torch = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._kill()
        self._scratch.cleanup()

    def run_cases(
        self,
        name: str,
        cases: Sequence[dict[str, Any]],
        substitutes: Mapping[str, Answer],
        whole_notebook: bool,
    ) -> tuple[list[Attempt], str]:
        """Return what the function `name` does on each case, and what stopped it, if anything.

        With `whole_notebook`, cells that come after the function's check may change what it uses.
        """
        if self._process is None:
            self._start()
        attempts: list[Attempt] = []
        self._stopwatch = Stopwatch(self._limits.seconds, self._process_tree())
        request = {"cases": codec.encode(list(cases)), "substitutes": list(substitutes)}
        self._send(name=name, whole_notebook=whole_notebook, **request)
        try:
            while len(attempts) < len(cases):
                attempts += self._receive(substitutes)
        except ProcessStopped as stopped:
            self._kill()
            label, sentence = stopped.args
            return attempts + [codec.failed_attempt(sentence)] * (len(cases) - len(attempts)), label
        return attempts, ""

    def _receive(self, substitutes: Mapping[str, Answer]) -> list[Attempt]:
        line = self._next_line()
        try:
            message = json.loads(line)
            if "call" not in message:
                self.used_torch |= bool(message["used_torch"])
                return [codec.decode_attempt(message["attempt"])]
            self._send(**_call(substitutes[message["call"]], message["arguments"], len(line)))
        except Exception:  # whatever the line holds, it is the student's doing
            sentence = "What it returned was too large, or could not be read."
            raise ProcessStopped("unreadable result", sentence) from None
        return []

    def _start(self) -> None:
        sandbox, scratch = self._limits.sandbox, self._scratch.name
        self._process = process = subprocess.Popen(
            sandbox.command(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=scratch,
            env=sandbox.environment(scratch),
            start_new_session=True,  # or Ctrl+C would reach it, and count as its crash
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        # Either pipe can block for ever, so each has a thread, and this one keeps the time.
        self._outbox: queue.Queue[bytes] = queue.Queue()
        self._inbox: queue.Queue[bytes] = queue.Queue(1)
        self._killed = threading.Event()
        writing, reading = (process.stdin, self._outbox), (process.stdout, self._inbox)
        threading.Thread(target=_write, args=writing, daemon=True).start()
        threading.Thread(target=_read, args=(*reading, self._killed), daemon=True).start()
        self._stopwatch = Stopwatch(START_SECONDS, [])
        own_limits = {
            "memory": self._limits.megabytes * 2**20,
            "cpu_seconds": int(40 * self._limits.seconds) + 60,
            # Outside a sandbox, this would count the instructor's own processes too.
            "processes": 2 * MAX_PROCESSES if sandbox.wrapper else None,
        }
        self._send(cells=self._cells, limits=own_limits)
        try:
            self._next_line()
        except ProcessStopped:  # no code of the student's has run yet, so it must not cost them
            self._kill()
            raise CourseError(
                "Python could not be started for a student's code, so grading has stopped. Allow "
                "more --memory or fewer --jobs, and run the command again."
            ) from None

    def _send(self, **message: Any) -> None:
        self._outbox.put(json.dumps(message).encode() + b"\n")

    def _next_line(self) -> bytes:
        while True:
            self._enforce_limits()
            with contextlib.suppress(queue.Empty):
                if line := self._inbox.get(timeout=POLL_SECONDS):
                    return line
                sentence = "It ended the Python process, as a dead kernel does."
                raise ProcessStopped("crashed", sentence)

    def _enforce_limits(self) -> None:
        limits = self._limits
        if limits.stop.is_set():
            raise KeyboardInterrupt
        if self._stopwatch.since_last_poll < POLL_SECONDS:
            return
        if self._stopwatch.has_expired(processes := self._process_tree()):
            sentence = f"It was stopped after {limits.seconds:g} seconds. Does every loop end?"
            raise ProcessStopped("out of time", sentence)
        if len(processes) > MAX_PROCESSES or self._outbox.qsize() > 100:
            raise ProcessStopped("crashed", "It started too many processes, or flooded the grader.")
        with contextlib.suppress(psutil.Error):
            if sum(each.memory_info().rss for each in processes) > limits.megabytes * 2**20:
                sentence = f"It used over {limits.megabytes} MB of memory."
                raise ProcessStopped("out of memory", sentence)

    def _process_tree(self) -> list[Any]:
        assert self._process
        with contextlib.suppress(psutil.Error):
            parent = psutil.Process(self._process.pid)
            return [parent, *parent.children(recursive=True)]
        return []

    def _kill(self) -> None:
        if self._process:
            for each in self._process_tree():
                with contextlib.suppress(psutil.Error):
                    each.kill()
            self._killed.set()
            self._outbox.put(b"")
            self._process.wait()
            self._process = None


def _call(solution: Answer, arguments: Any, size: int) -> dict[str, Any]:
    """Run an earlier question's solution for the student's process, which must not get its code."""
    try:
        if size > MAX_CALL_BYTES:
            raise ValueError("its arguments are too large")
        positional, named = codec.decode(arguments)
        return codec.encode_attempt(Attempt(solution(*positional, **named), None, (), "", "", []))
    except Exception as error:
        reason = f"The right `{solution.__name__}` could not use what yours gave it: {error}"
        return codec.encode_attempt(codec.failed_attempt(reason))


def _write(pipe: IO[bytes], outbox: queue.Queue[bytes]) -> None:
    with contextlib.suppress(OSError), pipe:
        while line := outbox.get():
            pipe.write(line)
            pipe.flush()


def _read(pipe: IO[bytes], inbox: queue.Queue[bytes], killed: threading.Event) -> None:
    with pipe:
        line = pipe.readline(MAX_REPLY_BYTES)
        while not killed.is_set():
            with contextlib.suppress(queue.Full):
                inbox.put(line, timeout=POLL_SECONDS)
                line = pipe.readline(MAX_REPLY_BYTES)
