# %% [markdown]
r"""
# 18. A classifier: which language is this word?

**Could you train an LSTM tomorrow, with nothing but PyTorch?**

You can tell that *ghiaccio* is Italian and *ystävä* is Finnish without knowing what they mean. You will teach an LSTM to do the same, in plain PyTorch. Giving one label to a whole sequence is called **classification**, and the program is the same for sentences or sounds. Then you will find the bugs in four models that raise no error.

*About an hour, after lesson 10. Run All takes under half a minute.*

## Warm-up

**1.** Why do we start the forget gate's bias above 0?

:::Answer
At 0 the gate is a half, so the memory and its gradient halve at every step (lesson 08).
:::

**2.** An LSTM's training loss is 0.3. Counting has a held-out loss of 1.9. Which model is better?

:::Answer
You cannot tell, since the LSTM may have memorised. Compare them on the same held-out text (lesson 01).
:::
"""

# %%
import copy
import random
import re
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from babel import Locale
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_sequence
from torch.utils.data import DataLoader, Dataset

from rnncourse.lesson import checked, diagram, guess, reveal
from rnnlib import diagnose, explore, probe, viz

SEED = 0  # decides every random draw below; try another

# %% [markdown]
r"""
## The data, in three parts

The Babel package has the names of countries, languages, scripts and currencies in many languages, from the Unicode Consortium's Common Locale Data Repository. We take the words of 4 to 12 letters that belong to just one of ten languages. A word's **label** is the number of its language.
"""

# %% tags=["corpus"]
CODES = ["en", "de", "fr", "es", "it", "fi", "pl", "tr", "hu", "nl"]
LANGUAGES = [Locale(code).english_name for code in CODES]


def words_of(locale):
    tables = locale.territories, locale.languages, locale.scripts, locale.currencies
    names = " ".join(name for table in tables for name in table.values())
    return set(re.findall(r"[^\W\d_]{4,}", names.lower()))  # runs of four letters or more


found = [(word, label) for label, code in enumerate(CODES) for word in words_of(Locale(code))]
owners = Counter(word for word, label in found)
pairs = sorted(pair for pair in found if owners[pair[0]] == 1 and len(pair[0]) <= 12)
random.Random(SEED).shuffle(pairs)
print(len(pairs), "words, such as", *(f"{word} ({CODES[label]})" for word, label in pairs[:5]))

# %% tags=["claim"]
assert len(pairs) > 5000 and len({label for _, label in pairs}) == 10

# %% [markdown]
r"""
Split the data first. The **training set** changes the weights. The **validation set** guides *your* choices, such as when to stop. Those choices slowly fit it too, so the **test set** is kept for the final score, and guides nothing.

An example that is in two sets would test only the model's memory of it. Most real lists have repeats, so divide the *distinct* words, and keep each word's copies together.

Even the alphabet comes from the training set alone. We keep the id 0 for padding, and 1 for any letter that training never met.
"""

# %%
distinct = sorted({word for word, label in pairs})
random.Random(SEED).shuffle(distinct)
held = len(distinct) * 15 // 100
parts = set(distinct[:held]), set(distinct[held : 2 * held]), set(distinct[2 * held :])
test, validation, training = ([pair for pair in pairs if pair[0] in part] for part in parts)

alphabet = sorted({letter for word, label in training for letter in word})
letters = {letter: k + 2 for k, letter in enumerate(alphabet)}

# %% [markdown]
r"""
## From words to batches

A `Dataset` knows how many examples there are, and how to get one. Python calls its `__len__` for `len(data)`, and its `__getitem__` for `data[5]`.

### Exercise: `Words`
"""


# %% tags=["exercise"]
class Words(Dataset):
    def __init__(self, pairs, letters):
        self.pairs, self.letters = pairs, letters

    def __len__(self):
        """Return the number of examples."""
        raise NotImplementedError

    def __getitem__(self, index):
        """Return a tensor of the word's ids, and its label. A letter not in `letters` has id 1."""
        raise NotImplementedError


Words = checked(Words)

# %% [markdown]
r"""
:::Hint
`self.pairs[index]` is a word and its label. `self.letters.get(letter, 1)` gives 1 where the dict has no such letter.
:::
"""

# %% [markdown]
r"""
A `DataLoader` shuffles the examples, and gives a list of them at a time to a **collate function**, which makes them into a batch. A tensor's rows must be equally long, so short words are filled up with zeros. That is **padding**, and we keep the true lengths beside it.

```
haus      [ 9,  2, 22, 20,  0,  0]     length 4
maison    [14,  2, 10, 20, 16, 15]     length 6
```

So far time has been our first axis. Most code puts the batch first, and so will we. `pad_sequence(tensors, batch_first=True)` does the padding.

### Exercise: `collate`
"""


# %% tags=["exercise"]
def collate(examples):
    """`examples` is a list of (ids, label). Return three tensors.

    They are the padded ids (batch, time), the lengths (batch,), and the labels (batch,).
    """
    raise NotImplementedError


collate = checked(collate)

# %% [markdown]
r"""
:::Hint
Make one list of the words and one of the labels. `pad_sequence` takes the first, and `torch.tensor` takes the second, and the list of lengths.
:::
"""


# %%
def loader_of(pairs, batch_size=128, shuffle=False):
    return DataLoader(Words(pairs, letters), batch_size, shuffle, collate_fn=collate)


ids, lengths, labels = next(iter(loader_of([("haus", 1), ("maison", 2)])))
print(ids, lengths, labels, sep="\n")

# %% [markdown]
r"""
## The model

Follow the word up from the bottom, and see which state goes on to the top.
"""

# %%
diagram("classifier")

# %% [markdown]
r"""
An **embedding** is a table with a row of learned numbers for each id. Looking a row up is the same as multiplying a one-hot vector by the table, and quicker. The LSTM reads those rows. Its $h$ after the last letter is a summary of the word, which the output layer turns into ten logits.

The LSTM does not know what padding is, and reads on through it. So we must pick each word's last *real* step.

### Exercise: `last_real_step`
"""


# %% tags=["exercise"]
def last_real_step(output, lengths):
    """`output` is (batch, time, hidden). Return each word's h after its last letter, (batch, hidden)."""
    raise NotImplementedError


last_real_step = checked(last_real_step)

# %% [markdown]
r"""
:::Hint
`output[rows, steps]`, with two tensors of equal length, picks `output[rows[0], steps[0]]`, then `output[rows[1], steps[1]]`, and so on. The rows are `torch.arange(len(output))`.
:::
"""

# %% [markdown]
r"""
We add **dropout**, which in training sets a random 30% of its inputs to zero. The model cannot rely on any one number, so it memorises less.
"""


# %%
class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(len(letters) + 2, 32, padding_idx=0)
        self.lstm = nn.LSTM(32, 64, batch_first=True)
        self.dropout, self.read_out = nn.Dropout(0.3), nn.Linear(64, len(LANGUAGES))

    def forward(self, ids, lengths):
        output, _ = self.lstm(self.dropout(self.embedding(ids)))
        return self.read_out(self.dropout(last_real_step(output, lengths)))


# %% [markdown]
r"""
There is a second way to get that state. **Packing** gives the LSTM the lengths, so that it stops at each word's end, and its final $h$, `h_n`, is the right one. A *bidirectional* layer is two LSTMs, of which one reads backward, and `h_n` has a row for each. It needs packing, or the backward one would begin in the padding.
"""


# %%
def packed(vectors, lengths):
    return pack_padded_sequence(vectors, lengths, batch_first=True, enforce_sorted=False)


fresh = Classifier()
vectors = fresh.embedding(ids)
_, (h_n, _) = fresh.lstm(packed(vectors, lengths))
by_index = last_real_step(fresh.lstm(vectors)[0], lengths)
print("The two ways agree:", torch.allclose(h_n[-1], by_index, atol=1e-6))

# %% tags=["claim"]
assert torch.allclose(h_n[-1], by_index, atol=1e-6)

# %% [markdown]
r"""
## Training, and knowing when to stop

One pass through the training set is an **epoch**. A model has two modes: `model.train()` switches dropout on, and `model.eval()` switches it off. The model stays in whichever was called last.

### Exercise: `train_epoch`
"""


# %% tags=["exercise"]
def train_epoch(model, loader, optimizer):
    """In training mode, make one update for each batch of (ids, lengths, labels).

    Return a list of the batches' losses, as plain numbers.
    """
    raise NotImplementedError


train_epoch = checked(train_epoch)

# %% [markdown]
r"""
:::Hint
The loss is `F.cross_entropy(model(ids, lengths), labels)`. Then come lesson 03's three calls: `zero_grad`, `backward` and `step`. `loss.item()` is a plain number.
:::
"""

# %% [markdown]
r"""
To score a model we want its loss, and its **accuracy**: the fraction of words whose largest logit is the right one. The last batch is usually smaller than the others, so add up over the words, and divide once.

### Exercise: `evaluate`
"""


# %% tags=["exercise"]
def evaluate(model, loader):
    """In evaluation mode, and under torch.no_grad(), return the mean loss and the accuracy."""
    raise NotImplementedError


evaluate = checked(evaluate)

# %% [markdown]
r"""
:::Hint
Keep three totals. For each batch add `F.cross_entropy(logits, labels, reduction="sum").item()`, the number of places where `logits.argmax(dim=1) == labels`, and `len(labels)`.
:::
"""

# %% [markdown]
r"""
How many epochs? Let the validation set decide. Keep a copy of the weights that scored best on it, and stop after three epochs with no improvement. This is **early stopping**, and the three is its *patience*. `model.state_dict()` is a dict of the weights. Training goes on changing them, so we copy it.
"""


# %%
scored = [list(loader_of(part)) for part in (training[:held], validation)]  # batched once


def fit(seed, max_epochs=30, patience=3):
    torch.manual_seed(seed)
    model, history = Classifier(), []
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for epoch in range(max_epochs):
        train_epoch(model, loader_of(training, shuffle=True), optimizer)
        history.append([evaluate(model, batches)[0] for batches in scored])
        best_epoch = np.argmin(np.array(history)[:, 1])
        if best_epoch == epoch:
            best = copy.deepcopy(model.state_dict())
        elif epoch - best_epoch == patience:
            break
    model.load_state_dict(best)
    return model, np.array(history)


runs = [fit(SEED + k) for k in viz.progress_bar(range(3))]

# %%
model, history = runs[0]
viz.plot_lines(
    {"training words": history[:, 0], "validation words": history[:, 1]},
    at=range(1, len(history) + 1),
    x="epochs",
    y="loss (nats)",
    caption="The first seed's loss. On training words it goes on falling, while on validation "
    "words it levels off.",
)

# %% tags=["claim"]
assert all(
    len(h) < 30 and h[-1, 0] < h[-1, 1] - 0.15 and h[-4, 1] == h[:, 1].min() for _, h in runs
)

# %% [markdown]
r"""
The gap between the curves is overfitting. Besides dropout and early stopping, a common remedy is **weight decay**, which shrinks every weight a little at each update: `torch.optim.AdamW(..., weight_decay=0.1)`.

## Is that any good?

A score means nothing without a baseline. **Naive Bayes** counts how often each language uses each n-gram of one, two and three letters, with `^` and `$` marking a word's ends. It picks the language in which the word's n-grams are likeliest, as if they were independent. As in lesson 01, a little is added to each count, so that none is zero.
"""


# %%
def ngrams(word, longest):
    word = f"^{word}$"
    return [word[k : k + n] for n in range(1, longest + 1) for k in range(len(word) - n + 1)]


def naive_bayes_accuracy(longest):
    counts = {}  # for each ngram, how often each language uses it
    for word, label in training:
        for ngram in ngrams(word, longest):
            counts.setdefault(ngram, np.full(len(LANGUAGES), 0.1))[label] += 1
    totals = sum(counts.values())
    prior = np.log(np.bincount([label for word, label in training]))

    def predict(word):
        known = [ngram for ngram in ngrams(word, longest) if ngram in counts]
        return np.argmax(prior + sum(np.log(counts[ngram] / totals) for ngram in known))

    return np.mean([predict(word) == label for word, label in test])


# %% [markdown]
r"""
**Predict.** The LSTM gets about 70% of the test words right. What percentage will naive Bayes get, with up to three letters?
"""

# %%
guess("accuracy of counting", unit="%")

# %% tags=["trained"]
commonest = Counter(label for word, label in training).most_common(1)[0][0]
by_counting = [naive_bayes_accuracy(longest) for longest in (1, 2, 3)]
by_lstm = [evaluate(each, loader_of(test))[1] for each, _ in runs]

print(f"always {LANGUAGES[commonest]:29}{np.mean([label == commonest for _, label in test]):.0%}")
print(f"{'naive Bayes: letters, pairs, triples':35}", *(f"{each:.0%}" for each in by_counting))
print(f"{'LSTM: three seeds':35}", *(f"{each:.0%}" for each in by_lstm))

# %% tags=["claim"]
assert by_counting[0] < by_counting[2] - 0.1 and min(by_lstm) > 0.6
assert abs(np.median(by_lstm) - by_counting[2]) < 0.08 and abs(np.median(by_lstm) - 0.71) < 0.05

# %%
reveal(
    "accuracy of counting",
    lambda: f"Naive Bayes gets {by_counting[2]:.0%}, and the median LSTM {np.median(by_lstm):.0%}.",
    "Counting looks too simple to come close. But the LSTM's strength is long memory, and this task needs little.",
)

# %% [markdown]
r"""
:::Why
A language shows itself in short runs of letters, such as *sch*, *zz* and *ää*, and a few thousand words are little to learn from. With under a thousand test words, luck alone moves a score by a point or two, so neither method is far ahead. If counting is good enough for your task, use it.

Both scores are a little too good. Related forms of one name can fall on both sides of our split, and everyday words are not like the names of countries.
:::
"""

# %% [markdown]
r"""
A **confusion matrix** has a row for each true class, and counts the predictions along it. Find the largest numbers off the diagonal: are they languages that you would confuse?
"""

# %%
confusion = np.zeros((len(CODES), len(CODES)))
for word_ids, word_lengths, truth in loader_of(test):
    predicted = model(word_ids, word_lengths).argmax(dim=1)
    np.add.at(confusion, (truth.numpy(), predicted.numpy()), 1)

viz.plot_matrix(
    confusion,
    rows=LANGUAGES,
    columns=CODES,
    x="the predicted language",
    y="the true language",
    caption="The test words, counted by true language and by prediction. Most lie on the diagonal.",
)

# %% tags=["claim"]
assert confusion.trace() > 0.6 * confusion.sum() and confusion.sum() == len(test)

# %% [markdown]
r"""
## Saving it, and asking why

Save the weights, and with them whatever gives the ids their meaning. To load, build the same class again and copy the weights in. A new model starts in training mode, so call `eval()`.
"""

# %%
with tempfile.TemporaryDirectory() as folder:  # to keep the file, name a folder of your own
    file = Path(folder) / "languages.pt"
    torch.save({"weights": model.state_dict(), "letters": letters}, file)
    saved = torch.load(file)

loaded = Classifier().eval()
loaded.load_state_dict(saved["weights"])


def classify(word):
    word_ids = torch.tensor([[saved["letters"].get(letter.lower(), 1) for letter in word]])
    return loaded(word_ids, torch.tensor([word_ids.shape[1]]))


# %% tags=["claim"]
assert torch.equal(classify("maison"), model(ids[1:], lengths[1:]))

# %% [markdown]
r"""
The explorer opens any PyTorch model, given a function that calls it. It underlines letters that are not in `encoder`. The curves show the prediction if the word stopped at each letter. Try *beaucoup*, *gezellig*, and your surname.
"""

# %%
readable = [*letters, *"".join(letters).upper()]  # since classify makes capitals lower case
explore(loaded, "schwester", call=classify, encoder=readable, labels=LANGUAGES, signal="c")

# %% [markdown]
r"""
Which letters decided a word? Hide one letter, by setting its embedding to zero, and see how far the logit falls. This is **occlusion**, one method of **attribution**. Orange letters count for Finnish here, and any purple ones against it.
"""

# %%
why = probe.attribute(
    loaded, "ystävä", call=classify, labels=LANGUAGES, output="Finnish", method="occlusion"
)
why

# %% tags=["claim"]
assert explore(loaded, "Ärger7", call=classify, encoder=readable).reading["unknown"] == [5]
assert "ystävä"[why.values.argmax()] == "ä" and why.values.max() > 1

# %% [markdown]
r"""
An *ä* counts most. We can also ask what one unit responds to. Take the unit with the largest weight to Polish, and find the words that end with its $h$ highest.
"""

# %% tags=["trained"]
all_ids, all_lengths, _ = next(iter(loader_of(validation, len(validation))))
last_h = last_real_step(loaded.lstm(loaded.embedding(all_ids))[0], all_lengths)
unit = loaded.read_out.weight[CODES.index("pl")].argmax()
top = [validation[k] for k in last_h[:, unit].argsort(descending=True)[:10]]
for row in (top[:5], top[5:]):
    print(*(f"{word} ({CODES[label]})" for word, label in row))

# %% tags=["claim"]
shared = Counter(ngram for word, _ in top for ngram in set(ngrams(word, 2)))
usual = Counter(ngram for word, _ in validation for ngram in set(ngrams(word, 2)))
assert any(n >= 3 and n / 10 > 4 * usual[k] / len(validation) for k, n in shared.items())
is_polish = torch.tensor([CODES[label] == "pl" for _, label in validation])
assert last_h[is_polish, unit].mean() > last_h[~is_polish, unit].mean() + 0.1

# %% [markdown]
r"""
Look for shared letters. A unit responds to spellings, which other languages may use too.

## A clinic

These four models are our *patients*: each has one bug. Try to name it.
"""


# %%
class PatientA(Classifier):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(32, 64)


class PatientB(Classifier):
    def forward(self, ids, lengths):
        output, _ = self.lstm(self.dropout(self.embedding(ids)))
        return self.read_out(self.dropout(output[:, -1]))


class PatientC(Classifier):
    def forward(self, ids, lengths):
        return super().forward(ids, lengths).softmax(dim=1)


class PatientD(Classifier):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(32, 64, batch_first=True, bidirectional=True)

    def forward(self, ids, lengths):
        _, (h_n, _) = self.lstm(packed(self.dropout(self.embedding(ids)), lengths))
        return self.read_out(self.dropout(h_n[-1]))


# %% [markdown]
r"""
**Predict.** We train each for three epochs. What percentage of the validation words will the best patient get right?
"""

# %%
guess("best patient", unit="%")

# %% tags=["trained"]
torch.manual_seed(SEED)
epoch_batches = list(loader_of(training, shuffle=True))
patients = {kind.__name__: kind() for kind in (PatientA, PatientB, PatientC, PatientD)}
for patient in viz.progress_bar(list(patients.values())):
    train_epoch(patient, epoch_batches * 3, torch.optim.Adam(patient.parameters(), lr=0.01))
accuracies = {name: evaluate(patient, scored[1])[1] for name, patient in patients.items()}
print(*(f"{name} {accuracy:.0%}" for name, accuracy in accuracies.items()), sep="\n")

# %% tags=["claim"]
assert accuracies["PatientA"] < 0.5 and sum(each > 0.5 for each in accuracies.values()) >= 2

# %%
reveal(
    "best patient",
    lambda: f"The best gets {max(accuracies.values()):.0%}.",
    "A bug usually breaks a program. But training makes up for a bug as well as it can, and so hides it.",
)

# %% [markdown]
r"""
So accuracy is a poor test for bugs. A better one checks a rule that every sound model obeys, trained or not. One is that *a word's logits must not depend on the other words in its batch.*

### Exercise: `leaks`

Design the experiment. It must not blame dropout, padding or rounding.
"""


# %% tags=["exercise"]
def leaks(model, ids, lengths):
    """Return whether any word's logits depend on the others in this batch."""
    raise NotImplementedError


leaks = checked(leaks)

# %% [markdown]
r"""
:::Hint
In evaluation mode, run each row alone, with its padding: `ids[k : k + 1]`. Compare with `torch.allclose(..., atol=1e-4)`.
:::
"""

# %% [markdown]
r"""
`diagnose` runs eleven such experiments, on any recurrent model and one batch.
"""


# %% tags=["trained"]
few_ids, few_lengths, few_labels = next(iter(loader_of(validation, 16)))


def examine(suspect):
    return diagnose(
        suspect,
        few_ids,
        batch_dim=0,
        call=lambda ids: suspect(ids, few_lengths),
        lengths=few_lengths,
        loss=lambda logits: F.cross_entropy(logits, few_labels),
    )


for name, suspect in {"healthy": model, **patients}.items():
    codes = [finding.code for finding in examine(suspect)]
    print(f"{name:10}leaks: {leaks(suspect, few_ids, few_lengths)!s:7}diagnose: {codes}")

# %% tags=["claim"]
suspects = [model, *patients.values()]
assert [leaks(each, few_ids, few_lengths) for each in suspects] == [0, 1, 0, 0, 0]
bugs = "", "batch-mixing", "padding-changes-output", "softmax-before-loss", "no-gradient"
assert tuple(" ".join(dict(examine(each))) for each in suspects) == bugs

# %% [markdown]
r"""
Each report says what was tried, and what to do. Try the other patients too.
"""

# %%
examine(patients["PatientD"])

# %% [markdown]
r"""
:::Patient A
`batch_first` is forgotten. The LSTM takes the first axis for time, so it reads *across* the batch: the fifth letter of one word, then the fifth letter of the next.
:::

:::Patient B
`output[:, -1]` is the padded last step. The answer then depends on the length of the batch's longest word, and in use a word has no padding at all.
:::

:::Patient C
The softmax is applied twice, since `cross_entropy` has one inside. Its "logits" now lie between 0 and 1, so with ten classes the loss cannot go below $\log(e + 9) - 1 = 1.46$.
:::

:::Patient D
`h_n[-1]` is only the backward direction, so the forward one is never used. Take `torch.cat([h_n[-2], h_n[-1]], dim=1)`, with an output layer twice as wide.
:::

## When the loss will not fall

Before you change the learning rate or the size, run `diagnose` and make two more checks.

1. **Check the first loss.** An untrained model knows nothing, so with ten classes it should be near $\log 10 = 2.30$. If it is far higher, the inputs or the starting weights are too large.
2. **Overfit one batch.** A sound model can memorise 32 words in a hundred updates. If it cannot, the bug is in the code, and more data will not help.
"""

# %% tags=["trained"]
torch.manual_seed(SEED)
one_batch, fitted = list(loader_of(training[:32])), {}
for untrained in (Classifier(), PatientC()):
    optimizer = torch.optim.Adam(untrained.parameters(), lr=0.01)
    fitted[type(untrained).__name__] = train_epoch(untrained, one_batch * 100, optimizer)
for name, losses in fitted.items():
    print(f"{name:12}first loss {losses[0]:.2f}, last loss {losses[-1]:.2f}")

# %% tags=["claim"]
assert all(abs(each[0] - np.log(10)) < 0.15 for each in fitted.values())
assert fitted["Classifier"][-1] < 0.05 and min(fitted["PatientC"]) > 1.46

# %% [markdown]
r"""
## The whole program

Save this as `languages.py`, and run `python languages.py`. It needs only PyTorch and Babel. It uses one thread, since a model this small gains little from more. For a task of your own, replace the lines that make `pairs` and `CLASSES`.

A large model trains faster on a GPU. Call `model.to("cuda")` before you make the optimiser, and move each batch there too, as in `ids = ids.to("cuda")`. Move the labels, and leave the lengths on the CPU.

```python
import copy
import os
import random
import re
from collections import Counter

import torch
import torch.nn.functional as F
from babel import Locale
from torch import nn
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader

if not (os.getenv("OMP_NUM_THREADS") or os.getenv("MKL_NUM_THREADS")):  # unless you chose
    torch.set_num_threads(1)

CLASSES, found = ["en", "de", "fr", "es", "it", "fi", "pl", "tr", "hu", "nl"], set()
for label, locale in enumerate(map(Locale, CLASSES)):
    for table in (locale.territories, locale.languages, locale.scripts, locale.currencies):
        found |= {(w, label) for w in re.findall(r"[^\W\d_]{4,}", " ".join(table.values()).lower())}
owners = Counter(word for word, label in found)
pairs = sorted((w, k) for w, k in found if owners[w] == 1 and len(w) <= 12)  # (text, its class)

distinct = sorted({word for word, _ in pairs})  # so that all copies of a text stay in one part
random.Random(0).shuffle(distinct)
torch.manual_seed(0)
held = len(distinct) * 15 // 100
parts = set(distinct[:held]), set(distinct[held : 2 * held]), set(distinct[2 * held :])
test, validation, training = ([pair for pair in pairs if pair[0] in part] for part in parts)
letters = {c: k + 2 for k, c in enumerate(sorted({c for word, _ in training for c in word}))}


def collate(examples):  # a list can serve as a Dataset
    words = [torch.tensor([letters.get(c, 1) for c in word]) for word, _ in examples]
    lengths, labels = [len(word) for word in words], [label for _, label in examples]
    return pad_sequence(words, batch_first=True), torch.tensor(lengths), torch.tensor(labels)


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(len(letters) + 2, 32, padding_idx=0)
        self.lstm = nn.LSTM(32, 64, batch_first=True)
        self.dropout, self.read_out = nn.Dropout(0.3), nn.Linear(64, len(CLASSES))

    def forward(self, ids, lengths):
        output, _ = self.lstm(self.dropout(self.embedding(ids)))
        return self.read_out(self.dropout(output[torch.arange(len(ids)), lengths - 1]))


@torch.no_grad()
def evaluate(examples):
    ids, lengths, labels = collate(examples)
    logits = model.eval()(ids, lengths)
    return F.cross_entropy(logits, labels).item(), (logits.argmax(1) == labels).float().mean()


model, losses = Classifier(), []
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
while len(losses) < 4 or min(losses) in losses[-3:]:  # until three epochs bring no gain
    model.train()
    for ids, lengths, labels in DataLoader(training, 128, shuffle=True, collate_fn=collate):
        optimizer.zero_grad()
        F.cross_entropy(model(ids, lengths), labels).backward()
        optimizer.step()
    losses.append(evaluate(validation)[0])
    print(f"epoch {len(losses)}: validation loss {losses[-1]:.3f}")
    if losses[-1] == min(losses):
        best = copy.deepcopy(model.state_dict())

model.load_state_dict(best)
torch.save({"weights": best, "letters": letters, "classes": CLASSES}, "languages.pt")
print(f"test accuracy {evaluate(test)[1]:.0%}")
```

## Recap

Split the data first, into training, validation and test sets that share no example. A `Dataset` gives examples, and a `DataLoader` with a collate function pads them into batches. Predict from the last real step. Stop when the validation loss stops falling, and compare with a baseline. A model can learn and still be wrong, so test its behaviour. Assignment 5, after lesson 19, has you design and judge a model of your own.

**1.** You try twenty sizes of model, and report the best test accuracy. What is wrong?

:::Answer
The test set has guided a choice, so it has become a second validation set, and the best of twenty is partly luck. Choose on the validation set, and then test once.
:::

**2.** One message in a hundred is spam, and your classifier is 99% accurate. Is it good?

:::Answer
You cannot tell, since always saying "not spam" scores the same. Compare with the commonest class, and read the spam row of the confusion matrix.
:::

**The original papers.** Cavnar and Trenkle, *N-Gram-Based Text Categorization* (1994), identify languages by runs of letters. Dropout is from Srivastava and others, *Dropout: A Simple Way to Prevent Neural Networks from Overfitting* (2014).
"""

# %%
from rnncourse.lesson import progress

progress(18)
