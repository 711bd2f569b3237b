"""Translating lists of dates: "X:07 Mar 86 Y:21 Oct 04" becomes "X:86-03-07 Y:04-10-21"."""

import numpy as np

from rnnlib.arrays import Seed, expect_counts

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
LABELS = "XYZ"
START = "^"  # what a decoder reads before it has written anything
DATE_CHARACTERS = "".join(sorted({*"".join(MONTHS), *LABELS, *"0123456789 :-", START}))


def date_pairs(dates: int, count: int, seed: Seed = None) -> tuple[list[str], list[str]]:
    """Return `count` lists of this many dates, and their translations. Each side has one length."""
    expect_counts(dates=dates, count=count)
    if dates > len(LABELS):
        raise ValueError(f"dates should be at most {len(LABELS)}, but is {dates}.")
    drawn = np.random.default_rng(seed).integers((1, 1, 0), (29, 13, 100), (count, dates, 3))
    lists = [list(zip(LABELS, each, strict=False)) for each in drawn.tolist()]
    sources = [[f"{k}:{d:02} {MONTHS[m - 1]} {y:02}" for k, (d, m, y) in each] for each in lists]
    targets = [[f"{k}:{y:02}-{m:02}-{d:02}" for k, (d, m, y) in each] for each in lists]
    return list(map(" ".join, sources)), list(map(" ".join, targets))
