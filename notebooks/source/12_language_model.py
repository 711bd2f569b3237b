# %% [markdown]
r"""
# 12. A language model

**Given a book, can the network write something that is not in it?**

In lesson 03 a network learned one paragraph by heart. This time it gets half a million characters, far more than it has weights to store them in. To do well it must find the patterns: spelling, layout, what goes with what.

You will write the three parts of every such program: the batching, the training loop and the sampler. Then you will race your LSTM against a vanilla RNN and against plain counting, and end by training on a text of your own.

*Two sittings of about 50 minutes, with a break marked. Running every cell takes a minute or two.*
"""

# %%
import re

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

from rnncourse.lesson import check, checked, diagram, guess, reveal
from rnnlib import viz
from rnnlib.text import ALPHABET, Vocabulary, load_corpus

SEED = 0  # decides every random draw below; try another

# %% [markdown]
r"""
## A book that you already have

Much of Python is written in Python, and that source code is on your computer now. It makes a good book, because you can judge at a glance whether a line of it makes sense.

Some of its files are **held out**: no model will train on them, and all will be scored on them. Holding out whole files matters. A file repeats its own names so often that its second half would be an easy test for anyone who had read its first. To keep the waits short, we take evenly spaced pieces of each part.
"""


# %% tags=["corpus"]
def pieces_of(text, count):
    starts = np.linspace(0, len(text) - 2000, count, dtype=int)
    return "".join(text[start : start + 2000] for start in starts)


corpus = load_corpus("python_source")
text, held_out_text = pieces_of(corpus.training, 250), pieces_of(corpus.held_out, 60)
alphabet = Vocabulary.of_characters(ALPHABET)
ids, held_out = alphabet.encode(text), alphabet.encode(held_out_text)

print(f"{len(ids):,} characters of {len(corpus.training):,}, such as:\n")
print(re.search(r"def insort_right.*?\n\n\n", "".join(corpus), re.DOTALL)[0])

# %% tags=["claim"]
assert len(corpus.training) > 5 * len(ids)

# %% [markdown]
r"""
## Batches that carry on

Until now we have drawn windows at random, and started each from a state of zeros. The network then never knows anything from before its window. But when it writes, it will run for hundreds of characters without a reset, and it should be trained as it will be used. Carrying the state from one batch to the next is called **stateful** training.

So cut the text into long strips, one for each sequence in the batch, like a book shared out among several readers. Each batch is the next few characters of every strip.
"""

# %%
diagram("strips")

# %% [markdown]
r"""
Here are two strips, with windows of three:

| | batch 1 | batch 2 |
|---|---|---|
| column 0 | `abc` | `def` |
| column 1 | `ghi` | `jkl` |

Each column of batch 2 begins where the same column of batch 1 stopped. So the state at the end of batch 1 is just the right state to start batch 2 from.

### Exercise: `stream_batches`

The last id can only be a target, so each strip has `length = (len(ids) - 1) // batch_size` inputs. Each target is the id that follows its input in the text. Leave out whatever does not fill a whole batch.
"""


# %% tags=["exercise"]
def stream_batches(ids, batch_size, window):
    """Return a list of pairs (inputs, targets), each an array of shape (window, batch_size)."""
    raise NotImplementedError


stream_batches = checked(stream_batches)

# %% [markdown]
r"""
:::Hint
`ids[: batch_size * length].reshape(batch_size, length)` has one strip in each row, and `.T` puts time first. Do the same for the targets, starting one id later. Then slice both along time, `window` rows at a go.
:::
"""

# %%
for inputs, targets in stream_batches(np.arange(13), batch_size=2, window=3):
    print(inputs.T.tolist(), "->", targets.T.tolist())  # transposed, to print a strip as a row

# %% [markdown]
r"""
## The model

The model is a built-in recurrent layer and an output layer, as in lesson 10, with one new part in front. In lesson 01, multiplying a matrix by a one-hot vector picked out one column. We may as well store those columns as the rows of a table, and look them up. A table with a learned row for each character is called an **embedding**.
"""

# %%
from rnnlib.nn import LanguageModel


def new_model(cell, seed, hidden_size=100, **options):
    return LanguageModel(alphabet, hidden_size, cell, embedding_size=32, seed=seed, **options)


new_model("lstm", SEED)

# %% [markdown]
r"""
Each of the 96 characters becomes 32 numbers, the LSTM turns those into 100, and the output layer gives 96 logits. Dropout is switched off for now. The method that we need is two lines long:

```python
def logits(self, ids, state=None):
    hs, state = self.layer(self.vectors(ids), state)
    return self.read_out(self.dropout(hs)), state
```

Call it by name, as `model.logits(ids, state)`. It takes ids `(time, batch)`, and returns logits `(time, batch, characters)` and the last state. For an LSTM the state is the pair `(h, c)`, and `None` stands for zeros.

## The loop

We hand each batch's last state on to the next batch. But that tensor remembers how it was computed, so the next `backward` would try to follow it into the batch before, and the one before that, back to the start of the book. PyTorch has thrown those calculations away, and would stop with an error.

The remedy is to **detach** the state: keep its numbers, and drop its history. `detached(state)` calls `.detach()` on each part. This is the truncated backpropagation of lesson 04. Memory goes forward without limit, and the gradient goes back one window.

### Exercise: `train_pass`

This is lesson 03's `train_step` in a loop, with two additions. Carry the state. And clip the gradient, as in lesson 05, with `nn.utils.clip_grad_norm_(model.parameters(), 1.0)`.

End each round of the loop with `yield loss.item()`. A `yield` hands out a value and pauses the function until the next is wanted, which lets us draw a curve while your loop runs.
"""

# %%
from rnnlib.nn.language_model import detached


# %% tags=["exercise"]
def train_pass(model, optimizer, batches):
    """Make one update for each (inputs, targets) in `batches`, and yield its loss."""
    raise NotImplementedError


train_pass = checked(train_pass)

# %% [markdown]
r"""
:::Hint
Begin with `state = None`. For each batch: get the logits and the new state; take `F.cross_entropy` of the logits and the targets, with time and batch flattened together; `zero_grad`, `backward`, clip, `step`; detach the state; yield.
:::
"""

# %% [markdown]
r"""
One pass over the text is an epoch, and `train` runs as many as it takes. It also lowers the learning rate steadily to zero, for long strides at first and short ones to settle. Such a plan is called a **learning rate schedule**.
"""


# %%
def train(model, ids, updates, lr=0.02):
    batches = [tuple(map(torch.tensor, batch)) for batch in stream_batches(ids, 32, 32)]
    optimizer = torch.optim.Adam(model.parameters(), lr)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, updates)
    for done in range(0, updates, len(batches)):
        for loss in train_pass(model, optimizer, batches[: updates - done]):
            schedule.step()
            yield loss


# %% [markdown]
r"""
## Writing

To write, the model first reads a **prompt**, which sets its state. Then it picks a character, reads that character, picks another, and so on.

### Exercise: `continue_ids`

`prompt` is a list of ids, and `choose` takes one step's logits, of shape `(characters,)`, and returns an id. Return the `length` new ids, without the prompt. Carry the state along, so that the model need read each id only once.
"""


# %% tags=["exercise"]
def continue_ids(model, prompt, length, choose):
    """Return a list of `length` ids to follow `prompt`."""
    raise NotImplementedError


continue_ids = checked(continue_ids)

# %% [markdown]
r"""
:::Hint
Keep a list of the ids that the model has not read yet. At first it is the whole prompt, and after that it is the one id just chosen. `torch.tensor(unread)[:, None]` makes it a batch of one, and `logits[-1, 0]` are the logits after its last id.
:::
"""

# %% [markdown]
r"""
For now we draw each character with the probability that the model gives it. This is inference, so we need no gradients, and `torch.no_grad()` saves the work of recording them.
"""


# %%
def write(model, to_probabilities=lambda logits: logits.softmax(0), prompt="def ", length=160):
    generator = torch.Generator().manual_seed(SEED)

    def choose(logits):
        return torch.multinomial(to_probabilities(logits), 1, generator=generator).item()

    with torch.no_grad():
        written = continue_ids(model, alphabet.encode(prompt).tolist(), length, choose)
    return prompt + alphabet.decode(written)


# %% [markdown]
r"""
**Predict.** We will print samples while it trains. Which of these will it be slowest to learn?
"""

# %%
guess(
    "slowest to learn",
    "Which characters are common",
    'Real words, such as "return"',
    "Indentation",
    "Closing its brackets",
)

# %%
UPDATES = 650  # a little over one epoch

# %% tags=["trained", "first-sitting"]
model = new_model("lstm", SEED)  # afresh, each time that this cell is run
losses = viz.watch_losses(train(model, ids, UPDATES), UPDATES, lambda: write(model))
print(f"The loss fell from {losses[0]:.2f} to {np.mean(losses[-100:]):.2f}.")

# %% tags=["claim"]
assert losses[0] > 4 and np.mean(losses[-100:]) < 1.7

# %%
reveal(
    "slowest to learn",
    "Read the samples from the top down. Common characters and runs of spaces usually come first, then words, and brackets last.",
    "The tempting answer is “words”, since there are thousands of them and only one rule for brackets. But a word needs a memory of a few characters, and a bracket needs dozens.",
)

# %% [markdown]
r"""
:::Why
The first sample is noise. Within a few dozen updates the model knows that spaces are common and come in runs. Short words follow, and then the look of code: indented lines, dots and underscores, quotation marks. Brackets are not reliably closed even at the end, and after the break we will measure that. The model has no idea what any of its code does.
:::
"""

# %% [markdown]
r"""
## Temperature

Even a good model gives a little probability to many bad characters, and over a long sample it will draw some. We can make it more cautious by dividing the logits $z$ by a **temperature** $T$ before the softmax:

$$y_k = \frac{e^{z_k / T}}{\sum_j e^{z_j / T}} .$$

Take two characters with probabilities 0.75 and 0.25, which are odds of 3 to 1. At $T = 0.5$ the logits double, so the odds are squared, to 9 to 1. At $T = 2$ they fall to 1.7 to 1. As $T$ approaches 0 the likeliest character always wins, which is called **greedy** sampling. A blunter tool is **top-k**: keep the $k$ likeliest characters, and rule out the rest.

### Exercise: `next_probabilities`

`logits` has shape `(characters,)`. A `top_k` of `None` keeps them all, and so does one that is larger than their number. At temperature 0, give the likeliest character probability 1.
"""


# %% tags=["exercise"]
def next_probabilities(logits, temperature, top_k):
    """Return a tensor of probabilities that sum to 1. Do not change `logits`."""
    raise NotImplementedError


next_probabilities = checked(next_probabilities)

# %% [markdown]
r"""
:::Hint
A logit of `-torch.inf` comes out of the softmax as 0. `logits.argsort(descending=True)[top_k:]` lists the ids to rule out, unless `top_k` is `None`, and `logits.clone()` is a copy that you may change. Greedy sampling is the same as a `top_k` of 1.
:::
"""

# %% [markdown]
r"""
**Predict.** Greedy sampling makes the best guess at every step. What kind of text will it write?
"""

# %%
guess(
    "greedy text",
    "The most realistic code",
    "Dull but sensible code",
    "The same thing over and over",
)

# %% tags=["trained", "first-sitting"]
variety = {}
for T in (0, 0.6, 1.6):
    written = write(model, lambda logits, T=T: next_probabilities(logits, T, None), length=600)
    variety[T] = len({written[t : t + 5] for t in range(600)})
    print(f"--- temperature {T}: {variety[T]} different runs of five characters in 600")
    print(written[:200])

# %% tags=["claim"]
assert variety[0] < 200 and variety[0] < variety[0.6] < variety[1.6]

# %%
reveal(
    "greedy text",
    lambda: (
        f"In 600 characters, greedy sampling writes {variety[0]} different runs of five characters. At a temperature of 0.6 there are {variety[0.6]}."
    ),
    "The tempting answer is “the most realistic”, since every single choice is the likeliest. But real text is full of unlikely choices, and a text with none is itself very unlike real text.",
)

# %% [markdown]
r"""
:::Why
Greedy sampling falls into a rut, because a state that comes round again leads to the same choice again. In source code the rut is often an endless row of spaces, which prints as nothing. A high temperature hardly repeats itself, and cannot spell. The model is the same in all three.
:::
"""

# %% [markdown]
r"""
Find a setting that you like. The bars show the first choice after your prompt. See how little the temperature matters when the model is sure, as after `sel`, and how much when it is not, as after `self.`.
"""

# %% tags=["first-sitting"]
viz.temperature_bench(model, "    def close(self):\n        self.")

# %% [markdown]
r"""
---

**This is the place for a break.** When you come back, run the next cell first. It brings back your answers and variables in a few seconds.
"""

# %%
from rnncourse.lesson import catch_up

catch_up(after="next_probabilities")

# %% [markdown]
r"""
## The race

Samples can fool us, so we need a score, and a baseline to compare it with. The n-grams of lesson 01 had a weakness: they had nothing to say after a context that they had never seen. **Kneser-Ney smoothing** mends that by blending in the counts for shorter and shorter contexts. Ours looks at the last six characters, which makes it a 7-gram.

It races a vanilla RNN and an LSTM, three seeds of each. All read the same text. The RNN gets more units, so that its updates take about as long, and a lower learning rate, which it needs.

**Predict.** Which of the three will have the lowest held-out loss?
"""

# %%
guess("the race", "The 7-gram", "The RNN", "The LSTM")

# %%
from rnnlib.nn.scoring import losses as losses_on
from rnnlib.text import KneserNey

models = {"LSTM": [], "RNN": []}
for name, seed in viz.progress_bar([(name, SEED + k) for name in models for k in (1, 2, 3)]):
    units, lr = (150, 0.008) if name == "RNN" else (100, 0.02)
    models[name].append(new_model(name.lower(), seed, units))
    list(train(models[name][-1], ids, UPDATES, lr))

# %% tags=["trained"]
surprises = {"7-gram": [KneserNey(ids, len(alphabet), order=7).losses(held_out)]}
for name, seeds in models.items():
    surprises[name] = [losses_on(one, held_out) for one in viz.progress_bar(seeds)]

overall = {name: np.mean(runs, axis=1) for name, runs in surprises.items()}
for name, scores in overall.items():
    print(f"{name:7}", *(f"{nats:.2f}" for nats in scores), "nats per held-out character")

# %% tags=["claim"]
assert overall["7-gram"][0] < overall["LSTM"].min() < overall["LSTM"].max() < overall["RNN"].min()

# %%
reveal(
    "the race",
    lambda: (
        f"In nats per character, the 7-gram has {overall['7-gram'].mean():.2f}, the LSTMs {overall['LSTM'].mean():.2f}, and the RNNs {overall['RNN'].mean():.2f}."
    ),
    "The tempting answer is “the LSTM”, as the subject of this course. But it learns each fact by many small updates, and it has had only a few seconds.",
)

# %% [markdown]
r"""
:::Why
The LSTM beats the RNN, and counting beats them both. That is no fluke. Source code is full of long names that come up again and again, and a table of counts learns each at first sight. Always try the dull baseline.
:::
"""

# %% [markdown]
r"""
What would more training do? The course comes with an LSTM of 256 units that trained for a few minutes on all of the training files. To be fair to counting, we give a 7-gram all of them too.
"""

# %% tags=["trained"]
import rnnlib

shipped = rnnlib.load("python")
everything = alphabet.lookup(corpus.training)
longer = {
    "7-gram": [KneserNey(everything, len(alphabet), order=7).losses(held_out)],
    "LSTM": [losses_on(shipped, shipped.vocabulary.lookup(held_out_text))],
}
print(*(f"{name} {np.mean(runs):.2f}" for name, runs in longer.items()), sep=",  ")

# %% tags=["claim"]
assert -0.15 < np.mean(longer["LSTM"]) - np.mean(longer["7-gram"]) < 0.03

# %% [markdown]
r"""
After minutes of training, the LSTM has caught up, or is a little ahead. An average hides where the loss is paid, though. So let us look only at the closing brackets, and sort them by how far back their opener is.
"""

# %%
opened, distance = [], np.zeros(len(held_out), int)
for t, char in enumerate(held_out_text):
    if char == "(":
        opened.append(t)
    elif char == ")" and opened:
        distance[t] = t - opened.pop()

bands = [(1, 6), (7, 12), (13, 20), (21, 30), (31, 50), (51, 100)]
closers = [(low <= distance) & (distance <= high) for low, high in bands]

# %% [markdown]
r"""
**Predict.** Take the brackets that close 20 to 50 characters after they open. How will the longer-trained LSTM and its 7-gram compare there?
"""

# %%
guess(
    "distant brackets",
    "About level, as they are on average",
    "The 7-gram will be far better",
    "The LSTM will be far better",
)


# %%
def at_closers(entrants):
    return {
        name: np.array([[run[band].mean() for band in closers] for run in runs])
        for name, runs in entrants.items()
    }


brief, long = at_closers(surprises), at_closers(longer)
viz.plot_lines(
    {"Seconds of training, on our pieces": brief, "Minutes, on all the training files": long},
    at=[(low + high) / 2 for low, high in bands],
    x="characters back to the opening bracket",
    y="loss at the closing bracket (nats)",
    caption="The loss at closing brackets, by the distance to the opening one. On the left are our "
    "own models, with a line for each seed, and on the right the longer-trained pair.",
)

# %% tags=["claim"]
assert brief["LSTM"][:, 1:4].mean() < brief["RNN"][:, 1:4].mean() - 0.1
assert brief["LSTM"][:, 1:4].mean() > long["LSTM"][:, 1:4].mean() + 0.5
gaps = (long["7-gram"] - long["LSTM"])[0]
assert gaps[1:5].min() > max(0.5, gaps[0] + 0.2)

# %%
reveal(
    "distant brackets",
    lambda: (
        f"The LSTM pays {long['LSTM'][0, 3:5].mean():.2f} nats for such a bracket, and the 7-gram {long['7-gram'][0, 3:5].mean():.2f}."
    ),
    "The tempting answer is “level”, because their averages were level. But such brackets are a tiny part of the text, and an average can hide a large gap on a rare case.",
)

# %% [markdown]
r"""
:::Why
Look at the right first. Within six characters the 7-gram can see the opener, and keeps fairly close. Past that, the 7-gram can only guess from the last word or so, and its loss jumps. The LSTM's hardly moves. It knows that a bracket is open, even from dozens of characters back.

On the left, our brief LSTMs have only begun to learn this. They are ahead of the RNNs, and far behind the longer-trained LSTM. Whether they have passed counting yet depends on the seed, and on your version of Python's files. Spelling pays off at every character and brackets only now and then, so spelling is learned first.

With little training, counting wins. Given time, the gates win, and by most on what has to be remembered.
:::
"""

# %% [markdown]
r"""
You can see where each network pays. Below, one RNN and one LSTM of yours read the same line, coloured by their loss at each character. Type a line of your own, and click a character to see what each expected next.
"""

# %%
line = "if len(self.items) > max(limit, 0):\n    raise ValueError(message)"
options = {"signal": "surprise", "position": 16, "views": ["text", "next"], "more": False}
viz.side_by_side({name: rnnlib.explore(models[name][0], line, **options) for name in models})

# %% [markdown]
r"""
## Bigger, and too big

Two changes make a larger model: more units, or more **layers**. In a stack, the second LSTM reads the first one's $h$ at each step, in place of a character, and has a state of its own.

With more weights and less text, a model will overfit. Anything that we do to prevent that is called **regularisation**, and the commonest kind is **dropout**. At each step of training it sets a random fraction of a layer's outputs to zero, and scales up the rest to match, so that no unit can be relied on alone. `model.eval()` switches it off for inference, and `model.train()` switches it on again.
"""

# %%
diagram("stack")

# %% [markdown]
r"""
We apply it only on the way up, as PyTorch's `dropout` argument does between layers. Dropping different units from the carried state at every step would soon wipe out any long memory. There are ways round that: *variational dropout* drops the same units at every step of a sequence, and *weight dropout* drops entries of $U$.

**Predict.** We give two stacked layers only 4,000 characters, for fifty epochs. What will dropout do to the loss on that text, and on held-out text?
"""

# %%
guess("dropout", "Lower both", "Raise both", "Raise the first, and lower the second")

# %% tags=["trained"]
scrap, results = ids[250_000:254_100], {}
for dropout in viz.progress_bar([0.0, 0.5]):
    for seed in range(SEED, SEED + 2):
        torch.manual_seed(seed)  # dropout draws from PyTorch's global generator
        stack = new_model("lstm", seed, 48, layers=2, dropout=dropout)
        list(train(stack, scrap, updates=200))
        pair = [losses_on(stack, part).mean() for part in (scrap, held_out[:5000])]
        results.setdefault(dropout, []).append(pair)

for dropout, pairs in results.items():
    print(f"dropout {dropout}:", *(f"  own text {a:.2f}, held out {b:.2f};" for a, b in pairs))

# %% tags=["claim"]
plain, dropped = np.mean(results[0.0], axis=0), np.mean(results[0.5], axis=0)
assert plain[0] < dropped[0] and dropped[1] < plain[1]

# %%
reveal(
    "dropout",
    lambda: (
        f"With dropout, the training loss changes by {np.mean(results[0.5], axis=0)[0] - np.mean(results[0.0], axis=0)[0]:+.2f}, and the held-out loss by {np.mean(results[0.5], axis=0)[1] - np.mean(results[0.0], axis=0)[1]:+.2f}."
    ),
    "The tempting answer is “lowering both”, since dropout is meant to help. But it helps by making the training text harder to memorise.",
)

# %% [markdown]
r"""
:::Why
Dropout makes the model worse on what it has read, and better on what it has not. It softens the harm of having too little text, and does not cure it. In the race we left it off, since a model that reads its text only once or twice has little time to overfit.
:::
"""

# %% [markdown]
r"""
### Mystery: `embedding_backward`

Someone is adding an embedding to the NumPy LSTM of lesson 11. Forward, `xs = E[ids]` looks up a row for each id. Backward, each row of `E` should get the gradient of every `x` that was taken from it. Their model trains, but it fails the gradient check on almost every real text. Mend it.
"""


# %% tags=["exercise"]
def embedding_backward(dxs, ids, size):
    """`dxs` is (time, width) and `ids` is (time,). Return the gradient of E, (size, width)."""
    dE = np.zeros((size, dxs.shape[1]))
    dE[ids] += dxs
    return dE


check(embedding_backward)

# %% [markdown]
r"""
:::Hint
Try `counts = np.zeros(3)` and then `counts[[0, 2, 0]] += 1`. What did you expect `counts[0]` to be?
:::
"""

# %% [markdown]
r"""
## Your own text

Put a plain text file in this lesson's folder, and give its name below. A novel works well, and so do your own notes, or a list of names with one on each line. Any language will do. Until you do, the cell reads Python's manual.

`Training` is your loop with some housekeeping. It fits the model's size to the text and the budget, and uses a refinement of Adam called SOAP. It also sets aside a small validation set, and ends on the weights that did best there. Going back to the point before the validation loss began to rise is called **early stopping**. You can press the stop button at any time.
"""

# %% tags=["trained"]
from rnnlib.nn import Training

source = "python_reference"  # for example "my novel.txt"
training = Training(load_corpus(source), steps=250, seed=SEED)  # try seconds=60 in place of steps
print(training)
viz.watch(training)

result = training.held_out_score()
print("Held out:", result)

# %% tags=["claim"]
assert result.nats_per_char < np.log(len(training.model.vocabulary))  # better than chance

# %% [markdown]
r"""
The last tenth of the text is the test set. Its loss is usually higher than the validation loss in the plot, and is the more honest figure. The validation set is cut from among the training text and was used to choose the weights, while the last tenth may be about something new.

To keep your model, run this:

```python
from rnnlib.nn import save

save(training.model, "mine.safetensors")
```

On another day, in any notebook or program, this brings it back and lets it write:

```python
from rnnlib.nn import load, sample

mine = load("mine.safetensors")
print(sample(mine, "The ", 300))
```

Two more corpora need only their names in `source`, and are downloaded on first use: `"tinyshakespeare"` and `"war_and_peace"`.

All of this works in a terminal too (*File > New > Terminal*):

```
rnnlib train "my novel.txt" --out mine.safetensors --seconds 120
rnnlib sample mine.safetensors --prompt "It was"
```

## Recap

A language model reads its text as a few long streams, carrying the state from batch to batch and detaching it in between. It writes by feeding its own choices back in, and the temperature sets how bold they are. Good counting is hard to beat on average, but a trained LSTM knows things that no fixed window can.

**1.** Someone shuffles the batches from `stream_batches`, as is usual in machine learning, and still carries the state. What goes wrong?

:::Answer
Each batch starts from a state that belongs to some other part of the text. Nothing raises an error and the loss still falls, but the model learns to distrust its own memory. Either keep the order, or start each batch from zeros.
:::

**2.** The gradient goes back 32 steps at most. Can the model still *use* something that it read 100 steps ago?

:::Answer
Yes, since the state is carried without limit. It learns to keep something from the cases in which the payoff comes within a window, and the same weights then keep it for longer. What it can hardly learn is a link that is *always* longer than the window.
:::

**3.** A lower temperature gives fewer spelling mistakes. If we scored the sharpened probabilities, would the held-out loss be lower too?

:::Answer
Usually not, because every unlikely character in the real text would cost far more. But the best temperature for the loss need not be 1. An overfitted model is too sure of itself, and a temperature *above* 1 lowers its held-out loss. Choosing one on a validation set is called *temperature scaling*.
:::

**The original papers.** Graves, *Generating Sequences With Recurrent Neural Networks* (2013), had LSTMs write character by character. Zaremba, Sutskever and Vinyals, *Recurrent Neural Network Regularization* (2014), put dropout on the upward connections only. Variational dropout is from Gal and Ghahramani, *A Theoretically Grounded Application of Dropout in Recurrent Neural Networks* (2016), and weight dropout from Merity, Keskar and Socher (2018). The smoothing is from Kneser and Ney (1995), in the form given by Chen and Goodman (1998).

That longer-trained LSTM knows when a bracket is open, so that fact must be written somewhere in its cells. But a loss cannot tell you where, or how it got there. For that we have to look inside.
"""

# %%
from rnncourse.lesson import progress

progress(12)
