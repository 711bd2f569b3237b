"""Timing a student's code by what it does, and not by what the machine does meanwhile."""

import contextlib
import time
from collections.abc import Sequence
from typing import Any

import psutil

LONGEST_TICK = 0.25  # a longer gap between looks means that the grader itself was not running
PATIENCE = 8  # times the limit, for code that neither computes nor can be seen to wait


class Stopwatch:
    """Counts the processor's time, and time spent waiting, as in `sleep` or on a lock.

    A pause, a closed lid and a queue for a busy processor are not counted.
    """

    def __init__(self, seconds: float, family: Sequence[Any]) -> None:
        self._seconds, self._looked = seconds, time.monotonic()
        self._before = _usage(family)[0]
        self._waited = self._watched = 0.0

    @property
    def since_last_look(self) -> float:
        """The seconds since the last poll."""
        return time.monotonic() - self._looked

    def has_run_out(self, family: Sequence[Any]) -> bool:
        """Look at the processes again."""
        tick, self._looked = min(self.since_last_look, LONGEST_TICK), time.monotonic()
        computed, is_waiting = _usage(family)
        self._watched += tick
        self._waited += tick * is_waiting
        spent = computed - self._before + self._waited
        return max(spent, self._watched / PATIENCE) > self._seconds


def _usage(family: Sequence[Any]) -> tuple[float, bool]:
    computed, is_waiting = 0.0, True
    for member in family:
        with contextlib.suppress(psutil.Error):
            computed += sum(member.cpu_times()[:4])
            is_waiting &= member.status() in (psutil.STATUS_SLEEPING, psutil.STATUS_ZOMBIE)
    return computed, is_waiting
