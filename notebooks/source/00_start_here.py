# %% [markdown]
r"""
# 00. Start here

**Can you find one memory inside a neural network, and change it?**

You can, and it will take five minutes. The network below is an **LSTM**, which stands for **long short-term memory**. It read *War and Peace* one character at a time, with a single task: to guess the next character. Nobody told it about words, sentences or speech.

The odd name makes sense once you know that a network remembers in two ways. What it has learned about English is stored in its weights, and is its long-term memory. What it knows about the sentence in front of it is its short-term memory, which in a simple network fades within a few characters. An LSTM has a short-term memory that can last a long time.

That short-term memory is held in a few hundred numbers. Each belongs to one **unit** of the network, and is called that unit's *cell state*, or $c$. We are going to watch one of them, in unit 135. The code below colours each character of a short scene by the number that this unit holds, just after the network has read that character.

*About 20 minutes. Click the grey box of code below and press Shift+Enter to run it, and do the same for each one after it. The first takes a few seconds.*
"""

# %%
import numpy as np

import rnnlib
from rnncourse.lesson import checked, guess, reveal
from rnnlib import explore

model = rnnlib.load("tolstoy")
scene = """The old man looked at the river for a long time and shook his head.

"We cannot cross before the morning," he said, and went on with his work.

"And what am I to tell the colonel?" asked the young officer angrily."""

explore(model, scene, signal="c", unit=135, position=69)

# %% [markdown]
r"""
Press **Play**, above. Where does the text turn purple, and where does it turn back?
"""

# %% [markdown]
r"""
The curves and the diagram show what goes on inside the unit. You will have built every part of them by lesson 10, so for now watch the colours.

Then click the text box, start a new line, and type a sentence of your own with somebody speaking. Leave out the closing quotation mark, and see how long the purple lasts.

This number keeps track of whether someone is speaking. The network invented it, because a speech has to be closed, and knowing that helps it to guess. Try another number in the *unit* box: most look like noise.

## Change its mind

The next cell stops the network at a comma, in the middle of a speech. Run it, and bars will show what the network expects next. A closing quotation mark is high on the list. Beneath the bars is what it would go on to write.
"""

# %%
speech = 'Anna looked at him and smiled. "I do not know where he has gone,'
explore(model, speech, signal="c", unit=135, views=["text", "edit"], more=False)

# %% [markdown]
r"""
Press **Apply**. That flips the sign of our one number, and changes nothing else.
"""

# %% [markdown]
r"""
The network has forgotten that Anna is speaking. It no longer expects the quotation mark, although it has read exactly the same text. Press **Another sample** a few times and compare the two sides. **Undo** gives it its memory back.

Now plant a false memory. Replace the text with `The soldiers came down the hill to the river,` in which nobody speaks. Type -2 as the new value, and press **Apply**.

Whatever a widget does, you can also do in code. Here are both edits again. `Edit` sets one number at one position, and `predict` gives the probability of each character that could come next.
"""

# %% tags=["trained"]
from rnnlib.probe import Edit, predict


def closing(text, value=None):
    edits = [] if value is None else [Edit("c", 135, value, position=len(text) - 1)]
    return predict(model, text, edits)[-1, model.vocabulary.tokens.index('"')]


narration = "The soldiers came down the hill to the river,"
remembered, forgotten = closing(speech), closing(speech, 1.37)  # it was -1.37
unprompted, planted = closing(narration), closing(narration, -2)
print(f"In a speech: {remembered:.0%} for a closing mark, and {forgotten:.0%} once edited.")
print(f"Outside one: {unprompted:.0%}, and {planted:.0%} once edited.")

# %% tags=["claim"]
assert forgotten < remembered / 4 and planted > 4 * unprompted

# %% [markdown]
r"""
How can one number be held steady through a long speech, while hundreds of others flicker? What tells it when to let go? And how could guessing letters ever teach it that? By the end of this course you will have built every part of the answer yourself.

## Are you ready?

You need some Python, a little NumPy, matrix products and the chain rule. You do not need PyTorch, backpropagation or a GPU. The three short exercises below test what you do need, and show you how every exercise works.

### Exercise: `running_total`

For `[3, 1, 4]`, this function should return `[3, 4, 8]`. Replace the line `raise NotImplementedError` with your own code, and run the cell. Its last line tries your function on several cases, and tells you what it finds.
"""


# %% tags=["exercise"]
def running_total(numbers):
    """Return a list with the total so far, after each number."""
    raise NotImplementedError


running_total = checked(running_total)

# %% [markdown]
r"""
:::Hint
Keep a variable `total`, which starts at 0. For each number, add it to the total, and append the total to a list.
:::
"""

# %% [markdown]
r"""
A hint and the solution are folded away under every exercise, and a click opens them. You never have to be stuck, either. Until your function passes, `checked` puts ours in its place, so that the rest of the lesson runs. Any cell that uses ours says so, as this one will if you have not solved the exercise yet.
"""

# %%
running_total([3, 1, 4])

# %% [markdown]
r"""
A loop that carries one value from each step to the next is already a small recurrent network.

### Exercise: `weighted_sums`

`x` has a row for each example, so its shape is `(batch, inputs)`. `W` has a row of weights for each output, `(outputs, inputs)`, and `b` is `(outputs,)`. For every example and every output, multiply the inputs by the weights, add them up, and add the bias.

When it passes, break it on purpose: leave out `b`, and run the cell again. The checker knows the mistakes that people often make, and tells you which is yours. Then put `b` back.
"""

# %%
x, W, b = np.array([[1, 2]]), np.array([[10, 100]]), np.array([5])
print(x[0, 0] * W[0, 0] + x[0, 1] * W[0, 1] + b[0])  # one example and one output, written out


# %% tags=["exercise"]
def weighted_sums(x, W, b):
    """Return an array of shape (batch, outputs). One line is enough."""
    raise NotImplementedError


weighted_sums = checked(weighted_sums)

# %% [markdown]
r"""
:::Hint
`@` is the matrix product, and needs the inner sizes to agree. `W.T` has shape `(inputs, outputs)`.
:::
"""

# %% [markdown]
r"""
### Exercise: `slope_of_square`

A guess $w x$ misses its `target`, $y$, by a squared error of $(w x - y)^2$. Use the chain rule to find the derivative of that error with respect to $w$.
"""


# %% tags=["exercise"]
def slope_of_square(w, x, target):
    """Return the derivative of (w * x - target) ** 2 with respect to w."""
    raise NotImplementedError


slope_of_square = checked(slope_of_square)

# %% [markdown]
r"""
:::Hint
Call the inside $u = w x - y$. Multiply the slope of $u^2$ with respect to $u$ by the slope of $u$ with respect to $w$.
:::
"""

# %% [markdown]
r"""
If the hints were enough for all three, you are ready. If the second was new to you, first read the beginners' guide in NumPy's documentation. If the third was, you can start all the same, and look up the chain rule before lesson 04.

## Predict, and then look

Before many experiments you will be asked to **predict** the result. Being wrong costs nothing, and a result that surprises you is one that you remember. There are three cells. The first asks for your guess, and the second is the experiment. The third shows your guess beside the result, and from then on the guess is fixed. Its code contains the answer, so it is folded into one line. A click would unfold it, so use the keyboard: Shift+Enter on the experiment takes you to it, and Shift+Enter again runs it.

**Predict.** Suppose that a memory keeps 90% of its value at each step. What percentage is left after 50 steps, which is about one line of text?
"""

# %%
guess("fading memory", unit="%")

# %%
print(f"{0.9**50:.1%}")

# %% tags=["claim"]
assert 0.004 < 0.9**50 < 0.006

# %%
reveal(
    "fading memory",
    lambda: f"{0.9**50:.1%} is left.",
    "Keeping 90% sounds like keeping nearly everything, because we picture one step and not fifty in a row.",
)

# %% [markdown]
r"""
:::Why
Repeated multiplication shrinks a number much faster than we expect. That one fact is the reason why simple networks forget, and the LSTM is a way round it.
:::
"""

# %% [markdown]
r"""
## The map

The course has four paths. Everyone begins with **Build it**, in which you make a simple recurrent network, watch it forget, and mend it one part at a time until it is an LSTM. You may leave lesson 11 for later. After lesson 10 you can choose. **Use it** trains a model on your own data, and **Look inside** comes back to unit 135. **Toward today** goes on from **Use it** to attention and the networks of today.

Most lessons need under an hour, and 04, 10, 11, 12 and 14 take two sittings. Your passed exercises and your guesses are kept from one day to the next. Run this cell at any time to see where you are.
"""

# %%
from rnncourse.lesson import course_map

course_map()

# %% [markdown]
r"""
These notebooks are your own copies, and one that you have edited is never overwritten. The Python process that runs a notebook is called its **kernel**. A new kernel knows none of your variables, and says `NameError` if you use one. So when you come back to a half-finished lesson, click the cell where you stopped and choose *Run > Run All Above Selected Cell*.

For a fresh copy of lesson 07, say, choose *File > New > Terminal* and run `rnnlib restore 7`. Your old copy is kept in the folder `old copies`.

Every lesson ends with a list of how far you have got.
"""

# %%
from rnncourse.lesson import progress

progress(0)
