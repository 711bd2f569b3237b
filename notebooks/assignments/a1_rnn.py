# %% tags=["variant"]
def variant(pick):
    leak = pick(0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.55, 0.6, 0.65, 0.7)
    formula, squash, slope = pick(
        (r"\frac{a}{1 + |a|}", "a / (1 + np.abs(a))", "1 / (1 + np.abs(a)) ** 2"),
        (r"\arctan a", "np.arctan(a)", "1 / (1 + a**2)"),
        (r"\log \big( a + \sqrt{1 + a^2} \big)", "np.arcsinh(a)", "1 / np.sqrt(1 + a**2)"),
        (r"\frac{a}{\sqrt{1 + a^2}}", "a / np.sqrt(1 + a**2)", "(1 + a**2) ** -1.5"),
    )
    return {
        "leak": leak,
        "keep": round(1 - leak, 2),
        "formula": formula,
        "squash": squash,
        "slope": slope,
        "fade": pick(0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95),
        "restart": pick(0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75),
    }


# %% [markdown]
r"""
# Assignment 1. A leaky RNN, forward and back

**Can a cell that changes its mind slowly remember for longer?**

The vanilla RNN replaces its whole state at every step. The cell in this assignment replaces only a part. You will write it, derive its backward pass, and measure how far its gradient reaches.

*Two to three hours, after lesson 05. 100 points.*

Write each answer in NumPy, in place of `raise NotImplementedError()`, and leave the `def` line as it is. The `check` below it tries a few cases, and tells you what it can. Your mark comes from other cases of the same kinds. If an early answer is wrong, go on: later ones are marked with a right one in its place. You may add cells and helper functions. The equations were drawn for your class, so they differ from any that you find elsewhere.

First put your name and student ID between the quotation marks.
"""

# %% tags=["setup"]
import numpy as np

# %%
from IPython.display import display

from rnnlib import viz
from rnnlib.classroom import Checks
from rnnlib.scratch import gradient_errors, orthogonal_initializer

check = Checks("a1_rnn.checks")

# %% [markdown]
r"""
## 1. One step

The cell works out $a_t$ as the vanilla RNN does. It passes that through an activation function $\varphi$, which is not tanh, and mixes the result with the old state:

$$a_t = W x_t + U h_{t-1} + b \qquad\qquad h_t = DRAWN.keep \, h_{t-1} + DRAWN.leak \, \varphi(a_t) \qquad\qquad \varphi(a) = DRAWN.formula$$

As in the lessons, the code keeps each example in a row. `x` is `(batch, input)` and `h_prev` is `(batch, hidden)`. The dict `p` holds `W (hidden, input)`, `U (hidden, hidden)` and `b (hidden,)`.
"""


# %% tags=["answer"]
def leaky_step(x, h_prev, p):
    """Return the next state, (batch, hidden)."""
    ### BEGIN SOLUTION
    a = x @ p["W"].T + h_prev @ p["U"].T + p["b"]
    squashed = DRAWN.squash
    return DRAWN.keep * h_prev + DRAWN.leak * squashed
    ### END SOLUTION


# %% tags=["hidden"]
from rnnlib.classroom import Question
from rnnlib.exercises import Mistake

Question(
    leaky_step,
    10,
    lambda d: (d.data(d.batch, d.inputs), d.state(), d.weights("W U b")),
    outputs="h",
    slips=[
        Mistake(
            "shares exchanged",
            "DRAWN.keep * h_prev + DRAWN.leak * => DRAWN.leak * h_prev + DRAWN.keep *",
            "The two factors are exchanged: the old state gets the one meant for the new.",
        ),
        Mistake(
            "U not transposed",
            'p["U"].T => p["U"]',
            "`U` is used untransposed. It is square, so NumPy does not object.",
        ),
        Mistake("no bias", ' + p["b"] => ', "The bias is left out."),
    ],
    mistakes=[
        Mistake(
            "tanh",
            "= DRAWN.squash => = np.tanh(a)",
            "You use tanh. This cell has an activation function of its own.",
        ),
        Mistake(
            "vanilla step",
            "DRAWN.keep * h_prev + DRAWN.leak * squashed => np.tanh(a)",
            "This is the vanilla RNN's step. It keeps no part of the old state.",
        ),
    ],
)

# %% [markdown]
r"""
## 2. Many texts in one batch

Short texts are often packed end to end, so that a new one may begin at any step. `starts` is a `(time, batch)` array of True and False that marks where. At such a step the cell should mostly forget the text before. So, for that example alone, its old state is multiplied by DRAWN.restart **before** the step reads it.

`xs` is `(time, batch, input)`, and `h0` is the state before the first step. That step can be marked too. Call your `leaky_step`.
"""


# %% tags=["answer"]
def leaky_forward(xs, starts, h0, p):
    """Return the state after each step, (time, batch, hidden)."""
    ### BEGIN SOLUTION
    h, hs = h0, []
    for t in range(len(xs)):
        scale = np.where(starts[t], DRAWN.restart, 1.0)[:, None]
        h = leaky_step(xs[t], scale * h, p)
        hs.append(h)
    return np.stack(hs)
    ### END SOLUTION


# %% tags=["hidden"]
def sequence(d):
    starts = d.rng.random((d.time, d.batch)) < 0.3
    starts[0, 0] = starts[-1, -1] = True
    starts[d.time // 2, 0] = d.time == 1
    return d.data(d.time, d.batch, d.inputs), starts, d.state(), d.weights("W U b")


Question(
    leaky_forward,
    10,
    sequence,
    outputs="hs[t]",
    uses=[leaky_step],
    slips=[
        Mistake(
            "scaled after the step",
            "leaky_step(xs[t], scale * h, p) => scale * leaky_step(xs[t], h, p)",
            "You scale the state after a marked step. It is the old state that is scaled.",
        ),
        Mistake(
            "whole batch restarted",
            "starts[t], => [starts[t].any()],",
            "One example's mark restarts every example in the batch.",
        ),
        Mistake(
            "mask inverted",
            "starts[t], => ~starts[t],",
            "You scale the state on the steps that are not marked.",
        ),
    ],
    mistakes=[
        Mistake(
            "state wiped", "DRAWN.restart, => 0.0,", "At a start you wipe the state. Scale it."
        ),
        Mistake("starts ignored", "scale * h => h", "`starts` makes no difference to your states."),
        Mistake(
            "state not carried",
            "scale * h => scale * h0",
            "Every step starts from `h0`, and not from the state before it.",
        ),
    ],
)

# %% [markdown]
r"""
## 3. A loss that cares most about the end

We want each state to match a target $y_t$, and the earlier steps are *discounted*, so that they matter less. With $T$ steps, numbered from 1, and $B$ examples in the batch,

$$L = \frac{1}{B} \sum_{t=1}^{T} DRAWN.fade^{\,T-t} \sum_{\text{examples}} \tfrac{1}{2} \, \lVert h_t - y_t \rVert^2$$

where $\lVert v \rVert^2$ is the sum of the squares of the entries of $v$. Return $L$, and its gradient with respect to `hs`, treating the states as if they did not depend on one another.
"""


# %% tags=["answer"]
def fading_loss(hs, targets):
    """Both are (time, batch, hidden). Return the loss, and dhs of that shape."""
    ### BEGIN SOLUTION
    time, batch = hs.shape[:2]
    weights = DRAWN.fade ** np.arange(time)[::-1, None, None]
    errors = hs - targets
    loss = np.sum(weights * errors**2) / 2 / batch
    return loss, weights * errors / batch
    ### END SOLUTION


# %% tags=["hidden"]
Question(
    fading_loss,
    10,
    lambda d: (d.normal(d.time, d.batch, d.hidden), d.normal(d.time, d.batch, d.hidden)),
    outputs="loss, dhs[t]",
    slips=[
        Mistake(
            "fades the wrong way",
            "::-1, => :,",
            "Your first step has the most weight. The last should.",
        ),
        Mistake(
            "power off by one",
            "np.arange(time) => np.arange(1, time + 1)",
            "The last step should have weight 1. Python counts from 0, and the formula from 1.",
        ),
        Mistake(
            "gradient not averaged",
            "errors / batch => errors",
            "The loss is divided by the size of the batch, and its gradient is not.",
        ),
        Mistake(
            "gradient's sign",
            "weights * errors / => -weights * errors /",
            "`dhs` points downhill. A gradient points uphill, and the optimiser subtracts it.",
        ),
    ],
)

# %% [markdown]
r"""
## 4. Back through one step

You are given `dh`, the gradient of the loss with respect to the step's result. Return the gradients with respect to `x`, to `h_prev`, and to each weight. Work it out on paper first. You will need the derivative of $\varphi$, and so $a_t$, which you can compute again. Count the routes by which $h_{t-1}$ reaches $h_t$.
"""


# %% tags=["answer"]
def leaky_step_backward(dh, x, h_prev, p):
    """Return dx, dh_prev, and a dict of the gradients of "W", "U" and "b"."""
    ### BEGIN SOLUTION
    a = x @ p["W"].T + h_prev @ p["U"].T + p["b"]
    slope = DRAWN.slope
    da = DRAWN.leak * dh * slope
    dh_prev = DRAWN.keep * dh + da @ p["U"]
    grads = {"W": da.T @ x, "U": da.T @ h_prev, "b": da.sum(axis=0)}
    return da @ p["W"], dh_prev, grads
    ### END SOLUTION


# %% tags=["hidden"]
Question(
    leaky_step_backward,
    20,
    lambda d: (d.between(-1, 1), d.data(d.batch, d.inputs), d.state(), d.weights("W U b")),
    outputs="dx, dh_prev, grads",
    slips=[
        Mistake(
            "direct route missed",
            "DRAWN.keep * dh + => ",
            "`dh_prev` has only what came back through `U`. The old state also reaches the new "
            "one directly.",
        ),
        Mistake(
            "leak left out",
            "DRAWN.leak * dh * => dh *",
            "The activation was scaled on its way into `h`, and your gradient is not.",
        ),
        Mistake(
            "U transposed",
            'da @ p["U"] => da @ p["U"].T',
            "Going back, `U` is used the other way round from going forward.",
        ),
        Mistake(
            "bias averaged",
            "da.sum( => da.mean(",
            "The bias's gradient is averaged over the batch. The examples' contributions add.",
        ),
    ],
    mistakes=[
        Mistake(
            "slope of tanh",
            "= DRAWN.slope => = 1 - np.tanh(a) ** 2",
            "You use the derivative of tanh. This cell has another activation function.",
        ),
        Mistake(
            "value for slope",
            "= DRAWN.slope => = DRAWN.squash",
            "You multiply by the activation itself, where its derivative belongs.",
        ),
    ],
)

# %% [markdown]
r"""
## 5. Back through time

`hs` is what `leaky_forward` returned, and `dhs` is what reaches each state from the loss. Return the gradients with respect to `xs`, `h0` and the weights. Call your `leaky_step_backward`. The scaling at a start is one more operation that the gradient must go back through, and it changes what that step read.
"""


# %% tags=["answer"]
def leaky_backward(dhs, xs, starts, h0, hs, p):
    """Return dxs, dh0, and a dict of the gradients of "W", "U" and "b"."""
    ### BEGIN SOLUTION
    dxs, later = np.zeros(xs.shape), np.zeros(h0.shape)
    grads = {name: np.zeros(p[name].shape) for name in p}
    for t in reversed(range(len(xs))):
        scale = np.where(starts[t], DRAWN.restart, 1.0)[:, None]
        read = scale * (hs[t - 1] if t > 0 else h0)
        dxs[t], dread, shares = leaky_step_backward(dhs[t] + later, xs[t], read, p)
        later = scale * dread
        for name in grads:
            grads[name] += shares[name]
    return dxs, later, grads
    ### END SOLUTION


# %% tags=["hidden"]
def finished_run(d):
    xs, starts, h0, p = sequence(d)
    hs = leaky_forward(xs, starts, h0, p)
    return d.normal(*hs.shape), xs, starts, h0, hs, p


Question(
    leaky_backward,
    20,
    finished_run,
    outputs="dxs[t], dh0, grads",
    backward=True,
    uses=[leaky_step, leaky_forward, leaky_step_backward],
    slips=[
        Mistake(
            "gradient not scaled at a start",
            "scale * dread => dread",
            "The state was scaled at each start, but your gradient passes there at full size.",
        ),
        Mistake(
            "step given the unscaled state",
            "read = scale * => read =",
            "At a start, the step read the scaled state. You give its backward pass the whole one.",
        ),
        Mistake(
            "shares overwritten",
            "+= shares => = shares",
            "Each step overwrites the weights' gradients. Their contributions should add.",
        ),
        Mistake(
            "h0 forgotten",
            "if t > 0 else h0 => ",
            "At `t = 0`, `hs[t - 1]` is the last state. The first step read `h0`.",
        ),
    ],
    mistakes=[
        Mistake(
            "nothing handed back",
            "dhs[t] + later => dhs[t]",
            "Each step gets only the gradient from its own loss, and none from the step after it.",
        ),
        Mistake(
            "starts ignored",
            "DRAWN.restart, => 1.0,",
            "`starts` makes no difference to your gradients.",
        ),
    ],
)

# %% [markdown]
r"""
Finite differences give a second opinion on all five answers together. Errors near $10^{-9}$ mean that the gradients are right.
"""

# %%
if check.ready("leaky_forward", "fading_loss", "leaky_backward"):
    rng = np.random.default_rng(0)
    weights = {"W": rng.normal(size=(4, 3)), "U": rng.normal(size=(4, 4)), "b": np.zeros(4)}
    inputs, marks, first = rng.normal(size=(6, 2, 3)), rng.random((6, 2)) < 0.3, np.zeros((2, 4))
    wanted = rng.normal(size=(6, 2, 4))

    def total(weights):
        return fading_loss(leaky_forward(inputs, marks, first, weights), wanted)[0]

    states = leaky_forward(inputs, marks, first, weights)
    found = leaky_backward(fading_loss(states, wanted)[1], inputs, marks, first, states, weights)
    errors_found = gradient_errors(total, weights, found[2])
    print({name: f"{error:.0e}" for name, error in errors_found.items()})
    assert max(errors_found.values()) < 1e-6

# %% [markdown]
r"""
## 6. How far does the gradient reach?

For one example with no starts, the *Jacobian* $J_t$ is the `(hidden, hidden)` matrix whose entry in row $j$ and column $k$ is $\partial h_{t,j} / \partial h_{t-1,k}$. By the chain rule, the Jacobian over the last $n$ steps is the product $J_T \, J_{T-1} \cdots J_{T-n+1}$. Its largest singular value, `np.linalg.norm(product, 2)`, is the most that any gradient can be multiplied by on its way back over those steps.

`pre` holds $a_1$ to $a_T$, and is `(time, hidden)`. Return that singular value for $n = 1, 2, \ldots, T$.
"""


# %% tags=["answer"]
def furthest_reach(pre, U):
    """Return an array (time,). Its first entry is for the last step alone."""
    ### BEGIN SOLUTION
    product, sizes = np.eye(len(U)), []
    for a in pre[::-1]:
        slope = DRAWN.slope
        jacobian = DRAWN.keep * np.eye(len(U)) + DRAWN.leak * slope[:, None] * U
        product = product @ jacobian
        sizes.append(np.linalg.norm(product, 2))
    return np.array(sizes)
    ### END SOLUTION


# %% tags=["hidden"]
Question(
    furthest_reach,
    10,
    lambda d: (d.normal(d.time, d.hidden), d.weights("U")["U"]),
    outputs="sizes[t]",
    slips=[
        Mistake(
            "slopes on the columns",
            "slope[:, None] => slope",
            "You scale the columns of `U`. Each derivative belongs to a new unit, and so to a row.",
        ),
        Mistake(
            "product reversed",
            "product @ jacobian => jacobian @ product",
            "The matrices are multiplied in the wrong order. The last step's is on the left.",
        ),
        Mistake(
            "from the first step",
            "pre[::-1] => pre",
            "You begin at the first step. The gradient sets out from the last.",
        ),
        Mistake(
            "another norm",
            "(product, 2) => (product)",
            "Without the 2, `np.linalg.norm` adds up the squares of all the entries.",
        ),
    ],
    mistakes=[
        Mistake(
            "no identity",
            "DRAWN.keep * np.eye(len(U)) + => ",
            "Your Jacobian lacks the direct route from each unit to itself.",
        ),
    ],
)

# %% [markdown]
r"""
The next cell runs your cell on noise, with five random orthogonal matrices for `U`, each at three gains. One more curve is for `U = 0`. The last few steps back are the first of the run, where the state is still small and the derivative of $\varphi$ is near 1.
"""

# %%
if check.ready("leaky_step", "furthest_reach"):

    def reach_at(gain, seed):
        rng = np.random.default_rng(seed)
        p = {"W": np.eye(16), "U": gain * orthogonal_initializer((16, 16), seed=rng), "b": 0}
        h, pre = np.zeros((1, 16)), []
        for x in 0.5 * rng.normal(size=(40, 1, 16)):
            pre.append((x + h @ p["U"].T)[0])
            h = leaky_step(x, h, p)
        return furthest_reach(np.array(pre), p["U"])

    curves = {f"gain {gain}": [reach_at(gain, seed) for seed in range(5)] for gain in (3, 1, 0.5)}
    curves["U = 0"] = reach_at(0, 0)
    assert np.max(curves["gain 1"]) <= 1 + 1e-9 and np.median(curves["gain 3"], axis=0)[0] > 1
    display(
        viz.plot_lines(
            curves,
            at=np.arange(1, 41),
            x="steps back",
            y="most that a gradient is multiplied by",
            log=True,
            caption="The gradient's reach against the number of steps, for each gain of U.",
        )
    )

# %% [markdown]
r"""
## 7. A bound

Write $J_t$ in terms of $U$ and the derivative of $\varphi$. Show that if $U$ is orthogonal, no gradient can grow on its way back, whatever the inputs. Write $\lVert A \rVert$ for the largest singular value. That is 1 for an orthogonal matrix, and the size of the largest entry for a diagonal one. You may use that $\lVert A + B \rVert \le \lVert A \rVert + \lVert B \rVert$ and $\lVert AB \rVert \le \lVert A \rVert \lVert B \rVert$. Does the same argument show that a gradient cannot vanish?

*Rubric: the Jacobian, 3 points. The bound, with its reason about the derivative, 4. Vanishing, 3.*
"""

# %% [markdown] written="bound" points=10
r"""
$J_t = DRAWN.keep \, I + DRAWN.leak \, D_t U$, where $D_t$ is diagonal and holds $\varphi'(a_t)$. That derivative lies in $(0, 1]$, so $\lVert D_t \rVert \le 1$, and $\lVert U \rVert = 1$. Hence $\lVert J_t \rVert \le DRAWN.keep + DRAWN.leak = 1$, and a product of such matrices also has a norm of at most 1. That is an upper bound only. Where the units saturate, $D_t$ is near 0, and the gradient shrinks by DRAWN.keep at every step.
"""

# %% [markdown]
r"""
## 8. Is leaking enough?

With `U = 0`, work out after how many steps the gradient has fallen to a thousandth, and compare that with the plot. A friend proposes to keep 0.999 of the old state and take 0.001 of the new, so as to remember for hundreds of steps. What does that cost, on a task where one input among hundreds must be remembered? What would a cell need instead?

*Rubric: the number of steps, 3 points. The cost, 4. What is needed, 3.*
"""

# %% [markdown] written="leaking" points=10
r"""
With $U = 0$ the gradient is multiplied by DRAWN.keep at each step, so it reaches a thousandth after $\log 0.001 / \log DRAWN.keep$ steps. That is the straight line. With 0.999 the half-life is about 693 steps, but the input that matters is written with weight 0.001, and so is every other one. The state becomes a long average, in which one input is hard to find. Keeping and writing are tied to one constant. The cell needs to choose them at each step, from its input, which is what a gate does.
"""

# %% [markdown]
r"""
## Before you hand in

Choose **Kernel > Restart Kernel and Run All Cells**, read the list below, and save. Hand in this notebook alone.
"""

# %%
check.progress()
