# %% [markdown]
r"""
# 05. Why RNNs forget

**An RNN can hold a bracket for ever. Why does training so rarely teach it to?**

In lesson 02 you built a latch by hand, so the right weights exist. In lesson 04 you saw that a network can hardly learn from steps that its gradient does not reach. Here you will work out how far the gradient does reach, measure it in real networks, write the three standard remedies, and find where they give out.

*About an hour.*
"""

# %%
import numpy as np
import torch
import torch.nn.functional as F

from rnncourse.lesson import checked, diagram, guess, reveal
from rnnlib import scratch, viz
from rnnlib.text import ALPHABET, PARROT, Vocabulary, one_hot, python_reference, random_windows

np.set_printoptions(precision=2, suppress=True)
SEED = 0  # decides every random draw below; try another

# %% [markdown]
r"""
Backpropagation carries the gradient from the loss to each earlier state, one step at a time, and each step multiplies it by much the same thing. This lesson is about what that repeated multiplication does.

## One unit

Take a single unit, so that $U$ is one number. Going back one step, your `rnn_step_backward` multiplied the gradient by the slope of $\tanh$, and then by $U$:

$$\mathrm{d}h_{t-1} = \mathrm{d}h_t \cdot (1 - h_t^2) \cdot U$$

We call the number of steps that a gradient has gone back its **lag**. If $h$ stays near zero the slope is 1, and at lag $k$ the gradient has been multiplied by $U^k$.

**Predict.** 0.9 and 1.1 are both close to 1. How many times larger is $1.1^{100}$ than $0.9^{100}$?
"""

# %%
guess(
    "hundredth powers",
    "About twenty",
    "About a thousand",
    "About a million",
    "Hundreds of millions",
)

# %%
for weight in (0.5, 0.9, 1.0, 1.1):
    print(f"U = {weight}:   lag 10: {weight**10:<8.2g}   lag 100: {weight**100:.2g}")

# %% tags=["claim"]
assert 2e8 < (1.1 / 0.9) ** 100 < 1e9

# %%
reveal(
    "hundredth powers",
    lambda: f"It is {(1.1 / 0.9) ** 100:,.0f} times larger.",
    "The tempting answer is “twenty”, because a gap of 0.2 added up a hundred times is 20. But the gap is multiplied, and not added.",
)

# %% [markdown]
r"""
Below 1 the gradient **vanishes**. Distant steps still contribute to each update, but their contributions are drowned by those of the last few steps. Above 1 the gradient **explodes**, and one update can wreck the weights.

What about the latch, which had $U = 2$? It rests where $\tanh$ is nearly flat, so we must not leave the slope out.
"""

# %%
h = 0.5
for _ in range(100):
    h = np.tanh(2 * h)
factor = (1 - h**2) * 2
print(f"h = {h:.2f}. Each step back multiplies by {factor:.2f}, and ten steps by {factor**10:.0e}.")

# %% [markdown]
r"""
This is the heart of the trouble. The latch is reliable *because* a small nudge to its state dies away. But a gradient is exactly the effect of a small nudge. **What makes the memory stable also makes the gradient vanish.**

## Many units

With many units, the slope of one state with respect to the one before is a table, with an entry for each new unit and each old one. A matrix of slopes is called a **Jacobian**.
"""

# %%
diagram("jacobians")

# %% [markdown]
r"""
For our step it is $U$, with each row scaled by that unit's slope of $\tanh$. ($\text{diag}$ puts a vector on the diagonal of a matrix of zeros.)

$$J_t = \frac{\partial h_t}{\partial h_{t-1}} = \text{diag}(1 - h_t^2) \, U$$

Each step back multiplies the gradient by one Jacobian, and a matrix stretches some directions more than others. Any matrix can be written as a rotation, then a stretch along each axis, then another rotation. (These rotations may include a reflection, but never change a length.) This is the **singular value decomposition**, or SVD. The stretch factors are the **singular values**, and they tell us the most and the least that *one* step can do.
"""

# %%
U = np.array([[1.0, 0.5], [0.5, 1.0]])
left, stretches, right = np.linalg.svd(U)
print("singular values:", stretches)
left @ np.diag(stretches) @ right  # U again

# %% tags=["claim"]
assert np.allclose(left @ np.diag(stretches) @ right, U)

# %% [markdown]
r"""
This matrix stretches the direction $(1, 1)$ by 1.5, and shrinks the direction $(1, -1)$ by half, as you can check in your head. We measure a vector's size by its **norm**, the square root of the sum of its squares. Here is what ten steps do to each.
"""

# %%
for dh in ([1, 1], [1, -1]):
    growth = np.linalg.norm(dh @ np.linalg.matrix_power(U, 10)) / np.linalg.norm(dh)
    print(f"{dh} is multiplied by {growth:.3f}")

# %% [markdown]
r"""
So one matrix can explode and vanish at the same time. A direction that a matrix only stretches, without turning it, is an **eigenvector**, and its factor is an **eigenvalue**. The size of the largest eigenvalue is the **spectral radius**. Over *many* steps, it is the spectral radius that sets the rate of growth. In this symmetric example the eigenvalues equal the singular values, but we shall soon meet a matrix for which they differ.

The slope of $\tanh$ is never above 1, which gives one firm rule: if the largest singular value of $U$ is below 1, the gradient *must* vanish.

The best that we can hope for is a matrix that treats all directions alike. One that only rotates, with every singular value equal to 1, is called **orthogonal**. In the widget, $U$ is an orthogonal matrix of 64 units times a number, the **gain**. The solid line is the gradient as measured, and the dashed line is what the gain alone would do to it. The vertical axis counts powers of ten.

Set the size of the inputs to 0 and find the gain that keeps the gradient level. Then bring the inputs back.
"""

# %%
viz.gain_bench()

# %% [markdown]
r"""
With no input the state stays at zero, the two lines coincide, and a gain of exactly 1 is level. Inputs push the units towards the flat parts of $\tanh$, and then the gradient vanishes at that same gain. A larger gain makes up for it, but the right amount depends on the inputs, and too much explodes. No setting is level for every input.
"""

# %% tags=["claim"]
from rnnlib.viz.benches import gradient_at_gain

assert np.isclose(gradient_at_gain(gain=1, input_size=0, seed=SEED)[-1], 1)
assert gradient_at_gain(gain=1, input_size=0.5, seed=SEED)[-1] < 1e-4
assert gradient_at_gain(gain=4, input_size=0.5, seed=SEED)[-1] > 1e4

# %% [markdown]
r"""
## A remedy for exploding: clip

When a gradient explodes it still tells us which way is downhill, and only its size is absurd. So we cap the size. Treat all the weights' gradients as one long vector. If its norm is above a limit, scale the whole vector down to that limit. This is **gradient clipping**.

For example, the gradients `[3]` and `[4]` have a joint norm of 5. With a limit of 1 they become `[0.6]` and `[0.8]`.

### Exercise: `clip_gradients`
"""


# %% tags=["exercise"]
def clip_gradients(grads, max_norm):
    """Return a new dict of gradients, whose joint norm is at most `max_norm`."""
    raise NotImplementedError


clip_gradients = checked(clip_gradients)

# %% [markdown]
r"""
:::Hint
Add up `np.sum(grad**2)` over all the arrays, and take one square root. If that is above the limit, multiply every array by `max_norm / norm`.
:::
"""

# %% [markdown]
r"""
We try it with plain gradient descent and a bold learning rate. `scratch.RNN` is your NumPy network of lesson 04 as an object: `forward` returns the logits and the last state, and `backward` takes the gradient at the logits. In its result, `.params` holds the gradients of the weights, and `.inputs` those of the inputs.
"""

# %%
letters = Vocabulary.of_characters(PARROT)


def train_boldly(max_norm, seed):
    rnn = scratch.RNN(len(letters), 64, len(letters), seed=seed)
    optimizer, rng, losses = scratch.SGD(rnn.params, lr=2.0), np.random.default_rng(seed), []
    for _ in range(200):
        inputs, targets = random_windows(letters.encode(PARROT), length=30, count=8, seed=rng)
        logits, _ = rnn.forward(one_hot(inputs, len(letters)))
        grads = rnn.backward(scratch.softmax_loss_backward(logits, targets)).params
        optimizer.step(clip_gradients(grads, max_norm))
        losses.append(scratch.softmax_loss(logits, targets))
    return losses


# %%
seeds = range(SEED, SEED + 3)
free = np.array([train_boldly(1e30, seed) for seed in viz.progress_bar(seeds)])
clipped = np.array([train_boldly(0.5, seed) for seed in viz.progress_bar(seeds)])

viz.plot_lines(
    {"not clipped": free, "clipped": clipped},
    levels={"chance level": np.log(len(letters))},
    x="update",
    y="loss (nats per character, log scale)",
    log=True,
    caption="Three seeds of each. Without clipping, the loss leaps far above the chance level and stays "
    "there. With clipping it falls.",
)

# %% tags=["claim"]
assert np.median(free[:, -20:]) > 4 and clipped[:, -20:].max() < 2.5

# %% [markdown]
r"""
Without clipping, a few huge updates throw the weights somewhere that they never return from. With it, the same learning rate works. Clipping is cheap, and nearly everyone who trains an RNN uses it. But it does nothing for a gradient that has vanished.

## Two remedies for vanishing: better initialisation

We can at least begin with matrices that keep sizes steady. For random numbers centred on zero, the mean of their squares is called their **variance**, and its square root is their typical size. When you add up $n$ independent ones they partly cancel, so it is the variance that grows $n$ times, and not the size. A sum of 100 such terms is typically 10 times as large as one of them.

The number of columns of a matrix is its **fan-in**. Going forward, each unit adds up that many terms. (One-hot inputs switch on only one of them, but we treat all matrices alike.) So the weights should have a variance of $1 / \text{fan-in}$, which is why lesson 03 divided by a square root. Going backward, each sum has one term for each row, the **fan-out**, and asks for $1 / \text{fan-out}$.

**Xavier initialisation** splits the difference, with a variance of $2 / (\text{fan-in} + \text{fan-out})$. Numbers drawn evenly between $-r$ and $r$ have a variance of $r^2 / 3$, so the limit to draw within is

$$r = \sqrt{\frac{6}{\text{fan-in} + \text{fan-out}}} .$$

### Exercise: `xavier_initializer`
"""


# %% tags=["exercise"]
def xavier_initializer(shape, seed=None):
    """Return a matrix of `shape`, which is (fan_out, fan_in), drawn evenly between -r and r.

    Draw from np.random.default_rng(seed).
    """
    raise NotImplementedError


xavier_initializer = checked(xavier_initializer)

# %% [markdown]
r"""
:::Hint
The generator has a method `uniform(low, high, shape)`.
:::
"""

# %% [markdown]
r"""
That keeps sizes steady on average, which is enough for $W$, since a gradient passes through it once. It passes through $U$ again and again, so there we want *every* direction kept. The SVD tells us how to get such a matrix: take a random one, keep its two rotations, and leave out the stretch between them.

### Exercise: `orthogonal_initializer`
"""


# %% tags=["exercise"]
def orthogonal_initializer(shape, gain=1.0, seed=None):
    """Return a random matrix of `shape`, whose singular values all equal `gain`.

    Draw from np.random.default_rng(seed). The shape need not be square: with
    full_matrices=False, np.linalg.svd returns factors that can still be multiplied.
    """
    raise NotImplementedError


orthogonal_initializer = checked(orthogonal_initializer)

# %% [markdown]
r"""
:::Hint
Decompose `np.random.default_rng(seed).normal(size=shape)`. Above, we rebuilt a matrix as `left @ np.diag(stretches) @ right`. Leave out the middle, and multiply by `gain`.
:::
"""

# %% [markdown]
r"""
For each kind of matrix we compare one step with twenty. The singular values of $U^{20}$ say what twenty steps can do to the gradient, leaving $\tanh$ aside.
"""


# %% tags=["trained"]
def describe(matrix):
    one_step = np.linalg.svd(matrix)[1]
    twenty = np.linalg.svd(np.linalg.matrix_power(matrix, 20))[1]
    return one_step.max(), np.abs(np.linalg.eigvals(matrix)).max(), twenty.max(), np.median(twenty)


print("             most in 1 step   spectral radius   most in 20 steps   median in 20 steps")
for kind, start in {"Xavier": xavier_initializer, "orthogonal": orthogonal_initializer}.items():
    for figures in [describe(start((64, 64), seed=seed)) for seed in seeds]:
        print(f"{kind:10}", *(f"{figure:17.3g}" for figure in figures))

# %% tags=["claim"]
xavier = np.linalg.svd(xavier_initializer((64, 64), SEED))[1]
orthogonal = np.linalg.svd(orthogonal_initializer((64, 64), 1.0, SEED))[1]
assert xavier.max() > 1.7 and xavier.min() < 0.1 and np.allclose(orthogonal, 1)
typical = np.median([describe(xavier_initializer((64, 64), seed)) for seed in seeds], axis=0)
assert 0.9 < typical[1] < 1.2 and typical[2] < 100 and typical[3] < 0.01

# %% [markdown]
r"""
In one step, a Xavier matrix doubles some direction. If it did so at every step, twenty steps would multiply it by a million. But the matrix also turns that direction into another, which it stretches less. Its spectral radius is near 1, and the third column is nowhere near a million.

The trouble is in the last column: twenty steps all but erase most directions. The orthogonal matrix keeps every direction, however many steps it takes.

## Measuring the real thing

Enough theory. We let a network read some text, score only its last prediction, and ask autograd for the gradient at each earlier *input*. That tells us how much the character at each lag could have changed the outcome.

To get it, `xs = xs.detach().requires_grad_()` makes a version of the inputs that autograd will watch. After `backward()`, the gradient is in `xs.grad`. You will also want `tensor.norm(dim=...)`, and `tensor.flip(0)`, which reverses the first axis.

### Exercise: `gradient_by_lag`
"""


# %% tags=["exercise"]
def gradient_by_lag(last_loss, xs):
    """Return a tensor (time,): the gradient's size at lags 0, 1, 2, ..., over its size at lag 0.

    `last_loss(xs)` returns the loss. `xs` is (time, batch, input), and its last step is lag 0.
    The size at a step is the norm of each sequence's gradient, averaged over the batch.
    """
    raise NotImplementedError


gradient_by_lag = checked(gradient_by_lag)

# %% [markdown]
r"""
:::Hint
The gradient has the shape of `xs`. Take the norm over its last axis, and then the mean over the batch axis. Flip the result, and divide it by its first entry.
:::
"""

# %% [markdown]
r"""
For speed we use PyTorch's built-in layers, and the Python manual of lesson 01. The library's `LanguageModel` has three parts: `vectors` makes one-hot inputs, `layer` is the recurrent network, and `read_out` is the output layer. There are three contenders. One is an RNN as PyTorch starts it. One is an RNN started with your two initialisers (PyTorch calls $W$ `weight_ih_l0`, and $U$ `weight_hh_l0`). The third, for now a sealed box, is the LSTM that we are going to build.
"""

# %%
from rnnlib.nn import LanguageModel

alphabet = Vocabulary.of_characters(ALPHABET)
ids = alphabet.encode(python_reference())


def contender(name, seed):
    model = LanguageModel(alphabet, 64, "lstm" if name == "LSTM" else "rnn", seed=seed)
    if name == "RNN, orthogonal":
        # .data reaches a weight's numbers without autograd recording the change.
        model.layer.weight_ih_l0.data[:] = torch.tensor(xavier_initializer((64, 96), seed))
        model.layer.weight_hh_l0.data[:] = torch.tensor(orthogonal_initializer((64, 64), 1.0, seed))
    return model


# %%
inputs, targets = random_windows(ids, 51, 64, SEED)


def measure(model):
    def last_loss(xs):
        hs, _ = model.layer(xs)
        return F.cross_entropy(model.read_out(hs[-1]), torch.tensor(targets[-1]))

    # In float64, so that the faintest gradients are not rounded to zero.
    sizes = gradient_by_lag(last_loss, model.double().vectors(inputs))
    model.float()
    return sizes.numpy()


# %% [markdown]
r"""
We train with the loop of lesson 03, on batches of random windows. The one new line is PyTorch's own version of your `clip_gradients`. It goes after `backward`, which makes the gradients, and before `step`, which uses them.
"""


# %%
def train(model, seed):
    optimizer, rng = torch.optim.Adam(model.parameters(), lr=0.01), np.random.default_rng(seed)
    for _ in range(300):
        windows, following = map(torch.tensor, random_windows(ids, 32, 32, rng))
        loss = F.cross_entropy(model(windows).flatten(0, 1), following.flatten())
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()


# %% [markdown]
r"""
**Predict.** We measure each network before and after 300 updates. *Before* training, whose gradient will reach furthest back?
"""

# %%
guess(
    "furthest reach",
    "The RNN as PyTorch starts it",
    "The RNN started with your initialisers",
    "The LSTM",
)

# %%
names = ["RNN", "RNN, orthogonal", "LSTM"]
before, after, trained = ({name: [] for name in names} for _ in range(3))
for name, seed in viz.progress_bar([(name, seed) for name in names for seed in seeds]):
    model = contender(name, seed)
    before[name].append(measure(model))
    train(model, seed)
    after[name].append(measure(model))
    trained[name].append(model)

# %%
viz.plot_lines(
    {"before training": before, "after training": after},
    x="lag (characters back)",
    y="gradient, relative to lag 0",
    log=True,
    caption="The gradient against the lag for three seeds of each network, before and after training.",
)

# %% tags=["claim"]
at_50 = [{name: np.median(flows[name], axis=0)[50] for name in names} for flows in (before, after)]
assert at_50[0]["RNN"] < 1e-8 and at_50[0]["RNN, orthogonal"] > 1e-4
assert max(at_50[0], key=at_50[0].get) == "RNN, orthogonal"
assert max(at_50[1].values()) < 1e-3 and at_50[1]["LSTM"] > 10 * at_50[1]["RNN"]

# %%
reveal(
    "furthest reach",
    lambda: (
        f"At lag 50, the orthogonal RNN has {np.median(before['RNN, orthogonal'], axis=0)[50]:.0e} of its gradient left, the LSTM {np.median(before['LSTM'], axis=0)[50]:.0e}, and the plain RNN {np.median(before['RNN'], axis=0)[50]:.0e}."
    ),
    "The tempting answer is “the LSTM”, since it is famous for curing this problem. It does so only when one of its biases is set to suit, and PyTorch does not set it.",
)

# %% [markdown]
r"""
:::Why
A straight line on this scale means that the gradient loses the same fraction at every step, just as $U^k$ did. A good start works as promised, but only at the start: nothing keeps $U$ orthogonal once it begins to move.

Be careful about what the right-hand panel shows. The next character depends mostly on the last few, so a trained network *should* pay little attention to lag 50. But once it has settled that way, the gradient that might teach it something about lag 50 is gone.

The LSTM reaches further than the RNNs after training, yet it too falls steeply. We will come back to this plot in lesson 11, when we know which of its weights to change.
:::
"""

# %% [markdown]
r"""
## Watch it vanish

Those curves are averages. Here is a single prediction of the first trained RNN, and of the first LSTM. The loss is taken at the boxed character, and the bars under each earlier character show how much gradient reaches the state there, on a log scale.

Press **Send it back**, and watch the RNN's wire grow thin. Then use **Step back**, and read off the factor by which each step multiplies the gradient. You need not follow the LSTM's diagram yet. Notice only that it has a second wire, along the top, which passes through no matrix.
"""

# %%
pair = {"RNN": trained["RNN"][0], "LSTM": trained["LSTM"][0]}
line = "the methods that a class defines for all of its instances are"
viz.follow_gradient(pair, line, position=len(line) - 4)

# %% tags=["claim"]
left = viz.follow_gradient(pair, line, position=len(line) - 4).sizes
assert left["RNN"][-5] < 1e-3 and left["LSTM"][-5] < 0.05

# %% [markdown]
r"""
To write "are" and not "is", a network must remember that "methods" was plural. Very little of the gradient gets back to that word in either network, so this mistake can teach them almost nothing about it. No single step is to blame: the loss comes from many factors below 1, one after another.
"""

# %% [markdown]
r"""
## The limit

So let us test memory directly, with the bracket task of lesson 04 and all three remedies: Xavier for $W$, orthogonal for $U$, and clipping. The gradient is not truncated.
"""

# %%
from rnnlib.tasks import BRACKET_CHANCE, BRACKET_TOKENS, bracket_batch


def final_loss(gap, seed):
    rnn, rng = scratch.RNN(len(BRACKET_TOKENS), 16, 2, seed=seed), np.random.default_rng(seed)
    rnn.W[:] = xavier_initializer(rnn.W.shape, rng)
    rnn.U[:] = orthogonal_initializer(rnn.U.shape, 1.0, rng)
    optimizer = scratch.Adam(rnn.params, lr=0.01)
    for _ in range(200):
        xs, closers = bracket_batch(gap, 32, rng)
        logits, _ = rnn.forward(xs)
        dlogits = np.zeros(logits.shape)
        dlogits[-1:] = scratch.softmax_loss_backward(logits[-1:], closers[None])
        optimizer.step(clip_gradients(rnn.backward(dlogits).params, 1.0))
    xs, closers = bracket_batch(gap, 500, rng)
    return scratch.softmax_loss(rnn.forward(xs)[0][-1], closers)


# %%
gaps = [5, 10, 20, 40, 100]
losses = np.array([[final_loss(gap, SEED + k) for gap in gaps] for k in viz.progress_bar(range(7))])
solved = (losses < BRACKET_CHANCE / 2).sum(axis=0)

viz.plot_lines(
    {"RNN with all\nthree remedies": solved},
    at=gaps,
    limits=(-0.3, 7.3),
    x="letters between the brackets",
    y="seeds, of 7, that learn the task",
    caption="Short gaps are solved. As the gap grows, fewer and fewer seeds get their loss "
    "below half of the chance level.",
)

# %% tags=["claim"]
assert min(solved[:2]) >= 6 and solved[-1] <= 3

# %% [markdown]
r"""
Short gaps are easy, medium ones depend on the seed, and at 100 few runs or none pass. When a network fails, always ask which of two things has happened. Either it **cannot represent** the answer, because no weights would give it, or it **did not learn** the answer, because training did not find those weights. Here it is the second, since your one-unit latch solves every one of these gaps. More updates and more careful tuning move the limit outwards, but each extra step of the gap makes the task harder to learn.

## Recap

On its way back, the gradient is multiplied at every step by a Jacobian, made of $U$ and the slope of $\tanh$, so it tends to vanish or explode. Clipping deals with exploding. Xavier and orthogonal weights put off vanishing, but do not prevent it.

**1.** Why not cure a vanished gradient by scaling it up, as clipping scales one down?

:::Answer
The gradient of a weight is a sum over all lags. Scaling it enlarges the near lags as much as the far ones, so the far ones are drowned just as before.
:::

**2.** $U$ is exactly orthogonal, and the gradient still vanishes. What shrinks it?

:::Answer
The slope of $\tanh$, which is below 1 wherever the state is not zero.
:::

**3.** What would the step have to be, for the gradient to go back through it unchanged, whatever the inputs?

:::Answer
The old state would have to reach the new one through no matrix and no $\tanh$: new state = old state + something.
:::

**The original papers.** Bengio, Simard and Frasconi, *Learning Long-Term Dependencies with Gradient Descent Is Difficult* (1994), sets out the conflict between stable memory and gradients, and Sepp Hochreiter had analysed vanishing gradients in his diploma thesis of 1991. For clipping, see Pascanu, Mikolov and Bengio, *On the Difficulty of Training Recurrent Neural Networks* (2013). The initialisers are from Xavier Glorot and Yoshua Bengio (2010), and Saxe, McClelland and Ganguli (2014).

Every remedy here left the step itself alone. The answer to the third question does not, and it is where the LSTM begins.
"""

# %%
from rnncourse.lesson import progress

progress(5)
