"""Two diagrams: an RNN unrolled in time, and the cell that gains a part a lesson."""

from rnnlib.viz.drawing import GRADIENT, Box, Pen, Point, canvas
from rnnlib.viz.palette import SIGNAL_STYLES
from rnnlib.viz.picture import Picture

STATE_Y, PRODUCT_Y, BOX_Y, INPUT_Y = 4.0, 2.75, 1.55, 0.55
COLUMNS = {"f": 2.0, "i": 3.6, "g": 5.2, "o": 6.8}
TANH_X = 8.3
LEFT, RIGHT = 0.3, 9.9
BOX, RADIUS = (1.4, 0.76), 0.22
PATHS = {
    "c": "the cell state's line",
    "i": "the path that writes, through the input gate and the candidate",
    "f": "the path that keeps, through the forget gate",
    "o": "the path that shows, through the output gate",
}


def draw_cell(
    gates: str = "ifo", *, reads_h: bool = False, backward: bool = False, lit: str | None = None
) -> Picture:
    """Draw the cell with some of its gates. The last one named is marked as new.

    `lit` picks one path to draw at full strength, with the rest pale: "c" for the cell state's
    line, or the letter of one of the gates.
    """
    if lit not in (None, "c", *gates):
        raise ValueError(f"lit must be one of {['c', *gates]} in this cell, not {lit!r}.")
    with canvas(8.2, 4.0) as page:
        pen = page.panel((0.1, 0.07, 8.0, 3.86), (-0.6, 10.6), (-0.45, 4.95))
        sketch_cell(pen, gates, reads_h, lit)
        if gates and not reads_h:
            new = pen.lit(lit in (None, gates[-1]))
            new.text((COLUMNS[gates[-1]] + 0.42, BOX_Y + 0.56), "new", 9, style="italic")
        if backward:
            pen.gradient([(RIGHT, STATE_Y + 0.4), (LEFT, STATE_Y + 0.4)])
            label = "the gradient's direct path: multiplied by $f$, and by nothing else"
            pen.text((5.1, STATE_Y + 0.82), label, colour=GRADIENT)
    return pen.picture(_describe_cell(gates, reads_h, backward, lit))


def draw_unrolled(*, backward: bool = False) -> Picture:
    """Draw three steps of an RNN, optionally with the gradient's way back."""
    with canvas(8.2, 3.1) as page:
        pen = page.panel((0.1, 0.07, 8.0, 2.96), (-0.4, 10.4), (-0.3, 3.7))
        pen.text((0.1, 1.7), "$h_0$", 14)
        for t, x in enumerate((2.4, 5.4, 8.4), start=1):
            before = x - (1.95 if t == 1 else 2.3)
            pen.box((x, 1.7), BOX, f"$h_{t}$", size=14)
            pen.arrow([(before, 1.7), (x - 0.7, 1.7)])
            pen.arrow([(x, 0.3), (x, 1.3)])
            pen.arrow([(x, 2.1), (x, 3.1)])
            for place, label in {
                (x, 0.0): f"$x_{t}$",
                (x, 3.4): f"loss$_{t}$" if backward else f"$y_{t}$",
                (x - 1.45, 1.98): "$U$",
                (x - 0.3, 0.75): "$W$",
                (x - 0.45, 2.65): r"$W_{\rm out}$",
            }.items():
                pen.text(place, label, 13)
            if backward:
                pen.gradient([(x + 0.25, 3.1), (x + 0.25, 2.1)])
                pen.gradient([(x - 0.7, 1.45), (before, 1.45)])
        if backward:
            pen.text((6.45, 2.65), "from above", 10, GRADIENT)
            pen.text((6.9, 1.15), "from later", 10, GRADIENT)
    return pen.picture(
        "Three steps of an RNN. Dashed arrows show the gradient: it reaches each state from its "
        "own loss above, and from the step after it."
        if backward
        else "Three steps of an RNN. Each state h is made from the input x below it and the state "
        "before it, and gives a prediction y. Every step uses the same weights."
    )


def sketch_cell(pen: Pen, gates: str, reads_h: bool, lit: str | None) -> None:
    """Draw the cell on a panel, so that a larger diagram can hold it."""

    def on(paths: str) -> Pen:
        return pen.lit(lit is None or lit in paths)

    pen.frame((0.95, 0.15), (9.15, 4.65))
    plus = (COLUMNS["g"], STATE_Y)
    on("cf").text((LEFT - 0.1, STATE_Y), "$c_{t-1}$", 14, ha="right")
    on("cf").line([(LEFT, STATE_Y), plus], lw=3)
    on("cfi").operator(plus, "+")
    on("cfio").arrow([plus, (RIGHT, STATE_Y)], lw=3)
    on("cfio").text((RIGHT + 0.1, STATE_Y), "$c_t$", 14, ha="left")

    on("o").arrow([(TANH_X, STATE_Y), (TANH_X, INPUT_Y), (RIGHT, INPUT_Y)])
    width, size = (0.8, 10.5) if pen.scale == 1 else (1.3, 13)
    on("o").box((TANH_X, 3.25), (width, 0.5), "tanh", size=size)
    on("o").text((RIGHT + 0.1, INPUT_Y), "$h_t$", 14, ha="left")

    on("fio").text((1.4, -0.25), "$x_t$", 14)
    on("fio").line([(1.4, 0), (1.4, INPUT_Y)])
    if reads_h:
        on("fio").text((LEFT - 0.1, INPUT_Y), "$h_{t-1}$", 14, ha="right")
        on("fio").line([(LEFT, INPUT_Y), (1.4, INPUT_Y)])

    routes = {
        "g": [(COLUMNS["g"], STATE_Y - RADIUS)],
        "f": [(COLUMNS["f"], STATE_Y - RADIUS)],
        "i": [(COLUMNS["i"], PRODUCT_Y), (COLUMNS["g"] - RADIUS, PRODUCT_Y)],
        "o": [(COLUMNS["o"], 2.4), (TANH_X - RADIUS, 2.4)],
    }
    products = {"f": (COLUMNS["f"], STATE_Y), "i": (COLUMNS["g"], PRODUCT_Y), "o": (TANH_X, 2.4)}
    for part in "g" + gates:
        own = on("i" if part == "g" else part)
        box = sketch_part(own, part, COLUMNS[part], routes[part])
        own.arrow([(1.4, INPUT_Y), (box.x, INPUT_Y), box.bottom()])
    for gate in gates:
        # The forget gate's product lies on the cell state's line, so it is lit with that too.
        on("cf" if gate == "f" else gate).operator(products[gate], "×", SIGNAL_STYLES[gate].colour)


def sketch_part(pen: Pen, part: str, x: float, route: list[Point]) -> Box:
    """Draw a gate or a candidate in its colour, and the arrow that leaves it."""
    title, colour, is_gate = SIGNAL_STYLES[part]
    activation = r"$\sigma$" if is_gate else "tanh"
    # A small cell has no room for the title.
    label, size = (f"{title}\n{activation}", 9.5) if pen.scale == 1 else (activation, 13)
    box = pen.box((x, BOX_Y), BOX, label, colour, size)
    pen.arrow([box.top(), *route], colour, lw=2)
    pen.text((x - 0.12, BOX_Y + 0.68), f"${part}_t$", 14, colour, ha="right")
    return box


def _describe_cell(gates: str, reads_h: bool, backward: bool, lit: str | None) -> str:
    jobs = {
        "i": "The input gate i scales the candidate before it is added.",
        "f": "The forget gate f scales the old cell state.",
        "o": "The output gate o scales what leaves as h.",
    }
    sentences = ["The cell state c runs along the top, and the candidate g is added to it."]
    sentences += [jobs[gate] for gate in gates] or ["A tanh of c leaves as h."]
    if reads_h:
        sentences.append("All four parts read both the input x and the previous h.")
    if backward:
        sentences.append("Going back along the top, the gradient meets only the forget gate.")
    if lit:
        sentences.append(f"The drawing is pale except for {PATHS[lit]}.")
    return " ".join(sentences)
