# %% [markdown]
r"""
# 07. The input gate

**How can a memory that adds everything learn to ignore something?**

The cell of lesson 06 holds a value perfectly, so long as nothing else happens. In this lesson you give it its first gate. You set the gate by hand, watch training find it, and make a cell that counts only vowels.

*About 35 minutes.*

## Warm-up

**1.** An adder's candidates are 0.5, $-0.2$ and 0.1. If the first rises by 0.01, what happens to the last $c$?

:::Answer
It rises by 0.01 too, however many steps follow (lesson 06).
:::

**2.** In some RNN, the derivatives of three successive states, each with respect to the one before, are 2, 0.5 and 0.1. What is the derivative across all three steps?

:::Answer
0.1. The chain rule multiplies them (lesson 04).
:::
"""

# %%
import numpy as np
import torch

from rnncourse.gates import hand_set, random_weights, report, score, train_together
from rnncourse.lesson import checked, guess, reveal
from rnnlib import Cell, Snapshots, explore, trace, viz
from rnnlib.nn.cells import adder_step  # from lesson 06
from rnnlib.tasks import SELECT

SEED = 0  # decides every random draw below; try another
seeds = range(SEED, SEED + 7)

# %% [markdown]
r"""
## The task: select

In **select**, forty values arrive, and exactly one of them is marked. At the end we ask for that one. The other 39 are distractors.

Our hand-set adder failed at this, but we had set it for another task. So we train seven adders on select.
"""

# %% tags=["trained"]
adders = [Cell(adder_step, random_weights("", seed), carries=["c"]) for seed in seeds]
adder_errors = train_together(adders, SELECT, updates=250, seed=SEED)
report("adder", adder_errors)

# %% tags=["claim"]
from rnnlib.tasks import PASS_MARK

assert min(adder_errors) > 0.9
w, gain = 0.002, np.cosh(1) ** 2  # the gain undoes the derivative of tanh at 1
three_units = {
    "W_c": torch.tensor([[w, 0, 0], [w, 20, 0], [0, 20, 0]]),
    "W_out": torch.tensor([[1, -gain, gain]]).float() / w,
}
assert score(Cell(adder_step, three_units, carries=["c"]), SELECT) < PASS_MARK / 5

# %% [markdown]
r"""
They learn almost nothing, and more training would not help. Write $w$ and $m$ for the entries of $W_c$ that multiply the value $v$ and the mark. Then the candidate is

$$\G = \tanh(w v) \text{ for a distractor,} \qquad \G = \tanh(w v + m) \text{ for the marked value.}$$

To ignore the distractors we need $w = 0$, which ignores the marked value too. The mark can *shift* what is written, but it cannot make one value count and another not. An adder with one unit **cannot represent** the answer.

An adder with three units can represent it, with finely balanced weights. But there is a simpler way.

## A gate

What we want to write is $\text{mark} \times v$, so we need one signal to *multiply* another. A **gate** is a number between 0 and 1 that multiplies a signal. At 0 it is shut and nothing passes. At 1 it is open and everything does.

The **input gate** $\I$ decides how much of the candidate is written. It is not on the thick line, so the cell holds as well as before.
"""

# %%
viz.draw_cell("i", lit="i")

# %% [markdown]
r"""
We make a gate from a weighted sum with a new activation function, the **sigmoid**:

$$\sigma(a) = \frac{1}{1 + e^{-a}}$$

It has the S shape of $\tanh$, but runs from 0 to 1: $\sigma(-4) \approx 0.02$, $\sigma(0) = 0.5$ and $\sigma(4) \approx 0.98$. An on-off switch would not do: its derivative is 0, so training could not move it.

The input gate has weights of its own, $W_i$ of shape (hidden, input) and $b_i$ of shape (hidden,). As in lesson 04, $\odot$ multiplies entry by entry, so each unit has its own gate.

$$\I_t = \sigma(W_i \, x_t + b_i) \qquad\qquad c_t = c_{t-1} + \I_t \odot \G_t$$

The candidate and $h$ are as before. $\G$ says *what* to write, and $\I$ says *whether*.

Take three steps with the candidates 0.2, $-0.1$ and 0.3, of which only the second is marked. With a bias of $-4$ and a weight of 8 on the mark, the gate is $\sigma(-4)$, $\sigma(4)$ and $\sigma(-4)$.
"""

# %%
g, mark = torch.tensor([0.2, -0.1, 0.3]), torch.tensor([0, 1, 0])
i = torch.sigmoid(8 * mark - 4)
print(f"i = {[round(gate, 2) for gate in i.tolist()]}, so c ends at {(i * g).sum():.2f}")

# %% [markdown]
r"""
The cell ends close to the marked $-0.1$, where the adder would have ended at 0.4.

## Set it by hand

We keep $W_c$ and $W_{\text{out}}$ at our setting from lesson 06, and put the gate's four weights on sliders. They start at zero, so the gate is half open at every step. Make it shut by default, and open at the mark. Watch $c$ go from a wandering line to a single jump.
"""

# %%
viz.cell_bench(SELECT, ["W_i", "b_i"], W_c=[0.3, 0, 0], W_out=3.6, W_i=[0, 0, 0], b_i=0)

# %% [markdown]
r"""
The bias sets the gate's default, and the weight on the mark overrules it.

### Exercise: `select_weights`
"""


# %% tags=["exercise"]
def select_weights():
    """Return hand_set(W_c=..., W_out=..., W_i=..., b_i=...), with numbers that solve select."""
    raise NotImplementedError


select_weights = checked(select_weights)

# %% [markdown]
r"""
:::Hint
You want `b_i` well below zero, and `W_i[mark] + b_i` well above it. The gate has no need of the value or the ask.
:::
"""

# %% [markdown]
r"""
## Write the step

### Exercise: `input_gate_step`

The sigmoid is `torch.sigmoid`.
"""


# %% tags=["exercise"]
def input_gate_step(x, c_prev, p):
    """Return a dict with the keys "i", "g", "c" and "h", each a tensor (batch, hidden).

    `p` holds "W_c", "W_i" and "b_i".
    """
    raise NotImplementedError


input_gate_step = checked(input_gate_step)

# %% [markdown]
r"""
:::Hint
Start from the adder: `g = torch.tanh(x @ p["W_c"].T)`, `c = c_prev + g` and `h = torch.tanh(c)`. Add a line for `i`, and change the line for `c`.
:::
"""

# %% [markdown]
r"""
A sigmoid is never exactly 0, so each distractor leaks in a little. A cell with a bias of $-4$ still passes.

**Predict.** We give that cell 400 steps in place of 40. How large will its relative error be, compared with before?
"""

# %%
guess(
    "longer leak",
    "About equally large",
    "About 3 times as large",
    "About 10 times as large",
    "About 100 times as large",
)

# %%
leaky_weights = hand_set(W_c=[0.05, 0, 0], W_out=20, W_i=[0, 16, 0], b_i=-4)
leaky = Cell(input_gate_step, leaky_weights, carries=["c"])
short, long = score(leaky, SELECT), score(leaky, SELECT.lasting(400))
print(f"relative error at 40 steps: {short:.3f}, and at 400: {long:.3f}")

# %% tags=["claim"]
assert short < PASS_MARK < long and 7 < long / short < 13

# %%
reveal(
    "longer leak",
    lambda: f"It is {long / short:.0f} times as large.",
    "Random leaks partly cancel, so their sum grows only about 3 times. But the error is that sum squared. A longer task needs a lower bias.",
)

# %% [markdown]
r"""
## Can training find it?

Nobody tells these cells what the mark means. They get small random weights, a gate that starts mostly shut (a bias of $-1$), and the error at the last step.
"""

# %% tags=["trained"]
gated = [Cell(input_gate_step, random_weights("i", seed), carries=["c"]) for seed in seeds]
snapshots = [Snapshots(cell) for cell in gated]  # to replay the training
errors = train_together(gated, SELECT, updates=250, seed=SEED, snapshots=snapshots)
report("with an input gate", errors)

# %% tags=["claim"]
assert np.median(errors) < PASS_MARK

# %% [markdown]
r"""
Most or all of them pass. We replay the training of the one with the median score. The top row shows the mark ("input 1"), with the gate's colour behind it.

**Predict.** The gate must learn to open at the mark, and to shut elsewhere. In what order will it do so? Choose, run the code below, and press **Replay**.
"""

# %%
guess("order of learning", "It opens first", "It shuts first", "It does both together")

# %%
middle = np.argsort(errors)[3]
sequence = SELECT.sample(1, seed=SEED).inputs[:, 0]
explore(snapshots[middle], sequence, signal="i", feature=1, views=["text", "curves"])

# %% tags=["claim"]
inputs = SELECT.sample(100, seed=SEED).inputs
marked, replay = inputs[..., 1] == 1, snapshots[middle]
at_first, at_20, at_last = (replay[replay.steps.index(update)] for update in (0, 20, 250))
(mark_0, rest_0), (mark_20, rest_20), (mark_250, rest_250) = (
    (gates[marked].mean(), gates[~marked].mean())
    for gates in (trace(cell, inputs)["i"][..., 0] for cell in (at_first, at_20, at_last))
)
assert abs(mark_0 - rest_0) < 0.08 and 0.2 < rest_0 < 0.35
assert mark_20 > 1.5 * rest_20 and rest_20 > 0.15 and score(at_20, SELECT) > 0.6
assert mark_20 - mark_0 > 2 * (rest_0 - rest_20) and mark_250 > 30 * rest_250

# %%
reveal(
    "order of learning",
    lambda: " ".join(
        "At update {}, the gate is {:.2f} at the mark and {:.2f} elsewhere.".format(
            update, *trace(cell, np.array([[[0, 1, 0], [0, 0, 0]]]))["i"].ravel()
        )
        for update in (0, 20, 250)
        for cell in [snapshots[middle][snapshots[middle].steps.index(update)]]
    ),
    "Shutting out 39 distractors looks more urgent. But until the marked value gets in, there is nothing to protect.",
)

# %% [markdown]
r"""
:::Why
Training finds your solution, in two stages. In the first 20 updates the gate learns to open further at the mark, but the error stays high, because 39 distractors still leak in. The error falls when the gate then shuts everywhere else.

A trained gate need not open all the way, because the output layer can compensate. What matters is the ratio of open to shut.
:::
"""

# %% [markdown]
r"""
## The same cell reads text

Now let your hand-set cell count vowels. Offer it a value of 1 at *every* character, so that the candidate is always the same, and leave the choosing to the gate.

### Exercise: `mark_vowels`
"""


# %% tags=["exercise"]
def mark_vowels(char):
    """Return [value, mark, ask] for one character.

    The value is always 1, and the ask always 0. Mark a, e, i, o and u, in either case.
    """
    raise NotImplementedError


mark_vowels = checked(mark_vowels)

# %% [markdown]
r"""
:::Hint
`char in "abc"` is `True` or `False`, and `float` turns that into 1.0 or 0.0.
:::
"""

# %% [markdown]
r"""
The text is coloured by the input gate. Type `rhythm`, and then `queue`, and watch $c$.
"""

# %%
by_hand = Cell(input_gate_step, select_weights(), carries=["c"])

sentence = "A quiet parrot strips the tough green fruit."
explore(by_hand, sentence, signal="i", encoder=mark_vowels)

# %% [markdown]
r"""
The candidate $\G$ never changes, and yet $c$ climbs only at vowels. Dividing by the size of one rise gives the count.
"""

# %%
c = trace(by_hand, sentence, encoder=mark_vowels)["c"][:, 0, 0]
vowels = sum(char in "aeiou" for char in sentence.lower())

print(f"The cell counts {c[-1] / c[0]:.1f} vowels, and there are {vowels}.")

# %% tags=["claim"]
assert abs(c[-1] / c[0] - vowels) < 0.3 * vowels

# %% [markdown]
r"""
If yours counts too many, the consonants are leaking in. Lower `b_i`.

Here we told the cell which characters to mark. A language model gets no marks. It reads one-hot characters, so $W_i$ has an entry for each, and training decides which of them open the gate.

## Where it breaks

So far only one value has mattered. Suppose that several are marked, and that each is meant to replace the one before.
"""

# %%
from rnnlib.tasks import LATEST

viz.plot_run(
    by_hand,
    LATEST,
    caption="Several values are marked. The answer follows the first, and then drifts from "
    "the target as later ones are added to it.",
)

# %% tags=["claim"]
assert score(by_hand, LATEST) > 0.6

# %% [markdown]
r"""
The first value is right. The second is added on top of it, and the cell has no way to take the first one out.

## Recap

A gate is a sigmoid that multiplies another signal. The input gate lets a cell decide, step by step, whether to write. Its bias sets its default, and its weights let inputs change that.

**1.** Why does the candidate use $\tanh$, and the gate a sigmoid?

:::Answer
The candidate is content, and must be able to move $c$ down as well as up. The gate is a fraction, from none to all.
:::

**2.** At a step where $\I$ is nearly 0, how much gradient reaches $W_c$? How much goes on to $c_{t-1}$?

:::Answer
Almost none reaches $W_c$, since the candidate was multiplied by nearly 0. All of it goes on to $c_{t-1}$. So distractors disturb neither the memory nor the learning.
:::

**The original paper.** Hochreiter and Schmidhuber, *Long Short-Term Memory* (1997), introduce the input gate for this reason: one weight cannot both store an input and ignore it.
"""

# %%
from rnncourse.lesson import progress

progress(7)
