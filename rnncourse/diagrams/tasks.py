"""Tasks beyond predicting the next token: their shapes, and batches of unequal lines."""

from rnnlib.viz.drawing import MUTED, PRIMARY, SECONDARY, canvas
from rnnlib.viz.palette import GREY, INK
from rnnlib.viz.picture import Picture


def task_shapes() -> Picture:
    # An x marks a step with an input, and a y one with an output.
    shapes = [
        ("many-to-one", "one label\nfor the sequence", 0.45, ["x", "x", "xy"]),
        ("many-to-many", "one label\nat every step", 2.25, ["xy", "xy", "xy"]),
        ("one-to-many", "a sequence\nfrom one input", 4.05, ["xy", "y", "y"]),
        ("encoder-decoder", "read a sequence,\nthen write another", 5.85, [*"xxxyy"]),
    ]
    with canvas(8.4, 2.7) as pen:
        shape = (0.28, 0.3)
        for title, job, left, steps in shapes:
            cells = [pen.box((left + 0.52 * t, 1.45), shape) for t in range(len(steps))]
            pen.chain(*cells)
            for cell, step in zip(cells, steps, strict=True):
                if "x" in step:
                    pen.chain(pen.tile((cell.x, 0.87), shape, "$x$", PRIMARY), cell)
                if "y" in step:
                    pen.chain(cell, pen.tile((cell.x, 2.03), shape, "$y$", SECONDARY))
            middle = (left + cells[-1].x) / 2
            pen.text((middle, 2.45), title)
            pen.note((middle, 0.38), job)
    return pen.picture(
        "Four shapes of task. Many-to-one gives an output at the last step, many-to-many gives "
        "one at every step, one-to-many makes a sequence from one input, and an encoder-decoder "
        "reads a whole sequence before it writes another."
    )


def padding() -> Picture:
    lines, colours = ["robin", "jay", "wren"], (PRIMARY, SECONDARY, GREY)
    with canvas(8.2, 3.0) as pen:
        shape = (0.5, 0.36)
        for n, (line, colour) in enumerate(zip(lines, colours, strict=True)):
            x, mask_x = 4.05 + 0.5 * n, 6.5 + 0.5 * n
            pen.text((x, 0.28), str(len(line)), weight="bold")
            for t in range(5):
                y, is_real = 2.2 - 0.36 * t, t < len(line)
                if is_real:
                    pen.tile((0.55 + 0.36 * t, 1.93 - 0.45 * n), (0.36, 0.36), line[t], colour)
                    pen.tile((x, y), shape, line[t], colour)
                    pen.tile((mask_x, y), shape, "1", colour)
                else:
                    pen.note((x, y), "pad")
                    pen.note((mask_x, y), "0")
        pen.text((1.27, 2.7), "three lines")
        for x, title in ((4.55, "padded (time, batch)"), (7.0, "mask (time, batch)")):
            pen.frame((x - 0.82, 0.52), (x + 0.82, 2.45))
            pen.text((x, 2.7), title)
        pen.arrow([(2.4, 1.48), (3.05, 1.48)])
        pen.arrow([(3.55, 2.35), (3.55, 0.6)], MUTED, 1)
        pen.note((3.4, 1.5), "time", rotation=90)
        pen.text((3.7, 0.28), "lengths", ha="right")
        pen.note((7.0, 0.28), "1 where the step is real")
    return pen.picture(
        "The lines robin, jay and wren, of lengths 5, 3 and 4, stand as columns and are padded to "
        "five steps. A mask of the same shape has 1 at each real letter and 0 at the padding."
    )


def both_directions() -> Picture:
    with canvas(8.4, 3.4) as pen:
        shape, ahead, back = (0.46, 0.42), [], []
        for t, letter in enumerate("jay", start=1):
            x = 0.75 + 1.45 * t
            forward, backward = rf"\overrightarrow{{h}}_{t}", rf"\overleftarrow{{h}}_{t}"
            ahead.append(
                pen.box((x - 0.33, 1.15), shape, f"${forward}$", PRIMARY if t == 3 else INK)
            )
            back.append(
                pen.box((x + 0.33, 1.95), shape, f"${backward}$", SECONDARY if t == 1 else INK)
            )
            token = pen.tile((x, 0.3), (1.0, 0.36), letter)
            joined = pen.tile((x, 2.85), (1.0, 0.46), rf"$[\,{forward}\,;\,{backward}\,]$")
            for cell in (ahead[-1], back[-1]):
                pen.arrow([token.top(cell.x - x), cell.bottom()], MUTED, 1)
                pen.arrow([cell.top(), joined.bottom(cell.x - x)], MUTED, 1)
        pen.chain(*ahead, colour=PRIMARY)
        pen.chain(*reversed(back), colour=SECONDARY)
        pen.note((0.15, 2.85), "joined", ha="left")
        pen.text((0.15, 1.95), "backward", colour=SECONDARY, ha="left")
        pen.text((0.15, 1.15), "forward", colour=PRIMARY, ha="left")
        pen.note((0.15, 0.3), "line", ha="left")
        for x in (6.5, 7.65):
            for y, label in ((0.3, "pad"), (2.85, "ignored")):
                pen.frame((x - 0.5, y - 0.18), (x + 0.5, y + 0.18))
                pen.note((x, y), label)
        for y, start, end, colour in ((1.95, 3, 1, SECONDARY), (1.15, 1, 3, PRIMARY)):
            remark = f"starts at step {start}, and has read\nthe whole line at step {end}"
            pen.note((6.0, y), remark, colour, ha="left")
    return pen.picture(
        "A forward and a backward LSTM read a line of three letters padded to five, skip the "
        "padding, and have their states joined at each step. The forward one has read the whole "
        "line at step 3, and the backward one at step 1."
    )
