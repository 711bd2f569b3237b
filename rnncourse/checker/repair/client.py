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
from rnncourse.checker.sources import Source, sources_of

SECONDS = 4.8
MAX_MEMORY_GROWTH = 500_000_000  # bytes, during one search
MAX_REQUEST_SIZE = 50_000_000  # bytes: an answer may read a large variable of the notebook's
WORKER_ENDED = -1  # the reply of a worker that has ended, and the id of no process
ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MPLBACKEND": "agg"}

_idle: list["_Worker"] = []  # at most one, kept because loading PyTorch takes seconds


def find_faulty_line(
    exercise: Exercise, answer: Answer, trusted: Collection[str] = ()
) -> Pointer | None:
    """Return the line that a repair changes, if one is found in time. This never raises."""
    deadline = time.time() + SECONDS
    try:
        sources = sources_of(answer, trusted)
        # `torch.save` writes from C++, where the worker's guard on files does not reach.
        if not sources or any(".save(" in source.text for source in sources):
            return None
        request = _pickled(exercise, answer, sources)
        if len(request) > MAX_REQUEST_SIZE:
            return None
        worker = _idle.pop() if _idle else _Worker()
        return (worker if worker.process.poll() is None else _Worker()).ask(request, deadline)
    except (Exception, KeyboardInterrupt):  # the verdict stands without it
        return None


def _pickled(exercise: Exercise, answer: Answer, sources: list[Source]) -> bytes:
    # Copied, since importing the learner's module again would run it again.
    module = sys.modules.get(sources[0].function.__module__)
    with contextlib.ExitStack() as stack:
        if module and not module.__name__.startswith(("rnnlib.", "rnncourse.")):
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return cloudpickle.dumps((exercise, answer, sources))


class _Worker:
    """It replies twice: with its process id once it is ready to search, and with its finding."""

    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "rnncourse.checker.repair.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        self.lock = threading.Lock()

    def ask(self, request: bytes, deadline: float) -> Pointer | None:
        """Wait for a finding. A worker that overruns is stopped, unless it is still loading."""
        replies: queue.Queue[Any] = queue.Queue()
        message = (request, deadline, Path.cwd(), sys.path)
        threading.Thread(target=self._exchange, args=(message, replies), daemon=True).start()
        is_reusable = False
        try:
            try:
                searcher = psutil.Process(replies.get(timeout=max(0, deadline - time.time())))
            except queue.Empty:
                is_reusable = True
                return None
            max_memory = searcher.memory_info().rss + MAX_MEMORY_GROWTH
            while time.time() < deadline and searcher.memory_info().rss < max_memory:
                with contextlib.suppress(queue.Empty):
                    finding = replies.get(timeout=0.01)
                    is_reusable = finding != WORKER_ENDED
                    return finding if is_reusable else None
            return None
        finally:
            if is_reusable:
                _idle.append(self)
            else:
                self.stop()

    def _exchange(self, message: object, replies: "queue.Queue[Any]") -> None:
        assert self.process.stdin and self.process.stdout
        with self.lock:
            try:
                pickle.dump(message, self.process.stdin)
                self.process.stdin.flush()
                for _ in range(2):
                    replies.put(pickle.load(self.process.stdout))
            except (OSError, ValueError, EOFError, pickle.PickleError):
                replies.put(WORKER_ENDED)

    def stop(self) -> None:
        """End the process at once."""
        self.process.kill()
        self.process.wait()


@atexit.register
def stop_worker() -> None:
    """End the process that is kept between searches, if there is one."""
    while _idle:
        _idle.pop().stop()
