# %% [markdown]
r"""
# 00. Start here

**Can you find one memory inside a neural network, and change it?**

You can, and it will take five minutes. The network below is an **LSTM**. It read *War and Peace* one character at a time, with a single task: guess the next character. Nobody told it about words, or sentences, or speech.

All that it remembers as it reads is held in a few hundred numbers. Each belongs to one **unit** of the network, and is called that unit's *cell state*, or $c$. We are going to watch one of them.

*About 20 minutes. Click the grey box of code below and press Shift+Enter to run it, and do the same for each one after it. The first takes a few seconds.*
"""

# %%
import rnnlib
from rnnlib import explore

model = rnnlib.load("tolstoy")
scene = """The old man looked at the river for a long time and shook his head.

"We cannot cross before the morning," he said, and went on with his work.

"And what am I to tell the colonel?" asked the young officer angrily."""

explore(model, scene, signal="c", unit=135)

# %% [markdown]
r"""
The colour behind each character is the number that unit 135 holds, just after the network has read that character. Press **Play**. Where does it turn purple, and where does it turn back?

Then start a new line in the text box, and type a sentence of your own with somebody speaking. Leave out the closing quotation mark, and see how long the purple lasts.

This number keeps track of whether someone is speaking. The network invented it, because a speech has to be closed, and knowing that helps it to guess. Try another number in the *unit* box: most look like noise.

## Change its mind

Here the network has been stopped at a comma, in the middle of a speech. The bars show what it expects next, and a closing quotation mark is high on the list. Beneath them is what it would go on to write.

Press **Apply**. That flips the sign of our one number, and changes nothing else.
"""

# %%
speech = 'Anna looked at him and smiled. "I do not know where he has gone,'
explore(model, speech, signal="c", unit=135, views=["text", "edit"], more=False)

# %% [markdown]
r"""
The network has forgotten that Anna is speaking. It no longer expects the quotation mark, although it has read exactly the same text. Press **Another sample** a few times and compare the two sides. **Undo** gives it its memory back.

Now plant a false memory. Replace the text with `The soldiers came down the hill to the river,` in which nobody speaks. Type -2 as the new value, and press **Apply**.

This course does not ask you to take results on trust. Each claim is measured by code that you can read, and an `assert` stops the notebook if it turns out to be false. Here are both edits again.
"""

# %% tags=["trained"]
from rnnlib.probe import Edit, predict


def chance_of_closing(text, value=None):
    edits = [] if value is None else [Edit("c", 135, value, position=len(text) - 1)]
    return predict(model, text, edits)[-1, model.vocabulary.tokens.index('"')]


narration = "The soldiers came down the hill to the river,"
remembered, forgotten = chance_of_closing(speech), chance_of_closing(speech, 1.37)  # was -1.37
unprompted, planted = chance_of_closing(narration), chance_of_closing(narration, -2)
print(f"In a speech: {remembered:.0%} for a closing mark, and {forgotten:.0%} once edited.")
print(f"Outside one: {unprompted:.0%}, and {planted:.0%} once edited.")
assert forgotten < remembered / 4 and planted > 4 * unprompted

# %% [markdown]
r"""
How can one number be held steady through a long speech, while hundreds of others flicker? What tells it when to let go? And how could guessing letters ever teach it that? By the end of this course you will have built every part of the answer yourself.

## Are you ready?

You need some Python, a little NumPy, matrix products and the chain rule. You do not need PyTorch, backpropagation or a GPU. The three short exercises below test what you do need, and show you how every exercise works.

### Exercise: `running_total`

Replace the line `raise NotImplementedError` with your own code, and run the cell. `check` then tries your function on several cases. For `[3, 1, 4]` it should return `[3, 4, 8]`.
"""

# %%
import numpy as np

from rnnlib import check
from rnnlib.exercises import progress, yours_or_reference


# %% tags=["exercise"]
def running_total(numbers):
    """Return a list with the total so far, after each number."""
    raise NotImplementedError


check(running_total)

# %% [markdown]
r"""
:::Hint
Keep a variable `total`, which starts at 0. For each number, add it to the total, and append the total to a list.
:::
"""

# %% [markdown]
r"""
A hint and the solution are folded away under every exercise: click to open them. And a loop that carries one value from each step to the next is already a small recurrent network.

### Exercise: `weighted_sums`

`x` has a row for each example, so its shape is `(batch, inputs)`. `W` has a row of weights for each output, `(outputs, inputs)`, and `b` is `(outputs,)`. For every example and every output, multiply the inputs by the weights, add them up, and add the bias.

When it passes, break it on purpose: leave out `b`, and run the cell again. `check` knows the mistakes that people often make, and tells you which is yours.
"""


# %% tags=["exercise"]
def weighted_sums(x, W, b):
    """Return an array of shape (batch, outputs). One line is enough."""
    raise NotImplementedError


check(weighted_sums)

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


check(slope_of_square)

# %% [markdown]
r"""
:::Hint
Call the inside $u = w x - y$. Multiply the slope of $u^2$ with respect to $u$ by the slope of $u$ with respect to $w$.
:::
"""

# %% [markdown]
r"""
You never have to be stuck. `yours_or_reference` hands back your function if it passes, and ours if it does not, so the rest of a lesson always runs. Any cell that runs on ours says so.
"""

# %%
running_total = yours_or_reference(running_total)
weighted_sums = yours_or_reference(weighted_sums)
slope_of_square = yours_or_reference(slope_of_square)

print(running_total([3, 1, 4]))
print(weighted_sums(np.array([[1, 2]]), np.array([[10, 100]]), np.array([5])))
print(slope_of_square(w=1, x=3, target=2))

# %% [markdown]
r"""
If the hints were enough for all three, you are ready. If the second was new to you, first read the beginners' guide in NumPy's documentation. If the third was, you can start all the same, and look up the chain rule before lesson 04.

## The map

Each lesson ends on a failure, which the next one mends. Take them in order. Most need under an hour, and 04, 10, 11, 12 and 14 take two sittings.

| Lessons | What happens |
|---|---|
| [01](01_text_as_numbers.ipynb), [02](02_vanilla_rnn.ipynb), [03](03_training_an_rnn.ipynb) | You turn text into numbers, build the simplest network with a memory, and train it. |
| [04](04_backprop_through_time.ipynb), [05](05_why_rnns_forget.ipynb) | You work out how it learns, and find why it cannot learn to remember for long. |
| [06](06_cell_state.ipynb), [07](07_input_gate.ipynb), [08](08_forget_gate.ipynb), [09](09_output_gate.ipynb) | You mend it with a memory cell and three gates, each on a task that fails without it. |
| [10](10_the_whole_lstm.ipynb), [11](11_lstm_backward.ipynb) | You put the LSTM together, match PyTorch's, and write its backward pass. |
| [12](12_language_model.ipynb), [13](13_inside_the_lstm.ipynb) | You train a network that writes, and come back to unit 135 to find out how it works. |
| [14](14_gru_and_counting.ipynb), [15](15_padding_and_both_directions.ipynb), [16](16_seq2seq_and_attention.ipynb), [17](17_loop_to_scan.ipynb) | If you wish, you go on to the GRU, reading both ways, attention, and the fast recurrences of today. |

Where a lesson says **Predict**, commit to an answer before you read on. The lessons come with their outputs showing, so to keep the surprises, first choose *Edit > Clear Outputs of All Cells*.

These notebooks are your own copies, and nothing will overwrite them. If one gets into a muddle, *Kernel > Restart Kernel and Run All Cells* usually mends it. For a fresh copy of lesson 07, say, run `python run.py restore 7` where you started the course, or `rnnlib restore 7` if you began with `rnnlib start`. Your old copy is kept.

Every lesson ends with a list of how far you have got.
"""

# %%
progress(0)
