"""Timing a student's code by its CPU time and its waiting, so that load does not count."""

import contextlib
import time
from collections.abc import Sequence
from typing import Any

import psutil

MAX_TICK_SECONDS = 0.25  # a longer gap between polls means that the grader itself was not running
WALL_TIME_FACTOR = 8  # times the limit, for code that neither computes nor can be seen to wait


class Stopwatch:
    """Counts the processor's time, and time spent waiting, as in `sleep` or on a lock.

    A pause, a closed lid and a queue for a busy processor are not counted.
    """

    def __init__(self, seconds: float, processes: Sequence[Any]) -> None:
        self._seconds, self._last_poll = seconds, time.monotonic()
        self._cpu_at_start = _usage(processes)[0]
        self._wait_time = self._wall_time = 0.0

    @property
    def since_last_poll(self) -> float:
        """The seconds since the last poll."""
        return time.monotonic() - self._last_poll

    def has_expired(self, processes: Sequence[Any]) -> bool:
        """Poll the processes, and return whether they have used up their time."""
        tick, self._last_poll = min(self.since_last_poll, MAX_TICK_SECONDS), time.monotonic()
        cpu_time, is_waiting = _usage(processes)
        self._wall_time += tick
        self._wait_time += tick * is_waiting
        spent = cpu_time - self._cpu_at_start + self._wait_time
        return max(spent, self._wall_time / WALL_TIME_FACTOR) > self._seconds


def _usage(processes: Sequence[Any]) -> tuple[float, bool]:
    cpu_time, is_waiting = 0.0, True
    for process in processes:
        with contextlib.suppress(psutil.Error):
            cpu_time += sum(process.cpu_times()[:4])
            is_waiting &= process.status() in (psutil.STATUS_SLEEPING, psutil.STATUS_ZOMBIE)
    return cpu_time, is_waiting
