# %% [markdown]
r"""
# 10. The whole LSTM

**What changes when the gates can see what the cell remembers?**

One connection is still missing. In the first part of this lesson you add it, build the complete LSTM in NumPy, and show that it is PyTorch's, weight for weight. In the second you find out how much of our tidy story about the gates survives, and then watch every gate of a trained LSTM as it reads your text.

*Two sittings of about 45 minutes, with a marked break.*
"""

# %%
import numpy as np
import torch

from rnnlib import Cell, check, explore, trace, viz
from rnnlib.exercises import progress, yours_or_reference
from rnnlib.scratch import orthogonal_initializer, xavier_initializer  # from lesson 05

np.set_printoptions(precision=2, suppress=True)
SEED = 0  # decides every random draw below; try another

# %% [markdown]
r"""
## Gates that read the state

Our gates have seen only the current input. Now each of the four parts (the three gates and the candidate) also reads the previous hidden state, through a matrix $U$ of its own, just as the vanilla RNN did. The candidate gets a bias too, which is safe now that a gate can shut it out.

$$
\begin{aligned}
\I_t &= \sigma(W_i \, x_t + U_i \, h_{t-1} + b_i) && \text{whether to write} \\
\F_t &= \sigma(W_f \, x_t + U_f \, h_{t-1} + b_f) && \text{whether to keep} \\
\G_t &= \tanh(W_c \, x_t + U_c \, h_{t-1} + b_c) && \text{what to write} \\
\O_t &= \sigma(W_o \, x_t + U_o \, h_{t-1} + b_o) && \text{whether to tell} \\[4pt]
c_t &= \F_t \odot c_{t-1} + \I_t \odot \G_t && \text{what the cell knows} \\
h_t &= \O_t \odot \tanh(c_t) && \text{what it says}
\end{aligned}
$$

Each $W$ is (hidden, input), each $U$ is (hidden, hidden), and each $b$ is (hidden,). As before, the weights named $c$ make the candidate $\G$.

This is the **long short-term memory**, or LSTM. Most people meet these six lines all at once. You have earned each of them, and the only new thing in the diagram is at the bottom left.
"""

# %%
viz.draw_cell("ifo", reads_h=True)

# %% [markdown]
r"""
The state is now a pair, $(h, c)$, and both are carried to the next step. Through the $U$ matrices, what one unit says can open and shut the gates of all the others.

Lesson 09 ended on a cell that could not keep only the *first* marked value. Here is a sketch of one that can, for values well above zero. Its input gate is $\sigma(16 \cdot \text{mark} - 60 \, h - 8)$, so once it holds such a value, it locks its own door.
"""

# %%
h = c = 0.0
for value in (0.5, 0.9, 0.7):  # all three are marked
    i = 1 / (1 + np.exp(-(16 * 1 - 60 * h - 8)))
    c = c + i * np.tanh(value)
    h = np.tanh(c)
    print(f"value {value}:  i = {i:.2f},  c = {c:.2f}")

# %% [markdown]
r"""
## Building it in NumPy

We go back to NumPy, so that in the next lesson nothing is hidden. NumPy has no sigmoid, and the obvious formula has a flaw: for $a = -1000$, $e^{-a}$ overflows. A way round is to notice that the sigmoid is $\tanh$, stretched to twice the width and moved into the range from 0 to 1:

$$\sigma(a) = \frac{1 + \tanh(a / 2)}{2}$$

### Exercise: `sigmoid`
"""


# %% tags=["exercise"]
def sigmoid(a):
    """Return the sigmoid of each entry of an array, with no warning even at -1000 or 1000."""
    raise NotImplementedError


check(sigmoid)

# %% [markdown]
r"""
:::Hint
It is the formula above, with `np.tanh`. Mind the brackets.
:::
"""

# %%
sigmoid = yours_or_reference(sigmoid)
sigmoid(np.array([-1000.0, -1.0, 0.0, 1.0, 1000.0]))

# %% [markdown]
r"""
### Exercise: `lstm_step`
"""


# %% tags=["exercise"]
def lstm_step(x, h_prev, c_prev, p):
    """Return a dict with the keys "i", "f", "g", "o", "c" and "h", each (batch, hidden).

    x: (batch, input)    h_prev, c_prev: (batch, hidden)
    `p` holds "W_i", "U_i" and "b_i", and the same for f, c and o.
    """
    raise NotImplementedError


check(lstm_step)

# %% [markdown]
r"""
:::Hint
Each of the first four lines has the form of `rnn_step`: `x @ p["W_i"].T + h_prev @ p["U_i"].T + p["b_i"]`, inside a sigmoid or a `tanh`. After copying a line, check that you changed all three of its letters.
:::
"""

# %% [markdown]
r"""
The twelve arrays need starting values, and you already know how to choose them. From lesson 05, each $W$ is Xavier and each $U$ is orthogonal. From lesson 08, the biases are zero, except that the forget gate starts open.

### Exercise: `init_lstm`

`xavier_initializer(shape, seed=rng)` and `orthogonal_initializer(shape, seed=rng)` are imported. Make one generator, `rng = np.random.default_rng(seed)`, and pass it to every call. If you passed the same number each time, all four parts would get the same matrices.
"""


# %% tags=["exercise"]
def init_lstm(input_size, hidden_size, forget_bias=1.0, seed=None):
    """Return a dict of the twelve arrays that lstm_step needs."""
    raise NotImplementedError


check(init_lstm)

# %% [markdown]
r"""
:::Hint
Loop with `for part in "ifco"`, and build the keys as `f"W_{part}"`. Set `"b_f"` after the loop.
:::
"""

# %% [markdown]
r"""
**Predict.** With zero input and zero $h$, only the biases count. What will the three gates be? If the cell held 1, what will it hold after the step?
"""

# %%
lstm_step = yours_or_reference(lstm_step)
init_lstm = yours_or_reference(init_lstm)
lstm_step(np.zeros((1, 3)), np.zeros((1, 1)), np.ones((1, 1)), init_lstm(3, 1, 1.0, SEED))

# %% [markdown]
r"""
An untrained LSTM writes half of what it is offered, tells half of what it knows, and keeps 73% at each step.

### Exercise: `lstm_forward`

Keep every step's whole dict. The backward pass will need all six signals.
"""


# %% tags=["exercise"]
def lstm_forward(xs, h0, c0, p):
    """Return a list, with the dict that lstm_step returned at each step.

    xs: (time, batch, input)    h0, c0: (batch, hidden)
    """
    raise NotImplementedError


check(lstm_forward)

# %% [markdown]
r"""
:::Hint
It is `rnn_forward` with two things to carry. After each step, take the new `h` and `c` out of its dict.
:::
"""

# %% [markdown]
r"""
Those three functions are the whole LSTM. The library wraps them in two classes. `LSTMCell` keeps the twelve arrays as attributes, and its `forward` is one step. `LSTM` runs a cell over a sequence, with an optional read-out.

`LSTM` follows the Keras library, and so is the one place in this course where **the batch axis comes first**: it takes `(batch, time, input)`. Let us check both classes against your functions.
"""

# %%
from rnnlib.scratch import LSTM

lstm_forward = yours_or_reference(lstm_forward)
lstm = LSTM(input_size=3, hidden_size=4, seed=SEED)
xs, zeros = np.random.default_rng(SEED).normal(size=(10, 2, 3)), np.zeros((2, 4))
steps = lstm_forward(xs, zeros, zeros, lstm.get_params())

h, c = lstm.cell.forward(xs[0], zeros, zeros)  # lstm.cell is an LSTMCell
assert np.allclose(h, steps[0]["h"]) and np.allclose(c, steps[0]["c"])
outputs, h, c = lstm.forward(xs.swapaxes(0, 1), return_state=True)
assert np.allclose(h, steps[-1]["h"]) and np.allclose(c, steps[-1]["c"])
outputs.shape

# %% [markdown]
r"""
## The same as PyTorch's?

PyTorch has an LSTM built in. Here are its weights, for 3 inputs and 4 units.
"""

# %%
torch.manual_seed(SEED)
theirs = torch.nn.LSTM(input_size=3, hidden_size=4).double()
{name: tuple(weights.shape) for name, weights in theirs.state_dict().items()}

# %% [markdown]
r"""
There are four arrays where we have twelve. PyTorch stacks the four parts on top of one another, in the order $\I$, $\F$, $\G$, $\O$, so that one product serves them all. `weight_ih_l0` (input to hidden, layer 0) is our four $W$ matrices, and `weight_hh_l0` is our four $U$ matrices. It also keeps *two* biases, and adds them together.

### Exercise: `from_torch_layout`

`np.split(array, 4)` cuts an array into four blocks along its first axis.
"""


# %% tags=["exercise"]
def from_torch_layout(weights):
    """Return our dict of twelve arrays, given PyTorch's four as a dict of NumPy arrays."""
    raise NotImplementedError


check(from_torch_layout)

# %% [markdown]
r"""
:::Hint
Split the two matrices, and the sum of the two biases. The blocks belong to `"ifco"`, in that order.
:::
"""

# %%
from_torch_layout = yours_or_reference(from_torch_layout)


def weights_of(module):
    return from_torch_layout({name: w.numpy() for name, w in module.state_dict().items()})


ours = np.stack([s["h"] for s in lstm_forward(xs, zeros, zeros, weights_of(theirs))])
hs, _ = theirs(torch.tensor(xs))
assert np.abs(ours - hs.detach().numpy()).max() < 1e-10
print("Every state agrees with torch.nn.LSTM to ten decimal places.")

# %% [markdown]
r"""
The box that was sealed in lesson 05 holds the six lines that you wrote.

---

**This is the place for a break.** When you come back, click the next cell and choose *Run > Run All Above Selected Cell*.

---

## Is every gate still needed?

In lesson 09, a cell with no forget gate could not do latest, and one with no output gate could not do speak. But our arguments leaned on gates that saw only the input. An honest test must try again without that limit.

`reads_h_step` is your step of lesson 09, with a $U$ in each of its four parts. It carries both $h$ and $c$, which is what `Cell` does unless told otherwise. We jam gates open as before, and train with and without the $U$ matrices. For latest we use one unit with only an input gate, as in lesson 07. For speak we use four units with no output gate.
"""

# %%
from rnnlib.nn.cells import output_gate_step, reads_h_step
from rnnlib.nn.ladder import jam_open, random_weights, score
from rnnlib.nn.side_by_side import train_cells
from rnnlib.tasks import LATEST, PASS_MARK, SPEAK


def trained(task, jammed, reads_h, units):
    cells = []
    for seed in range(SEED, SEED + 5):
        p = random_weights("ifo", seed, units=units, reads_h=reads_h)
        for gate in jammed:
            p = jam_open(p, gate)
        cells.append(Cell(reads_h_step, p) if reads_h else Cell(output_gate_step, p, carries=["c"]))
    list(viz.progress_bar(train_cells(cells, task, updates=170, seed=SEED), total=170))
    return cells, [score(cell, task) for cell in cells]


# %% [markdown]
r"""
**Predict.** A cell with no forget gate can only add. If it can see what it holds, is there something that it could add so as to *replace* it? And could four units keep a secret with no output gate?
"""

# %%
errors = {}
_, errors["latest, input gate alone, reads x only"] = trained(LATEST, "fo", False, units=1)
adders, errors["latest, input gate alone, reads h too"] = trained(LATEST, "fo", True, units=1)
_, errors["speak, no output gate, reads x only"] = trained(SPEAK, "o", False, units=4)
_, errors["speak, no output gate, reads h too"] = trained(SPEAK, "o", True, units=4)
_, errors["speak, all gates, reads h too"] = trained(SPEAK, "", True, units=4)

# %%
medians = [np.median(scores) for scores in errors.values()]
assert medians[1] < PASS_MARK and medians[0] > 0.3 and medians[4] < medians[3] < medians[2] / 2
viz.plot_seeds(
    errors,
    caption="Five seeds of each, with one unit on latest and four on speak. Reading h solves "
    "latest with no forget gate, and takes speak most of the way with no output gate.",
)

# %% [markdown]
r"""
Once it reads $h$, the cell solves latest with no forget gate at all. How? If it adds *the new value minus what it holds*, the old value cancels. Near zero, where $\tanh$ is straight, $h$ is about $c$, and for a value $v$ the step is

$$c_t \approx c_{t-1} + \I \, (w v + U_c \, c_{t-1}) = (1 + \I \, U_c) \, c_{t-1} + \I \, w v .$$

If we are right, then at a mark the factor $1 + \I \, U_c$ should be close to 0.
"""

# %% tags=["trained"]
at_a_mark = np.array([[[0.0, 1.0, 1.0]]])
kept = [1 + trace(cell, at_a_mark)["i"].item() * cell.params["U_c"].item() for cell in adders]
print("share of the old state kept at a mark:", *(f"{share:.2f}" for share in kept))
assert np.median(np.abs(kept)) < 0.4

# %% [markdown]
r"""
It has built a forget gate out of its candidate. In the same way, four units without an output gate get most of the way on speak, since some can hold the value while others report it. Even so, the cell with all its gates does clearly better.

So the staircase of lesson 09 tells you what each gate makes *easy*, not what is impossible without it. In a full LSTM the parts can stand in for one another, and a trained network has no duty to use them as their names suggest. Keep that in mind as we open one up.

## An LSTM reads

We train an LSTM of 64 units to predict the next character of the Python manual. For speed we train PyTorch's, which we now know to be the same as yours.
"""

# %%
from rnnlib.nn import LanguageModel
from rnnlib.nn.language_model import train_on_text
from rnnlib.text import ALPHABET, Vocabulary, python_reference, random_windows

alphabet = Vocabulary.of_characters(ALPHABET)
corpus = python_reference()
cut = len(corpus) * 9 // 10

model = LanguageModel(alphabet, hidden_size=64, seed=SEED)
updates = train_on_text(model, alphabet.encode(corpus[:cut]), updates=1000, seed=SEED)
losses = list(viz.progress_bar(updates, total=1000))

# %% tags=["trained"]
held_out = model.loss(*random_windows(alphabet.encode(corpus[cut:]), 100, 200, SEED)).item()
print(f"held-out loss {held_out:.2f} nats per character; chance is {np.log(len(alphabet)):.2f}")
assert held_out < 2

# %% [markdown]
r"""
Unlike the parrot network of lesson 03, this one does far better than chance on text that it has never seen. Now we move its weights into **your** `lstm_step`, so that everything below is computed by your code.

With 64 units it helps to know where to look. We will search for two things: a unit that counts how far it is into a word, and one that knows when it is inside the double quotes that the manual puts round code. For each we take the cell state that is best **correlated** with it, on a scale where 0 is no relation and 1 is a perfect match.

Among so many units, one may match by accident. So we run the same search on an untrained LSTM, as a **control**.
"""

# %%
lines = [line for line in corpus[cut:].splitlines() if line.count('"') in (2, 4)]
passage = " ".join(lines)[:4000]
into_word = [t - passage.rfind(" ", 0, t + 1) for t in range(len(passage))]
in_quotes = np.cumsum([char == '"' for char in passage]) % 2


def best_unit(p, wanted):
    c = trace(Cell(lstm_step, p), passage, encoder=alphabet)["c"][:, 0]
    matches = np.abs([np.corrcoef(unit, wanted)[0, 1] for unit in c.T])
    return int(matches.argmax()), matches.max()


# %% tags=["trained"]
p, untrained = weights_of(model.layer), init_lstm(len(alphabet), 64, 1.0, SEED)
found = {}
for name, wanted in {"into a word": into_word, "in quotes": in_quotes}.items():
    (unit, match), (_, control) = best_unit(p, wanted), best_unit(untrained, wanted)
    found[name] = unit, match, control
    print(f"{name:12} trained {match:.2f} (unit {unit:2}),  untrained {control:.2f}")

assert found["into a word"][2] > 0.3 and found["in quotes"][1] > found["in quotes"][2] + 0.05

# %% [markdown]
r"""
The control earns its keep. Even random weights give a fair word counter, so finding one proves little. With quotes, random weights find little, and training does clearly better, although nobody told the network what they mean. This is one small network after a few seconds of training, and its quote unit is a rough one. With other seeds it is a different unit, and sometimes a weaker one.

The explorer opens on the quote unit's cell state. Do not expect a clean switch. Look at what the curve of $c$ does through ordinary words, and what it does just after an opening quote. Press **Play** to watch it read, or use **Step** to cross a quotation mark slowly, and see which gates move as the state changes. Then colour by $\F$ and click through other rows of the heat map.
"""

# %%
text = 'If the "finally" clause runs a "return" or "break" statement, the saved exception is lost.'
explore(Cell(lstm_step, p), text, signal="c", unit=found["in quotes"][0], encoder=alphabet)

# %% [markdown]
r"""
Most units will make no sense to you, and even the best is far messier than the cells that you set by hand. That is normal. A network spreads what it knows across many units, and a correlation shows only that a unit *follows* something, not that the network relies on it.

One thing can be read off every unit: its typical forget gate, as a half-life. The gates of successive steps multiply, so it is their logarithms that we average.

**Predict.** On text, will the typical half-life be nearer 1 character, 10, or 100?
"""

# %%
f = trace(Cell(lstm_step, p), passage, encoder=alphabet)["f"][:, 0]
half_lives = np.sort(np.log(0.5) / np.log(f).mean(axis=0))

assert np.median(half_lives) < 3 and half_lives[-1] > 2 * np.median(half_lives)
viz.plot_lines(
    {"half-life": half_lives},
    x="units, from shortest memory to longest",
    y="half-life (characters)",
    caption="Most units have a half-life of a character or two. A few keep their state "
    "several times longer.",
)

# %% [markdown]
r"""
Most units forget within a character or two, since spelling is most of this job, and a few specialise in remembering. These are averages: a gate that is open through a quotation and shut elsewhere has a short half-life by this measure, and a long memory when it counts.

## Recap

An LSTM is a cell state with three gates and a candidate, all of which read the input and the previous $h$. Your NumPy version is the same as PyTorch's. Once the parts read $h$ they can cover for one another, so what a trained unit does has to be found out by looking.

**1.** How many weights has an LSTM, compared with a vanilla RNN of the same size?

:::Answer
Four times as many, leaving the read-out aside. Each of its four parts has a $W$, a $U$ and a $b$.
:::

**2.** To give `torch.nn.LSTM` a forget bias of 1, someone sets the forget block of both its biases to 1. What do they get?

:::Answer
A forget bias of 2, because the two are added.
:::

**3.** A unit's output gate is shut. Can what it holds affect any gate at the next step?

:::Answer
No. The gates read $h$, not $c$. A variant with *peephole* connections lets each unit's gates read its $c$ as well.
:::

**The original papers.** Hochreiter and Schmidhuber (1997), with the forget gate of Gers, Schmidhuber and Cummins (2000). Karpathy, Johnson and Fei-Fei, *Visualizing and Understanding Recurrent Networks* (2015), found cells that track quotes, brackets and line lengths.

Your NumPy LSTM can read, but it had to borrow its weights. It has no backward pass, so it cannot yet learn.
"""

# %%
progress(10)
