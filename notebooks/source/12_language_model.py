# %% [markdown]
r"""
# 12. A language model

**Given a book, can the network write something that is not in it?**

In lesson 03 a network memorised one paragraph. This time it gets half a million characters, far more than it has weights. To do well it must find the patterns: spelling, layout, and which words go together.

You will write the batching, the training loop and the sampler. Then you will compare your LSTM with two baselines, and train on a text of your own.

*Two sittings of about 50 minutes. Running every cell takes under a minute.*

## Warm-up

**1.** A model's loss on one character is 0.69 nats. What probability did it give that character? And if the loss is twice that?

:::Answer
The cross-entropy is $-\ln p$, so $p = e^{-0.69} = 1/2$. Twice the loss squares it, to $1/4$.
:::

**2.** A unit's output gate is 0 at one step. Can its cell state affect the prediction at that step? At a later one?

:::Answer
Not at that step, since $h = \O \tanh c$ is 0. But $c$ is kept, and counts as soon as the gate opens.
:::
"""

# %%
import re

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

from rnncourse.lesson import check, checked, diagram, guess, in_parallel, reveal
from rnnlib import viz
from rnnlib.text import ALPHABET, Vocabulary, load_corpus

SEED = 0  # decides every random draw below; try another

# %% [markdown]
r"""
## A book that you already have

Much of Python is written in Python, and that source code is on your computer now. It is our book.

Some of its files are **held out**: no model will train on them, and all will be scored on them. We hold out whole files, because a file repeats its own names: after training on half of it, the rest is too easy. To save time, we take evenly spaced pieces.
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
## Batches that continue

Until now we have drawn windows at random, and started each from a state of zeros. But when the network writes, it will run for hundreds of characters without a reset, and it should be trained as it will be used. Carrying the state from one batch to the next is called **stateful** training.

So cut the text into long **streams**, one for each sequence in the batch. Each batch is the next window of every stream.
"""

# %%
diagram("strips")

# %% [markdown]
r"""
Here are two streams, with windows of three:

| | batch 1 | batch 2 |
|---|---|---|
| stream 1 | `abc` | `def` |
| stream 2 | `ghi` | `jkl` |

Each stream continues in batch 2 where it stopped. So batch 1's last state is the right first state for batch 2. In our arrays time comes first, so a stream is a column.

### Exercise: `stream_batches`

The last id can only be a target, so each stream has `length = (len(ids) - 1) // batch_size` inputs. Each target is the id that follows its input in the text. Leave out whatever does not fill a whole batch.
"""


# %% tags=["exercise"]
def stream_batches(ids, batch_size, window):
    """Return a list of pairs (inputs, targets), each an array of shape (window, batch_size)."""
    raise NotImplementedError


stream_batches = checked(stream_batches)

# %% [markdown]
r"""
:::Hint
`ids[: batch_size * length].reshape(batch_size, length)` has one stream in each row, and `.T` puts time first. Do the same for the targets, starting one id later. Then slice both along time, `window` rows at a time.
:::
"""

# %%
for inputs, targets in stream_batches(np.arange(13), batch_size=2, window=3):
    print(inputs.T.tolist(), "->", targets.T.tolist())  # transposed, to print a stream as a row

# %% [markdown]
r"""
## The model

The model is a built-in recurrent layer and an output layer, as in lesson 10, with one new part in front. In lesson 01, multiplying a matrix by a one-hot vector picked out one column. So we can store those columns as the rows of a table, and look them up. A table with a learned row for each character is called an **embedding**.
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

We hand each batch's last state on to the next batch. But that tensor remembers how it was computed, so the next `backward` would try to follow it into the batch before. PyTorch has discarded those calculations, and would stop with an error.

The remedy is to **detach** the state: keep its numbers, and drop its history. `detached(state)` calls `.detach()` on each part. This is the truncated backpropagation of lesson 04. Memory goes forward without limit, and the gradient goes back one window.

### Exercise: `train_pass`

The batches are now tensors. Put lesson 03's `train_step` in a loop. Carry the state, and clip the gradient, as in lesson 05, with `nn.utils.clip_grad_norm_(model.parameters(), 1.0)`.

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
One pass over the text is an epoch, and `train` runs as many as it takes. It also lowers the learning rate steadily to zero, so that the early steps are large and the last are small. Such a plan is called a **learning rate schedule**.
"""


# %%
def train(model, ids, updates, lr=0.02):
    batches = [tuple(map(torch.tensor, batch)) for batch in stream_batches(ids, 32, 32)]
    optimizer = torch.optim.Adam(model.parameters(), lr, fused=True)  # a quicker Adam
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
We print samples while it trains. Read them from the top, and see what it learns first.
"""

# %%
UPDATES = 650  # a little over one epoch

# %% tags=["trained", "first-sitting"]
model = new_model("lstm", SEED)
losses = viz.watch_losses(train(model, ids, UPDATES), UPDATES, lambda: write(model))
print(f"The loss fell from {losses[0]:.2f} to {np.mean(losses[-100:]):.2f}.")

# %% tags=["claim"]
assert losses[0] > 4 and np.mean(losses[-100:]) < 1.7

# %% [markdown]
r"""
The first sample is noise. Runs of spaces come early, then short words, and then the look of code: indented lines, dots and underscores. Does it remember an open bracket? We measure that later.

## Temperature

Even a good model gives a little probability to many bad characters, and over a long sample it will draw some. We can make those rarer by dividing the logits $z$ by a **temperature** $T$ before the softmax:

$$y_k = \frac{e^{z_k / T}}{\sum_j e^{z_j / T}} .$$

Take two characters with probabilities 0.75 and 0.25, a ratio of 3. At $T = 0.5$ the logits double, so the ratio is squared, to 9. At $T = 2$ it falls to 1.7. As $T$ approaches 0 the likeliest character always wins, which is called **greedy** sampling. Another tool is **top-k**: keep the $k$ likeliest characters, and exclude the rest.

### Exercise: `next_probabilities`

`logits` has shape `(characters,)`. A `top_k` of `None` keeps them all, as does a `top_k` above the number of characters. At temperature 0, give the likeliest character probability 1.
"""


# %% tags=["exercise"]
def next_probabilities(logits, temperature, top_k):
    """Return a tensor of probabilities that sum to 1. Do not change `logits`."""
    raise NotImplementedError


next_probabilities = checked(next_probabilities)

# %% [markdown]
r"""
:::Hint
A logit of `-torch.inf` comes out of the softmax as 0. `logits.argsort(descending=True)[top_k:]` lists the ids to exclude, unless `top_k` is `None`, and `logits.clone()` is a copy that you may change. Greedy sampling is the same as a `top_k` of 1.
:::
"""

# %% [markdown]
r"""
**Predict.** To measure a text's variety, we count its different 5-grams, or runs of five characters. In 600 characters of real code there are about 400. How many will there be in 600 of greedy sampling?
"""

# %%
guess("greedy variety")

# %% tags=["trained", "first-sitting"]
variety = {}
for T in (0, 0.8, 1.6):
    written = write(model, lambda logits, T=T: next_probabilities(logits, T, None), length=600)
    variety[T] = len({written[t : t + 5] for t in range(600)})
    print(f"--- temperature {T}: {variety[T]} different 5-grams")
    print(written[:200])

# %% tags=["claim"]
assert variety[0] < 200 and variety[0] < variety[0.8] < variety[1.6]
real = [{text[k + t : k + t + 5] for t in range(600)} for k in range(0, 400_000, 2000)]
assert 330 < np.median([len(each) for each in real]) < 470

# %%
reveal(
    "greedy variety",
    lambda: f"Greedy sampling writes {variety[0]}, and a temperature of 0.8 gives {variety[0.8]}.",
    "If every choice is the likeliest, the text should surely look real. But real text is full of unlikely choices.",
)

# %% [markdown]
r"""
:::Why
Greedy sampling enters a cycle, because a state that returns leads to the same choice again. In source code that is often a few words, or a row of spaces, repeated without end. At a high temperature the same model hardly repeats itself, and cannot spell.
:::
"""

# %% [markdown]
r"""
The bars below show the next character's probabilities. Change the prompt, and see how little the temperature matters when the model is sure, as after `sel`, and how much when it is not, as after `self.`.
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
## Against two baselines

Samples can mislead, so we need a score. The n-grams of lesson 01 could not predict after a context that they had never seen. **Kneser-Ney smoothing** fixes that by mixing in the counts for shorter and shorter contexts. Ours looks at the last six characters, which makes it a 7-gram.

The other baseline is a vanilla RNN. It gets more units, so that an update takes about as long, and a lower learning rate, which it needs. All read the same text, and we train three seeds of each network.

**Predict.** Which of the three will have the lowest held-out loss?
"""

# %%
guess("the race", "The 7-gram", "The RNN", "The LSTM")

# %%
from rnnlib.nn.scoring import losses as losses_on
from rnnlib.text import KneserNey


def contestant(job):
    cell, seed = job
    net = new_model(cell, seed, 150 if cell == "rnn" else 100)
    list(train(net, ids, UPDATES, lr=0.008 if cell == "rnn" else 0.02))
    return net, losses_on(net, held_out)


jobs = [(cell, SEED + k) for k in (1, 2, 3) for cell in ("lstm", "rnn")]
nets, net_losses = zip(*in_parallel(contestant, jobs))

# %% tags=["trained"]
surprises = {"7-gram": [KneserNey(ids, len(alphabet), order=7).losses(held_out)]}
surprises |= {"LSTM": net_losses[::2], "RNN": net_losses[1::2]}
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
    "The LSTM is the subject of this course, so it seems the safe choice. But it learns each fact by many small updates, and it has had only a few seconds.",
)

# %% [markdown]
r"""
:::Why
The LSTM beats the RNN, and the 7-gram beats both. Source code repeats long names, and a table of counts learns each from one example. Always try the simple baseline.
:::
"""

# %% [markdown]
r"""
What would more training do? The course comes with an LSTM of 256 units that trained for a few minutes on all of the training files. To be fair, we give a 7-gram all of them too.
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
Now the LSTM equals the 7-gram, or is slightly better. Next we score only the closing brackets, sorted by the distance to their opening bracket.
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
**Predict.** Take the brackets that close 21 to 50 characters after they open. What will this LSTM's loss be there, as a percentage of its 7-gram's? Above 100 means that the LSTM is worse.
"""

# %%
guess("loss at distant brackets", unit="%")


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
    "loss at distant brackets",
    lambda: f"It is {long['LSTM'][0, 3:5].mean() / long['7-gram'][0, 3:5].mean():.0%}.",
    "Their averages were close, which suggests 100%. But an average can hide a large gap on a rare case.",
)

# %% [markdown]
r"""
:::Why
Start with the right-hand plot. Beyond six characters the 7-gram cannot see the opening bracket, and its loss jumps. The LSTM's does not jump, and is still far lower at 50 characters: it remembers that a bracket is open.

On the left, our own LSTMs have only begun to learn this, though on average they are ahead of the RNNs up to 30 characters. Spelling matters at every character, but brackets are rare, so spelling is learned first.

The LSTM on the right had more units, more text and more updates, and we gave no vanilla RNN those. So the plot shows that an LSTM *can* learn what a 7-gram cannot represent. It does not show that only an LSTM could.
:::
"""

# %% [markdown]
r"""
Below, one RNN and one LSTM of yours read the same line, coloured by their loss at each character. Type a line of your own, and click a character to see what each expected next.
"""

# %%
line = "if len(self.items) > max(limit, 0):\n    raise ValueError(message)"
options = {"signal": "surprise", "position": 16, "views": ["text", "next"], "more": False}
firsts = zip(["LSTM", "RNN"], nets)
viz.side_by_side({name: rnnlib.explore(net, line, **options) for name, net in firsts})

# %% [markdown]
r"""
## Bigger, and too big

Two changes make a larger model: more units, or more **layers**. In a stack, the second LSTM reads the first one's $h$ at each step, in place of a character, and has a state of its own.

With more weights and less text, a model will overfit. Anything that we do to prevent that is called **regularisation**, and one kind is **weight decay**, which shrinks every weight a little at each update. Another is **dropout**. In training it sets a random fraction of a layer's outputs to zero, and scales up the rest to match. `model.eval()` switches it off for inference, and `model.train()` switches it on again.
"""

# %%
diagram("stack")

# %% [markdown]
r"""
We apply dropout only on the way up from each LSTM. Dropping different units from the carried state at every step would soon erase any long memory. Two methods avoid that: *variational dropout* drops the same units at every step of a sequence, and *weight dropout* drops entries of $U$.

We give two stacked layers only 2,000 characters, for seventy epochs, with two seeds. Compare the loss on that text with the held-out loss.
"""

# %% tags=["trained"]
short, results = ids[250_000:252_100], {0.0: [], 0.5: []}
for dropout, seed in viz.progress_bar([(each, SEED + k) for each in results for k in (0, 1)]):
    torch.manual_seed(seed)  # dropout draws from PyTorch's global generator
    stack = new_model("lstm", seed, 48, layers=2, dropout=dropout)
    list(train(stack, short, updates=140, lr=0.018))
    results[dropout].append([losses_on(stack, part).mean() for part in (short, held_out[:5000])])

for dropout, pairs in results.items():
    print(f"dropout {dropout}:", *(f"  training {a:.2f}, held out {b:.2f};" for a, b in pairs))

# %% tags=["claim"]
plain, dropped = np.mean(results[0.0], axis=0), np.mean(results[0.5], axis=0)
assert plain[0] < dropped[0] and dropped[1] < plain[1]

# %% [markdown]
r"""
Dropout makes the training text harder to memorise, and so lowers the held-out loss. It does not cure having too little text. Earlier we left it off, since a model that reads its text only once or twice cannot memorise much.

### Mystery: `embedding_backward`

Someone is adding an embedding to a NumPy LSTM. Forward, `xs = E[ids]` looks up a row for each id. Backward, each row of `E` should get the gradient of every `x` that was taken from it. Their model trains, but it fails the gradient check on almost every real text. Fix it.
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

`Training` is a faster form of your loop, which fits the model's size to the text and the time allowed. It also sets aside a small validation set, and ends on the weights that did best there. Going back to the point before the validation loss began to rise is called **early stopping**. You can press the stop button at any time.
"""

# %% tags=["trained"]
from rnnlib.nn import Training

source = "python_reference"  # for example "my novel.txt"
training = Training(load_corpus(source), steps=150, seed=SEED)  # try seconds=60 in place of steps
print(training)
viz.watch(training)

result = training.held_out_score()
print("Held out:", result)

# %% tags=["claim"]
assert result.nats_per_char < np.log(len(training.model.vocabulary))  # better than chance

# %% [markdown]
r"""
The held-out score is for the text's last tenth, the test set. It is usually higher than the validation loss in the plot, and is the more honest figure. The validation set is cut from among the training text and was used to choose the weights, while the last tenth may be about something new.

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

To train your own loop on a GPU, call `model.to("cuda")`, and `.to("cuda")` on each batch. Models this small gain little.

Two more corpora need only their names in `source`, and are downloaded on first use: `"tinyshakespeare"` and `"war_and_peace"`.

All of this works in a terminal too (*File > New > Terminal*):

```
rnnlib train "my novel.txt" --out mine.safetensors --seconds 120
rnnlib sample mine.safetensors --prompt "It was"
```

## Recap

A language model reads its text as a few long streams, carrying the state from batch to batch and detaching it in between. It writes by feeding its own choices back in, and the temperature sets how varied they are. A good n-gram is hard to beat on average, but a trained LSTM can remember further back than any n-gram.

**1.** Someone shuffles the batches from `stream_batches`, as is usual in machine learning, and still carries the state. What goes wrong?

:::Answer
Each batch starts from a state that belongs to some other part of the text. Nothing raises an error and the loss still falls, but the model learns to ignore its memory. Either keep the order, or start each batch from zeros.
:::

**2.** The gradient goes back 32 steps at most. Can the model still *use* something that it read 100 steps ago?

:::Answer
Yes, since the state is carried without limit. It learns to keep something from the cases in which it is needed within a window, and the same weights then keep it for longer. What it can hardly learn is a link that is *always* longer than the window.
:::

**The original papers.** Graves, *Generating Sequences With Recurrent Neural Networks* (2013), had LSTMs write character by character. Zaremba, Sutskever and Vinyals, *Recurrent Neural Network Regularization* (2014), put dropout on the upward connections only. Variational dropout is from Gal and Ghahramani, *A Theoretically Grounded Application of Dropout in Recurrent Neural Networks* (2016), and weight dropout from Merity, Keskar and Socher (2018). The smoothing is from Kneser and Ney (1995), in the form given by Chen and Goodman (1998).

That longer-trained LSTM remembers an open bracket somewhere in its state. A loss cannot tell you where, so lesson 13 looks inside.
"""

# %%
from rnncourse.lesson import progress

progress(12)
