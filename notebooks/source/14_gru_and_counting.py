# %% [markdown]
r"""
# 14. The GRU, and counting

**Does an LSTM need both a forget gate and an input gate?**

In lesson 08, training made the two gates mirror images of each other. So why not use one gate for both jobs? The **gated recurrent unit**, or GRU, does that. It is smaller than the LSTM, and on many tasks it is as good. In this lesson you build it, and then find a task on which the difference is plain to see.

*Two sittings of about 40 minutes, with a marked break. Running every cell takes about a minute.*
"""

# %%
import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

from rnncourse.lesson import checked, diagram, guess, reveal
from rnnlib import Cell, explore, trace, viz
from rnnlib.scratch import gradient_errors, sigmoid

SEED = 0  # decides every random draw below; try another

# %% [markdown]
r"""
## What one gate gives up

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
    "The tempting answer is “about 2”, since it has read twice as much. But it also loses 1% of all that it holds at every step, and at 1 the loss equals the gain.",
)

# %% [markdown]
r"""
:::Why
For ten characters they agree. But the second one's new state is always a blend of its old state and a candidate, and a blend of numbers up to 1 is never more than 1. So its steps shrink, and 500 looks much like 1,000.
:::
"""

# %% [markdown]
r"""
Those weights were our own choice, though. A trained network with many units might do something cleverer, so let us build the real thing and see.

## The GRU

The GRU has no cell state and no output gate. Its only memory is $h$. In the diagram, find the one gate that does the work of the LSTM's two.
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

The shapes are those of lesson 10, and as there, the weights that end in $c$ make the candidate. These are PyTorch's equations. You will meet others in print, with $z$ and $1 - z$ exchanged, or with $r$ applied before $U_c$. All are GRUs, but their weights cannot be swapped.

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

Inside $a_c$ stands the product $r \odot u$, where each factor's slope is the other:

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
The loop back through time is the vanilla RNN's. For a loss we take the sum of all the states, so every $\mathrm{d}h$ from above is 1. As always, we check the result in two ways.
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

The network reads some a's, and then b's. After each b it must say whether there have now been as many b's as a's. The strings that end there, such as `aaabbb`, are known as $a^n b^n$. We train only on $n$ below 100, and then ask about far larger ones.

The model is a built-in layer of 10 units, with one logit that means "stop". Both kinds start with the gate that keeps the memory well open, as lesson 08 advised. We open the LSTM's input gate too. The GRU cannot have both open, which is the very difference that we are testing.
"""

# %%
from rnnlib.tasks.counting import as_and_bs


def new_counter(kind, seed):
    torch.manual_seed(seed)
    layer, read_out = kind(2, 10), nn.Linear(10, 1)
    biases = layer.bias_ih_l0.data.view(-1, 10)  # a row each for i, f, g, o, or for r, z, n
    biases += torch.tensor([3, 6, 0, 0] if kind is nn.LSTM else [0, 6, 0])[:, None]
    return nn.ModuleList([layer, read_out])


def stop_logits(model, counts, steps):
    layer, read_out = model
    return read_out(layer(torch.tensor(as_and_bs(counts, steps)))[0])[..., 0]  # (time, batch)


# %% [markdown]
r"""
Only the b's up to the true end are scored. With two answers one logit is enough: its sigmoid is the probability of "stop", and the loss is the cross-entropy of that. Since "stop" is rare, we weight it five times. Training begins with short strings, and lets them grow to 99, which is called a **curriculum**. (`fused=True` only makes Adam quicker.)
"""


# %%
def train_counter(model, seed, updates=600):
    optimizer, rng = torch.optim.Adam(model.parameters(), fused=True), np.random.default_rng(seed)
    for done in np.arange(updates) / updates:
        optimizer.param_groups[0]["lr"] = 0.05 * min(1, 3 * (1 - done))  # fades at the end
        counts = rng.integers(1, min(100, int(9 * 25**done)), size=16)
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
counters = {"LSTM": [], "GRU": []}
for name, seed in viz.progress_bar([(name, SEED + k) for k in range(3) for name in counters]):
    counters[name].append(train_counter(new_counter(getattr(nn, name), seed), seed))

# %% [markdown]
r"""
To read off a network's count, we give it $n$ a's and then b's without end, and see when it first says stop.

### Exercise: `bs_before_stop`
"""


# %% tags=["exercise"]
def bs_before_stop(stops, n):
    """Return how many b's had been read at the first stop, or np.nan (not None) if there is none.

    `stops` is an array with True or False for each character read. The first `n` characters were
    a's, and what was said after those is ignored.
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
**Predict.** Neither kind has ever seen 100 a's. After 1,000 a's, how many b's will the typical GRU wait for?
"""

# %%
guess("counting far", "About 100, the most that it has seen", "A few hundred", "About 1,000")

# %%
ns = np.array([*range(10, 100, 10), *range(100, 1001, 50)])


@torch.no_grad()
def counts_by(model):
    stops = (stop_logits(model, ns, 2500) > 0).numpy()
    return [bs_before_stop(stops[:, k], n) for k, n in enumerate(ns)]


said = {name: np.array([counts_by(model) for model in group]) for name, group in counters.items()}
viz.plot_lines(
    {**said, "the true count": ns},
    at=ns,
    x="number of a's (trained on up to 99)",
    y="b's before it says stop",
    caption="The count that each network gives, against the true count, for three seeds of each.",
)

# %% tags=["trained"]
for name, counts in said.items():
    print(f"{name:5} after 90 a's: {counts[:, 8]}   after 1,000: {counts[:, -1]}")

# %% tags=["claim"]
assert all(np.median(np.abs(counts - ns)[:, :9].max(axis=1)) <= 2 for counts in said.values())
assert np.nanmedian(np.abs(said["LSTM"][:, -1] - 1000)) < 50
assert np.nanmedian(said["GRU"][:, -1]) < 900

# %%
reveal(
    "counting far",
    lambda: (
        f"After 1,000 a's, the median LSTM counts {np.nanmedian(said['LSTM'][:, -1]):.0f}, and the median GRU {np.nanmedian(said['GRU'][:, -1]):.0f}."
    ),
    "The tempting answer is 100, because networks are seldom right far outside their training data. But both kinds have learned a rule that goes on, and one rule goes further than the other.",
)

# %% [markdown]
r"""
:::Why
On the lengths that they were trained on, both kinds are right to within a character or two. At ten times that length the typical LSTM is still within a few per cent, and the GRU is out by a hundred or more. The LSTM is not exact, because a sigmoid never quite reaches 1.
:::
"""

# %% [markdown]
r"""
## The counter cell

To see why, let the best of each kind read 300 a's and 300 b's. We plot all ten units of its memory.
"""

# %%
best = {name: counters[name][np.nanargmin(np.abs(said[name][:, -1] - 1000))] for name in said}
long_string = as_and_bs([300], 600)
c, h = trace(best["LSTM"][0], long_string)["c"][:, 0], trace(best["GRU"][0], long_string)["h"][:, 0]

scaled = {"LSTM: c, over its largest value": c.T / np.abs(c).max(), "GRU: h": h.T}
viz.plot_lines(
    {title: {"each of the ten units": units} for title, units in scaled.items()},
    x="characters read: 300 a's, then 300 b's",
    y="memory",
    caption="At least one LSTM unit moves in a straight line, turns at the first b, and is back at "
    "zero at the last. The GRU's slow units move in curves, and jump when it says stop, too early.",
)

# %% tags=["claim"]
there_and_back = np.minimum(np.arange(1, 601), np.arange(599, -1, -1))
follows = [abs(np.corrcoef(unit, there_and_back)[0, 1]) for unit in c.T]
assert max(follows) > 0.99 and np.abs(c).max() > 50
assert np.abs(h).max() <= 1
assert np.abs(h[299] - h[200]).max() < 0.7 * np.abs(h[100] - h[1]).max()

# %% [markdown]
r"""
The LSTM has found the two-gate counter from the start of this lesson. It keeps both gates open, and takes a step up for each a and an equal step down for each b. Nothing in that rule mentions 99, so it goes on working. The GRU has found the one-gate counter. Its rise and fall are curved, and training has matched them to each other only over the lengths that it saw.

A GRU of any size **cannot represent** the two-gate counter, because its state is bounded. It could take tinier steps, and so reach further, but any such choice has a limit, and training has no reason to put that limit far past the data.

Now watch your own `gru_step` run the trained GRU's weights. The explorer has no code for your function. It shows whatever signals a step returns. Colour the text by $z$, step through the units, and look for those that keep nearly everything.
"""

# %%
learned = gru_from_torch_layout({k: w.numpy() for k, w in best["GRU"][0].state_dict().items()})
mine = Cell(gru_step, learned, carries=["h"])
turning = int(np.abs((h[299] - h[100]) - (h[500] - h[299])).argmax())


def a_or_b(char):
    return [char == "a", char == "b"]


explore(mine, "a" * 30 + "b" * 30, unit=turning, encoder=a_or_b, views=["text", "curves"])

# %% [markdown]
r"""
## The adding problem

We gave those counters a head start, by opening gates by hand. How much does such a start matter, and how should one choose it? The classic test is the **adding problem**. The network reads 100 numbers between 0 and 1. Two are marked, one in each half, and at the end it must give their sum. Always answering 1 has a squared error of $1/6$, so that is the chance level.

Lesson 08 said to start the forget gate with a memory near the span that you care about. But often you know only the longest span. **Chrono initialisation** gives each unit a different span $T$, drawn between 1 and that longest one, and starts it with

$$\F = \frac{T}{T + 1} \qquad\qquad \I = 1 - \F$$

Such a unit loses one part in $T + 1$ at each step, so it remembers for about $T$ steps. It starts out tied, like a GRU, and is free to change.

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


def train_adder(b_i, b_f, seed):
    torch.manual_seed(seed)
    layer, read_out, rng = nn.LSTM(2, 16), nn.Linear(16, 1), np.random.default_rng(seed)
    layer.bias_hh_l0.data[:] = 0
    layer.bias_ih_l0.data[:] = torch.tensor(np.concatenate([b_i, b_f, np.zeros(32)]))
    weights = [*layer.parameters(), *read_out.parameters()]
    optimizer = torch.optim.Adam(weights, lr=0.01, fused=True)
    for _ in range(750):
        inputs, sums = map(torch.tensor, adding_batch(100, 32, rng))
        loss = F.mse_loss(read_out(layer(inputs)[0][-1])[:, 0], sums)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        yield loss.item()


# %% [markdown]
r"""
**Predict.** A forget bias of 1 is the usual advice. What will it do here, in 750 updates?
"""

# %%
guess(
    "adding problem",
    "Solve the task quickly",
    "Solve it near the end",
    "Stay at the chance level",
)

# %%
starts = {
    "forget bias 0": (np.zeros(16), np.zeros(16)),
    "forget bias 1": (np.zeros(16), np.ones(16)),
    "chrono": chrono_biases(np.random.default_rng(SEED).uniform(1, 99, size=16)),
}
curves = {name: [] for name in starts}
for name, seed in viz.progress_bar([(name, SEED + k) for name in starts for k in range(3)]):
    losses = list(train_adder(*starts[name], seed))
    curves[name].append(np.reshape(losses, (-1, 25)).mean(axis=1))

viz.plot_lines(
    curves,
    at=np.arange(25, 751, 25),
    levels={"chance level": ADDING_CHANCE},
    x="update",
    y="squared error, mean of 25 updates",
    limits=(0, 0.3),
    caption="The error on the adding problem from each of three starts, with three seeds of each.",
)

# %% tags=["claim"]
finals = [np.median(np.array(curves[name])[:, -1]) for name in starts]
assert min(finals[:2]) > 0.12 and finals[2] < 0.03

# %%
reveal(
    "adding problem",
    lambda: (
        f"The median error ends at {np.median(np.array(curves['forget bias 1'])[:, -1]):.3f} with a bias of 1, and at {np.median(np.array(curves['chrono'])[:, -1]):.3f} with chrono. The chance level is 0.167."
    ),
    "The tempting answer is “solving it”, because a bias of 1 is such common advice. But that advice comes from text, where most of what matters is near.",
)

# %% [markdown]
r"""
:::Why
A bias of 1 is a half-life of 2.2 steps, and the first mark is at least 50 steps from the end. All nine networks are the same LSTM of 16 units, so the six with a bias of 0 or 1, whose curves lie on top of one another, **did not learn**, in this many updates, what they could represent. Notice too how long the successful ones look like failures.
:::
"""

# %% [markdown]
r"""
## Where it breaks

Every network so far has read from left to right, and has had to answer from what came before. Suppose that we want to colour the names of the functions in a line of code. Here is what any of them knows on reaching the `t`:
"""

# %%
for line in ("total = count(words)", "total = count + 1"):
    print(f"{line:22} seen so far: {line[:13]!r}")

# %% [markdown]
r"""
In one line `count` is a function, and in the other it is not. No amount of memory will help, because the evidence has not arrived yet.

## Recap

The GRU blends its old state with a candidate, by one gate. That makes it smaller than the LSTM, and keeps its state bounded, so it cannot count without limit. Real text seldom needs such counts, which is one reason why the two often do about equally well. For long spans, either needs its gates started open.

**1.** How many weights has a GRU, beside an LSTM of the same size?

:::Answer
About three quarters as many. It has three parts with a $W$ and a $U$ each, where the LSTM has four.
:::

**2.** What is a GRU with $r = 1$ and $z = 0$?

:::Answer
The vanilla RNN. The candidate sees the whole old state, and replaces it.
:::

**3.** The counter cell reaches the hundreds, and $\tanh c$ is flat long before that. How can the output layer use it?

:::Answer
It needs to know only when the count is back at zero, and near zero the tanh is steep. The size of the count is kept in $c$, and never has to be shown.
:::

**The original papers.** The GRU is from Cho and others, *Learning Phrase Representations using RNN Encoder-Decoder for Statistical Machine Translation* (2014). Our experiment follows Weiss, Goldberg and Yahav, *On the Practical Computational Power of Finite Precision RNNs for Language Recognition* (2018), in a simpler form. The adding problem is simplified from one in the LSTM paper of 1997, and chrono initialisation is from Tallec and Ollivier, *Can Recurrent Neural Networks Warp Time?* (2018).
"""

# %%
from rnncourse.lesson import progress

progress(14)
