# %% [markdown]
r"""
# 16. Sequence to sequence, and attention

**How can a network read one sequence, and write another?**

A translation differs from its source in length and in order. You will build a translator from two LSTMs, test it on longer and longer inputs, and then add attention. From that idea grew the Transformer, the network behind today's large language models.

*About an hour. Running every cell takes under a minute.*

## Warm-up

**1.** A line of 5 characters is padded to 20. Which state of a left-to-right LSTM summarises that line?

:::Answer
`hs[4]`. The padding goes on changing the state, so `hs[-1]` depends on the longest line in the batch.
:::

**2.** A unit's value follows the month in a date almost perfectly. Does that show that the network uses it?

:::Answer
No, only that the fact is there. To see whether it is used, edit the unit and watch the output.
:::
"""

# %%
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

from rnncourse.lesson import checked, diagram, guess, in_parallel, reveal
from rnnlib import viz
from rnnlib.tasks.dates import DATE_CHARACTERS, START, date_pairs
from rnnlib.text import Vocabulary

SEED = 0  # decides every random draw below; try another

# %% [markdown]
r"""
## The task: dates

The input, called the *source*, is a list of one, two or three labelled dates. The *target* is the same list with each date as year, month and day, in digits.
"""

# %%
for dates in (1, 2, 3):
    (source,), (target,) = date_pairs(dates, 1, seed=dates)
    print(f"{source:36} becomes   {target}")

# %% [markdown]
r"""
Within a batch all lists are equally long, so we need no padding.
"""

# %%
vocabulary = Vocabulary.of_characters(DATE_CHARACTERS)
start = int(vocabulary.encode(START)[0])


def ids_of(texts):
    return torch.tensor(vocabulary.encode("".join(texts)).reshape(len(texts), -1).T)


# %% [markdown]
r"""
## An encoder and a decoder

A model that turns one sequence into another is called **sequence-to-sequence**, or *seq2seq*. In the diagram, look for what passes from the left half to the right.
"""

# %%
diagram("encoder_decoder")

# %% [markdown]
r"""
One LSTM, the **encoder**, reads the source and writes nothing. Its last $h$ and $c$ become the first state of another, the **decoder**. That is a language model: it reads the character that it last wrote, and gives logits for the next.

`encode` also returns the encoder's $h$ at every step, as `memory`. This first model makes no use of it.
"""


# %%
class Translator(nn.Module):
    def __init__(self, head_size=64):
        super().__init__()
        self.embedding = nn.Embedding(len(vocabulary), 16)
        self.encoder, self.decoder = nn.LSTM(16, 64), nn.LSTM(16, 64)
        self.head = nn.Linear(head_size, len(vocabulary))

    def encode(self, source):
        memory, state = self.encoder(self.embedding(source))
        return memory, state

    def decode(self, ids, state, memory):
        hs, state = self.decoder(self.embedding(ids), state)
        return self.head(hs), state


# %% [markdown]
r"""
What should the decoder read while it trains? Its own first attempts are nonsense, and one wrong character would spoil all the steps after it. So we feed it the *true* previous character, whatever it wrote. This is **teacher forcing**. It also lets the built-in layer run all the steps in one call. At the first step there is no previous character, so it reads a special one, `^`.

```
reads     ^ X : 8 6 - 0 3 - 0
writes    X : 8 6 - 0 3 - 0 7
```

### Exercise: `teacher_inputs`
"""


# %% tags=["exercise"]
def teacher_inputs(targets, start):
    """`targets` is a tensor of ids (time, batch), and `start` an id. Return what the decoder reads."""
    raise NotImplementedError


teacher_inputs = checked(teacher_inputs)

# %% [markdown]
r"""
:::Hint
`torch.full((1, batch), start)` is the first row. `torch.cat` joins it to all but the last row of `targets`.
:::
"""

# %% [markdown]
r"""
There is one loss, on the decoder's output. Its gradient flows back through the decoder's first state into the encoder, which is how the encoder learns what to keep.
"""


# %%
def translation_loss(model, sources, translations):
    memory, state = model.encode(ids_of(sources))
    targets = ids_of(translations)
    logits, _ = model.decode(teacher_inputs(targets, start), state, memory)
    return F.cross_entropy(logits.flatten(0, 1), targets.flatten())


# %% [markdown]
r"""
The loop begins with single dates, since easy examples speed up early learning. Its learning rate falls to zero at the end.
"""


# %%
def train(kind, seed, updates):
    torch.manual_seed(seed)
    model, rng = kind(), np.random.default_rng(seed)
    optimizer = torch.optim.Adam(model.parameters(), betas=(0.9, 0.99), fused=True)
    for update in range(updates):
        optimizer.param_groups[0]["lr"] = 0.01 * min(1, 3 * (1 - update / updates))
        dates = 1 if update < updates / 4 else (1, 3, 1, 2, 3)[update % 5]
        optimizer.zero_grad()
        translation_loss(model, *date_pairs(dates, 32, rng)).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
    return model.requires_grad_(False)


# %%
plain = in_parallel(lambda k: train(Translator, SEED + k, updates=1400), range(3))

# %% [markdown]
r"""
## Writing with no teacher

In use there is no true character to feed in. The decoder must take one step, choose a character, and read its own choice. After one mistake it is in a situation that teacher forcing never showed it, which is a weakness known as **exposure bias**. A translation has one right answer, so we take the likeliest character, and do not sample. This is **greedy decoding**.

### Exercise: `greedy_decode`
"""


# %% tags=["exercise"]
def greedy_decode(step, first, state, length):
    """Return the `length` ids that are written, (length, batch).

    `step(ids, state)` takes ids (1, batch), and returns logits (1, batch, characters) and the new
    state. `first` is the ids that the first step reads.
    """
    raise NotImplementedError


greedy_decode = checked(greedy_decode)

# %% [markdown]
r"""
:::Hint
`logits.argmax(dim=-1)` is `(1, batch)`, ready to be the next input. Collect those in a list, and join them with `torch.cat`.
:::
"""

# %% [markdown]
r"""
We know how long each answer should be. A real translator does not, and is trained to write a special character when it has finished.
"""


# %%
def translate(model, sources):
    memory, state = model.encode(ids_of(sources))
    first, length = torch.full((1, len(sources)), start), 11 * sources[0].count(":") - 1
    ids = greedy_decode(lambda ids, state: model.decode(ids, state, memory), first, state, length)
    return [vocabulary.decode(column) for column in ids.T]


# %% [markdown]
r"""
For a score, we count the dates that come out wholly right, in new lists.
"""


# %%
def dates_right(written, targets):
    places = range(0, len(targets[0]), 11)  # each date takes 10 characters and a space
    pairs = zip(written, targets)
    return np.mean([ours[k : k + 10] == true[k : k + 10] for ours, true in pairs for k in places])


def accuracy(model, dates):
    sources, targets = date_pairs(dates, 200, seed=SEED + 1000)
    return dates_right(translate(model, sources), targets)


# %% [markdown]
r"""
**Predict.** The models were trained on lists of all three lengths. They get most single dates right. What percentage of the dates in a list of three will they get right?
"""

# %%
guess("longer lists", unit="%")

# %% tags=["trained"]
right = {"one state": [[accuracy(model, dates) for dates in (1, 2, 3)] for model in plain]}
three, wanted = date_pairs(3, 1, seed=3)

print(f"{'':9}1 date  2 dates  3 dates   it should write {wanted[0]}")
for k, model in enumerate(plain):
    fractions = (f"{fraction:8.0%}" for fraction in right["one state"][k])
    print(f"seed {k}", *fractions, f"{'it writes':>17}", *translate(model, three))

# %% tags=["claim"]
typical = np.median(right["one state"], axis=0)
assert typical[0] > 0.7 and typical[2] < 0.45 and typical[1] < 0.75 and typical[2] < typical[0] / 2
assert all(translate(m, three)[0][11:13] == "Y:" and translate(m, three) != wanted for m in plain)

# %%
reveal(
    "longer lists",
    lambda: (
        f"The median model gets {np.median(right['one state'], axis=0)[0]:.0%} of single dates right, and {np.median(right['one state'], axis=0)[2]:.0%} of those in a list of three."
    ),
    "If it kept one date whole and lost two, it would get a third. But nothing makes it keep any of them whole, and one wrong digit spoils a date.",
)

# %% [markdown]
r"""
:::Why
The long answers have the right form, but few of their dates come from the source. Everything that the decoder will ever know about the source has to pass through one $h$ and one $c$, which are the same size whether they must hold one date or three. This is the **bottleneck**.

There are about $2^{15}$ dates, so three need 45 bits, which fit in 128 numbers. We cannot say whether this LSTM *cannot represent* the answer or *did not learn* it. But at any fixed size and precision, some source will not fit.
:::
"""

# %% [markdown]
r"""
## Beam search

Is greedy decoding at fault? The likeliest first character need not begin the likeliest whole answer, since an answer's probability is the product of those of its steps. **Beam search** keeps the best few beginnings, called the *beam*, and extends them all.
"""

# %%
diagram("beam")

# %% [markdown]
r"""
At each step, extend every beginning in the beam by every possible character. Score each by the sum of its log probabilities, which ranks them as the product would, and keep the best `width`. A width of 1 is greedy decoding.

### Exercise: `beam_search`
"""


# %% tags=["exercise"]
def beam_search(step, first, state, length, width):
    """Return the best list of `length` ids, without `first`. There is only one sequence.

    `first` is an id. `step(ids, state)` takes a tensor of ids (1, 1), and returns logits
    (1, 1, characters) and the new state.
    """
    raise NotImplementedError


beam_search = checked(beam_search)

# %% [markdown]
r"""
:::Hint
Let the beam be a list of `(score, ids, state)`, starting as `[(0.0, [first], state)]`. Each entry needs its own state. `logits[0, 0].log_softmax(dim=0)` gives the log probabilities, and `sorted(..., key=lambda entry: entry[0], reverse=True)` ranks the longer entries.
:::
"""


# %% tags=["trained"]
def beam_translate(model, source, length):
    memory, state = model.encode(ids_of([source]))
    step = partial(model.decode, memory=memory)  # decode, with its last argument filled in
    return vocabulary.decode(beam_search(step, start, state, length, width=4))


strongest = plain[np.argmax(np.array(right["one state"])[:, 1])]  # on lists of two dates
lists, answers = date_pairs(2, 50, seed=SEED + 2000)
by_greedy = dates_right(translate(strongest, lists), answers)
by_beam = dates_right([beam_translate(strongest, each, 21) for each in lists], answers)
print(f"In lists of two, greedy decoding gets {by_greedy:.0%} right, and the beam {by_beam:.0%}.")

# %% tags=["claim"]
assert abs(by_beam - by_greedy) < 0.15

# %% [markdown]
r"""
It makes little difference here. A better search finds the answer that the model thinks likeliest, and cannot supply a date that the model has lost.

## Attention

A person would not memorise the list, but look back at it while writing. The encoder has already made a state for every character of the source. **Attention** lets the decoder consult them all.
"""

# %%
diagram("attention")

# %% [markdown]
r"""
Call those states the *memories*, $m_1, \ldots, m_S$. At each step the decoder uses its own state $h_t$ as a **query**. It scores each $m_s$ by a dot product, turns the scores into *attention weights* with a softmax, and takes the weighted mean, called the **context**:

$$\text{score}_{t,s} = h_t \cdot m_s \qquad\qquad w_{t,s} = \frac{e^{\text{score}_{t,s}}}{\sum_{s'} e^{\text{score}_{t,s'}}} \qquad\qquad \text{context}_t = \sum_s w_{t,s} \, m_s$$

Here it is with three memories of two numbers each, and a query parallel to the second.
"""

# %%
memories, query = torch.tensor([[1.0, 0], [0, 1], [-1, 0]]), torch.tensor([0.0, 3])
scores = memories @ query
weights = scores.softmax(dim=0)
for name, values in {"scores": scores, "weights": weights, "context": weights @ memories}.items():
    print(f"{name:8}", *(f"{value:5.2f}" for value in values.round(decimals=2) + 0))

# %% [markdown]
r"""
The context is nearly the second memory. It is like a look-up in a table, but smooth, so a gradient can pass through it to both LSTMs.

For a batch, `torch.einsum` saves much transposing. You give each axis a letter. It multiplies entries whose letters match, and sums over any letter that is missing after the arrow. So `torch.einsum("ij,jk->ik", A, B)` is `A @ B`.

### Exercise: `attend`
"""


# %% tags=["exercise"]
def attend(queries, memory):
    """`queries` is (time, batch, hidden), and `memory` is (source, batch, hidden).

    Return the context (time, batch, hidden), and the weights (time, batch, source).
    """
    raise NotImplementedError


attend = checked(attend)

# %% [markdown]
r"""
:::Hint
With t, b, s and h for the four axes, the scores are `"tbh,sbh->tbs"`. The softmax goes over s. The context sums over s.
:::
"""

# %% [markdown]
r"""
### Exercise: `place_queries`

Suppose that the memory at place $s$ is the pair $(s, s^2)$, for $s$ from 0 to 9. For each place, design a query that gives it over 90% of the weight.
"""


# %% tags=["exercise"]
def place_queries():
    """Return a list of ten queries, each a pair of numbers: the first for place 0, and so on."""
    raise NotImplementedError


place_queries = checked(place_queries)

# %% [markdown]
r"""
:::Hint
Write the score of the query $(a, b)$ as a function of $s$. Where is its maximum? Then think what makes a softmax sharper.
:::
"""

# %% [markdown]
r"""
The output layer now sees the context beside the decoder's own state. Attention itself adds no learned parameters. We give this model only half as many updates.
"""


# %%
class Attentive(Translator):
    def __init__(self):
        super().__init__(head_size=128)

    def decode(self, ids, state, memory):
        hs, state = self.decoder(self.embedding(ids), state)
        context, self.weights = attend(hs, memory)
        return self.head(torch.cat([hs, context], dim=-1)), state


attentive = in_parallel(lambda k: train(Attentive, SEED + k, updates=700), range(3))

# %%
right["attention"] = [[accuracy(model, dates) for dates in (1, 2, 3)] for model in attentive]
viz.plot_lines(
    right,
    at=[1, 2, 3],
    x="dates in the source",
    y="fraction of dates right",
    limits=(0, 1.05),
    caption="Three seeds of each. With attention, the typical "
    "seed translates a list of three as well as a single date.",
)

# %% tags=["claim"]
assert np.median(right["attention"], axis=0).min() > 0.9

# %% [markdown]
r"""
With attention the accuracy no longer falls. (Seeds with equal scores share one line.) The memory now grows with the source. And the gradient from a written digit reaches the digit that it came from in one step, where before it had to go back through about thirty.

## Where does it look?

Each row below shows the attention weights for one written character: where in the source the decoder looked. Follow the rows of the digits.
"""


# %%
def attention_of(model, sources):
    written = translate(model, sources)
    memory, state = model.encode(ids_of(sources))
    model.decode(teacher_inputs(ids_of(written), start), state, memory)
    return written, model.weights


best = attentive[np.argmax(np.array(right["attention"])[:, -1])]
example = "X:07 Mar 86 Y:21 Oct 04 Z:15 Jan 59"
(translation,), looks = attention_of(best, [example])
viz.plot_attention(
    looks[:, 0],
    source=example,
    written=translation,
    caption="The best seed's attention weights, with a row for each character that it writes.",
)

# %% [markdown]
r"""
Within each date the attention moves left, from year to month to day, and then on to the next date. Nobody told the network which characters correspond. It may look just after the character that you expect, because each memory also holds what came shortly before.

One example could be luck, so we check the second date of 200 new lists. In a source date, counting from 0, the day is at places 2 and 3, the month at 5 to 7, and the year at 9 and 10.
"""

# %% tags=["trained"]
places = attention_of(best, date_pairs(3, 200, seed=SEED + 1000)[0])[1].argmax(dim=-1)
places = places[11:21].float() - 12  # the second date, counted from its start in the source
for field, rows in {"year": [2, 3], "month": [5, 6], "day": [8, 9]}.items():
    print(f"To write the {field}, it typically looks at place {places[rows].median():.0f}.")

# %% tags=["claim"]
looks_at = attention_of(best, date_pairs(3, 200, seed=SEED + 1000)[0])[1].argmax(dim=-1).float()
by_field = [
    torch.stack([looks_at[11 * k + row] - 12 * k for k in range(3) for row in rows])
    for rows in ([2, 3], [5, 6], [8, 9])
]
assert all(((each >= 0) & (each < 12)).float().mean() > 0.6 for each in by_field)
assert by_field[0].median() > by_field[1].median() > by_field[2].median()
assert places[2:4].median() > places[5:7].median() > places[8:10].median()

# %% [markdown]
r"""
Such a picture shows where the network looked. Only an edit would show what it used.

Our labels X, Y and Z may have made this easier, by giving the query something to match. The network has also never seen a fourth date, and attention alone would not teach it one.

## Where it breaks

Look at what `attend` did: every query met every memory in one large product, with no loop. The two LSTMs cannot work like that. Step 30 must wait for step 29, however many processors are free. Lesson 17 asks whether a recurrent network can avoid that waiting. Lesson 21 lets a sequence attend to itself, which is *self-attention*, and turns that back into an RNN.

## Recap

An encoder reads, and a decoder writes. Teacher forcing trains the decoder on the true previous characters, and in use it reads its own. Beam search looks for a likelier answer than greedy decoding does. One state between the two networks is a bottleneck. Attention lets the decoder look back at every state of the encoder, by a weighted mean whose weights it chooses.

**1.** How does the work grow if source and target both become ten times as long?

:::Answer
The LSTMs do ten times the work. Attention does a hundred times, since every written character looks at every source character.
:::

**2.** If you shuffle the memories in time, what happens to the context?

:::Answer
Nothing. A weighted mean does not depend on order. Here the encoder has already written the order into each memory. A Transformer has no recurrence, so it must be told the positions in some other way.
:::

**The original papers.** Sutskever, Vinyals and Le, *Sequence to Sequence Learning with Neural Networks* (2014), translate with two LSTMs and beam search. Exposure bias was named by Ranzato and others (2016). Bahdanau, Cho and Bengio added attention in *Neural Machine Translation by Jointly Learning to Align and Translate* (2015). Our dot-product form is from Luong, Pham and Manning, *Effective Approaches to Attention-based Neural Machine Translation* (2015).
"""

# %%
from rnncourse.lesson import progress

progress(16)
