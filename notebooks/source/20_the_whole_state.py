# %% [markdown]
r"""
# 20. The whole state

**What does a memory look like, when you see all the units at once?**

In this lesson the whole state becomes one moving point. You will find where it comes to rest, and see that a vanilla RNN and an LSTM hold a memory in different ways. Then you will probe a large network, and work out the task of an unknown one.

*Two sittings of about 45 minutes, after lesson 10.*

## Warm-up

**1.** A gradient goes back through 40 steps, and each step multiplies it by 0.5. Roughly how much of it arrives?

:::Answer
$0.5^{40}$, which is about $10^{-12}$. This is the vanishing gradient of lesson 05.
:::

**2.** What must the forget gate and the input gate be, for a cell state to stay exactly as it is?

:::Answer
$\F = 1$ and $\I = 0$. Then $c_t = \F \, c_{t-1} + \I \, \G$ is $c_{t-1}$, whatever value that has.
:::
"""

# %%
from functools import partial

import numpy as np
import torch
from torch import nn

import rnnlib
from rnncourse.gates import hand_set
from rnncourse.lesson import checked, diagram, guess, reveal
from rnnlib import Cell, explore, probe, trace, viz
from rnnlib.nn.cells import forget_gate_step, vanilla_step  # from lessons 08 and 02
from rnnlib.tasks import SWITCH_TOKENS, switch_batch

np.set_printoptions(precision=2, suppress=True, sign=" ")
SEED = 0  # decides every random draw below; try another
VIEWS = ["text", "space"]  # for the explorer

# %% [markdown]
r"""
## The state is a point

A state of two units is two numbers, so it is a point in a plane. Each character moves the point. The **state space** has one axis for each unit.
"""

# %%
diagram("state_space")

# %% [markdown]
r"""
Remembering is what a network does while nothing happens. So we give it the same input again and again, and ask where the point goes. With the input held constant, a step is a function of the state alone, which we call $F$. A state with $F(h) = h$ does not move, and is called a **fixed point**.

Start with one unit and no input, so that $U$ is a single number, $w$:

$$F(h) = \tanh(w \, h)$$

With $w = 0.6$ the state 0.5 goes to 0.29, then to 0.17, and on towards the fixed point at 0. Every other state ends there too, so this unit forgets everything.

**Predict.** We set $w = 2$, and start from 0.01, from 0.3 and from 0.9. Where will the three be after 50 steps?
"""

# %%
guess(
    "where the latch ends",
    "All at zero, as before",
    "All at one value above zero",
    "Each at a value of its own",
)


# %%
def settle(h, w, steps):
    for _ in range(steps):
        h = np.tanh(w * h)
    return h


ends = settle(np.array([0.01, 0.3, 0.9]), w=2, steps=50)
ends

# %% tags=["claim"]
assert np.allclose(ends, 0.9575, atol=1e-3)
assert np.allclose([settle(0.5, 0.6, n) for n in (1, 2, 50)], [0.29, 0.17, 0], atol=0.005)

# %%
reveal(
    "where the latch ends",
    lambda: f"They end at {ends[0]:.2f}, {ends[1]:.2f} and {ends[2]:.2f}.",
    "You might expect each to keep a value of its own, since that is what a memory should do. But this unit keeps only the sign of where it began.",
)

# %% [markdown]
r"""
The fixed points are where the curve $F(h)$ crosses the diagonal. To follow the state, go up or down to the curve, which gives the new $h$. Then go across to the diagonal, which makes that the old $h$, and repeat.
"""

# %%
diagram("cobweb")

# %% [markdown]
r"""
A fixed point that draws in the states near it is **stable**, and is also called an **attractor**. With $w = 2$ there are two. Zero is still a fixed point, but now it is **repelling**: it pushes its neighbours away. Here is where a state ends, for every $w$ up to 3.
"""

# %%
ws = np.linspace(0, 3, 301)
viz.plot_lines(
    {f"starting at {start}": settle(start, ws, steps=2000) for start in (0.1, 0, -0.1)},
    at=ws,
    x="w",
    y="h after 2,000 steps",
    caption="Up to w = 1, every start ends at zero. Above 1, the one fixed point becomes three.",
)

# %% tags=["claim"]
assert (
    settle(0.1, ws[ws < 0.995], 2000).max() < 1e-6 < 0.1 < settle(0.1, ws[ws > 1.005], 2000).min()
)

# %% [markdown]
r"""
At $w = 1$, one fixed point becomes three. Such a change is called a **bifurcation**. Above it, the unit can hold one bit for ever. This is the latch of lesson 02.

In the next unit, `(` pushes the state up, `)` pushes it down, and a dot adds nothing. The arrows show what a dot does, and are called the *flow*. Run the cell with `w = 0.6`, and then with 1.1 and 2. Can you find a $w$ so large that `)` no longer turns the switch off?
"""

# %%
w = 2.0
latch = Cell(vanilla_step, hand_set(W=[0, 2.5, -2.5], U=w, b=0), carries=["h"])
explore(latch, "(.........).........", encoder=list(".()"), views=VIEWS, flow=".")

# %% tags=["claim"]
for tried, stays_on in ((2.0, False), (2.4, False), (2.6, True)):
    unit_cell = Cell(vanilla_step, hand_set(W=[0, 2.5, -2.5], U=tried, b=0), carries=["h"])
    assert (trace(unit_cell, "(....)....", encoder=list(".()"))["h"][-1].item() > 0) == stays_on

# %% [markdown]
r"""
:::Answer
From about $w = 2.6$. The state is then close to 1, so it adds about 2.6 to the sum, and the bracket takes away only 2.5. To change a memory, an input must push the state past the fixed point in the middle.
:::
"""

# %% [markdown]
r"""
## Two switches

Now let training choose the weights. The task has two switches: `(` and `)` turn the first on and off, and `[` and `]` the second. A dot changes nothing. After each character, the network must say which switches are on.

We use a vanilla RNN with only two units, so that we can see all of its state.
"""


# %%
def train(layer, make_batch, updates, lr, scored=slice(None), snapshots=None):
    """Train a layer with a new output layer. Return its accuracy at the scored steps."""
    head = nn.Linear(layer.hidden_size, 2)
    weights = [*layer.parameters(), *head.parameters()]
    optimizer = torch.optim.Adam(weights, lr=lr)
    for update in range(updates):
        inputs, targets = map(torch.tensor, make_batch(32))
        logits = head(layer(inputs)[0])
        loss = nn.functional.binary_cross_entropy_with_logits(logits[scored], targets[scored])
        if snapshots is not None and update % 5 == 0:
            snapshots.take(update, loss)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
    inputs, targets = map(torch.tensor, make_batch(500))
    return ((head(layer(inputs)[0]) > 0) == targets)[scored].float().mean().item()


# %% [markdown]
r"""
A network this small sometimes gets stuck, so we train three, and keep the one with the middle accuracy.
"""

# %% tags=["trained", "first-sitting"]
torch.manual_seed(SEED)
rng, runs = np.random.default_rng(SEED), []
for _ in viz.progress_bar(range(3)):
    layer = nn.RNN(len(SWITCH_TOKENS), 2)
    copies = rnnlib.Snapshots(layer)
    accuracy = train(layer, partial(switch_batch, 30, seed=rng), 251, lr=0.03, snapshots=copies)
    runs.append((accuracy, copies))

snapshots = sorted(runs, key=lambda run: run[0])[1][1]
switches = snapshots[-1]
print("accuracy:", *(f"{accuracy:.0%}" for accuracy, _ in runs))

# %% tags=["claim"]
assert np.median([accuracy for accuracy, _ in runs]) > 0.99

# %% [markdown]
r"""
Press **Play**, and then type brackets and dots of your own. Watch where the point waits during the dots, and which way each bracket moves it.
"""

# %% tags=["first-sitting"]
typed = "....(....[....)....]....[....(...."
explore(switches, typed, encoder=list(SWITCH_TOKENS), views=VIEWS)

# %% [markdown]
r"""
## Finding the fixed points

Running the network shows only the attractors, since the state moves away from every other fixed point. To find them all, we must solve $F(h) = h$. While the input is a dot, $W x$ is a constant, so we count it as part of the bias $b$:

$$F(h) = \tanh(U h + b)$$

Suppose that we make a small change $d$ to $h$. The next state changes by about $J d$, where $J$ is the **Jacobian** of lesson 05. It is $U$, with each row scaled by its unit's derivative of $\tanh$:

$$F(h + d) \approx F(h) + J d \qquad\qquad J = \text{diag}\big(1 - F(h)^2\big) \, U$$

### Exercise: `jacobian_at`
"""


# %% tags=["exercise"]
def jacobian_at(h, U, b):
    """Return the Jacobian of F at `h`, (hidden, hidden). `h` and `b` are (hidden,)."""
    raise NotImplementedError


jacobian_at = checked(jacobian_at)

# %% [markdown]
r"""
:::Hint
Here `h` is a single vector, so the step is `np.tanh(U @ h + b)`. `np.diag` puts a vector on the diagonal of a matrix of zeros.
:::
"""

# %% [markdown]
r"""
Our $h$ is only a guess, and we want the correction $d$ that makes $h + d$ a fixed point. So we ask for $F(h) + J d = h + d$, and collect the terms in $d$. With $I$ for the identity matrix,

$$(I - J) \, d = F(h) - h .$$

Try it on the latch, from $h = 0.1$. There $F(h) = 0.197$ and $J = 1.92$, so $d = 0.097 / (1 - 1.92) = -0.106$. The network would move away from zero, but the correction takes us almost exactly to it. Repeating the correction is **Newton's method**.

### Exercise: `find_fixed_point`

`np.linalg.solve(A, y)` returns the vector $d$ for which $A d = y$.
"""


# %% tags=["exercise"]
def find_fixed_point(h, U, b, rounds):
    """Correct `h` by Newton's method, `rounds` times, and return it."""
    raise NotImplementedError


find_fixed_point = checked(find_fixed_point)

# %% [markdown]
r"""
:::Hint
In each round, work out $F(h) - h$ and the Jacobian at the present `h`. Solve for $d$, and add it to `h`. `np.eye(len(h))` is $I$.
:::
"""

# %% [markdown]
r"""
### Which of them are stable?

At a fixed point, each step multiplies a small change by the same $J$. Suppose that $J$ has 2 and 0.5 on its diagonal, and zeros elsewhere. A change along the first axis then doubles at each step, and one along the second is halved. Such factors are the **eigenvalues** of $J$, and their directions need not be the axes. A change shrinks if its eigenvalue's size is below 1, and grows if it is above 1. With two units, that gives three kinds of point.
"""

# %%
diagram("stability")

# %% [markdown]
r"""
### Exercise: `unstable_directions`

`np.linalg.eigvals(J)` returns the eigenvalues. One may be negative, which flips the change at each step. If $J$ also rotates the change, the eigenvalues are complex numbers. `np.abs` gives the size of either kind.
"""


# %% tags=["exercise"]
def unstable_directions(J):
    """Return the number of eigenvalues of `J` that make a small change grow."""
    raise NotImplementedError


unstable_directions = checked(unstable_directions)

# %% [markdown]
r"""
:::Hint
Only the size matters. Compare the array of sizes with 1, and count the true entries.
:::
"""

# %% [markdown]
r"""
We start your search from 400 places on a grid, and keep each different point at which it succeeds.
"""

# %%
grid = [np.array([x, y]) for x in np.linspace(-1, 1, 20) for y in np.linspace(-1, 1, 20)]

# %% [markdown]
r"""
**Predict.** While it reads dots, how many fixed points does the network of two switches have, of all kinds together?
"""

# %%
guess("fixed points of two switches")

# %% tags=["trained", "first-sitting"]
W, U, b_x, b_h = (weights.detach().double().numpy() for weights in switches.parameters())
b = W[:, SWITCH_TOKENS.index(".")] + b_x + b_h

points = []
for start in grid:
    h = find_fixed_point(start, U, b, rounds=12)
    is_fixed = np.abs(np.tanh(U @ h + b) - h).max() < 1e-9
    if is_fixed and not any(np.allclose(h, known, atol=1e-4) for known in points):
        points.append(h)

for h in sorted(points, key=lambda h: unstable_directions(jacobian_at(h, U, b))):
    J = jacobian_at(h, U, b)
    kind = ["stable", "saddle", "repelling"][unstable_directions(J)]
    print(f"{kind:10} at {h}   sizes of the eigenvalues {np.abs(np.linalg.eigvals(J))}")

# %% tags=["claim"]
counts = [unstable_directions(jacobian_at(point, U, b)) for point in points]
assert np.bincount(counts).tolist() == [4, 4, 1]
by_library = probe.fixed_points(switches, ".", starts=grid, encoder=list(SWITCH_TOKENS))
assert len(by_library) == 9
assert all(any(np.allclose(p.state, own, atol=1e-6) for own in points) for p in by_library)
assert max(abs(p.eigenvalues[0]) for p in by_library if p.is_stable) < 0.8

# %%
reveal(
    "fixed points of two switches",
    lambda: f"Your search finds {len(points)}.",
    "Four is a natural guess, with one for each setting of the switches. Those are the stable ones, and there are others between them.",
)

# %% [markdown]
r"""
:::Why
There is one attractor for each of the four things that the network may have to remember. Between two neighbours lies a **saddle**, on the border where states stop going to one attractor and start going to the other. A bracket works by pushing the state across such a border. Where the borders cross is a repelling point.
:::
"""

# %% [markdown]
r"""
The next explorer draws those points at any moment of training. Drag along the loss curve from its start, and count the attractors as you go.
"""

# %% tags=["first-sitting"]
explore(snapshots, typed, encoder=list(SWITCH_TOKENS), views=VIEWS, flow=".")

# %% tags=["claim"]
at_first = probe.fixed_points(snapshots[0], ".", starts=grid, encoder=list(SWITCH_TOKENS))
assert sum(point.is_stable for point in at_first) == 1

# %% [markdown]
r"""
The untrained network has one attractor, so it forgets everything. New attractors appear in bifurcations, and saddles appear with them. **A vanilla RNN holds a lasting memory by resting in one of several attractors.**
"""

# %% [markdown]
r"""
---

**This is the place for a break.** When you come back, run the next cell first. It brings back your answers and variables in a few seconds.
"""

# %%
from rnncourse.lesson import catch_up

catch_up(after="unstable_directions")

# %% [markdown]
r"""
## A line of fixed points

After `(((` and `))`, one bracket is still open. To count brackets as it holds its switches, a network would need an attractor for every depth.

A cell state needs none. With $\F = 1$ and nothing written, its step is $F(c) = c$, so *every* value is a fixed point. Here is the cell of lesson 08, with both gates fixed at 1. It adds a fixed amount for `(`, and subtracts it for `)`. Play the text, and watch the point stay wherever a bracket leaves it.
"""

# %%
counting = hand_set(W_c=[0, 0.55, -0.55], W_i=[0, 0, 0], b_i=1000, W_f=[0, 0, 0], b_f=1000)
counter = Cell(forget_gate_step, counting, carries=["c"])

nested = "(...(...(...)...)..."
explore(counter, nested, encoder=list(".()"), signal="c", views=VIEWS, state="c", flow=".")

# %% [markdown]
r"""
`probe.fixed_points` does a search like yours, for any cell. It also lists *slow* points, which move very little. We try a forget gate of exactly 1, and then of 0.99.
"""

# %% tags=["rounding"]
leaky = Cell(forget_gate_step, counting | hand_set(b_f=4.6), carries=["c"])  # f = 0.99
for cell in (counter, leaky):
    print(probe.fixed_points(cell, ".", starts=[[0.5], [1.5]], encoder=list(".()")))

# %% tags=["claim"]
level, sloping = (
    probe.fixed_points(each, ".", starts=[[0.5], [1.5]], encoder=list(".()"))
    for each in (counter, leaky)
)
assert len(level) > 3 and {point.kind for point in level} == {"marginal"}
assert len(sloping) == 1 and abs(sloping[0].eigenvalues[0] - 0.99) < 1e-3
assert abs(trace(counter, nested, encoder=list(".()"))["c"][-1].item() - 0.5) < 0.01

# %% [markdown]
r"""
The first search finds a fixed point wherever it looks. Each is **marginal**: its eigenvalue is 1, so a change neither grows nor shrinks. Together they form a **line of fixed points**, and the position along it stores the count.

In the second, only zero is truly fixed. But its eigenvalue is the forget gate, 0.99, so the state drifts there very slowly. **An LSTM can hold a memory as a position along a line on which the state hardly moves.** Once its gates read $h$, it can also make attractors, as a vanilla RNN does.
"""

# %%
diagram("valleys")

# %% [markdown]
r"""
## Which is harder to learn?

Our network learned its switches easily, because some questions came straight after a bracket, and needed no long gradient. Now it reads six random characters, then a gap of 40 dots, and is asked only at the end.

We try four networks of eight units. Two have PyTorch's usual starting weights. The other two begin with their kind of memory already built: a vanilla RNN with $U = 2 I$, so that each unit is a latch, and an LSTM with forget gates near 1 and input gates near 0, so that each unit has a line.
"""


# %%
@torch.no_grad()
def new_layer(name):
    layer = (nn.LSTM if "LSTM" in name else nn.RNN)(len(SWITCH_TOKENS), 8)
    if name == "RNN with attractors":
        layer.weight_hh_l0[:] = 2 * torch.eye(8)
    if name == "LSTM with lines":
        layer.bias_hh_l0[:8], layer.bias_hh_l0[8:16] = -4, 4  # the input and forget gates
    return layer


def final_accuracy(name, gap, seed):
    torch.manual_seed(seed)
    draws = np.random.default_rng(seed)
    make_batch = partial(switch_batch, 6, seed=draws, dots=0.2, gap=gap)
    return train(new_layer(name), make_batch, updates=120, lr=0.05, scored=-1)


# %% [markdown]
r"""
**Predict.** Guessing gets about half of the switches right. With the gap of 40, which networks will usually do much better than that?
"""

# %%
guess(
    "learning across a gap",
    "The LSTMs, of both kinds",
    "The two with a built-in memory",
    "Only the LSTM with lines",
    "Only the RNN with attractors",
)

# %%
names = ["usual RNN", "RNN with attractors", "usual LSTM", "LSTM with lines"]
no_gap, long_gap = {}, {}
for name in viz.progress_bar(names):
    no_gap[name] = final_accuracy(name, 0, SEED)  # a control: is the task easy without the gap?
    long_gap[name] = [final_accuracy(name, 40, SEED + k) for k in range(5)]

# %% tags=["trained"]
print(f"{'':20} no gap    gap of 40, five seeds")
for name in names:
    print(f"{name:20} {no_gap[name]:6.0%}  ", *(f"{each:5.0%}" for each in long_gap[name]))

# %% tags=["claim"]
assert min(no_gap.values()) > 0.75
assert max(np.median(long_gap[each]) for each in names[:3]) < 0.65
assert np.median(long_gap["LSTM with lines"]) > 0.68

# %%
reveal(
    "learning across a gap",
    lambda: (
        "The median accuracies are: "
        + ", ".join(f"{name} {np.median(scores):.0%}" for name, scores in long_gap.items())
        + "."
    ),
    "It seems that any built-in memory should help. But to learn what to write, a network needs a gradient that reaches back to the brackets.",
)

# %% [markdown]
r"""
Learning one switch of the two would give 75%.

The fixed points explain the table. An attractor is safe from noise, because it undoes every small change. But a gradient *is* the effect of a small change. It goes back through the same Jacobians, so the eigenvalues that protect the memory also shrink the gradient.

For an untrained network of each kind, we find the fixed point to which the dots lead, and take its largest eigenvalue. Crossing the gap multiplies a gradient by at most about that eigenvalue to the power 40.
"""

# %% tags=["trained"]
largest = {}
for name in names:
    torch.manual_seed(SEED)
    untrained, tokens = new_layer(name), list(SWITCH_TOKENS)
    path = trace(untrained, "(" + "." * 40, encoder=tokens)
    last = np.hstack([path[signal][-1] for signal in "hc" if signal in path])
    point = probe.fixed_points(untrained, ".", starts=last, encoder=tokens)[0]
    largest[name] = abs(point.eigenvalues[0])
    print(f"{name:20} eigenvalue {largest[name]:.2f}, over 40 steps {largest[name] ** 40:.0e}")

# %% tags=["claim"]
assert max(largest[each] ** 40 for each in names[:3]) < 1e-3 < 0.1 < largest[names[3]] ** 40

# %% [markdown]
r"""
The usual RNN has a single attractor, so it forgets the brackets. The one with many attractors can hold a state, but $\tanh$ is nearly flat there, so its gradient vanishes too, and it cannot correct what it writes. A vanilla RNN **can represent** the answer, as our two units showed, but **did not learn** it.

On the line, an eigenvalue near 1 keeps the state *and* the gradient. The usual LSTM fails, since its forget gates start near 0.5. But a large forget bias keeps the eigenvalue near 1 for any value of $c$. A vanilla RNN gets that only near $h = 0$, and with exact weights, such as the orthogonal ones of lesson 05.

## A state with 256 units

`tolstoy` is an LSTM of 256 units, trained to predict the next character of *War and Peace*. It reads `FERRY`, a story that it has never seen.

We cannot draw 256 axes, so we draw a **projection** on to a plane. The first **principal component** is the direction along which the states vary most. The second is the best direction at right angles to the first, and so on. Press **Play**, and watch what the point does in each word.
"""

# %%
from rnnlib.text import FERRY

model = rnnlib.load("tolstoy")
explore(model, FERRY[:162], views=VIEWS)

# %% [markdown]
r"""
Each word is a loop, which starts and ends where the spaces lie. But how much of the state does such a picture show? We add up the **variance** along each of the 256 principal components.
"""

# %% tags=["rounding"]
hs = trace(model, FERRY)["h"][:, 0]  # (time, 256)
variances = np.linalg.svd(hs - hs.mean(axis=0), compute_uv=False) ** 2 / len(hs)
shown = np.cumsum(variances) / variances.sum()
print(f"Two components hold {shown[1]:.0%} of the variance. 90% takes {np.sum(shown < 0.9) + 1}.")

# %% tags=["claim"]
assert 0.2 < shown[1] < 0.3 and 80 < np.sum(shown < 0.9) < 130

# %% [markdown]
r"""
The picture hides about three quarters of the variance, so two points that look close may be far apart. It is better to look for the direction that answers one question.

### A linear probe

A fact needs no unit of its own. It can lie along a direction that mixes many.
"""

# %%
diagram("probe_direction")

# %% [markdown]
r"""
A **linear probe** looks for that direction. We write down the fact as one number for each character, and fit a vector $v$ so that the **score** $h \cdot v$ follows it as closely as possible. We fit on the first half of the story. On the second half we measure the **correlation** between the score and the fact, which is 0 for no relation and 1 for a perfect match.

With 256 weights to choose, a probe may find a fact that the network never learned. So we need a **control**: the same probe on an *untrained* network. We also give the correlation of the best single unit.
"""


# %%
def position_in_word(text):
    counts = [0]
    for char in text:
        counts.append(counts[-1] + 1 if char.isalpha() else 0)
    return counts[1:]


facts = {
    "inside quotes": probe.inside_quotes,
    "a space comes next": probe.matching(r"\S(?= )"),
    "position in the word": position_in_word,
    "this is a vowel": probe.matching("[aeiou]"),
}

# %% [markdown]
r"""
**Predict.** On `tolstoy`, the probe's correlation will be above 0.7 for all four facts. For how many of them will it also be so on the untrained network?
"""

# %%
guess("probes on an untrained network", "None", "One", "Two", "Three or four")

# %% tags=["trained"]
probes = {name: probe.linear_probe(model, FERRY, fact, seed=SEED) for name, fact in facts.items()}

print(f"{'':21} best unit   probe   probe, untrained")
for name, fact in facts.items():
    unit = abs(probe.search(model, FERRY, fact, signal="h").trained[0].held_out)
    print(f"{name:21} {unit:9.2f} {probes[name].held_out:7.2f} {probes[name].untrained:7.2f}")

# %% tags=["claim"]
assert min(found.held_out for found in probes.values()) > 0.7
assert [found.untrained > 0.85 for found in probes.values()] == [False, False, True, True]
assert (
    probes["inside quotes"].untrained < 0.4 and 0.4 < probes["a space comes next"].untrained < 0.65
)
best_units = [probe.search(model, FERRY, each, signal="h").trained[0] for each in facts.values()]
assert abs(best_units[0].held_out) > 0.85 and abs(best_units[1].held_out) < 0.5

# %%
reveal(
    "probes on an untrained network",
    lambda: (
        "It is for these: "
        + ", ".join(name for name, found in probes.items() if found.untrained > 0.7)
        + "."
    ),
    "Random weights know no English, so “none” sounds right. But they still carry the last few characters, and some facts need no more than that.",
)

# %% [markdown]
r"""
:::Why
The two highest correlations mean the least. Any network that receives a vowel has it in its state, and the position in a word can be estimated from the last few characters. Quotation marks are different: the untrained network scores low, and one unit holds that fact almost alone.

No single unit says well whether a space comes next, but a direction does, and clearly better than in the control.
:::
"""

# %% [markdown]
r"""
Here is the state again, with the horizontal axis along the direction for "a space comes next". The coloured points are those after which a space really comes.
"""

# %%
question = "a space comes next"
v = probes[question].direction
explore(model, FERRY[:162], views=VIEWS, axes=v, properties={question: facts[question]})

# %% [markdown]
r"""
### Does the network use it?

A probe shows that *we* can read a fact from the state. To learn whether the network does, we must change the state and see what happens. That is an **intervention**. We will take states from the middle of words, and give each the score that is usual at the end of a word, while changing it as little as we can.

### Exercise: `move_to_score`

The shortest way to change the score is to move along the direction itself, which may have any length. Work out how far.
"""


# %% tags=["exercise"]
def move_to_score(hs, direction, score):
    """Move each row of `hs` along `direction`, so that `row @ direction` becomes `score`.

    hs: (states, hidden)    direction: (hidden,)    Return a new array, (states, hidden).
    """
    raise NotImplementedError


move_to_score = checked(move_to_score)

# %% [markdown]
r"""
:::Hint
Write the new state as $h + a v$, for a number $a$. What is its score? Set that equal to `score`, and solve for $a$. Each row needs its own $a$.
:::
"""

# %% [markdown]
r"""
We give the moved states to the output layer, and read the probability of a space. As a control, we also move them just as far in 20 random directions.

**Predict.** In the middle of a word, the network gives a space about 3%. At the end of one, it gives far more. What will it give for the moved states?
"""

# %%
guess(
    "moved along a probe",
    "Still about 3%, as before",
    "More: between 5% and 30%",
    "Much more: well over 30%",
)


# %%
def space_probability(states):
    logits = model.read_out(torch.tensor(states, dtype=torch.float32))
    return logits.softmax(-1)[:, model.vocabulary.tokens.index(" ")].mean().item()


at_end = facts[question](FERRY) == 1
in_middle = probe.matching(r"\w(?=\w)")(FERRY) == 1
in_middle[: len(FERRY) // 2] = False  # leave out the half on which the probe was fitted
before = hs[in_middle]
after = move_to_score(before, v, score=(hs[at_end] @ v).mean())

# %% tags=["trained"]
distances = np.linalg.norm(after - before, axis=1, keepdims=True)
others = np.random.default_rng(SEED).normal(size=(20, len(v)))
controls = [space_probability(before + distances * u / np.linalg.norm(u)) for u in others]

print(f"untouched            {space_probability(before):.2f}")
print(f"along the direction  {space_probability(after):.2f}")
print(f"random directions    {min(controls):.2f} to {max(controls):.2f}")
print(f"real ends of words   {space_probability(hs[at_end]):.2f}")

# %% tags=["claim"]
assert 0.02 < space_probability(before) < 0.04
assert 1.6 * max(controls) < space_probability(after) < space_probability(hs[at_end]) / 4
assert 2 < space_probability(after) / space_probability(before) < 3

# %%
reveal(
    "moved along a probe",
    lambda: (
        f"It gives {space_probability(after):.0%}, and at real ends {space_probability(hs[at_end]):.0%}."
    ),
    "Our probe can no longer tell the moved states from real ends, so it seems that the network should not. But the network has its own way to read the state.",
)

# %% [markdown]
r"""
:::Why
Along the probe's direction a space becomes more than twice as likely, and random directions do almost nothing. So the output layer does use this direction. But a real end gives far more. It differs in many directions at once, and the probe chose only the one that was best for *reading* the fact.
:::
"""

# %% [markdown]
r"""
## A network to work out

This vanilla RNN of two units was trained on a secret task. It reads `a`, `b`, `c` and dots, and its output is a lamp, which is on near 1 and off near 0.

The lamp alone can mislead you, because two states may give the same output and still differ. So begin with the dot: how many attractors are there? Then set `flow` to each letter, and see where it sends each attractor.
"""

# %%
from rnncourse.mystery import mystery_network

mystery = mystery_network()
explore(mystery, "..a..b..c..b..c..c..a..c..b..a..", views=[*VIEWS, "outputs"], flow=".")

# %% [markdown]
r"""
### Exercise: `mystery_lamp`

Write the rule as ordinary Python, with no network in it.
"""


# %% tags=["exercise"]
def mystery_lamp(text):
    """Return an array with a number for each character: 1 if the lamp is then on, and else 0."""
    raise NotImplementedError


mystery_lamp = checked(mystery_lamp)

# %% [markdown]
r"""
:::Hint
Name the attractors, and make a table with a row for each of them and a column for each letter. To fill in an entry, type your way to that attractor, and then type the letter and a few dots. The lamp is on in only one row.
:::
"""

# %% tags=["claim"]
from rnnlib.probe.model import run_model

trial = "".join(np.random.default_rng(SEED).choice(list("...abc"), 2000))
adapted, trial_run = run_model(mystery, trial)
assert ((adapted.outputs(trial_run)[:, 0] > 0.5) == mystery_lamp(trial)).all()
assert sum(p.is_stable for p in probe.fixed_points(mystery, ".", starts=grid)) == 3

# %% [markdown]
r"""
## Recap

The state is a point, and a memory is a place where it can stay. A vanilla RNN stays in an attractor, whose eigenvalues below 1 remove noise and gradients alike. An LSTM can stay anywhere along a line, where an eigenvalue near 1 keeps both. In a large network, a probe finds a direction, a control says whether training put it there, and an intervention says whether it is used.

**1.** A fixed point has the eigenvalues 0.3 and -1.4. What kind is it, and could it hold a memory?

:::Answer
It is a saddle, since the size of -1.4 is above 1. It could not: almost any small change would grow, flipping at each step, until the state had left.
:::

**2.** We add a little noise to the state at each of 10,000 steps. Which keeps its memory better, the latch or the counter?

:::Answer
The latch. It undoes the noise as it arrives. The counter keeps the noise, which adds up until the count is wrong. That is the price of an eigenvalue of 1.
:::

**3.** A probe reads "the previous character was a comma" from a trained network, with a correlation of 0.95. What two things would you do before saying that the network has learned to use commas?

:::Answer
Run the same probe on an untrained network, which will probably do about as well. Then move the state along the direction, beside random directions, and see whether the predictions change.
:::

**The original papers.** Bengio, Simard and Frasconi, *Learning Long-Term Dependencies with Gradient Descent is Difficult* (1994), showed the conflict between latching a memory and learning it. The search for fixed points is from Sussillo and Barak, *Opening the Black Box* (2013). Maheswaranathan and others, *Reverse Engineering Recurrent Networks for Sentiment Classification Reveals Line Attractor Dynamics* (2019), found such lines in trained networks. For probes, see Alain and Bengio, *Understanding Intermediate Layers Using Linear Classifier Probes* (2016).
"""

# %%
from rnncourse.lesson import progress

progress(20)
