# %% tags=["variant"]
def variant(pick):
    letters = list("bdejkmnpqrstuvwyz")  # none that could be taken for a gate, or for x
    roles = {}
    for role in ("one", "two", "three", "four", "five"):
        roles[role] = pick(*letters)
        letters.remove(roles[role])
    return roles | {"enough": pick(3, 4, 5), "lasts": pick(3, 4, 5, 6, 7)}


# %% [markdown]
r"""
# Assignment 2. Gates, set by hand

**What can one LSTM unit do, if you choose every weight yourself?**

Nothing is trained here. You will program a single unit to work a lamp as it reads letters, in five different ways, and then say what it cannot do.

*Two to three hours, after lesson 10. 100 points.*

Write each answer in place of `raise NotImplementedError()`, and leave the `def` line as it is. The `check` below it tries a few texts, and tells you what it can. Your mark comes from other texts, like those: the longest have about 400 letters, so your unit must remember for that long. You may add cells and helper functions. The letters and numbers were drawn for your class, so they differ from any that you find elsewhere.

First put your name and student ID between the quotation marks.
"""

# %% [markdown]
r"""
## The lamp

The cell is the whole LSTM of lesson 10, with one unit, and its input is one-hot over the letters a to z. So each of its four parts is worked out from three numbers: the weight of the present letter, the weight `U` of the previous $h$, and a bias. For the forget gate, say,

$$\F_t = \sigma\big(W_f[\text{letter}] + U_f \, h_{t-1} + b_f\big)$$

The candidate $\G_t$ uses tanh in place of $\sigma$, and its weights are named `W_c`, `U_c` and `b_c`. Then $c_t = \F_t \, c_{t-1} + \I_t \, \G_t$ and $h_t = \O_t \tanh c_t$. Both states start at 0. The lamp is lit whenever $h_t$ is above a `threshold`. Even a shut gate lets a trace through, so a threshold that is 0, or left out, counts as 0.001.

`lamp` writes out the text, with a capital wherever the lamp is lit once that letter has been read. Read it, but do not change it: your weights are marked with the original.
"""

# %% tags=["setup"]
from string import ascii_lowercase

import numpy as np

from rnnlib.scratch import LSTMCell


def one_unit(weights):
    """Build the cell from a dict such as {"W_i": {"a": 20}, "b_i": -10}. What is left out is 0."""
    cell = LSTMCell(26, 1)
    if unknown := set(weights) - {*cell.params, "threshold"}:
        raise ValueError(f"No weight is named {unknown.pop()}. The candidate's end in _c.")
    for name, array in cell.params.items():
        given = weights.get(name, {} if name[0] == "W" else 0)
        if isinstance(given, dict) != (name[0] == "W"):
            raise ValueError(f"Fix {name}: each W is a dict by letter, and each U and b a number.")
        if name[0] == "W" and not set(given) <= set(ascii_lowercase):
            raise ValueError(f"The keys of {name} should be single small letters.")
        array[:] = [given.get(char, 0) for char in ascii_lowercase] if name[0] == "W" else given
    return cell


def letter_vector(char):
    return np.array([char == letter for letter in ascii_lowercase], dtype=float)


def lamp(weights, text):
    cell, h, c, shown = one_unit(weights), np.zeros(1), np.zeros(1), ""
    for letter in text:
        h, c = cell.forward(letter_vector(letter), h, c)
        shown += letter.upper() if h[0] > (weights.get("threshold") or 0.001) else letter
    return shown


# %% [markdown]
r"""
Here is an example. The forget gate is shut and the other two gates are open, so the unit keeps nothing. Its candidate is near 1 at an `a`, and 0 otherwise.
"""

# %%
from rnnlib import explore
from rnnlib.classroom import Checks

check = Checks("a2_gates.checks")
example = {"b_f": -20, "b_i": 20, "b_o": 20, "W_c": {"a": 20}, "threshold": 0.5}
lamp(example, "abracadabra")

# %% [markdown]
r"""
When an answer of yours misbehaves, copy the line below into a new cell, with your weights in place of `example`. Type the text that it fails on, and watch its gates.
"""

# %%
explore(one_unit(example), "abracadabra", encoder=letter_vector, views=["text", "curves"])

# %% [markdown]
r"""
## 1. A switch

`DRAWN.one` lights the lamp, and `DRAWN.two` puts it out. Any other letter leaves it as it is. It starts unlit. However many times the lamp has been switched on, one `DRAWN.two` must put it out.
"""


# %% tags=["answer"]
def switch_weights():
    """Return a dict of weights, like `example`."""
    ### BEGIN SOLUTION
    return {
        "W_f": {"DRAWN.one": -40, "DRAWN.two": -40},  # either letter replaces the memory
        "b_f": 20,
        "b_i": 20,
        "W_c": {"DRAWN.one": 20},
        "b_o": 20,
        "threshold": 0.5,
    }
    ### END SOLUTION


# %% tags=["hidden"]
from rnnlib.classroom import Question
from rnnlib.exercises import Mistake


def texts(*letters, around):
    """Draw texts from these letters and any others.

    A long one starts with 300 quiet letters, between the two parts of a pair in `around`. Those
    set the memory and then depend on it, so that a unit that leaks or drifts goes wrong.
    """

    def draw(d):
        pool = [*letters, *letters, *d.rng.choice(list(ascii_lowercase), len(letters))]
        if d.time <= 30:
            return ("".join(d.rng.choice(pool, 6 * d.time + 12)),)
        quiet = [letter for letter in ascii_lowercase if letter not in letters]
        before, after = around[d.time % len(around)]
        return ("".join([before, *d.rng.choice(quiet, 300), after, *d.rng.choice(pool, 80)]),)

    return draw


def switch(text):
    lit, shown = 0, ""
    for letter in text:
        if letter == "DRAWN.one":
            lit = 1
        elif letter == "DRAWN.two":
            lit = 0
        shown += letter.upper() if lit > 0 else letter
    return shown


Question(
    switch_weights,
    10,
    texts(
        "DRAWN.one", "DRAWN.two", around=[("DRAWN.one", "DRAWN.two"), ("DRAWN.two", "DRAWN.one")]
    ),
    through=lamp,
    wanted=switch,
    outputs="the lamp",
    slips=[
        Mistake(
            "adds, not replaces",
            ["lit = 1 => lit += 1", "    lit = 0 =>     lit -= 1"],
            "Your cell counts up and down. To replace its memory, it must shut the forget gate.",
        ),
    ],
    mistakes=[
        Mistake("never goes out", "    lit = 0 =>     pass", "Once lit, the lamp stays lit."),
        Mistake(
            "no memory",
            'elif letter == "DRAWN.two" => else',
            "The lamp goes out at the very next letter. The forget gate must stay near 1 there.",
        ),
    ],
)

# %% [markdown]
r"""
## 2. A counter

The lamp is lit when there have been at least DRAWN.enough of the letter `DRAWN.three` since the last `DRAWN.one`, or since the start if there has been none. Remember that the lamp sees the cell state only through a tanh.
"""


# %% tags=["answer"]
def counter_weights():
    """Return a dict of weights."""
    ### BEGIN SOLUTION
    return {
        "W_f": {"DRAWN.one": -40},
        "b_f": 20,
        "b_i": 20,
        "W_c": {"DRAWN.three": np.arctanh(0.1)},  # small steps keep the tanh from flattening
        "b_o": 20,
        "threshold": np.tanh(0.1 * (DRAWN.enough - 0.5)),
    }
    ### END SOLUTION


# %% tags=["hidden"]
def counter(text):
    count, shown = 0, ""
    for letter in text:
        count = 0 if letter == "DRAWN.one" else count + (letter == "DRAWN.three")
        shown += letter.upper() if count >= DRAWN.enough else letter
    return shown


Question(
    counter_weights,
    15,
    texts(
        "DRAWN.one",
        *["DRAWN.three"] * 4,
        around=[
            ("DRAWN.three" * count, "DRAWN.three") for count in (DRAWN.enough, DRAWN.enough - 1)
        ],
    ),
    through=lamp,
    wanted=counter,
    outputs="the lamp",
    slips=[
        Mistake("one too late", "count >= => count >", "The lamp lights one count too late."),
        Mistake("one too soon", "count >= => count + 1 >=", "The lamp lights one count too soon."),
    ],
    mistakes=[
        Mistake(
            "never restarts",
            '0 if letter == "DRAWN.one" else => ',
            "The count never starts again. Which gate can erase the cell state?",
        ),
        Mistake(
            "counts every letter",
            '(letter == "DRAWN.three") => 1',
            "Every letter adds to your count.",
        ),
    ],
)

# %% [markdown]
r"""
## 3. A timer

`DRAWN.four` lights the lamp for exactly DRAWN.lasts letters, counting itself. Another `DRAWN.four` within that time starts the DRAWN.lasts letters afresh. The lamp starts unlit.
"""


# %% tags=["answer"]
def timer_weights():
    """Return a dict of weights."""
    ### BEGIN SOLUTION
    return {
        "W_f": {"DRAWN.four": -40},
        "b_f": np.log(0.8 / 0.2),  # a gate of 0.8, so that the memory decays at a known rate
        "b_i": 20,
        "W_c": {"DRAWN.four": 20},
        "b_o": 20,
        "threshold": np.tanh(0.8 ** (DRAWN.lasts - 0.5)),
    }
    ### END SOLUTION


# %% tags=["hidden"]
def timer(text):
    left, shown = 0, ""
    for letter in text:
        left = DRAWN.lasts if letter == "DRAWN.four" else left - 1
        shown += letter.upper() if left > 0 else letter
    return shown


def bursts(d):
    (text,) = texts("DRAWN.four", around=[("DRAWN.four", "DRAWN.four")])(d)
    middle = len(text) // 2
    return (text[:middle] + "a" * 9 + text[middle:] + "DRAWN.four" * 3 + "a" * 12,)


Question(
    timer_weights,
    15,
    bursts,
    through=lamp,
    wanted=timer,
    outputs="the lamp",
    slips=[
        Mistake("one too long", "left > 0 => left >= 0", "The lamp stays lit one letter too long."),
        Mistake("one too short", "left > 0 => left > 1", "The lamp goes out one letter too soon."),
    ],
    mistakes=[
        Mistake(
            "not restarted",
            '== "DRAWN.four" => == "DRAWN.four" and left <= 1',
            "While the lamp is lit, the letter that lights it makes no difference.",
        ),
        Mistake(
            "never fades",
            "left - 1 => left",
            "The lamp never goes out. Something has to change as the other letters pass.",
        ),
    ],
)

# %% [markdown]
r"""
## 4. A vote, in secret

Each `DRAWN.two` is a vote for, and each `DRAWN.three` is a vote against. The lamp is lit only on the letter `DRAWN.five`, and only if there have been more votes for than against so far. Asking does not disturb the count.
"""


# %% tags=["answer"]
def vote_weights():
    """Return a dict of weights."""
    ### BEGIN SOLUTION
    return {
        "b_f": 20,
        "b_i": 20,
        "W_c": {"DRAWN.two": 20, "DRAWN.three": -20},
        "W_o": {"DRAWN.five": 40},
        "b_o": -20,
        "threshold": 0.4,  # between a tie, 0, and a lead of one, tanh(1)
    }
    ### END SOLUTION


# %% tags=["hidden"]
def vote(text):
    lead, shown = 0, ""
    for letter in text:
        lead += (letter == "DRAWN.two") - (letter == "DRAWN.three")
        shown += letter.upper() if lead > 0 and letter == "DRAWN.five" else letter
    return shown


def ballots(d):
    yes, no, ask = "DRAWN.two", "DRAWN.three", "DRAWN.five"
    close_votes = [(yes * 10, no * 9 + ask + no + ask), (no * 10, yes * 10 + ask + yes + ask)]
    (text,) = texts(yes, no, ask, around=close_votes)(d)
    return (yes + ask * 2 + no + ask + text,)


Question(
    vote_weights,
    15,
    ballots,
    through=lamp,
    wanted=vote,
    outputs="the lamp",
    slips=[
        Mistake("a tie wins", "lead > 0 => lead >= 0", "The lamp also lights on a tie."),
        Mistake(
            "not secret",
            ' and letter == "DRAWN.five" => ',
            "The count is right, but it shows on every letter. One gate can hide it.",
        ),
    ],
    mistakes=[
        Mistake(
            "against is ignored",
            ' - (letter == "DRAWN.three") => ',
            "Votes against do not count. A candidate can be negative.",
        ),
    ],
)

# %% [markdown]
r"""
## 5. A push button

Each `DRAWN.five` changes the lamp: from unlit to lit, or from lit to unlit. Other letters leave it as it is. It starts unlit. This is the first task in which the same letter must do two different things.
"""


# %% tags=["answer"]
def button_weights():
    """Return a dict of weights."""
    ### BEGIN SOLUTION
    return {
        "W_f": {"DRAWN.five": -40},
        "b_f": 20,
        "W_i": {"DRAWN.five": 40},
        "b_i": -20,
        "U_c": -40,  # the candidate is -1 if the lamp is lit, and 1 if it is not
        "b_c": 15,
        "b_o": 20,
        "threshold": 0.4,
    }
    ### END SOLUTION


# %% tags=["hidden"]
def button(text):
    presses, shown = 0, ""
    for letter in text:
        presses += letter == "DRAWN.five"
        shown += letter.upper() if presses % 2 else letter
    return shown


Question(
    button_weights,
    15,
    texts("DRAWN.five", around=[("DRAWN.five", "DRAWN.five"), ("DRAWN.five" * 2, "DRAWN.five")]),
    through=lamp,
    wanted=button,
    outputs="the lamp",
    slips=[
        Mistake(
            "the wrong way round",
            "presses % 2 => presses % 2 == 0",
            "The lamp does change at each press, but it starts lit.",
        ),
    ],
    mistakes=[
        Mistake(
            "stays lit",
            "presses % 2 => presses",
            "The first press lights the lamp, and the next does the same. How can the cell tell "
            "that it is lit already?",
        ),
        Mistake(
            "changes at every letter",
            'letter == "DRAWN.five" => 1',
            "Every letter changes the lamp. The input gate can keep the others out.",
        ),
    ],
)

# %% [markdown]
r"""
## 6. The timer's tolerance

Suppose that `DRAWN.four` sets $c$ to 1, that the forget gate is a constant $\F$ on all other letters, that nothing else is written, and that the output gate is 1. The threshold is $\tanh(0.5)$. For which values of $\F$ is the lamp lit for exactly $n$ letters? Give the range for $n = DRAWN.lasts$ and for $n = 100$. What does that suggest about learning to time long intervals this way?

*Rubric: the two inequalities, 4 points. The two ranges, 3. The conclusion, 3.*
"""

# %% [markdown] written="tolerance" points=10
r"""
On the $k$-th letter $c = f^{k-1}$, so we need $f^{n-1} > 0.5 \ge f^n$, which is $0.5^{1/(n-1)} < f \le 0.5^{1/n}$. For $n = 3, 4, 5, 6, 7$ the upper ends are 0.794, 0.841, 0.871, 0.891 and 0.906, and each lower end is the upper end for $n - 1$ (0.707 for $n = 3$). For $n = 100$ the range is 0.99302 to 0.99309. Its width shrinks about as $1/n^2$, or as $1/n$ measured in the bias, so exact timing by decay needs ever finer weights, and is hard for training to find.
"""

# %% [markdown]
r"""
## 7. A limit

Set all four $U$ to 0, and let the unit read `DRAWN.five` again and again. Show that its lamp can then change at most once after the first letter, whatever the other weights are.

*Rubric: why the gates are constant, 3 points. That $c$ moves in one direction, 4. From $c$ to the lamp, 3.*
"""

# %% [markdown] written="needs_u" points=10
r"""
With no $U$ and the same letter at each step, $i$, $f$, $g$ and $o$ are constants. Then $c_{t+1} - c_t = f \, (c_t - c_{t-1})$, and $f > 0$ because it is a sigmoid, so every change has the sign of the first. Since $o > 0$ and tanh only rises, $h$ also moves in one direction, and crosses the threshold at most once. A button must cross it at every press.
"""

# %% [markdown]
r"""
## 8. No gate is ever quite open

In exact arithmetic, a sigmoid never reaches 1. Take your own switch, light it once, and let it read only `a` from then on. Estimate from your weights after how many letters it goes out, or show that it never does. Then describe a switch that stays lit for ever although its forget gate is only 0.9.

*Rubric: the estimate, 5 points. A switch that refreshes itself, and why it can also stay unlit, 5.*
"""

# %% [markdown] written="for_ever" points=10
r"""
With $b_f = 20$ the gate is about $1 - e^{-20}$. The lamp goes out when $f^n = \operatorname{arctanh}(0.5) = 0.55$, so $n \approx 0.6 \, e^{20}$, or $3 \times 10^8$. (Mark the student's own weights.) For a lasting switch, give the candidate a large positive $U_c$ and keep the input gate open. Then $c \leftarrow 0.9 \, c + \tanh(U_c h)$ has stable values near 10 and $-10$, and each step repairs what leaked. The two letters shut the forget gate and force the candidate's sign. At the start $c = 0$ stays 0, or a small negative $b_c$ sends it to the unlit state.
"""

# %% [markdown]
r"""
## Before you hand in

Choose **Kernel > Restart Kernel and Run All Cells**, read the list below, and save. Hand in this notebook alone.
"""

# %%
check.progress()
