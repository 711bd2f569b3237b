"""From one sequence to another: the encoder and decoder, attention, and beam search."""

import numpy as np

from rnnlib.viz.drawing import MUTED, PRIMARY, SECONDARY, Box, canvas
from rnnlib.viz.palette import GREY, INK
from rnnlib.viz.picture import Picture


def encoder_decoder() -> Picture:
    source, target = "07 Mar", "03-07"
    with canvas(8.4, 2.8) as pen:
        shape, y = (0.34, 0.36), 1.4
        encoder = [pen.box((0.4 + 0.6 * t, y), shape, colour=PRIMARY) for t in range(len(source))]
        decoder = [
            pen.box((5.15 + 0.71 * t, y), shape, colour=SECONDARY) for t in range(len(target))
        ]
        state = pen.tile((4.27, y), (0.7, 0.4), "$(h, c)$", size=12)
        pen.chain(*encoder, state, *decoder)
        for cell, letter in zip(encoder, source, strict=True):
            pen.chain(pen.tile((cell.x, 0.7), shape, letter), cell)
        for cell, read, written in zip(decoder, "^" + target[:-1], target, strict=True):
            guess = pen.tile((cell.x, 2.1), shape, written)
            pen.chain(pen.tile((cell.x, 0.7), shape, read), cell, guess)
            if cell is not decoder[-1]:
                turn = cell.x + 0.31
                route = [guess.right(), (turn, 2.1), (turn, 0.7), (cell.x + 0.55, 0.7)]
                pen.arrow(route, "#aaaaaa", 0.8)
        pen.text((1.9, 2.55), "encoder", colour=PRIMARY)
        pen.text((6.57, 2.55), "decoder", colour=SECONDARY)
        pen.text((4.0, 2.2), "the bottleneck: all that\nthe decoder is told", 9.5)
        pen.line([(state.x, 1.97), state.top()], MUTED, 0.8)
        pen.note((1.9, 0.25), "reads the source")
        pen.note((6.57, 0.25), "reads ^, then the previous character")
    return pen.picture(
        "The encoder reads '07 Mar' and hands over only its last state, h and c: the bottleneck. "
        "The decoder reads ^ and then each previous character, and writes '03-07'."
    )


def attention() -> Picture:
    scores = np.array([0, 2, 1])
    weights = np.exp(scores) / np.exp(scores).sum()
    with canvas(8.4, 3.3) as pen:
        softmax = pen.box((3.55, 1.45), (0.42, 1.6))
        pen.text((softmax.x, softmax.y), "softmax", rotation=90)
        plus = pen.operator((5.85, 1.45), "+")
        for s, (score, weight) in enumerate(zip(scores, weights, strict=True), start=1):
            y = 2.55 - 0.55 * s
            weighted = pen.tile((4.7, y), (1.1, 0.4), rf"${weight:.2f} \times m_{s}$", PRIMARY, 11)
            pen.chain(
                pen.box((0.65, y), (0.6, 0.4), f"$m_{s}$", PRIMARY, 12),
                pen.tile((2.2, y), (1.25, 0.4), rf"$h_t \cdot m_{s} = {score}$", size=11),
                Box(softmax.x, y, softmax.width, 0),
                weighted,
            )
            route = {
                1: [(plus.x, y), plus.top()],
                2: [plus.left()],
                3: [(plus.x, y), plus.bottom()],
            }
            pen.arrow([weighted.right(), *route[s]], PRIMARY, 0.7 + 3 * weight)
        query = pen.box((2.2, 2.95), (0.6, 0.4), "$h_t$", SECONDARY, 12)
        pen.text((1.8, 2.95), "decoder state:\nthe query", 9.5, SECONDARY, ha="right")
        pen.arrow([query.bottom(), pen.frame((1.48, 0.6), (2.92, 2.3)).top()], SECONDARY)
        layer = pen.box((7.6, 2.95), (1.2, 0.4), "output layer")
        pen.chain(query, layer, colour=SECONDARY)
        pen.chain(
            plus, pen.tile((7.6, 1.45), (1.2, 0.4), "context", PRIMARY), layer, colour=PRIMARY
        )
        steps = {0.65: "encoder\nstates", 2.2: "scores", 4.7: "weights that\nsum to 1"}
        for x, label in (steps | {7.6: "the weighted\nmean"}).items():
            pen.note((x, 0.3), label)
    return pen.picture(
        "The decoder's state, as the query, gives three encoder states the scores 0, 2 and 1, and "
        "a softmax turns these into the weights 0.09, 0.67 and 0.24. The weighted mean of the "
        "encoder states is the context, which goes into the output layer with the decoder's state."
    )


def beam() -> Picture:
    first, second = {"A": 0.6, "B": 0.4}, {"AA": 0.55, "AB": 0.45, "BA": 0.1, "BB": 0.9}
    colours = {"A": SECONDARY, "AA": SECONDARY, "B": PRIMARY, "BB": PRIMARY}
    with canvas(8.2, 3.0) as pen:
        places = {"A": (2.4, 2.05), "B": (2.4, 0.75)}
        places |= {tokens: (4.3, 2.37 - 0.65 * n) for n, tokens in enumerate(second)}
        nodes = {"": pen.box((0.6, 1.4), (0.7, 0.4), "start")}
        for tokens, probability in (first | second).items():
            colour, parent = colours.get(tokens, GREY), nodes[tokens[:-1]]
            node = nodes[tokens] = pen.box(places[tokens], (0.6, 0.4), tokens, colour)
            pen.arrow([parent.right(), node.left()], colour, 1 if colour == GREY else 2)
            side = 0.2 if node.y > parent.y else -0.22
            pen.text((node.x - 0.95, (parent.y + node.y) / 2 + side), str(probability))
            if tokens in second:
                before = first[tokens[0]]
                product = f"{before} × {probability} = {before * probability:.2f}"
                pen.text((4.8, node.y), product, colour=MUTED if colour == GREY else INK, ha="left")
        for x, title in ((2.4, "step 1"), (4.3, "step 2"), (5.45, "probability")):
            pen.note((x, 2.8), title)
        pen.text((6.45, nodes["AA"].y), "greedy decoding\ntakes this", colour=SECONDARY, ha="left")
        pen.text((6.45, nodes["BB"].y), "a beam of width 2\nfinds this", colour=PRIMARY, ha="left")
    return pen.picture(
        "A tree of two steps. Greedy decoding takes A (0.6) and then A (0.55), for a probability "
        "of 0.33; a beam of width 2 also keeps B (0.4), and finds B after it (0.9), for 0.36."
    )
