# %% tags=["variant"]
def variant(pick):
    return {"keep": pick(0.6, 0.7, 0.8)}


# %% [markdown]
r"""
# Assignment 6

Put your name and student ID below.
"""

# %%
from rnnlib.classroom import Checks

check = Checks("a6_decay.checks")

# %% [markdown]
r"""
## 1. Decay

Keep DRAWN.keep of `c`, and add `g`.
"""


# %% tags=["answer"]
def decay(c, g):
    ### BEGIN SOLUTION
    return DRAWN.keep * c + g
    ### END SOLUTION


# %% tags=["hidden"]
from rnnlib.classroom import Question
from rnnlib.exercises import Mistake

Question(
    decay,
    6,
    lambda d: (d.state(), d.between(-1, 1)),
    slips=[Mistake("subtracts", "+ g => - g", "You subtract `g`.")],
)

# %% [markdown]
r"""
## 2. If `g` is always 1, where does `c` settle?

*Rubric: the equation, 2 points. Its solution, 2.*
"""

# %% [markdown] written="settles" points=4
r"""
At $c = DRAWN.keep \, c + 1$, so at $1 / (1 - DRAWN.keep)$.
"""
