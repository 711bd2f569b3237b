# %% [markdown]
r"""
# 08. The forget gate

**We worked hard to stop forgetting. Why put it back?**

When a sentence ends, its subject stops mattering. A memory that can only add keeps every subject that it has ever met, all in one heap. In this lesson you give the cell a way to let go, learn to read that gate as a half-life, and choose its starting bias, which is one of the most useful things to know about training an LSTM.

*About 50 minutes.*
"""

# %%
import numpy as np
import torch

from rnncourse.gates import hand_set, random_weights, report, train_together
from rnncourse.lesson import checked, guess, reveal
from rnnlib import Cell, explore, trace, viz
from rnnlib.nn.cells import input_gate_step  # from lesson 07
from rnnlib.tasks import HOLD, LATEST

SEED = 0  # decides every random draw below; try another
seeds = range(SEED, SEED + 7)

# %% [markdown]
r"""
## The task: latest

In **latest**, values keep arriving, and now and then one is marked. At every step the cell must answer with the most recent marked value. (So the ask is always 1.) First we let the cell of lesson 07 do its best.
"""

# %% tags=["trained"]
input_only = [Cell(input_gate_step, random_weights("i", seed), carries=["c"]) for seed in seeds]
without = train_together(input_only, LATEST, updates=250, seed=SEED)
report("input gate only", without)

# %% tags=["claim"]
from rnncourse.gates import score
from rnnlib.tasks import PASS_MARK

assert min(without) > 0.5

# %% [markdown]
r"""
No seed comes close. A small experiment will show why.

**Predict.** One of these trained cells reads the marked values 0.9 and then $-0.5$. Then it reads them the other way round. The right answers differ. How will its two final cell states compare?
"""

# %%
guess(
    "either order",
    "They will have opposite signs",
    "They will differ a little",
    "They will be the same",
)

# %% tags=["trained"]
one_way = np.array([[[0.9, 1, 1]], [[-0.5, 1, 1]]])  # (time, batch, input)
ends = [trace(input_only[0], pair)["c"][-1].item() for pair in (one_way, one_way[::-1])]
print(f"one way: {ends[0]:.4f}, the other way: {ends[1]:.4f}")

# %% tags=["claim"]
assert np.isclose(*ends)

# %%
reveal(
    "either order",
    lambda: f"They are {ends[0]:.4f} and {ends[1]:.4f}.",
    "The tempting answer is “a small difference”, because training should have taught the cell something about order. But training cannot give a cell what its equation rules out.",
)

# %% [markdown]
r"""
:::Why
Each step adds an amount that depends only on that step's input, and a sum is the same in any order. So a cell of this kind **cannot represent** *latest*, whatever its weights, and however many units it has.
:::
"""

# %% [markdown]
r"""
## A gate on the memory itself

To let go of an old value, the cell needs a gate on the thick line. This is the **forget gate**, $\F$.
"""

# %%
viz.draw_cell("if", lit="f")

# %% [markdown]
r"""
It is built just like the input gate, from its own $W_f$ and $b_f$, and it multiplies the old cell state:

$$\F_t = \sigma(W_f \, x_t + b_f) \qquad\qquad c_t = \F_t \odot c_{t-1} + \I_t \odot \G_t$$

The name is the wrong way round, so take care. $\F$ is the fraction that is **kept**. At 1 the cell remembers everything, and at 0 it forgets.

With the two gates a cell can do four things. Suppose that it holds 0.5, and that the candidate is 0.2.
"""

# %%
for action, f, i in [("keep", 1, 0), ("add", 1, 1), ("replace", 0, 1), ("erase", 0, 0)]:
    print(f"{action:8} f = {f}, i = {i}:   c = {f * 0.5 + i * 0.2}")

# %% [markdown]
r"""
## Set it by hand

The input gate has our answer to lesson 07, which is firmer than it needs to be. (`**so_far` passes the entries of a dict as named arguments.) The forget gate starts half open, so each value halves at every step. Which of the four actions do you want on a marked step, and which on the others?
"""

# %%
so_far = {"W_c": [0.3, 0, 0], "W_out": 3.6, "W_i": [0, 16, 0], "b_i": -8}
viz.cell_bench(LATEST, ["W_f[value]", "W_f[mark]", "b_f"], **so_far, W_f=[0, 0, 0], b_f=0)

# %% [markdown]
r"""
:::Answer
You want *replace* at a mark, and *keep* otherwise. So the forget gate ends up as the mirror image of the input gate.
:::

### Exercise: `latest_weights`
"""


# %% tags=["exercise"]
def latest_weights():
    """Return hand_set(...), with W_c, W_out, W_i, b_i, W_f and b_f that solve latest."""
    raise NotImplementedError


latest_weights = checked(latest_weights)

# %% [markdown]
r"""
:::Hint
You want `b_f` well above zero, and `W_f[mark] + b_f` well below it.
:::
"""

# %% [markdown]
r"""
## Write the step

### Exercise: `forget_gate_step`
"""


# %% tags=["exercise"]
def forget_gate_step(x, c_prev, p):
    """Return a dict with the keys "i", "f", "g", "c" and "h", each a tensor (batch, hidden).

    `p` holds "W_c", "W_i", "b_i", "W_f" and "b_f".
    """
    raise NotImplementedError


forget_gate_step = checked(forget_gate_step)

# %% [markdown]
r"""
:::Hint
Start from your `input_gate_step`. The line for `f` is the line for `i` with other weights. Only the old state is multiplied by it.
:::
"""

# %% [markdown]
r"""
## Can training find it?

`random_weights` starts the forget gate mostly open, with a bias of 3. You will see why at the end of the lesson.
"""

# %% tags=["trained"]
forgetters = [Cell(forget_gate_step, random_weights("if", seed), carries=["c"]) for seed in seeds]
errors = train_together(forgetters, LATEST, updates=250, seed=SEED)
report("with a forget gate", errors)

# %% tags=["claim"]
assert np.median(errors) < PASS_MARK

# %% [markdown]
r"""
It can. If a seed is left behind, it **did not learn** what the others show that the cell can represent. Here is the seed with the middle score. Look at the two gates together.
"""

# %%
typical = forgetters[np.argsort(errors)[3]]
viz.plot_run(
    typical,
    LATEST,
    caption="A trained cell. At each mark the input gate opens and the forget gate shuts, and "
    "the answer follows the target.",
)

# %% tags=["claim"]
inputs = LATEST.sample(100, seed=SEED).inputs
gates, marked = trace(typical, inputs)["f"][..., 0], inputs[..., 1] == 1
assert gates[marked].mean() < 0.2 and gates[~marked].mean() > 0.95

# %% [markdown]
r"""
Training found your design: at a mark, $\I$ opens and $\F$ shuts.

## The same cell reads text

Your forget gate wipes the cell at a mark, so let us mark full stops. We change one weight: a large `b_i` holds the input gate open, so that any character but a full stop adds a little. The cell now measures how far it is into a sentence, and starts again at each full stop. The text is coloured by $\F$, so look for the gaps. (`a | b` is the dict `a` with the entries of `b` put in.)
"""

# %%
counter = Cell(forget_gate_step, latest_weights() | hand_set(b_i=20), carries=["c"])


def sentence_inputs(char):
    return [0, 1, 1] if char == "." else [0.2, 0, 1]  # value, mark, ask


story = "It lands. It looks about for a good long while. It eats. It goes."
explore(counter, story, signal="f", encoder=sentence_inputs)

# %% tags=["claim"]
c = np.abs(trace(counter, story, encoder=sentence_inputs)["c"][:, 0, 0])
stops = np.array([t for t, char in enumerate(story) if char == "."])
assert (c[stops] < 0.35 * c[stops - 1]).all() and c[stops - 1].argmax() == 1

# %% [markdown]
r"""
The cell state climbs through each sentence and drops at its end, so the longest sentence has the tallest peak. If your climbs are curved, your gate is leaking a little at every step. Let us put a number on that.

## A gate as a half-life

If the forget gate stays at a constant $\F$ and nothing is written, then after $n$ steps the cell holds $\F^n$ of what it had. Its **half-life** is the $n$ at which that is one half:

$$\F^{\,n} = \tfrac{1}{2}$$

### Exercise: `half_life`
"""


# %% tags=["exercise"]
def half_life(f):
    """Return the number of steps, not rounded, in which a constant gate `f` halves the state."""
    raise NotImplementedError


half_life = checked(half_life)

# %% [markdown]
r"""
:::Hint
Take the logarithm of both sides, with `np.log`, and solve for $n$.
:::
"""

# %% [markdown]
r"""
Before training, $W_f$ is small and the gate is close to $\sigma(b_f)$. So the bias sets how long an untrained cell remembers.

**Predict.** Biases usually start near 0. What half-life does a forget bias of 0 give, in steps?
"""

# %%
guess("bias of zero")

# %%
for bias in (0, 1, 3, 5):
    kept = 1 / (1 + np.exp(-bias))
    print(f"bias {bias}:  f = {kept:.3f},  half-life {half_life(kept):5.1f} steps")

# %% tags=["claim"]
assert np.isclose(half_life(0.5), 1)

# %%
reveal(
    "bias of zero",
    lambda: f"The half-life is {half_life(0.5):g} step.",
    "The tempting answer is “something longer”, because 0 sounds like a neutral setting that leaves the memory alone. But the sigmoid of 0 is one half.",
)

# %% [markdown]
r"""
:::Why
With a bias of 0, the memory halves at every step. So does the gradient, because the slope of $c_t$ with respect to $c_{t-1}$ is no longer 1. It is $\F_t$. We have let the vanishing gradient back in.

But there is a difference. The vanilla RNN needed $U$ to be very near 1, with failure on both sides. A gate cannot overshoot 1, so *any* large enough bias will hold the memory, and we can start it there.
:::
"""

# %% [markdown]
r"""
### Exercise: `bias_for`

Now go the other way. Solving $\F = \sigma(b)$ for the bias gives $b = \log \big( \F / (1 - \F) \big)$.
"""


# %% tags=["exercise"]
def bias_for(steps):
    """Return the forget bias that gives a half-life of `steps`."""
    raise NotImplementedError


bias_for = checked(bias_for)

# %% [markdown]
r"""
:::Hint
First find the gate whose power `steps` is one half: it is `0.5 ** (1 / steps)`.
:::
"""

# %% [markdown]
r"""
**Predict.** We go back to hold, 150 steps long, which the plain adder learned every time. We train the new cell on it, starting from half-lives of 1, 2.2 and 150 steps. (The middle one is a bias of 1.) From which starts will most seeds pass?
"""

# %%
guess("three starts", "All three: training will open the gate", "2.2 and 150", "Only 150")

# %%
starts = {
    f"half-life {steps} (bias {bias_for(steps):.1f})": bias_for(steps) for steps in (1, 2.2, 150)
}
holders = [
    Cell(forget_gate_step, random_weights("if", seed) | hand_set(b_f=bias), carries=["c"])
    for bias in starts.values()
    for seed in seeds
]
scores = np.reshape(train_together(holders, HOLD, updates=150, seed=SEED), (3, len(seeds)))

# %%
viz.plot_seeds(
    dict(zip(starts, scores)),
    caption="The relative error on hold of seven seeds from each of three starting half-lives.",
)

# %% tags=["claim"]
assert min(np.median(scores[0]), np.median(scores[1])) > 0.5 and np.median(scores[2]) < PASS_MARK

# %%
reveal(
    "three starts",
    lambda: (
        f"From the three starts, {', '.join(str(n) for n in (scores < 0.05).sum(axis=1))} of 7 seeds pass."
    ),
    "The tempting answer is “all three”, because the bias is a weight like any other, and training is free to raise it. But it needs a gradient to tell it so.",
)

# %% [markdown]
r"""
:::Why
All three groups are the same one-unit cell, and it can represent the answer. Those that started forgetful **did not learn** it: the gradient that would have told them to remember was itself forgotten on the way back.

So start the forget gate open, with a half-life near the span that you care about, and let training shut it where it must. That is why `random_weights` uses a bias of 3, which is enough to get started when marks come often. For text, where most of what matters is near, 1 is the usual choice.
:::
"""

# %% [markdown]
r"""
A half-life assumes a constant gate. A trained gate moves with the input, and one shut step wipes the cell, however open the others were.

## Where it breaks

This cell can choose what to write and what to keep. Now suppose that it should answer only when it is asked, and say 0 the rest of the time.
"""

# %%
from rnnlib.tasks import SPEAK

by_hand = Cell(forget_gate_step, latest_weights(), carries=["c"])
viz.plot_run(
    by_hand,
    SPEAK,
    caption="The target is zero except when the cell is asked. The cell gives its value at "
    "every step all the same.",
)

# %% tags=["claim"]
assert score(by_hand, SPEAK) > 0.5

# %% [markdown]
r"""
It knows the right value, and cannot keep quiet about it.

## Recap

The forget gate is the fraction of the cell state that is kept at each step. It lets a cell replace and erase, as well as keep and add. It multiplies the gradient too, so it should start open.

**1.** A gate of 0.9 sounds nearly open. How much is left after 50 steps?

:::Answer
$0.9^{50} \approx 0.005$. Its half-life is under 7 steps. For long memory, what counts is how many nines there are.
:::

**2.** In your hand-set cell, $\I$ was always close to $1 - \F$. What would we lose by tying them together, to save weights?

:::Answer
We would keep *keep* and *replace*, and lose *add*, which needs both gates open. So the cell could not count as it did above. A popular relative of the LSTM, the GRU, makes this trade.
:::

**3.** Why not start the bias at 20, to be safe?

:::Answer
The sigmoid is almost perfectly flat there, so the gate would get next to no gradient, and could not learn when to shut.
:::

**The original papers.** The LSTM of 1997 had no forget gate. Gers, Schmidhuber and Cummins added it, in *Learning to Forget: Continual Prediction with LSTM* (2000). Jozefowicz, Zaremba and Sutskever, *An Empirical Exploration of Recurrent Network Architectures* (2015), show how much a bias of 1 helps.
"""

# %%
from rnncourse.lesson import progress

progress(8)
