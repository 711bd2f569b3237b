# %% [markdown]
r"""
# 17. From the loop to the scan

**Why did the LSTM give way to the Transformer, and what brought recurrence back?**

Much of the answer is speed. In the first half of this lesson you find where your LSTM spends its time, and rearrange it until NumPy comes close to PyTorch. In the second you remove the loop over time altogether, and find out what that costs.

*About an hour. The times below are measured on your machine as you go, so they will differ from ours, and from run to run.*
"""

# %%
import cProfile
import pstats
import timeit

import numpy as np
import torch

from rnnlib import check, viz
from rnnlib.exercises import progress, yours_or_reference
from rnnlib.scratch import sigmoid
from rnnlib.scratch.lstm_steps import init_lstm, lstm_backward, lstm_forward  # lessons 10 and 11
from rnnlib.scratch.torch_layout import to_torch_layout

SEED = 0  # decides every random draw below; try another

# %% [markdown]
r"""
## Where the time goes

We take an LSTM a little larger than lesson 12's, and time one forward and backward pass, beside PyTorch's. The best of several runs is the fairest figure, because other programs can only add to it.
"""

# %%
T, B, INPUTS, H = 64, 32, 64, 128  # steps, batch, inputs, units
rng = np.random.default_rng(SEED)
p = {name: w.astype(np.float32) for name, w in init_lstm(INPUTS, H, seed=rng).items()}
xs, dhs = (rng.normal(size=(T, B, width)).astype(np.float32) for width in (INPUTS, H))
zeros = np.zeros((B, H), np.float32)
stock = torch.nn.LSTM(INPUTS, H)
stock.load_state_dict({name: torch.tensor(w) for name, w in to_torch_layout(p).items()})


def readable():
    return lstm_backward(dhs, zeros, xs, zeros, zeros, lstm_forward(xs, zeros, zeros, p), p)[0]


def pytorch():
    inputs = torch.tensor(xs, requires_grad=True)
    stock(inputs)[0].backward(torch.tensor(dhs))
    return inputs.grad.numpy()


# %% tags=["timed"]
def milliseconds(run):
    return 1000 * min(timeit.repeat(run, number=1, repeat=10))


def race(**runs):
    """Time functions that must all give the same answer."""
    answers = [run() for run in runs.values()]
    for name, run in runs.items():
        print(f"{name:14}{milliseconds(run):8.2f} ms")
    return all(np.allclose(answer, answers[0], atol=1e-3) for answer in answers)


assert race(readable=readable, pytorch=pytorch)

# %% [markdown]
r"""
The answers are the same, and when we ran it, ours took well over twice as long. Before changing anything, we should find out why. A **profiler** notes how long each function runs.

**Predict.** Is the time in the forward pass or the backward? In the matrix products, or in the sigmoids?
"""

# %% tags=["timed"]
with cProfile.Profile() as profiler:
    readable()
functions = pstats.Stats(profiler).get_stats_profile().func_profiles
print("function               calls   ms, not counting the functions that it calls")
for name in sorted(functions, key=lambda name: -functions[name].tottime)[:5]:
    print(f"{name[:20]:20}{functions[name].ncalls:>8}{1000 * functions[name].tottime:5.0f}")
assert functions["sigmoid"].ncalls == str(3 * T)

# %% [markdown]
r"""
Operators such as `@` are counted within the function that uses them. So the time is inside the two step functions, and above all the backward one. How much of it is needed? Each step multiplies by eight matrices going forward, and does twice that work going back. We can time the same number of multiplications as one large product, which is what a processor does best.
"""

# %% tags=["timed"]
left, right = np.ones((3 * T * B, H + INPUTS), np.float32), np.ones((H + INPUTS, 4 * H), np.float32)
floor = milliseconds(lambda: left @ right)
print(f"{T * 24:,} small products, as one: {floor:.2f} ms")
print(f"That is {floor / milliseconds(readable):.0%} of the readable version's time.")
assert left.size * right.shape[1] == 3 * T * B * sum(w.size for w in p.values() if w.ndim == 2)

# %% [markdown]
r"""
No arrangement of these equations will do much better than that. The rest is overhead. Each NumPy operation has a fixed cost, makes a new array, and passes over memory once more, and a small product never gets up to speed. Our backward pass also slips into float64, which makes its products slower. So the plan is **fewer and larger operations**, which is called *fusing*.

## Step 1: one product for all four parts

Each part computes $U h + W x + b$. Set $h$, $x$ and a 1 end to end, as one vector $z$, and all twelve weight arrays become the blocks of one matrix $M$:

$$
\begin{bmatrix} a_i \\ a_f \\ a_c \\ a_o \end{bmatrix} =
\begin{bmatrix} U_i & W_i & b_i \\ U_f & W_f & b_f \\ U_c & W_c & b_c \\ U_o & W_o & b_o \end{bmatrix}
\begin{bmatrix} h_{t-1} \\ x_t \\ 1 \end{bmatrix} = M z_t
$$

Eight products and eight additions become one product. This is why PyTorch keeps its gates stacked, as you found in lesson 10.
"""

# %%
M = np.vstack([np.column_stack([p[f"{kind}_{part}"] for kind in "UWb"]) for part in "ifco"])
M.shape

# %% [markdown]
r"""
### Exercise: `stacked_step`
"""


# %% tags=["exercise"]
def stacked_step(x, h_prev, c_prev, M):
    """Return h and c, each (batch, hidden), using only one `@`."""
    raise NotImplementedError


check(stacked_step)

# %% [markdown]
r"""
:::Hint
Each example is a row, so join with `np.hstack`, and multiply by `M.T`. Make the column of ones with `np.ones((len(x), 1), x.dtype)`: without the dtype, everything turns to float64, which is slower. `np.split(a, 4, axis=1)` gives the four parts.
:::
"""

# %% tags=["timed"]
stacked_step = yours_or_reference(stacked_step)


def stacked_forward():
    h = c = zeros
    for x in xs:
        h, c = stacked_step(x, h, c, M)
    return h


assert race(readable=lambda: lstm_forward(xs, zeros, zeros, p)[-1]["h"], stacked=stacked_forward)

# %% [markdown]
r"""
The gain is modest, and you may see none. The arithmetic is the same, and each gate is now scattered across the rows of `a`, which slows the sigmoids. We will mend that in step 3.

## Step 2: take out of the loop what need not wait

Going back, each step needs $\mathrm{d}h$ from the step after it, so that product must stay in the loop. But nothing waits for the gradient of $M$. It is a sum over the steps, $\sum_t \mathrm{d}a_t^\top z_t$, and each of those products already sums over the batch. So we can save every $\mathrm{d}a_t$, treat time as more batch, and make one product at the end.

### Exercise: `all_steps_gradient`
"""


# %% tags=["exercise"]
def all_steps_gradient(das, zs):
    """`das` is (time, batch, rows of M), and `zs` is (time, batch, columns of M).

    Return the gradient of M, with no loop.
    """
    raise NotImplementedError


check(all_steps_gradient)

# %% [markdown]
r"""
:::Hint
Reshape both to have `time * batch` rows. Then it is the `da.T @ x` of lesson 04.
:::
"""

# %% tags=["timed"]
all_steps_gradient = yours_or_reference(all_steps_gradient)
das, zs = (rng.normal(size=(T, B, width)).astype(np.float32) for width in M.shape)
assert race(
    step_by_step=lambda: sum(da.T @ z for da, z in zip(das, zs)),
    all_at_once=lambda: all_steps_gradient(das, zs),
)

# %% [markdown]
r"""
The gradient of the inputs can leave the loop in the same way.

## Step 3: go over memory less

The library's `FusedLSTM` takes those two steps, and then attends to memory. It turns every signal on its side, as `(units, batch)`, so that each gate is one unbroken block. Since $\tanh a = 2\sigma(2a) - 1$, a single `exp` serves all four parts. It writes each result into an array that it already has, as `np.add(a, b, out)` does. And it stays in float32 throughout.

Its last trick is to store slopes in place of signals. For example, lesson 11 found $\mathrm{d}a_f = \mathrm{d}c \odot c_{\text{prev}} \odot \F \odot (1 - \F)$. Everything after $\mathrm{d}c$ is known on the way forward. With six such factors saved for each step, this is the whole backward loop:
"""

# %%
import inspect

from rnnlib.scratch import FusedLSTM

code = inspect.getsource(FusedLSTM.backward)
print(code[code.index("        for t in") : code.index("        # Only dh")])

# %% tags=["timed"]
fast = FusedLSTM()


def fused():
    fast.forward(xs, zeros, zeros, p)
    return fast.backward(dhs, zeros)[0]


assert race(readable=readable, fused=fused, pytorch=pytorch)

# %% [markdown]
r"""
In the course's benchmark, on two cores, the fused version takes between three quarters of PyTorch's time and a third more than it, depending on the size (`docs/measurements.md` has the table). The price is plain in those five lines: you could not have learned the LSTM from them. That is why the library keeps both versions, and tests that they agree. To train with this one, pass `fused=True` to `scratch.LSTM`.

## The loop that is left

One product is still inside each loop, because the gates read $h_{t-1}$. On two cores that hardly matters. A graphics card has thousands, and they must all wait for one small product after another.

The cells of lessons 06 to 09 had no such product: their gates read only the input. **minLSTM**, from 2024, is very nearly the cell of lesson 08 again. It drops both tanhs, so that $h$ is the cell state itself, and scales the two gates to add up to 1:

$$\I_t = \sigma(W_i \, x_t + b_i) \qquad \F_t = \sigma(W_f \, x_t + b_f) \qquad \G_t = W_c \, x_t + b_c$$

$$h_t = \underbrace{\frac{\F_t}{\F_t + \I_t}}_{\text{kept}_t} \odot \, h_{t-1} + \underbrace{\frac{\I_t}{\F_t + \I_t} \odot \G_t}_{\text{written}_t}$$

Neither *kept* nor *written* depends on $h$, so both can be computed for every step at once.

### Exercise: `min_lstm_terms`
"""


# %% tags=["exercise"]
def min_lstm_terms(xs, p):
    """`xs` is (time, batch, input). Return kept and written, each (time, batch, hidden)."""
    raise NotImplementedError


check(min_lstm_terms)

# %% [markdown]
r"""
:::Hint
`xs @ p["W_i"].T` works on all the steps together. You need no loop.
:::
"""

# %% [markdown]
r"""
What remains is a loop with no matrix in it, starting from $h = 0$.
"""


# %%
def by_loop(kept, written):
    h, hs = 0, []
    for k, w in zip(kept, written):
        h = k * h + w
        hs.append(h)
    return np.stack(hs)


# %% [markdown]
r"""
## The scan

Each step is now a pair of numbers $(k, w)$, which means "multiply by $k$, and add $w$". Do one such step and then another:

$$k_2 \, (k_1 h + w_1) + w_2 = (k_2 k_1) \, h + (k_2 w_1 + w_2)$$

The result is a step of the same form. So we can join two steps into one *without knowing $h$*. In a first round, join every step to the one before it, all at once. Each pair then covers two steps. In a second round, join each to the pair two places earlier, and it covers four. The reach doubles each time, so 1,024 steps need 10 rounds. Once a pair reaches back to the start, where $h$ is 0, its $w$ is the state. This is a **parallel scan**.

### Exercise: `scan_round`
"""


# %% tags=["exercise"]
def scan_round(kept, written, gap):
    """Join the pair at each step t to the pair at step t - gap, which comes first.

    Both arrays are (time, batch, hidden). Return new ones. The first `gap` steps have nothing
    before them, and stay as they are.
    """
    raise NotImplementedError


check(scan_round)

# %% [markdown]
r"""
:::Hint
Copy both arrays. `kept[gap:]` holds every $k_2$, and `kept[:-gap]` holds the $k_1$ that goes with each. Compute from the old arrays, and write into the copies.
:::
"""

# %% [markdown]
r"""
Here are the rounds for eight steps, each of which keeps a half and writes 8. Watch the finished states spread from the left.
"""

# %%
scan_round = yours_or_reference(scan_round)
halves, eights = np.full((8, 1, 1), 0.5), np.full((8, 1, 1), 8.0)
rounds = [(halves, eights)]
for gap in (1, 2, 4):
    rounds.append(scan_round(*rounds[-1], gap))

table = [written.ravel() for _, written in rounds] + [by_loop(halves, eights).ravel()]
assert np.array_equal(table[-2], table[-1])
viz.plot_matrix(
    table,
    rows=["at first", "round 1", "round 2", "round 3", "the loop"],
    columns=[str(t) for t in range(8)],
    x="step",
    y="written, after",
    caption="After each round, twice as many steps hold their final state. After three rounds "
    "all eight equal the loop's.",
)

# %% [markdown]
r"""
For any length, we go on until the gap covers the whole sequence.
"""

# %%
min_lstm_terms = yours_or_reference(min_lstm_terms)


def by_scan(kept, written):
    gap = 1
    while gap < len(kept):
        kept, written = scan_round(kept, written, gap)
        gap *= 2
    return written


terms = min_lstm_terms(rng.normal(size=(1000, 2, INPUTS)), p)
assert np.allclose(by_scan(*terms), by_loop(*terms), atol=1e-12, rtol=0)
print("Over 1,000 steps of minLSTM, the scan agrees with the loop to 12 decimal places.")

# %% [markdown]
r"""
**Predict.** Ten rounds in place of 1,024 steps: will the scan be a hundred times as fast? We try it at several widths, where the width is the batch size times the number of units.
"""

# %% tags=["timed"]
print("  width   loop (ms)   scan (ms)   loop / scan")
for width in (1, 16, 256, 2048):
    pairs = rng.uniform(0.9, 1, size=(2, 1024, 1, width)).astype(np.float32)
    loop, scan = (
        milliseconds(lambda run=run, pairs=pairs: run(*pairs)) for run in (by_loop, by_scan)
    )
    print(f"{width:7}{loop:12.2f}{scan:12.2f}{loop / scan:14.2f}")
    assert np.allclose(by_scan(*pairs), by_loop(*pairs), rtol=1e-3)

# %% [markdown]
r"""
A ratio above 1 means that the scan wins. When we ran it, it won only for the narrow cases, where the loop's time is all overhead. At the widths of real training it lost, and by a lot. Each round touches every step, so the scan does ten times the arithmetic, and a CPU that is already busy has to do it all. The scan shortens the chain of operations that must wait for each other. That pays when there are idle processors to take the extra work, as on a graphics card. (Cleverer scans do only about twice the loop's work.)

On a CPU, then, use the loop. What minLSTM saves there is the product with $U$, which it does not have.

## What it gave up

minLSTM has lost something too. Here is a task that shows it: read bits, and say at each step whether the number of 1s so far is odd. The same input, a 1, must turn the state on if it is off, and off if it is on.

To train minLSTM we write it once more in PyTorch, with the plain loop.
"""


# %%
class MinLSTM(torch.nn.Module):
    def __init__(self, inputs, units):
        super().__init__()
        self.parts = torch.nn.Linear(inputs, 3 * units)

    def forward(self, xs):
        a_i, a_f, g = self.parts(xs).chunk(3, dim=-1)
        kept = a_f.sigmoid() / (a_f.sigmoid() + a_i.sigmoid())
        h, hs = 0, []
        for k, w in zip(kept, (1 - kept) * g):
            hs.append(h := k * h + w)
        return torch.stack(hs), h


# %%
def parity_accuracy(kind, seed):
    """Train on 20 bits. Return the share of right answers at each of 40 steps."""
    torch.manual_seed(seed)
    layer, read_out = kind(2, 16), torch.nn.Linear(16, 2)
    optimizer = torch.optim.Adam([*layer.parameters(), *read_out.parameters()], lr=0.03)

    def run(steps, count):
        bits = torch.randint(2, (steps, count))
        return read_out(layer(torch.eye(2)[bits])[0]), bits.cumsum(dim=0) % 2

    for _ in range(400):
        logits, odd = run(20, 64)
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(logits.flatten(0, 1), odd.flatten()).backward()
        optimizer.step()
    logits, odd = run(40, 1000)
    return (logits.argmax(dim=-1) == odd).float().mean(dim=1).numpy()


# %%
kinds = {"LSTM": torch.nn.LSTM, "minLSTM": MinLSTM}
shares = {name: [] for name in kinds}
for name, seed in viz.progress_bar([(name, SEED + k) for name in kinds for k in range(3)]):
    shares[name].append(parity_accuracy(kinds[name], seed))

assert np.median(np.array(shares["LSTM"])[:, -1]) > 0.95
assert np.array(shares["minLSTM"])[:, 15:].mean() < 0.55
viz.plot_lines(
    shares,
    at=np.arange(1, 41),
    levels={"chance": 0.5},
    x="bits read (trained on 20)",
    y="share of right answers",
    caption="Three seeds of each. The LSTM is right at every length. One layer of minLSTM is "
    "right at the first bit, and soon falls to chance.",
)

# %% [markdown]
r"""
One layer of minLSTM **cannot represent** this at every length. Given 1 after 1, its gates are constant, and each unit only creeps towards a fixed value. To flip for ever, a cell must either look at its own state, as the LSTM does, or be allowed to keep a *negative* share, as some newer designs are. In practice such layers are stacked, so that a higher layer's gates read a lower layer's state, and on text that recovers a great deal.

## A map

You now know the parts from which the main families are built. For a sequence of length $T$:

| | Memory of the past | Training across time | Work to write one more token | Weak at |
|---|---|---|---|---|
| **LSTM, GRU** | one state of fixed size | a loop of $T$ steps | constant | exact recall of a long input; using many processors |
| **Linear recurrences**: minLSTM, and state-space models such as S4 and Mamba | one state of fixed size, often far larger | a scan, or another parallel form | constant | exact recall; tracking a state, as in our parity task |
| **Transformer** | something for every token | all at once, with work that grows as $T^2$ | grows with $T$ | very long inputs; it too finds parity hard to carry to new lengths |

A *state-space model* is at heart our $h_t = k \odot h_{t-1} + w_t$. In S4 the share $k$ is learned but is the same at every step, with a spread of spans like lesson 14's. In Mamba it depends on the input, which makes it a forget gate. The *Transformer* keeps lesson 16's attention, lets every token use it on the others, and drops the recurrence.

Transformers took over because they train well on very many processors, and can look back at anything. Nearly all of the largest language models rest on attention, and some mix in recurrent layers to make long texts cheaper. LSTMs remain a sound choice where data or hardware is small, or where the input is a stream that never ends. In a race in `docs/measurements.md`, with two minutes on two cores, an LSTM beats a small Transformer. That says nothing about who wins at a million times that budget.

## Recap

Measure before you tune. Fusing makes fewer and larger operations out of the same equations. If the gates do not read the state, steps can be joined in any grouping, and a scan replaces the loop. That trades more work, and a weaker cell, for less waiting.

**1.** Why can the LSTM's own cell state not be scanned? It too is "multiply and add".

:::Answer
It could be, if we knew the gates. But they depend on $h_{t-1}$, which depends on the cell state that we are trying to find.
:::

**2.** Does the scan help when a trained model is writing?

:::Answer
No. Each input is the token that was just chosen, so the steps must come one at a time. It helps in training, and in reading a prompt, where all the inputs are known.
:::

**3.** Could minLSTM count $a^n b^n$ far beyond its training?

:::Answer
Not as the LSTM did. Its two shares add up to 1, so its state is a blend of candidates, and bounded, like the GRU's.
:::

**The original papers.** minLSTM is from Feng and others, *Were RNNs All We Needed?* (2024). Our scan is that of Hillis and Steele, *Data Parallel Algorithms* (1986). The map draws on Vaswani and others, *Attention Is All You Need* (2017); Gu, Goel and Ré, *Efficiently Modeling Long Sequences with Structured State Spaces* (2022); Gu and Dao, *Mamba* (2023); and Grazzi and others, *Unlocking State-Tracking in Linear RNNs Through Negative Eigenvalues* (2025).

That is the end of the course. You began by changing one number in a network's memory, and you have now built everything that put it there.
"""

# %%
progress(17)
