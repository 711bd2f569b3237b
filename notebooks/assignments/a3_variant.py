# %% tags=["variant"]
def variant(pick):
    # Each is a formula, its code, and the code for its slope in terms of its own value y.
    squashes = [
        (r"\frac{a}{1 + |a|}", "a / (1 + np.abs(a))", "(1 - np.abs(y)) ** 2"),
        (r"\frac{a}{\sqrt{1 + a^2}}", "a / np.sqrt(1 + a**2)", "(1 - y**2) ** 1.5"),
        (r"\arctan a", "np.arctan(a)", "np.cos(y) ** 2"),
        (r"\tanh (a / 2)", "np.tanh(a / 2)", "(1 - y**2) / 2"),
        (r"\tanh 2a", "np.tanh(2 * a)", "2 * (1 - y**2)"),
    ]
    formula, squash, slope = pick(*squashes)
    free, tied = pick("fi", "if")
    return {
        "formula": formula,
        "squash": squash,
        "slope": slope,
        "free": free,
        "tied": tied,
        "Free": "\\" + free.upper(),
        "Tied": "\\" + tied.upper(),
        "most": pick(0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95),
        "peeps_new": pick(True, False),
        "forget_is_free": free == "f",
        "start": pick(0.3, 0.4, 0.5, 0.6, 0.7, 0.8),
    }


# %% [markdown]
r"""
# Assignment 3. An LSTM that nobody has built

**You meet a new cell in a paper. Can you make it train?**

Many relatives of the LSTM have been published. Two of the best-known changes are *peepholes*, which let a gate see the cell state, and *coupled gates*, where one gate does the work of two. Your cell has both, in a combination that was drawn for your class. You will write it, and derive its whole backward pass.

*About three hours, after lesson 11. 100 points.*

Write each answer in NumPy, in place of `raise NotImplementedError()`, and leave the `def` line as it is. The `check` below it tries a few cases, and tells you what it can. Your mark comes from other cases of the same kinds. If an early answer is wrong, go on: later ones are marked with a right one in its place. You may add cells and helper functions.

First put your name and student ID between the quotation marks.
"""

# %% tags=["setup"]
import numpy as np

from rnnlib.scratch import sigmoid


def phi(a):
    """This cell's activation function, in place of tanh."""
    return DRAWN.squash


# %%
from rnnlib.classroom import Checks
from rnnlib.scratch import gradient_errors

check = Checks("a3_variant.checks")

# %% [markdown]
r"""
## 1. The step

$$\begin{aligned}
{DRAWN.Free}_t &= \sigma(W_DRAWN.free \, x_t + U_DRAWN.free \, h_{t-1} + v_DRAWN.free \odot c_{t-1} + b_DRAWN.free) \\
{DRAWN.Tied}_t &= 1 - DRAWN.most \, {DRAWN.Free}_t \\
\G_t &= \varphi(W_c \, x_t + U_c \, h_{t-1} + b_c) \\
c_t &= \F_t \odot c_{t-1} + \I_t \odot \G_t \\
\O_t &= \sigma(W_o \, x_t + U_o \, h_{t-1} + v_o \odot c_t + b_o) \\  # if DRAWN.peeps_new
\O_t &= \sigma(W_o \, x_t + U_o \, h_{t-1} + v_o \odot c_{t-1} + b_o) \\  # if not DRAWN.peeps_new
h_t &= \O_t \odot \varphi(c_t)
\end{aligned}
\qquad\qquad \varphi(a) = DRAWN.formula$$

The peephole weights `v_DRAWN.free` and `v_o` are vectors, `(hidden,)`, so each unit sees only its own cell state. The gate $DRAWN.Tied$ has no weights. The function $\varphi$ is `phi`, above. Everything else has the shapes of lesson 10, and `p` holds the weights by these names.
"""


# %% tags=["answer"]
def variant_step(x, h_prev, c_prev, p):
    """Return a dict with the keys "i", "f", "g", "c", "o" and "h", each (batch, hidden)."""

    ### BEGIN SOLUTION
    def total(part):
        return x @ p[f"W_{part}"].T + h_prev @ p[f"U_{part}"].T + p[f"b_{part}"]

    free = sigmoid(total("DRAWN.free") + p["v_DRAWN.free"] * c_prev)
    f, i = free, 1 - DRAWN.most * free  # if DRAWN.forget_is_free
    i, f = free, 1 - DRAWN.most * free  # if not DRAWN.forget_is_free
    g = phi(total("c"))
    c = f * c_prev + i * g
    seen = c  # if DRAWN.peeps_new
    seen = c_prev  # if not DRAWN.peeps_new
    o = sigmoid(total("o") + p["v_o"] * seen)
    return {"i": i, "f": f, "g": g, "c": c, "o": o, "h": o * phi(c)}
    ### END SOLUTION


# %% tags=["hidden"]
from rnnlib.classroom import Question
from rnnlib.exercises import Mistake


def weights(d):
    p = d.weights(" ".join(f"{kind}_{part}" for part in ("DRAWN.free", "c", "o") for kind in "WUb"))
    return p | {"v_DRAWN.free": d.normal(d.hidden), "v_o": d.normal(d.hidden)}


def step_inputs(d):
    return d.data(d.batch, d.inputs), d.state(), d.state(), weights(d)


Question(
    variant_step,
    15,
    step_inputs,
    slips=[
        Mistake(
            "output gate sees the other state",
            "* seen) => * (c_prev if seen is c else c))",
            "The output gate looks at the wrong one of the two cell states.",
        ),
        Mistake(
            "plain coupling",
            "1 - DRAWN.most * => 1 -",
            "Your two gates add up to 1. Here the second has a factor in it.",
        ),
        Mistake("tanh", "phi( => np.tanh(", "You use tanh in place of this cell's own `phi`."),
        Mistake("tanh at the end", "phi(c) => np.tanh(c)", "On the way out, you use tanh."),
    ],
    mistakes=[
        Mistake(
            "no peepholes",
            [' + p["v_DRAWN.free"] * c_prev => ', ' + p["v_o"] * seen => '],
            "Neither gate sees the cell state.",
        ),
    ],
)

# %% [markdown]
r"""
## 2. A start that is learned

This network does not start from zeros. Its first cell state is one more weight, `p["c0"]`, of shape `(hidden,)`, which every example shares. The first hidden state is made from that:

$$h_0 = DRAWN.start \, \varphi(c_0)$$

`xs` is `(time, batch, input)`. Call your `variant_step`.
"""


# %% tags=["answer"]
def variant_forward(xs, p):
    """Return a list of dicts: what `variant_step` returns at each step."""
    ### BEGIN SOLUTION
    c = np.tile(p["c0"], (xs.shape[1], 1))
    h = DRAWN.start * phi(c)
    steps = []
    for x in xs:
        s = variant_step(x, h, c, p)
        h, c = s["h"], s["c"]
        steps.append(s)
    return steps
    ### END SOLUTION


# %% tags=["hidden"]
def sequence(d):
    return d.data(d.time, d.batch, d.inputs), weights(d) | {"c0": d.normal(d.hidden)}


Question(
    variant_forward,
    5,
    sequence,
    outputs="steps",
    uses=[variant_step],
    slips=[
        Mistake("h starts at zero", "DRAWN.start * => 0 *", "The first hidden state is zero."),
        Mistake("factor left out", "DRAWN.start * => ", "The first hidden state lacks its factor."),
    ],
    mistakes=[
        Mistake(
            "cell state not carried",
            'h, c = s["h"], s["c"] => h = s["h"]',
            "Every step is given the first cell state.",
        ),
    ],
)

# %% [markdown]
r"""
## 3. The direct path

In the plain LSTM, the derivative of $c_t$ with respect to $c_{t-1}$, with $h_{t-1}$ held fixed, is just $\F_t$. Here the old cell state also moves $\F_t$ and $\I_t$. Work out that derivative, for each unit. `s` is the dict that the step returned.
"""


# %% tags=["answer"]
def direct_slope(c_prev, s, p):
    """Return the derivative of c with respect to c_prev, (batch, hidden)."""
    ### BEGIN SOLUTION
    free = s["DRAWN.free"]
    dc_dfree = c_prev - DRAWN.most * s["g"]  # if DRAWN.forget_is_free
    dc_dfree = s["g"] - DRAWN.most * c_prev  # if not DRAWN.forget_is_free
    return s["f"] + dc_dfree * free * (1 - free) * p["v_DRAWN.free"]
    ### END SOLUTION


# %% tags=["hidden"]
def finished_step(d):
    x, h_prev, c_prev, p = step_inputs(d)
    return x, h_prev, c_prev, variant_step(x, h_prev, c_prev, p), p


TIED_GATE_MISSED = Mistake(
    "tied gate missed",
    "- DRAWN.most * => - 0 *",
    "One sigmoid makes both `i` and `f`, and you follow the gradient through only one of them.",
)
TIED_GATE_SIGN = Mistake(
    "tied gate's sign",
    "- DRAWN.most * => + DRAWN.most *",
    "When one of the coupled gates rises, the other falls. Your two terms have the same sign.",
)
TIED_GATE_FACTOR = Mistake(
    "tied gate's factor",
    "- DRAWN.most * => -",
    "The gradient through the tied gate lacks the factor in that gate's equation.",
)

Question(
    direct_slope,
    10,
    lambda d: finished_step(d)[2:],
    outputs="derivative",
    slips=[TIED_GATE_MISSED, TIED_GATE_SIGN, TIED_GATE_FACTOR],
    mistakes=[
        Mistake(
            "forget gate alone",
            "+ dc_dfree => + 0 * dc_dfree",
            "That is the plain LSTM's derivative. It leaves out the peephole.",
        ),
    ],
)

# %% [markdown]
r"""
## 4. A derivative from a value

The step keeps $\G_t$, but not the sum that it was made from. For tanh that is enough, because its derivative is $1 - y^2$ where its value is $y$. Do the same for $\varphi$: differentiate it, and then write the result in terms of $y = \varphi(a)$.
"""


# %% tags=["answer"]
def phi_slope(y):
    """Return the derivative of phi at the place where its value is y."""
    ### BEGIN SOLUTION
    return DRAWN.slope
    ### END SOLUTION


# %% tags=["hidden"]
Question(
    phi_slope,
    5,
    lambda d: (phi(2 * d.normal(d.batch, d.hidden)),),
    outputs="derivative",
    slips=[
        Mistake(
            "slope at the input",
            "return => y = phi(y)\n    return",
            "You take `y` for the input of `phi`. It is already the output.",
        ),
    ],
    mistakes=[Mistake("slope of tanh", "DRAWN.slope => 1 - y**2", "That is tanh's derivative.")],
)

# %% [markdown]
r"""
## 5. Back through the output

Go back through the last two equations. You are given `dh`, and `dc_later`, which is what the next step hands back to $c_t$. Return `da_o`, the gradient with respect to the sum inside the output gate's sigmoid, and `dc`, the whole gradient with respect to $c_t$. Before you begin, find every place where the equations use the new cell state $c_t$, as opposed to the old one.
"""


# %% tags=["answer"]
def variant_output_backward(dh, dc_later, s, p):
    """Return da_o and dc, each (batch, hidden)."""
    ### BEGIN SOLUTION
    o, shown = s["o"], phi(s["c"])
    da_o = dh * shown * o * (1 - o)
    dc = dc_later + dh * o * phi_slope(shown)
    dc = dc + da_o * p["v_o"]  # if DRAWN.peeps_new
    return da_o, dc
    ### END SOLUTION


# %% tags=["hidden"]
Question(
    variant_output_backward,
    10,
    lambda d: (d.between(-1, 1), d.between(-1, 1), *finished_step(d)[3:]),
    outputs="da_o, dc",
    uses=[phi_slope],
    slips=[
        Mistake(
            "output peephole",
            ' + da_o * p["v_o"] => ',  # if DRAWN.peeps_new
            'da_o, dc => da_o, dc + da_o * p["v_o"]',  # if not DRAWN.peeps_new
            "The output gate's peephole sends its gradient to the cell state that it looked at. "
            "See which of the two that is.",
        ),
        Mistake(
            "later gradient dropped",
            "dc_later + => ",
            "`dc` lacks what the next step handed back.",
        ),
        Mistake(
            "slope given the input",
            'phi_slope(shown) => phi_slope(s["c"])',
            "`phi_slope` takes the result of `phi`, and you give it `c` itself.",
        ),
    ],
)

# %% [markdown]
r"""
## 6. Back through the whole step

Now do the rest. Call your `variant_output_backward`. The step has eleven weights. The old cell state is multiplied by $\F_t$, and any gate that has a peephole to it reads it too.
"""


# %% tags=["answer"]
def variant_step_backward(dh, dc_later, x, h_prev, c_prev, s, p):
    """Return dx, dh_prev, dc_prev, and a dict of the gradients of the step's eleven weights."""
    ### BEGIN SOLUTION
    da_o, dc = variant_output_backward(dh, dc_later, s, p)
    free = s["DRAWN.free"]
    dfree = dc * (c_prev - DRAWN.most * s["g"])  # if DRAWN.forget_is_free
    dfree = dc * (s["g"] - DRAWN.most * c_prev)  # if not DRAWN.forget_is_free
    da_free = dfree * free * (1 - free)
    da = {"DRAWN.free": da_free, "c": dc * s["i"] * phi_slope(s["g"]), "o": da_o}
    dc_prev = dc * s["f"] + da_free * p["v_DRAWN.free"]
    dc_prev = dc_prev + da_o * p["v_o"]  # if not DRAWN.peeps_new
    seen = s["c"]  # if DRAWN.peeps_new
    seen = c_prev  # if not DRAWN.peeps_new
    dx, dh_prev, grads = 0, 0, {}
    for part in da:
        dx = dx + da[part] @ p[f"W_{part}"]
        dh_prev = dh_prev + da[part] @ p[f"U_{part}"]
        grads[f"W_{part}"] = da[part].T @ x
        grads[f"U_{part}"] = da[part].T @ h_prev
        grads[f"b_{part}"] = da[part].sum(axis=0)
    grads["v_DRAWN.free"] = (da_free * c_prev).sum(axis=0)
    grads["v_o"] = (da_o * seen).sum(axis=0)
    return dx, dh_prev, dc_prev, grads
    ### END SOLUTION


# %% tags=["hidden"]
Question(
    variant_step_backward,
    20,
    lambda d: (d.between(-1, 1), d.between(-1, 1), *finished_step(d)),
    outputs="dx, dh_prev, dc_prev, grads",
    uses=[direct_slope, phi_slope, variant_output_backward],
    slips=[
        TIED_GATE_MISSED,
        TIED_GATE_SIGN,
        TIED_GATE_FACTOR,
        Mistake(
            "peephole missed in dc_prev",
            ' + da_free * p["v_DRAWN.free"] => ',
            "`dc_prev` lacks what comes back through the coupled gates' peephole.",
        ),
        Mistake(
            "output peephole in dc_prev",
            'dc_prev + da_o * p["v_o"] => dc_prev',  # if not DRAWN.peeps_new
            'dc_prev = dc * => dc_prev = da_o * p["v_o"] + dc *',  # if DRAWN.peeps_new
            "`dc_prev` gets a term from the output gate only if that gate looked at the old state.",
        ),
        Mistake(
            "v_o from the other state",
            'da_o * seen => da_o * (s["c"] if seen is c_prev else c_prev)',
            "The gradient of `v_o` uses the cell state that the output gate did not look at.",
        ),
    ],
)

# %% [markdown]
r"""
## 7. Back through time

`steps` is what `variant_forward` returned, and `dhs` is what reaches each $h_t$ from the loss. The loss does not use the cell states. Call your `variant_step_backward`, and do not stop at the first step: the weight `c0` made both $c_0$ and $h_0$, for every example.
"""


# %% tags=["answer"]
def variant_backward(dhs, xs, steps, p):
    """Return dxs, and a dict of the gradients of all twelve weights."""
    ### BEGIN SOLUTION
    c0 = np.tile(p["c0"], (xs.shape[1], 1))
    earlier = [{"h": DRAWN.start * phi(c0), "c": c0}, *steps]
    dxs, grads = np.zeros(xs.shape), {}
    dh, dc = np.zeros(c0.shape), np.zeros(c0.shape)
    for t in reversed(range(len(xs))):
        before = earlier[t]
        dxs[t], dh, dc, shares = variant_step_backward(
            dhs[t] + dh, dc, xs[t], before["h"], before["c"], steps[t], p
        )
        for name in shares:
            grads[name] = grads.get(name, 0) + shares[name]
    grads["c0"] = (dc + dh * DRAWN.start * phi_slope(phi(c0))).sum(axis=0)
    return dxs, grads
    ### END SOLUTION


# %% tags=["hidden"]
def finished_run(d):
    xs, p = sequence(d)
    return d.normal(d.time, d.batch, d.hidden), xs, variant_forward(xs, p), p


Question(
    variant_backward,
    15,
    finished_run,
    outputs="dxs[t], grads",
    backward=True,
    uses=[variant_step, phi_slope, variant_output_backward, variant_step_backward],
    slips=[
        Mistake(
            "c0 through h0 missed",
            "dc + dh * => dc + 0 *",
            "The gradient of `c0` lacks what comes back through the first hidden state.",
        ),
        Mistake(
            "c0 averaged",
            ".sum(axis=0) => .mean(axis=0)",
            "Every example used `c0`, so their contributions add. You average them.",
        ),
    ],
    mistakes=[
        Mistake("dh not handed back", "dhs[t] + dh => dhs[t]", "No step gets `dh` from the next."),
        Mistake(
            "dc not handed back",
            "dh, dc, xs => dh, 0 * dc, xs",
            "No step gets the next one's `dc`.",
        ),
    ],
)

# %% [markdown]
r"""
Finite differences give a second opinion. Errors near $10^{-9}$ mean that the gradients are right.
"""

# %%
if check.ready("variant_forward", "variant_backward"):
    rng = np.random.default_rng(0)
    shapes = {"W": (4, 3), "U": (4, 4), "b": 4, "v": 4, "c": 4}
    names = [f"{kind}_{part}" for part in ("DRAWN.free", "c", "o") for kind in "WUb"]
    trial = {n: rng.normal(size=shapes[n[0]]) for n in [*names, "v_DRAWN.free", "v_o", "c0"]}
    inputs, trial_dhs = rng.normal(size=(5, 2, 3)), rng.normal(size=(5, 2, 4))

    def trial_loss(p):
        return np.sum(trial_dhs * np.stack([s["h"] for s in variant_forward(inputs, p)]))

    found = variant_backward(trial_dhs, inputs, variant_forward(inputs, trial), trial)[1]
    errors_found = gradient_errors(trial_loss, trial, found)
    print({name: f"{error:.0e}" for name, error in errors_found.items()})
    assert max(errors_found.values()) < 1e-6

# %% [markdown]
r"""
## 8. What coupling costs

A plain LSTM unit can *keep* ($\F = 1$, $\I = 0$), *add* (1 and 1), *replace* (0 and 1) and *erase* (0 and 0). Give the two extreme settings of your cell's gates, and say what each does. With a sigmoid that can reach exactly 0 and 1, could one unit of your cell count brackets without limit, and also hold the count through other characters? Say how, or why not.

*Rubric: the two settings, 4 points. Counting, with a reason from the equations, 6.*
"""

# %% [markdown] written="coupling" points=10
r"""
At one extreme $f = 0$ and $i = 1$: replace. At the other $f = 1$ and $i = 1 - DRAWN.most$: add, at a reduced rate. So it can count: hold $f$ at 1, and let the candidate be positive at an opening bracket and negative at a closing one. The input gate can never shut, so on other characters the candidate itself must be exactly 0, and any error in it accumulates. # if DRAWN.forget_is_free
At one extreme $i = 0$ and $f = 1$: keep. At the other $i = 1$ and $f = 1 - DRAWN.most$: write, while most of the old value is lost. It cannot count without limit. Each step is $c \leftarrow c + i \, (g - DRAWN.most \, c)$, which moves $c$ towards $g / DRAWN.most$, and $g$ is bounded. It can hold a value exactly, but only tell small counts apart, by ever smaller steps. # if not DRAWN.forget_is_free
"""

# %% [markdown]
r"""
## 9. What peepholes buy, and risk

Describe a situation in which a gate needs to know the cell state, and cannot learn it from $h_{t-1}$. Then use your answer to question 3: give values for one unit at which the derivative along the direct path is above 1, and say what that changes about the argument of lesson 11.

*Rubric: the situation, 4 points. Values that work, 3. The consequence, 3.*
"""

# %% [markdown] written="peepholes" points=10
r"""
While the output gate is shut, $h$ is 0 whatever the cell holds. A unit that must stay silent until its count reaches a level cannot tell when to open, unless a gate sees $c$. For the derivative, put the free gate at 0.5, where the sigmoid's derivative is 0.25, with $c_{t-1} = 0$ and $g = 0.5$. The peephole term is then a fixed multiple of $v$, so a $v$ of size 20 and the right sign takes the total above 1. In the plain LSTM the direct path is a product of numbers below 1, and can only shrink a gradient. With peepholes that path can explode too.
"""

# %% [markdown]
r"""
## Before you hand in

Choose **Kernel > Restart Kernel and Run All Cells**, read the list below, and save. Hand in this notebook alone.
"""

# %%
check.progress()
