"""Translating lists of dates: "7 Mar 86,21 Oct 04" becomes "86-03-07,04-10-21"."""

import numpy as np

from rnnlib.arrays import Seed, expect_counts

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
START = "^"  # what a decoder reads before it has written anything
DATE_CHARACTERS = "".join(sorted({*"".join(MONTHS), *"0123456789 ,-", START}))


def date_pairs(dates: int, count: int, seed: Seed = None) -> tuple[list[str], list[str]]:
    """Return `count` lists of this many dates, and their translations. Each side has one length."""
    expect_counts(dates=dates, count=count)
    drawn = np.random.default_rng(seed).integers((1, 1, 0), (29, 13, 100), (count, dates, 3))
    lists = drawn.tolist()
    sources = [",".join(f"{d:2} {MONTHS[m - 1]} {y:02}" for d, m, y in each) for each in lists]
    targets = [",".join(f"{y:02}-{m:02}-{d:02}" for d, m, y in each) for each in lists]
    return sources, targets
