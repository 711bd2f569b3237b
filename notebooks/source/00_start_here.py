# %% [markdown]
r"""
# 00. Start here

**Can you find one memory inside a neural network, and change it?**

The network below is an **LSTM**, which stands for **long short-term memory**. It read *War and Peace* one character at a time, with a single task: to guess the next character. Nobody told it about words, sentences or speech.

A network remembers in two ways. What it has learned about English is stored in its weights, and is its long-term memory. What it knows about the sentence in front of it is its short-term memory. An LSTM has a short-term memory that can last a long time.

That memory is a few hundred numbers. Each belongs to one **unit** of the network, and is called that unit's *cell state*, or $c$. The code below colours each character of a short scene by the number that unit 135 holds, just after reading that character.

*About 20 minutes. Each grey box is a code cell. Click the one below and press Shift+Enter to run it. Do the same for each one after it.*
"""

# %%
import numpy as np

from rnncourse.lesson import checked, guess, reveal
from rnnlib import explore, load

model = load("tolstoy")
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
You will understand the curves and the diagram by lesson 10. For now, watch the colours. In the text box, select all and replace it with `She said, "Come in`. Go on typing, and see how long the purple lasts. Then close the quotation. (A quotation mark at the very start of a text hardly works: the network knows an opening mark by the space or line break before it.)

Unit 135 records whether someone is speaking. The network learned this because it helps to guess the closing quotation mark. Choose another unit in the *unit* box: most look like noise.
"""

# %% tags=["claim"]
from rnnlib import trace

starts = ['She said, "', ' "', '\n"', '"']
*opened, bare = (trace(model, start + "Come in and sit")["c"][-1, 0, 135] for start in starts)
assert max(opened) < -0.8 and abs(bare) < 0.4

# %% [markdown]
r"""
## Change its memory

The next cell stops the network at a comma, while Anna is speaking. Bars show what it expects next. A closing quotation mark is high on the list. Beneath the bars is what it would go on to write.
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
The network has forgotten that Anna is speaking. It no longer expects the quotation mark, although it has read exactly the same text. **Undo** restores the memory.

Now create a false memory. Replace the text with `The soldiers came down the hill to the river,` in which nobody speaks. Type -2 as the new value, press **Apply**, and watch the quotation mark's bar.

Such an interactive picture is a **widget**. Here is the first edit again, in code. `predict` gives the probability of each character that could come next.
"""

# %% tags=["trained"]
from rnnlib.probe import Edit, predict

flip = Edit("c", 135, 1.37, position=len(speech) - 1)  # it was -1.37
quote = model.vocabulary.tokens.index('"')
before, after = predict(model, speech)[-1, quote], predict(model, speech, [flip])[-1, quote]
print(f"A closing quotation mark: {before:.0%} before the edit, and {after:.0%} after it.")

# %% tags=["claim"]
assert after < before / 4
narration = "The soldiers came down the hill to the river,"
planted = predict(model, narration, [Edit("c", 135, -2, position=len(narration) - 1)])
assert planted[-1, quote] > 4 * predict(model, narration)[-1, quote]

# %% [markdown]
r"""
How can one number stay steady through a long speech? What tells it when to change? And how could guessing letters teach it that? You will build the answer.

## Are you ready?

You need some Python, a little NumPy, matrix products and the chain rule. You do not need PyTorch, backpropagation or a GPU. The next three exercises test what you do need.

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
Under every exercise, a click opens a hint or the solution. Until your function passes, `checked` puts ours in its place, so that the rest of the lesson runs. A cell that uses ours says so.
"""

# %%
running_total([3, 1, 4])

# %% [markdown]
r"""
A loop that carries one value from each step to the next is already a small recurrent network.

### Exercise: `weighted_sums`

`x` has a row for each example, so its shape is `(batch, inputs)`. `W` has a row of weights for each output, `(outputs, inputs)`, and `b` is `(outputs,)`. For every example and every output, multiply the inputs by the weights, add them up, and add the bias, `b`.

When it passes, break it on purpose: leave out `b`, and run the cell again. The checker will name the mistake. Then put `b` back.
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

A guess $w x$ has a squared error of $(w x - \text{target})^2$. Use the chain rule to find the derivative of that error with respect to $w$.
"""


# %% tags=["exercise"]
def slope_of_square(w, x, target):
    """Return the derivative of (w * x - target) ** 2 with respect to w."""
    raise NotImplementedError


slope_of_square = checked(slope_of_square)

# %% [markdown]
r"""
:::Hint
Call the inside $u = w x - \text{target}$. Multiply the derivative of $u^2$ with respect to $u$ by that of $u$ with respect to $w$.
:::
"""

# %% [markdown]
r"""
If the hints were enough for all three, you are ready. If the second was new to you, first read the beginners' guide in NumPy's documentation. If the third was, look up the chain rule before lesson 04.

## Predict, and then look

Before many experiments you will **predict** the result, because that helps you to remember it. The first cell asks for your guess, and the second is the experiment. The third shows both, and locks your guess. Its code contains the answer, so it is folded. Do not click it: press Shift+Enter on the experiment, and then Shift+Enter again.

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
Repeated multiplication shrinks a number much faster than we expect. That is why simple networks forget.
:::
"""

# %% [markdown]
r"""
### Exercise: `speech_factors`

Now design a memory. A number `c` starts at 1. Each quotation mark multiplies it by one factor, and every other character by another. Choose them so that `c` is below -0.5 inside a speech and above 0.5 outside, however long the text. (Unit 135 does it in another way, which lesson 13 examines.)
"""


# %% tags=["exercise"]
def speech_factors():
    """Return a dict of two numbers, with the keys "quote" and "other"."""
    raise NotImplementedError


speech_factors = checked(speech_factors)

# %% [markdown]
r"""
:::Hint
What should a letter do to the memory? What should two quotation marks do?
:::
"""

# %% [markdown]
r"""
## The map

The course has four paths. Everyone begins with **Build it**, in which you make a simple recurrent network, watch it forget, and improve it one part at a time until it is an LSTM. After lesson 10 you can choose. **Use it** trains a model on your own data, and **Look inside** comes back to unit 135. **Toward today** goes on from **Use it** to attention and the networks of today.

Most lessons need under an hour, and 04, 05, 10, 11, 12, 14, 20 and 21 take two sittings. Your passed exercises and your guesses are kept from one day to the next. Run this cell at any time to see where you are.
"""

# %%
from rnncourse.lesson import course_map

course_map()

# %% [markdown]
r"""
The Python process that runs a notebook is called its **kernel**. A new kernel knows none of your variables, and says `NameError` if you use one. So when you come back to a half-finished lesson, click the cell where you stopped and choose *Run > Run All Above Selected Cell*.

A notebook that you have edited is never overwritten. For a fresh copy of lesson 07, choose *File > New > Terminal* and run `rnnlib restore 7`. Your old copy is kept in the folder `old copies`.
"""

# %%
from rnncourse.lesson import progress

progress(0)
