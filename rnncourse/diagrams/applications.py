"""What people use an LSTM for: a label for a sequence, and the future of a series."""

import numpy as np

from rnnlib.viz.drawing import MUTED, PRIMARY, SECONDARY, canvas
from rnnlib.viz.palette import GREY, INK
from rnnlib.viz.picture import Picture


def classifier() -> Picture:
    with canvas(8.2, 3.9) as pen:
        xs, cells = [1.6 + 0.95 * t for t in range(6)], []
        for t, (x, letter) in enumerate(zip(xs, [*"haus", "pad", "pad"], strict=True)):
            ink = pen.lit(t < 4)
            tile = ink.tile((x, 0.35), (0.6, 0.36), letter)
            vector = ink.box((x, 1.05), (0.72, 0.38), "embed", size=9.5)
            cells.append(ink.box((x, 1.8), (0.66, 0.42), "LSTM"))
            ink.chain(tile, vector, cells[-1])
            if t:
                ink.chain(*cells[-2:])
        last = pen.tile((xs[3], 2.52), (0.6, 0.36), "$h$", PRIMARY, 12)
        head = pen.box((xs[3], 3.3), (1.25, 0.42), "output layer")
        pen.chain(
            cells[3],
            last,
            head,
            pen.word((6.55, 3.3), "a logit for each language", 10.5, (2.0, 0.4)),
        )
        pen.note((xs[3] - 0.42, 2.52), "the last real step", PRIMARY, ha="right")
        pen.note(((xs[4] + xs[5]) / 2, 2.25), "computed, and not used")
        for y, shape in (
            (0.35, "batch, time"),
            (1.05, "batch, time, 32"),
            (1.8, "batch, time, 64"),
        ):
            pen.note((6.85, y), f"({shape})", ha="left")
        pen.note((6.85, 2.52), "(batch, 64)", ha="left")
        for y, name in ((0.35, "ids"), (1.05, "vectors"), (1.8, "output")):
            pen.note((1.05, y), name, ha="right")
    return pen.picture(
        "The word haus, padded to six steps, goes through an embedding and an LSTM. Only the state "
        "after its last real letter goes on to the output layer."
    )


def forecast() -> Picture:
    with canvas(8.2, 3.3) as pen:
        xs = 0.45 + 0.148 * np.arange(50)
        ys = 2.0 + 0.3 * np.sin(2.9 * xs) + 0.15 * np.sin(7 * xs)
        pen.line(list(zip(xs, ys, strict=True)), INK)
        for name, start, stop in (("training", 0, 35), ("validation", 35, 40), ("test", 40, 50)):
            left, right = xs[start] - 0.07, xs[stop - 1] + 0.07
            pen.tile(((left + right) / 2, 2.95), (right - left, 0.34), name, GREY, 9.5)
            if start:
                pen.line([(left, 0.3), (left, 2.75)], MUTED, 0.8)
        for row, start in enumerate((0, 1, 2)):
            y = 1.2 - 0.36 * row
            pen.tile((xs[start] + 0.148 * 5.5, y), (0.148 * 12, 0.3), "window", PRIMARY, 9.5)
            pen.tile((xs[start] + 0.148 * 14, y), (0.148 * 5, 0.3), "horizon", SECONDARY, 9.5)
        pen.note((3.35, 0.84), "Each row is one example.\nThe next starts a step later.", ha="left")
        pen.arrow([(6.5, 0.84), (7.7, 0.84)], MUTED)
        pen.note((7.1, 0.62), "time")
    return pen.picture(
        "A series is cut in time order into training, validation and test parts. Each example is "
        "a window of values and the horizon that follows it."
    )
