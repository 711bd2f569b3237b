# %% [markdown]
r"""
# 21. Matrix memory

**What has the LSTM to do with the language models of today?**

Those models are built on attention, and many now mix it with recurrent layers that have gates. In this lesson you go from attention to one such layer, Gated DeltaNet, one part at a time. Then you read the equations of a real model.

*Two sittings of about 45 minutes, after lessons 16 and 17.*

## Warm-up

**1.** Attention gives three memories the scores 0, 0 and 0. What is the context? What does it become if the second score rises to 20?

:::Answer
The plain mean of the three, and then almost exactly the second, which gets nearly all the weight.
:::

**2.** A cell's forget gate stays at 0.5. It writes 8, and then writes nothing for three steps. What does it hold?

:::Answer
$8 \times 0.5^3 = 1$. The forget gate acts at every step.
:::
"""

# %%
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

from rnncourse.lesson import checked, diagram, guess, reveal
from rnncourse.recall import lstm_by_hand, recall_batch
from rnnlib import viz

SEED = 0  # decides every random draw below; try another

# %% [markdown]
r"""
## The task: recall

Finding one thing by the thing that it came with, such as a person's job by their name, is **associative recall**. Our network reads eight pairs of a letter and a digit. Then it is asked for the digit of each letter.
"""

# %%
example = recall_batch(8, batch_size=1, seed=SEED)
print(example.text())
print(f"{'answers:':23}", *(f"{digit:<2}" for digit in example.answers[:, 0].tolist()))

# %% [markdown]
r"""
Each pair or question is one step. Its input has 26 numbers: a one-hot letter out of 16, and a one-hot digit, which is all zeros in a question. The pairs are new in every example, so the network must keep them in its state. The loss is on the questions only.
"""


# %%
def logits_of(layer, head, task):
    hs, _ = layer(task.inputs())
    return head(hs[-len(task.asked) :])


def accuracy(layer, head, rewrites=0):
    task = recall_batch(8, 500, SEED + 1000, rewrites=rewrites)
    return (logits_of(layer, head, task).argmax(dim=-1) == task.answers).float().mean().item()


# %%
def train(make_layer, seed, updates=150, rewrites=0):
    torch.manual_seed(seed)
    layer, rng = make_layer(), np.random.default_rng(seed)
    head = nn.Linear(layer.hidden_size, 10)
    optimizer = torch.optim.Adam([*layer.parameters(), *head.parameters()], lr=0.03, fused=True)
    for _ in range(updates):
        task = recall_batch(8, 32, rng, rewrites=rewrites)
        logits = logits_of(layer, head, task)
        optimizer.zero_grad()
        F.cross_entropy(logits.flatten(0, 1), task.answers.flatten()).backward()
        optimizer.step()
    return layer, head


# %%
scores = {}


def train_three(name, make_layer, rewrites=0, **options):
    """Train three seeds, and note their accuracies in `scores`. Return their layers."""
    seeds = viz.progress_bar(range(SEED, SEED + 3))
    models = [train(make_layer, seed, rewrites=rewrites, **options) for seed in seeds]
    scores[name] = [accuracy(*model, rewrites) for model in models]
    weights = sum(w.numel() for part in models[0] for w in part.parameters())
    print(f"{name}, {weights:,} weights:", *(f"{score:.0%}" for score in scores[name]))
    return [layer for layer, _ in models]


# %% [markdown]
r"""
**Predict.** We train an LSTM of 64 units for 300 updates. Guessing would get 10% of the questions right. What percentage will the LSTM get?
"""

# %%
guess("an LSTM recalls pairs", unit="%")

# %% tags=["trained", "first-sitting"]
lstms = train_three("LSTM", partial(nn.LSTM, 26, 64), updates=300)

# %% tags=["claim"]
assert min(scores["LSTM"]) > 0.2 and max(scores["LSTM"]) < 0.6

# %%
reveal(
    "an LSTM recalls pairs",
    lambda: f"The median seed gets {np.median(scores['LSTM']):.0%}.",
    "Eight digits are very little for 64 units. The hard part is to keep each digit with its own letter.",
)

# %% [markdown]
r"""
Could any weights do the task? Give each letter four units of its own, to hold a digit in binary. Their gates act only when that letter comes: they replace the digit in a pair, and show it in a question.
"""

# %%
print(f"The same size of LSTM, set by hand: {accuracy(*lstm_by_hand()):.0%}")

# %% tags=["claim"]
assert accuracy(*lstm_by_hand()) == accuracy(*lstm_by_hand(), rewrites=16) == 1

# %% [markdown]
r"""
So the LSTM **can represent** the answer, and **did not learn** it in 300 updates. Nothing in its design says "store this under that name", so training has to build a place for each letter.

## Self-attention

Lesson 16's decoder looked back at an encoder. In **self-attention**, a sequence looks back at its own earlier steps. Each step makes three vectors from its input:

$$q_t = W_q \, x_t \qquad\qquad k_t = W_k \, x_t \qquad\qquad v_t = W_v \, x_t$$

The **query** $q$ says what the step is looking for. The **key** $k$ is the name under which later steps can find it, and the **value** $v$ is what they get. For our task, a question's query should match the key of the pair with the same letter, and that pair's value should be its digit.
"""

# %%
diagram("self_attention")

# %% [markdown]
r"""
Step $t$ scores each step $s$ by the dot product of its query with that key. A softmax over $s$ turns the scores into weights:

$$\text{score}_{t,s} = \frac{q_t \cdot k_s}{\sqrt{d}} \qquad\qquad h_t = \sum_{s \le t} \text{softmax}(\text{score}_t)_s \; v_s$$

A key has $d$ numbers, and dividing by $\sqrt{d}$ keeps the scores moderate when $d$ is large. The attention is **causal**: a step may look at itself and at the past, but not at the future. To hide the future, we set its scores to $-\infty$, which the softmax turns into weights of 0.

### Exercise: `causal_self_attention`

`scores.masked_fill(mask, number)` puts the number wherever the mask is True.
"""


# %% tags=["exercise"]
def causal_self_attention(q, k, v):
    """`q` and `k` are (time, batch, key), and `v` is (time, batch, value).

    Return h, (time, batch, value).
    """
    raise NotImplementedError


causal_self_attention = checked(causal_self_attention)

# %% [markdown]
r"""
:::Hint
`torch.einsum("tbk,sbk->bts", q, k)` gives all the dot products. `torch.ones(T, T).triu(1) == 1` is True where $s > t$. Use `-torch.inf`, and take the softmax over $s$.
:::
"""


# %% tags=["trained", "first-sitting"]
class SelfAttention(nn.Module):
    hidden_size = 16

    def __init__(self):
        super().__init__()
        self.qkv = nn.Linear(26, 3 * 16, bias=False)

    def forward(self, xs):
        return causal_self_attention(*self.qkv(xs).chunk(3, dim=-1)), None  # it has no state


attention_layers = train_three("self-attention", SelfAttention)

# %% tags=["claim"]
assert min(scores["self-attention"]) > 0.97

# %% [markdown]
r"""
It learns the task in half the updates, with far fewer weights. This layer is the centre of the **Transformer**.

Its price is memory. It must keep every key and value, in what is called the **KV cache**, and read them all for each new token. An RNN's state never grows.

## Attention without the softmax

Remove the softmax and the $\sqrt{d}$, and use the dot products themselves as the weights. This is **linear attention**.
"""


# %%
def linear_attention(q, k, v):
    weights = torch.einsum("tbk,sbk->bts", q, k).tril()  # tril puts zeros where s > t
    return torch.einsum("bts,sbv->tbv", weights, v)


# %% [markdown]
r"""
A dot product $k \cdot q$ can be written as $k^\top q$. The query is the same in every term of the sum, so we can now move it outside:

$$h_t = \sum_{s \le t} v_s \, (k_s^\top q_t) = \Big( \sum_{s \le t} v_s \, k_s^\top \Big) \, q_t$$

The column $v$ times the row $k^\top$ is a matrix, called their **outer product**. If the key has length 1, then multiplying this matrix by the key gives the value back. Check the first row below: $0.6 \times 0.6 + 0.8 \times 0.8 = 1$.
"""

# %%
diagram("outer_product")


# %%
def outer(v, k):
    return v[:, :, None] * k[:, None, :]  # (batch, value, key)


def read(S, q):
    return (S * q[:, None, :]).sum(dim=-1)  # S q for each example, (batch, value)


# %% [markdown]
r"""
Call the sum in the large brackets $S_t$. It does not depend on the query, and each step adds one term to it. So we need not keep the old keys and values at all.

### Exercise: `recurrent_attention`

Compute what `linear_attention` does, by a loop that carries only $S$ from step to step. You may use `outer` and `read`.
"""


# %% tags=["exercise"]
def recurrent_attention(q, k, v):
    """The shapes are those of `causal_self_attention`. S is (batch, value, key)."""
    raise NotImplementedError


recurrent_attention = checked(recurrent_attention)

# %% [markdown]
r"""
:::Hint
$S$ starts at zero. At each step, add that step's outer product, and then read with that step's query. Collect what you read, and use `torch.stack`.
:::
"""

# %%
torch.manual_seed(SEED)
qkv = torch.randn(3, 100, 4, 16)  # 100 steps, and a batch of 4
difference = (linear_attention(*qkv) - recurrent_attention(*qkv)).abs().max().item()
print("All at once, and step by step, agree:", difference < 0.001)

# %% tags=["claim"]
assert difference < 0.001

# %% [markdown]
r"""
**Linear attention is an RNN whose state is a matrix.** It is lesson 06's cell state again, which only adds:

$$S_t = S_{t-1} + v_t \, k_t^\top \qquad\qquad h_t = S_t \, q_t$$

We can train it in the parallel form, and generate text in the recurrent form, with a state of fixed size.

In the **matrix memory** below, keys and values are one-hot, so $S$ is a table, with a column for each letter and a row for each digit. Type more pairs, and ask for them. Then turn on **Keys overlap**, which gives each letter a random key of length 1. What else appears in the column that is read?
"""

# %%
viz.recall_bench("a3 b7 c2 b?")

# %% [markdown]
r"""
A query reads its own value, and also a part of every value whose key is not at right angles to it. This is **interference**. Keys of $d$ numbers allow at most $d$ directions at right angles, so any further keys must overlap.

To measure the harm, we give each of 200 letters a random key of 32 numbers, with no training. The answer is the digit with the largest entry in $h$.
"""


# %%
def recalled(layer, different, rewrites=0):
    """Return the fraction of questions that `layer(q, k, v)` gets right."""
    task = recall_batch(different, 100, SEED, rewrites=rewrites, alphabet=200)
    keys = F.normalize(torch.randn(200, 32, generator=torch.Generator().manual_seed(SEED)), dim=1)
    q = 100 * keys[torch.cat([task.letters, task.asked])]  # long, so that a softmax is sharp
    k = torch.cat([keys[task.letters], torch.zeros(different, 100, 32)])  # questions write nothing
    v = torch.cat([torch.eye(10)[task.digits], torch.zeros(different, 100, 10)])
    return (layer(q, k, v)[-different:].argmax(dim=-1) == task.answers).float().mean().item()


# %% [markdown]
r"""
**Predict.** We store 64 pairs, with those keys of 32 numbers. What percentage of them will the matrix recall?
"""

# %%
guess("twice as many pairs", unit="%")

# %% tags=["first-sitting"]
counts = [4, 8, 16, 32, 64, 128]
layers = {"softmax attention": causal_self_attention, "matrix memory": recurrent_attention}
capacity = {name: [recalled(layer, n) for n in counts] for name, layer in layers.items()}
viz.plot_lines(
    capacity,
    at=counts,
    levels={"chance level": 0.1},
    x="pairs stored (a key has 32 numbers)",
    y="fraction recalled",
    limits=(0, 1.05),
    caption="The fraction recalled by each kind of attention, as more pairs are stored.",
)

# %% tags=["claim"]
assert min(capacity["softmax attention"]) > 0.99 and min(capacity["matrix memory"][:3]) > 0.97
assert 0.68 < capacity["matrix memory"][4] < 0.85 and 0.4 < capacity["matrix memory"][5] < 0.62

# %%
reveal(
    "twice as many pairs",
    lambda: f"It recalls {capacity['matrix memory'][counts.index(64)]:.0%}.",
    "It is natural to expect that 32 pairs fit and the rest are lost. But the pairs share the whole matrix, and each new one adds a little noise to all the others.",
)

# %% [markdown]
r"""
:::Why
A query's own value has the weight 1, and each other value a small weight, positive or negative. An error comes when those of some wrong digit add up to more. A softmax can give the best match nearly all the weight, so it has no such noise.
:::
"""

# %% [markdown]
r"""
---

**This is the place for a break.** When you come back, run the next cell first. It brings back your answers and variables in a few seconds.
"""

# %%
from rnncourse.lesson import catch_up

catch_up(after="recurrent_attention")

# %% [markdown]
r"""
## The sum cannot overwrite

From now on a letter may come again with a new digit, and the right answer is the latest. Here `a` is given 3, and later 5.
"""

# %%
viz.recall_bench("a3 b7 a5 a?")

# %% tags=["claim"]
assert np.flatnonzero(viz.recall_bench("a3 b7 a5 a?").steps()[-1].read == 1).tolist() == [3, 5]

# %% [markdown]
r"""
It reads both digits equally. A sum is the same in any order, so this memory **cannot represent** "the latest". Neither can our self-attention, which is why a Transformer is also told the position of each token.

As in lesson 08, we add a forget gate, and an input gate too. Each is now a single number for the whole matrix:

$$S_t = \F_t \, S_{t-1} + \I_t \, v_t \, k_t^\top$$

Choose **Forget gate** in the widget above, and `a` reads 5. Then ask `b?`, and see what has happened to a pair that nobody changed. To measure that, `run` is your loop, with any `write` rule.
"""


# %%
def gated_write(S, k, v, f, i):
    return f * S + i * outer(v, k)


def run(write, q, k, v, *gates):
    S, hs = torch.zeros(*v.shape[1:], k.shape[-1]), []
    for q_t, *pair_and_gates in zip(q, k, v, *gates):
        S = write(S, *pair_and_gates)
        hs.append(read(S, q_t))
    return torch.stack(hs)


# %% [markdown]
r"""
We try constant forget gates on two tasks. One has 8 letters, and 16 further pairs that rewrite them. The other has 32 different letters, with no rewriting. Look for a gate that is good for both.
"""

# %%
tasks = {"8 letters, rewritten": (8, 16), "32 different letters": (32, 0)}
fs = [0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 1]
gated = [partial(run, partial(gated_write, f=f, i=1)) for f in fs]
by_gate = {name: [recalled(layer, *task) for layer in gated] for name, task in tasks.items()}
viz.plot_lines(
    by_gate,
    at=100 * np.array(fs),
    x="forget gate, in % (100 is the plain sum)",
    y="fraction recalled",
    limits=(0, 1.05),
    caption="A forget gate a little below 1 helps with rewritten letters, and harms the recall "
    "of many different letters.",
)

# %% tags=["claim"]
rewritten, many = map(np.array, by_gate.values())
assert rewritten[-1] + 0.15 < rewritten.max() < 0.9 and 0.8 <= fs[rewritten.argmax()] <= 0.95
assert many.argmax() == len(fs) - 1 and many[rewritten.argmax()] < many[-1] - 0.1

# %% [markdown]
r"""
No gate suits both. To weaken one old pair it must weaken them all, until the oldest are lost in the interference. We want to erase what *one key* reads, and leave the rest.

## The delta rule

### Exercise: `delta_write`

Design a write with two properties. Afterwards, the key `k` reads exactly `v`, whatever it read before. And any key at right angles to `k` reads what it did before.
"""


# %% tags=["exercise"]
def delta_write(S, k, v):
    """Return the new S, and leave the old one as it is. Each key has length 1.

    S: (batch, value, key)    k: (batch, key)    v: (batch, value)
    """
    raise NotImplementedError


delta_write = checked(delta_write)

# %% [markdown]
r"""
:::Hint
Suppose that you add `outer(u, k)`, for some vector $u$. The key then reads $S k + u$, and a key at right angles reads nothing new. Which $u$ makes that equal to $v$?
:::
"""

# %% [markdown]
r"""
Your memory reads before it writes, and writes only the difference, or *delta*. This is the **delta rule**, and a layer that uses it is a **DeltaNet**. It is also one step of gradient descent on the error $\frac{1}{2} \lVert S k - v \rVert^2$, so the state is a tiny model that is trained while the network reads.

Move the slider through the steps, and watch the column that is written at `a5`. Then ask `b?`.
"""

# %%
viz.recall_bench("a3 b7 a5", rule="delta")

# %% tags=["claim"]
torch.manual_seed(SEED)
S0, k0, v0 = torch.randn(1, 3, 4).requires_grad_(), F.normalize(torch.randn(1, 4)), torch.ones(1, 3)
((read(S0, k0) - v0).square().sum() / 2).backward()
assert torch.allclose(delta_write(S0, k0, v0), S0 - S0.grad, atol=1e-5)

# %% [markdown]
r"""
**Predict.** Now take 64 different letters, with no rewriting, as in the first plot. How will the delta rule's recall compare with the plain sum's?
"""

# %%
guess(
    "delta rule when full",
    "Higher by over ten points",
    "Lower by over ten points",
    "Equal to within ten points",
)

# %% tags=["rounding"]
rules = {
    "sum": recurrent_attention,
    "forget gate of 0.9": partial(run, partial(gated_write, f=0.9, i=1)),
    "delta rule": partial(run, delta_write),
}
columns = tasks | {"64 different letters": (64, 0)}
table = {name: [recalled(rule, *task) for task in columns.values()] for name, rule in rules.items()}

print(f"{'':18}", *(f"{column:>22}" for column in columns))
for name, row in table.items():
    print(f"{name:18}", *(f"{fraction:22.0%}" for fraction in row))

# %% tags=["claim"]
assert table["delta rule"][0] > 0.96 and table["delta rule"][2] < table["sum"][2] - 0.15
assert all(np.array(table["delta rule"]) > np.array(table["forget gate of 0.9"]) + 0.1)

# %%
reveal(
    "delta rule when full",
    lambda: (
        f"The delta rule recalls {table['delta rule'][2]:.0%}, and the sum {table['sum'][2]:.0%}."
    ),
    "Each write is exact, which sounds like a pure gain. But it is exact only for the newest pair.",
)

# %% [markdown]
r"""
:::Why
When keys overlap, erasing what one key reads also erases a little of the others. So the delta rule solves rewriting, and beats the forget gate in every column, but it does not make the matrix any larger. A full memory has to lose something, and this one loses its older pairs.
:::
"""

# %% [markdown]
r"""
## Both together: the gated delta rule

The delta rule can replace one pair, but cannot clear the whole memory when a new subject begins. A forget gate can. So **Gated DeltaNet** has both. In the diagram, compare the top line with an LSTM's cell state.
"""

# %%
diagram("gated_delta")

# %% [markdown]
r"""
First the forget gate multiplies the matrix. Then the key reads its old value from what is left. The input gate says how much of the difference to write:

$$S_t = \F_t \, S_{t-1} + \I_t \, \big( v_t - \F_t \, S_{t-1} \, k_t \big) \, k_t^\top$$

### Exercise: `gated_delta_write`
"""


# %% tags=["exercise"]
def gated_delta_write(S, k, v, f, i):
    """As `delta_write`. The gates are (batch, 1, 1), so each can multiply a whole matrix."""
    raise NotImplementedError


gated_delta_write = checked(gated_delta_write)

# %% [markdown]
r"""
:::Hint
Work out `f * S` first, and use it in both places. Multiply by `i` last, when the change is already a matrix.
:::
"""

# %% [markdown]
r"""
Can training find the keys, the values and the gates? This layer makes them all from its input, and scales its keys and queries to length 1. Our task needs no output gate.
"""


# %%
class MatrixMemory(nn.Module):
    hidden_size = 16

    def __init__(self, write):
        super().__init__()
        self.write, self.qkv = write, nn.Linear(26, 3 * 16, bias=False)
        self.forget, self.input = nn.Linear(26, 1), nn.Linear(26, 1)
        nn.init.constant_(self.forget.bias, 3)

    def forward(self, xs):
        q, k, v = self.qkv(xs).chunk(3, dim=-1)
        f, i = (gate(xs).sigmoid()[..., None] for gate in (self.forget, self.input))
        return run(self.write, F.normalize(q, dim=-1), F.normalize(k, dim=-1), v, f, i), None


# %% [markdown]
r"""
**Predict.** We train on 8 letters with 16 rewrites. The forget gate starts near 0.95. With the gated delta rule, where will training take it, on the steps that are pairs?
"""

# %%
guess(
    "forget gate beside the delta rule",
    "To more than 0.98",
    "To between 0.9 and 0.98",
    "To less than 0.9",
)

# %% tags=["trained"]
pairs = recall_batch(8, 100, SEED, rewrites=16).inputs()[:-8]  # without the questions
kept = {}
for name, write in {"gates alone": gated_write, "gated delta rule": gated_delta_write}.items():
    memories = train_three(name, partial(MatrixMemory, write), rewrites=16)
    kept[name] = [memory.forget(pairs).sigmoid().mean().item() for memory in memories]
    print("    mean forget gate:", *(f"{f:.3f}" for f in kept[name]))

# %% tags=["claim"]
assert np.median(scores["gated delta rule"]) > 0.97 and np.median(kept["gated delta rule"]) > 0.985
assert 0.7 < np.median(scores["gates alone"]) < np.median(scores["gated delta rule"]) - 0.04
assert max(kept["gates alone"]) < 0.94

# %%
reveal(
    "forget gate beside the delta rule",
    lambda: f"In the median seed it ends at {np.median(kept['gated delta rule']):.3f}.",
    "A task full of old digits seems to call for forgetting. But the delta rule has already removed them.",
)

# %% [markdown]
r"""
:::Why
With gates alone, training lowers the forget gate, and loses some old pairs. With the delta rule it typically raises it, because this task never needs the whole memory cleared. Real text, which moves from subject to subject, has a use for both.
:::
"""

# %% [markdown]
r"""
### Exercise: `parity_write`

Lesson 17's minLSTM could not say whether the number of 1s so far is odd. Can this layer? Take a matrix of a single number, with $k = q = 1$ and $\F = 1$, so that a step is

$$S_t = S_{t-1} + \I_t \, (v_t - S_{t-1}) .$$

The state starts at 0. Choose $\I$ and $v$ for each bit, so that the state is 1 after an odd number of 1s, and 0 after an even number. They may be any numbers, but they cannot depend on the state.
"""


# %% tags=["exercise"]
def parity_write(bit):
    """`bit` is 0 or 1. Return two numbers: the input gate i, and the value v."""
    raise NotImplementedError


parity_write = checked(parity_write)

# %% [markdown]
r"""
:::Hint
A 1 must turn $S$ into $1 - S$. Write the step as $(1 - \I) \, S + \I \, v$, and compare the two.
:::
"""

# %%
state, states = 0, []
for i, v in map(parity_write, [1, 0, 1, 1, 0, 1]):
    states.append(state := state + i * (v - state))
print("bits   1 0 1 1 0 1\nstate ", *(f"{each:g}" for each in states))

# %% tags=["claim"]
assert states == [1, 1, 0, 1, 1, 0]

# %% [markdown]
r"""
:::What this shows
The input gate has to be 2, so that the old state is multiplied by $-1$. A sigmoid cannot give that. So Gated DeltaNet's code has an option to double the sigmoid, which lets the gate lie between 0 and 2.
:::
"""

# %% [markdown]
r"""
## Reading a real layer

Qwen3-Next is an open language model. Three of every four of its 48 layers are Gated DeltaNet, and the fourth is softmax attention. Here is that recurrent layer, with the letters $\alpha$ and $\beta$ of its paper. $I$ is the identity matrix, norm rescales a vector, $a$ is a learned positive number, and $\text{softplus}(z) = \log(1 + e^z)$.

$$\alpha_t = \exp\big({-a} \; \text{softplus}(w_\alpha \cdot x_t + b)\big) \qquad\qquad \beta_t = \sigma(w_\beta \cdot x_t)$$

$$S_t = \alpha_t \, S_{t-1} \, (I - \beta_t \, k_t \, k_t^\top) + \beta_t \, v_t \, k_t^\top$$

$$h_t = \text{SiLU}(W_z \, x_t) \odot \text{norm}(S_t \, q_t) \qquad\qquad \text{SiLU}(z) = z \, \sigma(z)$$

Find the LSTM in it. Which parts are the three gates, the candidate and the cell state? Which part does the job of the last $\tanh$? What does the LSTM have that is missing?

:::Answer
$\alpha$ is the forget gate. Since $e^{-\text{softplus}(z)} = \sigma(-z)$, it is a sigmoid raised to the power $a$. $\beta$ is the input gate, $v$ is the candidate, and $S$ is the cell state. Multiply out the second line, and it is your `gated_delta_write`.

$\text{SiLU}(W_z \, x_t)$ is the output gate, although it need not lie between 0 and 1. The norm's result has a standard size, which keeps $h$ in range, as $\tanh$ did.

What is missing is $U$. No gate reads $h_{t-1}$, so the steps can be joined and trained in parallel, as in lesson 17.
:::
"""

# %% tags=["claim"]
f0, i0, z0 = 0.8, 0.3, torch.linspace(-5, 5, 11)
as_published = f0 * S0 @ (torch.eye(4) - i0 * outer(k0, k0)) + i0 * outer(v0, k0)
assert torch.allclose(gated_delta_write(S0, k0, v0, f0, i0), as_published, atol=1e-5)
assert torch.allclose(torch.exp(-3 * F.softplus(z0)), torch.sigmoid(-z0) ** 3, atol=1e-6)

# %% [markdown]
r"""
Related layers differ in small ways. **mLSTM** is the matrix cell of xLSTM. **Mamba-2** comes from the *state-space models*, whose papers write $B$, $x$ and $C$ for the key, the value and the query.

| | LSTM | mLSTM | Mamba-2 | Gated DeltaNet |
|---|---|---|---|---|
| State | vector $c$ | matrix $S$ | matrix $S$ | matrix $S$ |
| What is added | $\I \odot \G$ | $\I \, v k^\top$ | $\I \, v k^\top$ | $\I \, (v - \F S k) \, k^\top$ |
| Forget gate | sigmoid | sigmoid | $e^{-a \Delta}$, where $\Delta$ is a softplus | as in Mamba-2 |
| Input gate | sigmoid | exponential | the same $\Delta$ | sigmoid |
| What is read | $\tanh c$ | $S q$, divided by a normaliser | $S q$ | $S q$ |
| Output gate | sigmoid | sigmoid | SiLU | SiLU |
| Gates read $h_{t-1}$ | yes | no | no | no |

## The rest of a real model

In the diagram, follow the line along the top, and see what is added to it.
"""

# %%
diagram("residual_block")

# %% [markdown]
r"""
A real model reads **subword tokens**, such as `un`, `forget` and `table`. Each token's embedding passes through dozens of blocks like this one. The memory layer carries information between tokens, and the *feed-forward network*, two ordinary layers, works on each token alone.

Each layer's result is added to its input, and does not replace it. Such **residual connections** do for depth what the cell state does for time: they give the gradient a direct path. **Layer normalisation** shifts and scales each token's vector to a mean of 0 and a standard deviation of 1, so that each layer gets inputs of a steady size.

A layer also has many memories side by side, called **heads** (unrelated to our `head`). In Qwen3-Next there are 32, each a matrix of 128 by 128.

### Where our toy stops being true

We gave each network a letter and its digit *in the same step*, which suits a matrix memory. In text they are different tokens, so real layers first mix each input with the last few. We also had only 16 letters, and stopped training the LSTM early. Our results show what each design learns easily, and not which makes the better language model.

## A map

For a sequence of length $T$:

| | Memory of the past | Training across time | Work for one more token | Weak at |
|---|---|---|---|---|
| **LSTM, GRU**, sLSTM | a vector of fixed size | a loop of $T$ steps | constant | recall; using many processors |
| **Linear recurrences**: minLSTM, mLSTM, Mamba, Gated DeltaNet | a vector or a matrix of fixed size | a scan, or another parallel form | constant | exact recall from a long input; in most, tracking a state such as parity |
| **Transformer** | a key and a value for every token | all at once, with work that grows as $T^2$ | grows with $T$ | the cost of very long inputs; parity at new lengths |

A **hybrid** keeps a few attention layers for exact recall, and makes the others recurrent to save memory. LSTMs remain a sound choice where the data or the hardware is small, or the input is a stream that never ends.

## Recap

Self-attention recalls by keeping every key and value. Without its softmax, it is an RNN that adds outer products to a matrix. A forget gate weakens all the pairs at once, and the delta rule replaces one. With both, and an output gate, it is a layer of today's language models.

**1.** Why can softmax attention not be turned into a matrix memory in the same way?

:::Answer
Each weight has $e^{q \cdot k}$ in it, so the query cannot be moved outside the sum. We cannot add up the past until we know the query.
:::

**2.** A head has keys and values of 128 numbers. From what length is its KV cache larger than a matrix memory would be?

:::Answer
The matrix has $128 \times 128$ numbers, and the cache gains 256 with each token. They are equal at 64 tokens.
:::

**3.** The pair `a3` comes five times, and then `a5` once. With one-hot keys, what does `a?` read under the sum, and under the delta rule?

:::Answer
The sum reads 3 five times as strongly as 5. The delta rule reads only 5. It wrote nothing for the four repeats, since the difference was zero. Try it in a widget.
:::

**The original papers.** Self-attention is from Vaswani and others, *Attention Is All You Need* (2017), and linear attention from Katharopoulos and others, *Transformers are RNNs* (2020), whose version also divides by the sum of the weights. Schlag, Irie and Schmidhuber brought in the delta rule, in *Linear Transformers Are Secretly Fast Weight Programmers* (2021). The table follows the code of Beck and others, *xLSTM* (2024); Dao and Gu, *Transformers are SSMs* (2024); and Yang, Kautz and Hatamizadeh, *Gated Delta Networks* (2025). The doubled gate is from Grazzi and others, *Unlocking State-Tracking in Linear RNNs Through Negative Eigenvalues* (2025), and our task follows Arora and others, *Zoology* (2023). Qwen3-Next's sizes are from its configuration in the `transformers` library.

You began by changing one number in a network's memory. You can now name every gate of the newest recurrent layers.
"""

# %%
from rnncourse.lesson import progress

progress(21)
