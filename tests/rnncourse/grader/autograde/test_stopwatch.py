"""What counts as a student's time, on a made-up clock and a made-up process."""

from types import SimpleNamespace

import pytest

from rnncourse.grader.autograde import stopwatch


@pytest.mark.parametrize(
    ("gap", "computing", "status", "looks"),
    [
        (0.125, 0.125, "running", 81),  # an endless loop
        (0.125, 0, "sleeping", 81),
        (0.125, 0.03125, "running", 321),  # on a busy machine
        (3600, 0.125, "running", 81),  # on one that keeps being paused
        (0.125, 0, "stopped", 641),
    ],
)
def test_only_its_own_doings_count(gap, computing, status, looks, monkeypatch):
    done = [0]
    monkeypatch.setattr(stopwatch, "time", SimpleNamespace(monotonic=lambda: done[0] * gap))
    process = SimpleNamespace(cpu_times=lambda: (50 + done[0] * computing,), status=lambda: status)
    watch = stopwatch.Stopwatch(10, [process])
    while not watch.has_expired([process]):
        done[0] += 1
    assert done == [looks]
