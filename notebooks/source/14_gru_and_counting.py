# %% [markdown]
r"""
# 14. The GRU, and counting

**Does an LSTM need both a forget gate and an input gate?**

In lesson 08, training made one gate shut whenever the other opened. So why not use one gate for both jobs? The **gated recurrent unit**, or GRU, does that. In this lesson you build it, and compare it with the LSTM.

*Two sittings of about 40 minutes, after lesson 11. Running every cell takes under half a minute.*

## Warm-up

**1.** A forget bias of 0 gives $\F = 0.5$, and one of 3 gives 0.95. For each, how much of a gradient goes 20 steps back along the cell state?

:::Answer
$0.5^{20}$ is a millionth, and $0.95^{20}$ is about a third. The direct path multiplies by the forget gates alone.
:::

**2.** You double an LSTM's number of units. How many times as many weights are in its matrices $U$?

:::Answer
Four times. Each of its four $U$ is `(hidden, hidden)`.
:::
"""

# %%
import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

from rnncourse.lesson import checked, diagram, guess, in_parallel, reveal
from rnnlib import Cell, explore, trace, viz
from rnnlib.scratch import gradient_errors, sigmoid

SEED = 0  # decides every random draw below; try another

# %% [markdown]
r"""
## Two counters

Here are two counters, each as small as we can make it. The first has separate gates, so it can keep everything *and* add. The second has one gate: it keeps 99% of its state, and so may write only 1%.

**Predict.** After 500 characters, the second counter holds 0.993. What will it hold after 1,000?
"""

# %%
guess("one gate counts")

# %%
for characters in (10, 500, 1000):
    two_gates = one_gate = 0.0
    for _ in range(characters):
        two_gates = two_gates + 0.01
        one_gate = 0.99 * one_gate + 0.01
    print(f"after {characters:4}:   two gates {two_gates:6.3f}   one gate {one_gate:.3f}")

# %% tags=["claim"]
assert 0.999 < one_gate < 1 and np.isclose(two_gates, 10)

# %%
reveal(
    "one gate counts",
    lambda: f"It holds {one_gate:.3f}, where the first counter holds {two_gates:.0f}.",
    "Twice the characters suggests about 2. But it also loses 1% of all that it holds at every step, and at 1 it loses as much as it adds.",
)

# %% [markdown]
r"""
:::Why
The second counter's new state is always a weighted mean of its old state and a candidate, and a mean of numbers up to 1 is never more than 1. So its steps shrink, and 500 looks much like 1,000.
:::
"""

# %% [markdown]
r"""
A trained network with many units might do better, so let us build one.

## The GRU

The GRU has no cell state and no output gate. Its only memory is $h$.
"""

# %%
diagram("gru")

# %% [markdown]
r"""
The **update gate** $z$ is the fraction of $h$ that is kept, and the candidate, here called $n$, fills the rest:

$$h_t = z_t \odot h_{t-1} + (1 - z_t) \odot n_t$$

There is one more gate. The **reset gate** $r$ decides how much the candidate may see of the old state. With $r = 0$, the candidate depends on the input alone, as if the text began here.

$$
\begin{aligned}
r_t &= \sigma(W_r \, x_t + U_r \, h_{t-1} + b_r) \\
z_t &= \sigma(W_z \, x_t + U_z \, h_{t-1} + b_z) \\
n_t &= \tanh\big(W_c \, x_t + b_c + r_t \odot u_t\big) \qquad \text{where } u_t = U_c \, h_{t-1} + b_u
\end{aligned}
$$

As in lesson 10, the subscript $c$ marks the candidate's weights. These are PyTorch's equations. Some papers have $z$ and $1 - z$ exchanged, or $r$ applied before $U_c$. All are GRUs, but their weights cannot be swapped.

### Exercise: `gru_step`
"""


# %% tags=["exercise"]
def gru_step(x, h_prev, p):
    """Return a dict with the keys "r", "z", "n" and "h", each (batch, hidden).

    `p` holds W_*, U_* and b_* for r, z and c, and also "b_u".
    """
    raise NotImplementedError


gru_step = checked(gru_step)

# %% [markdown]
r"""
:::Hint
The two gates are written just like the LSTM's. In the candidate, put brackets round `h_prev @ p["U_c"].T + p["b_u"]`, and multiply all of that by `r`.
:::
"""

# %% [markdown]
r"""
Now take the weights out of a `torch.nn.GRU`, and run both on the same input. `Cell` wraps your step, and `unroll` is the loop over time.
"""

# %%
from rnnlib.scratch.gru_steps import gru_from_torch_layout

torch.manual_seed(SEED)
built_in, rng = nn.GRU(3, 4).double(), np.random.default_rng(SEED)
p = gru_from_torch_layout({name: w.numpy() for name, w in built_in.state_dict().items()})
xs, h0 = rng.normal(size=(6, 2, 3)), np.zeros((2, 4))


def run(p):
    return Cell(gru_step, p, carries=["h"]).unroll(xs, [h0])


theirs, _ = built_in(torch.tensor(xs))
assert np.allclose([s["h"] for s in run(p)], theirs.detach(), atol=1e-12, rtol=0)
print("Every state agrees with PyTorch's to 12 decimal places.")

# %% [markdown]
r"""
## Its backward pass

The rules are those of lesson 11. Write $a_r$, $a_z$ and $a_c$ for the sums inside the two sigmoids and the tanh. In the equation for $h$, the gate $z$ is used twice: it multiplies $h_{\text{prev}}$, and with a minus sign it multiplies $n$. So

$$\mathrm{d}a_z = \mathrm{d}h \odot (h_{\text{prev}} - n) \odot z \odot (1 - z) \qquad\qquad \mathrm{d}a_c = \mathrm{d}h \odot (1 - z) \odot (1 - n^2)$$

Inside $a_c$ stands the product $r \odot u$, whose derivative by each factor is the other factor:

$$\mathrm{d}a_r = \mathrm{d}a_c \odot u \odot r \odot (1 - r) \qquad\qquad \mathrm{d}u = \mathrm{d}a_c \odot r$$

What remains is linear layers. The input fed $a_r$, $a_z$ and $a_c$. The old state fed $a_r$, $a_z$ and $u$, and it also went straight into $h$.

### Exercise: `gru_step_backward`
"""


# %% tags=["exercise"]
def gru_step_backward(dh, x, h_prev, s, p):
    """Return dx, dh_prev, and a dict of the ten weights' gradients. `s` is what gru_step gave."""
    raise NotImplementedError


gru_step_backward = checked(gru_step_backward)

# %% [markdown]
r"""
:::Hint
`s` does not hold `u`, so compute it again. `dh_prev` is a sum of four terms, of which the direct one is `dh * z`. The gradients of `U_c` and `b_u` come from `du`, and those of `W_c` and `b_c` from `da_c`.
:::
"""

# %% [markdown]
r"""
The loop back through time is the vanilla RNN's. For a loss we take the sum of all the states, so each step adds 1 to $\mathrm{d}h$.
"""

# %%
steps, dh, grads = run(p), 0, dict.fromkeys(p, 0)
for t in reversed(range(len(xs))):
    h_prev = steps[t - 1]["h"] if t > 0 else h0
    _, dh, step_grads = gru_step_backward(np.ones((2, 4)) + dh, xs[t], h_prev, steps[t], p)
    grads = {name: grads[name] + step_grads[name] for name in p}

errors = gradient_errors(lambda p: sum(s["h"].sum() for s in run(p)), p, grads)
(by_autograd,) = torch.autograd.grad(built_in(torch.tensor(xs))[0].sum(), built_in.weight_hh_l0)
assert max(errors.values()) < 1e-7
assert np.allclose(np.vstack([grads["U_r"], grads["U_z"], grads["U_c"]]), by_autograd)
print("Finite differences and autograd both agree with the backward pass.")

# %% [markdown]
r"""
---

**This is the place for a break.** When you come back, run the next cell first. It brings back your answers and variables in a few seconds.
"""

# %%
from rnncourse.lesson import catch_up

catch_up(after="gru_step_backward")

# %% [markdown]
r"""
## A test of counting

The network reads some a's, and then b's. After each b it must say whether there have now been as many b's as a's:

```
reads    a  a  a  b   b   b
says              no  no  stop
```

We train on fewer than 50 a's, and then test on far more.

The model has 10 units, and one logit that means "stop". We start with the LSTM's forget and input gates open. The GRU has only its update gate to open.
"""

# %%
from rnnlib.tasks.counting import as_and_bs


def new_counter(kind):
    layer = kind(2, 10)
    biases = layer.bias_ih_l0.data.view(-1, 10)  # a row each for i, f, g, o, or for r, z, n
    biases += torch.tensor([3, 7, 0, 0] if kind is nn.LSTM else [0, 7, 0])[:, None]
    return nn.ModuleList([layer, nn.Linear(10, 1)])


def stop_logits(model, counts, steps):
    layer, head = model
    return head(layer(torch.tensor(as_and_bs(counts, steps)))[0])[..., 0]  # (time, batch)


# %% [markdown]
r"""
The sigmoid of that logit is the probability of "stop". The loss is its cross-entropy, at each b up to the true end. Since "stop" is rare, its loss is multiplied by five.

Training begins with short strings, and lets them grow. This is called a **curriculum**. The learning rate falls to zero over the last third.
"""


# %%
def train_counter(job, updates=320):
    kind, seed = job
    torch.manual_seed(seed)
    model = new_counter(kind)
    optimizer, rng = torch.optim.Adam(model.parameters(), fused=True), np.random.default_rng(seed)
    for done in np.arange(updates) / updates:
        optimizer.param_groups[0]["lr"] = 0.05 * min(1, 3 * (1 - done))
        counts = rng.integers(1, min(50, int(9 * 12.5**done)), size=16)
        t = np.arange(2 * counts.max())[:, None]
        scored, is_end = (counts <= t) & (t < 2 * counts), torch.tensor(t == 2 * counts - 1)
        logits = stop_logits(model, counts, len(t))[scored]
        loss = F.binary_cross_entropy_with_logits(
            logits, is_end[scored].float(), pos_weight=torch.tensor(5.0)
        )
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
    return model


# %%
jobs = [(kind, SEED + k) for k in range(3) for kind in (nn.LSTM, nn.GRU)]
trained = in_parallel(train_counter, jobs)
counters = {"LSTM": trained[::2], "GRU": trained[1::2]}

# %% [markdown]
r"""
To find a network's count, we give it some a's and then b's without end, and see when it first says stop.

### Exercise: `bs_before_stop`
"""


# %% tags=["exercise"]
def bs_before_stop(stops, n):
    """Return how many b's had been read at the first stop, or np.nan (not None) if there is none.

    `stops` is an array with True or False for each character read. The first `n` characters were
    a's, and a stop among those is ignored.
    """
    raise NotImplementedError


bs_before_stop = checked(bs_before_stop)

# %% [markdown]
r"""
:::Hint
Cut off the first `n`. On an array of True and False, `.argmax()` gives the place of the first True, and `.any()` says whether there is one.
:::
"""

# %% [markdown]
r"""
**Predict.** Neither kind has ever seen 50 a's. After 500 a's, how many b's will the typical GRU wait for?
"""

# %%
guess("counting to 500")

# %%
ns = np.array([*range(5, 50, 5), *range(50, 501, 25)])


@torch.no_grad()
def counts_by(model):
    stops = (stop_logits(model, ns, 1250) > 0).numpy()
    return [bs_before_stop(stops[:, k], n) for k, n in enumerate(ns)]


said = {name: np.array([counts_by(model) for model in group]) for name, group in counters.items()}
viz.plot_lines(
    {**said, "the true count": ns},
    at=ns,
    x="number of a's (trained on up to 49)",
    y="b's before it says stop",
    caption="The count that each network gives, against the true count, for three seeds of each.",
)

# %% tags=["trained"]
for name, counts in said.items():
    print(f"{name:5} after 45 a's: {counts[:, 8]}   after 500: {counts[:, -1]}")

# %% tags=["claim"]
assert all(np.median(np.abs(counts - ns)[:, :9].max(axis=1)) <= 2 for counts in said.values())
assert np.nanmedian(np.abs(said["LSTM"][:, -1] - 500)) < 25
assert 75 < np.nanmedian(said["GRU"][:, -1]) < 400

# %%
reveal(
    "counting to 500",
    lambda: (
        f"After 500 a's, the median LSTM counts {np.nanmedian(said['LSTM'][:, -1]):.0f}, and the median GRU {np.nanmedian(said['GRU'][:, -1]):.0f}."
    ),
    "Networks are seldom right far outside their training data, which suggests 50. But both kinds have learned a rule that continues, and one rule goes further than the other.",
)

# %% [markdown]
r"""
:::Why
On the lengths that they were trained on, both kinds are right to within a character or two. At ten times that length the typical LSTM is still within a few per cent, and the GRU is wrong by a hundred or more. The LSTM is not exact, because a sigmoid never quite reaches 1.
:::
"""

# %% [markdown]
r"""
## The counting unit

To see why, let the best of each kind read 150 a's and 150 b's. We plot all ten units of its memory.
"""

# %%
best = {name: counters[name][np.nanargmin(np.abs(said[name][:, -1] - 500))] for name in said}
long_string = as_and_bs([150], 300)
c, h = trace(best["LSTM"][0], long_string)["c"][:, 0], trace(best["GRU"][0], long_string)["h"][:, 0]

scaled = {"LSTM: c, over its largest value": c.T / np.abs(c).max(), "GRU: h": h.T}
viz.plot_lines(
    {title: {"each of the ten units": units} for title, units in scaled.items()},
    x="characters read: 150 a's, then 150 b's",
    y="memory",
    caption="At least one LSTM unit moves in a straight line, turns at the first b, and is back at "
    "zero at the last. The GRU's slow units move in curves, and jump when it says stop, too early.",
)

# %% tags=["claim"]
there_and_back = np.minimum(np.arange(1, 301), np.arange(299, -1, -1))
follows = [abs(np.corrcoef(unit, there_and_back)[0, 1]) for unit in c.T]
assert max(follows) > 0.99 and np.abs(c).max() > 25
assert np.abs(h).max() <= 1
assert np.abs(h[149] - h[100]).max() < 0.7 * np.abs(h[50] - h[1]).max()

# %% [markdown]
r"""
On the left, find a line that returns to zero. That is our two-gate counter. With both gates open, it adds an amount for each a, and subtracts it for each b. Nothing in that rule mentions 49, so it goes on working. The GRU has found the one-gate counter. Its rise and fall are slightly curved, and training has matched them only over the lengths that it saw. So its error grows with the count.

A GRU of any size **cannot represent** the two-gate counter, because its state is bounded. Writing smaller amounts would reach further, but there is always a limit.

### Exercise: `longest_wait`

Work out that limit. A one-gate counter starts at 0, and keeps the fraction $z$ at every step. Its candidate is 1 for an a, and -1 for a b. It says stop when it is back at 0. After a very long run of a's, how many b's does that take?
"""


# %% tags=["exercise"]
def longest_wait(z):
    """Return that number of b's, by a formula. Do not round it."""
    raise NotImplementedError


longest_wait = checked(longest_wait)

# %% [markdown]
r"""
:::Hint
Where is the state after very many a's? Each b then multiplies its distance from -1 by $z$. How large is that distance at the first b, and at the stop?
:::
"""

# %% [markdown]
r"""
Now watch your own `gru_step` run the trained GRU's weights. Colour the text by $z$, try each unit, and look for those that keep nearly everything.
"""

# %%
learned = gru_from_torch_layout({k: w.numpy() for k, w in best["GRU"][0].state_dict().items()})
mine = Cell(gru_step, learned, carries=["h"])
turning = int(np.abs((h[149] - h[50]) - (h[250] - h[149])).argmax())
explore(mine, "a" * 30 + "b" * 30, unit=turning, encoder=["a", "b"], views=["text", "curves"])

# %% [markdown]
r"""
## The adding problem

We opened those counters' gates by hand. How should one choose the starting biases? The classic test is the **adding problem**. The network reads 100 numbers between 0 and 1. A second input marks one number in each half. At the end, the network must give their sum. The loss is the **mean squared error**: the square of each answer's error, averaged. Always answering 1 gives $1/6$, which is the chance level.

Often you know only the longest *span*: how many steps a memory must last. **Chrono initialisation** gives each unit a random span $T$, between 1 and the longest, and starts it with

$$\F = \frac{T}{T + 1} \qquad\qquad \I = 1 - \F$$

Such a unit loses one part in $T + 1$ at each step, so it remembers for about $T$ steps. Its two gates sum to 1 at first, like a GRU's, and are free to change.

### Exercise: `chrono_biases`
"""


# %% tags=["exercise"]
def chrono_biases(spans):
    """`spans` is an array with each unit's T. Return the arrays b_i and b_f."""
    raise NotImplementedError


chrono_biases = checked(chrono_biases)

# %% [markdown]
r"""
:::Hint
The bias that gives a gate $f$ is $\log \big( f / (1 - f) \big)$. Put in the two gates above, and nearly everything cancels.
:::
"""

# %%
from rnnlib.tasks.counting import ADDING_CHANCE, adding_batch


def train_adder(job):
    (b_i, b_f), seed = job
    torch.manual_seed(seed)
    layer, head, rng = nn.LSTM(2, 16), nn.Linear(16, 1), np.random.default_rng(seed)
    layer.bias_hh_l0.data[:] = 0
    layer.bias_ih_l0.data[:] = torch.tensor(np.concatenate([b_i, b_f, np.zeros(32)]))
    weights = [*layer.parameters(), *head.parameters()]
    optimizer, losses = torch.optim.Adam(weights, lr=0.02, fused=True), []
    for _ in range(600):
        inputs, sums = map(torch.tensor, adding_batch(100, 32, rng))
        loss = F.mse_loss(head(layer(inputs)[0][-1])[:, 0], sums)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        losses.append(loss.item())
    return np.reshape(losses, (-1, 25)).mean(axis=1)


# %% [markdown]
r"""
**Predict.** We train three seeds from chrono initialisation, and three from a forget bias of 1, which is the usual advice. After 600 updates, which will typically be far below the chance level?
"""

# %%
guess("adding starts", "Both starts", "Only chrono", "Only bias 1", "Neither start")

# %%
chrono = chrono_biases(np.random.default_rng(SEED).uniform(1, 99, size=16))
usual = np.zeros(16), np.ones(16)
errors_of = in_parallel(train_adder, [(b, SEED + k) for b in (usual, chrono) for k in range(3)])
curves = {"forget bias 1": errors_of[:3], "chrono": errors_of[3:]}
viz.plot_lines(
    curves,
    at=np.arange(25, 601, 25),
    levels={"chance level": ADDING_CHANCE},
    x="update",
    y="mean squared error",
    limits=(0, 0.3),
    caption="The error on the adding problem from each of two starts, with three seeds of each.",
)

# %% tags=["claim"]
finals = [np.median(np.array(curves[name])[:, -1]) for name in curves]
assert finals[0] > 0.12 and finals[1] < 0.03

# %%
reveal(
    "adding starts",
    lambda: (
        f"The median error ends at {np.median(np.array(curves['forget bias 1'])[:, -1]):.3f} with a bias of 1, and at {np.median(np.array(curves['chrono'])[:, -1]):.3f} with chrono. The chance level is 0.167."
    ),
    "Common advice should work on a classic test. But a bias of 1 suits tasks in which most of what matters is near.",
)

# %% [markdown]
r"""
:::Why
A bias of 1 is a half-life of 2.2 steps, and the first marked number is at least 50 steps from the end. All six networks are the same LSTM, so those that failed **did not learn**, in this many updates, what they could represent.
:::
"""

# %% [markdown]
r"""
## Where it breaks

Every network so far has read from left to right. Suppose that we want to colour the names of functions in code. In `total = count(words)`, `count` is a function, and in `total = count + 1` it is not. At its last letter, no amount of memory can tell which: the evidence has not arrived yet. Lesson 15 solves that.

## Recap

The GRU takes a weighted mean of its old state and a candidate, by one gate. That makes it smaller than the LSTM, and keeps its state bounded, so it cannot count without limit. Real text seldom needs such counts, and there the two often do equally well. For long spans, either needs its gates started open.

**1.** What is a GRU with $r = 1$ and $z = 0$?

:::Answer
The vanilla RNN. The candidate sees the whole old state, and replaces it.
:::

**2.** The counting unit's $c$ goes far above 10, and $\tanh c$ is flat long before that. How can the output layer use it?

:::Answer
It needs to know only when the count is back at zero, and near zero the tanh is steep.
:::

**The original papers.** The GRU is from Cho and others, *Learning Phrase Representations using RNN Encoder-Decoder for Statistical Machine Translation* (2014). Our experiment follows Weiss, Goldberg and Yahav, *On the Practical Computational Power of Finite Precision RNNs for Language Recognition* (2018), in a simpler form. They call the task $a^n b^n$. The adding problem is simplified from one in the LSTM paper of 1997, and chrono initialisation is from Tallec and Ollivier, *Can Recurrent Neural Networks Warp Time?* (2018).
"""

# %%
from rnncourse.lesson import progress

progress(14)
