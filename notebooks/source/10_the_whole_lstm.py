# %% [markdown]
r"""
# 10. The whole LSTM

**What changes when the gates can see what the cell remembers?**

One connection is still missing. In the first part of this lesson you add it, build the complete LSTM in NumPy, and show that it is PyTorch's, weight for weight. In the second you read other people's LSTMs, watch a trained one read your text, and design one of your own.

*Two sittings of about 45 minutes, with a break.*

## Warm-up

**1.** A unit shows $h = 0$ for 20 steps, and then $h = 0.5$, with its input gate shut throughout. How?

:::Answer
Its cell state held the value, behind a shut output gate (lesson 09).
:::

**2.** Why can a gate select a marked value, when adding the mark to the candidate's sum cannot?

:::Answer
A gate multiplies, so it can make a value count or not. Adding only shifts it (lesson 07).
:::
"""

# %%
import numpy as np
import torch

from rnncourse.lesson import checked, diagram, guess, reveal
from rnnlib import Cell, explore, trace, viz
from rnnlib.scratch import orthogonal_initializer, xavier_initializer  # from lesson 05

np.set_printoptions(precision=2, suppress=True)
SEED = 0  # decides every random draw below; try another

# %% [markdown]
r"""
## Gates that read the state

Our gates have seen only the current input. Now each of the four parts (the three gates and the candidate) also reads the previous hidden state, through a matrix $U$ of its own, just as the vanilla RNN did. The candidate gets a bias too, which is safe now that a gate can shut it out.

Here is the whole cell four times, with one path lit in each. The only new thing is at the bottom left, where $h_{t-1}$ joins the input.
"""

# %%
diagram("four_paths")

# %% [markdown]
r"""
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

This is the **long short-term memory**, or LSTM. The state is now a pair, $(h, c)$, and both are carried to the next step. Through the $U$ matrices, what one unit says can open and shut the gates of all the others.

## Building it in NumPy

We go back to NumPy, so that in the next lesson nothing is hidden. NumPy has no sigmoid, and the obvious formula has a flaw: for $a = -1000$, $e^{-a}$ overflows. But the sigmoid is a stretched and shifted $\tanh$, which never overflows:

$$\sigma(a) = \frac{1 + \tanh(a / 2)}{2}$$

### Exercise: `sigmoid`
"""


# %% tags=["exercise"]
def sigmoid(a):
    """Return the sigmoid of each entry of an array, with no warning even at -1000 or 1000."""
    raise NotImplementedError


sigmoid = checked(sigmoid)

# %% [markdown]
r"""
:::Hint
It is the formula above, with `np.tanh`. Check your brackets.
:::
"""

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


lstm_step = checked(lstm_step)

# %% [markdown]
r"""
:::Hint
Each of the first four lines has the form of `rnn_step`: `x @ p["W_i"].T + h_prev @ p["U_i"].T + p["b_i"]`, inside a sigmoid or a `tanh`. After copying a line, check that you changed all three of its letters.
:::
"""

# %% [markdown]
r"""
The twelve arrays need starting values. From lesson 05, each $W$ is Xavier and each $U$ is orthogonal. From lesson 08, the biases are zero, except that `b_f` is filled with `forget_bias`.

### Exercise: `init_lstm`

`xavier_initializer(shape, seed=rng)` and `orthogonal_initializer(shape, seed=rng)` are imported. Make one generator, `rng = np.random.default_rng(seed)`, and pass it to every call. If you passed the same number each time, all four parts would get the same matrices.
"""


# %% tags=["exercise"]
def init_lstm(input_size, hidden_size, forget_bias=1.0, seed=None):
    """Return a dict of the twelve arrays that lstm_step needs."""
    raise NotImplementedError


init_lstm = checked(init_lstm)

# %% [markdown]
r"""
:::Hint
Loop with `for part in "ifco"`, and build the keys as `f"W_{part}"`. Set `"b_f"` after the loop.
:::
"""

# %% [markdown]
r"""
**Predict.** We make a cell with your `init_lstm`. With zero input and zero $h$, only the biases count. If the cell held 1, what will it hold after one step?
"""

# %%
guess("untrained step")

# %%
first = lstm_step(np.zeros((1, 3)), np.zeros((1, 1)), np.ones((1, 1)), init_lstm(3, 1, 1.0, SEED))
first

# %% tags=["claim"]
assert np.isclose(first["c"].item(), 1 / (1 + np.exp(-1))) and first["i"] == first["o"] == 0.5
assert abs(trace(torch.nn.LSTM(3, 256), torch.zeros(1, 1, 3))["f"].mean() - 0.5) < 0.02

# %%
reveal(
    "untrained step",
    lambda: f"It holds {first['c'].item():.2f}.",
    "A forget bias of 1 is not a gate of 1. The gate is the sigmoid of the bias.",
)

# %% [markdown]
r"""
:::Why
With our forget bias of 1, an untrained LSTM keeps 73% at each step. It writes half of what it is offered, and shows half of what it knows. That is our choice of start, and Keras's too. PyTorch starts all its biases near 0, so its untrained LSTM keeps only half.
:::
"""

# %% [markdown]
r"""
### Exercise: `lstm_forward`

Keep every step's whole dict. The backward pass will need all six signals.
"""


# %% tags=["exercise"]
def lstm_forward(xs, h0, c0, p):
    """Return a list, with the dict that lstm_step returned at each step.

    xs: (time, batch, input)    h0, c0: (batch, hidden)
    """
    raise NotImplementedError


lstm_forward = checked(lstm_forward)

# %% [markdown]
r"""
:::Hint
It is `rnn_forward` with two things to carry. After each step, take the new `h` and `c` out of its dict.
:::
"""

# %% [markdown]
r"""
Those functions are the whole LSTM. The library wraps them in two classes. `LSTMCell` keeps the twelve arrays as attributes, and its `forward` is one step. `LSTM` runs a cell over a sequence, with an optional output layer.

`LSTM` follows the Keras library, in which **the batch axis comes first**: it takes `(batch, time, input)`. Let us compare it with your functions.
"""

# %%
from rnnlib.scratch import LSTM

lstm = LSTM(input_size=3, hidden_size=4, seed=SEED)
xs, zeros = np.random.default_rng(SEED).normal(size=(10, 2, 3)), np.zeros((2, 4))
steps = lstm_forward(xs, zeros, zeros, lstm.get_params())

all_h, last_h, last_c = lstm.forward(xs.swapaxes(0, 1), return_state=True)
all_h.shape, np.allclose(last_h, steps[-1]["h"]), np.allclose(last_c, steps[-1]["c"])

# %% tags=["claim"]
assert np.allclose(last_h, steps[-1]["h"]) and np.allclose(last_c, steps[-1]["c"])
assert np.allclose(lstm.cell.forward(xs[0], zeros, zeros), (steps[0]["h"], steps[0]["c"]))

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


from_torch_layout = checked(from_torch_layout)

# %% [markdown]
r"""
:::Hint
Split the two matrices, and the sum of the two biases. The blocks belong to `"ifco"`, in that order.
:::
"""


# %%
def weights_of(module):
    return from_torch_layout({name: w.numpy() for name, w in module.state_dict().items()})


ours = np.stack([s["h"] for s in lstm_forward(xs, zeros, zeros, weights_of(theirs))])
hs, _ = theirs(torch.tensor(xs))
assert np.abs(ours - hs.detach().numpy()).max() < 1e-10
print("Every state agrees with torch.nn.LSTM to ten decimal places.")

# %% [markdown]
r"""
So the LSTM that you used in lesson 05 is the six lines that you wrote.

---

**This is the place for a break.** When you come back, run the next cell first. It brings back your answers and variables in a few seconds.
"""

# %%
from rnncourse.lesson import catch_up

catch_up(after="from_torch_layout")

# %% [markdown]
r"""
## Reading other people's LSTMs

Other authors write the same six lines with other letters. Our diagrams follow Christopher Olah's essay *Understanding LSTM Networks* (2015).

| | This course | Olah | PyTorch | Keras | *Dive into Deep Learning* |
|---|---|---|---|---|---|
| Gates | $\I, \F, \O$ | $i_t, f_t, o_t$ | $i_t, f_t, o_t$ | `i`, `f`, `o` | $I_t, F_t, O_t$ |
| Candidate | $\G$ | $\tilde C_t$ | $g_t$, the "cell gate" | the `c` block | $\tilde C_t$, the "input node" |
| States | $c, h$ | $C_t, h_t$ | $c_t, h_t$ | `c`, `h` | $C_t, H_t$ |
| Weights on $x$ | $W_f$ | part of $W_f$ | $W_{if}$, in `weight_ih_l0` | `kernel` | $W_{xf}$ |
| Weights on $h$ | $U_f$ | part of $W_f$ | $W_{hf}$, in `weight_hh_l0` | `recurrent_kernel` | $W_{hf}$ |
| Bias | $b_f$ | $b_f$ | $b_{if} + b_{hf}$ | `bias` | $b_f$ |
| Size of the state | hidden | | `hidden_size` | `units` | `num_hiddens` |

Keras and *Dive into Deep Learning* keep their matrices transposed, as lesson 03 did. Olah writes a gate with a single matrix, as $\sigma(W_f \cdot [h_{t-1}, x_t] + b_f)$. His brackets set the two vectors end to end, and his matrix is our two side by side, so it is the same sum:

$$\begin{bmatrix} U & W \end{bmatrix} \begin{bmatrix} h \\ x \end{bmatrix} = U h + W x$$

### What `torch.nn.LSTM` returns

Calling it gives `output, (h_n, c_n)`. It can also be a **stack** of several layers, in which each layer reads the $h$ of the one below in place of $x$. In the diagram, `output` covers every step, and the other two cover every layer.
"""

# %%
diagram("outputs")

# %% [markdown]
r"""
**Predict.** We make an LSTM with 2 layers of 4 units, and pass `batch_first=True`, which puts the batch axis first in the input. It reads a batch of 5 sequences, each of 10 steps. What shape will `h_n` have?
"""

# %%
guess("shape of h_n", "(10, 5, 4)", "(5, 10, 4)", "(5, 2, 4)", "(2, 5, 4)")

# %%
stack = torch.nn.LSTM(input_size=3, hidden_size=4, num_layers=2, batch_first=True)
output, (h_n, c_n) = stack(torch.ones(5, 10, 3))

print("output", tuple(output.shape), "  h_n", tuple(h_n.shape), "  c_n", tuple(c_n.shape))
print("The last step of output is the top layer of h_n:", torch.equal(output[:, -1], h_n[-1]))

# %% tags=["claim"]
assert h_n.shape == c_n.shape == (2, 5, 4) and torch.equal(output[:, -1], h_n[-1])

# %%
reveal(
    "shape of h_n",
    lambda: f"Its shape is {tuple(h_n.shape)}.",
    "We asked for the batch to come first. But that applies only to the input and to output, and never to the states.",
)

# %% [markdown]
r"""
:::Why
`output` holds the top layer's $h$ at every step. `h_n` and `c_n` hold the last step's $h$ and $c$ for every layer, as `(layers, batch, hidden)`. To continue reading from there, pass the pair back in, as `stack(more, (h_n, c_n))`. If you pass no state, it starts from zeros.
:::
"""

# %% [markdown]
r"""
You can now read PyTorch's manual for `nn.LSTM`, with the table below.

:::The rest of PyTorch's manual
| It says | That means |
|---|---|
| Hadamard product | Our $\odot$. |
| `bias=False` | Both biases are left out. |
| `batch_first` | The input and `output` are `(batch, time, features)`. Forgetting it raises no error: the layer reads *across* your examples, as if they were steps. |
| $L$, $N$, $H_{in}$, $H_{cell}$, $H_{out}$ | The time, batch, input and hidden sizes, and the size of $h$. An *unbatched* input is one sequence, `(time, input)`. |
| `dropout`, and $\delta$ | In training, what one layer hands up to the next is multiplied by a random 0 or 1, a *Bernoulli* variable (lesson 12). With one layer it does nothing. |
| `bidirectional`, $D$, `_reverse` | A second LSTM, with weights of its own, reads backward, so $D = 2$. `output` has both side by side, and `h_n` has two rows for each layer (lesson 15). |
| `view`, `num_directions` | `view` is `reshape`, and `num_directions` is $D$. |
| `weight_ih_l[k]` | Here $k$ is the layer's number. In $\mathcal{U}$ below, it is $1 / \text{hidden}$. |
| `PackedSequence` | A batch of sequences with different lengths (lesson 15). |
| `proj_size`, `weight_hr_l0` | One more matrix shrinks $h$ before it is used. That makes every $U$ smaller, while $c$ keeps its size. |
| $\mathcal{U}(-\sqrt{k}, \sqrt{k})$ | Weights and biases are drawn evenly between $\pm 1 / \sqrt{\text{hidden}}$. There is no forget bias of 1, and no orthogonal $U$. |
| cuDNN, `device`, `dtype` | cuDNN is the library that runs the layer on an NVIDIA graphics card. It changes the speed, and can change the rounding from run to run. The other two say where the weights are kept, and in what precision. |
:::

Try each of these common questions before you open it.

:::Are "units" the same as time steps?
No. The units are the length of $h$ and $c$. The time steps are how often the one cell is applied, and can differ from one sequence to the next. An unrolled diagram draws the same cell many times.
:::

:::To label a whole sequence, which step do I use?
The last real one, since only that has seen the whole sequence. For one direction, and sequences of equal length, that is `h_n[-1]`. Lesson 15 deals with the other cases.
:::

:::When is the state reset?
At every call, unless you pass a state in. That is right when the examples are separate. Carry the state only when a batch really continues the one before, as in lesson 12. The weights are never reset.
:::

:::How many weights are there?
Each of the four parts has a $W$, a $U$ and a $b$, which makes $4 H (I + H + 1)$ for $I$ inputs and $H$ units. PyTorch's second bias adds $4H$ more. The length of the sequence plays no part.
:::

:::How large should it be?
No formula tells you, so choose by the loss on a validation set. One layer of 32 to 128 units is a reasonable start. If the training loss stays high, go larger. If it falls while the validation loss rises, go smaller or find more data.
:::

## Is every gate still needed?

In lesson 09, latest needed a forget gate, and speak an output gate. We repeat those ablations, with and without the $U$ matrices.

`reads_h_step` is your step of lesson 09, with a $U$ in each part. A `Cell` carries both $h$ and $c$ by default. For latest we use one unit with only an input gate. For speak we use four units with no output gate.
"""

# %%
from rnncourse.gates import hand_set_lstm, jam_open, random_weights, train_together
from rnnlib.nn.cells import output_gate_step, reads_h_step
from rnnlib.tasks import FIRST, LATEST, SPEAK


def five_cells(jammed, reads_h, units):
    cells = []
    for seed in range(SEED, SEED + 5):
        p = random_weights("ifo", seed, units=units, reads_h=reads_h)
        for gate in jammed:
            p = jam_open(p, gate)
        cells.append(Cell(reads_h_step, p) if reads_h else Cell(output_gate_step, p, carries=["c"]))
    return cells


# %% [markdown]
r"""
**Predict.** On latest, the input gate alone scored about 0.7 in lesson 08. What will its median error be once it reads $h$?
"""

# %%
guess("latest with h")

# %%
adders, speakers = five_cells("fo", True, 1), five_cells("o", True, 4) + five_cells("", True, 4)
spoken = train_together(speakers, SPEAK, 160, SEED)
errors = {
    "latest, input gate, reads x": train_together(five_cells("fo", False, 1), LATEST, 160, SEED),
    "latest, input gate, reads x and h": train_together(adders, LATEST, 160, SEED),
    "speak, no output gate, reads x": train_together(five_cells("o", False, 4), SPEAK, 160, SEED),
    "speak, no output gate, reads x and h": spoken[:5],
    "speak, all gates, reads x and h": spoken[5:],
}

# %%
viz.plot_seeds(
    errors,
    caption="The relative error of five seeds of each cell, with one unit on latest and four on speak.",
)

# %% tags=["claim"]
from rnnlib.tasks import PASS_MARK

medians = [np.median(scores) for scores in errors.values()]
assert medians[1] < PASS_MARK and medians[0] > 0.3 and medians[4] < medians[3] < medians[2] / 2

# %%
reveal(
    "latest with h",
    lambda: (
        f"It is {np.median(errors['latest, input gate, reads x and h']):.3f}, where the threshold is 0.05."
    ),
    "Lesson 08 argued that a sum cannot solve latest. But that assumed that what is added depends only on the input.",
)

# %% [markdown]
r"""
:::Why
Once it reads $h$, the cell solves latest with no forget gate at all. How? If it adds *the new value minus what it holds*, the old value cancels. Near zero, where $\tanh$ is straight, $h$ is about $c$, and for a value $v$ the step is

$$c_t \approx c_{t-1} + \I \, (w v + U_c \, c_{t-1}) = (1 + \I \, U_c) \, c_{t-1} + \I \, w v .$$

So the fraction kept, $1 + \I \, U_c$, should be near 0 at a mark. We measure it below.
:::
"""

# %% tags=["trained"]
at_a_mark = np.array([[[0.0, 1.0, 1.0]]])
kept = [1 + trace(cell, at_a_mark)["i"].item() * cell.params["U_c"].item() for cell in adders]
print("fraction of the old state kept at a mark:", *(f"{fraction:.2f}" for fraction in kept))

# %% tags=["claim"]
assert np.median(np.abs(kept)) < 0.4

# %% [markdown]
r"""
A fraction near 0, of either sign, means that the candidate cancels the old state, like a forget gate. On speak, reading $h$ also helps the four units with no output gate, though the cell with all its gates does better still.

So the table of lesson 09 shows what each gate makes *easy*, not what is impossible without it. A trained LSTM need not use its parts as their names suggest.

## An LSTM reads

We train an LSTM of 64 units to predict the next character of the Python manual. For speed we train PyTorch's, which we now know to be the same as yours.
"""

# %%
from rnnlib.nn import LanguageModel
from rnnlib.text import ALPHABET, Vocabulary, python_reference, random_windows

alphabet, corpus = Vocabulary.of_characters(ALPHABET), python_reference()
cut = len(corpus) * 9 // 10

ids = alphabet.encode(corpus[:cut])

# %%
model, rng = LanguageModel(alphabet, hidden_size=64, seed=SEED), np.random.default_rng(SEED)
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
for _ in viz.progress_bar(range(1000)):
    loss = model.loss(*random_windows(ids, 32, 32, rng))  # the cross-entropy of one batch
    optimizer.zero_grad()
    loss.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()

# %% tags=["trained"]
held_out = model.loss(*random_windows(alphabet.encode(corpus[cut:]), 100, 200, SEED)).item()
print(f"held-out loss {held_out:.2f} nats; the chance level is {np.log(len(alphabet)):.2f}")

# %% tags=["claim"]
assert held_out < 2

# %% [markdown]
r"""
That is far better than chance, on text that it has never seen. Now we move its weights into **your** `lstm_step`, so that your code computes everything below.

The plot shows $h$ as one moving point, along the two directions in which it varies most (its *principal components*). The colour is the forget gate of the unit that forgets most at spaces. Press **Step**, and follow the point through a few words. Then choose other gates and units.
"""

# %%
text, mine = "the name of the class is set", Cell(lstm_step, weights_of(model.layer))
f = trace(mine, corpus[cut : cut + 4000], encoder=alphabet)["f"][:, 0]
at_space = np.array(list(corpus[cut : cut + 4000])) == " "
unit = int((f[at_space].mean(axis=0) - f[~at_space].mean(axis=0)).argmin())
explore(mine, text, signal="f", unit=unit, encoder=alphabet, views=["text", "space"])

# %% tags=["claim"]
assert f[at_space, unit].mean() < f[~at_space, unit].mean() - 0.3
states = trace(mine, text, encoder=alphabet)["h"][:, 0]
left, sizes, _ = np.linalg.svd(states - states.mean(axis=0), full_matrices=False)
plane, spaces = (left * sizes)[:, :2], np.array(list(text)) == " "
distances = np.linalg.norm(plane - plane[spaces].mean(axis=0), axis=1)
assert distances[spaces].mean() < 0.5 * distances[~spaces].mean()

# %% [markdown]
r"""
The point returns to one region at every space. Most single units are much harder to read than the cells that you set by hand. Lesson 13 searches for the exceptions, and lesson 20 explains this picture.

Every unit has a typical forget gate, and so a half-life. The gate's values multiply over time, so we average their logarithms.

**Predict.** On held-out text, what half-life will the typical unit have?
"""

# %%
guess("typical half-life", "About 1 character", "About 10 characters", "About 100 characters")

# %%
half_lives = np.sort(np.log(0.5) / np.log(f).mean(axis=0))

viz.plot_lines(
    {"half-life": half_lives},
    x="units, from shortest memory to longest",
    y="half-life (characters)",
    caption="The half-life of each of the 64 units, in increasing order.",
)

# %% tags=["claim"]
assert np.median(half_lives) < 3 and half_lives[-1] > 2 * np.median(half_lives)

# %%
reveal(
    "typical half-life",
    lambda: (
        f"The median half-life is {np.median(half_lives):.1f} characters, and the longest is {half_lives[-1]:.1f}."
    ),
    "An LSTM can remember for a long time. But it learns only the memory that its task rewards.",
)

# %% [markdown]
r"""
:::Why
Most units forget within a character or two, since spelling is most of this job. These are averages: a gate that is open through a quotation and shut elsewhere has a short half-life by this measure, and a long memory when it counts.
:::
"""

# %% [markdown]
r"""
## Design a cell

Lesson 09 ended on a task that our gates could not solve. In **first**, the cell must answer 0 until a value is marked, and from then on that first marked value. The values lie between 0.2 and 1, and the ask is always 1.

### Exercise: `first_weights`

Design one unit of `reads_h_step` that does this. Each $U$ is a single number, such as `U_f=2`. Before you choose numbers, decide what each gate must do, and what it must read.
"""


# %% tags=["exercise"]
def first_weights():
    """Return hand_set_lstm(...), which is like hand_set. Weights that you leave out are 0."""
    raise NotImplementedError


first_weights = checked(first_weights)

# %% [markdown]
r"""
:::Hint
Start from your `select_weights`, and open the other two gates. Which signal tells the cell that it already holds something? How small can that signal be?
:::
"""

# %%
designed = Cell(reads_h_step, first_weights())
viz.plot_run(designed, FIRST, caption="The designed cell's gates and state on one example.")

# %% [markdown]
r"""
## Recap

An LSTM is a cell state with three gates and a candidate, all of which read the input and the previous $h$. Your NumPy version is the same as PyTorch's. Parts that read $h$ can do one another's jobs, so you must look to see what a trained unit does.

**1.** An LSTM has 3 layers of 8 units, and reads a batch of 16 sequences of 20 steps, with time first. What shapes are `output` and `c_n`?

:::Answer
`output` is `(20, 16, 8)`: the top layer at every step. `c_n` is `(3, 16, 8)`: every layer at the last step.
:::

**2.** With its output gate shut, would your cell still ignore later marks?

:::Answer
No. The gates read $h$, not $c$. A variant with *peephole* connections lets each unit's gates read its $c$ as well.
:::

**The original papers.** Hochreiter and Schmidhuber (1997), with the forget gate of Gers, Schmidhuber and Cummins (2000). The projection behind `proj_size` is from Sak, Senior and Beaufays (2014).

Your NumPy LSTM has no backward pass, so it cannot yet learn. Assignment 2, which an instructor sets, has five more cells to design.
"""

# %%
from rnncourse.lesson import progress

progress(10)
