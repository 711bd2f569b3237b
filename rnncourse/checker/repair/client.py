"""The kernel's side. Mutated code runs in a worker process, where it cannot harm the notebook."""

import atexit
import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any

import cloudpickle
import psutil

from rnncourse.checker.exercise import Answer, Exercise
from rnncourse.checker.pointer import Pointer
from rnncourse.checker.repair.candidates import EditKind
from rnncourse.checker.sources import Source, sources_of

SECONDS = 4.5  # of the worker's CPU time, so that a busy machine finds the same
MAX_WAIT = 60  # seconds on the clock, loading included
MAX_RESTARTS = 2
MAX_MEMORY_GROWTH = 500_000_000  # bytes, during one search
MAX_REQUEST_SIZE = 50_000_000  # bytes: an answer may read a large variable of the notebook's
ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MPLBACKEND": "agg"}

_idle: list["_Worker"] = []  # at most one, kept because loading PyTorch takes seconds


def find_faulty_line(
    exercise: Exercise, answer: Answer, trusted: Collection[str] = (), is_named: bool = False
) -> Pointer | str | None:
    """Return the line that a repair changes, if any, or why the search broke down. Never raises."""
    try:
        if not (sources := sources_of(answer, trusted)):
            return None
        request = _pickled(exercise, answer, sources)
        if len(request) > MAX_REQUEST_SIZE:
            raise MemoryError("your code reads a variable that is too large to copy")
        return _search(request, is_named)
    except (Exception, KeyboardInterrupt) as error:  # the verdict stands without it
        return f"The search for the wrong line stopped: {str(error) or type(error).__name__}."


def _search(request: bytes, is_named: bool) -> Pointer | None:
    """Ask a worker. If an edit crashes it, ask a new one, which leaves that kind of edit out."""
    skipped, deadline = list[EditKind](), time.monotonic() + MAX_WAIT
    while True:
        worker = _idle.pop() if _idle else None
        if worker is None or worker.process.poll() is not None:
            worker = _Worker()
        try:
            return worker.ask(request, is_named, skipped, deadline)
        except _Crash as crash:
            if crash.edit is None or len(skipped) == MAX_RESTARTS:
                raise
            skipped.append(crash.edit)


def _pickled(exercise: Exercise, answer: Answer, sources: list[Source]) -> bytes:
    # Copied, since importing the learner's module again would run it again.
    module = sys.modules.get(sources[0].function.__module__)
    with contextlib.ExitStack() as stack:
        if module and not module.__name__.startswith(("rnnlib.", "rnncourse.")):
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return cloudpickle.dumps((exercise, answer, sources))


class _Crash(Exception):
    """The worker died, or had to be killed, while it tried this kind of `edit`."""

    def __init__(self, cause: str, edit: EditKind | None) -> None:
        super().__init__(cause)
        self.edit = edit


class _Worker:
    """It replies with its process id, then with each kind of edit as it starts, then a finding."""

    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "rnncourse.checker.repair.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )

    def ask(
        self, request: bytes, is_named: bool, skipped: list[EditKind], deadline: float
    ) -> Pointer | None:
        """Wait for a finding. A worker that fails or overruns is stopped, and the cause raised."""
        replies: queue.Queue[Any] = queue.Queue()
        message = (request, is_named, skipped, SECONDS, Path.cwd(), sys.path)
        threading.Thread(target=self._exchange, args=(message, replies), daemon=True).start()
        limits, running = None, None
        try:
            while time.monotonic() < deadline:
                try:
                    reply = replies.get(timeout=0.01)
                except queue.Empty:
                    if limits and (excess := limits.exceeded()):
                        raise _Crash(excess, running) from None
                    continue
                match reply:
                    case int(process_id):
                        limits = _Limits(process_id)
                    case EditKind():
                        running = reply
                    case EOFError():
                        raise _Crash("its process ended", running)
                    case str(error):
                        raise RuntimeError(error)
                    case _:
                        _idle.append(self)
                        return reply
            raise TimeoutError("it took too long")
        finally:
            if self not in _idle:
                self.stop()

    def _exchange(self, message: object, replies: "queue.Queue[Any]") -> None:
        assert self.process.stdin and self.process.stdout
        try:
            pickle.dump(message, self.process.stdin)
            self.process.stdin.flush()
            while isinstance(reply := pickle.load(self.process.stdout), int | EditKind):
                replies.put(reply)
        except (OSError, ValueError, EOFError, pickle.PickleError):
            reply = EOFError()
        replies.put(reply)

    def stop(self) -> None:
        """End the process at once."""
        self.process.kill()
        self.process.wait()


class _Limits:
    """The memory and the CPU time that a process may use from now on."""

    def __init__(self, process_id: int) -> None:
        self._process = psutil.Process(process_id)
        self._memory, self._seconds = self._used()

    def exceeded(self) -> str | None:
        """Say which limit it has passed, if any."""
        with contextlib.suppress(psutil.NoSuchProcess):  # its closed pipe reports that
            memory, seconds = self._used()
            if memory > self._memory + MAX_MEMORY_GROWTH:
                return "a trial edit used too much memory"
            if seconds > self._seconds + SECONDS + 1:
                return "it took too long"
        return None

    def _used(self) -> tuple[int, float]:
        return self._process.memory_info().rss, sum(self._process.cpu_times()[:2])


@atexit.register
def stop_worker() -> None:
    """End the process that is kept between searches, if there is one."""
    while _idle:
        _idle.pop().stop()
