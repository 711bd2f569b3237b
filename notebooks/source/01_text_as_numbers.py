# %% [markdown]
r"""
# 01. Text as numbers

**What comes next: `the parrot cracked the se`?**

You probably thought of `e`, on the way to `seed`. To guess it you used the last two letters, and also a word from some way back. This course is about machines that make such guesses, and above all about how they keep hold of something from some way back. We will build the simplest one, the recurrent neural network, watch it forget, and mend it one part at a time until it has become an LSTM.

This first lesson lays the ground. You will turn text into numbers, give a guess a score, build a predictor that only counts, and find its limit.

*About 40 minutes. You need Python, some NumPy and matrix products. Later lessons use the chain rule. They teach all the PyTorch and backpropagation that they need.*
"""

# %%
from collections import Counter

import numpy as np

from rnncourse.lesson import checked, guess, reveal
from rnnlib import viz

# %% [markdown]
r"""
## From text to ids

We first cut the text into pieces called **tokens**. Here each character is a token. The list of distinct tokens is the **vocabulary**.
"""

# %%
text = "a parrot"
tokens = sorted(set(text))
tokens

# %% [markdown]
r"""
The sorting matters. A Python `set` of strings can come out in a different order in every run, and a model saved today would write gibberish tomorrow.

A token's **id** is its position in the vocabulary. The space has id 0 and `a` has id 1, so our text begins 1, 0, 3.

### Exercise: `encode`

Replace the line `raise NotImplementedError` with your own code, and run the cell.
"""


# %% tags=["exercise"]
def encode(text, tokens):
    """Return a NumPy array with the id of each character of `text`."""
    raise NotImplementedError


encode = checked(encode)

# %% [markdown]
r"""
:::Hint
`tokens.index("p")` is the position of `"p"` in the list. Do that for each character, and give the resulting list to `np.array`.
:::
"""

# %% [markdown]
r"""
Until your function passes, the cells that follow run on ours, and say so. Once it does, run them again to use yours.
"""

# %%
ids = encode(text, tokens)
ids

# %% [markdown]
r"""
Tokens need not be characters. The library's `Vocabulary` does what you have just done, by characters or by words. Words make shorter sequences, but a much larger vocabulary once the text is long.
"""

# %%
from rnnlib.text import Vocabulary

words = Vocabulary.of_words("The parrot cracked the seed")
words.tokens, words.encode("the seed cracked")

# %% [markdown]
r"""
## From ids to vectors

Ids are labels, and doing arithmetic on them makes no sense: `r` (4) is not twice `o` (2). So we give each token an axis of its own. Its **one-hot vector** is as long as the vocabulary, with a 1 at the token's id and 0 everywhere else. With six tokens, id 3 becomes `[0, 0, 0, 1, 0, 0]`.

One piece of NumPy will help. Indexing an array with an *array* of ids looks up a row for each id, and the result keeps the shape of the ids.
"""

# %%
table = np.array([[0, 0], [10, 11], [20, 21]])
table[np.array([2, 0, 2])]

# %% [markdown]
r"""
### Exercise: `one_hot`
"""


# %% tags=["exercise"]
def one_hot(ids, size):
    """Turn each id into a one-hot vector of length `size`.

    `ids` may have any shape, and the result has one more axis, at the end:
    (8,) becomes (8, size), and (8, 2) becomes (8, 2, size).
    """
    raise NotImplementedError


one_hot = checked(one_hot)

# %% [markdown]
r"""
:::Hint
Row 3 of the identity matrix `np.eye(size)` is the one-hot vector of id 3. So use that matrix as the table.
:::
"""

# %% [markdown]
r"""
Read the picture one row at a time. Each row is one character of the text.
"""

# %%
viz.plot_matrix(
    one_hot(ids, len(tokens)),
    rows=list(text),
    columns=tokens,
    x="vocabulary",
    y="text, from the top down",
    caption="The text 'a parrot' as eight one-hot rows, each with a single 1.",
)

# %% [markdown]
r"""
The two rows for `r` are the same, and so are the two for `a`. One-hot vectors have a property that we shall lean on: multiplying a matrix by one picks out a single column. So a matrix can hold a list of numbers for each token.
"""

# %%
W = np.array([[10, 11, 12, 13, 14, 15], [20, 21, 22, 23, 24, 25]])
W @ one_hot(ids, len(tokens))[2]  # the third character is "p", whose id is 3

# %% [markdown]
r"""
## Scoring a guess

A **language model** reads some text and gives every token a probability of coming next. We call that list of probabilities $y$. To score it, we look up the probability that it gave to the token that really came, and take minus its natural logarithm. This measures the model's **surprise**. Papers call it the *surprisal*, or the *negative log-likelihood*. Its unit is the **nat**, just as it would be the bit if we took logarithms to base 2.
"""

# %%
for probability in (1.0, 0.5, 0.1, 0.001):
    print(f"gave it {probability:<5}  surprise {np.log(1 / probability):.2f} nats")

# %% [markdown]
r"""
Being sure and right costs nothing. Being nearly sure and wrong costs a great deal, so a model does best by being honest about its doubt.

The mean surprise over $T$ predictions is the **cross-entropy**. It is our **loss**, the number that we want to make small:

$$L = -\frac{1}{T} \sum_{t=1}^{T} \log y_t[k_t]$$

Here $y_t$ is the list of probabilities at step $t$, and $k_t$, the **target**, is the id of the token that came.

### Exercise: `cross_entropy`
"""


# %% tags=["exercise"]
def cross_entropy(y, targets):
    """Return the mean surprise, as one number.

    y: (T, vocabulary) probabilities, one row for each prediction
    targets: (T,) ids of the tokens that came
    """
    raise NotImplementedError


cross_entropy = checked(cross_entropy)

# %% [markdown]
r"""
:::Hint
You need `y[0, targets[0]]`, `y[1, targets[1]]` and so on. A loop will do, or `y[np.arange(len(targets)), targets]` picks them all at once.
:::
"""

# %% [markdown]
r"""
A model that knows nothing gives each of $V$ tokens a probability of $1/V$, and so has a loss of $\log V$. That is the **chance level**, which any useful model must beat.

It also suggests how to read any loss. A model with loss $L$ is as unsure as someone choosing evenly among $e^L$ tokens. The number $e^L$ is called the **perplexity**, and papers on language models often report it in place of the loss.
"""

# %%
loss = cross_entropy(np.full((8, 6), 1 / 6), ids)
print(f"Guessing evenly among 6 tokens: loss {loss:.2f} nats, perplexity {np.exp(loss):.1f}")

# %% [markdown]
r"""
## A model that counts

The oldest language model looks at the last few characters, the **context**, and asks what followed that same context before. The length of the context is its **window**. It is called an **n-gram** model, because it counts runs of $n$ characters: the context and the one that follows it. It will be our **baseline**, the simple method that a cleverer one has to beat.

In `banana`, with a window of 1, `b` was followed by `a` once, `a` by `n` twice, and `n` by `a` twice.

### Exercise: `count_followers`
"""


# %% tags=["exercise"]
def count_followers(text, window):
    """Map each context of `window` characters to counts of the characters that followed it.

    count_followers("banana", 1) == {"b": {"a": 1}, "a": {"n": 2}, "n": {"a": 2}}
    With a window of 0 there is one context, the empty string.
    """
    raise NotImplementedError


count_followers = checked(count_followers)

# %% [markdown]
r"""
:::Hint
Let `t` run from `window` to the end of the text. The context is `text[t - window : t]` and the follower is `text[t]`. Keep a plain dict of contexts, and give each new context a `Counter()` of its own. That is a dict whose missing entries count as 0, so `counts[context][follower] += 1` works.
:::
"""

# %% [markdown]
r"""
Counts become probabilities when we divide by their total. First we add a little to every count, so that a character that never followed this context is unlikely, not impossible. Otherwise one new character would make the loss infinite. This precaution is called **smoothing**. `ALPHABET` is a string of the 96 characters that our texts use.
"""

# %%
from rnnlib.text import ALPHABET


def predict(counts, context):
    followers = counts.get(context, {})
    padded = np.array([followers.get(char, 0) for char in ALPHABET]) + 0.01
    return padded / padded.sum()


# %% [markdown]
r"""
We need some real text, and your computer already has some: Python carries its own reference manual. We count on the first nine tenths, the **training set**, and hold the last tenth back. The loss on this **held-out** text tells us how the model does on text that it has never met.
"""

# %% tags=["corpus"]
from rnnlib.text import python_reference

corpus = python_reference()
cut = len(corpus) * 9 // 10
training, held_out = corpus[:cut], corpus[cut:]

after_func = predict(count_followers(training, 4), "func")
print(f"The manual has {len(corpus):,} characters.")
print(f"After 'func' comes {ALPHABET[after_func.argmax()]!r}: {after_func.max():.0%}")

# %% tags=["claim"]
assert ALPHABET[after_func.argmax()] == "t"

# %% [markdown]
r"""
**Predict.** We are about to try every window from 0 to 8. A longer window sees more of the text. Which will have the lowest loss on the held-out text?
"""

# %%
guess("best window", "The longest, 8", "One in the middle", "The shortest, 0 or 1")


# %%
def loss_on(passage, counts, window):
    y = [predict(counts, passage[t - window : t]) for t in range(window, len(passage))]
    return cross_entropy(np.array(y), encode(passage[window:], list(ALPHABET)))


on_training, on_held_out = [], []
for window in viz.progress_bar(range(9)):
    counts = count_followers(training, window)
    on_training.append(loss_on(training[:10_000], counts, window))
    on_held_out.append(loss_on(held_out[:10_000], counts, window))

# %%
viz.plot_lines(
    {"training text": on_training, "held-out text": on_held_out},
    levels={"chance level": np.log(len(ALPHABET))},
    x="window (characters)",
    y="loss (nats per character)",
    caption="The loss against the window, on the training text and on the held-out text.",
)

# %% tags=["claim"]
assert 2 <= np.argmin(on_held_out) <= 5 and on_held_out[8] > min(on_held_out) + 0.5
assert on_training[8] < 1

# %%
reveal(
    "best window",
    lambda: (
        f"A window of {np.argmin(on_held_out)} is best, with a loss of {min(on_held_out):.2f}. A window of 8 has {on_held_out[8]:.2f}."
    ),
    "The tempting answer is “the longest window”, because more information cannot hurt a model with unlimited text. This one has to learn each context from its own few examples.",
)

# %% [markdown]
r"""
:::Why
On the training text a long window does very well, because a long context has had few different followers, and the model has memorised them. On held-out text the loss turns upwards after a few characters. The longer the context, the more often the model has seen it rarely or never, and then its table has little to say. To it, `the red parrot` and `the old parrot` are unrelated strings.

Doing better on the training set while doing worse on new data is called **overfitting**.

Careful n-gram models fall back on a shorter context when the long one is new. That removes the climb, and makes them hard to beat on a small corpus.
:::
"""

# %% [markdown]
r"""
Held-out text that we use to make a choice, as we have just chosen the window, is called a **validation set**. A careful study keeps a further part, the **test set**, untouched until the final score.

## A language of brackets

Here is a language with one rule: a bracket opens, some dots follow, and the matching bracket closes, as in `(...)[...]`. We count with a window of 5, and ask how sure the model is of `)` when that is the right answer.

**Predict.** With 5 dots between the brackets, what probability will it give to `)`, if it must choose between `)` and `]`? Give a number from 0 to 1.
"""

# %%
guess("bracket out of view")


# %%
def belief_in_round(dots):
    language = ("(" + "." * dots + ")" + "[" + "." * dots + "]") * 100
    context = language[: language.rindex(")")][-5:]
    y = predict(count_followers(language, 5), context)
    right, wrong = y[ALPHABET.index(")")], y[ALPHABET.index("]")]
    return right / (right + wrong)


for dots in range(3, 8):
    print(f"{dots} dots: {belief_in_round(dots):.2f}")

# %% tags=["claim"]
beliefs = [belief_in_round(n) for n in range(10)]
assert min(beliefs[:5]) > 0.99 and np.allclose(beliefs[5:], 0.5)

# %%
reveal(
    "bracket out of view",
    lambda: f"It gives {belief_in_round(5):.2f}. With 4 dots it gave {belief_in_round(4):.2f}.",
    "It is natural to expect confidence to fade gradually, as a person's would. A window either holds the opening bracket or does not.",
)

# %% [markdown]
r"""
:::Why
As soon as the opening bracket slides out of the window, the model is tossing a coin. More text would not help, since the answer is not in what it sees. A wider window only moves the cliff.
:::
"""

# %% [markdown]
r"""
You could do this task with a thousand dots, and you would not memorise them. You would carry one small fact along, *it was a round one*, and ignore the rest. We need a model that carries something along.

## Recap

Text becomes tokens, tokens become ids, and ids become one-hot vectors. A language model gives probabilities for the next token, and its loss is the cross-entropy, which must be measured on held-out text to reveal overfitting. A model with a fixed window knows nothing of what lies outside it.

**1.** A model over 96 characters has a loss of 5.0 nats. Is that good?

:::Answer
No. The chance level is $\log 96 \approx 4.56$, so it is worse than knowing nothing. It must be confidently wrong some of the time.
:::

**2.** Why not feed a model the ids themselves, and save the space?

:::Answer
A model multiplies its inputs by numbers, so id 4 would act as twice id 2, and neighbours in the alphabet would be forced to behave alike. One-hot vectors let each token have numbers of its own.
:::

**3.** With a window of 20, how many different contexts could there be? How many could our corpus contain?

:::Answer
There could be $96^{20}$, about $4 \times 10^{39}$. The corpus holds at most one for each of its characters, a few hundred thousand.
:::

**The original paper.** Claude Shannon, *A Mathematical Theory of Communication* (1948), generates English from n-grams, and defines the measure of surprise that we use.
"""

# %%
from rnncourse.lesson import progress

progress(1)
