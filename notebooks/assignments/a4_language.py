# %% tags=["variant"]
def variant(pick):
    said, rule = pick(
        ("white space, which includes a line break", "char.isspace()"),
        (
            "anything that is not a letter, as `isalpha` decides",
            "not char.isalpha()",
        ),
        (
            "a full stop or white space, which includes a line break",
            'char.isspace() or char == "."',
        ),
    )
    stand_in = pick("mean", "median")
    return {
        "smoothing": pick(0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08),
        "scale": pick(0.6, 0.7, 0.8, 0.9, 1.1, 1.2, 1.3, 1.4),
        "mass": pick(0.7, 0.75, 0.8, 0.85, 0.9),
        "temperature": pick(0.6, 0.7, 0.8, 0.9),
        "said": said,
        "rule": rule,
        "cap": pick(5, 6, 7, 8, 9),
        "penalty": pick(2, 3, 4, 5, 6, 8),
        "stand_in": stand_in,
        "other": "median" if stand_in == "mean" else "mean",
    }


# %% [markdown]
r"""
# Assignment 4. A language model, and what it knows

**Does a network know how far it is into a word, and does it use what it knows?**

You will finish a small language model in NumPy, train it on Python's manual, and sample from it. Then you will investigate its cells with two tools that lesson 13 did not use: a linear probe, and an ablation.

*About three hours, after lesson 13. 100 points. Training takes under a minute.*

Write each answer in NumPy, in place of `raise NotImplementedError()`, and leave the `def` line as it is. The `check` below it tries a few cases, and tells you what it can. Your mark comes from other cases of the same kinds. You may add cells and helper functions, but an answer must not use the trained model. The numbers were drawn for your class, so they differ from any that you find elsewhere.

First put your name and student ID between the quotation marks.
"""

# %% tags=["setup"]
import numpy as np

from rnnlib.scratch import softmax, softmax_loss

# %%
from IPython.display import display

from rnnlib import trace, viz
from rnnlib.classroom import Checks
from rnnlib.scratch import LSTM, Adam, clip_gradients
from rnnlib.text import ALPHABET, Vocabulary, python_reference, random_windows

check = Checks("a4_language.checks")

# %% [markdown]
r"""
## 1. A loss that discourages certainty

*Label smoothing* changes the target. Where the one-hot target puts everything on the true character, the smoothed target $q$ takes DRAWN.smoothing away from it, and shares that equally among the **other** characters. With $y$ the softmax of the logits, the loss at one position is $-\sum_k q_k \log y_k$, in nats.

Return the mean over all positions, and its gradient. Logits may be as large as 1000, where some $y_k$ round to 0. So find $\log y$ without finding $y$: it is the logits, less the log of the sum of their exponentials, and it is unchanged if you first subtract the largest logit.
"""


# %% tags=["answer"]
def smoothed_loss(logits, targets):
    """`logits` is (time, batch, tokens), and `targets` (time, batch). Return the loss and dlogits."""
    ### BEGIN SOLUTION
    size = logits.shape[-1]
    is_true = targets[..., None] == np.arange(size)
    q = np.where(is_true, 1 - DRAWN.smoothing, DRAWN.smoothing / (size - 1))
    shifted = logits - logits.max(axis=-1, keepdims=True)
    log_y = shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return -np.sum(q * log_y) / targets.size, (np.exp(log_y) - q) / targets.size
    ### END SOLUTION


# %% tags=["hidden"]
from rnnlib.classroom import Question
from rnnlib.exercises import Mistake

Question(
    smoothed_loss,
    15,
    lambda d: (d.data(d.time, d.batch, d.inputs + 2), d.ids(d.inputs + 2, d.time, d.batch)),
    outputs="loss, dlogits",
    slips=[
        Mistake(
            "shared among all",
            "np.where(is_true, 1 - DRAWN.smoothing, DRAWN.smoothing / (size - 1)) => "
            "is_true * (1 - DRAWN.smoothing) + DRAWN.smoothing / size",
            "The true character gets some of the shared part back. That is the commoner "
            "definition, but not this one.",
        ),
        Mistake(
            "one share too many",
            "(size - 1) => size",
            "Your target does not add up to 1. Count the characters that share the smoothing.",
        ),
        Mistake(
            "gradient not averaged",
            "- q) / targets.size => - q)",
            "The loss is a mean over the positions, and your gradient is that of their sum.",
        ),
        Mistake(
            "averaged over time only",
            "targets.size => len(targets)",
            "You divide by the number of steps. There is a position for each step of each example.",
        ),
    ],
    mistakes=[
        Mistake("not smoothed", "DRAWN.smoothing => 0", "This is the plain cross-entropy."),
    ],
)

# %% [markdown]
r"""
## 2. One table, used twice

Our model *ties* its weights. A table `E`, of shape `(tokens, hidden)`, has a row for each character. That row is the character's input vector, and it is also what the state is compared with to make the character's logit:

```
xs = E[ids]                        # (time, batch, hidden)
hs = ...                           # the LSTM reads xs
logits = DRAWN.scale * hs @ E.T
```

You are given `dxs` and `dlogits`, the loss's gradients with respect to `xs` and `logits`, in their shapes. Return the gradient of `E`. A character may occur many times.
"""


# %% tags=["answer"]
def tied_gradient(ids, dxs, hs, dlogits):
    """Return dE, (tokens, hidden)."""
    ### BEGIN SOLUTION
    dE = DRAWN.scale * np.tensordot(dlogits, hs, axes=([0, 1], [0, 1]))
    np.add.at(dE, ids, dxs)
    return dE
    ### END SOLUTION


# %% tags=["hidden"]
def both_uses(d):
    shape, tokens = (d.time, d.batch), d.inputs + 1
    dxs, hs = d.normal(*shape, d.hidden), d.normal(*shape, d.hidden)
    return d.ids(tokens, *shape), dxs, hs, d.normal(*shape, tokens)


Question(
    tied_gradient,
    10,
    both_uses,
    outputs="dE",
    slips=[
        Mistake(
            "repeats counted once",
            "np.add.at(dE, ids, dxs) => dE[ids] += dxs",
            "A character that occurs twice gets only one of its gradients, as with `dE[ids] += dxs`.",
        ),
        Mistake("scale left out", "DRAWN.scale * => ", "The logits' term lacks their factor."),
    ],
    mistakes=[
        Mistake("input only", "DRAWN.scale * => 0 *", "Only the use of `E` as input is counted."),
        Mistake(
            "output only", "ids, dxs) => ids, 0)", "Only the use of `E` for logits is counted."
        ),
    ],
)

# %% [markdown]
r"""
This cell trains the model with your two functions. The library's `LSTM` does the forward and backward passes of lessons 10 and 11, and `grads.inputs` is its `dxs`. We keep an untrained twin, as a control.
"""

# %%
vocabulary, manual = Vocabulary.of_characters(ALPHABET), python_reference()
cut = len(manual) * 9 // 10
training_ids, held_out = vocabulary.encode(manual[:cut]), manual[cut:]


def train(updates, seed):
    rng = np.random.default_rng(seed)
    lstm, E = LSTM(64, 64, seed=rng), 0.3 * rng.normal(size=(len(vocabulary), 64))
    optimizer = Adam(lstm.params | {"E": E}, lr=0.01)
    for _ in viz.progress_bar(range(updates), total=updates):
        ids, targets = random_windows(training_ids, 24, 24, seed=rng)
        hs = lstm.forward(E[ids].swapaxes(0, 1)).swapaxes(0, 1)  # LSTM puts the batch first
        _, dlogits = smoothed_loss(DRAWN.scale * hs @ E.T, targets)
        grads = lstm.backward((DRAWN.scale * dlogits @ E).swapaxes(0, 1))
        dE = tied_gradient(ids, grads.inputs.swapaxes(0, 1), hs, dlogits)
        optimizer.step(clip_gradients(grads.params | {"E": dE}, 1.0))
    return lstm, E


models = {}
if check.ready("smoothed_loss", "tied_gradient"):
    models = {"seed 0": train(400, 0), "seed 1": train(400, 1), "untrained": train(0, 0)}

# %% [markdown]
r"""
## 3. Sampling from the nucleus

Top-k keeps a fixed number of characters. *Nucleus* sampling keeps a fixed amount of probability. First divide the logits by a temperature of DRAWN.temperature, and take the softmax. Then keep the smallest set of likeliest characters whose probabilities add up to at least DRAWN.mass. Give the others 0, and scale the kept ones so that they add up to 1.
"""


# %% tags=["answer"]
def nucleus(logits):
    """`logits` is (tokens,). Return an array of the probabilities, in the same order."""
    ### BEGIN SOLUTION
    probs = softmax(logits / DRAWN.temperature)
    order = np.argsort(-probs)
    before = np.cumsum(probs[order]) - probs[order]
    probs[order[before >= DRAWN.mass]] = 0
    return probs / probs.sum()
    ### END SOLUTION


# %% tags=["hidden"]
Question(
    nucleus,
    10,
    lambda d: (d.data(4 * d.inputs + d.hidden),),
    outputs="probs",
    slips=[
        Mistake(
            "stops one short",
            ") - probs[order] => ) * (order != order[0])",
            "You drop the character that takes the total past the threshold. It belongs in the set.",
        ),
        Mistake("not rescaled", " / probs.sum() => ", "The kept probabilities do not add up to 1."),
        Mistake("no temperature", " / DRAWN.temperature => ", "The temperature is not applied."),
        Mistake(
            "left sorted",
            "return probs / => return probs[order] /",
            "Your probabilities are sorted. Each must go back to its own character's place.",
        ),
    ],
)

# %%
if check.ready("smoothed_loss", "tied_gradient", "nucleus"):
    (lstm, E), rng = models["seed 0"], np.random.default_rng(0)
    state, sample = (np.zeros(64), np.zeros(64)), "\n"
    for _ in range(300):
        state = lstm.cell.forward(E[vocabulary.encode(sample[-1])[0]], *state)
        sample += vocabulary.decode([rng.choice(len(E), p=nucleus(DRAWN.scale * E @ state[0]))])
    print(sample)

# %% [markdown]
r"""
## 4. Something that it might know

For each character, give how far into a word it is. The number is 0 on DRAWN.said. On any other character it is one more than before, but never more than DRAWN.cap. Before the text begins, it is 0.
"""


# %% tags=["answer"]
def place_in_word(text):
    """Return an array with a number for each character."""
    ### BEGIN SOLUTION
    place, places = 0, []
    for char in text:
        place = 0 if DRAWN.rule else min(place + 1, DRAWN.cap)
        places.append(place)
    return np.array(places, dtype=float)
    ### END SOLUTION


# %% tags=["hidden"]
def some_words(d):
    words = ["a", "the", "x2", "self.name", "it,", "object\n", "implementation", "(if)"]
    return (" ".join(d.rng.permutation(words)[: 4 + d.time]) + " continuation.\nEnd",)


Question(
    place_in_word,
    5,
    some_words,
    outputs="places[t]",
    slips=[
        Mistake("no ceiling", ", DRAWN.cap) => , 99)", "Your count goes on past its ceiling."),
        Mistake(
            "spaces only",
            'DRAWN.rule => char == " "',
            "Only a space starts your count again. Other characters should too.",
        ),
    ],
)

# %% [markdown]
r"""
## 5. A linear probe

Lesson 13 looked for one unit that follows a property. But a network may spread a number over many units. A *linear probe* asks whether some weighted sum of them follows it.

`cs` is `(time, units)`, and `wanted` is `(time,)`. Fit on the first `len(cs) // 2` steps, and test on the rest. Subtract the **fitting** half's means from both halves, to get $X$ and $y$ for fitting, and $X'$ and $y'$ for testing. Then

$$w = (X^\top X + DRAWN.penalty \, I)^{-1} X^\top y \qquad\qquad R^2 = 1 - \frac{\sum (y' - X' w)^2}{\sum y'^{\,2}}$$

The added DRAWN.penalty keeps the weights small. An $R^2$ of 1 is a perfect fit, and 0 is no better than always guessing the fitting half's mean.
"""


# %% tags=["answer"]
def linear_probe(cs, wanted):
    """Return w, (units,), and the held-out R squared."""
    ### BEGIN SOLUTION
    half = len(cs) // 2
    X, y = cs - cs[:half].mean(axis=0), wanted - wanted[:half].mean()
    w = np.linalg.solve(
        X[:half].T @ X[:half] + DRAWN.penalty * np.eye(X.shape[1]), X[:half].T @ y[:half]
    )
    return w, 1 - np.sum((y[half:] - X[half:] @ w) ** 2) / np.sum(y[half:] ** 2)
    ### END SOLUTION


# %% tags=["hidden"]
def noisy_sum(d):
    cs = 1 + d.normal(5 * d.time + 8, d.hidden)
    return cs, cs @ d.normal(d.hidden) + d.normal(len(cs))


Question(
    linear_probe,
    15,
    noisy_sum,
    outputs="w, r_squared",
    slips=[
        Mistake(
            "scored where it was fitted",
            "[half:] => [:half]",
            "You score the probe on the half that it was fitted to.",
        ),
        Mistake(
            "test half leaks into the means",
            "[:half].mean => .mean",
            "Your means are taken over both halves, so the test has leaked into the fit.",
        ),
        Mistake(
            "test half leaks into the states' means",
            "cs[:half].mean => cs.mean",
            "You centre `cs` on both halves. Use the fitting half's means alone.",
        ),
        Mistake("no penalty", "DRAWN.penalty * np.eye => 0 * np.eye", "The penalty is left out."),
    ],
)

# %% [markdown]
r"""
## 6. An ablation

A probe shows that something can be read, and not that the network reads it. To find what a unit is worth, take it away, which is called an *ablation*. For each unit in turn, replace its column of `hs` by that column's **DRAWN.stand_in** over time, make the logits `DRAWN.scale * hs @ E.T`, and measure the plain mean cross-entropy with `softmax_loss(logits, targets)`.

`hs` is `(time, hidden)`, `E` is `(tokens, hidden)`, and `targets` is `(time,)`. Return how much each ablation raises the loss.
"""


# %% tags=["answer"]
def knock_out(hs, E, targets):
    """Return an array (hidden,)."""
    ### BEGIN SOLUTION
    whole = softmax_loss(DRAWN.scale * hs @ E.T, targets)
    rises = []
    for unit in range(hs.shape[1]):
        damaged = hs.copy()
        damaged[:, unit] = np.DRAWN.stand_in(hs[:, unit])
        rises.append(softmax_loss(DRAWN.scale * damaged @ E.T, targets) - whole)
    return np.array(rises)
    ### END SOLUTION


# %% tags=["hidden"]
def short_run(d):
    time, tokens = 2 * d.time + 3, d.inputs + 2
    return np.tanh(d.normal(time, d.hidden)), d.normal(tokens, d.hidden), d.ids(tokens, time)


Question(
    knock_out,
    15,
    short_run,
    outputs="rises",
    slips=[
        Mistake(
            "damage piles up",
            ["rises = [] => rises, kept = [], hs.copy()", "= hs.copy() => = kept"],
            "Each unit stays ablated while you test the next. Start from a fresh copy.",
        ),
        Mistake(
            "set to zero",
            "np.DRAWN.stand_in(hs[:, unit]) => 0",
            "You set the unit to 0, which also takes away the constant that it supplies.",
        ),
        Mistake(
            "the other average",
            "np.DRAWN.stand_in( => np.DRAWN.other(",
            "You put in the DRAWN.other, where the question asks for the DRAWN.stand_in.",
        ),
        Mistake("scale left out", "DRAWN.scale * => ", "Your logits lack their factor."),
        Mistake("loss, not its rise", " - whole => ", "You return the loss itself, not its rise."),
    ],
)

# %% [markdown]
r"""
Now the investigation. Each model reads 6,000 characters that it has not seen. We probe its cell states, with all the units and with the best single one, and ablate each of its outputs.
"""

# %%
tools = ("place_in_word", "linear_probe", "knock_out")
if check.ready("smoothed_loss", "tied_gradient", *tools):
    passage = held_out[:6001]
    ids, places, costs, found = vocabulary.encode(passage), place_in_word(passage[:-1]), {}, {}
    print("model       loss   probe, all units   best unit alone   that unit's ablation")
    for name, (lstm, E) in models.items():
        run = trace(lstm, E[ids[None, :-1]])
        cs, hs = run["c"][:, 0], run["h"][:, 0]
        alone = [linear_probe(cs[:3000, [unit]], places[:3000])[1] for unit in range(64)]
        best, costs[name] = int(np.argmax(alone)), knock_out(hs, E, ids[1:])
        found[name] = softmax_loss(DRAWN.scale * hs @ E.T, ids[1:]), linear_probe(cs, places)[1]
        single = linear_probe(cs[:, [best]], places)[1]
        print(f"{name:10}{found[name][0]:6.2f}{found[name][1]:19.2f}{single:18.2f}", end="")
        print(f"{costs[name][best]:+24.3f}")
    assert found["seed 0"][0] < found["untrained"][0] - 1.5 and found["untrained"][1] > 0.2
    display(
        viz.plot_lines(
            {name: np.sort(rises)[::-1] for name, rises in costs.items()},
            x="units, from the most missed to the least",
            y="rise in loss (nats)",
            caption="What it costs to ablate each unit, in each of the three models.",
        )
    )

# %% [markdown]
r"""
## 7. What does the probe show?

Quote your table. A colleague sees only the first row, and writes: "Training has taught the LSTM to count the letters of a word." What do the other rows do to that claim? Explain how the untrained model can score as it does, and write the sentence that the evidence supports.

*Rubric: the comparison, with numbers, 3 points. Why the control scores, 4. A claim that fits, 3.*
"""

# %% [markdown] written="probe" points=10
r"""
The untrained LSTM already scores well above 0, so only the gap between it and the trained ones is due to training, and the two seeds show how much of that gap may be chance. A random LSTM keeps a decaying trace of each recent character, spaces included, and a fitted sum can turn the age of the last space into a rough count. The probe does that work, not the network. A claim that fits: the place in a word can be read from the cell states, better or worse by the quoted amount after training. (Mark against the student's own table.)
"""

# %% [markdown]
r"""
## 8. Is it used?

For each seed, compare the ablation of the best unit with the others in the plot. Whether its rise is large or small, it cannot settle whether the network uses the place in a word. Give two reasons. One should concern what our ablation leaves untouched. Propose a better test, with its control.

*Rubric: the comparison, 2 points. Two reasons, 4. A test and a control, 4.*
"""

# %% [markdown] written="use" points=10
r"""
The comparison should place the unit's rise within the plotted range. First, the count is spread over many units, so others may make up for one, and a unit that is missed may be missed for another of its jobs. Second, we change only what the output layer sees: the true $h$ and $c$ still feed the next step, so any use through the recurrence goes unmeasured. A better test edits the cell state along the probe's $w$ in the middle of a word, runs on, and watches the probability of a space. Its control is an edit of the same size in random directions.
"""

# %% [markdown]
r"""
## 9. Two ways to trim a guess

Label smoothing acts in training, and the nucleus acts in sampling. Suppose that a context has only one possible next character, and that the model has learned its smoothed target perfectly. What is its plain cross-entropy there? How often would plain sampling, at temperature 1, go wrong there, and how often does your `nucleus`? Why must we not score held-out text with the nucleus's probabilities?

*Rubric: the loss, 3 points. The two rates, 4. Scoring, 3.*
"""

# %% [markdown] written="trimming" points=10
r"""
The model gives the true character $1 - DRAWN.smoothing$, so the loss is $-\log(1 - DRAWN.smoothing)$, about DRAWN.smoothing nats. Plain sampling goes wrong in a fraction DRAWN.smoothing of such places. The true character alone passes DRAWN.mass, so the nucleus never goes wrong there. But it gives most characters a probability of exactly 0, and one such character in the held-out text makes the loss infinite.
"""

# %% [markdown]
r"""
## Before you hand in

Choose **Kernel > Restart Kernel and Run All Cells**, read the list below, and save. Hand in this notebook alone.
"""

# %%
check.progress()
