# %% [markdown]
r"""
# 06. The cell state

**How do you keep a number safe for 150 steps?**

Over the next four lessons we build the LSTM, one part at a time. Each time we begin with a task that our network fails, add the one part that it lacks, set that part's weights by hand, and then see whether training can find them too. To keep everything in view, the network has a single unit. One step of a recurrent network, taken as a part that can be swapped for another, is called a **cell**.

In this lesson you replace overwriting by adding. It is the most important idea in the LSTM, and the smallest.

*About 45 minutes.*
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

Each of the four lessons has a task, and all four tasks have the same three inputs at every step. The **value** is a number between $-1$ and $1$. The **mark** is 1 when that value matters. The **ask** is 1 when we want an answer. The cell answers with one number, $y_t = W_{\text{out}} h_t$.

In the task called **hold**, a value arrives at the first step, silence follows, and at the last step we ask for the value back. The real task lasts 150 steps. Here it is with five, one step to a row.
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
A latch will not do. It keeps only a sign, and here we need the amount.

Predicting a number, and not a class, is called **regression**. We score it by squared error, at the steps where `scored` is 1. To make the score easy to read, we divide it by the error of a baseline that always answers 0:

$$\text{relative error} = \frac{\sum \text{scored} \cdot (y - \text{target})^2}{\sum \text{scored} \cdot \text{target}^2}$$

A score of 0 is perfect, 1 is no better than saying nothing, and above 1 is worse. We count a task as solved below 0.05, our **pass mark**.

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
learner, optimizer = (
    Cell(vanilla_step, weights, carries=["h"]),
    torch.optim.Adam(weights.values(), 0.05),
)
for update in range(151):
    xs, wanted, counted = map(torch.tensor, HOLD.lasting(5).sample(batch_size=32, seed=update))
    loss = relative_error(answers(learner, xs), wanted, counted)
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
It starts at exactly 1, because its output layer starts at zero. One run can be lucky, so from now on we train seven seeds. `train_together` runs this same loop on a whole list of cells at once, with clipping and a falling learning rate. It returns each cell's error on new sequences.

**Predict.** We train seven cells on the five-step task, and seven on the real task of 150 steps. How many of the second seven will pass?
"""

# %%
guess("vanilla holds")

# %%
errors = {}
for steps in (5, 150):
    cells = [Cell(vanilla_step, random_vanilla_weights(seed), carries=["h"]) for seed in seeds]
    errors[f"{steps} steps"] = train_together(cells, HOLD.lasting(steps), updates=150, seed=SEED)

viz.plot_seeds(
    errors, caption="The relative error of each of seven vanilla RNNs, at 5 and 150 steps."
)

# %% tags=["claim"]
assert min(errors["5 steps"]) < PASS_MARK < min(errors["150 steps"])

# %%
reveal(
    "vanilla holds",
    lambda: (
        f"At 150 steps, {sum(error < 0.05 for error in errors['150 steps'])} pass. At 5 steps, {sum(error < 0.05 for error in errors['5 steps'])} do."
    ),
    "A few seems likely, since nothing happens in the extra steps. But every silent step still multiplies the state, and the gradient.",
)

# %% [markdown]
r"""
:::Why
One unit can learn the short task, and not the long one. As in lesson 05, that leaves a question: would no weights work, or did training not find them?
:::
"""

# %% [markdown]
r"""
Try the long task for yourself. In silence the step is $h_t = \tanh(U h_{t-1})$, so you need $U$ and $\tanh$ to leave $h$ alone 149 times in a row. `W[value]` is the entry of $W$ that multiplies the value.

There is a setting that passes. When you have found it, move $U$ a little either way.
"""

# %%
viz.cell_bench(HOLD, ["W[value]", "U", "W_out"], W=[0.5, 0, 0], U=0.98, b=0, W_out=2)

# %% [markdown]
r"""
:::A setting that passes
Make $U$ equal to 1. Write the value so faintly that it stays on the straight part of $\tanh$, with `W[value]` at 0.05, and turn `W_out` up to 21 to make up for that. Fainter still is better, and below we use 0.02 and 50.
:::

How exact must $U$ be? Below we move it a little, and score the cell three ways: with the other weights as they were, with `W_out` retuned to undo the factor $U^{149}$, and with that retuned cell on a sequence twice as long. `hand_set` turns plain numbers into a dict of tensors.
"""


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

# %% [markdown]
r"""
Away from $U = 1$, a change of less than one part in a hundred spoils the cell. Retuning rescues it, but only for that one length. So one vanilla unit **can represent** the answer, with its weights finely balanced against each other, and it **did not learn** it. Training would have to find that balance, guided by a gradient that vanishes or explodes as soon as $U$ is far from 1.

## Add, don't overwrite

The vanilla step rewrites its whole state every time, so merely keeping something is a balancing act. Suppose that we make keeping the default, and let the input only *add* to the state. In the diagram, follow the thick line from left to right, and see how little stands in its way.
"""

# %%
viz.draw_cell("")

# %% [markdown]
r"""
$$\G_t = \tanh(W_c \, x_t) \qquad\qquad c_t = c_{t-1} + \G_t \qquad\qquad h_t = \tanh(c_t)$$

The memory is now $c$, the **cell state**. What the input offers to add is $\G$, the **candidate**. The hidden state $h$ is what the cell shows to the output layer. It is $c$ passed through $\tanh$, because a sum can grow without limit. All three have one entry for each unit, and $W_c$ has shape (hidden, input). We will call this cell the *adder*.

Take care over one traditional name: $W_c$ makes the candidate $\G$, and not $c$ itself.

There is no matrix on the thick line, and no $\tanh$. The one that makes $h$ is on a side branch, and its result is never fed back. So the slope of $c_t$ with respect to $c_{t-1}$ is exactly 1, whatever the weights are, and the gradient goes back along the line unchanged. The balance that we had to find by hand is now built in.

## Set it by hand

Only two weights matter. Get the error under the pass mark, and then see if you can get it under 0.01. Press *Another sequence* a few times to see large values and small ones. Why does it help to make `W_c[value]` small?
"""

# %%
viz.cell_bench(HOLD, ["W_c[value]", "W_out"], W_c=[3, 0, 0], W_out=2)

# %% [markdown]
r"""
Whatever you choose, $c$ stays perfectly level. What is left is only to get the value in and out undistorted. It passes through two $\tanh$s, which are straightest near zero, so it is best written small and scaled up at the end.

### Exercise: `hold_weights`

Keep the setting that you found. The line under the widget is ready to copy.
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
**Predict.** Here is your step with the weights that you set for 150 steps. What will its error be at 1,500?
"""

# %%
guess(
    "ten times as long",
    "About the same",
    "About ten times as large",
    "Near 1: it will have forgotten",
)

# %%
by_hand = Cell(adder_step, hold_weights(), carries=["c"])
short, long = score(by_hand, HOLD), score(by_hand, HOLD.lasting(1500))
print(f"relative error at 150 steps: {short:.3f}, and at 1,500: {long:.3f}")

# %% tags=["claim"]
assert long < 1.5 * PASS_MARK

# %%
reveal(
    "ten times as long",
    lambda: f"It is {long:.3f}, against {short:.3f} at 150 steps.",
    "The tempting answer is “growth”, because in every network so far a small error built up with each step. Here the error is made once, on the way in and out.",
)

# %% [markdown]
r"""
:::Why
The length makes no difference. In silence the candidate is exactly 0, and adding 0 changes nothing, however often it is done.
:::
"""

# %% [markdown]
r"""
## Can training find it?

We start seven adders from random weights, and train them exactly as we trained the vanilla RNN. (`random_weights` takes the letters of a cell's gates, and so far there are none.)
"""

# %%
adders = [Cell(adder_step, random_weights("", seed), carries=["c"]) for seed in seeds]
adder_errors = train_together(adders, HOLD, updates=150, seed=SEED)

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
Every seed passes. They all write small and read large, with a product a little over 1. A seed may have both signs flipped, which comes to the same thing.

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
The text is coloured by the candidate $\G$, which is zero except at brackets. Now colour it by $c$, and you have the depth of nesting. Delete a closing bracket, and $c$ no longer comes back to zero. `trace` gives us the same signals as arrays, each `(time, batch, hidden)`.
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

We have been kind to this cell: everything that it should ignore has been zero. That is also why the candidate has no bias yet, since a bias would be added at every step of the silence. Real text is never silent. Here is the same cell when the marked value comes among others.
"""

# %%
from rnnlib.tasks import SELECT

viz.plot_run(
    by_hand,
    SELECT,
    caption="Forty values, one of them marked. The cell state wanders as it adds them all, "
    "and the answer misses the target.",
)

# %% tags=["claim"]
assert score(by_hand, SELECT) > 1

# %% [markdown]
r"""
It adds up everything, and the one value that matters is lost in the sum.

## Recap

A vanilla RNN overwrites its state, and can hold an amount only with finely balanced weights. A cell state is changed only by adding, so it holds by default, and its gradient goes back unchanged. The price is that it cannot ignore anything.

**1.** Why not squash the memory itself, with $c_t = \tanh(c_{t-1} + \G_t)$?

:::Answer
That is the vanilla RNN with $U = 1$. The $\tanh$ would shrink the memory a little at every step, and the gradient with it.
:::

**2.** Suppose that the candidate had a bias of 0.01. What would $c$ gain over 150 silent steps?

:::Answer
About 1.5, which is several times the value that you stored, and enough to push $h$ on to the flat part of $\tanh$.
:::

**3.** With brackets nested 50 deep, is the count still right in $c$? Can the output layer tell 50 from 51?

:::Answer
The count in $c$ is right. But $h = \tanh c$ is all but 1 for both, so the output layer cannot tell them apart until enough brackets have closed.
:::

**The original paper.** Hochreiter and Schmidhuber, *Long Short-Term Memory* (1997), call this line the *constant error carousel*. Our order of building is for teaching, and is not history's: their cell came with two gates from the start.
"""

# %%
from rnncourse.lesson import progress

progress(6)
