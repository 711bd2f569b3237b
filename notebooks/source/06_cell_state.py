# %% [markdown]
r"""
# 06. The cell state

**How do you keep a number safe for 150 steps?**

Over the next four lessons we build the LSTM, one part at a time. Each time we try a new task, add the part that it needs, set that part's weights by hand, and then see whether training finds them too. The network has a single unit. Its step function, with its weights, is called a **cell**.

In this lesson you replace overwriting by adding. It is the most important idea in the LSTM.

*About 45 minutes.*

## Warm-up

**1.** An RNN's gradient vanishes over 100 steps. Would clipping help?

:::Answer
No. Clipping only shrinks large gradients. What comes from far back stays tiny beside the rest (lesson 05).
:::

**2.** Half of some targets are $+1$, and half are $-1$. A model's mean squared difference from them is 1. Has it learned anything?

:::Answer
Nothing useful. The baseline that always answers 0 also scores 1 (lesson 01).
:::
"""

# %%
import numpy as np
import torch

from rnncourse.gates import (
    answers,
    hand_set,
    random_vanilla_weights,
    random_weights,
    score,
    train_together,
)
from rnncourse.lesson import checked, guess, reveal
from rnnlib import Cell, explore, trace, viz
from rnnlib.nn.cells import vanilla_step
from rnnlib.tasks import HOLD

np.set_printoptions(precision=2, suppress=True)
SEED = 0  # decides every random draw below; try another
seeds = range(SEED, SEED + 7)

# %% [markdown]
r"""
## The task: hold

Our tasks all have three inputs at every step. The **value** is a number between $-1$ and $1$. The **mark** is 1 when that value matters. The **ask** is 1 when we want an answer. The cell answers with one number, $y_t = W_{\text{out}} h_t$.

In the task called **hold**, a value arrives at the first step, zeros follow, and at the last step we ask for the value back. The real task lasts 150 steps. Here it is with five, one step to a row.
"""

# %%
inputs, targets, scored = HOLD.lasting(5).sample(batch_size=1, seed=0)
viz.plot_matrix(
    np.column_stack([inputs[:, 0], targets, scored]),
    rows=["0", "1", "2", "3", "4"],
    columns=["value", "mark", "ask", "target", "scored"],
    x="three inputs, then the right answer",
    y="step",
    caption="A marked value at step 0, then zeros. At step 4 ask is 1, the target is that "
    "value, and the answer is scored.",
)

# %% [markdown]
r"""
The latch of lesson 02 keeps only a sign. Here we need the amount.

Predicting a number, and not a class, is called **regression**. Its usual loss is the **mean squared error**. We take that at the steps where `scored` is 1, and divide it by the error of a baseline that always answers 0:

$$\text{relative error} = \frac{\sum \text{scored} \cdot (y - \text{target})^2}{\sum \text{scored} \cdot \text{target}^2}$$

A score of 0 is perfect, 1 equals the baseline, and above 1 is worse. A cell passes with a score below our **threshold**, 0.05.

### Exercise: `relative_error`
"""


# %% tags=["exercise"]
def relative_error(y, targets, scored):
    """Return the relative error, as a tensor that autograd can go back through.

    All three arguments are tensors of shape (time, batch). Sum over both axes.
    """
    raise NotImplementedError


relative_error = checked(relative_error)

# %% [markdown]
r"""
:::Hint
Multiplying by `scored` turns the steps that do not count into zeros. `.sum()` with no arguments adds up a whole tensor. Do not call `.item()`, which would cut the result off from autograd.
:::
"""

# %% [markdown]
r"""
## The vanilla RNN's attempt

`vanilla_step` is the step of lesson 02, in PyTorch. As there, a `Cell` pairs a step with its weights, and says which of its results are carried on to the next step. `answers` unrolls a cell over a batch and applies the output layer.

We train one cell on the five-step task. This is the loop of lesson 03, with your relative error as its loss and with fresh sequences at every update.
"""

# %% tags=["trained"]
weights = {name: w.requires_grad_() for name, w in random_vanilla_weights(SEED).items()}
vanilla = Cell(vanilla_step, weights, carries=["h"])
optimizer = torch.optim.Adam(weights.values(), 0.05)
for update in range(151):
    xs, wanted, counted = map(torch.tensor, HOLD.lasting(5).sample(batch_size=32, seed=update))
    loss = relative_error(answers(vanilla, xs), wanted, counted)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if update % 50 == 0:
        print(f"update {update:3}: relative error {loss.item():.3f}")

# %% tags=["claim"]
from rnnlib.tasks import PASS_MARK

assert score(Cell(vanilla_step, random_vanilla_weights(SEED), carries=["h"]), HOLD) == 1

# %% [markdown]
r"""
It starts at exactly 1, because its output layer starts at zero. One run can be lucky, so from now on we train seven seeds. `train_together` runs this same loop on a whole list of cells at once, with clipping and a learning-rate schedule. It returns each cell's error on new sequences.

We train seven cells on five steps, and seven on the real task of 150.
"""

# %%
errors = {}
for steps in (5, 150):
    cells = [Cell(vanilla_step, random_vanilla_weights(seed), carries=["h"]) for seed in seeds]
    errors[f"{steps} steps"] = train_together(cells, HOLD.lasting(steps), updates=135, seed=SEED)

viz.plot_seeds(
    errors, caption="The relative error of each of seven vanilla RNNs, at 5 and 150 steps."
)

# %% tags=["claim"]
assert min(errors["5 steps"]) < PASS_MARK < min(errors["150 steps"])

# %% [markdown]
r"""
Some seeds learn the short task, and none learns the long one. Are good weights impossible, or did training miss them?

Try the long task. With zero input the step is $h_t = \tanh(U h_{t-1})$, so you need $U$ and $\tanh$ to keep $h$ unchanged for 149 steps. `W[value]` is the entry of $W$ that multiplies the value.

There is a setting that passes.
"""

# %%
viz.cell_bench(HOLD, ["W[value]", "U", "W_out"], W=[0.5, 0, 0], U=0.98, b=0, W_out=2)

# %% [markdown]
r"""
:::A setting that passes
Make $U$ equal to 1. Keep the state on the straight part of $\tanh$, with `W[value]` at 0.05, and raise `W_out` to 21 to compensate. Smaller is better still, and below we use 0.02 and 50.
:::

How exact must $U$ be? We move it a little, and score the cell three ways: with the other weights unchanged, with `W_out` retuned, and retuned but on a sequence twice as long. `hand_set` turns plain numbers into a dict of tensors.

**Predict.** With $U = 0.99$, what percentage of a small state is left after 149 steps?
"""

# %%
guess("left at 0.99", unit="%")


# %%
def error_with(U, W_out, steps):
    p = hand_set(W=[0.02, 0, 0], U=U, b=0, W_out=W_out)
    return score(Cell(vanilla_step, p, carries=["h"]), HOLD.lasting(steps))


print("    U   as it was   retuned   retuned, at 300 steps")
for U in (0.99, 0.996, 1.0, 1.004, 1.01):
    retuned = 50 / U**149
    trio = error_with(U, 50, 150), error_with(U, retuned, 150), error_with(U, retuned, 300)
    print(f"{U:5}", *(f"{error:10.2f}" for error in trio))

# %% tags=["claim"]
assert (
    error_with(1, 50, 150) < PASS_MARK and min(error_with(u, 50, 150) for u in (0.99, 1.01)) > 0.5
)
for u in (0.99, 0.996, 1.004, 1.01):
    assert error_with(u, 50 / u**149, 150) < PASS_MARK < error_with(u, 50 / u**149, 300)

# %%
reveal(
    "left at 0.99",
    lambda: (
        f"Only {0.99**149:.0%} is left, and the relative error is {error_with(0.99, 50, 150):.2f}."
    ),
    "Losing 1% sounds harmless, but it happens 149 times.",
)

# %% [markdown]
r"""
A change of 1% in $U$ makes the cell fail. Retuning fixes it, but only for one length. So one vanilla unit **can represent** the answer, with its weights finely balanced against each other, and it **did not learn** it. Training would have to find that balance, guided by a gradient that vanishes or explodes as soon as $U$ is far from 1.

## Add, don't overwrite

The vanilla step rewrites its whole state every time, so even keeping a value needs exact weights. Suppose that we make keeping the default, and let the input only *add* to the state. In the diagram, follow the thick line from left to right.
"""

# %%
viz.draw_cell("")

# %% [markdown]
r"""
$$\G_t = \tanh(W_c \, x_t) \qquad\qquad c_t = c_{t-1} + \G_t \qquad\qquad h_t = \tanh(c_t)$$

The memory is now $c$, the **cell state**. What the input offers to add is $\G$, the **candidate**. The hidden state $h$ is what the cell shows to the output layer. It is $c$ passed through $\tanh$, because a sum can grow without limit. All three have one entry for each unit, and $W_c$ has shape (hidden, input). We will call this cell the *adder*.

Take care over one traditional name: $W_c$ makes the candidate $\G$, and not $c$ itself.

There is no matrix on the thick line, and no $\tanh$. The one that makes $h$ is on a side branch, and its result is never fed back. So the derivative of $c_t$ with respect to $c_{t-1}$ is exactly 1, whatever the weights are, and the gradient goes back along the line unchanged.

## Set it by hand

Only two weights matter. Get the error under the threshold, and then under 0.01. Press *Another sequence* to see other values. Why does it help to make `W_c[value]` small?
"""

# %%
viz.cell_bench(HOLD, ["W_c[value]", "W_out"], W_c=[3, 0, 0], W_out=2)

# %% [markdown]
r"""
Whatever you choose, $c$ stays perfectly level. But the value passes through two $\tanh$s, which are straightest near zero, so it is best written small and scaled up at the end.

### Exercise: `hold_weights`

Copy your setting from the line under the widget.
"""


# %% tags=["exercise"]
def hold_weights():
    """Return hand_set(W_c=[..., 0, 0], W_out=...), with numbers that solve hold."""
    raise NotImplementedError


hold_weights = checked(hold_weights)

# %% [markdown]
r"""
:::Hint
Near zero, $y$ is about `W_c[value] * W_out` times the value. Make that product a little over 1.
:::
"""

# %% [markdown]
r"""
## Write the step

We write the steps of these four lessons in PyTorch, so that autograd can train your own code. A step returns all its **signals** by name, so that we can look at any of them afterwards.

### Exercise: `adder_step`
"""


# %% tags=["exercise"]
def adder_step(x, c_prev, p):
    """Return a dict with the keys "g", "c" and "h", each a tensor (batch, hidden).

    x: (batch, input)    c_prev: (batch, hidden)    p["W_c"]: (hidden, input)
    """
    raise NotImplementedError


adder_step = checked(adder_step)

# %% [markdown]
r"""
:::Hint
It is one line for each equation, with `torch.tanh`. As in lesson 02, $W_c \, x$ is written `x @ p["W_c"].T`.
:::
"""

# %% [markdown]
r"""
Here is your step, with your weights, on a sequence ten times as long.
"""

# %%
by_hand = Cell(adder_step, hold_weights(), carries=["c"])
short, long = score(by_hand, HOLD), score(by_hand, HOLD.lasting(1500))
print(f"relative error at 150 steps: {short:.3f}, and at 1,500: {long:.3f}")

# %% tags=["claim"]
assert long < 1.5 * PASS_MARK

# %% [markdown]
r"""
The length makes no difference. With zero input the candidate is exactly 0, and adding 0 changes nothing.

## Can training find it?

We start seven adders from random weights, and train them exactly as we trained the vanilla RNN. (`random_weights` takes the letters of a cell's gates, and so far there are none.)
"""

# %%
adders = [Cell(adder_step, random_weights("", seed), carries=["c"]) for seed in seeds]
adder_errors = train_together(adders, HOLD, updates=135, seed=SEED)

# %% tags=["claim"]
assert max(adder_errors) < PASS_MARK

# %% tags=["trained"]
for cell, error in zip(adders, adder_errors):
    write, read = cell.params["W_c"][0, 0].item(), cell.params["W_out"].item()
    print(
        f"error {error:.3f}   W_c[value] {write:5.2f}   W_out {read:5.2f}   product {write * read:.2f}"
    )

# %% tags=["claim"]
for found in (adder.params for adder in adders):
    assert abs(found["W_c"][0, 0]) < 0.8 and 0.95 < found["W_c"][0, 0] * found["W_out"] < 1.4

# %% [markdown]
r"""
Every seed passes. In each, `W_c[value]` is smaller than `W_out`, and their product is a little over 1. Flipping both signs gives the same answers.

## The same cell reads text

A cell that adds can count. Give your hand-set cell a value of $+1$ for each opening bracket, $-1$ for each closing one, and 0 for anything else.
"""


# %%
def bracket_inputs(char):
    return [(char == "(") - (char == ")"), 0, 0]  # value, mark, ask


formula = "area = (pi * (outer ** 2 - (outer - (wall + gap)) ** 2)) / (2 * n)"
explore(by_hand, formula, signal="g", encoder=bracket_inputs)

# %% [markdown]
r"""
The text is coloured by the candidate $\G$, which is zero except at brackets. Colour it by $c$ to see the depth of nesting. Delete a closing bracket, and $c$ no longer comes back to zero. `trace` gives the signals as `(time, batch, hidden)` arrays. Dividing $c$ by one bracket's candidate gives the depth.
"""

# %%
run = trace(by_hand, formula, encoder=bracket_inputs)
depth = run["c"][:, 0, 0] / run["g"][formula.index("("), 0, 0]

print(formula, "".join(str(round(level)) for level in depth), sep="\n")

# %% tags=["claim"]
assert np.allclose(depth, np.cumsum([bracket_inputs(char)[0] for char in formula]), atol=1e-4)

# %% [markdown]
r"""
## Where it breaks

So far, everything that the cell should ignore has been zero. (That is why the candidate has no bias yet: it would be added at every step.) Real text is not like that.

**Predict.** Now the marked value comes among 39 other random values. What relative error will your cell have?
"""

# %%
guess("adder among others")

# %%
from rnnlib.tasks import SELECT

viz.plot_run(
    by_hand,
    SELECT,
    caption="Forty values, one of them marked, with the cell state, the answer and the target.",
)

# %% tags=["claim"]
assert score(by_hand, SELECT) > 1

# %%
reveal(
    "adder among others",
    lambda: f"It is {score(by_hand, SELECT):.1f}, which is worse than always answering 0.",
    "The error can exceed 1. This cell answers with the sum of all forty values.",
)

# %% [markdown]
r"""
## Recap

A vanilla RNN overwrites its state, and can hold an amount only with finely balanced weights. A cell state is changed only by adding, so it holds by default, and its gradient goes back unchanged. The price is that it cannot ignore anything.

**1.** Why not keep the memory itself bounded, with $c_t = \tanh(c_{t-1} + \G_t)$?

:::Answer
That is the vanilla RNN with $U = 1$. The $\tanh$ would shrink the memory a little at every step, and the gradient with it.
:::

**2.** With brackets nested 50 deep, is the count still right in $c$? Can the output layer tell 50 from 51?

:::Answer
The count in $c$ is right. But $h = \tanh c$ is almost exactly 1 for both, so the output layer cannot tell them apart until enough brackets have closed.
:::

**The original paper.** Hochreiter and Schmidhuber, *Long Short-Term Memory* (1997), call this line the *constant error carousel*. We build in a different order: their cell had two gates from the start.
"""

# %%
from rnncourse.lesson import progress

progress(6)
