# %% [markdown]
r"""
# 15. Padding, and both directions

**Can a network learn to colour Python, as your editor does?**

You will train a syntax highlighter, and type into it. On the way you meet two things that most real uses of an LSTM need. Examples of different lengths must share a batch without disturbing each other. And a label may depend on what comes *after* it.

*About an hour.*

## Warm-up

**1.** You edit one unit of a network, and its accuracy falls. What else must you try before you call that unit special?

:::Answer
A control: the same edit to other units. Perhaps any edit does as much harm.
:::

**2.** A model with dropout gives two different answers to one input. What was forgotten?

:::Answer
`model.eval()`. In training mode, dropout sets different outputs to zero each time.
:::
"""

# %%
from itertools import chain

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

from rnncourse.lesson import check, checked, diagram, guess, in_parallel, reveal
from rnnlib import viz
from rnnlib.text import ALPHABET, Vocabulary
from rnnlib.text.highlighting import KINDS, label_line, python_lines

SEED = 0  # decides every random draw below; try another

# %% [markdown]
r"""
Tasks on sequences are named by how many things go in and come out. A highlighter is **many-to-many**, with a label for every step, which is also called *tagging*. At the end of this lesson we try a **many-to-one** task. Writing from a single starting point is **one-to-many**, and the fourth shape is the next lesson's.
"""

# %%
diagram("task_shapes")

# %% [markdown]
r"""
## The labels

Python's own `tokenize` module can say what each character of a line belongs to. We sort its answers into six kinds. A *called name* is any name with an opening bracket after it. Here each character's kind is printed beneath it.
"""

# %%
example = label_line("if len(name) > 12: warn('long')  # rare")
print(example.text)
print("".join(map(str, example.kinds)))
print(dict(enumerate(KINDS)))

# %% [markdown]
r"""
We take 8,000 lines of Python's standard library to train on, and 1,000 from other files to test on. These lines have different lengths, and `torch.tensor` refuses rows that do not make a rectangle.
"""

# %%
training, held_out = python_lines(8000, 1000)
vocabulary = Vocabulary.of_characters(ALPHABET)

# %% [markdown]
r"""
## Padding

The remedy is to fill up the shorter lines with something, called **padding**. We use 0. That is also the id of a real character and of a real kind, so we must keep each line's length as well.
"""

# %%
diagram("padding")

# %% [markdown]
r"""
### Exercise: `pad_lines`
"""


# %% tags=["exercise"]
def pad_lines(rows):
    """`rows` is a list of lists of ids. Return two tensors: ids (time, batch), and lengths (batch,).

    Each row becomes a column, with zeros after it.
    """
    raise NotImplementedError


pad_lines = checked(pad_lines)

# %% [markdown]
r"""
:::Hint
`row + [0] * 3` is `row` with three zeros after it. Pad the lists first, make one tensor of them, and transpose it.
:::
"""


# %%
def ids_of(texts):
    return pad_lines([vocabulary.lookup(text).clip(min=0).tolist() for text in texts])


ids_of(["x = 1", "print(x)"])

# %% [markdown]
r"""
(`.clip(min=0)` gives an unknown character the id 0.) From here on we keep one rule: **a line's result must not depend on the other lines in its batch.** Padding offers three ways to break it, and none raises an error.

The first is the loss. If the padding is scored, the network is rewarded for calling it "plain", and a line looks easier whenever it shares a batch with a longer one. So we score only the real characters. A tensor of True and False that picks them out is called a **mask**.

### Exercise: `masked_loss`
"""


# %% tags=["exercise"]
def masked_loss(logits, targets, lengths):
    """Return the mean cross-entropy over all the real characters, as a tensor.

    `logits` is (time, batch, kinds), `targets` is (time, batch), and `lengths` is (batch,).
    """
    raise NotImplementedError


masked_loss = checked(masked_loss)

# %% [markdown]
r"""
:::Hint
`torch.arange(len(targets))[:, None] < lengths` is the mask, `(time, batch)`. Indexing with it, as in `logits[mask]`, keeps one row for each real character, which is the shape that `F.cross_entropy` takes.
:::
"""

# %% [markdown]
r"""
## One direction

The model has an embedding, which is a learned vector for each character, an LSTM, and an output layer with a logit for each kind.
"""


# %%
class OneWay(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding, self.lstm = nn.Embedding(len(vocabulary), 16), nn.LSTM(16, 48)
        self.head = nn.Linear(48, len(KINDS))

    def forward(self, ids, lengths):
        return self.head(self.lstm(self.embedding(ids))[0])


# %%
from torch.utils.data import DataLoader


def collate(lines):
    ids, lengths = ids_of([line.text for line in lines])
    kinds, _ = pad_lines([line.kinds for line in lines])
    return ids, lengths, kinds, torch.tensor([int(line.assigns) for line in lines])


batches = DataLoader(training, batch_size=32, shuffle=True, collate_fn=collate)
print(len(batches), "batches in an epoch")

# %% [markdown]
r"""
PyTorch's **`DataLoader`** makes batches from any list of examples, which it calls a *dataset*. At each epoch it shuffles them, takes 32 at a time, and gives those to a **collate function** of ours, which pads them into tensors. (Its fourth tensor is for later.)
"""


# %%
def tagging_loss(model, ids, lengths, kinds, assigns):
    return masked_loss(model(ids, lengths), kinds, lengths)


def train(kind, seed, loss_of=tagging_loss, updates=320):
    torch.manual_seed(seed)  # for the weights, and for the shuffling
    model = kind()
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    for update, batch in zip(range(updates), chain(batches, batches)):  # at most two epochs
        optimizer.param_groups[0]["lr"] = 0.025 * min(1, 3 * (1 - update / updates))
        optimizer.zero_grad()
        loss_of(model, *batch).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
    return model.requires_grad_(False)


# %% [markdown]
r"""
**Predict.** For each of the six kinds, we count the fraction of its held-out characters that get the right colour, which is called its **recall**. What will the model's recall be for called names, as a percentage?
"""

# %%
guess("hardest kind", unit="%")

# %% tags=["trained"]
test_ids, test_lengths = ids_of([line.text for line in held_out])
test_kinds, _ = pad_lines([line.kinds for line in held_out])
real = torch.arange(len(test_ids))[:, None] < test_lengths


def recall(models):
    right = [model(test_ids, test_lengths).argmax(-1) == test_kinds for model in models]
    return {
        kind: [each[real & (test_kinds == index)].float().mean().item() for each in right]
        for index, kind in enumerate(KINDS)
    }


def report(recalls):
    for kind, fractions in recalls.items():
        print(f"{kind:12}", *(f"{fraction:7.1%}" for fraction in fractions))


one_way = in_parallel(lambda k: train(OneWay, SEED + k), range(3))
found = recall(one_way)
report(found)

# %% tags=["claim"]
typical = {kind: np.median(each) for kind, each in found.items()}
assert typical["called name"] < 0.8 and min(typical["string"], typical["comment"]) > 0.95
assert min(typical, key=typical.get) == "called name"

# %%
reveal(
    "hardest kind",
    lambda: (
        f"It gets {np.median(found['called name']):.0%} of called names right, against {np.median(found['string']):.0%} of strings, {np.median(found['comment']):.0%} of comments and {np.median(found['number']):.0%} of numbers."
    ),
    "The bracket has not come yet, which suggests nearly 0. But names such as len and print are nearly always called, and it can memorise those.",
)

# %% [markdown]
r"""
:::Why
There is a column for each of three seeds. Strings and comments are nearly perfect: each is known from its first character, and a cell state can hold that fact until the end. Called names are poor. The network can guess from the spelling, but the bracket that decides it comes afterwards. However large, this network **cannot represent** the answer. Keywords have the same problem, since `in` might be the start of `index`.
:::
"""

# %% [markdown]
r"""
## Two directions

To see what comes after a character, we add a second LSTM, with weights of its own, that reads the line from right to left. The diagram shows what we want.
"""

# %%
diagram("both_directions")

# %% [markdown]
r"""
At each character we set the two states side by side:

$$h_t = \big[\, \overrightarrow{h}_t \,;\; \overleftarrow{h}_t \,\big]$$

The first half has read everything up to character $t$, and the second everything from $t$ on. This is a **bidirectional** LSTM, and PyTorch makes one if you pass `bidirectional=True`.

We give a built-in one the line `x = 1` twice: alone, and in a batch with a longer line. We do not tell it the lengths. Does each half keep our rule?
"""

# %%
torch.manual_seed(SEED)
embed, built_in = nn.Embedding(len(vocabulary), 16), nn.LSTM(16, 32, bidirectional=True)
(alone, _), (together, lengths) = ids_of(["x = 1"]), ids_of(["x = 1", "print(x, y, z)"])
gap = (built_in(embed(alone))[0][:, 0] - built_in(embed(together))[0][:5, 0]).abs()

print("The forward half is the same: ", bool(gap[:, :32].max() < 1e-5))
print("The backward half is the same:", bool(gap[:, 32:].max() < 1e-5))

# %% tags=["claim"]
assert gap[:, :32].max() < 1e-5 < 0.01 < gap[:, 32:].max()

# %% [markdown]
r"""
That is the second way to break it. The forward half meets the padding only after the line is over. The backward half reads the padding *first*, and reaches the line in a state that depends on how much there was.

To read a padded batch backward safely, we reverse each line within its own length, so that the padding stays at the end. Then an ordinary LSTM can read it, and we reverse the result.

```
a b c 0 0   becomes   c b a 0 0
d e f g h   becomes   h g f e d
```

### Exercise: `flip_lines`
"""


# %% tags=["exercise"]
def flip_lines(xs, lengths):
    """`xs` is (time, batch, features). Return a new tensor, with each line reversed in time.

    The padding stays where it is, and as it is.
    """
    raise NotImplementedError


flip_lines = checked(flip_lines)

# %% [markdown]
r"""
:::Hint
A loop over the batch will do: start from `xs.clone()`, and fill the first `n` steps of column `b` with `xs[:n, b].flip(0)`. It trains faster without a loop. For that, work out which step each entry comes from, as a `(time, batch)` tensor `source`, and take `xs[source, torch.arange(batch)]`.
:::
"""


# %%
class BothWays(nn.Module):
    def __init__(self, outputs=6):
        super().__init__()
        self.embedding = nn.Embedding(len(vocabulary), 16)
        self.ahead, self.back = nn.LSTM(16, 32), nn.LSTM(16, 32)
        self.head = nn.Linear(64, outputs)

    def states(self, ids, lengths):
        xs = self.embedding(ids)
        backward = flip_lines(self.back(flip_lines(xs, lengths))[0], lengths)
        return torch.cat([self.ahead(xs)[0], backward], dim=-1)

    def forward(self, ids, lengths):
        return self.head(self.states(ids, lengths))


# %% [markdown]
r"""
We give each direction 32 units, so that the two together have about as many weights as the one of 48.
"""

# %% tags=["trained"]
both_ways = in_parallel(lambda k: train(BothWays, SEED + k), range(3))
report(recall(both_ways))

# %% tags=["claim"]
found_both_ways = {kind: np.median(each) for kind, each in recall(both_ways).items()}
assert found_both_ways["called name"] > 0.95 and found_both_ways["keyword"] > typical["keyword"]

# %% [markdown]
r"""
Nearly all the called names are now right, and the keywords improve. Other kinds may get a little worse.

Try both models. Delete the bracket after `measure`, and put it back. Only the model that reads both ways can recolour the letters before it. Then invent names that Python's library never uses, put a `#` inside a string, and look for mistakes.
"""


# %%
def tagger(model):
    return lambda text: model(*ids_of([text]))[:, 0].argmax(-1).tolist()


viz.highlighter(
    {"one way": tagger(one_way[0]), "both ways": tagger(both_ways[0])},
    "if wing > 12: size = measure(beak, 'mm')  # a parrot",
)

# %% [markdown]
r"""
## Packing

PyTorch has its own remedy, which you will meet in other people's code. **Packing** removes the padding, and lists the real characters step by step, with a note of how many lines are still going at each step. The built-in layer takes a packed batch, and starts the right-to-left LSTM at each line's own end.
"""

# %%
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

packed = pack_padded_sequence(together, lengths, enforce_sorted=False)
print("characters:", vocabulary.decode(packed.data))
print("lines still going at each step:", packed.batch_sizes.tolist())

# %% [markdown]
r"""
It should give just what your flipping gives. We copy a trained model's two LSTMs into one built-in layer, and compare them on every held-out line. Then we test our rule directly.
"""

# %%
model = both_ways[0]
reverse = {f"{name}_reverse": weights for name, weights in model.back.state_dict().items()}
joined = nn.LSTM(16, 32, bidirectional=True)
joined.load_state_dict(model.ahead.state_dict() | reverse)

all_packed = pack_padded_sequence(model.embedding(test_ids), test_lengths, enforce_sorted=False)
by_packing, _ = pad_packed_sequence(joined(all_packed)[0])
by_flipping = model.states(test_ids, test_lengths)
first = model.states(*ids_of([held_out[0].text]))[:, 0]

for name, a, b in [
    ("Packing agrees with flipping:", by_packing[real], by_flipping[real]),
    ("A line alone agrees with it in a batch:", first, by_flipping[: len(first), 0]),
]:
    print(name, torch.allclose(a, b, atol=1e-3))

# %% tags=["claim"]
assert torch.allclose(by_packing[real], by_flipping[real], atol=1e-3)
for k, line in enumerate(held_out[:50]):
    own_states = model.states(*ids_of([line.text]))[:, 0]
    assert torch.allclose(own_states, by_flipping[: len(line.text), k], atol=1e-3)

# %% [markdown]
r"""
## One answer for a whole line

One label for a whole sequence is the many-to-one task called **classification**. We will ask whether a line is an assignment. `x = f(y)` is one, while `f(x=y)` and `x == y` are not.

The usual plan is to read the line, and give the output layer one vector, a *summary*. Many programs take `hs[-1]`, which is the third way to break our rule. The forward LSTM has read the whole line at that line's last real step, and the backward one at the first step, `hs[0]`. (Given a packed batch, PyTorch's `h_n` holds just those two states.)

### Exercise: `last_states`
"""


# %% tags=["exercise"]
def last_states(hs, lengths):
    """`hs` is (time, batch, 2 * hidden), the forward half first. Return (batch, 2 * hidden).

    Each half is taken from the step at which it has read the whole line.
    """
    raise NotImplementedError


last_states = checked(last_states)

# %% [markdown]
r"""
:::Hint
`hs.chunk(2, dim=-1)` gives the two halves. `forward[steps, torch.arange(batch)]` takes a different step from each column.
:::
"""

# %% [markdown]
r"""
We train classifiers on `last_states`, and on `hs[-1]`. Each is tested on 300 lines, first in one batch, and then one line at a time.
"""

# %%
summaries = {"last_states": last_states, "hs[-1]": lambda hs, lengths: hs[-1]}
lines = held_out[:300]
truth = torch.tensor([line.assigns for line in lines])


def line_logits(model, ids, lengths, summary):
    return model.head(summary(model.states(ids, lengths), lengths))


def classifier_scores(job):
    summary, seed = summaries[job[0]], job[1]

    def loss_of(model, ids, lengths, kinds, assigns):
        return F.cross_entropy(line_logits(model, ids, lengths, summary), assigns)

    net = train(lambda: BothWays(outputs=2), seed, loss_of, updates=100)
    batched = line_logits(net, *ids_of([line.text for line in lines]), summary)
    singly = torch.cat([line_logits(net, *ids_of([line.text]), summary) for line in lines])
    right = [(logits.argmax(-1) == truth).float().mean().item() for logits in (batched, singly)]
    return [*right, (batched - singly).abs().max().item()]


# %% [markdown]
r"""
**Predict.** With `last_states`, the accuracy will be above 95%. What is it with `hs[-1]`, one line at a time?
"""

# %%
guess("accuracy of the last row", unit="%")

# %%
results = in_parallel(classifier_scores, [(name, SEED + k) for name in summaries for k in range(3)])
scores = dict(zip(summaries, (results[:3], results[3:])))

# %% tags=["trained"]
print(f"Always answering no is right for {1 - truth.float().mean():.0%}.")
print("summary        in a batch    alone   largest change in a logit")
for name in scores:
    for in_a_batch, by_itself, change in scores[name]:
        print(f"{name:14}{in_a_batch:11.1%}{by_itself:9.1%}{change:12.3f}")

# %% tags=["claim"]
good, bad = np.array(scores["last_states"]), np.array(scores["hs[-1]"])
assert np.median(good[:, 1]) > 0.95 and good[:, 2].max() < 0.001 and bad[:, 2].min() > 0.1
assert np.mean(bad[:, 1]) < np.mean(good[:, 1])

# %%
reveal(
    "accuracy of the last row",
    lambda: (
        f"On single lines, the median is {np.median(scores['hs[-1]'], axis=0)[1]:.0%} with hs[-1], and {np.median(scores['last_states'], axis=0)[1]:.0%} with last_states. Always answering no gives {1 - truth.float().mean():.0%}."
    ),
    "An LSTM could carry its answer through the padding, and lose almost nothing. But it would first have to learn to.",
)

# %% [markdown]
r"""
:::Why
With `last_states`, the other lines make no difference. With `hs[-1]` they change the logits, and the classifier does worse, often no better than the baseline of always answering no. It has a far harder task: to carry its answer across dozens of steps of padding. With more training it may learn even that, which makes this bug hard to notice.
:::
"""

# %% [markdown]
r"""
One test finds all three padding mistakes: run an example alone and in a batch, and compare.

### Mystery: `largest_states`

Another summary is **max pooling**: each unit's largest value along the line. This version has a mask, and yet it sometimes fails our test. Work out when, and fix it.
"""


# %% tags=["exercise"]
def largest_states(hs, lengths):
    """`hs` is (time, batch, hidden). Return each unit's largest value, (batch, hidden)."""
    real = torch.arange(len(hs))[:, None] < lengths
    return (hs * real[..., None]).amax(dim=0)


check(largest_states)

# %% [markdown]
r"""
:::Hint
What values can $h$ take? What should the padding hold, so that it can never be the largest?
:::
"""

# %% [markdown]
r"""
## Where it breaks

We can now give one label to each character, or one to the whole line. But suppose that we want to turn `07 Mar 86` into `86-03-07`. The answer has a different length and order, so its characters are not labels of the input's.

## Recap

Pad to make a rectangle, and keep the lengths. Mask the loss. Start the backward direction at each line's own end, by flipping or packing. Take each direction's last state from where it really finished. A bidirectional network sees both sides of each character, but needs the whole sequence before it can say anything.

**1.** Why not make a model that writes text bidirectional?

:::Answer
Its target at each step is the next character, which the backward half has just read. The loss would fall to nearly 0, and the model would be useless for writing, where that character does not exist yet.
:::

**2.** Why not pad with vectors of zeros, and skip the flipping?

:::Answer
An input of zeros is not the same as no input. The biases and the recurrent weights still act at each step, so the state still moves.
:::

**The original papers.** Schuster and Paliwal, *Bidirectional Recurrent Neural Networks* (1997). Graves and Schmidhuber joined the idea to the LSTM in *Framewise Phoneme Classification with Bidirectional LSTM and Other Neural Network Architectures* (2005).
"""

# %%
from rnncourse.lesson import progress

progress(15)
