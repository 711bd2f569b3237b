# %% [markdown]
r"""
# 07. The input gate

**How can a memory that adds everything learn to ignore something?**

The cell of lesson 06 holds a value perfectly, so long as nothing else happens. In this lesson you give it its first gate. You will see why no choice of the old weights could do the job, set the gate by hand, and make a cell that counts only vowels.

*About 35 minutes.*
"""

# %%
import numpy as np
import torch

from rnnlib import Cell, check, explore, trace, viz
from rnnlib.exercises import progress, yours_or_reference
from rnnlib.nn.cells import adder_step  # from lesson 06
from rnnlib.nn.ladder import hand_set, random_weights, score
from rnnlib.nn.side_by_side import train_cells
from rnnlib.tasks import PASS_MARK, SELECT

SEED = 0  # decides every random draw below; try another
seeds = range(SEED, SEED + 7)


def train(cells, task):
    list(viz.progress_bar(train_cells(cells, task, updates=250, seed=SEED), total=250))
    return [score(cell, task) for cell in cells]


# %% [markdown]
r"""
## The task: select

In **select**, forty values arrive, and exactly one of them is marked. At the end we ask for that one. The other 39 are distractors.

Our hand-set adder failed at this, but we had set it for another task. It does see the mark, and its $W_c$ has an entry for it.

**Predict.** If we train adders on select, will they find a use for that entry?
"""

# %%
adders = [Cell(adder_step, random_weights("", seed), carries=["c"]) for seed in seeds]
errors = {"adder": train(adders, SELECT)}

assert min(errors["adder"]) > 0.9
viz.plot_seeds(
    errors, caption="All seven adders score just under 1: hardly better than answering 0."
)

# %% [markdown]
r"""
They learn next to nothing, and this time training is not to blame. Write $w$ and $m$ for the entries of $W_c$ that multiply the value $v$ and the mark. Then the candidate is

$$\G = \tanh(w v) \text{ for a distractor,} \qquad \G = \tanh(w v + m) \text{ for the marked value.}$$

To shut out the distractors we need $w = 0$, and that shuts out the marked value too. The mark can *shift* what is written, but it cannot make one value count and another not. The adder **cannot represent** the answer.

What we want to write is $\text{mark} \times v$. We need one signal to *multiply* another.

## A gate

A **gate** is a number between 0 and 1 that multiplies a signal. At 0 it is shut and nothing passes. At 1 it is open and everything does. We make one from any weighted sum with the **sigmoid**:

$$\sigma(a) = \frac{1}{1 + e^{-a}}$$
"""

# %%
a = torch.linspace(-8, 8, 101)
viz.plot_lines(
    {"sigmoid": torch.sigmoid(a)},
    at=a,
    x="a",
    y="σ(a)",
    caption="The sigmoid rises from 0 on the left, through one half at zero, to 1 on the right.",
)

# %% [markdown]
r"""
It has the shape of $\tanh$, but runs from 0 to 1. Why not use a switch that is simply on or off? Because a switch has no slope, and training needs a slope to tell it which way to move.

The **input gate** $\I$ decides how much of the candidate is written. It has weights of its own, $W_i$ of shape (hidden, input) and $b_i$ of shape (hidden,). As in lesson 04, $\odot$ multiplies entry by entry, so each unit has its own gate.

$$\I_t = \sigma(W_i \, x_t + b_i) \qquad\qquad c_t = c_{t-1} + \I_t \odot \G_t$$

The candidate and $h$ are as before. The work is now divided: $\G$ says *what* to write, and $\I$ says *whether*.
"""

# %%
viz.draw_cell("i")

# %% [markdown]
r"""
The gate stands on the way in. The thick line is untouched, so the cell still holds as well as it did.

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

We keep $W_c$ and $W_{\text{out}}$ at our own answer to lesson 06, and put the gate's four weights on sliders. They start at zero, so the gate is half open at every step. Make it shut by default, and open at the mark. Watch $c$ go from a wander to a single stair.
"""

# %%
viz.cell_bench(SELECT, ["W_i", "b_i"], W_c=[0.3, 0, 0], W_out=3.6, W_i=[0, 0, 0], b_i=0)

# %% [markdown]
r"""
The bias sets what the gate does when nothing special is happening, and the weight on the mark overrules it. Notice how far down the bias must go. At $-3$ the gate is only 5% open and looks shut, but 39 small leaks add up.

### Exercise: `select_weights`
"""


# %% tags=["exercise"]
def select_weights():
    """Return hand_set(W_c=..., W_out=..., W_i=..., b_i=...), with numbers that solve select."""
    raise NotImplementedError


check(select_weights)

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


check(input_gate_step)

# %% [markdown]
r"""
:::Hint
Start from the adder: `g = torch.tanh(x @ p["W_c"].T)`, `c = c_prev + g` and `h = torch.tanh(c)`. Add a line for `i`, and change the line for `c`.
:::
"""

# %% [markdown]
r"""
## Can training find it?

Nobody tells these cells what the mark means. They get small random weights, a gate that starts mostly shut (a bias of $-1$), and the error at the last step.
"""

# %%
input_gate_step = yours_or_reference(input_gate_step)
gated = [Cell(input_gate_step, random_weights("i", seed), carries=["c"]) for seed in seeds]
errors["with input gate"] = train(gated, SELECT)

assert np.median(errors["with input gate"]) < PASS_MARK
viz.plot_seeds(errors, caption="With an input gate, most or all seeds pass. No adder does.")

# %% [markdown]
r"""
**Predict.** What does a trained gate look like? Here is the seed with the middle score. Compare its gate with yours.
"""

# %%
typical = gated[np.argsort(errors["with input gate"])[3]]
inputs = SELECT.sample(100, seed=SEED).inputs
i, marked = trace(typical, inputs)["i"][..., 0], inputs[..., 1] == 1

assert i[marked].mean() > 30 * i[~marked].mean()
viz.plot_run(
    typical,
    SELECT,
    caption="A trained cell. Its input gate is shut except at the marked step, and its cell "
    "state makes one stair there.",
)

# %% [markdown]
r"""
It is the solution that you found: shut by default, and opened by the mark. A trained gate need not open all the way, because the read-out can make up the difference. What matters is the ratio between open and shut.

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


check(mark_vowels)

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
mark_vowels = yours_or_reference(mark_vowels)
select_weights = yours_or_reference(select_weights)
by_hand = Cell(input_gate_step, select_weights(), carries=["c"])

sentence = "A quiet parrot strips the tough green fruit."
explore(by_hand, sentence, signal="i", encoder=mark_vowels)

# %% [markdown]
r"""
The candidate $\G$ never changes, and yet $c$ climbs only at vowels. Dividing by the height of one stair gives the count.
"""

# %%
c = trace(by_hand, sentence, encoder=mark_vowels)["c"][:, 0, 0]
vowels = sum(char in "aeiou" for char in sentence.lower())

print(f"The cell counts {c[-1] / c[0]:.1f} vowels, and there are {vowels}.")
assert abs(c[-1] / c[0] - vowels) < 0.3 * vowels

# %% [markdown]
r"""
If yours counts too many, you are seeing the leak at the consonants, and a lower `b_i` will mend it.

Here we told the cell which characters to mark. A language model gets no marks. It reads one-hot characters, so $W_i$ has an entry for each, and training decides which of them open the gate.

## Where it breaks

So far only one value has mattered. Suppose that several are marked, and that each is meant to replace the one before.
"""

# %%
from rnnlib.tasks import LATEST

assert score(by_hand, LATEST) > 0.6
viz.plot_run(
    by_hand,
    LATEST,
    caption="Several values are marked. The answer follows the first, and then drifts from "
    "the target as later ones are added to it.",
)

# %% [markdown]
r"""
The first value is right. The second is added on top of it, and the cell has no way to take the first one out.

## Recap

A gate is a sigmoid that multiplies another signal. The input gate lets a cell decide, step by step, whether to write. Its bias is its default, and its weights are the exceptions.

**1.** Why does the candidate use $\tanh$, and the gate a sigmoid?

:::Answer
The candidate is content, and must be able to move $c$ down as well as up. The gate is a share, from none to all.
:::

**2.** You make the task a hundred times longer, with 4,000 distractors. Which weights may have to change?

:::Answer
The leak adds up over more steps, since a sigmoid is never exactly 0. A bias that only just passed must go lower, and the weight on the mark must rise to match.
:::

**3.** At a step where $\I$ is nearly 0, how much gradient reaches $W_c$? How much goes on to $c_{t-1}$?

:::Answer
Almost none reaches $W_c$, since the candidate was multiplied by nearly 0. All of it goes on to $c_{t-1}$. So distractors disturb neither the memory nor the learning.
:::

**The original paper.** Hochreiter and Schmidhuber, *Long Short-Term Memory* (1997), introduce the input gate to settle this very conflict: one weight cannot both store an input and ignore it.
"""

# %%
progress(7)
